//! Tries each fix before it is offered, on the shell as the fix would leave it.

use super::fix::Step;
use super::{Finding, Fix, Rule};

/// Each trial gathers all the evidence again.
const TRIAL_LIMIT: usize = 8;
/// How often a fix is extended by the fix for what it leaves.
const ROUNDS: usize = 3;

/// All that is wrong with one shell, before any of it is merged.
pub struct Faults {
    /// The id of the stack that it uses.
    pub stack: Option<String>,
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
        let is_it = |fault: &&Finding| {
            fault.rule == finding.rule || (finding.rule == Rule::KnownMessage && fault.kind == finding.kind)
        };
        let of_a_program = before.of_programs.iter().find(is_it);
        let is_seen = of_a_program.is_some() || before.of_shell.iter().any(|fault| fault.rule == finding.rule);
        let left_by = |fix: &Fix| {
            let after = examine(fix)?;
            let obstacle = match of_a_program {
                // A stack that is chosen to run a program need not be able to build.
                Some(fault) => left(fault.rule, &before.of_programs, &after.of_programs),
                None if finding.is_error() => left(finding.rule, &before.of_shell, &after.of_shell),
                None => left(finding.rule, &before.of_shell, &after.of_shell).or_else(|| leading_back(before, &after)),
            };
            obstacle.cloned()
        };
        finding.fix = completed(finding.fix.clone(), is_seen, left_by);
    }
}

/// A new warning whose fix is to return to the stack that was left. The two would send the user back and forth.
fn leading_back<'f>(before: &Faults, after: &'f Faults) -> Option<&'f Finding> {
    let left_stack = before.stack.as_ref().filter(|id| after.stack.as_ref() != Some(id))?;
    after.of_shell.iter().find(|fault| stack_of(&fault.fix) == Some(left_stack))
}

fn stack_of(fix: &Fix) -> Option<&String> {
    if let Step::Activate(stack, _) = fix.activation()? { Some(stack) } else { None }
}

/// `is_seen` is false for a fault that only a log shows. No trial can tell whether a third stack would mend that.
fn completed(first: Fix, is_seen: bool, left_by: impl Fn(&Fix) -> Option<Finding>) -> Fix {
    let Some(obstacle) = left_by(&first) else { return first };
    let (mut fix, mut left) = (first.clone(), obstacle.clone());
    for _ in 0..ROUNDS {
        let is_unproven = !is_seen && stack_of(&fix).zip(stack_of(&left.fix)).is_some_and(|(ours, its)| ours != its);
        if is_unproven || !can_be_tried(&left) || left.fix.steps().iter().all(|step| fix.steps().contains(step)) {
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
        other if *other == first => {
            return format!("`{first}` would not mend this, and no other change to the shell was found that does")
                .into();
        }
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
