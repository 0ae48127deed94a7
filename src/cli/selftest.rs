//! The arguments of `selftest`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;

use super::{ABOUT_STACK, PlanOptions};
use crate::selftest::Device;
use crate::settings::selftest::{Launcher, Seconds};

#[derive(Debug, Args)]
#[command(after_help = "\
Exit status: 0 passed, 1 failed, 77 nothing was wrong but no kernel ran.

Example:
  rocmenv selftest 6.2 --arch gfx90a --launcher 'srun -A proj -p dev --gpus=1'")]
pub struct Selftest {
    #[arg(help = format!("{ABOUT_STACK} [default: the shell as it stands, else as `activate` chooses]"))]
    pub stack: Option<OsString>,
    /// Test every stack that `list` shows, and print a table
    #[arg(long, conflicts_with = "stack")]
    pub all: bool,
    #[command(flatten)]
    pub options: PlanOptions,
    /// Where the kernel runs
    #[arg(long, default_value = "auto")]
    pub device: Device,
    /// Build here and run through this command, or through one named in the settings
    #[arg(long, value_name = "WORDS")]
    pub launcher: Option<Launcher>,
    /// Also test hipRTC, CMake, roctx, OpenCL, and that every file of the stack finds its libraries
    #[arg(long)]
    pub full: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Also write JUnit XML to this file
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Make the work directory in this folder [default: TMPDIR; with a launcher, the current one]
    #[arg(long, value_name = "DIR")]
    pub work_dir: Option<PathBuf>,
    /// Keep the work directory
    #[arg(long)]
    pub keep: bool,
    /// How long each command may take [default: 300]
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<Seconds>,
    /// How long a launcher may take to start the program [default: 1800]
    #[arg(long, value_name = "SECONDS")]
    pub queue_timeout: Option<Seconds>,
}
