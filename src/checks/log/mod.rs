//! A log, or what a command printed: its known messages, the paths in it, and the shell that it is read in.

mod elsewhere;
mod messages;
mod paths;
mod sources;

use super::{Evidence, Finding, Kind, combine};

/// The causes that the log points to, errors first and else in the order in which they appear.
/// `in_shell` is what a plain `doctor` finds.
pub fn check(evidence: &Evidence, in_shell: &[Finding]) -> Vec<Finding> {
    let Some(log) = &evidence.log else { return Vec::new() };
    let (mut findings, is_explained) = messages::explain(evidence, log, in_shell);
    if !is_explained {
        findings.extend(paths::stacks(evidence, log, in_shell));
        findings = combine::without_effects(&findings);
        if findings.iter().all(|finding| !finding.is_error()) {
            let traced = log.paths.iter().find_map(|mention| sources::trace(evidence, mention));
            findings.extend(traced.or_else(|| paths::absent(evidence, log)));
        }
    }
    findings.sort_by_key(|finding| finding.severity);
    findings.into_iter().map(|finding| elsewhere::for_the_service(evidence, finding)).collect()
}

/// The faults of the shell, for a failure that shows no cause of its own. Nothing ties them to it, so they warn.
pub fn suspects(in_shell: &[Finding]) -> Vec<Finding> {
    let lead = "nothing that was read shows a cause, but in this shell ";
    in_shell.iter().filter(|it| may_explain(it)).map(|it| it.clone().after(lead).into_warning()).collect()
}

/// Warnings about default targets and other vendors' OpenCL are common in working shells, and so explain nothing.
fn may_explain(finding: &Finding) -> bool {
    finding.is_error() || !matches!(finding.kind, Kind::GpuTarget | Kind::Opencl)
}
