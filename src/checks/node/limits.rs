//! `limit`: too little locked or shared memory for the GPUs to talk to each other. One GPU alone needs neither.

use crate::checks::{Evidence, Finding, Rule, gpus};
use crate::evidence::node::NodeEvidence;

/// With less, UCX turns its InfiniBand transports off.
const LEAST_LOCKED: u64 = 500 << 20;
/// Docker's and Podman's default, which RCCL's buffers overflow.
const DEFAULT_SHARED: u64 = 64 << 20;

pub fn check(evidence: &Evidence, node: &NodeEvidence) -> Vec<Finding> {
    let gpus = gpus::visible(evidence, &node.hardware).into_iter().filter(|gpu| !node.is_integrated(gpu)).count();
    match gpus {
        0 => Vec::new(),
        1 => Vec::from_iter(locked_memory(node)),
        _ => locked_memory(node).into_iter().chain(shared_memory(node)).collect(),
    }
}

/// The limit that a known message of this kind complains of, if it is low here.
pub fn behind(node: &NodeEvidence, line: &str) -> Option<Finding> {
    if line.contains("shared memory") || line.contains("/dev/shm") { shared_memory(node) } else { locked_memory(node) }
}

fn locked_memory(node: &NodeEvidence) -> Option<Finding> {
    let card = node.limits.rdma_device.as_ref()?;
    let limit = node.limits.locked_memory.filter(|&limit| limit < LEAST_LOCKED)?;
    let message = format!(
        "locked memory is limited to {} KiB (`ulimit -l`), too little for MPI and RCCL to use the network card {card}",
        limit >> 10
    );
    let fix = if node.limits.locked_memory_ceiling.is_none_or(|ceiling| ceiling >= LEAST_LOCKED) {
        "run `ulimit -l hard` before the program; under Slurm, give srun `--propagate=NONE`"
    } else if node.container.as_ref().is_some_and(|container| container.starts_afresh()) {
        "start the container with `--ulimit memlock=-1`"
    } else {
        "ask an administrator to lift `memlock` in /etc/security/limits.conf, and LimitMEMLOCK in the scheduler's service"
    };
    Some(Finding::warning(Rule::LockedMemory, message, fix))
}

fn shared_memory(node: &NodeEvidence) -> Option<Finding> {
    node.container.as_ref().filter(|container| container.starts_afresh())?;
    let size = node.limits.shared_memory.filter(|&size| size <= DEFAULT_SHARED)?;
    let message = format!("/dev/shm holds only {} MiB, too little for RCCL to join several GPUs", size >> 20);
    Some(Finding::warning(Rule::SharedMemory, message, "start the container with `--shm-size 16g` or `--ipc host`"))
}
