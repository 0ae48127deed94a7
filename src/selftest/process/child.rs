//! Runs a command under a time limit, and leaves none of its processes behind.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::fs::{FallocateFlags, MemfdFlags, OFlags};

use super::{End, Finished};
use crate::base::child::{self, POLL, Role, cannot_run};
use crate::base::error::Result;
use crate::base::interrupt;

const OUTPUT_LIMIT: u64 = 16 << 20;
/// A longer line is read in pieces.
const LINE_LIMIT: u64 = 256 << 10;

/// A running command, whose output is kept.
pub struct Child {
    pub process: child::Child,
    pub stdout: Capture,
    pub stderr: Capture,
}

pub fn run(command: &mut Command, limit: Duration) -> Result<Finished> {
    if interrupt::is_pending() {
        return Ok(Finished::new(command, End::Interrupted, Vec::new(), Vec::new()));
    }
    let mut supervise = || {
        let mut child = Child::start(command, Role::Tool)?;
        let end = child.wait(limit);
        child.process.stop();
        Ok(Finished::new(command, end?, child.stdout.read(OUTPUT_LIMIT)?, child.stderr.read(OUTPUT_LIMIT)?))
    };
    supervise().map_err(|cause| cannot_run(command, &cause))
}

impl Child {
    pub fn start(command: &mut Command, role: Role) -> io::Result<Self> {
        let (stdout, stderr) = (Capture::new()?, Capture::new()?);
        command.stdout(stdout.file.try_clone()?).stderr(stderr.file.try_clone()?);
        Ok(Self { process: child::Child::start(command, role)?, stdout, stderr })
    }

    /// `None` while there is reason to wait.
    pub fn end(&mut self, output_limit: u64) -> io::Result<Option<End>> {
        Ok(if interrupt::is_pending() {
            Some(End::Interrupted)
        } else if self.stdout.len()? + self.stderr.len()? > output_limit {
            Some(End::Flooded(output_limit))
        } else {
            self.process.try_wait()?.map(End::Exited)
        })
    }

    fn wait(&mut self, limit: Duration) -> io::Result<End> {
        let start = Instant::now();
        loop {
            if let Some(end) = self.end(OUTPUT_LIMIT)? {
                return Ok(end);
            }
            if start.elapsed() > limit {
                return Ok(End::TimedOut(limit));
            }
            sleep(POLL);
        }
    }
}

/// A file in memory. Unlike a pipe it never blocks the child, and no straggler can hold it open against the reader.
pub struct Capture {
    file: File,
    /// How much [`Self::drain`] has passed on.
    drained: u64,
}

impl Capture {
    fn new() -> io::Result<Self> {
        let file = rustix::fs::memfd_create("output", MemfdFlags::CLOEXEC)?;
        rustix::fs::fcntl_setfl(&file, OFlags::APPEND)?;
        Ok(Self { file: file.into(), drained: 0 })
    }

    fn len(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    fn read(&self, most: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.len()?.saturating_sub(self.drained).min(most) as usize];
        self.file.read_exact_at(&mut bytes, self.drained)?;
        Ok(bytes)
    }

    /// Passes on the new lines and frees their memory. An unfinished line waits, unless the command `has_ended`.
    pub fn drain(&mut self, has_ended: bool, mut on_line: impl FnMut(&[u8])) -> io::Result<()> {
        let end = self.len()?;
        while self.drained < end {
            let bytes = self.read(LINE_LIMIT)?;
            let length = match memchr::memrchr(b'\n', &bytes) {
                Some(last) => last + 1,
                None if bytes.len() as u64 == LINE_LIMIT || (has_ended && !bytes.is_empty()) => bytes.len(),
                None => break,
            };
            bytes[..length].split_inclusive(|&byte| byte == b'\n').for_each(&mut on_line);
            self.drained += length as u64;
            let _ = rustix::fs::fallocate(
                &self.file,
                FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE,
                0,
                self.drained,
            );
        }
        Ok(())
    }
}
