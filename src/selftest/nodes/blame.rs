//! Whether a node's silence is its own doing, or only an effect of what befell the job.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use super::hostlist::short;
use super::notices::{Loss, Notices, SSH_REFUSALS};
use super::roster::Task;
use crate::selftest::cause::Cause;
use crate::selftest::process::{End, Finished};
use crate::selftest::report::JobEnd;

/// What ssh says when the node does not answer.
const SSH_FAILURES: [&str; 3] = ["No route to host", "Connection refused", "Connection timed out"];

/// All that is known of the job as a whole.
pub struct Circumstances<'a> {
    pub job: JobEnd,
    /// By the node's short name.
    losses: HashMap<&'a str, Loss>,
    notices: &'a Notices,
    /// The `--timeout` at which rocmenv stopped the launcher.
    timed_out: Option<Duration>,
    /// Whether other machines than this one started the test, and no fewer nodes than could not.
    is_launch_sound: bool,
    nobody_answered: bool,
}

pub type Blame = (Cause, String);

impl<'a> Circumstances<'a> {
    /// `here` is this machine's name.
    pub fn new(notices: &'a Notices, answered: &BTreeMap<String, Vec<Task>>, finished: &Finished, here: &str) -> Self {
        let tasks = || answered.values().flatten();
        let was_told_to_stop = tasks().any(|task| task.was_told_to_stop);
        let has_lost = |kind| notices.losses.values().any(|loss| *loss == kind);
        let job = match notices.end {
            _ if answered.is_empty() => JobEnd::NotStarted,
            // Slurm ends a job that has lost a node in the words of a cancellation.
            Some(JobEnd::Cancelled) if has_lost(Loss::NodeFailure) => JobEnd::Aborted,
            Some(end) => end,
            None if finished.succeeded() => JobEnd::Completed,
            None if was_told_to_stop || has_lost(Loss::Stopped) || notices.were_several_killed() => JobEnd::Cancelled,
            None if !notices.losses.is_empty() => JobEnd::Completed,
            None => JobEnd::Failed,
        };
        let started: HashSet<&str> = answered.keys().map(|host| short(host)).collect();
        let unstarted =
            notices.losses.iter().filter(|(host, loss)| **loss == Loss::Broke && !started.contains(short(host)));
        Self {
            job,
            losses: notices.losses.iter().map(|(host, loss)| (short(host), *loss)).collect(),
            notices,
            timed_out: match finished.end {
                End::TimedOut(limit) | End::NeverStarted(limit) if job == JobEnd::Stopped => Some(limit),
                _ => None,
            },
            is_launch_sound: started.iter().any(|host| *host != short(here)) && started.len() >= unstarted.count(),
            nobody_answered: answered.is_empty(),
        }
    }

    /// For a task that announced itself, and sent no result.
    pub fn of_unfinished(&self, host: &str, task: &Task) -> Blame {
        let died = || blame(Cause::Died, "it started, but did not finish");
        match (self.loss(host), self.timed_out) {
            (Some(Loss::NodeFailure), _) => node_failure(),
            _ if task.was_suspended => suspended(),
            (Some(Loss::TimedOut), _) => blame(Cause::Hung, "it started, but did not finish in the launcher's time"),
            (None, Some(limit)) => {
                (Cause::Hung, format!("it started, but did not finish within {} s", limit.as_secs()))
            }
            (Some(Loss::Stopped), _) => self.cut_short("finished"),
            _ if task.was_told_to_stop => self.cut_short("finished"),
            (Some(Loss::OutOfMemory), _) => out_of_memory(),
            (Some(Loss::Killed | Loss::Broke), _) => died(),
            (None, None) if task.rank.is_some_and(|rank| Some(rank.number) == self.notices.broken_rank) => died(),
            (None, None) if self.job == JobEnd::Completed => died(),
            (None, None) => self.cut_short("finished"),
        }
    }

    /// For a node that never announced itself. `had_its_turn` if the launcher is known to have tried it.
    pub fn of_silent(&self, host: &str, had_its_turn: bool) -> Blame {
        let loss = self.loss(host).or((had_its_turn && self.notices.broken_rank.is_some()).then_some(Loss::Broke));
        match (loss, self.timed_out) {
            (Some(Loss::NodeFailure), _) => node_failure(),
            _ if self.nobody_answered => blame(Cause::NoAnswer, "no node answered, so the launcher may be at fault"),
            (Some(Loss::Broke), _) => self.of_failed_start(host),
            (Some(Loss::Killed), _) => blame(Cause::Died, "its task was killed as it started"),
            (Some(Loss::OutOfMemory), _) => out_of_memory(),
            (Some(Loss::TimedOut), _) => blame(Cause::Hung, "it did not start the test in the launcher's time"),
            (None, Some(limit)) if had_its_turn => {
                (Cause::Hung, format!("it did not start the test within {} s", limit.as_secs()))
            }
            (None, _) if self.job == JobEnd::Completed => blame(Cause::NoAnswer, "it did not answer"),
            (None | Some(Loss::Stopped), _) => self.cut_short("started"),
        }
    }

    fn of_failed_start(&self, host: &str) -> Blame {
        let words = self.notices.last_words(host).unwrap_or_default();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        let (cause, what) = if says(&SSH_REFUSALS) {
            (Cause::Setup, "ssh would not log in to it")
        } else if self.is_launch_sound || says(&SSH_FAILURES) {
            (Cause::Unreachable, "the launcher could not start the test on it")
        } else {
            (
                Cause::Setup,
                "most other machines could not start the test either, so the work directory may not be shared",
            )
        };
        // Without its name, so that nodes which say the same are listed together.
        let words = words.replace(&format!("host {host} "), "host ");
        (cause, if words.is_empty() { what.to_owned() } else { format!("{what} ({words})") })
    }

    fn loss(&self, host: &str) -> Option<Loss> {
        match *self.losses.get(short(host))? {
            // clush and pdsh have no job that one command could kill, and exit with 0.
            Loss::Killed if self.notices.were_several_killed() && self.job != JobEnd::Completed => Some(Loss::Stopped),
            loss => Some(loss),
        }
    }

    fn cut_short(&self, not_yet: &str) -> Blame {
        let event = match self.job {
            JobEnd::Aborted => "the launcher ended the job",
            JobEnd::Cancelled => "the job was cancelled",
            JobEnd::TimeLimit => "the job reached its time limit",
            JobEnd::Preempted => "the job was preempted",
            JobEnd::Stopped => "the launcher was stopped",
            JobEnd::Failed | JobEnd::NotStarted => "the launcher failed",
            JobEnd::Completed => "it was told to stop",
        };
        (Cause::JobEnded, format!("it had not {not_yet} when {event}"))
    }
}

pub fn suspended() -> Blame {
    blame(Cause::JobEnded, "the job was suspended while it ran")
}

fn node_failure() -> Blame {
    blame(Cause::Unreachable, "the scheduler reports that the node failed")
}

fn out_of_memory() -> Blame {
    blame(Cause::Limit, "the job's limit on memory is too low")
}

fn blame(cause: Cause, detail: &str) -> Blame {
    (cause, detail.to_owned())
}
