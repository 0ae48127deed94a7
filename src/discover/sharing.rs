//! Prefixes that hold software other than ROCm, which must be neither displaced nor taken away.

use std::path::Path;

use super::folder::Folder;
use super::inventory::Inventory;
use crate::stack::SYSTEM;

pub const SHARED_PREFIXES: [&str; 3] = ["/", SYSTEM, "/usr/local"];

/// Below the home. The first is the home itself.
pub const SHARED_IN_HOME: [&str; 2] = ["", ".local"];

/// A prefix that holds one of these is an environment of conda's, Python's or Spack's.
pub const SIGNS_OF_SHARING: [&str; 4] = ["conda-meta", "pyvenv.cfg", ".spack-env", ".spack/hip"];

impl Inventory {
    pub(super) fn is_shared(&self, prefix: &Folder) -> bool {
        let is_in_home = |home: &Path| SHARED_IN_HOME.iter().any(|shared| prefix.path == home.join(shared));
        SHARED_PREFIXES.iter().any(|shared| prefix.path == Path::new(shared))
            || self.environments.contains(&prefix.path)
            || self.home.as_deref().is_some_and(is_in_home)
            || SIGNS_OF_SHARING.iter().any(|sign| prefix.find(sign).is_some())
    }
}
