//! Which candidates a request means, in what order, and the id that means exactly one.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::PoisonError;

use super::candidate::{Candidate, Source};
use super::inventory::Inventory;
use super::skipped::Skipped;
use crate::settings::Policy;
use crate::stack::ranking::Preference;
use crate::stack::request::{Request, short_hash};
use crate::stack::version::Version;
use crate::stack::{SitePolicy, Stack};

const STRAY: &str = "it holds only runtime libraries, which other packages pull in; the name `system` still selects it";

/// The lesser one is chosen. Its fields are compared in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank<'a> {
    is_stray: bool,
    preference: Preference<'a>,
    search_order: usize,
    is_sanitizer_build: bool,
}

impl Inventory {
    /// The error is the reason why the candidate is no usable stack.
    pub fn assemble(&self, candidate: &Candidate) -> Result<Stack, String> {
        self.assemble_as(self.id(candidate), self.policy(candidate), candidate)
    }

    /// The stacks to list, test and publish, the newest first, and all that was skipped.
    pub fn stacks(&self) -> (Vec<Stack>, Vec<Skipped>) {
        let (mut stacks, mut skipped) = (Vec::new(), self.skipped.clone());
        for candidate in self.newest_first() {
            let stack = if self.is_stray(candidate) { Err(STRAY.to_owned()) } else { self.assemble(candidate) };
            match stack {
                Ok(stack) => stacks.push(stack),
                Err(reason) => skipped.push(Skipped { path: candidate.root.clone(), reason }),
            }
        }
        (stacks, skipped)
    }

    /// The usable stacks that the settings do not hide.
    pub fn listed(&self) -> Vec<Stack> {
        let (mut stacks, _) = self.stacks();
        stacks.retain(|stack| !stack.policy.hidden);
        stacks
    }

    /// The matches in groups of equal rank, the best first. Within a group, choosing would be a guess.
    pub fn ranked(&self, request: &Request) -> Vec<Vec<&Candidate>> {
        self.ranked_among(&self.candidates, request)
    }

    /// The bare version where that selects this candidate; otherwise the version and a short hash.
    pub fn id(&self, candidate: &Candidate) -> String {
        if let Some(name) = candidate.name() {
            return name.to_owned();
        }
        if Request::System.covers(candidate.description()) {
            return Request::System.to_string();
        }
        let may_be_bare = !matches!(candidate.source, Source::Spack) && candidate.version != Version::UNKNOWN;
        if may_be_bare && self.wins_its_version(candidate) {
            candidate.version.to_string()
        } else {
            format!("{}/{}", candidate.version, short_hash(&candidate.hash))
        }
    }

    pub fn policy(&self, candidate: &Candidate) -> SitePolicy {
        let applies = |policy: &&Policy| self.with_real_path(&policy.stack).covers(candidate.description());
        Policy::sum(self.policies.iter().filter(applies))
    }

    pub(super) fn newest_first(&self) -> Vec<&Candidate> {
        let mut candidates: Vec<&Candidate> = self.candidates.iter().collect();
        candidates.sort_by_key(|each| (Reverse(&each.version), each.search_order, each.is_sanitizer_build()));
        candidates
    }

    fn ranked_among<'a>(
        &self,
        candidates: impl IntoIterator<Item = &'a Candidate>,
        request: &Request,
    ) -> Vec<Vec<&'a Candidate>> {
        let request = self.with_real_path(request);
        let mut ranked = Vec::new();
        for candidate in candidates.into_iter().filter(|candidate| request.covers(candidate.description())) {
            let SitePolicy { hidden, retired, .. } = self.policy(candidate);
            if !request.may_select(candidate.description(), hidden) {
                continue;
            }
            let rank = Rank {
                is_stray: self.is_stray(candidate),
                preference: Preference::new(&candidate.version, hidden, retired.is_some()),
                search_order: candidate.search_order,
                is_sanitizer_build: candidate.is_sanitizer_build(),
            };
            ranked.push((rank, candidate));
        }
        let candidates_of = |group: &[(Rank, &'a Candidate)]| group.iter().map(|(_, candidate)| *candidate).collect();
        // A hash that fits two builds is too short, whichever roots they are under.
        if matches!(*request, Request::Build(..)) {
            return vec![candidates_of(&ranked)];
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.chunk_by(|a, b| a.0 == b.0).map(candidates_of).collect()
    }

    /// Whether the candidate's bare version selects it, and no other of equal rank.
    fn wins_its_version<'a>(&'a self, candidate: &Candidate) -> bool {
        let mut hashes = self.winners.hashes.lock().unwrap_or_else(PoisonError::into_inner);
        let winner = hashes.entry(candidate.version.clone()).or_insert_with_key(|version| {
            let ranked = self.ranked_among(self.covered_by(version), &Request::Version(version.clone()));
            // As a selection does, but a version with one match need not be assembled to know its winner.
            let complete = |group: &Vec<&'a Candidate>| {
                let complete = Vec::from_iter(group.iter().copied().filter(|each| self.is_complete(each)));
                (!complete.is_empty()).then_some(complete)
            };
            let preferred = if ranked.concat().len() > 1 { ranked.iter().find_map(complete) } else { None };
            let [winner] = preferred.as_ref().or(ranked.first())?[..] else { return None };
            Some(winner.hash.clone())
        });
        winner.as_ref() == Some(&candidate.hash)
    }

    fn is_complete(&self, candidate: &Candidate) -> bool {
        self.assemble_as(String::new(), SitePolicy::default(), candidate).is_ok_and(|stack| stack.is_complete())
    }

    /// In order of version they are neighbours, so a list of thousands need not be searched for each.
    fn covered_by<'a>(&'a self, version: &Version) -> impl Iterator<Item = &'a Candidate> {
        let order = self.winners.oldest_first.get_or_init(|| {
            let mut order: Vec<usize> = (0..self.candidates.len()).collect();
            order.sort_by_key(|&index| &self.candidates[index].version);
            order
        });
        let start = order.partition_point(|&index| {
            let other = &self.candidates[index].version;
            other < version && !version.covers(other)
        });
        order[start..].iter().map(|&index| &self.candidates[index]).take_while(|other| version.covers(&other.version))
    }

    fn with_real_path<'a>(&self, request: &'a Request) -> Cow<'a, Request> {
        match request {
            Request::Path(path) => Cow::Owned(Request::Path(self.root_behind(path).to_owned())),
            other => Cow::Borrowed(other),
        }
    }
}
