//! Where the selftest gathers evidence, and asks the engine in `checks` for causes.

use super::setup::Setup;
use crate::checks::{self, Finding, Kind, Severity};
use crate::evidence::Evidence;
use crate::evidence::binary::loader::Resolution;
use crate::evidence::gpu::{Gpu, Node};
use crate::evidence::node::NodeEvidence;
use crate::evidence::stack::StackEvidence;
use crate::evidence::toolchain::Toolchain;

/// What is wrong with the stack and the environment under test, before anything is run in it.
/// `node` is this node, if the kernel is to run here.
pub fn of_environment(setup: &Setup, node: Option<&Node>) -> Vec<Finding> {
    let mut evidence = with_stack_files(setup, node);
    evidence.toolchain = Toolchain::gather(&evidence);
    let mut findings = Vec::from_iter(checks::of_environment(&evidence).into_iter().map(Finding::flattened));
    for finding in &mut findings {
        // Commands get a TMPDIR of their own.
        if finding.kind == Kind::Tmpdir {
            finding.severity = Severity::Warning;
        }
    }
    findings
}

/// Whether the stack, as this node sees it, is whole and suits the node's driver and GPUs.
pub fn of_stack_on_node(setup: &Setup, node: &Node) -> Vec<Finding> {
    let evidence = with_stack_files(setup, Some(node));
    let mut findings = checks::node::check(&evidence);
    // Whether the devices work is for the kernel to show.
    findings.retain(|finding| finding.kind == Kind::Driver);
    [checks::stack::check(&evidence), findings].concat()
}

/// What keeps this environment from using the node's GPUs.
pub fn of_devices(setup: &Setup, node: &Node) -> Vec<Finding> {
    let mut evidence = setup.evidence();
    evidence.node = Some(NodeEvidence::gather(&evidence, node.clone()));
    checks::ranked(checks::node::check(&evidence))
}

pub fn visible_gpus<'n>(setup: &Setup, node: &'n Node) -> Vec<&'n Gpu> {
    checks::gpus::visible(&setup.evidence(), node)
}

/// What would keep these processes from starting.
pub fn of_loading(setup: &Setup, processes: &[Resolution]) -> Vec<Finding> {
    checks::of_processes(&setup.evidence(), processes).into_iter().map(Finding::flattened).collect()
}

fn with_stack_files<'a>(setup: &'a Setup, node: Option<&Node>) -> Evidence<'a> {
    let mut evidence = setup.evidence();
    evidence.node = node.map(|node| NodeEvidence::gather(&evidence, node.clone()));
    evidence.stack_files = StackEvidence::gather(&evidence);
    evidence
}
