//! A running command, read as a stream of all that it prints. It keeps our standard input, and gets our signals.

use std::io::{self, PipeReader, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};

use crate::base::child::{self, Role};

const PAUSE: Duration = Duration::from_millis(2);
/// How long output is still read after the command has ended, if what it left behind goes on printing.
const LINGER: Duration = Duration::from_secs(1);

pub struct Child {
    pub process: child::Child,
    output: PipeReader,
    relay: fn(&[u8]),
    ended: Option<Instant>,
}

impl Child {
    pub fn start(mut command: Command, relay: fn(&[u8])) -> io::Result<Self> {
        let _held = low_descriptors();
        let (output, writer) = io::pipe()?;
        rustix::fs::fcntl_setfl(&output, OFlags::NONBLOCK)?;
        let process = child::Child::start(command.stdout(writer.try_clone()?).stderr(writer), Role::Command)?;
        Ok(Self { process, output, relay, ended: None })
    }
}

/// The stream ends with the command, even if a daemon that it started keeps the pipe open.
impl Read for Child {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if self.ended.is_none() {
                self.ended = self.process.try_wait()?.map(|_| Instant::now());
            }
            match self.output.read(buffer) {
                Ok(count @ 1..) if self.ended.is_none_or(|ended| ended.elapsed() < LINGER) => {
                    (self.relay)(&buffer[..count]);
                    return Ok(count);
                }
                _ if self.ended.is_some() => return Ok(0),
                _ => std::thread::sleep(PAUSE),
            }
        }
    }
}

/// The loader takes the lowest free descriptor for its notes, and goes on writing there after a script's
/// `exec 3>file`. Scripts can name only those up to 9, so the command inherits these in use.
fn low_descriptors() -> Vec<OwnedFd> {
    let open = || rustix::fs::open("/dev/null", OFlags::RDONLY, Mode::empty()).ok();
    std::iter::from_fn(open).take_while(|descriptor| descriptor.as_raw_fd() <= 9).collect()
}
