//! A plan: what a stack needs of any environment. Activation, `exec`, the selftest and modulefiles
//! all start from one, and it holds nothing of the environment that it will be applied to.

mod placeholders;
mod resolve;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::activation::gcc::Gcc;
use crate::activation::generated::GeneratedFolder;
use crate::activation::opencl::Icd;
use crate::base::env::VarName;
use crate::settings::Options;
use crate::settings::profile::Condition;
use crate::stack::target::Target;
use crate::stack::{Stack, Template, system};

#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The stack's id.
    pub stack: String,
    pub root: PathBuf,
    pub options: Options,
    /// What the site calls its ROCm modules.
    pub module_name: Option<String>,
    pub steps: BTreeMap<VarName, Step>,
    /// Generated files that the steps refer to, and that must be written before the plan is used.
    pub folders: Vec<GeneratedFolder>,
    /// What the profiles ask for and the plan cannot give.
    pub warnings: Vec<String>,
    /// Those of the warnings that mean that an option has no effect, or only a part of it.
    pub unmet: Vec<(Asked, String)>,
    /// Flags that name a file of another stack, each with the flag that names this stack's.
    pub moved_flags: BTreeMap<OsString, OsString>,
}

/// One of the options.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Asked {
    Arch,
    Gcc,
    Profile(String),
}

#[derive(Clone, Debug)]
pub struct Step {
    pub action: Action,
    pub reason: String,
}

/// Both kinds of list also lose what points into another stack, even when nothing is added.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Set(OsString),
    Unset,
    Paths(PathList),
    Flags(FlagList),
}

/// Entries for a colon list. None is empty, holds a colon, or appears twice.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PathList {
    pub front: Vec<OsString>,
    pub back: Vec<OsString>,
    /// A new list ends in an empty entry, which to `man` means the system's pages.
    pub keeps_defaults: bool,
}

/// Words for a list of flags. None needs quoting.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FlagList {
    pub front: Vec<OsString>,
    pub back: Vec<OsString>,
}

/// What a plan depends on besides the stack and the profiles.
pub struct Inputs<'a> {
    pub arch: &'a [Target],
    pub gcc: Option<&'a Gcc>,
    /// The OpenCL platforms that are not AMD's.
    pub other_platforms: &'a [Icd],
    /// Where generated files go; `None` when there is no such place.
    pub support_dir: Option<&'a Path>,
    /// Whether a path that a profile names is there.
    pub exists: &'a dyn Fn(&Path) -> bool,
}

/// The values of `template` that need no option and no generated file. A path in the stack must exist.
pub fn expand(template: &Template, stack: &Stack) -> Vec<OsString> {
    let inputs = Inputs { arch: &[], gcc: None, other_platforms: &[], support_dir: None, exists: &Path::exists };
    let mut values = placeholders::Expander::new(stack, &inputs, None).expand(template);
    values.retain(|value| !template.is_unseen_path() || Path::new(value).exists());
    values
}

/// Whether a condition holds for this stack on this machine.
pub fn holds(when: &Condition, stack: &Stack, exists: &dyn Fn(&Path) -> bool) -> bool {
    let has_system_hip = || system::lib_dirs().any(|dir| exists(&dir.join("libamdhip64.so")));
    when.holds_for(stack) && (!when.beside_system_hip || has_system_hip())
}

impl fmt::Display for Asked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Arch => f.write_str("--arch"),
            Self::Gcc => f.write_str("--gcc"),
            Self::Profile(name) => write!(f, "--profile {name}"),
        }
    }
}

impl Action {
    /// Whether it puts something into the variable, as opposed to only clearing it.
    pub fn writes(&self) -> bool {
        match self {
            Self::Set(_) => true,
            Self::Unset => false,
            Self::Paths(PathList { front, back, .. }) | Self::Flags(FlagList { front, back }) => {
                !front.is_empty() || !back.is_empty()
            }
        }
    }
}
