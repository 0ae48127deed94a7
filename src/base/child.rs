//! The one way to start another process. No child outlives a killed rocmenv.
//!
//! Start one inside [`interrupt::deferred`], and from a thread that lasts as long as the child.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, PipeWriter};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use libc::{SIGCHLD, SIGINT, SIGKILL, SIGTERM, c_int};
use rustix::process::{self, Pid, WaitOptions};

use super::error::Error;
use super::{interrupt, sys};

pub const POLL: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The user's own command. It keeps the terminal, and gets the signals that are sent to rocmenv.
    Command,
    /// A tool that works for rocmenv, with no input and in a process group of its own.
    Tool,
    /// As a tool, but it is asked to end before it is killed, or it would leave its job behind.
    Launcher,
}

pub struct Child {
    process: std::process::Child,
    role: Role,
    _lifeline: Option<PipeWriter>,
}

impl Child {
    pub fn start(command: &mut Command, role: Role) -> io::Result<Self> {
        let mut ignored = interrupt::catch().to_vec();
        let farewell = if role == Role::Launcher { SIGTERM } else { SIGKILL };
        let mut lifeline = None;
        if role != Role::Command {
            // A compiler must read the status of its own children.
            ignored.retain(|&signal| signal != SIGCHLD);
            // Orphans then become rocmenv's children, so it can tell when the last has gone.
            let _ = process::set_child_subreaper(Some(process::getpid()));
            let (theirs, ours) = io::pipe()?;
            sys::tie_group(command.stdin(Stdio::null()), theirs, farewell);
            lifeline = Some(ours);
        }
        sys::tie(command, ignored, farewell);
        let process = command.spawn()?;
        if role == Role::Command {
            interrupt::pass_on_to(process.id() as c_int);
        }
        Ok(Self { process, role, _lifeline: lifeline })
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.process.wait()?;
        if self.role == Role::Command
            && let Some(signal) = interrupt::stop_passing_on(status)
        {
            end_orphans(signal);
        }
        Ok(status)
    }

    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.process.try_wait()?.map(|_| self.wait()).transpose()
    }

    /// Ends whatever is left of its process group.
    pub fn stop(&self) {
        // Each signal, and how many milliseconds the processes get to obey it. One that is stuck in a driver never does.
        let steps: &[(c_int, u64)] = match self.role {
            Role::Command => &[],
            Role::Tool => &[(SIGKILL, 2000)],
            // Slurm and Flux both cancel on a second Ctrl-C.
            Role::Launcher => &[(SIGINT, 200), (SIGINT, 500), (SIGTERM, 10_000), (SIGKILL, 2000)],
        };
        let group = Pid::from_child(&self.process);
        for &(signal, patience) in steps {
            if is_gone(group) {
                return;
            }
            sys::send(-group.as_raw_pid(), signal);
            let deadline = Instant::now() + Duration::from_millis(patience);
            while !is_gone(group) && Instant::now() < deadline {
                sleep(POLL);
            }
        }
    }
}

pub fn cannot_run(command: &Command, cause: &io::Error) -> Error {
    Error::at("run", Path::new(command.get_program()), cause)
        .hint("check that it is a program, and that you may run it")
}

/// A shell dies of a signal without passing it on. As `nohup` may ask, a process that ignores it lives on.
fn end_orphans(signal: c_int) {
    let (mut told, deadline) = (BTreeSet::new(), Instant::now() + Duration::from_secs(1));
    while process::wait(WaitOptions::NOHANG).is_ok() && Instant::now() < deadline {
        own_children().filter(|&child| told.insert(child)).for_each(|child| sys::send(child, signal));
        sleep(POLL);
    }
}

fn own_children() -> impl Iterator<Item = c_int> {
    let parent = format!("\nPPid:\t{}\n", std::process::id());
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(move |entry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        String::from_utf8_lossy(&fs::read(entry.path().join("status")).ok()?).contains(&parent).then_some(id)
    })
}

fn is_gone(group: Pid) -> bool {
    loop {
        match process::waitpgid(group, WaitOptions::NOHANG) {
            Ok(Some(_)) => {}
            Ok(None) => return false,
            Err(_) => return true,
        }
    }
}
