//! Collects the stages, and passes each on as it ends.

use std::time::{Duration, Instant};

use super::process::limits;
use super::report::{JobEnd, NodeReport, Outcome, RanOn, Report, Stage, StageName, StageResult, StageStatus};
use crate::base::interrupt;
use crate::stack::Stack;
use crate::stack::target::Target;

pub struct Recorder<'a> {
    is_full: bool,
    on_stage: &'a mut dyn FnMut(&Stage),
    stages: Vec<Stage>,
    since: Instant,
    pub targets: Vec<Target>,
    pub ran_on: Option<RanOn>,
    pub job: Option<JobEnd>,
    pub nodes: Vec<NodeReport>,
}

impl<'a> Recorder<'a> {
    pub fn new(is_full: bool, on_stage: &'a mut dyn FnMut(&Stage)) -> Self {
        let since = Instant::now();
        Self {
            is_full,
            on_stage,
            stages: Vec::new(),
            since,
            targets: Vec::new(),
            ran_on: None,
            job: None,
            nodes: Vec::new(),
        }
    }

    /// Stages that were passed over before this one are recorded as skipped.
    pub fn record(&mut self, name: StageName, outcome: StageResult<Outcome>) {
        self.record_timed(name, outcome, self.since.elapsed());
    }

    /// For a stage that did not start when the one before it ended.
    pub fn record_timed(&mut self, name: StageName, outcome: StageResult<Outcome>, took: Duration) {
        let (Ok(outcome) | Err(outcome)) = outcome;
        self.skip_until(Some(name));
        // Each node has been held to its own limits, and this node's say nothing of another's failure.
        let is_of_nodes = name == StageName::Run && self.nodes.iter().any(|node| node.gpus.is_some());
        self.push(name, if is_of_nodes { outcome } else { limits::excuse(outcome) }, took);
    }

    pub fn has_passed(&self, name: StageName) -> bool {
        self.stages.iter().any(|stage| stage.name == name && stage.outcome.status == StageStatus::Passed)
    }

    pub fn finish(mut self, stack: &Stack) -> Report {
        self.skip_until(None);
        Report {
            ran_on: self.ran_on,
            job: self.job,
            nodes: self.nodes,
            ..Report::new(&stack.id, self.targets, self.stages)
        }
    }

    fn skip_until(&mut self, end: Option<StageName>) {
        let more = if self.is_full { StageName::FULL.as_slice() } else { &[] };
        for &name in StageName::DEFAULT.iter().chain(more).skip(self.stages.len()) {
            if Some(name) == end {
                return;
            }
            let has_failed = self.stages.iter().any(|stage| stage.outcome.has_failed());
            let reason = if has_failed { "an earlier stage failed" } else { "an earlier stage could not be done" };
            self.push(name, Outcome::skipped(reason), Duration::ZERO);
        }
    }

    fn push(&mut self, name: StageName, mut outcome: Outcome, took: Duration) {
        outcome.findings.retain(|finding| self.stages.iter().all(|stage| !stage.outcome.findings.contains(finding)));
        self.since = Instant::now();
        let stage = Stage { name, outcome, seconds: took.as_millis() as f64 / 1000.0 };
        if !interrupt::is_pending() {
            (self.on_stage)(&stage);
        }
        self.stages.push(stage);
    }
}
