//! What a scan learns about a stack.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::origins::therock;
use crate::base::digest;
use crate::settings::DeclaredStack;
use crate::stack::ranking::Description;
use crate::stack::version::Version;

/// Something that looks like a stack, known by little more than its version.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub version: Version,
    pub root: PathBuf,
    pub(super) hash: String,
    /// The position of the search root that it was found under. Declared stacks have 0.
    pub(super) search_order: usize,
    pub(super) source: Source,
}

#[derive(Clone, Debug)]
pub enum Source {
    Folder,
    /// A distribution's runtime libraries, with nothing to build against them.
    SystemLibraries,
    Spack,
    Declared(DeclaredStack),
}

impl Candidate {
    pub(super) fn new(version: Version, root: PathBuf, search_order: usize, source: Source) -> Self {
        let mut candidate = Self { version, root, hash: String::new(), search_order, source };
        let name = candidate.name().unwrap_or_default();
        candidate.hash = digest::of(&[candidate.root.as_os_str().as_bytes(), name.as_bytes()].concat());
        candidate
    }

    pub(super) fn name(&self) -> Option<&str> {
        match &self.source {
            Source::Declared(declared) => declared.name.as_ref().map(|name| name.0.as_str()),
            _ => None,
        }
    }

    pub(super) fn description(&self) -> Description<'_> {
        Description { version: &self.version, hash: &self.hash, name: self.name(), root: &self.root }
    }

    pub(super) fn is_sanitizer_build(&self) -> bool {
        therock::is_sanitizer_build(&self.root)
    }
}
