//! Runs the command of `exec`. These functions return only if it could not be started.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::base::child::{self, Child, Role};
use crate::base::env::Env;
use crate::base::error::{Error, Status};
use crate::base::host::Host;
use crate::base::{interrupt, private};
use crate::emulation::{self, Checks, Emulator, Gpu, Note, Options, STATUS_OF_A_FAULT};
use crate::stack::Stack;
use crate::stack::target::Target;
use crate::ui;

/// How many findings, and how many stopped processes, are listed.
const LISTED: usize = 20;

pub fn replace_rocmenv(words: &[OsString], stack: &Stack, env: &Env) -> Error {
    let mut command = command(words, env);
    let cause = command.exec();
    cannot_run(&command, stack, &cause)
}

/// rocmenv stays as the command's parent, to tell what happened and to remove the emulator's files.
pub fn run_emulated(words: &[OsString], stack: &Stack, gpu: Gpu, checks: Checks, host: &Host) -> Error {
    let chosen = checks.kernels.join("` or `");
    let ended = interrupt::deferred(|| {
        let emulator = Emulator::install(private::places(host), Options { gpu, instruction_limit: None, checks })?;
        if let Some(rocmenv) = &host.executable {
            emulator.find_lines_with(rocmenv);
        }
        let mut command = command(words, &host.env.with(&emulator.changes(&host.env)));
        say(&format!("the GPU is an emulated {}; no driver or hardware is used", gpu.name()));
        let masks = emulation::masks_to_keep(&host.env);
        for (name, mask) in masks.iter().filter(|(_, mask)| *mask != "0") {
            let effect = match *name {
                "GPU_DEVICE_ORDINAL" => "OpenCL obeys, but HIP does not; to hide the GPU, set HIP_VISIBLE_DEVICES=-1",
                _ => "hides every GPU, so it is left as it is",
            };
            say(&format!("{name} is `{}`, which {effect}", mask.display()));
        }
        let status = thread::scope(|scope| {
            let mut child = Child::start(command.envs(masks), Role::Command)?;
            let (_running, ended) = mpsc::channel();
            let emulator = &emulator;
            let _ = thread::Builder::new().spawn_scoped(scope, move || explain_a_delay(emulator, &ended));
            child.wait()
        });
        let status = status.map_err(|cause| cannot_run(&command, stack, &cause))?;
        sum_up(&emulator, gpu, status.success());
        if status.success() && !chosen.is_empty() && !emulator.has_checked_a_chosen_kernel() {
            return Err(Error::new(format!("no kernel with `{chosen}` in its name was checked"))
                .hint("give --sanitize-kernel a part of the name of a kernel that the command launches"));
        }
        // A test runner may judge a test by its output alone.
        let hides_a_finding = status.success() && emulator.has_findings();
        Ok(if hides_a_finding { ExitStatus::from_raw(STATUS_OF_A_FAULT << 8) } else { status })
    });
    match ended {
        Ok(status) => interrupt::end_like(status),
        Err(error) => error,
    }
}

/// Python obeys Ctrl-C only once the kernel has ended, which it may never do.
fn explain_a_delay(emulator: &Emulator, ended: &Receiver<()>) {
    let still_runs = || ended.recv_timeout(Duration::from_millis(500)) == Err(RecvTimeoutError::Timeout);
    while still_runs() {
        if interrupt::is_pending() && still_runs() {
            for note in emulator.running() {
                say(&format!("{} has not ended yet, and is in kernel {}", process(&note), note.what));
            }
            return;
        }
    }
}

/// A test runner may have swallowed what its processes printed, and a crash prints nothing.
fn sum_up(emulator: &Emulator, gpu: Gpu, succeeded: bool) {
    let findings = emulator.unseen_findings();
    for note in findings.iter().take(LISTED) {
        let lines = Vec::from_iter(note.what.iter().map(ui::plain));
        ui::progress(&format!("rocmenv: in {}: {}", ui::plain(process(note)), lines.join("\n    ")));
    }
    if findings.len() > LISTED {
        say(&format!("the checks had {} more findings", findings.len() - LISTED));
    }
    let mut stops = emulator.stops();
    stops.dedup_by_key(|note| note.pid);
    for note in stops.iter().take(LISTED) {
        let reason = if note.was_seen { ", as said above".into() } else { format!(": {}", note.what) };
        say(&format!("stopped {}{reason}", process(note)));
    }
    if stops.len() > LISTED {
        say(&format!("stopped {} more processes", stops.len() - LISTED));
    }
    for note in emulator.running().iter().filter(|note| stops.iter().all(|stop| stop.pid != note.pid)) {
        say(&format!("{} did not finish kernel {}", process(note), note.what));
    }
    for (file, targets) in emulator.files_for_other_gpus(&gpu.target(), !succeeded && !interrupt::is_pending()) {
        let fix = match targets.iter().find_map(Gpu::running) {
            Some(other) => format!("use --emulate={}", other.name()),
            None => format!("build it with --offload-arch={}", gpu.name()),
        };
        let (file, targets) = (file.display(), Target::join(&targets, ", "));
        say(&format!("{file} has code for {targets}, but the emulated GPU is a {}; {fix}", gpu.name()));
    }
}

fn process<T>(note: &Note<T>) -> String {
    format!("{} (process {})", note.program, note.pid)
}

fn say(message: &str) {
    ui::progress(&format!("rocmenv: {}", ui::plain(message)));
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
