//! Starts a stage's program where kernels run: on this node's first GPU, or on the emulator.

use std::process::Command;
use std::slice;

use super::Tools;
use crate::emulation::Emulator;
use crate::selftest::build::Program;
use crate::selftest::device::RunsOn;
use crate::selftest::kernel;
use crate::selftest::process::Finished;
use crate::selftest::report::{Outcome, StageResult};
use crate::selftest::setup::Setup;
use crate::selftest::transcript::Transcript;
use crate::selftest::workdir::{self, ProgramCopy};
use crate::stack::target::Target;

pub struct OnDevice {
    pub command: Command,
    /// As in "an emulated gfx90a".
    pub place: String,
    emulator: Option<Emulator>,
    _copy: Option<ProgramCopy>,
}

impl<'a> Tools<'a> {
    pub fn device(self) -> StageResult<&'a RunsOn> {
        self.runs_on.ok_or_else(|| Outcome::skipped("no kernel is to run, or can"))
    }

    /// Builds `NAME.hip` for the `emulated` GPU, or else for the node's.
    pub fn build_to_run(self, name: &str, libraries: &[&str], emulated: Option<&Target>) -> StageResult<OnDevice> {
        let setup = self.setup;
        let targets = emulated.map_or(self.targets, slice::from_ref);
        let emulator = emulated.map(|_| setup.emulator(targets)).transpose()?;
        let program = Program { source: &format!("{name}.hip"), name, targets, libraries };
        let path = self.compiler.build(setup, &program).program?;
        let copy = workdir::copy_without_spaces(&path, &setup.env);
        Ok(OnDevice {
            command: setup.program(copy.as_ref().map_or(&path, |copy| &copy.path), emulator.as_ref()),
            place: emulated.map_or("this node's first GPU".to_owned(), |target| format!("an emulated {target}")),
            emulator,
            _copy: copy,
        })
    }
}

impl OnDevice {
    /// Ends the stage unless the program succeeds.
    pub fn succeed(&mut self, setup: &Setup) -> StageResult<Finished> {
        let finished = setup.run(&mut self.command)?;
        let transcript = Transcript::parse(&finished.stdout);
        match self.emulator.as_ref().and_then(|emulator| kernel::emulators_verdict(emulator, &transcript)) {
            Some(stopped) => Err(stopped),
            None if finished.succeeded() => Ok(finished),
            None => Err(setup.failure(&finished)),
        }
    }
}
