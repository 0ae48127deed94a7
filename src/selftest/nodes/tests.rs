//! From a launcher's output to the verdict, with no process started.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};

use super::protocol::{Answer, Message};
use super::verdict::{Request, judge};
use super::*;
use crate::evidence::node::GpuSummary;
use crate::selftest::cause::Verdict;
use crate::selftest::process::{End, Finished};
use crate::selftest::transcript::FoundGpu;

const SALT: u32 = 7;

#[derive(Clone)]
struct Task {
    host: String,
    label: String,
    driver: &'static str,
    firmware: u64,
    addresses: Vec<u32>,
    /// `None` for one that dies.
    outcome: Option<Outcome>,
}

fn healthy(host: &str) -> Task {
    let (label, outcome) = (String::new(), Some(Outcome::passed("on 2 GPUs (gfx90a)")));
    Task { host: host.into(), label, driver: "6.8.5", firmware: 78, addresses: vec![1, 2], outcome }
}

fn cluster(list: &str) -> Vec<Task> {
    hostlist::expand(list).unwrap().iter().map(|host| healthy(host)).collect()
}

fn lines(task: &Task, number: usize) -> Vec<String> {
    let gpu = GpuSummary { firmware: Some(task.firmware), ..GpuSummary::default() };
    let hardware = Summary { driver: Some(task.driver.into()), gpus: vec![gpu; task.addresses.len()] };
    let found = |address: &u32| FoundGpu { address: address.to_string(), target: "gfx90a:xnack-".into() };
    let mut messages = vec![Message::Started, Message::Hardware(hardware)];
    if let Some(outcome) = task.outcome.clone() {
        let run = KernelRun { outcome, gpus: Some(task.addresses.iter().map(found).collect()), returned_values: true };
        messages.push(Message::Finished(Box::new(Answer::new(SALT, run))));
    }
    let lines = messages.iter().flat_map(|message| message.lines(&task.host, &number.to_string()));
    lines.map(|line| format!("{}{line}", task.label)).collect()
}

/// The tasks take turns, line by line, and the launcher adds `extra` and exits with 0.
fn run(launcher: &str, tasks: &[Task], extra: &str, expected: Option<&str>) -> NodesRun {
    run_until(End::Exited(ExitStatus::from_raw(0)), launcher, tasks, extra, expected)
}

fn run_until(end: End, launcher: &str, tasks: &[Task], extra: &str, expected: Option<&str>) -> NodesRun {
    let all: Vec<Vec<String>> = tasks.iter().enumerate().map(|(number, task)| lines(task, number)).collect();
    let mut roster = Roster::default();
    for turn in 0..all.iter().map(Vec::len).max().unwrap_or(0) {
        for line in all.iter().filter_map(|lines| lines.get(turn)) {
            assert!(line.len() < 1000 && roster.take(line), "{line}");
        }
    }
    for line in extra.lines() {
        roster.take(line);
    }
    if !matches!(end, End::Exited(_)) {
        roster.notices.ended(JobEnd::Stopped);
    }
    let (launcher, expected) = (&launcher.parse().unwrap(), expected.map(|text| text.parse().unwrap()));
    let request = Request {
        launcher,
        salt: SALT,
        emulated: None,
        expected: expected.as_ref(),
        shared_dir: Path::new("/"),
        here: "login",
    };
    judge(&request, roster, &Finished::new(&Command::new("launch"), end, Vec::new(), Vec::new()))
}

fn messages(run: &NodesRun) -> Vec<&str> {
    run.outcome.findings.iter().map(|finding| finding.message.as_str()).collect()
}

#[test]
fn equal_results_are_grouped_and_a_node_that_died_has_failed() {
    let mut tasks = cluster("n[001-200]");
    let all_pass = run("srun", &tasks, "", Some("200"));
    assert_eq!(all_pass.outcome.detail, "through srun, on n[001-200], which offered 400 GPUs (gfx90a)");
    assert_eq!((all_pass.outcome.status, messages(&all_pass).len()), (StageStatus::Passed, 0));

    tasks[199].outcome = None;
    for broken in [6, 7] {
        tasks[broken].outcome = Some(Outcome::failed("é; ".repeat(900)));
    }
    let run = run("srun", &tasks, "", None);
    let (long, died) = ("é; ".repeat(900), "it started, but did not finish");
    assert_eq!(
        run.outcome.detail,
        format!("n[001-006,009-199] passed; n[007-008] failed: {long}; n200 failed: {died}; drain n[007-008,200]")
    );
    let last = &run.nodes[199];
    assert_eq!((last.verdict, last.gpus, last.driver.as_deref()), (Verdict::Failed, Some(2), Some("6.8.5")));
}

#[test]
fn a_minority_is_pointed_out_and_does_not_fail() {
    let mut tasks = cluster("n[1-9]");
    (tasks[0].driver, tasks[3].firmware, tasks[8].addresses) = ("6.3.6", 63, vec![1]);
    let run = run("srun", &tasks, "", None);
    assert_eq!(run.outcome.status, StageStatus::Passed);
    let expected = [
        "the driver is 6.3.6 on n1, but 6.8.5 on n[2-9]",
        "the GPU firmware is 63 on n4, but 78 on n[1-3,5-9]",
        "the number of GPUs is 1 on n9, but 2 on n[1-8]",
    ];
    assert_eq!(messages(&run), expected);
}

#[test]
fn a_node_is_as_good_as_its_worst_task_and_has_the_gpus_of_all() {
    let mut tasks = vec![healthy("a"), healthy("a"), healthy("b"), healthy("b")];
    (tasks[1].addresses, tasks[3].outcome) = (vec![3, 4], None);
    let run = run("srun", &tasks, "", Some("3"));
    let nodes = Vec::from_iter(run.nodes.iter().map(|node| (node.verdict, node.gpus)));
    assert_eq!(nodes, [(Verdict::Passed, Some(4)), (Verdict::Failed, Some(2))]);
    assert!(run.outcome.detail.ends_with("only 2 of 3 nodes answered; drain b"));
}

#[test]
fn labels_name_the_nodes_unless_they_are_numbers_or_all_alike() {
    for (labels, hosts, names) in [
        (["n1: ", "n2: "], ["localhost", "localhost"], ["n1", "n2"]),
        (["0: ", " 1: "], ["a", "b"], ["a", "b"]),
        (["out: ", "out: "], ["a", "b"], ["a", "b"]),
        (["[1,0]<stdout>:", "some text"], ["a", "b"], ["a", "b"]),
    ] {
        let tasks = [0, 1].map(|i| Task { label: labels[i].into(), ..healthy(hosts[i]) });
        let run = run("launch", &tasks, "", None);
        assert_eq!(run.outcome.status, StageStatus::Passed);
        assert_eq!(Vec::from_iter(run.nodes.iter().map(|node| &node.host)), names);
    }
}

#[test]
fn a_missing_node_is_named_by_whoever_knows_it() {
    let step = Message::Step("n[1-3]".into()).lines("n1.site", "0").concat();
    let tasks = cluster("n[1-2].site");
    let silent = "not run: it did not answer; drain no node; test n3 again";
    let lost = "failed: the launcher could not start the test on it; drain n3";
    for (launcher, extra, expected, verdict) in [
        ("launch", "", Some("n[1-3]"), silent),
        ("salloc /bin/srun", step.as_str(), None, silent),
        ("clush -w n[1-2] -wn3", "", None, silent),
        ("clush -g gpu", "clush: n3: exited with exit code 255", None, lost),
        ("pdsh -w ^hosts", "pdsh@login: n3: ssh exited with exit code 255", None, lost),
    ] {
        let outcome = run(launcher, &tasks, extra, expected).outcome;
        assert_eq!(outcome.detail, format!("n[1-2].site passed; n3 {verdict}"), "{launcher}");
        assert_eq!(outcome.status, StageStatus::Failed);
    }
    for launcher in
        ["mpirun", "clush -w n[1-3] -x n3", "clush -w n[1-3]!n3", "pdsh -w n[1-3],-n3", "clush -w alias[1-2]"]
    {
        assert_eq!(run(launcher, &tasks, &step, None).outcome.status, StageStatus::Passed, "{launcher}");
    }
}

#[test]
fn a_node_that_had_no_chance_to_answer_has_not_failed_but_the_run_has() {
    use Verdict::{Failed, NotRun, Passed};
    let (refused, timed_out) = (End::Exited(ExitStatus::from_raw(1 << 8)), End::TimedOut(Duration::from_secs(3)));
    let hung = [healthy("n1"), Task { outcome: None, ..healthy("n2") }];
    let lost = "clush: n3: exited with exit code 255";
    let step = Message::Step("n[1-3]".into()).lines("n1", "0").concat();
    for (end, launcher, tasks, extra, verdicts) in [
        (refused, "srun -p nosuch", &[][..], "", [NotRun; 3]),
        (refused, "clush", &[][..], lost, [NotRun; 3]),
        (timed_out, "clush -f 1", &hung[..], "", [Passed, Failed, NotRun]),
        (timed_out, "clush -f 1", &hung[..1], "", [Passed, NotRun, NotRun]),
        (timed_out, "clush", &hung[..], lost, [Passed, Failed, Failed]),
        (timed_out, "srun", &hung[..], &step, [Passed, Failed, Failed]),
        (timed_out, "srun", &hung[1..], "", [NotRun; 3]),
    ] {
        let run = run_until(end, launcher, tasks, extra, Some("n[1-3]"));
        assert_eq!(Vec::from_iter(run.nodes.iter().map(|node| node.verdict)), verdicts, "{launcher} {extra}");
        assert_eq!(run.outcome.status, StageStatus::Failed);
    }
}

#[test]
fn a_node_that_could_not_run_the_kernel_is_no_pass() {
    let mut tasks = cluster("n[1-2]");
    tasks[1].outcome = Some(Outcome::skipped("a limit"));
    let outcome = run("srun", &tasks, "", None).outcome;
    assert_eq!(
        (outcome.status, outcome.detail.as_str()),
        (StageStatus::Skipped, "n1 passed; n2 not run: a limit; drain no node; test n2 again")
    );
}

#[test]
fn many_different_failures_stay_short_and_name_every_node() {
    let mut tasks = cluster("n[1-500]");
    for task in &mut tasks {
        task.outcome = Some(Outcome::failed(format!("fault of {}", task.host)));
    }
    let detail = run("srun", &tasks, "", None).outcome.detail;
    assert!(
        detail.ends_with("n10 failed: fault of n10; n[11-500] did not pass, for other reasons; drain n[1-500]"),
        "{detail}"
    );
}

/// What the suite's real launchers cannot be made to say, or not within a few seconds.
#[test]
fn the_launchers_own_words_decide_who_is_blamed() {
    use Cause::{Died, JobEnded, Limit, Unreachable};
    let cancelled = "[2026-01-05T10:00:00.123] error: *** STEP 7.0 ON n1 CANCELLED AT 2026-01-05T10:00:00";
    let aborted = "srun: Job step aborted: Waiting up to 32 seconds for job step to finish.";
    let killed = |host| format!("srun: error: {host}: task 1: Killed");
    let tasks = [healthy("n1"), Task { outcome: None, ..healthy("n2") }, Task { outcome: None, ..healthy("n3") }];
    for (said, job, causes) in [
        (format!("{aborted}\n{cancelled} DUE TO TIME LIMIT ***\n{}", killed("n2")), JobEnd::TimeLimit, [JobEnded; 2]),
        (format!("{cancelled} DUE TO PREEMPTION ***\n{aborted}"), JobEnd::Preempted, [JobEnded; 2]),
        (format!("{}\n{cancelled} ***", killed("n2")), JobEnd::Cancelled, [Died, JobEnded]),
        (format!("{aborted}\nsrun: error: Node failure on n3"), JobEnd::Aborted, [JobEnded, Unreachable]),
        (format!("srun: error: n2: task 1: Out Of Memory\n{}", killed("n3")), JobEnd::Completed, [Limit, Died]),
        ("flux-job: task(s) exited with exit code 1".to_owned(), JobEnd::Failed, [JobEnded; 2]),
    ] {
        let run = run_until(End::Exited(ExitStatus::from_raw(1 << 8)), "srun", &tasks, &said, None);
        assert_eq!((run.job, [run.nodes[1].cause, run.nodes[2].cause]), (Some(job), causes), "{said}");
        assert_eq!(run.outcome.status, StageStatus::Failed);
    }
}

#[test]
fn a_folder_that_only_this_machine_sees_fails_no_node() {
    let run = run("srun", &[healthy("login")], "srun: error: n[2-3]: tasks 1-2: Exited with exit code 2", None);
    assert_eq!(Vec::from_iter(run.nodes.iter().map(|node| node.cause)), [Cause::None, Cause::Setup, Cause::Setup]);
    assert_eq!(run.outcome.status, StageStatus::Failed);
}

#[test]
fn a_node_that_cannot_start_the_test_fails_only_if_that_is_its_own_doing() {
    use Cause::{Setup, Unreachable};
    for (healthy_nodes, words, cause) in [
        ("n1", "ssh: connect to host HOST port 22: No route to host", Unreachable),
        ("n1", "sh: /tmp/rocmenv: not found", Setup),
        ("n[1,4]", "sh: /home/rocmenv: not found", Unreachable),
        ("n[1,4]", "Access denied by pam_slurm_adopt: you have no active jobs on this node", Setup),
    ] {
        let said = ["n2", "n3"].map(|host| format!("{host}: {}\n", words.replace("HOST", host))).concat()
            + "clush: 1/3\r     \rclush: n[2-3] (2): exited with exit code 255";
        let run = run("clush -b -a", &cluster(healthy_nodes), &said, None);
        assert_eq!([run.nodes[1].cause, run.nodes[2].cause], [cause; 2], "{words}");
        let detail = &run.outcome.detail;
        assert!(
            run.outcome.has_failed() && detail.contains("; n[2-3] ") && detail.contains(&words.replace("HOST ", ""))
        );
    }
}

#[test]
fn a_stack_that_every_node_lacks_alike_fails_none_of_them() {
    let mut tasks = cluster("n[1-3]");
    tasks.iter_mut().for_each(|task| task.outcome = Some(Outcome::failed("no stack").because(Cause::Stack)));
    let all = run("srun", &tasks, "", None);
    assert!(all.outcome.has_failed() && all.nodes.iter().all(|node| node.cause == Cause::Setup));
    tasks[0] = healthy("n1");
    assert!(run("srun", &tasks, "", None).outcome.detail.ends_with("drain n[2-3]"));
    // Neither the machine that has the stack nor a dead node shows that others should see it.
    tasks[0] = healthy("login");
    tasks.push(Task { outcome: None, ..healthy("n4") });
    assert!(run("srun", &tasks, "", None).outcome.detail.ends_with("drain n4; test n[2-3] again"));
}

#[test]
fn a_program_that_is_wrong_on_every_node_alike_fails_none_of_them() {
    let mut tasks = cluster("n[1-3]");
    tasks.iter_mut().for_each(|task| task.outcome = Some(Outcome::failed("sinf").because(Cause::WrongValues)));
    let all = run("srun", &tasks, "", None);
    assert!(all.outcome.has_failed() && all.nodes.iter().all(|node| node.cause == Cause::Setup));
    tasks[0] = healthy("login");
    assert!(run("srun", &tasks, "", None).outcome.detail.ends_with("drain n[2-3]"));
}
