//! A failure of devices or limits that this shell does not have, so that the process must have run under others.

use std::path::Path;

use crate::checks::{Evidence, Finding, Kind, Rule, listed};
use crate::evidence::elsewhere::{Elsewhere, Service};
use crate::evidence::gpu::Availability;
use crate::evidence::log::Line;
use crate::evidence::run::Run;

/// They start their command under another account, or in a task or a container.
const STARTERS: [&str; 10] =
    ["srun", "mpirun", "mpiexec", "flux", "sudo", "ssh", "docker", "podman", "apptainer", "singularity"];
const TASK_BINDINGS: [&str; 4] = ["SLURM_GPUS_PER_TASK", "SLURM_GPU_BIND", "SLURM_TRES_PER_TASK", "SLURM_TRES_BIND"];

/// For a line that no fault of this shell or node explains.
pub fn behind(evidence: &Evidence, line: &Line) -> Option<Finding> {
    let is_usable = matches!(evidence.node.as_ref()?.hardware.availability(), Availability::Usable(_));
    let ran_here = |run: &Run| !STARTERS.iter().any(|name| Path::new(&run.command[0]).ends_with(name));
    if !line.message.elsewhere || !is_usable || evidence.run.as_ref().is_some_and(ran_here) {
        return None;
    }
    let Elsewhere { service, closed_device, confining_tasks, .. } = &evidence.elsewhere;
    let is_about_devices = line.message.kind != Kind::Limit;
    let mut finding = match (service, closed_device) {
        (Some(Service { name, unit, shut_out: Some(account), .. }), Some((device, group))) if is_about_devices => {
            let message = format!(
                "the service {name} runs under the account {account}, which cannot open {}, although this shell can",
                device.display()
            );
            let fix = format!("as root, run `usermod -aG {group} {account}`, and then `systemctl restart {name}`");
            let finding = Finding::error(Rule::RanElsewhere, message, fix);
            return Some(
                finding.with(format!("{} names the account, which is not in the group {group}", unit.display())),
            );
        }
        (Some(Service { name, unit, limits, .. }), _) if !limits.is_empty() => {
            let message = format!("this shell has no such fault, but the service {name} runs within limits of its own");
            let fix = format!("lift the limit with `systemctl edit {name}`, and restart the service");
            Finding::error(Rule::RanElsewhere, message, fix).with(format!("{} has {}", unit.display(), listed(limits)))
        }
        _ => {
            let message = "this shell has no such fault, so the process probably ran under another account, inside a \
                           task's or a container's limits, or on another node";
            Finding::error(Rule::RanElsewhere, message, line.message.fix.as_str()).with(&line.message.cause)
        }
    };
    if is_about_devices {
        let closed =
            closed_device.iter().map(|(at, group)| format!("{} is open only to the group {group}", at.display()));
        let bindings = TASK_BINDINGS.iter().filter_map(|name| Some(format!("{name} is {}", evidence.value(name)?)));
        let confined = confining_tasks.iter().map(|file| format!("{} keeps each task to its own GPUs", file.display()));
        finding.evidence.extend(closed.chain(bindings).chain(confined));
    }
    Some(Finding { kind: line.message.kind, ..finding })
}

/// A service does not get this shell's variables, so a fix for it has to go into its unit.
pub fn for_the_service(evidence: &Evidence, finding: Finding) -> Finding {
    match &evidence.elsewhere.in_journal_as {
        Some(name) if finding.rule != Rule::RanElsewhere => {
            finding.with(format!("if {name} is a service, set any variable with `systemctl edit {name}`"))
        }
        _ => finding,
    }
}
