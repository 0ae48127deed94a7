//! Small generated files that variables point at, kept outside the stack.
//!
//! A folder is named after its content and never changes, so running jobs and concurrent
//! activations cannot disturb one another.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::base::digest;
use crate::base::error::{Error, Result};
use crate::base::{files, trust};

/// How the names of generated folders start.
pub const LABELS: [&str; 6] = ["file", "gcc", "opencl", "hipcxx", "clang", "targets"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GeneratedFolder {
    pub path: PathBuf,
    /// By their paths within the folder.
    pub entries: Vec<(PathBuf, Content)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Text(Vec<u8>),
    /// Text that may be run.
    Program(Vec<u8>),
    Link(PathBuf),
}

impl GeneratedFolder {
    pub fn new(base: &Path, label: &str, mut entries: Vec<(PathBuf, Content)>) -> Self {
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        let parts = entries.iter().flat_map(|(name, content)| [name.as_os_str().as_bytes(), content.bytes()]);
        let digest = digest::of(&parts.collect::<Vec<_>>().join(&0));
        Self { path: base.join(format!("{label}-{digest}")), entries }
    }

    /// Whether this user or root has written it, and no purge has taken or cut a file since. A short text is known by
    /// its size, which takes one call and not three.
    pub fn is_whole(&self) -> bool {
        self.entries.iter().all(|(name, content)| {
            let path = self.path.join(name);
            path.symlink_metadata().is_ok_and(|found| {
                trust::is_ours(&found)
                    && match content {
                        Content::Text(text) => found.is_file() && found.len() == text.len() as u64,
                        Content::Program(_) | Content::Link(_) => content.is_at(&path),
                    }
            })
        })
    }

    /// Writes what is missing or damaged.
    pub fn write(&self) -> Result<()> {
        for (name, content) in &self.entries {
            let path = self.path.join(name);
            if !content.is_at(&path) {
                self.write_entry(&path, content).map_err(|error| Error::at("write", &path, error))?;
            }
        }
        Ok(())
    }

    fn write_entry(&self, path: &Path, content: &Content) -> io::Result<()> {
        fs::create_dir_all(path.parent().unwrap_or(&self.path))?;
        for folder in path.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.path)) {
            fs::set_permissions(folder, Permissions::from_mode(0o755))?;
        }
        match content {
            Content::Text(bytes) => files::write_atomically(path, bytes),
            Content::Program(bytes) => files::write_program(path, bytes),
            Content::Link(target) => {
                if path.symlink_metadata().is_ok() && !content.is_at(path) {
                    fs::remove_file(path)?;
                }
                symlink(target, path).or_else(|error| if content.is_at(path) { Ok(()) } else { Err(error) })
            }
        }
    }
}

impl Content {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(bytes) | Self::Program(bytes) => bytes,
            Self::Link(target) => target.as_os_str().as_bytes(),
        }
    }

    pub fn is_at(&self, path: &Path) -> bool {
        match self {
            Self::Link(target) => fs::read_link(path).is_ok_and(|found| found == *target),
            Self::Text(text) if text.len() < files::START => {
                files::read_start_exactly(path).is_ok_and(|found| found == *text)
            }
            Self::Text(text) => files::read(path, text.len() as u64).is_ok_and(|found| found == *text),
            Self::Program(text) => files::open_with_metadata(path).is_ok_and(|(mut file, metadata)| {
                let mut found = vec![0; text.len()];
                let fits = metadata.len() == text.len() as u64 && metadata.permissions().mode() & 0o111 == 0o111;
                fits && file.read_exact(&mut found).is_ok() && found == *text
            }),
        }
    }
}

/// Whether `path` is named as a generated folder or a file in one. Each was made for one stack.
pub fn contains(path: &Path) -> bool {
    folder_around(path).is_some()
}

/// As [`contains`], and it also lies where rocmenv writes: in `support_dir`, a user's own folder or a module tree's.
pub fn is_ours(path: &Path, support_dir: Option<&Path>) -> bool {
    folder_around(path).and_then(Path::parent).is_some_and(|parent| {
        Some(parent) == support_dir || parent.ends_with("rocmenv") || parent.iter().any(|name| name == ".rocmenv")
    })
}

fn folder_around(path: &Path) -> Option<&Path> {
    let is_generated = |name: &OsStr| {
        let parts = name.to_str().and_then(|name| name.split_once('-'));
        parts.is_some_and(|(label, digest)| LABELS.contains(&label) && digest::is_one(digest))
    };
    path.ancestors().take(3).find(|folder| folder.file_name().is_some_and(is_generated))
}
