//! The ways in which a user names a stack.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::stack::range::Range;
use crate::stack::version::Version;

/// How many characters of a build's hash an id shows, as in Spack.
pub const SHORT_HASH: usize = 7;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub enum Request {
    Latest,
    System,
    Version(Version),
    /// `>=6.0,<7`.
    Range(Range),
    /// `5.4.3/2hkw74o`: one build of a version, by the start of its hash.
    Build(Option<Version>, String),
    /// An alias, or the name of a stack declared in the settings.
    Name(String),
    Path(PathBuf),
}

impl Request {
    pub fn parse(text: &OsStr) -> Self {
        let word = text.to_str().map(str::trim);
        match word.and_then(Self::from_word) {
            Some(request) => request,
            None if text.as_bytes().contains(&b'/') || text == "." || text == ".." => Self::Path(text.into()),
            None => Self::Name(text.to_string_lossy().trim().to_owned()),
        }
    }

    /// Spack's users write `/2hkw74o`, which reads as a path until no such path is found.
    pub fn bare_hash(path: &Path) -> Option<Self> {
        let hash = path.to_str()?.strip_prefix('/')?;
        is_hash(hash).then(|| Self::Build(None, hash.to_owned()))
    }

    /// What is wrong with a range that could only be read as a name.
    pub fn mistake(&self) -> Option<String> {
        let Self::Name(text) = self else { return None };
        let cause = text.parse::<Range>().err()?;
        Range::is_meant(text).then(|| format!("`{text}` is not a range: {cause}"))
    }

    fn from_word(word: &str) -> Option<Self> {
        if Range::is_meant(word) {
            return word.parse().ok().map(Self::Range);
        }
        let bare = ["rocm/", "rocm-", "hip@", "v"].iter().find_map(|prefix| word.strip_prefix(prefix)).unwrap_or(word);
        match bare {
            "latest" => return Some(Self::Latest),
            "system" => return Some(Self::System),
            _ => {}
        }
        // A module's name cannot hold a second slash, so there the hash follows a hyphen.
        let build = bare.split_once('/').or_else(|| bare.split_once('-').filter(|(_, hash)| hash.len() == SHORT_HASH));
        match build {
            Some(("unknown", hash)) if is_hash(hash) => Some(Self::Build(None, hash.to_owned())),
            Some((version, hash)) if is_hash(hash) => Some(Self::Build(Some(version.parse().ok()?), hash.to_owned())),
            Some(_) => None,
            None => bare.parse().ok().map(Self::Version),
        }
    }
}

/// As much of a build's hash as an id shows.
pub fn short_hash(hash: &str) -> String {
    hash.chars().take(SHORT_HASH).collect()
}

/// Whether `text` could be a build's hash, or the start of one. Spack's have 32 characters.
pub fn is_hash(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
}

impl From<String> for Request {
    fn from(text: String) -> Self {
        Self::parse(text.as_ref())
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Latest => f.write_str("latest"),
            Self::System => f.write_str("system"),
            Self::Version(version) => version.fmt(f),
            Self::Range(range) => range.fmt(f),
            Self::Build(Some(version), hash) => write!(f, "{version}/{hash}"),
            Self::Build(None, hash) => write!(f, "/{hash}"),
            Self::Name(name) => f.write_str(name),
            Self::Path(path) => path.display().fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Request {
        Request::parse(text.as_ref())
    }

    #[test]
    fn a_version_may_be_written_as_modules_and_folders_name_it() {
        for text in ["6.2", "rocm/6.2", "rocm-6.2", "v6.2", "hip@6.2"] {
            assert_eq!(parse(text), Request::Version(Version::release(&[6, 2])), "{text}");
        }
    }

    #[test]
    fn builds_names_and_paths_are_told_apart() {
        let build = Request::Build(Some(Version::release(&[5, 4, 3])), "2hkw74o".into());
        assert_eq!(parse("5.4.3/2hkw74o"), build);
        assert_eq!(parse("rocm/5.4.3-2hkw74o"), build);
        assert_eq!(parse("vendor"), Request::Name("vendor".into()));
        for path in ["./rocm-6.2", "opt/rocm", "/opt/rocm-6.2", "rocm-6.2/", "."] {
            assert_eq!(parse(path), Request::Path(path.into()));
        }
    }
}
