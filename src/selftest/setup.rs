//! What every stage works with: a stack, the environment under test, and a folder.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::cause::Cause;
use super::process::{End, Finished, child};
use super::report::{Outcome, StageResult};
use super::workdir;
use crate::base::env::Env;
use crate::base::error::Error;
use crate::base::host::Host;
use crate::base::{files, private};
use crate::checks::{self, Finding};
use crate::discover::select::Selection;
use crate::emulation::{self, Emulator};
use crate::evidence::Evidence;
use crate::evidence::log::Log;
use crate::evidence::toolchain::Toolchain;
use crate::knowledge::messages::Messages;
use crate::settings::Settings;
use crate::shell::Shell;
use crate::stack::target::Target;
use crate::stack::{Component, Stack};

/// Where the C library looks for programs when PATH is unset.
const DEFAULT_PATH: &str = "/bin:/usr/bin";
const QUESTION_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Setup<'a> {
    pub selection: &'a Selection,
    pub host: &'a Host,
    pub settings: &'a Settings,
    pub env: Env,
    pub dir: &'a Path,
    /// For each command.
    pub timeout: Duration,
}

impl Setup<'_> {
    pub fn stack(&self) -> &Stack {
        &self.selection.stack
    }

    /// The program that a user of this environment would get by that name.
    pub fn find(&self, program: impl AsRef<OsStr>) -> Option<PathBuf> {
        let search_path = self.env.get("PATH").unwrap_or(DEFAULT_PATH.as_ref());
        files::find_program_from(self.host.working_dir.as_deref().unwrap_or(self.dir), program, Some(search_path))
    }

    /// Starts a build tool.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.env.iter()).current_dir(self.dir);
        // A cached result would prove nothing, and would be a file left behind.
        command.env("AMD_COMGR_CACHE", "0").env("TMPDIR", self.dir.join(workdir::TEMPORARY));
        command
    }

    /// Starts a program that the selftest has built.
    pub fn program(&self, path: &Path, emulator: Option<&Emulator>) -> Command {
        let mut command = self.command(path);
        for (name, value) in emulator.iter().flat_map(|emulator| emulator.changes(&self.env)) {
            match value {
                Some(value) => command.env(name.as_str(), value),
                None => command.env_remove(name.as_str()),
            };
        }
        command
    }

    /// An emulated GPU for a program that was built for `targets`.
    pub fn emulator(&self, targets: &[Target]) -> StageResult<Emulator> {
        let (gpu, instruction_limit) = (emulation::gpu_for(targets), Some(emulation::SELFTEST_LIMIT));
        let options = emulation::Options { gpu, instruction_limit, ..Default::default() };
        Ok(Emulator::install([self.dir.to_owned()].into_iter().chain(private::places(self.host)), options)?)
    }

    /// For a kept work directory: `sh emulate COMMAND...` gives any command the emulated GPU, and changes nothing else.
    pub fn write_emulate_script(&self, targets: &[Target]) -> StageResult<()> {
        let emulator = self.emulator(targets)?;
        let script = [Shell::Sh.render(&emulator.changes(&self.env))?.as_slice(), b"\nexec \"$@\"\n"].concat();
        emulator.keep();
        let path = self.dir.join("emulate");
        Ok(private::write(&path, script).map_err(|cause| Error::at("write", &path, cause))?)
    }

    pub fn run(&self, command: &mut Command) -> StageResult<Finished> {
        Ok(child::run(command, self.timeout)?)
    }

    /// A question on the side, which must not add a second long wait to a stack that hangs.
    pub fn ask(&self, command: &mut Command) -> Option<Finished> {
        child::run(command, self.timeout.min(QUESTION_TIMEOUT)).ok()
    }

    /// Ends the stage unless the command succeeds.
    pub fn succeed(&self, command: &mut Command) -> StageResult<Finished> {
        let finished = self.run(command)?;
        if finished.succeeded() { Ok(finished) } else { Err(self.failure(&finished)) }
    }

    /// The path that the stack's clang prints for these options.
    pub fn clangs_answer(&self, options: &[&str]) -> Option<PathBuf> {
        let clang = &self.stack().place(Component::Clang)?.path;
        let answer = self.ask(self.command(clang).args(options)).filter(Finished::succeeded)?;
        Some(PathBuf::from(OsStr::from_bytes(answer.stdout.trim_ascii_end()))).filter(|path| path.is_absolute())
    }

    pub fn failure(&self, finished: &Finished) -> Outcome {
        let outcome = Outcome { log: Some(finished.log()), ..Outcome::failed(finished.describe()) };
        match finished.end {
            End::TimedOut(_) => outcome.hint("if the machine is only slow, raise --timeout").because(Cause::Hung),
            _ => outcome.with(self.causes_in(&finished.output())),
        }
    }

    /// The causes that a failed command's output points to.
    pub fn causes_in(&self, output: &str) -> Vec<Finding> {
        let mut evidence = self.evidence();
        // A site's table that cannot be read is for `doctor --log` to report.
        let messages = Messages::load(self.settings).unwrap_or_else(|_| Messages::built_in());
        evidence.log = Log::scan(output.as_bytes(), &messages).ok();
        evidence.toolchain = Toolchain::gather(&evidence);
        // The selftest shows a finding as one line.
        checks::of_log(&evidence).into_iter().map(Finding::flattened).collect()
    }

    pub fn evidence(&self) -> Evidence<'_> {
        Evidence::new(&self.env, Some(self.stack()), &self.selection.inventory, self.host, self.settings)
    }
}
