//! The arguments of `modulefile`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::{ABOUT_STACK, PlanOptions};
use crate::modulefile::Language;

#[derive(Debug, Args)]
#[command(group(ArgGroup::new("stacks").required(true).args(["stack", "all"])))]
pub struct Modulefile {
    #[arg(help = ABOUT_STACK)]
    pub stack: Option<OsString>,
    /// Every stack under ROCMENV_PATH, the settings' roots and the usual places
    #[arg(long, requires = "output")]
    pub all: bool,
    /// The modulefiles' language
    #[arg(long)]
    pub format: Language,
    /// Write DIR/rocm/VERSION and its .modulerc; DIR is what goes on MODULEPATH [default: one module on stdout]
    #[arg(long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// Change nothing; show the difference, and exit with 1 if there is one
    #[arg(long, requires = "output")]
    pub check: bool,
    /// Remove rocmenv's files for stacks that are gone
    #[arg(long, requires = "output", conflicts_with = "stack")]
    pub prune: bool,
    /// Also replace or remove files that were edited, and replace those that rocmenv did not write
    #[arg(long, requires = "output")]
    pub force: bool,
    /// Run the selftest first, and do not publish a stack that fails
    #[arg(long)]
    pub verify: bool,
    #[command(flatten)]
    pub options: PlanOptions,
}
