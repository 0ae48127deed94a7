//! From a stack, the options and the settings to a plan.

use std::path::{Path, PathBuf};

use super::gcc::Gcc;
use super::opencl::Icd;
use super::plan::{Inputs, Plan};
use super::undo::transition::Transition;
use super::{current, wheels};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::settings::profile::{self, Profile};
use crate::settings::{Options, Settings};
use crate::stack::target::Target;
use crate::stack::{Component, Stack};

/// The options and the settings together, resolved for one stack.
pub struct Planner<'a> {
    stack: &'a Stack,
    options: &'a Options,
    settings: &'a Settings,
    pub profiles: Vec<Profile>,
    pub arch: &'a [Target],
    gcc: Option<Gcc>,
    /// Where a Python package keeps the ROCm runtime that the stack is kept from.
    pub bundle: Option<PathBuf>,
}

impl<'a> Planner<'a> {
    /// `env` only serves to find a `--gcc` that is given as a command.
    pub fn new(stack: &'a Stack, options: &'a Options, settings: &'a Settings, env: &Env) -> Result<Self> {
        let gcc = options.gcc.as_ref().or(settings.gcc.as_ref());
        Ok(Self {
            stack,
            options,
            settings,
            profiles: profile::load(settings, &options.profiles)?,
            arch: if options.arch.is_empty() { settings.arch_for(stack) } else { &options.arch },
            gcc: gcc.map(|wanted| Gcc::find(wanted, stack, env)).transpose()?,
            bundle: None,
        })
    }

    /// As [`Self::new`], for use in this very shell: its Python and its Cray module may call for more profiles.
    pub fn for_shell(stack: &'a Stack, options: &'a Options, settings: &'a Settings, env: &Env) -> Result<Self> {
        let mut planner = Self::new(stack, options, settings, env)?;
        planner.bundle = wheels::bundled_runtime(env).filter(|folder| wheels::is_apart_from(stack, folder));
        let mut automatic = Vec::from_iter(planner.bundle.is_some().then_some(wheels::NO_LIBRARY_PATH));
        // Cray's wrappers would go on building with the stack of their module.
        let base = Transition::new(env)?.base;
        let crays = base.path("CRAY_ROCM_DIR").and_then(|root| root.canonicalize().ok());
        if crays.is_some_and(|root| root != stack.root) && !current::is_in_image(env) {
            automatic.push("cray");
        }
        if !automatic.is_empty() {
            planner.profiles = profile::load_with(&automatic, settings, &options.profiles)?;
        }
        Ok(planner)
    }

    /// `vendors` is where the other OpenCL platforms are listed, if not in the system's folder.
    pub fn plan(&self, support_dir: Option<&Path>, vendors: Option<&Path>) -> Plan {
        let has_opencl = self.stack.place(Component::Opencl).is_some();
        let mut other_platforms = if has_opencl { Icd::all(vendors) } else { Vec::new() };
        other_platforms.retain(|icd| !icd.is_amd());
        let inputs = Inputs {
            arch: self.arch,
            gcc: self.gcc.as_ref(),
            other_platforms: &other_platforms,
            support_dir,
            exists: &Path::exists,
        };
        let module_name = Some(self.settings.modules.name().to_owned());
        Plan { options: self.options.anchored(), module_name, ..Plan::new(self.stack, &self.profiles, &inputs) }
    }
}
