//! From what the nodes said, and did not say, to the outcome of the run stage.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::blame::{self, Circumstances};
use super::expected::{self, ExpectedNodes};
use super::roster::{Roster, Task};
use super::{NodesRun, compare, hostlist};
use crate::evidence::node::Summary;
use crate::selftest::cause::{Cause, Verdict};
use crate::selftest::kernel;
use crate::selftest::process::{End, Finished};
use crate::selftest::report::{JobEnd, Log, NodeReport, Outcome, StageStatus};
use crate::selftest::transcript::FoundGpu;
use crate::settings::selftest::Launcher;
use crate::stack::target::Target;

/// What the nodes were asked, and what they are held to.
pub struct Request<'a> {
    pub launcher: &'a Launcher,
    pub salt: u32,
    pub emulated: Option<Target>,
    pub expected: Option<&'a ExpectedNodes>,
    /// The folder that the nodes must see.
    pub shared_dir: &'a Path,
    /// This machine's name.
    pub here: &'a str,
}

pub fn judge(request: &Request, mut roster: Roster, finished: &Finished) -> NodesRun {
    let answered = roster.take_nodes();
    if answered.is_empty() && matches!(finished.end, End::NeverStarted(_)) {
        // A busy queue is no fault of the stack.
        let outcome = Outcome { log: Some(finished.log()), ..Outcome::skipped(finished.describe()) };
        let outcome = outcome.hint("try a less busy queue, or raise --queue-timeout");
        return NodesRun { job: Some(JobEnd::NotStarted), ..outcome.into() };
    }
    let circumstances = Circumstances::new(&roster.notices, &answered, finished, request.here);
    let job = circumstances.job;
    let nodes = node_reports(request, &answered, &roster, &circumstances);

    let tasks = || answered.values().flatten();
    let answers = || tasks().filter_map(|task| task.answer.as_deref());
    let (started, ranks) = (tasks().count(), tasks().find_map(|task| task.rank).map_or(0, |rank| rank.of));
    let shortfall = shortfall(answered.len(), request.expected)
        .or((started < ranks && nodes.len() == answered.len())
            .then(|| format!("only {started} of {ranks} tasks answered")));
    let worst = nodes.iter().map(|node| node.verdict).max().unwrap_or(Verdict::Failed);
    let is_unexplained = worst == Verdict::Passed || (job == JobEnd::Failed && worst != Verdict::Failed);
    let launcher_failure = (!finished.succeeded() && is_unexplained).then(|| finished.describe());
    // A node may be blameless, and the run still have failed to test it.
    let is_sound = |task: &Task| {
        task.answer.as_ref().is_some_and(|answer| answer.status != StageStatus::Failed && answer.salt == request.salt)
    };
    let is_whole =
        nodes.len() == answered.len() && tasks().all(is_sound) && shortfall.is_none() && finished.succeeded();

    let mut outcome = if answered.is_empty() {
        let dir = request.shared_dir.display();
        Outcome::failed(format!("the program never ran: {}", finished.describe())).hint(format!(
            "the launcher must wait for it and pass its output on (so no --output), and its nodes must see {dir}"
        ))
    } else if is_whole && worst == Verdict::Passed {
        Outcome::passed(describe_pass(request, &nodes))
    } else {
        let parts = [Some(describe_results(&nodes)), shortfall, launcher_failure, compare::what_to_do(&nodes)];
        let status = if is_whole { StageStatus::Skipped } else { StageStatus::Failed };
        let hint = answers().find_map(|answer| answer.hint.clone());
        Outcome { status, hint, ..Outcome::failed(Vec::from_iter(parts.into_iter().flatten()).join("; ")) }
    };
    let returned_values = answers().any(|answer| answer.returned_values);
    if outcome.status != StageStatus::Passed {
        outcome.log = Some(log(finished, &nodes, roster));
    }
    outcome.findings = [compare::findings(&nodes), compare::minorities(&nodes)].concat();
    NodesRun { outcome, nodes, returned_values, job: Some(job) }
}

fn node_reports(
    request: &Request,
    answered: &BTreeMap<String, Vec<Task>>,
    roster: &Roster,
    circumstances: &Circumstances,
) -> Vec<NodeReport> {
    let names: Vec<&str> = answered.keys().map(String::as_str).collect();
    let missing = expected::missing(&names, request.expected, Some(request.launcher), roster);
    let tried = tried(request.launcher, &missing, answered, roster);
    let mut nodes: Vec<NodeReport> = Vec::new();
    for host in &missing {
        let (cause, detail) = circumstances.of_silent(host, tried.contains(hostlist::short(host)));
        nodes.push(NodeReport::new(host.clone(), cause, detail));
    }
    nodes.extend(answered.iter().map(|(host, tasks)| node_report(host, tasks, request.salt, circumstances)));
    nodes.sort_by(|a, b| hostlist::sort_key(&a.host).cmp(&hostlist::sort_key(&b.host)));

    // A shared file system that stalls, or too short a --timeout, holds up every node alike.
    let got_on = |node: &NodeReport| node.cause != Cause::Hung && answered.contains_key(&node.host);
    if nodes.len() > 1 && !nodes.iter().any(got_on) {
        for node in nodes.iter_mut().filter(|node| node.cause == Cause::Hung) {
            (node.cause, node.verdict) = (Cause::NoAnswer, Verdict::NotRun);
            node.detail += ", and no other node did better";
        }
    }
    // It lies where no other machine sees it, or the launcher spoils its environment.
    excuse_all_alike(&mut nodes, Cause::Stack, request.here);
    // The program was built wrongly.
    excuse_all_alike(&mut nodes, Cause::WrongValues, "");
    nodes
}

/// Nodes that fail in the same words are not to blame, unless a node other than `here` got past that point.
fn excuse_all_alike(nodes: &mut [NodeReport], cause: Cause, here: &str) {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for node in nodes.iter().filter(|node| hostlist::short(&node.host) != hostlist::short(here)) {
        if node.cause == cause {
            *counts.entry(node.detail.clone()).or_default() += 1;
        } else if node.cause == Cause::None || (cause == Cause::Stack && !node.targets.is_empty()) {
            return;
        }
    }
    for node in nodes.iter_mut().filter(|node| node.cause == cause && counts.get(&node.detail) > Some(&1)) {
        (node.cause, node.verdict) = (Cause::Setup, Verdict::NotRun);
    }
}

/// The short names of those `missing` nodes that the launcher must have tried to start.
fn tried(
    launcher: &Launcher,
    missing: &[String],
    answered: &BTreeMap<String, Vec<Task>>,
    roster: &Roster,
) -> HashSet<String> {
    let tasks = || answered.values().flatten();
    let is_srun = expected::arguments_of(launcher, &["srun"]).is_some();
    let hosts = match (missing, tasks().find_map(|task| task.rank)) {
        // srun and mpirun start all their tasks at once.
        _ if is_srun => roster.step.clone(),
        ([only], Some(rank)) if rank.of == tasks().count() + 1 => {
            let is_broken = |task: &Task| task.rank.is_some_and(|rank| Some(rank.number) == roster.notices.broken_rank);
            if tasks().any(is_broken) { Vec::new() } else { vec![only.clone()] }
        }
        // clush and pdsh work in batches, but a node that has finished leaves room for one more.
        ([_], None) if tasks().all(|task| task.answer.is_some()) => expected::addressed_by(launcher, roster),
        _ => Vec::new(),
    };
    hosts.iter().map(|host| hostlist::short(host).to_owned()).collect()
}

pub fn shortfall(answered: usize, expected: Option<&ExpectedNodes>) -> Option<String> {
    match expected? {
        ExpectedNodes::Count(count) if answered < count.get() => {
            Some(format!("only {answered} of {count} nodes answered"))
        }
        _ => None,
    }
}

/// A node is as good as its worst task.
fn node_report(host: &str, tasks: &[Task], salt: u32, circumstances: &Circumstances) -> NodeReport {
    let result = |task: &Task| match task.answer.as_deref() {
        None => circumstances.of_unfinished(host, task),
        Some(answer) if answer.status == StageStatus::Passed && answer.salt != salt => {
            (Cause::NoAnswer, "its report is of an earlier run, with the wrong values for this one".to_owned())
        }
        Some(answer) if answer.cause == Cause::Hung && task.was_suspended => blame::suspended(),
        Some(answer) => (answer.cause, answer.detail.clone()),
    };
    let (cause, detail) = tasks.iter().map(result).max().expect("a node is known by its tasks");
    let mut node = NodeReport::new(host.to_owned(), cause, detail);
    let answers = || tasks.iter().filter_map(|task| task.answer.as_deref());
    for finding in answers().flat_map(|answer| &answer.findings) {
        if !node.findings.contains(finding) {
            node.findings.push(finding.clone());
        }
    }
    let found: Vec<&[FoundGpu]> = answers().filter_map(|answer| answer.gpus.as_deref()).collect();
    describe_hardware(&mut node, tasks.iter().find_map(|task| task.hardware.as_ref()), &found);
    node
}

/// `found` has the GPUs that the runtime found, for each task that got so far. Tasks may share them or have their own.
pub fn describe_hardware(node: &mut NodeReport, hardware: Option<&Summary>, found: &[&[FoundGpu]]) {
    let all = || found.iter().copied().flatten();
    let addresses: BTreeSet<&str> = all().map(|gpu| gpu.address.as_str()).collect();
    // The partitions of one card may share its address.
    node.gpus = found.iter().map(|gpus| gpus.len().max(addresses.len())).max();
    node.targets = Vec::from_iter(BTreeSet::from_iter(all().map(|gpu| gpu.processor().to_owned())));
    let Some(hardware) = hardware else { return };
    node.gpus = node.gpus.or(Some(hardware.gpus.len()));
    node.driver.clone_from(&hardware.driver);
    let versions: BTreeSet<_> =
        hardware.gpus.iter().filter_map(|gpu| Some((gpu.firmware?, gpu.sdma_firmware))).collect();
    let versions = versions.iter().map(|version| match version {
        (firmware, Some(sdma)) => format!("{firmware} (SDMA {sdma})"),
        (firmware, None) => firmware.to_string(),
    });
    node.firmware = Some(versions.collect::<Vec<_>>().join(" and ")).filter(|text| !text.is_empty());
}

fn describe_results(nodes: &[NodeReport]) -> String {
    match nodes {
        [only] if only.verdict == Verdict::Failed => {
            format!("the launcher's node ({}) failed: {}", only.host, only.detail)
        }
        _ => compare::results(nodes),
    }
}

fn describe_pass(request: &Request, nodes: &[NodeReport]) -> String {
    let program = Path::new(&request.launcher.program).file_name().unwrap_or_default().display();
    let hosts: Vec<&str> = nodes.iter().map(|node| node.host.as_str()).collect();
    let through = format!("through {program}, on {}", compare::briefly(&hosts));
    if let Some(target) = &request.emulated {
        return format!("on an emulated {target} {through}; {}", kernel::NOT_TESTED);
    }
    let count = nodes.iter().filter_map(|node| node.gpus).sum();
    let targets = nodes.iter().flat_map(|node| &node.targets).map(String::as_str);
    // A launcher may itself be an emulator.
    format!("{through}, which offered {}", kernel::describe_gpus(count, targets))
}

/// What the launcher printed, and then the log of the first node to fail in each way.
fn log(finished: &Finished, nodes: &[NodeReport], mut roster: Roster) -> Box<Log> {
    let mut log = finished.log();
    for node in nodes {
        for line in roster.logs.remove(&node.detail).iter().flat_map(|log| log.output.lines()) {
            log.output += &format!("{}: {line}\n", node.host);
        }
    }
    log
}
