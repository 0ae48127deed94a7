//! What is inside a program or library, and what it would load. Nothing here runs it.

mod archive;
pub mod bundle;
pub mod code_object;
pub mod elf;
pub mod kpack;
mod ld_cache;
mod ld_so;
pub mod library_path;
pub mod loader;
pub mod origin;
mod search;
mod span;
pub mod symbols;

use std::io;
use std::path::Path;

use crate::base::error::Error;
use crate::base::files;
pub use search::folders_beside;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadError {
    /// A script, a folder, a FIFO: what a walk over a folder passes by.
    NotElf(Error),
    /// Absent, not ours to read, or stripped of the part that was asked for.
    Unreadable(Error),
    /// It starts as a binary does, but is cut short or contradicts itself.
    Damaged(Error),
}

impl ReadError {
    fn not_elf(path: &Path, cause: &str) -> Self {
        Self::NotElf(Error::at("read", path, cause).hint("name a compiled program or library"))
    }

    fn opening(path: &Path, cause: &io::Error) -> Self {
        if !files::is_absent(cause) && path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Self::not_elf(path, "it is not a regular file");
        }
        Self::Unreadable(Error::at("read", path, cause).hint("check the path and its permissions"))
    }

    fn parsing(path: &Path, cause: &io::Error) -> Self {
        if cause.raw_os_error().is_some() {
            return Self::opening(path, cause);
        }
        let error = match cause.kind() {
            io::ErrorKind::UnexpectedEof => Error::at("read", path, "its data ends before its headers say it does"),
            _ => Error::at("read", path, cause),
        };
        Self::Damaged(error.hint("the file is cut short or damaged: copy, install or build it again"))
    }
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        let (ReadError::NotElf(error) | ReadError::Unreadable(error) | ReadError::Damaged(error)) = error;
        error
    }
}

#[cfg(test)]
fn file_holding(bytes: &[u8]) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}
