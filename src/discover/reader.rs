//! Reading on discovery's behalf. What is absent is an answer; what cannot be read is remembered, so that it can be said.

use std::cell::RefCell;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::skipped::Skipped;
use crate::base::files;

/// Its clones share one list of failures.
#[derive(Clone, Debug, Default)]
pub struct Reader(Rc<RefCell<Vec<Skipped>>>);

impl Reader {
    pub fn exists(&self, path: &Path) -> bool {
        self.checked(path, fs::metadata(path)).is_some()
    }

    pub fn real(&self, path: &Path) -> Option<PathBuf> {
        self.checked(path, fs::canonicalize(path))
    }

    /// The names in a folder that are text, sorted.
    pub fn names(&self, folder: &Path) -> Vec<String> {
        let entries = self.checked(folder, files::entries(folder)).unwrap_or_default();
        entries.into_iter().filter_map(|(name, _)| name.into_string().ok()).collect()
    }

    pub fn text(&self, file: &Path, limit: u64) -> Option<String> {
        self.checked(file, files::read_text(file, limit))
    }

    /// As [`files::read_start`].
    pub fn start(&self, file: &Path) -> Option<String> {
        self.checked(file, files::read_start(file))
    }

    /// The value that reading `path` gave, if any.
    pub fn checked<T>(&self, path: &Path, result: io::Result<T>) -> Option<T> {
        if let Err(error) = &result
            && !files::is_absent(error)
        {
            self.fail(path, error.to_string());
        }
        result.ok()
    }

    pub fn fail(&self, path: &Path, reason: impl Into<String>) {
        let mut failures = self.0.borrow_mut();
        if failures.iter().all(|known| known.path != path) {
            failures.push(Skipped { path: path.to_owned(), reason: reason.into() });
        }
    }

    pub fn failures(&self) -> Vec<Skipped> {
        self.0.borrow().clone()
    }

    /// The first failure as a sentence. The rest mostly have the same cause, such as one closed folder.
    pub fn first_failure(&self) -> Option<String> {
        let failures = self.0.borrow();
        failures.first().map(|Skipped { path, reason }| format!("cannot read {}: {reason}", path.display()))
    }
}
