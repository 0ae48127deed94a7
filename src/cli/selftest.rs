//! The arguments of `selftest`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use super::{ABOUT_STACK, PlanOptions};
use crate::selftest::{Device, ExpectedNodes};
use crate::settings::selftest::{Launcher, Seconds};

#[derive(Debug, Args)]
#[command(after_help = "\
Exit status: 0 passed, 1 failed, 77 no fault was found but the test is incomplete.

Examples:
  rocmenv selftest 6.2 --arch gfx90a --launcher 'srun -A proj -p dev --gpus=1'
  rocmenv selftest 6.2 --launcher 'clush -w n[001-200]' --expect-nodes 200 --expect-gpus 8
  rocmenv selftest 6.2 --brief --expect-gpus 8 --prebuilt /var/cache/rocmenv")]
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
    /// Fail when fewer nodes answer; a list such as n[01-16] also names the missing ones
    #[arg(long, value_name = "N|HOSTS")]
    pub expect_nodes: Option<ExpectedNodes>,
    /// Fail a node that has fewer GPUs; with this, `--device auto` does not emulate
    #[arg(long, value_name = "N")]
    pub expect_gpus: Option<NonZeroUsize>,
    /// Keep the build in this folder, and compile nothing when it is there already
    #[arg(long, value_name = "DIR", conflicts_with = "full")]
    pub prebuilt: Option<PathBuf>,
    /// Also test hipRTC, CMake, roctx, OpenCL, device printf, rocBLAS, and that every file of the stack finds its libraries
    #[arg(long)]
    pub full: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Print one line with the verdict and its cause, for a health check; only a fault of the node exits with 1
    #[arg(long, conflicts_with = "json")]
    pub brief: bool,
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
    /// Test this node for the selftest whose work directory this is; a launcher runs it
    #[arg(long, hide = true, exclusive = true)]
    pub as_node: Option<PathBuf>,
}
