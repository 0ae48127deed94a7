//! Modulefiles: a plan as Lua or Tcl, and the tree in which a site publishes them.
//!
//! ```text
//! Plan -> Module, companions -> lua, tcl -> stamped text -+
//! Tree, as it is -> names, Modulerc, what may go ---------+-> Update -> files, or a difference
//! ```

mod access;
mod author;
pub mod caches;
mod companions;
mod editions;
mod fitness;
mod lua;
mod marks;
mod module;
mod modulerc;
pub mod personal;
mod presence;
mod prune;
mod publish;
mod stamp;
mod style;
mod tcl;
mod tree;
mod update;

#[cfg(test)]
mod tests;

use clap::ValueEnum;

pub use access::open_new_folders_to_all;
pub use author::Author;
pub use companions::compiler;
pub use fitness::{Fitness, Readers};
pub use publish::{Scope, publish};
pub use stamp::Identity;
pub use style::{Style, Styles};
pub use tree::Tree;
pub use update::Update;

use crate::base::host::Host;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Language {
    /// For Lmod
    Lua,
    /// For Environment Modules, and for Lmod
    Tcl,
}

impl Language {
    fn of_file(name: &str) -> Self {
        if name.ends_with(Self::Lua.suffix()) { Self::Lua } else { Self::Tcl }
    }

    fn other(self) -> Self {
        match self {
            Self::Lua => Self::Tcl,
            Self::Tcl => Self::Lua,
        }
    }

    fn comment(self) -> &'static str {
        match self {
            Self::Lua => "--",
            Self::Tcl => "#",
        }
    }

    fn suffix(self) -> &'static str {
        match self {
            Self::Lua => ".lua",
            Self::Tcl => "",
        }
    }

    fn file_name(self, module: &str) -> String {
        format!("{module}{}", self.suffix())
    }
}

/// The host as cron would see it: no active environment, no home and no project lead to a stack or to settings.
pub fn without_author(host: &Host) -> Host {
    let env = host.env.iter().filter(|(name, _)| *name == "ROCMENV_PATH" || *name == "ROCMENV_CONFIG").collect();
    Host { env, user: None, working_dir: None, ..host.clone() }
}
