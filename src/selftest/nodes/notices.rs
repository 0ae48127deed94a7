//! What a launcher itself says: which nodes it lost, and what ended the job.
//!
//! The words are those of Slurm 22.05, Open MPI 4.1 and 5.0, ClusterShell and pdsh. Others blame no node.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::hostlist::{self, MOST_HOSTS};
use crate::selftest::report::JobEnd;

/// What ssh says when the fault is the user's access, or the name that was given.
pub const SSH_REFUSALS: [&str; 4] =
    ["Access denied", "Permission denied (", "Host key verification failed", "Could not resolve hostname"];
/// As strsignal names the signals that a process brings on itself.
const CRASHES: [&str; 5] =
    ["Segmentation fault", "Bus error", "Illegal instruction", "Aborted", "Floating point exception"];
/// SIGHUP, SIGINT, SIGUSR1, SIGUSR2 and SIGTERM, which someone sends to stop a job.
const STOP_SIGNALS: [u32; 5] = [1, 2, 10, 12, 15];
const SIGKILL: u32 = 9;
/// Open MPI's messages are paragraphs between rules, and far shorter than this.
const PARAGRAPH_LIMIT: usize = 4096;

/// What a launcher says became of a node's task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    /// By a signal that asks a process to end.
    Stopped,
    /// By the job's limit on memory.
    OutOfMemory,
    /// By SIGKILL, which is how a node kills a task and how a user kills a whole job.
    Killed,
    TimedOut,
    /// It could not be started, or crashed, or exited with an error.
    Broke,
    /// The scheduler has marked the node as down.
    NodeFailure,
}

#[derive(Default)]
pub struct Notices {
    /// Those from before the job was ended. What follows is an effect.
    pub losses: BTreeMap<String, Loss>,
    /// mpirun names the first task to exit with an error only by its rank.
    pub broken_rank: Option<u32>,
    /// What ended the job before its time.
    pub end: Option<JobEnd>,
    /// Also after the job was ended, unless rocmenv ended it.
    killed: HashSet<String>,
    last_words: HashMap<String, String>,
    paragraph: String,
}

impl Notices {
    pub fn take(&mut self, line: &str) {
        // `clush -b` shows its progress on a line that the next message overwrites.
        line.split('\r').for_each(|line| self.take_one(line.trim()));
    }

    /// The last thing that a node, or ssh on its behalf, printed under its label.
    pub fn last_words(&self, host: &str) -> Option<&str> {
        self.last_words.get(hostlist::short(host)).map(String::as_str)
    }

    fn take_one(&mut self, line: &str) {
        if let Some((label, words)) = line.split_once(": ")
            && let host = label.strip_prefix("slurmstepd-").unwrap_or(label)
            && hostlist::is_name(host)
            && self.last_words.len() < MOST_HOSTS
            && !words.starts_with("Connection closed")
            // What follows a refusal differs between versions of ssh, and says less.
            && !self.last_words(host).is_some_and(|said| SSH_REFUSALS.iter().any(|refusal| said.contains(refusal)))
        {
            self.last_words.insert(hostlist::short(host).to_owned(), format!("{words:.200}"));
        }
        if let Some(end) = job_end(line) {
            self.ended(end);
        } else if let Some((hosts, loss)) = loss(line) {
            self.lost(hosts, loss);
        } else if line.starts_with("----------") {
            let paragraph = std::mem::take(&mut self.paragraph);
            self.take_paragraph(&paragraph);
        } else if self.paragraph.len() < PARAGRAPH_LIMIT {
            self.paragraph.extend(line.split_whitespace().take(PARAGRAPH_LIMIT).flat_map(|word| [word, " "]));
        }
    }

    /// The first word counts, but Slurm gives its reason for a cancellation only afterwards.
    pub fn ended(&mut self, end: JobEnd) {
        let is_reason = matches!(end, JobEnd::TimeLimit | JobEnd::Preempted);
        if self.end.is_none() || (self.end == Some(JobEnd::Cancelled) && is_reason) {
            self.end = Some(end);
        }
    }

    /// `scancel --signal KILL` on a step leaves no other trace.
    pub fn were_several_killed(&self) -> bool {
        self.killed.len() > 1
    }

    fn lost(&mut self, hosts: &str, loss: Loss) {
        for host in hostlist::expand(hosts).unwrap_or_default() {
            if loss == Loss::Killed && self.end != Some(JobEnd::Stopped) && self.killed.len() < MOST_HOSTS {
                self.killed.insert(host.clone());
            }
            if (self.end.is_none() || loss == Loss::NodeFailure) && self.losses.len() < MOST_HOSTS {
                let known = self.losses.entry(host).or_insert(loss);
                // pdsh says that a command timed out, and then that it was killed.
                *known = loss.max(*known);
            }
        }
    }

    fn take_paragraph(&mut self, text: &str) {
        let after = |words: &str| text.rsplit_once(words).and_then(|(_, rest)| rest.split(' ').next());
        let (host, loss) = if text.contains("noticed that process rank") {
            (
                after(" on node "),
                after("exited on signal ").and_then(|n| n.parse().ok()).map_or(Loss::Stopped, of_signal),
            )
        } else if text.contains("has lost communication with a remote daemon") {
            (after(" on node "), Loss::Broke)
        } else if text.contains("was unable to launch the specified application") {
            (after("Node: "), Loss::Broke)
        } else if text.contains("A daemon failed to report back") {
            (after("Remote host: "), Loss::Broke)
        } else if text.contains("The first process to do so was") {
            let loss = after("Exit code: ").and_then(|n| n.parse().ok()).map_or(Loss::Stopped, of_status);
            if loss == Loss::Broke && self.end.is_none() {
                let name = after("Process name: ").unwrap_or_default().trim_end_matches(']');
                self.broken_rank = name.rsplit(',').next().and_then(|rank| rank.parse().ok());
            }
            (None, loss)
        } else if text.contains("time limit for job execution has been reached") {
            return self.ended(JobEnd::TimeLimit);
        } else {
            return;
        };
        if let Some(host) = host {
            self.lost(host, loss);
        }
        self.ended(if loss == Loss::Stopped { JobEnd::Cancelled } else { JobEnd::Aborted });
    }
}

fn job_end(line: &str) -> Option<JobEnd> {
    let says = |words: &str| line.contains(words);
    if says("*** ") && says(" CANCELLED AT ") {
        return Some(match line.split_once(" DUE TO ").map_or("", |(_, reason)| reason) {
            reason if reason.starts_with("TIME LIMIT") => JobEnd::TimeLimit,
            reason if reason.starts_with("PREEMPTION") => JobEnd::Preempted,
            reason if reason.starts_with("NODE FAILURE") || reason.starts_with("TASK FAILURE") => JobEnd::Aborted,
            _ => JobEnd::Cancelled,
        });
    }
    match line.split_once(": ")?.0 {
        "srun" if says("Terminating StepId") || says("Terminating job step") => Some(JobEnd::Aborted),
        "srun" if says("Job step aborted") || says("forcing job termination") => Some(JobEnd::Cancelled),
        "salloc" if says("has exceeded its time limit") => Some(JobEnd::TimeLimit),
        "salloc" if says("has been revoked") => Some(JobEnd::Cancelled),
        _ => None,
    }
}

/// Reads `clush: n[2-3] (2): exited with exit code 255`, and the like from pdsh and srun.
fn loss(line: &str) -> Option<(&str, Loss)> {
    let rest = match line.split_once(": ")? {
        ("clush", rest) => rest,
        ("srun" | "salloc", rest) => rest.strip_prefix("error: ")?,
        (program, rest) if program.starts_with("pdsh@") => rest,
        _ => return None,
    };
    if let Some(hosts) = rest.strip_prefix("Node failure on ") {
        return Some((hosts, Loss::NodeFailure));
    }
    if rest.starts_with("Task launch for ") {
        return Some((rest.split_once(" failed on node ")?.1.split(':').next()?, Loss::Broke));
    }
    let (hosts, what) = rest.split_once(": ")?;
    let number_after = |words: &str| what.split_once(words).and_then(|(_, number)| number.parse().ok());
    let loss = if let Some(status) = number_after("with exit code ") {
        of_status(status)
    } else if let Some(signal) = number_after("killed by signal ") {
        of_signal(signal)
    } else if what == "command timeout" {
        Loss::TimedOut
    } else {
        match what.strip_prefix("task")?.split_once(": ")?.1 {
            "Killed" => Loss::Killed,
            "Out Of Memory" => Loss::OutOfMemory,
            signal if CRASHES.iter().any(|crash| signal.starts_with(crash)) => Loss::Broke,
            _ => Loss::Stopped,
        }
    };
    Some((hosts.split(" (").next()?, loss))
}

/// A shell between the launcher and the task exits with 128 and the signal's number.
fn of_status(status: u32) -> Loss {
    status.checked_sub(128).map_or(Loss::Broke, of_signal)
}

fn of_signal(signal: u32) -> Loss {
    match signal {
        SIGKILL => Loss::Killed,
        _ if STOP_SIGNALS.contains(&signal) => Loss::Stopped,
        _ => Loss::Broke,
    }
}
