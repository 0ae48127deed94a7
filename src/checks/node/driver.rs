//! `driver`: it is kept from loading, or does not suit the stack.

use crate::checks::{Evidence, Finding, Fix, Rule, Stack, Version, choice, gpus, listed, title};
use crate::evidence::gpu::tables::DriverRange;
use crate::evidence::gpu::{Driver, PciGpu};
use crate::evidence::node::{NodeEvidence, Obstacle};

const LEGACY_IPC: &str = "HSA_ENABLE_IPC_MODE_LEGACY";

pub fn check(evidence: &Evidence, node: &NodeEvidence) -> Vec<Finding> {
    out_of_range(evidence, node).into_iter().chain(legacy_ipc(evidence)).collect()
}

/// Why `gpu` has no driver, when the system shows a reason.
pub fn held_back(node: &NodeEvidence, gpu: &PciGpu) -> Option<Finding> {
    let (cause, cure) = match node.obstacle.as_ref()? {
        Obstacle::KernelOption(option) => {
            (format!("the kernel was started with `{option}`"), "take that off the kernel's command line, and reboot")
        }
        Obstacle::Blacklist(file) => {
            (format!("{} blacklists it", file.display()), "run `modprobe amdgpu`, and take that line out")
        }
        Obstacle::SecureBoot => (
            "Secure Boot lets in only signed modules, while DKMS builds this one here".to_owned(),
            "enrol DKMS's key with `mokutil --import`, or turn Secure Boot off",
        ),
    };
    let message = format!("there is an {gpu}, but the amdgpu driver is not running: {cause}");
    Some(Finding::error(Rule::DriverHeldBack, message, format!("ask an administrator to {cure}")))
}

/// Legacy IPC exists only in AMD's own build of amdgpu. The kernel's build is recognised by its lack of a version.
fn legacy_ipc(evidence: &Evidence) -> Option<Finding> {
    evidence.env.get(LEGACY_IPC).filter(|value| *value == "1")?;
    let is_the_kernels = evidence.node.as_ref()?.hardware.driver == Driver::Live { version: None };
    let message =
        format!("{LEGACY_IPC}=1 needs AMD's driver: with the kernel's own, processes cannot share GPU memory");
    let fix = evidence.set([(LEGACY_IPC, Some("0".into()))]);
    (is_the_kernels && gpus::in_use(evidence).len() > 1).then(|| Finding::warning(Rule::LegacyIpc, message, fix))
}

/// AMD widens its ranges after a release, so this only warns.
fn out_of_range(evidence: &Evidence, node: &NodeEvidence) -> Option<Finding> {
    let (range, stack) = (node.driver_range()?, running_stack(evidence)?);
    if stack.version == Version::UNKNOWN || range.supports(&stack.version) {
        return None;
    }
    let age = if range.is_too_old_for(&stack.version) { "old" } else { "new" };
    let release = range.release.as_ref().map(|release| format!(" (AMD's release {release})")).unwrap_or_default();
    let suited = choice::alternatives(evidence);
    let installed = match &suited[..] {
        [] => "no installed stack suits it and the GPU".to_owned(),
        _ => format!("of the installed stacks it suits {}", listed(suited.iter().map(|stack| &stack.id))),
    };
    let message = format!(
        "the driver, amdgpu {}{release}, is too {age} for ROCm {} in {}: by {} it supports ROCm {}; {installed}",
        range.module,
        stack.version,
        stack.root.display(),
        range.authority,
        span(range),
    );
    let fix: Fix = match suited.first() {
        Some(other) if evidence.programs.is_empty() => choice::switch_to(evidence, other),
        Some(other) => format!("build it again with {}", title(other)).into(),
        None => {
            let (what, whose) = if node.container.is_some() { ("an image with", "host") } else { ("a", "node") };
            let update = if age == "old" { format!(", or have the {whose}'s driver updated") } else { String::new() };
            format!("use {what} ROCm {}{update}", span(range)).into()
        }
    };
    Some(Finding::warning(Rule::DriverRange, message, fix))
}

/// The stack whose HSA runtime the programs load. With no programs, the shell's.
pub fn running_stack<'e>(evidence: &'e Evidence) -> Option<&'e Stack> {
    if evidence.programs.is_empty() {
        return evidence.stack;
    }
    evidence.owner(evidence.programs.iter().find_map(|program| program.loads.library("libhsa-runtime64"))?.path()?)
}

fn span(range: &DriverRange) -> String {
    match (&range.oldest, &range.newest) {
        (Some(oldest), Some(newest)) => format!("from {oldest} to {newest}"),
        (Some(oldest), None) => format!("from {oldest} on"),
        (None, Some(newest)) => format!("up to {newest}"),
        (None, None) => "of any release".to_owned(),
    }
}
