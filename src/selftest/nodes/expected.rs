//! Which nodes should have answered.

use std::collections::{BTreeSet, HashSet};
use std::num::NonZeroUsize;
use std::path::Path;
use std::str::FromStr;

use super::hostlist::{self, short};
use super::roster::Roster;
use crate::settings::selftest::Launcher;

/// With one of these, clush or pdsh may leave out hosts that `-w` names.
const NARROWING_OPTIONS: [&str; 5] = ["-x", "-X", "--pick", "-v", "-F"];

/// The value of `--expect-nodes`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExpectedNodes {
    Count(NonZeroUsize),
    Named(Vec<String>),
}

impl FromStr for ExpectedNodes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.bytes().all(|b| b.is_ascii_digit() || b == b'-') {
            text.parse().map(Self::Count).map_err(|_| "expected a number from 1, or hosts such as n[01-16]".into())
        } else {
            hostlist::expand(text).map(Self::Named)
        }
    }
}

/// The hosts that did not answer, as far as the user or the launcher names them.
pub fn missing(
    answered: &[&str],
    asked: Option<&ExpectedNodes>,
    launcher: Option<&Launcher>,
    roster: &Roster,
) -> Vec<String> {
    let answered: HashSet<&str> = answered.iter().map(|host| short(host)).collect();
    let mut expected: BTreeSet<String> = roster.notices.losses.keys().cloned().collect();
    if let Some(ExpectedNodes::Named(hosts)) = asked {
        expected.extend(hosts.iter().cloned());
    }
    let addressed = launcher.map(|launcher| addressed_by(launcher, roster)).unwrap_or_default();
    // Otherwise the launcher knows the nodes by other names than they give themselves.
    let known: HashSet<&str> = addressed.iter().map(|host| short(host)).collect();
    if answered.is_subset(&known) {
        expected.extend(addressed.iter().cloned());
    }
    let mut named = HashSet::new();
    expected.iter().filter(|host| !answered.contains(short(host)) && named.insert(short(host))).cloned().collect()
}

/// The hosts that the launcher was told to reach, where that is plain.
pub fn addressed_by(launcher: &Launcher, roster: &Roster) -> Vec<String> {
    // mpirun may start a step on more nodes than it gives tasks to.
    if arguments_of(launcher, &["srun"]).is_some() {
        return roster.step.clone();
    }
    let mut words = arguments_of(launcher, &["clush", "pdsh"]).unwrap_or_default().iter();
    let mut hosts = Vec::new();
    while let Some(word) = words.next() {
        if NARROWING_OPTIONS.iter().any(|option| word.starts_with(option)) {
            return Vec::new();
        }
        let list = match word.strip_prefix("-w") {
            Some("") => words.next().map_or("", String::as_str),
            Some(list) => list,
            None => continue,
        };
        // Groups, files and set operations are for the launcher to resolve.
        match hostlist::expand(list) {
            Ok(named) if named.iter().all(|host| !host.starts_with('-')) => hosts.extend(named),
            _ => return Vec::new(),
        }
    }
    hosts
}

/// The words after one of `programs`, which may itself follow `sudo`, `salloc` or the like.
pub fn arguments_of<'a>(launcher: &'a Launcher, programs: &[&str]) -> Option<&'a [String]> {
    let is_one = |word: &String| programs.iter().any(|program| Path::new(word).ends_with(program));
    if is_one(&launcher.program) {
        return Some(&launcher.arguments);
    }
    Some(&launcher.arguments[launcher.arguments.iter().position(is_one)? + 1..])
}
