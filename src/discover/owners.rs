//! The one answer to "which stack owns this path". Build it once in a run: it remembers what it has learnt.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fs;
use std::path::{self, Path, PathBuf};

use super::folder::Folder;
use super::inventory::Inventory;
use super::resolver::{Inode, Resolver};
use super::{places, release};
use crate::base::env::Env;
use crate::base::{digest, files};
use crate::stack::{Contents, SYSTEM, Stack};

pub struct Owners<'a> {
    inventory: &'a Inventory,
    chosen: Option<&'a Stack>,
    /// Roots that the environment names. They may be gone, or outside every search root.
    named: Vec<PathBuf>,
    resolver: Resolver,
    sides: RefCell<HashMap<PathBuf, Option<Side>>>,
    /// Assembling every stack is too slow for activation, which never asks for it.
    installed: OnceCell<Installed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Side {
    Chosen,
    Other,
}

/// The usable stacks, and the position among them of the one to name for a prefix or a file.
struct Installed {
    stacks: Vec<Stack>,
    by_prefix: HashMap<PathBuf, usize>,
    by_inode: HashMap<Inode, usize>,
}

impl<'a> Owners<'a> {
    /// `chosen` is the stack that `env` is meant to use.
    pub fn new(inventory: &'a Inventory, chosen: Option<&'a Stack>, env: &Env) -> Self {
        Self {
            inventory,
            chosen,
            named: places::named_roots(env).map(Path::to_owned).collect(),
            resolver: Resolver::default(),
            sides: RefCell::default(),
            installed: OnceCell::new(),
        }
    }

    /// Every usable stack, the newest first, even a distribution's runtime libraries that `list` leaves out.
    pub fn installed(&self) -> &[Stack] {
        &self.index().stacks
    }

    /// The stack that `path` belongs to: the chosen one, if it is one of several that share the file.
    pub fn of(&self, path: &Path) -> Option<&Stack> {
        if !files::is_within_path_limits(path) {
            return None;
        }
        if self.is_own(path) {
            return self.chosen;
        }
        // By what the path leads to, as through /opt/rocm; else as it is written, as in a Spack view; else by its inode.
        let installed = self.index();
        let as_written = || if is_direct(path) { installed.around(path) } else { None };
        let same_file = || installed.with_file(self.resolver.inode(path)?);
        installed.around(&self.resolver.real(path)).or_else(as_written).or_else(same_file)
    }

    /// Whether `path` is, or leads to, a file or folder of the chosen stack, which may be made of links.
    pub fn is_own(&self, path: &Path) -> bool {
        let Some(stack) = self.chosen else { return false };
        // Anyone puts links in a shared prefix, as AMD's packages do in /usr/bin.
        self.lies_in(stack, path) && (stack.layout.is_dedicated() || !self.is_foreign(&self.resolver.real(path)))
    }

    /// The stack of another X.Y release that `path` leads into, even if it is the chosen stack's as it is written.
    /// All of /usr counts as the distribution's stack, so ask this only about ROCm's own files.
    pub fn other_release_behind(&self, path: &Path) -> Option<&Stack> {
        let (chosen, real) = (self.chosen?, self.resolver.real(path));
        if self.is_nearest(chosen, &real) {
            return None;
        }
        let series = |stack: &Stack| stack.version.numbers().get(..2).map(<[u32]>::to_vec);
        self.index().around(&real).filter(|other| series(other).zip(series(chosen)).is_some_and(|(a, b)| a != b))
    }

    /// Whether `stack` holds `path`, alone or with others.
    pub fn lies_in(&self, stack: &Stack, path: &Path) -> bool {
        (is_direct(path) && self.is_nearest(stack, path))
            || self.is_nearest(stack, &self.resolver.real(path))
            || self.has_same_file(stack, path)
    }

    /// Whether `path`, as written, lies in a stack other than the chosen one, even a removed or unlisted stack.
    ///
    /// The file system is asked only about paths that are under a known stack, look like ROCm's, or hold `..`.
    /// A shared prefix is never foreign: taking it off PATH would take the user's Python with it.
    pub fn is_foreign(&self, path: &Path) -> bool {
        self.chosen.is_some() && (is_generated_folder(path) || self.other_root(path).is_some())
    }

    /// The prefix that makes `path` foreign, as `path` spells it.
    pub fn other_root(&self, path: &Path) -> Option<PathBuf> {
        if self.chosen.is_none() || !path.is_absolute() || !files::is_within_path_limits(path) {
            return None;
        }
        if !is_direct(path) {
            return self.other_root(&self.resolver.real(path));
        }
        let (prefix, side) = path.ancestors().find_map(|prefix| Some((prefix, self.side(prefix)?)))?;
        (side == Side::Other).then(|| prefix.to_owned())
    }

    fn index(&self) -> &Installed {
        self.installed.get_or_init(|| Installed::new(self.inventory, &self.resolver))
    }

    /// Whether `stack` is around `path` with no other between: one may lie within /usr, conda or an older stack.
    fn is_nearest(&self, stack: &Stack, path: &Path) -> bool {
        let is_its_prefix = |folder: &Path| stack.prefixes.iter().any(|prefix| prefix.path == folder);
        let is_anothers = |folder: &Path| self.inventory.at(folder).is_some_and(|other| other.root != stack.root);
        stack.contains(path)
            && files::is_within_path_limits(path)
            && !path.ancestors().take_while(|folder| !is_its_prefix(folder)).any(is_anothers)
    }

    /// A stack may be made of links, so a file elsewhere is its own if the stack's file of that name is the same one.
    fn has_same_file(&self, stack: &Stack, path: &Path) -> bool {
        /// As in `hip/amd_detail/host_defines.h`.
        const LONGEST_NAME: usize = 3;
        let Some(wanted) = self.resolver.inode(path) else { return false };
        let is_wanted = |own: &Path| self.resolver.inode(own) == Some(wanted);
        let heads = path.ancestors().skip(1).take(LONGEST_NAME);
        let names: Vec<&Path> = heads.filter_map(|head| path.strip_prefix(head).ok()).collect();
        let mut places = stack.components.values();
        places.any(|place| is_wanted(&place.path) || names.iter().any(|name| is_wanted(&place.dir.join(name))))
    }

    fn side(&self, prefix: &Path) -> Option<Side> {
        if let Some(known) = self.sides.borrow().get(prefix) {
            return *known;
        }
        let side = self.find_side(prefix);
        self.sides.borrow_mut().insert(prefix.to_owned(), side);
        side
    }

    fn find_side(&self, prefix: &Path) -> Option<Side> {
        let root = self.inventory.root_behind(prefix);
        if let Some(side) = self.side_of_listed(root) {
            // What leads to a stack may hold more: a Spack view, or a Python environment.
            return (root == prefix || !self.is_shared(prefix)).then_some(side);
        }
        let is_named = self.named.iter().any(|named| named == prefix);
        if !is_named && !places::is_named_rocm(prefix) {
            return None;
        }
        match fs::canonicalize(prefix) {
            Ok(real) => self.side_of_listed(&real).or_else(|| self.side_of_unlisted(&real)),
            // A removed stack. A missing `rocm` or `rocm-6.2-myapp` could be anyone's folder that is yet to be made.
            Err(error) if files::is_absent(&error) => {
                let is_usual = prefix.starts_with("/opt") && prefix.ends_with("rocm");
                (is_named || is_usual || places::is_named_as_release(prefix)).then_some(Side::Other)
            }
            Err(_) => None,
        }
    }

    fn side_of_listed(&self, prefix: &Path) -> Option<Side> {
        let chosen = self.chosen?;
        if let Some(own) = chosen.prefixes.iter().find(|own| own.path == prefix) {
            return (own.contents != Contents::OtherSoftware).then_some(Side::Chosen);
        }
        if let Some(goes_with_chosen) = self.inventory.spack.goes_with(prefix, &chosen.hash) {
            return Some(if goes_with_chosen { Side::Chosen } else { Side::Other });
        }
        (self.inventory.by_root.contains_key(prefix) && !self.is_shared(prefix)).then_some(Side::Other)
    }

    fn side_of_unlisted(&self, real: &Path) -> Option<Side> {
        let folder = Folder::list(real).ok().filter(|folder| !self.inventory.is_shared(folder))?;
        release::of(&folder).map(|_| Side::Other)
    }

    fn is_shared(&self, prefix: &Path) -> bool {
        prefix == Path::new(SYSTEM)
            || Folder::list(&self.resolver.real(prefix)).is_ok_and(|folder| self.inventory.is_shared(&folder))
    }
}

impl Installed {
    fn new(inventory: &Inventory, resolver: &Resolver) -> Self {
        let candidates = inventory.newest_first().into_iter();
        let stacks: Vec<Stack> = candidates.filter_map(|candidate| inventory.assemble(candidate).ok()).collect();
        let (mut by_prefix, mut by_inode) = (HashMap::new(), HashMap::new());
        // A root is its own stack's, even if a newer one borrows from it as a Spack external.
        for (position, stack) in stacks.iter().enumerate() {
            by_prefix.entry(stack.root.clone()).or_insert(position);
        }
        for (position, stack) in stacks.iter().enumerate() {
            for prefix in &stack.prefixes {
                by_prefix.entry(prefix.path.clone()).or_insert(position);
            }
            for inode in stack.components.values().filter_map(|place| resolver.inode(&place.path)) {
                by_inode.entry(inode).or_insert(position);
            }
        }
        Self { stacks, by_prefix, by_inode }
    }

    /// The stack with the nearest prefix above `path`.
    fn around(&self, path: &Path) -> Option<&Stack> {
        let position = path.ancestors().find_map(|prefix| self.by_prefix.get(prefix))?;
        Some(&self.stacks[*position]).filter(|stack| stack.contains(path))
    }

    fn with_file(&self, inode: Inode) -> Option<&Stack> {
        Some(&self.stacks[*self.by_inode.get(&inode)?])
    }
}

/// Whether `path` is a folder that rocmenv generated for one stack's OpenCL.
fn is_generated_folder(path: &Path) -> bool {
    let digest = path.file_name().and_then(|name| name.to_str()?.strip_prefix("opencl-"));
    digest.is_some_and(digest::is_one)
}

/// With `..` in it, the start of a path says nothing about where it ends.
fn is_direct(path: &Path) -> bool {
    path.components().all(|part| part != path::Component::ParentDir)
}
