//! TheRock's tarballs, and its packages, which make /opt/rocm a folder of links beside the real `core-X.Y`.

use std::path::{Path, PathBuf};

use super::installer::{Installer, Leads};
use crate::discover::folder::Folder;
use crate::discover::parts::Parts;
use crate::discover::release;
use crate::stack::Origin;
use crate::stack::version::Version;

const CORE: &str = "core-";
const SANITIZER_CORE: &str = "core-asan-";

pub struct TheRock;

impl Installer for TheRock {
    fn made(&self, folder: &Folder) -> bool {
        is_folder_of_links(folder) || folder.find("share/therock").is_some()
    }

    fn parts(&self, _root: &Folder) -> Parts {
        Parts::new(Origin::TheRock)
    }

    fn release(&self, folder: &Folder) -> Option<Version> {
        if is_folder_of_links(folder) { None } else { release::of(folder) }
    }

    /// Where /opt/rocm was a link to an older stack, the cores lie inside that one.
    fn leads(&self, folder: &Folder) -> Option<Leads> {
        let places = Some(cores(folder)).filter(|cores| !cores.is_empty())?;
        let current = folder.below("core").and_then(|link| folder.reader.real(&link));
        let links = Vec::from_iter(current.map(|core| (folder.path.clone(), core)));
        Some(Leads { places, links, ..Leads::default() })
    }
}

/// Such a build yields to the plain one of its version.
pub fn is_sanitizer_build(root: &Path) -> bool {
    root.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(SANITIZER_CORE.as_bytes()))
}

fn is_folder_of_links(folder: &Folder) -> bool {
    !folder.has(".info") && !cores(folder).is_empty()
}

fn cores(folder: &Folder) -> Vec<PathBuf> {
    let version_in =
        |name: &str| name.strip_prefix(SANITIZER_CORE).or(name.strip_prefix(CORE)).and_then(Version::leading);
    folder.children_starting(CORE).filter(|child| version_in(&child.name).is_some()).map(|child| child.path).collect()
}
