//! Starts the site's launcher, and follows it from the queue to its end.

use std::io;
use std::path::Path;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::roster::Roster;
use super::{Launch, expected, job, worker};
use crate::base::child::{self, POLL, Role};
use crate::base::error::Result;
use crate::selftest::process::child::Child;
use crate::selftest::process::{End, Finished};
use crate::selftest::report::JobEnd;
use crate::selftest::setup::Setup;

/// Room for 10,000 nodes that each print a long banner.
const OUTPUT_LIMIT: u64 = 256 << 20;
/// How much of what is no report is kept, for the log.
const KEPT_LIMIT: usize = 1 << 20;
/// A node stops its own program at the time limit, and needs a moment to say so.
const TIME_TO_REPORT: Duration = Duration::from_secs(5);
const FIRST_REMINDER: Duration = Duration::from_secs(5);
const REMINDER: Duration = Duration::from_secs(30);

/// The launcher's output as it is read.
#[derive(Default)]
struct Output {
    roster: Roster,
    other: Vec<u8>,
}

/// `rocmenv` is the copy in the work directory.
pub fn run(setup: &Setup, launch: &Launch, rocmenv: &Path) -> Result<(Roster, Finished)> {
    let mut command = command(setup, launch, rocmenv);
    let mut output = Output::default();
    let mut supervise = || {
        let mut child = Child::start(&mut command, Role::Launcher)?;
        let end = watch(&mut child, &mut output, launch, setup.timeout);
        // What the launcher says of its nodes from here on is an effect of being stopped.
        if !matches!(end, Ok(End::Exited(_))) {
            output.roster.notices.ended(JobEnd::Stopped);
        }
        child.process.stop();
        // `clush -b` prints nothing until it ends.
        output.read(&mut child, true, |_| {})?;
        end
    };
    let end = supervise().map_err(|cause| child::cannot_run(&command, &cause))?;
    Ok((output.roster, Finished::new(&command, end, output.other, Vec::new())))
}

fn command(setup: &Setup, launch: &Launch, rocmenv: &Path) -> Command {
    let mut command = Command::new(&launch.program);
    command.args(&launch.launcher.arguments);
    let goes_through_a_shell = expected::arguments_of(launch.launcher, &["clush", "pdsh", "ssh"]).is_some();
    for word in [rocmenv.as_os_str(), "selftest".as_ref(), "--as-node".as_ref(), setup.dir.as_os_str()] {
        match word.to_str() {
            Some(word) if goes_through_a_shell => command.arg(&*shell_words::quote(word)),
            _ => command.arg(word),
        };
    }
    command.env_clear().envs(setup.env.iter()).env(job::MARKER_VARIABLE, "1");
    command.env_remove(worker::SLURM_NODE).env_remove(worker::SLURM_STEP).env_remove(worker::MPI_RANK);
    // clush would otherwise hold every line back until its last node has ended.
    command.env("PYTHONUNBUFFERED", "1");
    // The launcher's words may hold relative paths.
    command.current_dir(setup.host.working_dir.as_deref().unwrap_or(setup.dir));
    command
}

fn watch(child: &mut Child, output: &mut Output, launch: &Launch, timeout: Duration) -> io::Result<End> {
    let (mut since, mut started, mut reminder) = (Instant::now(), 0, FIRST_REMINDER);
    loop {
        if let Some(end) = child.end(OUTPUT_LIMIT)? {
            return Ok(end);
        }
        let is_queued = started == 0;
        // Such as srun's "queued and waiting".
        output.read(child, false, |message| {
            if is_queued {
                (launch.on_wait)(message)
            }
        })?;
        // clush and pdsh work through the nodes in batches, so time counts from the last one to start.
        if output.roster.started() > started {
            (since, started) = (Instant::now(), output.roster.started());
        }
        let waited = since.elapsed();
        if started > 0 && waited > timeout + TIME_TO_REPORT {
            return Ok(End::TimedOut(timeout));
        }
        if started == 0 && waited > launch.queue_timeout {
            return Ok(End::NeverStarted(launch.queue_timeout));
        }
        if started == 0 && waited > reminder {
            let (waited, limit) = (waited.as_secs(), launch.queue_timeout.as_secs());
            (launch.on_wait)(&format!("waiting for the job to start ({waited} of {limit} s); Ctrl-C cancels it"));
            reminder += REMINDER;
        }
        sleep(POLL * 4);
    }
}

impl Output {
    /// `on_message` gets what the launcher says on stderr.
    fn read(&mut self, child: &mut Child, has_ended: bool, on_message: impl Fn(&str)) -> io::Result<()> {
        child.stdout.drain(has_ended, |line| {
            self.take(line);
        })?;
        child.stderr.drain(has_ended, |line| {
            if self.take(line) {
                on_message(String::from_utf8_lossy(line).trim_end());
            }
        })
    }

    /// Returns whether the line is kept for the log.
    fn take(&mut self, line: &[u8]) -> bool {
        let text = String::from_utf8_lossy(line);
        // Each node begins with an empty line, which the launcher may have labelled.
        let is_empty = text.trim().is_empty() || (text.trim().ends_with(':') && !text.trim().contains(' '));
        let is_kept = !self.roster.take(&text) && !is_empty && self.other.len() < KEPT_LIMIT;
        if is_kept {
            self.other.extend(line);
        }
        is_kept
    }
}
