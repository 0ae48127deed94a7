//! `bitcode`: clang would find no device bitcode, none for the wanted GPU, or some that it cannot read.

use super::{
    Component, Evidence, Finding, Fix, Layout, Origin, Rule, Severity, Stack, Target, choice, cmake, gpus, listed,
    stacks, title, titles,
};
use crate::activation::catalogue::CLANG_FLAGS;
use crate::evidence::toolchain::bitcode::{NamedFolder, variables};
use crate::stack::Place;

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    let mut findings =
        Vec::from_iter(evidence.toolchain.bitcode.iter().filter_map(|folder| named_folder(evidence, folder)));
    findings.extend(unfound(evidence));
    let wanted = gpus::wanted(evidence);
    findings.extend(wanted.iter().filter_map(|target| unbuildable(evidence, target)));
    findings
}

/// A finding if the stack's own bitcode lacks `target`.
pub fn unbuildable(evidence: &Evidence, target: &Target) -> Option<Finding> {
    let stack = evidence.stack?;
    let own = stack.place(Component::Bitcode)?;
    if evidence.can_build(target) {
        return None;
    }
    let (others, fix) = other_builders(evidence, target.processor());
    let fix = choice::without_target(evidence, target).unwrap_or(fix);
    let (stack, file, dir) = (title(stack), stacks::bitcode_for(target), own.dir.display());
    let message = format!("{stack} cannot build for {target}: there is no {file}.bc in {dir}; {others}");
    Some(Finding::error(Rule::UnbuildableTarget, message, fix))
}

/// Which stacks can build for `processor`, and the way to the one that suits the node best.
pub fn other_builders(evidence: &Evidence, processor: &str) -> (String, Fix) {
    let able = evidence.builders(processor);
    match choice::best_of(evidence, &able) {
        None => (
            format!("no installed stack can build for {processor}"),
            format!("install a ROCm that knows {processor}").into(),
        ),
        Some(best) => (format!("{} can build for {processor}", titles(able)), choice::switch_to(evidence, best)),
    }
}

fn named_folder(evidence: &Evidence, named: &NamedFolder) -> Option<Finding> {
    let NamedFolder { path: folder, variables: names, .. } = named;
    let own = evidence.stack.and_then(|stack| stack.place(Component::Bitcode));
    if own.is_some_and(|own| evidence.machine.real_path(&own.dir) == evidence.machine.real_path(folder)) {
        return None;
    }
    let (severity, fault) = if named.has_bitcode {
        unsuited(evidence, evidence.stack?, named)?
    } else {
        (Severity::Error, "which holds no device bitcode".to_owned())
    };
    let is = if names.len() == 1 { "is" } else { "are" };
    let real = own.map(|own| format!("; the stack's own is in {}", own.dir.display())).unwrap_or_default();
    let message = format!("{} {is} {}, {fault}{real}", listed(names), folder.display());
    Some(Finding::new(Rule::WrongBitcode, severity, message, evidence.correct(names)))
}

fn unsuited(evidence: &Evidence, stack: &Stack, named: &NamedFolder) -> Option<(Severity, String)> {
    let folder = &named.path;
    if let (Some(writer), Some(reader)) = (named.written_by, evidence.machine.clang_major(stack))
        && writer > reader
    {
        let fault = format!("which is from another stack: LLVM {writer} wrote it, and clang {reader} cannot read it");
        return Some((Severity::Error, fault));
    }
    let mut lacking = evidence.machine.buildable_targets(stack);
    lacking.retain(|target| !evidence.has_bitcode(folder, target));
    let mut wanted = gpus::wanted(evidence);
    wanted.retain(|wanted| lacking.iter().any(|target| target.as_str() == wanted.processor()));
    match (&wanted[..], &lacking[..]) {
        ([_, ..], _) => Some((Severity::Error, format!("which cannot build for {}", listed(wanted)))),
        (_, [_, ..]) => Some((Severity::Warning, format!("which cannot build for {}", listed(lacking)))),
        _ if evidence.is_own(folder) || stack.place(Component::Bitcode).is_none() => None,
        _ => Some((Severity::Warning, format!("which belongs to {}", title(evidence.owner(folder)?)))),
    }
}

/// With no variable, hipcc and clang look only in a few places below ROCM_PATH and clang.
fn unfound(evidence: &Evidence) -> Option<Finding> {
    let stack = evidence.stack.filter(|stack| stack.origin != Origin::Nix && !cmake::is_only_named(evidence, stack))?;
    let Place { dir, .. } = stack.place(Component::Bitcode)?;
    let root = evidence.env.path("ROCM_PATH").filter(|root| evidence.is_own(root))?;
    let is_set = |name| evidence.env.get(name).is_some();
    let is_lost = match stack.layout {
        // Debian's clang knows this place only while it is left to search.
        Layout::System => dir.ancestors().nth(3)?.ends_with("lib/clang") && !is_set("HIP_DEVICE_LIB_PATH"),
        Layout::Split => !evidence.machine.exists(&root.join("amdgcn/bitcode")) && !variables().into_iter().any(is_set),
        Layout::Single | Layout::Shared => false,
    };
    let message =
        format!("ROCM_PATH is {}, below which clang does not find the bitcode in {}", root.display(), dir.display());
    let has_flag = |name: &&str| evidence.value(name).is_some_and(|flags| flags.contains("--rocm-device-lib-path"));
    (is_lost && !CLANG_FLAGS.iter().any(has_flag))
        .then(|| Finding::error(Rule::BitcodeNotFound, message, evidence.correct(&variables())))
}
