//! All that a scan has found, and all that it could not read.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use super::candidate::{Candidate, Source};
use super::doubts::Doubt;
use super::skipped::Skipped;
use super::spack;
use crate::base::host::Host;
use crate::settings::{Policy, Settings};
use crate::stack::Stack;
use crate::stack::request::Request;
use crate::stack::version::Version;

#[derive(Debug, Default)]
pub struct Inventory {
    pub candidates: Vec<Candidate>,
    pub searched: Vec<PathBuf>,
    pub skipped: Vec<Skipped>,
    /// For stderr. They include all that could not be read, until a selection drops what cannot have changed it.
    pub warnings: Vec<String>,
    doubts: Vec<Doubt>,
    /// The position of the first candidate with each root.
    pub(super) by_root: HashMap<PathBuf, usize>,
    /// Other paths that stand for a root, such as /opt/rocm or a Spack view.
    pub(super) links: HashMap<PathBuf, PathBuf>,
    /// Folders that hold a stack among other software, whether or not they bear a sign of that.
    pub(super) environments: HashSet<PathBuf>,
    /// Filled after the scan, on first use.
    pub(super) winners: Winners,
    pub(super) spack: spack::Stores,
    pub(super) policies: Vec<Policy>,
    pub(super) home: Option<PathBuf>,
}

/// What bare versions select. An activation asks about one, so each is worked out when it is first needed.
#[derive(Debug, Default)]
pub struct Winners {
    /// A version with a tie has no hash.
    pub hashes: Mutex<HashMap<Version, Option<String>>>,
    /// Positions among the candidates.
    pub oldest_first: OnceLock<Vec<usize>>,
}

impl Inventory {
    /// The candidate that `path` stands for, if the scan came by that path.
    pub fn at(&self, path: &Path) -> Option<&Candidate> {
        Some(&self.candidates[*self.by_root.get(self.root_behind(path))?])
    }

    /// Packages pull a distribution's runtime libraries in beside AMD's stack. No one means to use those.
    pub(super) fn is_stray(&self, candidate: &Candidate) -> bool {
        matches!(candidate.source, Source::SystemLibraries) && self.candidates.len() > 1
    }

    pub(super) fn root_behind<'a>(&'a self, mut path: &'a Path) -> &'a Path {
        // Links may lead in a circle.
        for _ in 0..self.links.len() {
            match self.links.get(path) {
                Some(target) => path = target,
                None => break,
            }
        }
        path
    }

    pub(super) fn new(host: &Host, settings: &Settings) -> Self {
        let mut inventory =
            Self { home: host.home().map(Path::to_owned), warnings: settings.warnings.clone(), ..Self::default() };
        for policy in &settings.policies {
            let mut policy = policy.clone();
            policy.stack = settings.without_alias(&policy.stack).clone();
            if let Some(mistake) = policy.stack.mistake() {
                inventory.warnings.push(format!("a [[policy]] applies to no stack: {mistake}"));
            }
            inventory.policies.push(policy);
        }
        inventory
    }

    pub(super) fn add(&mut self, candidate: Candidate) {
        self.by_root.entry(candidate.root.clone()).or_insert(self.candidates.len());
        self.candidates.push(candidate);
    }

    pub(super) fn link(&mut self, path: &Path, root: &Path) {
        if path != root {
            self.links.entry(path.to_owned()).or_insert_with(|| root.to_owned());
        }
    }

    /// The warnings for a command that goes through every stack. `skipped` is what [`Self::stacks`] gave.
    pub fn warnings_with(&self, skipped: &[Skipped]) -> Vec<String> {
        let unusable = skipped.iter().skip(self.skipped.len());
        let broken = unusable.filter(|skipped| self.at(&skipped.path).is_some_and(|found| !self.is_stray(found)));
        self.warnings.iter().cloned().chain(broken.map(Skipped::to_string)).collect()
    }

    /// Records a failure under the root that is being searched.
    pub(super) fn skip_unread(&mut self, skipped: Skipped, version: Option<Version>) {
        let warning = skipped.to_string();
        self.warnings.push(warning.clone());
        self.doubts.push(Doubt { warning, version, search_order: self.searched.len() });
        self.skipped.push(skipped);
    }

    /// Drops the warnings about what would not have been chosen for `request` in place of `chosen`.
    pub(super) fn settle_doubts(&mut self, request: &Request, chosen: &Stack) {
        let search_order = self.at(&chosen.root).map_or(0, |candidate| candidate.search_order);
        let settled = self.doubts.iter().filter(|doubt| !doubt.may_outrank(chosen, search_order, request));
        let settled: HashSet<&String> = settled.map(|doubt| &doubt.warning).collect();
        self.warnings.retain(|warning| !settled.contains(warning));
    }
}
