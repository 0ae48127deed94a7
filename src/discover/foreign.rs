//! Tells whether a path lies in a stack other than the chosen one.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::folder::Folder;
use super::{Inventory, places, release};
use crate::env::Env;
use crate::stack::{Holds, Stack};
use crate::{files, opencl};

/// The file system is asked only about paths that are under a known stack or look like ROCm's.
/// A shared prefix is never foreign: taking it off PATH would take the user's Python with it.
pub struct OtherStacks<'a> {
    inventory: &'a Inventory,
    chosen: &'a Stack,
    /// Roots that the environment names. They may be gone, or outside every search root.
    named: Vec<&'a Path>,
    verdicts: RefCell<HashMap<PathBuf, Option<Owner>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Owner {
    Chosen,
    Other,
}

impl<'a> OtherStacks<'a> {
    pub fn new(inventory: &'a Inventory, chosen: &'a Stack, env: &'a Env) -> Self {
        Self { inventory, chosen, named: places::named_roots(env).collect(), verdicts: RefCell::default() }
    }

    pub fn contain(&self, path: &Path) -> bool {
        path.is_absolute()
            && (opencl::is_generated_folder(path)
                || path.ancestors().find_map(|prefix| self.remembered_owner(prefix)) == Some(Owner::Other))
    }

    fn remembered_owner(&self, prefix: &Path) -> Option<Owner> {
        *self.verdicts.borrow_mut().entry(prefix.to_owned()).or_insert_with(|| self.owner(prefix))
    }

    fn owner(&self, prefix: &Path) -> Option<Owner> {
        let root = self.inventory.root_behind(prefix);
        if let Some(owner) = self.known_owner(root) {
            // What leads to a stack may hold more: a Spack view, or a Python environment.
            return (root == prefix || !self.is_shared(prefix)).then_some(owner);
        }
        let looks_like_rocm = places::is_named_rocm(prefix);
        if !looks_like_rocm && !self.named.contains(&prefix) {
            return None;
        }
        match fs::canonicalize(prefix) {
            Ok(real) => self.known_owner(&real).or_else(|| self.unlisted_owner(&real)),
            // A removed stack. A bare `rocm` that is missing could be anyone's build folder.
            Err(error) if files::is_absent(&error) => {
                let is_stack = self.named.contains(&prefix) || prefix.starts_with("/opt") || !prefix.ends_with("rocm");
                is_stack.then_some(Owner::Other)
            }
            Err(_) => None,
        }
    }

    fn known_owner(&self, prefix: &Path) -> Option<Owner> {
        if let Some(own) = self.chosen.prefixes.iter().find(|own| own.path == prefix) {
            return (own.holds != Holds::OtherSoftware).then_some(Owner::Chosen);
        }
        if let Some(goes_with_chosen) = self.inventory.spack.goes_with(prefix, &self.chosen.hash) {
            return Some(if goes_with_chosen { Owner::Chosen } else { Owner::Other });
        }
        let is_root = self.inventory.candidates.iter().any(|other| other.root.as_os_str() == prefix.as_os_str());
        (is_root && !self.is_shared(prefix)).then_some(Owner::Other)
    }

    fn unlisted_owner(&self, real: &Path) -> Option<Owner> {
        let folder = Folder::list(real).ok().filter(|folder| !self.inventory.is_shared(folder))?;
        let version = release::from_info_file(real).ok().flatten().or_else(|| release::from_other_files(&folder));
        version.map(|_| Owner::Other)
    }

    fn is_shared(&self, prefix: &Path) -> bool {
        prefix == Path::new(crate::stack::SYSTEM) || Folder::list(prefix).is_ok_and(|f| self.inventory.is_shared(&f))
    }
}
