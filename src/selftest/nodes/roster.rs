//! Which nodes answered and what they said, gathered line by line from a launcher's output.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::hostlist::{self, MOST_HOSTS};
use super::protocol::{Answer, Line, Message, Sender};
use crate::evidence::node::Summary;
use crate::selftest::report::Log;

const MESSAGE_LIMIT: usize = 1 << 20;
/// Logs are kept for so many different failures.
const MOST_LOGS: usize = 10;

#[derive(Default)]
pub struct Roster {
    tasks: BTreeMap<Sender, Task>,
    /// The nodes of Slurm's job step.
    pub step: Vec<String>,
    /// The nodes on which the launcher says that its command failed.
    pub reported_lost: BTreeSet<String>,
    /// By the detail of the failure.
    pub logs: HashMap<String, Box<Log>>,
}

#[derive(Default)]
pub struct Task {
    unfinished_message: String,
    pub hardware: Option<Summary>,
    pub answer: Option<Box<Answer>>,
}

impl Roster {
    /// Returns whether the line was a node's report.
    pub fn take(&mut self, line: &str) -> bool {
        let Some(Line { sender, text, is_last }) = Line::parse(line) else {
            if self.reported_lost.len() < MOST_HOSTS {
                self.reported_lost.extend(lost_hosts(line).unwrap_or_default());
            }
            return false;
        };
        let task = self.tasks.entry(sender).or_default();
        if task.unfinished_message.len() < MESSAGE_LIMIT {
            task.unfinished_message.push_str(text);
        }
        if !is_last {
            return true;
        }
        // A message that makes no sense adds nothing, and so cannot count towards a pass.
        match serde_json::from_str(&std::mem::take(&mut task.unfinished_message)) {
            Ok(Message::Hardware(hardware)) => task.hardware = Some(hardware),
            Ok(Message::Step(list)) if self.step.is_empty() => self.step = hostlist::expand(&list).unwrap_or_default(),
            Ok(Message::Finished(mut answer)) if task.answer.is_none() => {
                if let Some(log) = answer.log.take()
                    && self.logs.len() < MOST_LOGS
                {
                    self.logs.entry(answer.detail.clone()).or_insert(log);
                }
                task.answer = Some(answer);
            }
            _ => {}
        }
        true
    }

    /// How many tasks have announced themselves.
    pub fn started(&self) -> usize {
        self.tasks.len()
    }

    /// Takes the tasks of each node. A launcher's labels are the administrator's own names for the nodes, unless
    /// they tell fewer nodes apart than the host names do.
    pub fn take_nodes(&mut self) -> BTreeMap<String, Vec<Task>> {
        let hosts: HashSet<_> = self.tasks.keys().map(|sender| &sender.host).collect();
        let labels: HashSet<_> = self.tasks.keys().filter_map(|sender| sender.label.as_ref()).collect();
        let labels_are_names = labels.len() >= hosts.len();
        let mut nodes: BTreeMap<String, Vec<Task>> = BTreeMap::new();
        for (sender, task) in std::mem::take(&mut self.tasks) {
            let name = match sender.label {
                Some(label) if labels_are_names => label,
                _ => sender.host,
            };
            nodes.entry(name).or_default().push(task);
        }
        nodes
    }
}

/// Reads `clush: n[2-3] (2): exited with exit code 255`, and the same from pdsh and srun.
fn lost_hosts(line: &str) -> Option<Vec<String>> {
    let rest = match line.split_once(": ")? {
        ("clush", rest) => rest,
        ("srun", rest) => rest.strip_prefix("error: ")?,
        (program, rest) => program.starts_with("pdsh@").then_some(rest)?,
    };
    let (hosts, what) = rest.split_once(": ")?;
    let is_loss =
        ["exited with", "command timeout"].iter().any(|words| what.contains(words)) || what.starts_with("task");
    if is_loss { hostlist::expand(hosts.split(" (").next()?).ok() } else { None }
}
