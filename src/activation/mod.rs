//! Everything between a chosen stack and the changes to an environment. `activate`, `exec`, the
//! selftest and `doctor` all come through here, so what they prove is what users get.

pub mod catalogue;
pub mod compiler;
pub mod current;
pub mod deactivation;
pub mod gcc;
pub mod generated;
mod leftovers;
pub mod opencl;
mod options;
pub mod plan;
pub mod undo;
mod warnings;
pub mod wheels;

use std::path::{Path, PathBuf};

pub use options::Options;
pub use warnings::about_the_stack;

use crate::base::env::{Changes, Env};
use crate::base::error::Result;
use crate::base::host::{Host, UserDirs};
use crate::discover::Inventory;
use crate::discover::select::Selection;
use crate::settings::Settings;
use crate::settings::profile::{self, Profile};
use crate::stack::target::Target;
use crate::stack::{Component, Stack};
use gcc::Gcc;
use generated::GeneratedFolder;
use leftovers::Leftovers;
use opencl::Icd;
use plan::{Inputs, Plan};
use undo::transition::Transition;

/// The options and the settings together, resolved for one stack.
pub struct Planner<'a> {
    stack: &'a Stack,
    options: &'a Options,
    settings: &'a Settings,
    pub profiles: Vec<Profile>,
    pub arch: &'a [Target],
    gcc: Option<Gcc>,
}

#[derive(Debug)]
pub struct Activation {
    pub changes: Changes,
    pub warnings: Vec<String>,
    /// What the changes were made from.
    pub plan: Plan,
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
        })
    }

    /// As [`Self::new`], for use in this very shell: its Python environment may call for one more profile.
    pub fn for_shell(stack: &'a Stack, options: &'a Options, settings: &'a Settings, env: &Env) -> Result<Self> {
        let mut planner = Self::new(stack, options, settings, env)?;
        if wheels::bundled_runtime(env).is_some_and(|folder| !stack.contains(&folder.canonicalize().unwrap_or(folder)))
        {
            planner.profiles = profile::load_with(Some(wheels::NO_LIBRARY_PATH), settings, &options.profiles)?;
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

impl Activation {
    /// Also writes the generated files that the changes refer to.
    pub fn new(selection: &Selection, options: &Options, host: &Host, settings: &Settings) -> Result<Self> {
        let support_dir = support_dir(host, settings);
        let may_write = || settings.support_dir.is_some() || host.user.as_ref().is_none_or(UserDirs::may_be_written);
        let within =
            |folder| Self::preview(&selection.inventory, &selection.stack, options, &host.env, settings, folder);

        let activation = within(support_dir.as_deref())?;
        if activation.plan.folders.iter().all(GeneratedFolder::is_whole) {
            return Ok(activation);
        }
        if !may_write() {
            return within(None);
        }
        let Err(error) = activation.plan.folders.iter().try_for_each(GeneratedFolder::write) else {
            return Ok(activation);
        };
        let mut without_files = within(None)?;
        without_files.warnings.insert(0, error.message);
        Ok(without_files)
    }

    /// What activating `stack` would do to `env`. It writes nothing.
    pub fn preview(
        inventory: &Inventory,
        stack: &Stack,
        options: &Options,
        env: &Env,
        settings: &Settings,
        support_dir: Option<&Path>,
    ) -> Result<Self> {
        let transition = Transition::new(env)?;
        let leftovers = Leftovers::new(inventory, stack, &transition.base);
        let planner = Planner::for_shell(stack, options, settings, env)?;
        let vendors = transition.base.path("OCL_ICD_VENDORS").filter(|vendors| !leftovers.include(vendors));
        let mut plan = planner.plan(support_dir, vendors);
        leftovers.add_to(&mut plan, &transition.base);
        let changes = transition.activate(&plan, &|path| leftovers.include(path))?;

        let after = env.with(&changes);
        let warnings = [
            inventory.warnings.clone(),
            warnings::about_the_shell_before(&transition),
            if leftovers.are_from_elsewhere {
                Vec::new()
            } else {
                warnings::about_modules(env, settings.modules.name())
            },
            about_the_stack(stack, planner.arch),
            plan.warnings.clone(),
            warnings::about_the_shell_after(stack, &plan, &after, &|path| leftovers.owners.is_foreign(path)),
        ];
        Ok(Self { changes, warnings: warnings.concat(), plan })
    }
}

/// Not the cache, which sites often put on a disk that other nodes cannot see.
pub fn support_dir(host: &Host, settings: &Settings) -> Option<PathBuf> {
    settings.support_dir.clone().or_else(|| host.user.as_ref().map(|user| user.data.clone()))
}
