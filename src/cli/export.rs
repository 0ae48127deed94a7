//! The arguments of `export`.

use std::ffi::OsString;

use clap::{ArgGroup, Args};

use super::ABOUT_STACK;
use crate::export::Format;

#[derive(Debug, Args)]
#[command(group(ArgGroup::new("stacks").required(true).args(["stack", "all"])))]
pub struct Export {
    #[arg(help = ABOUT_STACK)]
    pub stack: Option<OsString>,
    /// Every stack under ROCMENV_PATH, the settings' roots and the usual places
    #[arg(long)]
    pub all: bool,
    /// The tool to write for
    #[arg(long)]
    pub format: Format,
    /// Also take the settings and stacks in your home folder
    #[arg(long)]
    pub personal: bool,
}
