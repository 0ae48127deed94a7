//! A stack as other tools describe it: Spack's externals, and EasyBuild's metadata for external modules.

mod easybuild;
mod packages;
mod spack;

use clap::ValueEnum;

pub use easybuild::metadata as for_easybuild;
pub use spack::externals as for_spack;

use crate::base::error::Error;
use crate::stack::Stack;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// The externals of a packages.yaml
    Spack,
    /// A file for --external-modules-metadata
    Easybuild,
}

#[derive(Debug, Default)]
pub struct Export {
    pub text: String,
    pub warnings: Vec<String>,
    /// Stacks that the format cannot hold. The others are still in the text.
    pub problems: Vec<Error>,
}

impl Export {
    fn refuse(&mut self, stack: &Stack, cause: &str, hint: &str) {
        self.problems.push(Error::new(format!("ROCm {} is not exported: {cause}", stack.id)).hint(hint));
    }

    fn refuse_unknown_version(&mut self, stack: &Stack) {
        self.refuse(stack, "its files name no release", "declare it as a [[stack]] with a `version` in the settings");
    }
}
