//! The pieces from which a stack is assembled.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::stack::{Component, Origin, Place};

pub type Components = BTreeMap<Component, Place>;

/// What an origin knows about a stack besides its root.
pub struct Parts {
    pub origin: Origin,
    /// Further prefixes, each with the components to take from it in preference to the root.
    pub prefixes: Vec<(PathBuf, &'static [Component])>,
    /// Prefixes whose files the root has links to.
    pub linked: Vec<PathBuf>,
    pub placed: Components,
    pub notes: Vec<String>,
}

impl Parts {
    pub fn new(origin: Origin) -> Self {
        Self { origin, prefixes: Vec::new(), linked: Vec::new(), placed: BTreeMap::new(), notes: Vec::new() }
    }

    pub fn note_tie(&mut self, package: &str, builds: impl Iterator<Item = String>) {
        let builds = builds.collect::<Vec<_>>().join(", ");
        self.notes.push(format!("{package} is left out, because several builds fit equally: {builds}"));
    }
}
