//! conda environments, which record a package's version in the name of a file.

use super::installer::Installer;
use crate::discover::folder::Folder;
use crate::discover::parts::Parts;
use crate::discover::release;
use crate::stack::Origin;
use crate::stack::version::Version;

/// The packages that make an environment a stack, the most telling first.
const PACKAGES: [&str; 4] = ["hip-runtime-amd-", "hip-devel-", "hip-", "rocm-opencl-runtime-"];

pub struct Conda;

impl Installer for Conda {
    fn made(&self, folder: &Folder) -> bool {
        folder.has("conda-meta")
    }

    fn parts(&self, _root: &Folder) -> Parts {
        Parts::new(Origin::Conda)
    }

    fn release(&self, folder: &Folder) -> Option<Version> {
        release::stated_in(folder).or_else(|| recorded(folder))
    }

    fn variables(&self) -> &'static [&'static str] {
        &["CONDA_PREFIX"]
    }
}

fn recorded(environment: &Folder) -> Option<Version> {
    let records = environment.names_in("conda-meta");
    let version_of = |package| records.iter().find_map(|record| Version::leading(record.strip_prefix(package)?));
    PACKAGES.into_iter().find_map(version_of)
}
