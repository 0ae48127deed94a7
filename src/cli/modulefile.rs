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
    /// The modulefiles' language [default: that of the modules in DIR]
    #[arg(long, required_unless_present = "output")]
    pub format: Option<Language>,
    /// Write shorter modules that only set variables and paths, and take no other stack out of the shell
    #[arg(long)]
    pub plain: bool,
    /// Forget the --plain, --verify, --profile, --arch and --gcc that the tree remembers
    #[arg(long, requires = "output")]
    pub reset: bool,
    /// Write DIR/rocm/VERSION and its .modulerc; DIR is what goes on MODULEPATH [default: one module on stdout]
    #[arg(long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// Change nothing; show the difference, and exit with 1 if there is one
    #[arg(long, requires = "output")]
    pub check: bool,
    /// Remove the modules of stacks that are gone, and generated files that have been unused for 30 days
    #[arg(long, requires = "output", conflicts_with = "stack")]
    pub prune: bool,
    /// Also replace or remove files that were edited, replace those that rocmenv did not write, and drop variables
    #[arg(long, requires = "output")]
    pub force: bool,
    /// Run the selftest first, and publish only the stacks that pass; the tree remembers this
    #[arg(long)]
    pub verify: bool,
    /// Also take the settings, profiles and stacks in your home folder
    #[arg(long)]
    pub personal: bool,
    #[command(flatten)]
    pub options: PlanOptions,
}
