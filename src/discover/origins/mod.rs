//! What is particular to each way of installing ROCm, Spack apart. A new one is a file here and an entry in [`ALL`].

mod conda;
pub mod declared;
pub mod distribution;
mod easybuild;
pub mod installer;
mod nix;
pub mod therock;
pub mod wheels;

use super::folder::Folder;
use super::parts::Parts;
use crate::stack::Origin;
use installer::Installer;

/// The first that knows a folder as its own decides what it holds.
pub const ALL: &[&dyn Installer] =
    &[&distribution::Distribution, &wheels::Wheels, &conda::Conda, &nix::Nix, &easybuild::EasyBuild, &therock::TheRock];

/// One folder laid out as AMD's packages do it.
struct PlainPrefix;

impl Installer for PlainPrefix {
    fn made(&self, _folder: &Folder) -> bool {
        true
    }

    fn parts(&self, _root: &Folder) -> Parts {
        Parts::new(Origin::Prefix)
    }
}

pub fn of(folder: &Folder) -> &'static dyn Installer {
    ALL.iter().copied().find(|installer| installer.made(folder)).unwrap_or(&PlainPrefix)
}
