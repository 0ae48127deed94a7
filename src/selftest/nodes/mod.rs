//! The run stage, on this node or on all that a launcher reaches.
//!
//! The launcher starts a copy of rocmenv on each node (`worker`), which does there what a plain selftest does here
//! and prints its result (`protocol`). The site's launcher does all the distributing.

mod blame;
mod compare;
mod expected;
mod hostlist;
mod job;
mod launch;
mod notices;
mod protocol;
mod roster;
mod verdict;
mod worker;

use std::path::PathBuf;
use std::time::Duration;

pub use expected::ExpectedNodes;
pub use worker::serve;

use super::cause::Cause;
use super::device::{self, RunsOn};
use super::diagnosis;
use super::kernel::{Kernel, KernelRun};
use super::process::limits;
use super::report::{JobEnd, NodeReport, Outcome, StageResult, StageStatus};
use super::setup::Setup;
use crate::evidence::gpu::{Access, Gpu, Node};
use crate::evidence::node::Summary;
use crate::settings::selftest::Launcher;
use job::Job;
use roster::Roster;

/// Is told, line by line, what happens while a launcher's job waits in the queue.
pub type OnWait = fn(&str);

/// A launcher that is ready to start.
pub struct Launch<'a> {
    launcher: &'a Launcher,
    program: PathBuf,
    queue_timeout: Duration,
    on_wait: OnWait,
}

pub struct NodesRun {
    pub outcome: Outcome,
    pub nodes: Vec<NodeReport>,
    /// Whether a kernel returned values anywhere, right or wrong.
    pub returned_values: bool,
    /// `None` without a launcher.
    pub job: Option<JobEnd>,
}

impl From<Outcome> for NodesRun {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, nodes: Vec::new(), returned_values: false, job: None }
    }
}

impl<'a> Launch<'a> {
    /// Finds the launcher's program, so that a mistyped one is named before anything is built.
    pub fn new(setup: &Setup, launcher: &'a Launcher, queue_timeout: Duration, on_wait: OnWait) -> StageResult<Self> {
        let program = setup.find(&launcher.program).ok_or_else(|| {
            Outcome::failed(format!("the launcher `{}` is no program on PATH", launcher.program))
                .hint("give --launcher a command, or a name from [launchers] in the settings")
                .because(Cause::Setup)
        })?;
        Ok(Self { launcher, program, queue_timeout, on_wait })
    }

    pub fn run(
        &self,
        setup: &Setup,
        kernel: &Kernel,
        is_emulated: bool,
        expected: Option<&ExpectedNodes>,
    ) -> StageResult<NodesRun> {
        let rocmenv = Job::new(setup, kernel, is_emulated).write(setup.dir)?;
        let (roster, finished) = launch::run(setup, self, &rocmenv)?;
        let shared_dir = setup.dir.parent().unwrap_or(setup.dir);
        let emulated = is_emulated.then(|| device::emulated_target(kernel.targets));
        let here = &worker::host_name(&setup.host.env);
        let request =
            verdict::Request { launcher: self.launcher, salt: kernel.salt, emulated, expected, shared_dir, here };
        Ok(verdict::judge(&request, roster, &finished))
    }
}

/// `runs_on` is an `Err` on a node whose GPUs cannot be used.
pub fn run_here(
    setup: &Setup,
    kernel: &Kernel,
    runs_on: StageResult<RunsOn>,
    node: &Node,
    expected: Option<&ExpectedNodes>,
) -> NodesRun {
    let run = runs_on.and_then(|runs_on| run_on(setup, kernel, &runs_on, node)).unwrap_or_else(KernelRun::from);
    let mut outcome = limits::excuse(run.outcome).with(diagnosis::of_stack_on_node(setup, node));
    let host = worker::host_name(&setup.host.env);
    let missing = expected::missing(&[&host], expected, None, &Roster::default());

    let mut report = NodeReport::new(host, outcome.cause(), outcome.detail.clone());
    report.findings.clone_from(&outcome.findings);
    verdict::describe_hardware(&mut report, Some(&Summary::of(node)), run.gpus.as_deref().as_slice());
    let mut nodes = vec![report];
    nodes.extend(
        missing.into_iter().map(|host| NodeReport::new(host, Cause::Setup, "no launcher was given".to_owned())),
    );

    let shortfall = verdict::shortfall(1, expected);
    if shortfall.is_some() || nodes.len() > 1 {
        let parts: Vec<String> = [compare::results(&nodes)].into_iter().chain(shortfall).collect();
        outcome = Outcome { status: StageStatus::Failed, detail: parts.join("; "), ..outcome }
            .hint("only a --launcher reaches other nodes");
    }
    NodesRun { outcome, nodes, returned_values: run.returned_values, job: None }
}

/// Too few GPUs are no fault of a node that has enough, and whose scheduler or masks hold some back.
fn run_on(setup: &Setup, kernel: &Kernel, runs_on: &RunsOn, node: &Node) -> StageResult<KernelRun> {
    let mut run = kernel.run(setup, runs_on)?;
    let is_sound = |gpu: &&Gpu| matches!(gpu.render.access, Access::Granted | Access::Withheld);
    let present = node.gpus.iter().filter(is_sound).count() + node.withheld;
    if let (RunsOn::Gpus(offered), Some(found), Some(expected)) = (runs_on, &run.gpus, kernel.expect_gpus)
        && found.len() == offered.len()
        && (offered.len() + 1..=present).contains(&expected)
        && run.outcome.cause() == Cause::Gpu
    {
        run.outcome = run.outcome.because(Cause::Setup);
    }
    Ok(run)
}

#[cfg(test)]
mod tests;
