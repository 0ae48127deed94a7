//! Which nodes answered and what they said, gathered line by line from a launcher's output.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::hostlist;
use super::notices::Notices;
use super::protocol::{Answer, Line, Message, Rank, Sender};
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
    pub notices: Notices,
    /// By the detail of the failure.
    pub logs: HashMap<String, Box<Log>>,
}

#[derive(Default)]
pub struct Task {
    unfinished_message: String,
    pub hardware: Option<Summary>,
    pub rank: Option<Rank>,
    pub was_suspended: bool,
    pub was_told_to_stop: bool,
    pub answer: Option<Box<Answer>>,
}

impl Roster {
    /// Returns whether the line was a node's report.
    pub fn take(&mut self, line: &str) -> bool {
        let Some(Line { sender, text, is_last }) = Line::parse(line) else {
            self.notices.take(line);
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
            Ok(Message::Rank(rank)) => task.rank = Some(rank),
            Ok(Message::Suspended) => task.was_suspended = true,
            Ok(Message::ToldToStop) => task.was_told_to_stop = true,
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
