//! `gpu-target`: HSA_OVERRIDE_GFX_VERSION passes a GPU off as one whose code it cannot run.

use crate::checks::{Evidence, Finding, Rule, Severity, Target, gpus};
use crate::evidence::gpu::tables::Needed;

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    let mut findings = Vec::new();
    for disguise in gpus::disguises(evidence) {
        let (severity, harm) = if disguise.is_hopeless() {
            (Severity::Error, "whose code it cannot run")
        } else if !disguise.is_within_family() && is_served_as_it_is(evidence, disguise.real) {
            (Severity::Warning, "of another family, although the stack has kernels for the GPU itself")
        } else {
            continue;
        };
        let message = format!("{}, {harm}", disguise.description());
        findings.push(Finding::new(Rule::Disguise, severity, message, disguise.removal(evidence)));
    }
    findings
}

fn is_served_as_it_is(evidence: &Evidence, gpu: &Target) -> bool {
    let mut libraries = evidence.stack_files.libraries.iter();
    evidence.programs.is_empty()
        && libraries.any(|library| library.needed == Needed::Always && library.kernels.is_some() && !library.lacks(gpu))
}
