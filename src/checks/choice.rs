//! Which stack, and which targets, a fix may offer. Every fix asks here, so that none undoes another.

use super::{Component, Evidence, Fix, Stack, Target, Version, gpus};
use crate::activation::Options;

/// True for a stack with no bitcode: it is only for running programs, so its targets do not matter.
fn can_build_all(evidence: &Evidence, stack: &Stack, targets: &[Target]) -> bool {
    let known = evidence.machine.buildable_targets(stack);
    let is_known = |target: &Target| target.is_spirv() || known.iter().any(|own| own.as_str() == target.processor());
    stack.place(Component::Bitcode).is_none() || targets.iter().all(is_known)
}

fn knows_the_gpus(evidence: &Evidence, stack: &Stack) -> bool {
    can_build_all(evidence, stack, &gpus::present(evidence))
}

/// What speaks against offering `stack`, the gravest first.
fn flaws(evidence: &Evidence, stack: &Stack) -> [bool; 3] {
    let range = evidence.node.as_ref().and_then(|node| node.driver_range());
    let suits_driver = range.is_none_or(|range| stack.version != Version::UNKNOWN && range.supports(&stack.version));
    [!knows_the_gpus(evidence, stack), stack.policy.hidden || stack.policy.retired.is_some(), !suits_driver]
}

/// The other stacks that suit the node and have all that the present one has, the newest first.
pub fn alternatives<'e>(evidence: &'e Evidence) -> Vec<&'e Stack> {
    let lacked_now = evidence.stack.map(Stack::missing).unwrap_or_default();
    let lacks_no_more = |stack: &&Stack| stack.missing().iter().all(|component| lacked_now.contains(component));
    evidence.others().filter(lacks_no_more).filter(|stack| !flaws(evidence, stack).contains(&true)).collect()
}

/// The first of those that suit the node best.
pub fn best_of<'s>(evidence: &Evidence, stacks: &[&'s Stack]) -> Option<&'s Stack> {
    stacks.iter().copied().min_by_key(|stack| flaws(evidence, stack))
}

/// Keeps a stack that can build for this node, by dropping a target that only other nodes have.
pub fn without_target(evidence: &Evidence, unbuildable: &Target) -> Option<Fix> {
    let (stack, present) = (evidence.stack?, gpus::present(evidence));
    let serves_node = !present.is_empty() && present.iter().all(|gpu| evidence.can_build(gpu));
    if !serves_node || !gpus::wanted(evidence).contains(unbuildable) {
        return None;
    }
    if gpus::asked_for(evidence.env).is_empty() {
        let quoted = Vec::from_iter(present.iter().map(|gpu| format!("\"{gpu}\""))).join(", ");
        return Some(
            format!("give the stack its own targets in a `[[policy]]` of the settings: arch = [{quoted}]").into(),
        );
    }
    Some(evidence.activate_with(stack, &Options { arch: present, ..evidence.options() }, &[]))
}

/// Activates `stack` with the present options. Adds `--arch` if its usual targets would leave out a GPU of the node.
pub fn switch_to(evidence: &Evidence, stack: &Stack) -> Fix {
    let (options, present) = (evidence.options(), gpus::present(evidence));
    let planned = if options.arch.is_empty() { evidence.settings.arch_for(stack) } else { &options.arch };
    let serves_node = present.iter().all(|gpu| planned.iter().any(|code| code.runs_on(gpu)));
    let is_fine = planned.is_empty() || (serves_node && can_build_all(evidence, stack, planned));
    let keeps_them = present.is_empty() || is_fine || !knows_the_gpus(evidence, stack);
    evidence.activate_with(stack, &if keeps_them { options } else { Options { arch: present, ..options } }, &[])
}

/// The activation of the shell's stack, or of the default one. `None` if that has been done.
pub fn activation(evidence: &Evidence) -> Option<Fix> {
    match evidence.stack {
        Some(stack) => (!evidence.is_wholly_activated()).then(|| evidence.activate(stack)),
        None => Some(switch_to(evidence, evidence.default_stack.as_ref()?)),
    }
}
