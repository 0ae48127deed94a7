//! The `[selftest]` table, and the values of `[launchers]`.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use serde::Deserialize;

pub type Seconds = NonZeroU32;

const TIMEOUT: u32 = 300;
const QUEUE_TIMEOUT: u32 = 1800;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selftest {
    pub work_dir: Option<PathBuf>,
    timeout: Option<Seconds>,
    queue_timeout: Option<Seconds>,
}

impl Selftest {
    /// `asked` is from the command line.
    pub fn timeout(&self, asked: Option<Seconds>) -> Duration {
        duration(asked.or(self.timeout), TIMEOUT)
    }

    pub fn queue_timeout(&self, asked: Option<Seconds>) -> Duration {
        duration(asked.or(self.queue_timeout), QUEUE_TIMEOUT)
    }

    pub(super) fn absorb(&mut self, later: Self) {
        self.work_dir = later.work_dir.or(self.work_dir.take());
        self.timeout = later.timeout.or(self.timeout);
        self.queue_timeout = later.queue_timeout.or(self.queue_timeout);
    }
}

fn duration(seconds: Option<Seconds>, default: u32) -> Duration {
    Duration::from_secs(seconds.map_or(default, Seconds::get).into())
}

/// The words that go before a program, split as a shell would and never expanded.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Launcher {
    pub program: String,
    pub arguments: Vec<String>,
}

impl FromStr for Launcher {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut words =
            shell_words::split(text).map_err(|cause| format!("cannot split the launcher: {cause}"))?.into_iter();
        let program = words.next().ok_or("a launcher is a command, such as `srun --gpus=1`")?;
        Ok(Self { program, arguments: words.collect() })
    }
}

impl TryFrom<String> for Launcher {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
