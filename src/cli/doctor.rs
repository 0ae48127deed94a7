//! The arguments of `doctor`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;

use super::{ABOUT_STACK, PlanOptions};

#[derive(Debug, Args)]
#[command(mut_arg("profile", |arg| arg.requires("stack")), mut_arg("gcc", |arg| arg.requires("stack")))]
pub struct Doctor {
    #[arg(help = format!("{ABOUT_STACK}: examine the shell as activating it would leave it [default: as it stands]"))]
    pub stack: Option<OsString>,
    /// Examine a program or library instead, without running it
    #[arg(long, value_name = "FILE")]
    pub binary: Option<PathBuf>,
    /// Explain the errors in a build or job log instead; `-` reads standard input
    #[arg(long, value_name = "FILE")]
    pub log: Option<PathBuf>,
    #[command(flatten)]
    pub options: PlanOptions,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}
