//! `cmake`: CMake would not find the stack, or would refuse its compiler.

use super::stacks::title;
use super::{Examination, Finding, Fix, Kind};
use crate::discover::ROOT_VARIABLES;
use crate::stack::{Layout, Stack};

pub fn check(exam: &Examination) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Some(stack) = exam.stack.filter(|stack| is_only_named(exam, stack)) {
        let name = ROOT_VARIABLES.into_iter().find(|name| exam.env.path(name).is_some_and(|root| exam.is_own(root)));
        let instead = exam.on_path("hipcc").map(|hipcc| format!(", and hipcc is {}", hipcc.display()));
        let message = format!(
            "{} names {}, which is on neither PATH nor CMAKE_PREFIX_PATH, so find_package(hip) does not look there{}",
            name.unwrap_or("the shell"),
            title(stack),
            instead.unwrap_or_default()
        );
        findings.push(Finding::warning(Kind::Cmake, message, exam.activate(stack)));
    }
    if let Some(compiler) = exam.env.path("HIPCXX").filter(|path| path.to_string_lossy().contains("hipcc")) {
        let message = format!("HIPCXX is {}, and CMake refuses any path with `hipcc` in it", compiler.display());
        let fix = match exam.correct(&["HIPCXX"]) {
            Fix::Command(command) if command.contains("hipcc") => exam.set([("HIPCXX", None)]),
            fix => fix,
        };
        findings.push(Finding::error(Kind::Cmake, message, fix));
    }
    findings
}

/// Whether a variable names the stack, and nothing that CMake searches leads to it.
pub fn is_only_named(exam: &Examination, stack: &Stack) -> bool {
    let searched = ["PATH", "CMAKE_PREFIX_PATH", "hip_ROOT", "hip_DIR"];
    stack.layout != Layout::System
        && !searched.iter().flat_map(|list| exam.env.paths(list)).any(|entry| exam.is_own(entry))
}
