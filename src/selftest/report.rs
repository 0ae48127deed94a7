//! What a selftest found: stages, and the verdict that follows from them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::cause::{Cause, Verdict};
use crate::base::error::Error;
use crate::base::json::display_as_in_json;
use crate::checks::{Finding, Kind, Severity};
use crate::stack::target::Target;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub stack: String,
    pub verdict: Verdict,
    pub ran_on: Option<RanOn>,
    /// How the launcher's job ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<JobEnd>,
    /// The verdict in a sentence, with what it does not cover.
    pub summary: String,
    pub targets: Vec<Target>,
    pub stages: Vec<Stage>,
    pub findings: Vec<Finding>,
    /// Those that the kernel was to run on.
    pub nodes: Vec<NodeReport>,
    /// What `activate` would say about this stack.
    pub warnings: Vec<String>,
    /// The work directory, if it was kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize)]
pub struct NodeReport {
    pub host: String,
    pub verdict: Verdict,
    pub cause: Cause,
    pub detail: String,
    /// How many the runtime found; if it did not get so far, how many the driver lists.
    pub gpus: Option<usize>,
    /// The processors of those that the runtime found.
    pub targets: Vec<String>,
    pub driver: Option<String>,
    pub firmware: Option<String>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RanOn {
    Gpu,
    Emulator,
    Launcher,
}

/// How a launcher's job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum JobEnd {
    /// The launcher waited for all its tasks.
    Completed,
    /// The launcher ended the job because a task or a node was lost.
    Aborted,
    Cancelled,
    TimeLimit,
    Preempted,
    /// rocmenv stopped the launcher, at `--timeout` or for printing too much.
    Stopped,
    /// The job stayed in the queue, or the launcher refused it.
    NotStarted,
    /// The launcher failed, and did not say why in words that are known here.
    Failed,
}

#[derive(Clone, Debug, Serialize)]
pub struct Stage {
    pub name: StageName,
    #[serde(flatten)]
    pub outcome: Outcome,
    pub seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum StageName {
    Environment,
    Compile,
    Files,
    Targets,
    Run,
    Hiprtc,
    CmakePackage,
    CmakeLanguage,
    Roctx,
    Opencl,
    Libraries,
    Printf,
    Rocblas,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StageStatus {
    Passed,
    Failed,
    Skipped,
}

#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    pub status: StageStatus,
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    #[serde(flatten)]
    pub log: Option<Box<Log>>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
    /// Set where the findings do not tell it.
    #[serde(skip)]
    pub cause: Option<Cause>,
}

/// A command that failed, and what it printed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Log {
    pub command: String,
    pub output: String,
}

/// A step within a stage, whose `Err` ends the stage.
pub type StageResult<T> = Result<T, Outcome>;

impl StageName {
    pub const DEFAULT: [Self; 5] = [Self::Environment, Self::Compile, Self::Files, Self::Targets, Self::Run];
    /// Those that `--full` adds.
    pub const FULL: [Self; 8] = [
        Self::Hiprtc,
        Self::CmakePackage,
        Self::CmakeLanguage,
        Self::Roctx,
        Self::Opencl,
        Self::Libraries,
        Self::Printf,
        Self::Rocblas,
    ];
}

impl Outcome {
    pub fn passed(detail: impl Into<String>) -> Self {
        Self {
            status: StageStatus::Passed,
            detail: detail.into(),
            hint: None,
            log: None,
            findings: Vec::new(),
            cause: None,
        }
    }

    pub fn failed(detail: impl Into<String>) -> Self {
        Self { status: StageStatus::Failed, ..Self::passed(detail) }
    }

    pub fn skipped(reason: impl Into<String>) -> Self {
        Self { status: StageStatus::Skipped, ..Self::passed(reason) }
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    #[must_use]
    pub fn because(self, cause: Cause) -> Self {
        Self { cause: Some(cause), ..self }
    }

    /// A failure that says nothing against the stack or the node.
    #[must_use]
    pub fn not_set_up(mut self) -> Self {
        self.findings.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
        Self { status: StageStatus::Skipped, ..self.because(Cause::Setup) }
    }

    /// The first error among the findings fails a stage that had not failed.
    #[must_use]
    pub fn with(mut self, findings: impl IntoIterator<Item = Finding>) -> Self {
        for finding in findings {
            if finding.is_error() && !self.has_failed() {
                (self.status, self.detail, self.cause) = (StageStatus::Failed, finding.message.clone(), None);
            }
            if !self.findings.contains(&finding) {
                self.findings.push(finding);
            }
        }
        self
    }

    pub fn has_failed(&self) -> bool {
        self.status == StageStatus::Failed
    }

    pub fn met_a_limit(&self) -> bool {
        self.status == StageStatus::Skipped && self.findings.iter().any(|finding| finding.kind == Kind::Limit)
    }

    /// Whether it leaves the test incomplete, as a stage that merely does not apply does not.
    fn stops_the_test(&self) -> bool {
        self.met_a_limit() || (self.status == StageStatus::Skipped && self.cause == Some(Cause::Setup))
    }

    /// What this says of the node on which it came about.
    pub fn cause(&self) -> Cause {
        let error = self.findings.iter().find(|finding| finding.is_error());
        match self.status {
            StageStatus::Passed => Cause::None,
            StageStatus::Skipped if self.met_a_limit() => Cause::Limit,
            StageStatus::Skipped => self.cause.unwrap_or(Cause::Setup),
            StageStatus::Failed => self.cause.or(error.map(Cause::of_error)).unwrap_or(Cause::Runtime),
        }
    }
}

impl From<Finding> for Outcome {
    fn from(finding: Finding) -> Self {
        Self::failed(&finding.message).with([finding])
    }
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        Self { hint: error.hint, ..Self::failed(error.message) }
    }
}

impl NodeReport {
    pub(super) fn new(host: String, cause: Cause, detail: String) -> Self {
        let (targets, findings) = (Vec::new(), Vec::new());
        Self {
            host,
            verdict: cause.verdict(),
            cause,
            detail,
            gpus: None,
            targets,
            driver: None,
            firmware: None,
            findings,
        }
    }
}

impl Report {
    pub(super) fn new(stack: &str, targets: Vec<Target>, stages: Vec<Stage>) -> Self {
        let (verdict, summary) = conclusion(&stages);
        Self {
            stack: stack.to_owned(),
            verdict,
            ran_on: None,
            job: None,
            summary,
            targets,
            findings: stages.iter().flat_map(|stage| stage.outcome.findings.clone()).collect(),
            stages,
            nodes: Vec::new(),
            warnings: Vec::new(),
            kept: None,
        }
    }

    /// The cause of the verdict, and its detail.
    pub fn cause(&self) -> (Cause, &str) {
        let first = |fits: fn(&Stage) -> bool| self.stages.iter().find(|stage| fits(stage));
        let stage = first(|stage| stage.outcome.has_failed())
            .or(first(|stage| stage.outcome.stops_the_test()))
            .or(first(|stage| stage.name == StageName::Run));
        let Some(Stage { name, outcome, .. }) = stage else { return (Cause::Setup, &self.summary) };
        let worst_node = self.nodes.iter().map(|node| node.cause).max();
        let cause = match (name, outcome.cause()) {
            (StageName::Run, Cause::None) => Cause::None,
            (StageName::Run, own) if self.job.is_none() && worst_node.is_none() => own,
            (StageName::Run, _) => worst_node.filter(|&worst| worst != Cause::None).unwrap_or(Cause::NoAnswer),
            (_, Cause::Runtime) => Cause::Stack,
            (_, cause) => cause,
        };
        (cause, &outcome.detail)
    }
}

fn conclusion(stages: &[Stage]) -> (Verdict, String) {
    if let Some(stage) = stages.iter().find(|stage| stage.outcome.has_failed()) {
        return (Verdict::Failed, format!("failed at {}: {}", stage.name, stage.outcome.detail));
    }
    if let Some(stage) = stages.iter().find(|stage| stage.outcome.stops_the_test()) {
        return (Verdict::NotRun, format!("stopped at {}: {}", stage.name, stage.outcome.detail));
    }
    let outcome = |name| stages.iter().find(|stage| stage.name == name).map(|stage| &stage.outcome);
    let has_compiled = outcome(StageName::Compile).is_some_and(|compile| compile.status == StageStatus::Passed);
    let caveat = if has_compiled { "" } else { "; the program was prebuilt, so the compiler was not tested" };
    match outcome(StageName::Run) {
        Some(run) if run.status == StageStatus::Passed => (Verdict::Passed, format!("passed {}{caveat}", run.detail)),
        run => (Verdict::NotRun, format!("no kernel ran: {}", run.map_or("", |run| &run.detail))),
    }
}

impl From<StageStatus> for Verdict {
    fn from(status: StageStatus) -> Self {
        match status {
            StageStatus::Passed => Self::Passed,
            StageStatus::Skipped => Self::NotRun,
            StageStatus::Failed => Self::Failed,
        }
    }
}

display_as_in_json!(JobEnd, RanOn, StageName, StageStatus);
