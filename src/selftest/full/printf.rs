//! Prints from a kernel, on this node's GPU or on the emulator.

use super::Tools;
use crate::selftest::build::Program;
use crate::selftest::device::{self, RunsOn};
use crate::selftest::report::{Outcome, StageResult};
use crate::selftest::transcript::Transcript;
use crate::selftest::{kernel, workdir};

/// As `programs/printf.hip` prints them, in either order.
const LINES: [&str; 2] = ["thread 0: 42 0.5 printed", "thread 1: 42 0.5 printed"];

pub fn from_kernel(tools: Tools) -> StageResult<Outcome> {
    let setup = tools.setup;
    let runs_on = tools.runs_on.ok_or_else(|| Outcome::skipped("no kernel is to run, or can"))?;
    let emulated = [device::emulated_target(tools.targets)];
    let (targets, emulator, place) = match runs_on {
        RunsOn::Gpus(_) => (tools.targets, None, "this node's first GPU".to_owned()),
        RunsOn::Emulator => (&emulated[..], Some(setup.emulator(&emulated)?), format!("an emulated {}", emulated[0])),
    };
    let program = Program { source: "printf.hip", name: "printf", targets, libraries: &[] };
    let path = tools.compiler.build(setup, &program).program?;
    let copy = workdir::copy_without_spaces(&path, &setup.env);
    let finished = setup.run(&mut setup.program(copy.as_ref().map_or(&path, |copy| &copy.path), emulator.as_ref()))?;

    let transcript = Transcript::parse(&finished.stdout);
    if let Some(stopped) = emulator.and_then(|emulator| kernel::emulators_verdict(&emulator, &transcript)) {
        return Err(stopped);
    }
    if !finished.succeeded() {
        return Err(setup.failure(&finished));
    }
    let output = finished.output();
    match LINES.iter().find(|line| !output.lines().any(|printed| printed == **line)) {
        Some(lost) => Err(Outcome { detail: format!("the kernel did not print `{lost}`"), ..setup.failure(&finished) }),
        None => Ok(Outcome::passed(format!("a kernel printed on {place}"))),
    }
}
