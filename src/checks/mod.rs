//! The one engine behind `doctor` and the selftest's explanations: functions from evidence to findings, with no I/O.
//!
//! Each check is a file with a `check` function, a line in one of the lists below, and a [`Rule`].

mod bitcode;
pub mod build;
pub mod built_by;
mod choice;
mod cmake;
mod combine;
mod compilers;
mod finding;
mod fix;
pub mod gpus;
mod hardening;
pub mod home;
mod host_cxx;
mod libraries;
mod log;
mod mixed;
mod no_stack;
pub mod node;
mod opencl;
mod opened;
mod pin;
mod platform;
mod program;
mod python;
pub mod stack;
mod stacks;
mod symbols;
mod targets;
#[cfg(test)]
mod tests;
mod tmpdir;
pub mod trial;
mod unfinished;
mod variables;
mod wanted;
mod wheels;

use combine::merged;
pub use combine::{ranked, with_one_activation};
pub use finding::{Finding, Subject};
pub use fix::{Fix, Step, past_rpath};
pub use gpus::asked_for as hipcc_targets;
pub use libraries::of_processes;
pub use program::satisfying;
use stacks::{title, titles};

use crate::base::text::listed;
use crate::evidence::Evidence;
use crate::evidence::program::Program;
pub use crate::knowledge::{Kind, Rule, Severity};
use crate::stack::target::Target;
use crate::stack::version::Version;
use crate::stack::{Component, Layout, Origin, Stack};

const OF_THE_ENVIRONMENT: &[fn(&Evidence) -> Vec<Finding>] = &[
    variables::check,
    mixed::check,
    wheels::check,
    platform::check,
    tmpdir::check,
    host_cxx::check,
    bitcode::check,
    libraries::check,
    targets::check,
    cmake::check,
    hardening::check,
    opencl::check,
    stack::check,
];

/// What surrounds a user's shell, and has no bearing on the selftest's own builds.
const OF_THE_SURROUNDINGS: &[fn(&Evidence) -> Vec<Finding>] =
    &[no_stack::check, compilers::check, pin::check, python::check, build::check];

const OF_A_PROGRAM: &[fn(&Evidence, &Program) -> Vec<Finding>] = &[program::check, built_by::check, opened::check];

/// Everything that the evidence shows, root causes first.
pub fn diagnose(evidence: &Evidence) -> Vec<Finding> {
    if evidence.is_about_the_shell() { ranked(each_of_shell(evidence)) } else { of_the_subject(evidence) }
}

/// Adds what would still be wrong in `activated`, the shell that the advised activation would leave.
pub fn and_after_activation(mut findings: Vec<Finding>, activated: &Evidence) -> Vec<Finding> {
    let Some(stack) = activated.stack else { return findings };
    if findings.iter().any(|finding| finding.kind == Kind::NoStack) {
        let mut later = diagnose(activated);
        later.retain(|new| findings.iter().all(|old| old.kind != new.kind));
        findings.extend(later.into_iter().map(|it| it.after(&format!("once ROCm {} is active, ", stack.id))));
    }
    findings
}

/// What is wrong with the variables and the stack, on whichever node they are used.
pub fn of_environment(evidence: &Evidence) -> Vec<Finding> {
    ranked(OF_THE_ENVIRONMENT.iter().flat_map(|check| check(evidence)))
}

/// The causes that the log points to, in the order in which they appear.
pub fn of_log(evidence: &Evidence) -> Vec<Finding> {
    log::check(evidence, &of_environment(evidence))
}

/// What a fix is tried against.
pub fn faults(evidence: &Evidence) -> trial::Faults {
    let mut of_programs = if evidence.programs.is_empty() { Vec::new() } else { of_programs(evidence) };
    if evidence.run.is_some() {
        of_programs.extend(python::check(evidence));
    }
    let of_shell = [each_of_shell(evidence), python::doubts(evidence)].concat();
    trial::Faults {
        stack: evidence.stack.map(|stack| stack.id.clone()),
        of_shell: combine::without_effects(&of_shell),
        of_programs,
    }
}

fn each_of_shell(evidence: &Evidence) -> Vec<Finding> {
    let checks = OF_THE_ENVIRONMENT.iter().chain(OF_THE_SURROUNDINGS);
    checks.flat_map(|check| check(evidence)).chain(node::of_shell(evidence)).collect()
}

/// Of a program, a run, a log or a build folder, or of several.
fn of_the_subject(evidence: &Evidence) -> Vec<Finding> {
    let mut findings = Vec::new();
    if evidence.is_about_a_build() {
        // The build runs in this shell.
        findings.extend([build::check(evidence), of_environment(evidence), compilers::check(evidence)].concat());
    }
    if !evidence.programs.is_empty() {
        findings.extend(of_programs(evidence));
    }
    if evidence.run.as_ref().is_some_and(|run| !run.packages.is_empty() || run.python().is_some()) {
        findings = merged(findings, [python::check(evidence), wheels::check(evidence)].concat());
    }
    let findings = ranked(findings);
    if evidence.log.is_none() {
        return findings;
    }
    let in_shell = [ranked(each_of_shell(evidence)), python::doubts(evidence)].concat();
    let in_log = log::check(evidence, &in_shell);
    // What a process was seen to do says more than its complaint about it.
    let findings = if evidence.run.is_some() { merged(findings, in_log) } else { [findings, in_log].concat() };
    let is_unexplained = findings.is_empty() && (evidence.run.is_none() || evidence.has_failed_run());
    if is_unexplained { log::suspects(&in_shell) } else { findings }
}

fn of_programs(evidence: &Evidence) -> Vec<Finding> {
    let mut findings = [node::check(evidence), stack::check(evidence)].concat();
    for program in &evidence.programs {
        findings.extend(OF_A_PROGRAM.iter().flat_map(|check| check(evidence, program)));
    }
    combine::without_effects(&findings)
}
