//! Files that choose or run code, on a machine whose other accounts are not trusted.
//!
//! Anyone may leave a file in a folder such as /tmp, so what lies there counts only if it is the user's or root's.

use std::fmt;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::Mode;

use super::files;

/// Another account's file or folder, in a folder that everyone may write to.
#[derive(Clone, Debug)]
pub struct Planted {
    pub path: PathBuf,
    owner: u32,
}

/// Whether anything may be at `path`. `base` is a folder above it that the user or the site chose, and is not judged.
pub fn look_below(base: &Path, path: &Path) -> Result<bool, Planted> {
    let steps = Vec::from_iter(path.ancestors().take_while(|step| *step != base && step.parent().is_some()));
    for step in steps.into_iter().rev() {
        match step.symlink_metadata() {
            Ok(entry) if is_ours(&entry) => {}
            Ok(entry) if step.parent().is_some_and(is_open_to_all) => {
                return Err(Planted { path: step.to_owned(), owner: entry.uid() });
            }
            Ok(_) => {}
            // Whoever reads it next reports a closed folder.
            Err(error) => return Ok(!files::is_absent(&error)),
        }
    }
    Ok(true)
}

/// As [`look_below`] the folder that holds it.
pub fn look_at(path: &Path) -> Result<bool, Planted> {
    look_below(path.parent().unwrap_or(path), path)
}

/// Whether it is the user's or root's.
pub fn is_ours(entry: &Metadata) -> bool {
    entry.uid() == 0 || entry.uid() == rustix::process::geteuid().as_raw()
}

pub fn is_open_to_all(folder: &Path) -> bool {
    // The parent of a bare name is empty.
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    folder.metadata().is_ok_and(|folder| Mode::from_raw_mode(folder.mode()).contains(Mode::WOTH))
}

impl Planted {
    pub fn reason(&self) -> String {
        format!("it belongs to another account (uid {}), in a folder that everyone may write to", self.owner)
    }
}

impl fmt::Display for Planted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ignored {}: {}", self.path.display(), self.reason())
    }
}
