//! What paths lead to. Each is asked of the file system once, since search paths repeat the same few folders.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{self, Component, Path, PathBuf};

/// The same through a hard link or a bind mount, which no path shows.
pub type Inode = (u64, u64);

/// Its keys are paths as bytes, which hash faster than as components.
#[derive(Default)]
pub struct Resolver {
    /// What each name in a real folder leads to, if it exists.
    steps: RefCell<HashMap<OsString, Option<PathBuf>>>,
    inodes: RefCell<HashMap<OsString, Option<Inode>>>,
}

impl Resolver {
    /// The absolute path with no link and no `..`. What does not exist stays as it is written.
    pub fn real(&self, path: &Path) -> PathBuf {
        let Ok(path) = path::absolute(path) else { return path.to_owned() };
        let mut real = PathBuf::new();
        // How many of the last steps do not exist. Nothing below the first is asked about, or remembered.
        let mut missing = 0_usize;
        for component in path.components() {
            if component == Component::ParentDir {
                real.pop();
                missing = missing.saturating_sub(1);
            } else {
                real.push(component);
                missing += usize::from(missing > 0 || !self.follow_last_step(&mut real));
            }
        }
        real
    }

    /// `None` unless the path leads to a regular file.
    pub fn inode(&self, path: &Path) -> Option<Inode> {
        *self.inodes.borrow_mut().entry(path.into()).or_insert_with(|| {
            let file = path.metadata().ok().filter(|file| file.is_file())?;
            Some((file.dev(), file.ino()))
        })
    }

    /// Returns whether it exists.
    fn follow_last_step(&self, path: &mut PathBuf) -> bool {
        let mut steps = self.steps.borrow_mut();
        let target = steps.entry(path.as_os_str().to_owned()).or_insert_with(|| {
            if path.symlink_metadata().ok()?.is_symlink() { path.canonicalize().ok() } else { Some(path.clone()) }
        });
        target.as_ref().inspect(|target| path.clone_from(target)).is_some()
    }
}
