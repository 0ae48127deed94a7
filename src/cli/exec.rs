//! The arguments of `exec`.

use std::ffi::OsString;

use clap::Args;

use super::{ABOUT_STACK, PlanOptions};
use crate::emulation::Gpu;

#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  rocmenv exec 6.2 -- hipcc --offload-arch=gfx90a hello.hip
  rocmenv exec 6.2 --emulate -- ctest")]
pub struct Exec {
    #[arg(help = format!("{ABOUT_STACK} [default: the shell's, unless a pin asks for another; else as `activate` chooses]"))]
    pub stack: Option<OsString>,
    #[command(flatten)]
    pub options: PlanOptions,
    /// Run the command, and all that it starts, on an emulated gfx90a or gfx942 [default: the first of these among
    /// the activated or configured targets, else gfx90a]
    #[arg(long, value_name = "TARGET", num_args = 0..=1, require_equals = true, value_parser = parse_gpu)]
    pub emulate: Option<Option<Gpu>>,
    /// The command and its arguments
    #[arg(last = true, required = true)]
    pub command: Vec<OsString>,
}

fn parse_gpu(text: &str) -> Result<Gpu, String> {
    Gpu::running(&text.parse()?).ok_or_else(|| {
        format!("{text} is not emulated, only gfx90a and gfx942 with xnack off; AMD's rocjitsu emulates other GPUs")
    })
}
