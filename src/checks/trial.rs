//! Tries each fix before it is offered, on the shell as the fix would leave it.

use super::fix::Step;
use super::{Finding, Fix, Rule};

/// Each trial gathers all the evidence again.
const TRIAL_LIMIT: usize = 8;
/// How often a fix is extended by the fix for what it leaves.
const ROUNDS: usize = 3;

/// All that is wrong with one shell, before any of it is merged.
pub struct Faults {
    pub of_shell: Vec<Finding>,
    pub of_programs: Vec<Finding>,
}

/// A fix that runs a command cannot be tried. Nor is that for `no-stack`: `and_after_activation` reports what it leaves.
pub fn can_be_tried(finding: &Finding) -> bool {
    let steps = finding.fix.steps();
    !steps.is_empty() && !steps.iter().any(|step| matches!(step, Step::Run(_))) && finding.rule != Rule::NoStack
}

/// Keeps, completes or withdraws each fix. `examine` gives the faults that a fix would leave.
pub fn try_fixes(findings: &mut [Finding], before: &Faults, examine: impl Fn(&Fix) -> Option<Faults>) {
    for finding in findings.iter_mut().filter(|finding| can_be_tried(finding)).take(TRIAL_LIMIT) {
        // A stack that is chosen to run a program need not be able to build.
        let is_of_programs = before.of_programs.iter().any(|fault| fault.rule == finding.rule);
        let left_by = |fix: &Fix| match examine(fix)? {
            after if is_of_programs => left(finding.rule, &before.of_programs, &after.of_programs).cloned(),
            after => left(finding.rule, &before.of_shell, &after.of_shell).cloned(),
        };
        finding.fix = completed(finding.fix.clone(), left_by);
    }
}

fn completed(first: Fix, left_by: impl Fn(&Fix) -> Option<Finding>) -> Fix {
    let Some(obstacle) = left_by(&first) else { return first };
    let (mut fix, mut left) = (first.clone(), obstacle.clone());
    for _ in 0..ROUNDS {
        if !can_be_tried(&left) || left.fix.steps().iter().all(|step| fix.steps().contains(step)) {
            break;
        }
        // One activation undoes another.
        fix = if fix.activation().is_some() && left.fix.activation().is_some() { left.fix } else { fix.then(left.fix) };
        match left_by(&fix) {
            Some(next) => left = next,
            None => return fix,
        }
    }
    let rest = match &obstacle.fix {
        Fix::Steps { .. } => "No change to the shell was found that mends both".to_owned(),
        other => format!("Mend that as well: {other}"),
    };
    format!("`{first}` is not enough, since after it {}. {rest}", obstacle.message).into()
}

/// The fault of `rule` if it is still there, or else a new one that would stop a build or a GPU.
fn left<'f>(rule: Rule, before: &[Finding], after: &'f [Finding]) -> Option<&'f Finding> {
    let gravest = before.iter().filter(|fault| fault.rule == rule).map(|fault| fault.severity).min();
    let is_it = |fault: &&Finding| fault.rule == rule && gravest.is_some_and(|gravest| fault.severity <= gravest);
    if after.iter().filter(is_it).count() >= before.iter().filter(is_it).count().max(1) {
        return after.iter().find(is_it);
    }
    let is_new = |fault: &&Finding| before.iter().all(|old| old.rule != fault.rule || old.severity > fault.severity);
    after.iter().filter(is_new).find(|fault| fault.is_error() || fault.rule == Rule::NoKernels)
}
