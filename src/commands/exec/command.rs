//! Runs the command of `exec`. These functions return only if it could not be started.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::base::child::{self, Child, Role};
use crate::base::env::Env;
use crate::base::error::{Error, Status};
use crate::base::host::Host;
use crate::base::{interrupt, private};
use crate::emulation::{Emulator, Gpu, Options};
use crate::stack::Stack;
use crate::ui;

pub fn replace_rocmenv(words: &[OsString], stack: &Stack, env: &Env) -> Error {
    let mut command = command(words, env);
    let cause = command.exec();
    cannot_run(&command, stack, &cause)
}

/// rocmenv stays as the command's parent, to remove the emulator's files.
pub fn run_emulated(words: &[OsString], stack: &Stack, gpu: Gpu, host: &Host) -> Error {
    let ended = interrupt::deferred(|| {
        let emulator = Emulator::install(private::places(host), Options { gpu, instruction_limit: None })?;
        let mut command = command(words, &host.env.with(&emulator.changes(&host.env)));
        ui::progress(&format!("rocmenv: the GPU is an emulated {}; no driver or hardware is used", gpu.name()));
        let status = Child::start(&mut command, Role::Command).and_then(|mut child| child.wait());
        status.map_err(|cause| cannot_run(&command, stack, &cause))
    });
    match ended {
        Ok(status) => interrupt::end_like(status),
        Err(error) => error,
    }
}

fn command(words: &[OsString], env: &Env) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).env_clear().envs(env.iter());
    command
}

fn cannot_run(command: &Command, stack: &Stack, cause: &io::Error) -> Error {
    let error = child::cannot_run(command, cause);
    match cause.kind() {
        ErrorKind::NotFound if command.get_program().as_encoded_bytes().contains(&b'/') => {
            Error { status: Status::NotFound, ..error }
        }
        ErrorKind::NotFound => Error { status: Status::NotFound, ..error }
            .hint(format!("it is not on the PATH that `rocmenv show {}` gives", stack.id)),
        _ => Error { status: Status::CannotRun, ..error },
    }
}
