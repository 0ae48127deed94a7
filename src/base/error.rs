//! The one error type: what went wrong, where, and what to do about it.

use std::fmt;
use std::path::Path;

pub type Result<T> = std::result::Result<T, Error>;

/// How a command ended. The numbers are a promise to scripts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Success = 0,
    Failure = 1,
    Usage = 2,
    /// The selftest found nothing wrong, but no kernel ran. Test harnesses read 77 as "skipped".
    NotRun = 77,
    /// The command of `exec` is there, but cannot be run. This and the next are those of `env` and the shells.
    CannotRun = 126,
    NotFound = 127,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    pub hint: Option<String>,
    pub status: Status,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), hint: None, status: Status::Failure }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self { status: Status::Usage, ..Self::new(message) }
    }

    /// Reads "cannot `verb` `path`: `cause`".
    pub fn at(verb: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(format!("cannot {verb} {}: {cause}", path.display()))
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
