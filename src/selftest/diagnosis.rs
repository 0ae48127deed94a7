//! Where the selftest gathers evidence, and asks the engine in `checks` for causes.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::setup::Setup;
use crate::checks::{self, Finding, Kind, Rule, Severity};
use crate::evidence::Evidence;
use crate::evidence::binary::loader::Resolution;
use crate::evidence::gpu::{Gpu, Node};
use crate::evidence::node::NodeEvidence;
use crate::evidence::stack::StackEvidence;
use crate::evidence::stack::damage::{Fault, Need};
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
    for_users(&evidence, findings)
}

/// Whether the stack, as this node sees it, is whole and suits the node's driver and GPUs.
pub fn of_stack_on_node(setup: &Setup, node: &Node) -> Vec<Finding> {
    let evidence = with_stack_files(setup, Some(node));
    let mut findings = checks::node::check(&evidence);
    // Whether the devices work is for the kernel to show.
    findings.retain(|finding| finding.kind == Kind::Driver);
    for_users(&evidence, [checks::stack::check(&evidence), findings].concat())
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

/// Root reads everything, but runs the test on behalf of users, who do not.
fn for_users(evidence: &Evidence, mut findings: Vec<Finding>) -> Vec<Finding> {
    for damage in evidence.stack_files.damage.iter().filter(|it| it.fault == Fault::Private && it.need == Need::Always)
    {
        let about_it = findings.iter_mut().filter(|finding| finding.files().any(|file| file == damage.path));
        about_it.for_each(|finding| finding.severity = Severity::Error);
    }
    findings.extend(evidence.stack.and_then(|stack| only_roots(&stack.root)));
    findings
}

/// A stack that is in a group's or a user's keeping, or in a closed folder such as /root, is meant for few.
fn only_roots(root: &Path) -> Option<Finding> {
    let (real, folder) = (root.canonicalize().ok()?, root.metadata().ok()?);
    let is_open = |above: &Path| above.metadata().is_ok_and(|above| above.mode() & 0o001 != 0);
    if folder.uid() != 0 || folder.mode() & 0o011 != 0 || !real.ancestors().skip(1).all(is_open) {
        return None;
    }
    let fix = format!("run `chmod -R a+rX {}`, or open it to a group", shell_words::quote(&root.to_string_lossy()));
    Some(Finding::error(Rule::DamagedFile, format!("only root may enter {}", root.display()), fix))
}

fn with_stack_files<'a>(setup: &'a Setup, node: Option<&Node>) -> Evidence<'a> {
    let mut evidence = setup.evidence();
    evidence.node = node.map(|node| NodeEvidence::gather(&evidence, node.clone()));
    evidence.stack_files = StackEvidence::gather(&evidence);
    evidence
}
