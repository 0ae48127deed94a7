//! `gpu-target`: a program's GPU code against the GPUs of the node and of the site.

use std::collections::BTreeSet;

use super::driver;
use crate::checks::{Evidence, Finding, Rule, Severity, Target, Version, gpus, listed, stack, targets, title};
use crate::evidence::binary::bundle::GpuCode;
use crate::evidence::binary::code_object::{CodeObject, Contents};
use crate::evidence::program::Program;

pub fn check(evidence: &Evidence, program: &Program) -> Vec<Finding> {
    let mut built = program.code.targets();
    if built.is_empty() {
        return Vec::from_iter(stack::libraries::missing_pack(evidence, &program.file, program.pack.as_ref()));
    }
    let (node, site) = (gpus::present(evidence), gpus::of_site(evidence));
    // A build for this node may well leave out the site's other GPUs.
    let finding = too_new(evidence, program)
        .or_else(|| hidden_by_override(evidence, program))
        .or_else(|| unserved(evidence, program, "this node", &node, true))
        .or_else(|| unserved(evidence, program, "the site", &site, node.is_empty()))
        .or_else(|| if node.is_empty() && site.is_empty() { fallback(program, &built) } else { None });

    let gpus = if node.is_empty() { site } else { node };
    built.retain(|code| gpus.is_empty() || gpus.iter().any(|gpu| gpu.processor() == code.processor()));
    let lead = format!("{} is built for", program.file.display());
    finding.into_iter().chain(targets::xnack(evidence, &built, &lead, Severity::Error)).collect()
}

pub fn runs_on(code: &GpuCode, gpu: &Target) -> bool {
    let serves = |object: &CodeObject| match object.target() {
        Some(target) => target.runs_on(gpu),
        None => object.contents == Contents::Intermediate,
    };
    code.bundles().all(|bundle| bundle.iter().any(serves))
}

/// Runtimes before 6.3 refuse version 6 of the format, which newer compilers write unasked.
fn too_new(evidence: &Evidence, program: &Program) -> Option<Finding> {
    let stack =
        driver::running_stack(evidence).filter(|stack| !stack.version.is_at_least(&Version::release(&[6, 3])))?;
    let is_too_new = |object: &CodeObject| matches!(object.contents, Contents::MachineCode { version: 6.., .. });
    let (file, stack) = (program.file.display(), title(stack));
    let message = format!("{file} has code objects of version 6 or later, which the runtime of {stack} cannot load");
    let fix = "build it again with that stack or with -mcode-object-version=5, or run it with ROCm 6.3 or later";
    program.code.objects.iter().any(is_too_new).then(|| Finding::error(Rule::CodeTooNew, message, fix))
}

/// The program is right for the GPU, and only the override keeps its code from being chosen.
fn hidden_by_override(evidence: &Evidence, Program { file, code, .. }: &Program) -> Option<Finding> {
    let mut disguises = gpus::disguises(evidence).into_iter().filter(|disguise| !disguise.is_hopeless());
    let disguise = disguises.find(|disguise| runs_on(code, disguise.real) && !runs_on(code, &disguise.claimed))?;
    let message = format!("{}, for which {} has no code", disguise.description(), file.display());
    Some(Finding::error(Rule::Disguise, message, disguise.removal(evidence)))
}

fn unserved(
    evidence: &Evidence,
    Program { file, code, .. }: &Program,
    whose: &str,
    gpus: &[Target],
    may_be_fatal: bool,
) -> Option<Finding> {
    let (served, unserved): (Vec<_>, Vec<_>) = gpus.iter().partition(|gpu| runs_on(code, gpu));
    if unserved.is_empty() {
        return None;
    }
    let severity = Severity::error_if(may_be_fatal && served.is_empty());
    let built = code.targets();
    let has_some = unserved.iter().any(|gpu| built.iter().any(|code| code.runs_on(gpu)));
    let in_part = if has_some { "not all of its source files have any" } else { "none" };
    let (file, built, lacking) = (file.display(), listed(&built), listed(&unserved));
    let message = format!("{file} has code for {built}, and {in_part} for {lacking}, which {whose} has");
    let flags = BTreeSet::from_iter(gpus.iter().map(|gpu| format!("--offload-arch={gpu}")));
    let mut fix = format!("build every source file of it again with {}", Vec::from_iter(flags).join(" "));
    if served.is_empty() && !has_some {
        fix += &gpus::by_override(evidence, &code.targets(), unserved[0]).unwrap_or_default();
    }
    Some(Finding::new(Rule::NoCodeForGpu, severity, message, fix))
}

fn fallback(program: &Program, built: &[Target]) -> Option<Finding> {
    let [only] = built else { return None };
    let file = program.file.display();
    let message =
        format!("{file} has code only for {only}, which hipcc falls back to when it has no target and no GPU");
    let fix = "unless that is your GPU, build it again with --offload-arch";
    ["gfx803", "gfx906"].contains(&only.as_str()).then(|| Finding::warning(Rule::FallbackTarget, message, fix))
}
