//! What each way of installing ROCm has to tell discovery.

use std::path::PathBuf;

use crate::discover::folder::Folder;
use crate::discover::parts::Parts;
use crate::discover::release;
use crate::stack::version::Version;

/// One way of installing ROCm. It reads through the folder that it is given, so that failures are reported.
pub trait Installer {
    /// Whether the folder is this installer's, should it be a stack's root.
    fn made(&self, folder: &Folder) -> bool;

    /// The origin's name, and any prefixes besides the root.
    fn parts(&self, root: &Folder) -> Parts;

    /// `None` if the folder is no stack's root.
    fn release(&self, folder: &Folder) -> Option<Version> {
        release::of(folder)
    }

    /// The stacks that a folder holds or points at, whoever made the folder.
    fn leads(&self, _folder: &Folder) -> Option<Leads> {
        None
    }

    /// Variables that name a folder worth looking at.
    fn variables(&self) -> &'static [&'static str] {
        &[]
    }
}

#[derive(Default)]
pub struct Leads {
    /// The version and root of each stack that needs no closer look.
    pub stacks: Vec<(Version, PathBuf)>,
    /// Folders that are probably stacks.
    pub places: Vec<PathBuf>,
    /// Paths that stand for a root unless they are one, each with that root.
    pub links: Vec<(PathBuf, PathBuf)>,
    /// A folder that holds other software beside these stacks.
    pub environment: Option<PathBuf>,
}
