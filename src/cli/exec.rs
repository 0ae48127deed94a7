//! The arguments of `exec`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;

use super::{ABOUT_STACK, PlanOptions};
use crate::emulation::{Check, Gpu};

#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  rocmenv exec 6.2 -- hipcc --offload-arch=gfx90a hello.hip
  rocmenv exec 6.2 --emulate -- ctest
  rocmenv exec 6.2 --emulate --sanitize -- ./app")]
pub struct Exec {
    #[arg(help = format!("{ABOUT_STACK} [default: the shell's, unless a pin asks for another; else as `activate` chooses]"))]
    pub stack: Option<OsString>,
    #[command(flatten)]
    pub options: PlanOptions,
    /// Run the command, and all that it starts, on an emulated gfx90a or gfx942 [default: the first of these among
    /// the activated or configured targets, else gfx90a]
    #[arg(long, value_name = "TARGET", num_args = 0..=1, require_equals = true, value_parser = parse_gpu)]
    pub emulate: Option<Option<Gpu>>,
    /// Also check the kernels. A process with a finding exits with 70 in place of 0 [default: race,uninit]
    #[arg(long, value_name = "CHECKS", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    #[arg(default_missing_value = "race,uninit", requires = "emulate")]
    pub sanitize: Vec<Check>,
    /// Check only the kernels whose names hold this text; may be repeated
    #[arg(long, value_name = "TEXT", requires = "sanitize", value_parser = parse_part_of_name)]
    pub sanitize_kernel: Vec<String>,
    /// Check no kernel whose name holds this text; may be repeated
    #[arg(long, value_name = "TEXT", requires = "sanitize", value_parser = parse_part_of_name)]
    pub sanitize_skip: Vec<String>,
    /// The command and its arguments
    #[arg(last = true, required = true)]
    pub command: Vec<OsString>,
}

#[derive(Debug, Args)]
pub struct SourceLines {
    pub file: PathBuf,
    /// Where the code object starts in the file
    pub start: u64,
    pub address: u64,
    #[arg(long)]
    pub size: Option<u64>,
    /// The file's name is percent-encoded
    #[arg(long)]
    pub encoded: bool,
}

fn parse_part_of_name(text: &str) -> Result<String, &'static str> {
    if text.is_empty() || text.contains(char::is_control) {
        Err("give a part of a kernel's name")
    } else {
        Ok(text.into())
    }
}

fn parse_gpu(text: &str) -> Result<Gpu, String> {
    Gpu::running(&text.parse()?).ok_or_else(|| {
        format!("{text} is not emulated, only gfx90a and gfx942 with xnack off; AMD's rocjitsu emulates other GPUs")
    })
}
