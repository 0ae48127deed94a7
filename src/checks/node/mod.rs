//! What keeps a shell or a program from using the node's GPUs, or from being built for them.

mod container;
mod devices;
mod disguise;
mod driver;
mod explain;
mod integrated;
mod limits;
mod mpi;
mod program;
mod targets;
#[cfg(test)]
mod tests;

use super::{Evidence, Finding, Rule};
use crate::evidence::node::NodeEvidence;
pub(super) use explain::explain;

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    if evidence.is_about_the_shell() {
        return of_shell(evidence);
    }
    // A log alone may be from another node, so this one is asked only about what the log complains of.
    let (Some(node), [_, ..]) = (&evidence.node, &evidence.programs[..]) else { return Vec::new() };
    let mut findings = of_setting(evidence, node);
    // With --binary alone, the program may be meant for a job with other devices and limits than this shell's.
    if evidence.log.is_some() {
        findings.extend(of_resources(evidence, node));
    }
    for program in &evidence.programs {
        findings.extend(program::check(evidence, program));
        findings.extend(mpi::check(evidence, program));
    }
    findings
}

/// What a plain `doctor` says of the node.
pub(super) fn of_shell(evidence: &Evidence) -> Vec<Finding> {
    let Some(node) = &evidence.node else { return Vec::new() };
    let mut findings = of_setting(evidence, node);
    findings.extend(of_resources(evidence, node));
    findings.extend(targets::check(evidence, &node.hardware));
    findings.extend(mpi::check_shell(evidence, node));
    findings
}

/// What would trouble any program here.
fn of_setting(evidence: &Evidence, node: &NodeEvidence) -> Vec<Finding> {
    let mut findings = container::check(evidence, node);
    findings.extend(bad_table(node));
    findings.extend(disguise::check(evidence));
    findings.extend(integrated::check(evidence, node));
    findings.extend(driver::check(evidence, node));
    findings
}

/// The devices, masks and limits of this process.
fn of_resources(evidence: &Evidence, node: &NodeEvidence) -> Vec<Finding> {
    devices::check(evidence, node).into_iter().chain(limits::check(evidence, node)).collect()
}

fn bad_table(node: &NodeEvidence) -> Option<Finding> {
    let error = node.bad_table.as_ref()?;
    let message = format!("only the built-in tables of drivers and libraries were used: {}", error.message);
    let fix = format!("correct the file; {}", error.hint.as_deref().unwrap_or_default());
    Some(Finding::warning(Rule::BadTable, message, fix))
}
