//! A distribution's ROCm in /usr.

use std::path::Path;

use super::installer::Installer;
use crate::discover::folder::Folder;
use crate::discover::parts::Parts;
use crate::discover::reader::Reader;
use crate::discover::release;
use crate::stack::system::{self, usr};
use crate::stack::version::Version;
use crate::stack::{HSA_SONAME, Origin, SYSTEM};

pub struct Distribution;

pub struct Found {
    pub version: Version,
    /// It has neither HIP's headers nor OpenCL.
    pub is_runtime_only: bool,
}

impl Installer for Distribution {
    fn made(&self, folder: &Folder) -> bool {
        folder.path == Path::new(SYSTEM)
    }

    fn parts(&self, _root: &Folder) -> Parts {
        Parts::new(Origin::System)
    }
}

/// Nearly every machine asks this, so its large library folders are listed only on good evidence.
pub fn find(reader: &Reader) -> Option<Found> {
    if let Some(version) = release::from_hip_file(&usr("share/hip/version"), reader) {
        return Some(Found { version, is_runtime_only: false });
    }
    let dir = system::lib_dirs().find(|dir| reader.exists(&dir.join(HSA_SONAME)))?;
    let names = reader.names(&dir);
    let version =
        release::from_hip_file(&usr("bin/.hipVersion"), reader).or_else(|| release::from_libraries(&names))?;
    let has_opencl = names.iter().any(|name| name.starts_with("libamdocl64.so"));
    Some(Found { version, is_runtime_only: !has_opencl && !reader.exists(&usr("include/hip/hip_runtime.h")) })
}
