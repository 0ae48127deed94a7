//! From what the checks found to a report: one finding for each cause, and none for its effects.

use std::path::Path;

use super::Finding;
use super::Rule::*;

/// Which rule explains which. Only an error explains anything.
fn explains(cause: &Finding, effect: &Finding) -> bool {
    let holds_its_file = |own: &Path| effect.files().any(|file| file.starts_with(own));
    match cause.rule {
        _ if !cause.is_error() => false,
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

/// Puts root causes first. Findings that one command cures become one, with the rule of the gravest.
pub fn ranked(findings: impl IntoIterator<Item = Finding>) -> Vec<Finding> {
    let mut findings = without_effects(&Vec::from_iter(findings));
    findings.sort_by_key(|finding| (finding.severity, finding.kind));
    let mut causes: Vec<Finding> = Vec::new();
    for (_, finding) in findings.iter().enumerate().filter(|(at, finding)| !findings[..*at].contains(finding)) {
        match causes.iter_mut().find(|cause| cause.fix.is_command() && cause.fix == finding.fix) {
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
    let are_alike = |a: &Finding, b: &Finding| a.kind == b.kind || have_one_cause(a, b);
    more.retain(|new| !known.iter().any(|old| are_alike(old, new) && old.severity <= new.severity));
    known.retain(|old| !more.iter().any(|new| have_one_cause(old, new)));
    known.extend(more);
    known.sort_by_key(|finding| finding.severity);
    known
}

/// One activation undoes another, so only the first that is asked for is offered.
pub fn with_one_activation(mut findings: Vec<Finding>) -> Vec<Finding> {
    let Some(first) = findings.iter().find_map(|finding| finding.fix.activation()).cloned() else { return findings };
    for finding in findings.iter_mut().filter(|finding| finding.fix.activation().is_some_and(|other| *other != first)) {
        finding.fix = "apply the activation above, which may cure this too, and then ask `rocmenv doctor` again".into();
    }
    findings
}
