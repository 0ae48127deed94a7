//! Prints from a kernel, on this node's GPU or on the emulator.

use super::Tools;
use crate::selftest::device::{self, RunsOn};
use crate::selftest::report::{Outcome, StageResult};

/// As `programs/printf.hip` prints them, in either order.
const LINES: [&str; 2] = ["thread 0: 42 0.5 printed", "thread 1: 42 0.5 printed"];

pub fn from_kernel(tools: Tools) -> StageResult<Outcome> {
    let setup = tools.setup;
    let emulated = matches!(tools.device()?, RunsOn::Emulator).then(|| device::emulated_target(tools.targets));
    let mut probe = tools.build_to_run("printf", &[], emulated.as_ref())?;
    let finished = probe.succeed(setup)?;
    let output = finished.output();
    match LINES.iter().find(|line| !output.lines().any(|printed| printed == **line)) {
        Some(lost) => Err(Outcome { detail: format!("the kernel did not print `{lost}`"), ..setup.failure(&finished) }),
        None => Ok(Outcome::passed(format!("a kernel printed on {}", probe.place))),
    }
}
