//! What was examined, what was not, and what to try next. Finding nothing means no more than that.

use serde::Serialize;

use crate::evidence::Evidence;
use crate::evidence::gpu::Availability;
use crate::evidence::node::NodeEvidence;
use crate::evidence::program::Program;

const RUN: &str = "rocmenv doctor --run -- COMMAND";

#[derive(Serialize)]
pub struct Scope {
    pub examined: Vec<String>,
    pub not_examined: &'static str,
    pub next: &'static str,
    /// What to say when there is no finding.
    #[serde(skip)]
    pub when_none: &'static str,
}

impl Scope {
    pub fn of(evidence: &Evidence) -> Self {
        let no_fault = "No fault was found.";
        let (not_examined, next, when_none) = match &evidence.run {
            Some(run) if run.processes == 0 => (
                "what it loaded, of which the loader tells nothing for a static or set-user-ID program",
                "rocmenv doctor",
                "No known message was found in its output.",
            ),
            Some(_) if evidence.has_failed_run() && lacks_a_gpu(evidence) => (
                "the program's own code",
                "rocmenv exec --emulate -- COMMAND",
                "The command failed. It uses HIP, and this node has no AMD GPU.",
            ),
            Some(_) if evidence.has_failed_run() => {
                ("the program's own code", "rocmenv selftest", "The command failed, and no cause was found.")
            }
            Some(_) => ("whether its results are right", "rocmenv selftest", no_fault),
            None if !evidence.programs.is_empty() => ("the libraries that it opens as it runs", RUN, no_fault),
            None if evidence.is_about_a_build() => {
                ("the objects that are built already", "rocmenv doctor --binary FILE", no_fault)
            }
            None if evidence.log.is_some() => (
                "the shell and the node that wrote the log, if they are not these",
                RUN,
                "No known message was found in the log.",
            ),
            None => (
                "what your own programs load, and whether a kernel builds and runs",
                "rocmenv doctor --run -- COMMAND, or rocmenv selftest",
                no_fault,
            ),
        };
        Self { examined: examined(evidence), not_examined, next, when_none }
    }
}

/// That is no fault on a login node, but it is the likeliest reason for a HIP program to fail there.
fn lacks_a_gpu(evidence: &Evidence) -> bool {
    let has_none = |node: &NodeEvidence| matches!(node.hardware.availability(), Availability::NoGpu);
    evidence.programs.iter().any(Program::uses_hip) && evidence.node.as_ref().is_some_and(has_none)
}

fn examined(evidence: &Evidence) -> Vec<String> {
    let mut parts = Vec::new();
    match &evidence.run {
        Some(run) if run.processes > 0 => parts.push("what the command loaded and printed".to_owned()),
        Some(_) => parts.push("what the command printed".to_owned()),
        None => {
            parts.extend(evidence.programs.iter().map(|program| program.file.display().to_string()));
            parts.extend(evidence.log.iter().map(|_| "the log's messages and paths".to_owned()));
        }
    }
    if evidence.is_about_the_shell() || evidence.is_about_a_build() {
        parts.push("the shell's variables".to_owned());
        parts.extend(evidence.stack.map(|_| "the stack's files".to_owned()));
        parts.extend(evidence.builds.iter().map(|folder| folder.dir.display().to_string()));
    }
    if evidence.is_about_the_shell() {
        parts.extend(evidence.python.iter().map(|python| format!("the Python in {}", python.prefix.display())));
        parts.extend(evidence.node.iter().map(|_| "this node".to_owned()));
    }
    parts
}
