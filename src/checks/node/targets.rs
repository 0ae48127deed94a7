//! `gpu-target`: builds in this shell would be for a GPU other than the node's.

use crate::activation::Options;
use crate::activation::catalogue::{self, Content};
use crate::checks::gpus::{HIPCC_TARGETS, listed_in};
use crate::checks::{Component, Evidence, Finding, Rule, Target, bitcode, gpus, listed};
use crate::evidence::gpu::{Node, masks};

pub fn check(evidence: &Evidence, node: &Node) -> Vec<Finding> {
    let present = gpus::present(evidence);
    if present.is_empty() {
        let has_gpu = !node.gpus.is_empty() || !node.on_bus.is_empty() || node.wsl;
        return if has_gpu { Vec::new() } else { Vec::from_iter(no_default(evidence)) };
    }
    let unbuildable = Vec::from_iter(present.iter().filter_map(|gpu| bitcode::unbuildable(evidence, gpu)));
    if unbuildable.len() == present.len() {
        // Only another stack helps, and the fix that activates one also sets the targets.
        return unbuildable;
    }
    let buildable = Vec::from_iter(present.into_iter().filter(|gpu| evidence.can_build(gpu)));
    Vec::from_iter(other_default(evidence, &buildable))
}

/// A finding if builds in this environment would leave out one of the GPUs that are `present`.
fn other_default(evidence: &Evidence, present: &[Target]) -> Option<Finding> {
    let misses = |(name, _): &(&str, &str)| {
        let asked = listed_in(evidence.env, name);
        !asked.is_empty() && !present.iter().all(|gpu| asked.iter().any(|code| code.runs_on(gpu)))
    };
    let lists = catalogue::VARIABLES.iter().filter_map(|entry| match entry.content {
        Content::Targets(separator) => Some((entry.name, separator)),
        _ => None,
    });
    let wrong = Vec::from_iter(lists.filter(misses));
    if wrong.is_empty() {
        return None;
    }
    let asks = wrong.iter().map(|(name, _)| format!("{name} asks for {}", listed(listed_in(evidence.env, name))));
    let message = format!("{}, but this node has {}", listed(asks), listed(present));
    let fix = match evidence.activated_stack() {
        // --arch also gives CMake its default.
        Some(stack) => evidence.activate_with(stack, &Options { arch: present.to_vec(), ..evidence.options() }, &[]),
        None => {
            evidence.set(wrong.iter().map(|(name, separator)| (*name, Some(Target::join(present, separator).into()))))
        }
    };
    Some(Finding::warning(Rule::OtherTargets, message, fix))
}

/// On a node with no GPU, hipcc falls back to an old target without a word.
fn no_default(evidence: &Evidence) -> Option<Finding> {
    evidence.stack?.place(Component::Hipcc)?;
    let flags = evidence.env.get("HIPCC_COMPILE_FLAGS_APPEND").unwrap_or_default().to_string_lossy();
    let is_given = flags.contains("--offload-arch")
        || !evidence.arch.is_empty()
        || [HIPCC_TARGETS, "ROCM_TARGET_LST", masks::OVERRIDE].iter().any(|name| evidence.env.path(name).is_some())
        || evidence.machine.exists(&evidence.stack?.root.join("bin/target.lst"));
    let fix = match evidence.site_targets() {
        site @ [_, ..] => evidence.set([(HIPCC_TARGETS, Some(Target::join(site, ",").into()))]),
        _ => {
            "give hipcc --offload-arch, or activate with the GPUs that will run the code, as in `--arch gfx90a`".into()
        }
    };
    let message =
        format!("{HIPCC_TARGETS} is unset and there is no GPU to ask, so hipcc's default target is gfx803 or gfx906");
    (!is_given).then(|| Finding::warning(Rule::FallbackTarget, message, fix))
}
