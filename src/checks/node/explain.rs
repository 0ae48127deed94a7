//! The known messages whose own words say where on this node to look.

use std::path::Path;

use super::{integrated, limits};
use crate::checks::{Evidence, Finding, Fix, Kind, Rule, Subject, Target, gpus, stack};
use crate::evidence::gpu::{Availability, Driver};
use crate::evidence::node::NodeEvidence;
use crate::evidence::stack::libraries::Kernels;

/// How the names start of the GPUs for which clang knows no `xnack+`.
const WITHOUT_XNACK: [&str; 3] = ["gfx103", "gfx11", "gfx120"];

/// The cause of `line`, a known message of that `kind`, if this node shows one.
pub fn explain(evidence: &Evidence, kind: Kind, line: &str) -> Option<Finding> {
    let node = evidence.node.as_ref()?;
    match kind {
        Kind::LibraryTarget => no_kernels(evidence, node, line),
        Kind::Limit => limits::behind(node, line),
        Kind::DeviceAccess if line.contains("ROCk module is NOT loaded") => overlooked_driver(node),
        Kind::GpuTarget if line.contains("requires XNACK") => xnack_off(evidence),
        _ => None,
    }
}

/// The runtime advises HSA_XNACK=1 on every GPU, and even when that is set.
fn xnack_off(evidence: &Evidence) -> Option<Finding> {
    let gpus = gpus::present(evidence);
    let lacks_it = |gpu: &&Target| WITHOUT_XNACK.iter().any(|start| gpu.processor().starts_with(start));
    let (state, fix): (_, Fix) = match (gpus.first()?, gpus.iter().find(lacks_it)) {
        (_, Some(gpu)) => (
            format!("which this node's {gpu} does not have, whatever HSA_XNACK says"),
            "take `requires unified_shared_memory` out of the program, and map its data with map clauses".into(),
        ),
        _ if evidence.env.get("HSA_XNACK").is_some_and(|value| value == "1") => (
            "which was off although HSA_XNACK is 1 here".to_owned(),
            "see that the launcher passes HSA_XNACK on; if it does, ask an administrator whether the driver allows XNACK"
                .into(),
        ),
        (gpu, None) => {
            (format!("which this node's {gpu} has only with HSA_XNACK=1"), evidence.set([("HSA_XNACK", Some("1".into()))]))
        }
    };
    Some(Finding::warning(Rule::Xnack, format!("OpenMP's unified shared memory needs XNACK, {state}"), fix))
}

/// An old rocminfo asks `lsmod`, which many images lack. A device that cannot be used has a finding of its own.
fn overlooked_driver(node: &NodeEvidence) -> Option<Finding> {
    let is_live = matches!(node.hardware.driver, Driver::Live { .. });
    let is_blocked = matches!(node.hardware.availability(), Availability::Unusable(_));
    let message = "amdgpu is running on this node, so if rocminfo ran here it is mistaken: an old one asks `lsmod`, \
                   which may be missing, and which lists no driver that is built into the kernel";
    let fix =
        "use a newer rocminfo, or install lsmod (the package kmod); if it ran elsewhere, run `rocmenv doctor` there";
    (is_live && !is_blocked).then(|| Finding::warning(Rule::OverlookedDriver, message.to_owned(), fix))
}

/// The GPU that a line complains of, and the targets that it lists as supported. The node's own GPU comes first.
fn targets_in(evidence: &Evidence, line: &str) -> Option<(Target, Vec<Target>)> {
    let words = Vec::from_iter(
        line.split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(|word| word.parse::<Target>().ok()),
    );
    let (lists, alone): (Vec<_>, Vec<_>) =
        words.chunk_by(|a, b| a.is_some() && b.is_some()).partition(|run| run.len() > 1);
    let [supported, alone] = [lists, alone].map(|runs| Vec::from_iter(runs.concat().into_iter().flatten()));
    let present = gpus::present(evidence);
    let unlisted = present.iter().find(|gpu| !supported.is_empty() && !supported.contains(gpu));
    let gpu = alone.iter().find(|gpu| present.contains(gpu)).or(alone.last()).or(unlisted)?;
    Some((gpu.clone(), supported))
}

/// The line names no library, so the program's own list has left the GPU out.
fn left_out(evidence: &Evidence, gpu: &Target, supported: &[Target]) -> Finding {
    let otherwise = gpus::by_override(evidence, supported, gpu).unwrap_or_default();
    let fix = format!("use a build that lists {gpu}{otherwise}");
    let mut finding = Finding::error(Rule::NoKernels, format!("this build of the program does not support {gpu}"), fix);
    let lacking = stack::libraries::lacking(evidence, gpu);
    finding
        .evidence
        .extend(lacking.iter().take(1).map(|(library, _)| format!("here, {} has no kernels for {gpu}", library.name)));
    finding.about([Subject::Name(gpu.to_string())])
}

/// A library is blamed only if the line names it, and the stack's own only if it fits the line.
fn no_kernels(evidence: &Evidence, node: &NodeEvidence, line: &str) -> Option<Finding> {
    let (gpu, supported) = targets_in(evidence, line)?;
    // hipBLASLt calls itself rocblaslt.
    let text = line.replace("rocblaslt", "hipblaslt");
    let named = |word: &str| node.tables.libraries.iter().find(|layout| layout.name.eq_ignore_ascii_case(word));
    let Some(layout) = text.split(|c: char| !c.is_ascii_alphanumeric()).find_map(named) else {
        let spare = integrated::blamed(evidence, node, &gpu, "the program does not support it");
        return spare.or_else(|| (!supported.is_empty()).then(|| left_out(evidence, &gpu, &supported)));
    };
    let name = &*layout.name;
    // Where it has found a folder, it names the file by its whole path.
    if line.contains("\"TensileLibrary") {
        let message = format!("that {name} names no folder, so it found none with its kernels");
        return Some(Finding::error(Rule::NoKernelFolder, message, stack::libraries::restore_kernels(layout)));
    }
    if let Some(finding) = integrated::blamed(evidence, node, &gpu, &format!("{name} has no kernels for it")) {
        return Some(finding);
    }
    let own = evidence.stack_files.libraries.iter().find(|library| library.name == name && library.lacks(&gpu));
    let real = |path: &Path| evidence.machine.real_path(path);
    let folder = line.split(' ').find(|word| word.starts_with('/')).and_then(|file| real(Path::new(file).parent()?));
    let is_in_folder = |kernels: &Kernels| folder.is_some() && real(&kernels.path) == folder;
    if let Some(library) = own.filter(|library| library.kernels.as_ref().is_some_and(is_in_folder)) {
        return stack::libraries::finding(evidence, &[(library, true)], &gpu, "the program ran on");
    }
    let fix = format!(
        "use a {name} that is built for {gpu}, which `rocmenv show` tells of each stack; a Python framework may bring \
         its own. If {gpu} is not the GPU's real target, unset HSA_OVERRIDE_GFX_VERSION"
    );
    let finding = Finding::error(Rule::NoKernels, format!("that {name} has no kernels for {gpu}"), fix);
    Some(finding.about([name.to_owned(), gpu.to_string()].map(Subject::Name)))
}
