//! From what the checks found to a report: one finding for each cause, and none for its effects.

use std::collections::BTreeSet;
use std::path::Path;

use super::Rule::*;
use super::{Finding, Subject};
use crate::knowledge::names::stem;

/// Which rule explains which. Only an error explains anything.
fn explains(cause: &Finding, effect: &Finding) -> bool {
    let holds_its_file = |own: &Path| effect.files().any(|file| file.starts_with(own));
    let is_removed = |file: &Path| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        cause.subjects.contains(&Subject::Library(stem(&name).to_owned()))
    };
    match cause.rule {
        _ if !cause.is_error() => false,
        DamagedFile => match effect.rule {
            MissingLibrary | NotOpened => effect.names().any(|name| cause.is_about_library(name)),
            MixedProcess => effect.files().any(is_removed),
            StaleVariable => cause.files().any(|file| effect.files().any(|folder| file.parent() == Some(folder))),
            _ => false,
        },
        // The error already names the library that came from elsewhere.
        MissingSymbol | MissingVersion => {
            effect.rule == MixedProcess && !effect.is_error() && cause.files().any(holds_its_file)
        }
        MixedShell => effect.rule == MissingSymbol,
        MixedProcess => matches!(effect.rule, MissingVersion | MissingSymbol | OldCxxLibrary | OldGlibc),
        HostLibraries | TransportForOtherHip => effect.kind != cause.kind && cause.files().any(holds_its_file),
        // A known message only suspects the mix that the log's paths show.
        MixedLog => effect.rule == KnownMessage && effect.kind == cause.kind,
        _ => false,
    }
}

pub fn without_effects(findings: &[Finding]) -> Vec<Finding> {
    findings.iter().filter(|effect| !findings.iter().any(|cause| explains(cause, effect))).cloned().collect()
}

pub fn have_one_cause(a: &Finding, b: &Finding) -> bool {
    if a.fix.is_command() { a.fix == b.fix } else { (a.rule, a.kind, &a.subjects) == (b.rule, b.kind, &b.subjects) }
}

/// Whether both miss the same libraries or symbols, as two frameworks may, and have the same remedy.
fn miss_the_same(a: &Finding, b: &Finding) -> bool {
    let is_a_lack = matches!(a.rule, MissingLibrary | MissingSymbol | MissingVersion | PartlyUpgraded);
    is_a_lack && (a.rule, &a.fix) == (b.rule, &b.fix) && BTreeSet::from_iter(a.names()) == b.names().collect()
}

/// Puts root causes first. Findings that one fix cures become one, with the rule of the gravest.
pub fn ranked(findings: impl IntoIterator<Item = Finding>) -> Vec<Finding> {
    let mut findings = without_effects(&Vec::from_iter(findings));
    findings.sort_by_key(|finding| (finding.severity, finding.kind));
    let mut causes: Vec<Finding> = Vec::new();
    for (_, finding) in findings.iter().enumerate().filter(|(at, finding)| !findings[..*at].contains(finding)) {
        match causes
            .iter_mut()
            .find(|cause| (cause.fix.is_command() && cause.fix == finding.fix) || miss_the_same(cause, finding))
        {
            Some(cause) => {
                cause.evidence.push(format!("also, {}", finding.message));
                cause.subjects.extend_from_slice(&finding.subjects);
            }
            None => causes.push(finding.clone()),
        }
    }
    causes
}

/// Adds each finding of `more`, unless `known` has one of the same kind or cause that is at least as severe.
pub fn merged(mut known: Vec<Finding>, mut more: Vec<Finding>) -> Vec<Finding> {
    let are_alike = |old: &Finding, new: &Finding| {
        let only_names_it = new.rule == KnownMessage && new.names().any(|name| old.is_about_library(name));
        old.kind == new.kind || have_one_cause(old, new) || only_names_it
    };
    more.retain(|new| !known.iter().any(|old| are_alike(old, new) && old.severity <= new.severity));
    known.retain(|old| !more.iter().any(|new| have_one_cause(old, new)));
    known.extend(more);
    known.sort_by_key(|finding| finding.severity);
    without_effects(&known)
}

/// One activation undoes another, so only the first that is asked for is offered.
pub fn with_one_activation(mut findings: Vec<Finding>) -> Vec<Finding> {
    let Some(first) = findings.iter().find_map(|finding| finding.fix.activation()).cloned() else { return findings };
    for finding in findings.iter_mut().filter(|finding| finding.fix.activation().is_some_and(|other| *other != first)) {
        finding.fix = "apply the activation above, which may cure this too, and then ask `rocmenv doctor` again".into();
    }
    findings
}
