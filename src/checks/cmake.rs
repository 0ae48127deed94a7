//! `cmake`: CMake would not find the stack, or would refuse its compiler.

use super::fix::Step;
use super::{Evidence, Finding, Layout, Rule, Stack, title};
use crate::discover::ROOT_VARIABLES;

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    let mut findings = Vec::new();
    let name =
        ROOT_VARIABLES.into_iter().find(|name| evidence.env.path(name).is_some_and(|root| evidence.is_own(root)));
    if let (Some(name), Some(stack)) = (name, evidence.stack.filter(|stack| is_only_named(evidence, stack))) {
        let instead = evidence.machine.on_path("hipcc").map(|hipcc| format!(", and hipcc is {}", hipcc.display()));
        let message = format!(
            "{name} names {}, which is on neither PATH nor CMAKE_PREFIX_PATH, so find_package(hip) does not look there{}",
            title(stack),
            instead.unwrap_or_default()
        );
        findings.push(Finding::warning(Rule::StackOnlyNamed, message, evidence.activate(stack)));
    }
    if let Some(compiler) = evidence.env.path("HIPCXX").filter(|path| path.to_string_lossy().contains("hipcc")) {
        let message = format!("HIPCXX is {}, and CMake refuses any path with `hipcc` in it", compiler.display());
        let is_refused =
            |step: &Step| matches!(step, Step::Set(_, Some(path)) if path.to_string_lossy().contains("hipcc"));
        let mut fix = evidence.correct(&["HIPCXX"]);
        if fix.steps().iter().any(is_refused) && !evidence.is_activated() {
            fix = evidence.set([("HIPCXX", None)]);
        }
        findings.push(Finding::error(Rule::HipccInHipcxx, message, fix));
    }
    findings
}

/// Whether a variable names the stack, and nothing that CMake searches leads to it.
pub fn is_only_named(evidence: &Evidence, stack: &Stack) -> bool {
    let searched = ["PATH", "CMAKE_PREFIX_PATH", "hip_ROOT", "hip_DIR"];
    stack.layout != Layout::System
        && !searched.iter().flat_map(|list| evidence.env.paths(list)).any(|entry| evidence.is_own(entry))
}
