//! What a node tells the rocmenv that launched it.
//!
//! A message is JSON, cut into lines of `rocmenv: node HOST TASK more|last TEXT;`. Each line is one write, is
//! shorter than the 1 KiB at which srun cuts, and names its sender, so a launcher may label and mix them freely.

use serde::{Deserialize, Serialize};

use super::hostlist;
use crate::checks::Finding;
use crate::evidence::node::Summary;
use crate::selftest::cause::Cause;
use crate::selftest::kernel::KernelRun;
use crate::selftest::report::{Log, StageStatus};
use crate::selftest::transcript::{FoundGpu, MARK};

const PIECE: usize = 640;
const MOST_FINDINGS: usize = 10;
const LOG_LIMIT: usize = 2000;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Message {
    /// Sent before anything is read that could hang or crash.
    Started,
    Hardware(Summary),
    /// The nodes of Slurm's job step, as a host list.
    Step(String),
    Rank(Rank),
    /// A signal asked the task to pause, as Slurm does before it suspends a job.
    Suspended,
    /// A signal asked the task to end, and no result follows.
    ToldToStop,
    Finished(Box<Answer>),
}

/// A task's place among those of mpirun.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rank {
    pub number: u32,
    pub of: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// What the kernel's values were checked against.
    pub salt: u32,
    pub status: StageStatus,
    pub cause: Cause,
    pub detail: String,
    pub hint: Option<String>,
    pub log: Option<Box<Log>>,
    pub findings: Vec<Finding>,
    pub gpus: Option<Vec<FoundGpu>>,
    pub returned_values: bool,
}

/// One task of a launcher. A node may run several.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sender {
    pub host: String,
    pub task: String,
    /// The host's name as clush or pdsh put it before the line.
    pub label: Option<String>,
}

pub struct Line<'a> {
    pub sender: Sender,
    pub text: &'a str,
    pub is_last: bool,
}

impl Answer {
    /// Kept short, since thousands of nodes may fail alike.
    pub fn new(salt: u32, run: KernelRun) -> Self {
        let KernelRun { mut outcome, gpus, returned_values } = run;
        let cause = outcome.cause();
        outcome.findings.sort_by_key(|finding| finding.severity);
        outcome.findings.truncate(MOST_FINDINGS);
        if let Some(log) = &mut outcome.log {
            while log.output.len() > LOG_LIMIT {
                log.output = log.output.split_once('\n').map_or("", |(_, rest)| rest).to_owned();
            }
        }
        let (status, detail, hint, log) = (outcome.status, outcome.detail, outcome.hint, outcome.log);
        Self { salt, status, cause, detail, hint, log, findings: outcome.findings, gpus, returned_values }
    }
}

impl Message {
    pub fn lines(&self, host: &str, task: &str) -> Vec<String> {
        let json = serde_json::to_string(self).expect("a message holds only text and numbers");
        let (mut lines, mut rest) = (Vec::new(), json.as_str());
        while !rest.is_empty() {
            let length = (0..=PIECE.min(rest.len())).rfind(|&at| rest.is_char_boundary(at)).unwrap_or_default();
            let piece;
            (piece, rest) = rest.split_at(length);
            lines
                .push(format!("{MARK}node {host} {task} {} {piece};\n", if rest.is_empty() { "last" } else { "more" }));
        }
        lines
    }
}

impl<'a> Line<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (before, after) = line.split_once(MARK)?;
        let mut words = after.strip_prefix("node ")?.splitn(4, ' ');
        let (host, task, part, text) = (words.next()?, words.next()?, words.next()?, words.next()?);
        if !hostlist::is_name(host) || !hostlist::is_name(task) || !["more", "last"].contains(&part) {
            return None;
        }
        // srun's labels are the numbers of tasks.
        let is_host = |label: &&str| hostlist::is_name(label) && label.parse::<u64>().is_err();
        let label = before.strip_suffix(": ").filter(is_host).map(str::to_owned);
        let sender = Sender { host: host.to_owned(), task: task.to_owned(), label };
        Some(Self { sender, text: text.rsplit_once(';')?.0, is_last: part == "last" })
    }
}
