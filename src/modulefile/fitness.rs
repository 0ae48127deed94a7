//! Whether a stack is fit for a tree's users: whole, and theirs to read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::access::closed_to_others;
use super::personal;
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::stack::{Component, Stack};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fitness {
    Fit,
    /// With the reason. Such a stack may have a module, but gets no further name while a fit one matches.
    Unfit(String),
    /// A part of it cannot be read tonight. That is no reason to move a name, nor to give it one.
    OutOfReach,
    /// It could not be tested.
    Unknown,
}

/// Those who can read a tree.
#[derive(Debug)]
pub struct Readers {
    /// Whoever reads it has passed the folders above it.
    tree: PathBuf,
    /// The publisher, whose home is not theirs to use. `None` with `--personal`, and for a tree in that home.
    publisher: Option<Host>,
    is_personal: bool,
}

/// What stands between the readers and a path.
enum Barrier {
    Home,
    Owner(PathBuf),
    Group(PathBuf),
}

impl Readers {
    pub fn of(tree: &Path, host: &Host, is_personal: bool) -> Self {
        let publisher = if is_personal || personal::is_personal(tree, host) { None } else { Some(host.clone()) };
        Self { tree: tree.to_owned(), publisher, is_personal }
    }

    /// `Err` for a stack that must not be published at all.
    pub fn judge(&self, stack: &Stack) -> Result<Fitness> {
        let places = stack.components.values().map(|place| place.path.as_path());
        match self.barrier(&stack.root, places) {
            Some(barrier @ Barrier::Home) => Err(Error::new(barrier.reason()).hint("--personal publishes it")),
            Some(barrier @ Barrier::Owner(_)) if !self.is_personal => {
                let root = shell_words::quote(&stack.root.to_string_lossy()).into_owned();
                Err(Error::new(barrier.reason()).hint(format!(
                    "open the stack (`chmod -R a+rX {root}`) and the folders above it; --personal publishes it as it is"
                )))
            }
            Some(barrier) => Ok(Fitness::Unfit(barrier.reason())),
            None if stack.is_complete() => Ok(Fitness::Fit),
            None if !stack.notes.is_empty() => Ok(Fitness::OutOfReach),
            None => {
                let missing = Vec::from_iter(stack.missing().into_iter().map(Component::description));
                Ok(Fitness::Unfit(format!("its stack lacks {}", missing.join(", "))))
            }
        }
    }

    /// What the root alone shows of a published stack that this run did not find.
    pub(super) fn of_root(&self, root: &Path) -> Option<Fitness> {
        self.barrier(root, []).map(|barrier| Fitness::Unfit(barrier.reason()))
    }

    fn barrier<'a>(&self, root: &'a Path, files: impl IntoIterator<Item = &'a Path>) -> Option<Barrier> {
        if self.publisher.as_ref().is_some_and(|host| personal::is_personal(root, host)) {
            return Some(Barrier::Home);
        }
        let mut paths: Vec<PathBuf> = files.into_iter().chain([root]).map(Path::to_owned).collect();
        paths.extend(Vec::from_iter(paths.iter().filter_map(|path| path.canonicalize().ok())));
        let on_the_way = BTreeSet::from_iter(paths.iter().flat_map(|path| path.ancestors()));
        let closed = on_the_way.into_iter().filter(|path| !self.tree.starts_with(path)).filter_map(closed_to_others);
        let mut barrier = None;
        for (path, group) in closed {
            let is_trees_group =
                |group| self.tree.ancestors().filter_map(closed_to_others).any(|(_, own)| own == group);
            if group.is_none() {
                return Some(Barrier::Owner(path.to_owned()));
            } else if barrier.is_none() && !is_trees_group(group) {
                barrier = Some(Barrier::Group(path.to_owned()));
            }
        }
        barrier
    }
}

impl Barrier {
    fn reason(&self) -> String {
        match self {
            Self::Home => "its stack is in your home folder".to_owned(),
            Self::Owner(path) => format!("only its owner may use {}", path.display()),
            Self::Group(path) => format!("only one group may use {}", path.display()),
        }
    }
}
