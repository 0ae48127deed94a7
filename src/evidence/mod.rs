//! What is there: a shell's toolchain, a program, a log, the node. This layer reads, and does not judge.

pub mod binary;
pub mod build;
pub mod elsewhere;
pub mod gpu;
pub mod log;
mod machine;
#[cfg(test)]
pub mod made_up;
pub mod node;
mod pattern;
pub mod pin;
pub mod program;
pub mod python;
pub mod run;
pub mod stack;
pub mod toolchain;

use std::path::{Path, PathBuf};

pub use machine::{Machine, ThisMachine, stack_in_use};

use crate::activation::Options;
use crate::activation::undo::State;
use crate::activation::wheels::{self, NO_LIBRARY_PATH};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::host::Host;
use crate::discover::Inventory;
use crate::knowledge::names::{is_emulator, is_in_wheel};
use crate::settings::Settings;
use crate::shell::Shell;
use crate::shell::detect::calling_shell;
use crate::stack::target::Target;
use crate::stack::{Component, Stack, system};
use build::BuildFolder;
use elsewhere::Elsewhere;
use log::Log;
use node::NodeEvidence;
use pin::Pin;
use program::Program;
use python::Python;
use run::Run;
use stack::StackEvidence;
use toolchain::Toolchain;

/// The profile that puts the stack on LD_LIBRARY_PATH although a wheel bundles ROCm.
pub const LIBRARY_PATH: &str = "ld-library-path";

/// All that the checks may know. A part that was not gathered is empty, and gives no finding.
pub struct Evidence<'a> {
    pub env: &'a Env,
    /// The stack that the environment is meant to use.
    pub stack: Option<&'a Stack>,
    pub settings: &'a Settings,
    pub working_dir: &'a Path,
    /// The shell that fixes are written for.
    pub shell: Shell,
    /// What fixes call rocmenv.
    pub command: String,
    /// What fixes call the stack, when its id would not select it.
    pub stack_name: Option<String>,
    /// The GPUs that `--arch` names.
    pub arch: &'a [Target],
    /// When no stack is in use, the one that `activate` would choose.
    pub default_stack: Option<Stack>,
    pub machine: Box<dyn Machine + 'a>,

    pub toolchain: Toolchain,
    pub python: Option<Python>,
    pub pin: Option<Result<Pin>>,
    pub builds: Vec<BuildFolder>,
    pub run: Option<Run>,
    /// The file that was named, or the programs that a command ran.
    pub programs: Vec<Program>,
    /// The log that was named, or what a command printed.
    pub log: Option<Log>,
    pub elsewhere: Elsewhere,
    pub node: Option<NodeEvidence>,
    pub stack_files: StackEvidence,
}

impl<'a> Evidence<'a> {
    /// With no part gathered yet. `env` need not be the host's, which gives the working directory and the shell.
    pub fn new(
        env: &'a Env,
        stack: Option<&'a Stack>,
        inventory: &'a Inventory,
        host: &'a Host,
        settings: &'a Settings,
    ) -> Self {
        Self {
            working_dir: host.working_dir.as_deref().unwrap_or(Path::new("/")),
            shell: calling_shell(host),
            command: host.command(),
            ..Self::on(Box::new(ThisMachine::new(env, stack, inventory, host, settings)), env, stack, settings)
        }
    }

    fn on(machine: Box<dyn Machine + 'a>, env: &'a Env, stack: Option<&'a Stack>, settings: &'a Settings) -> Self {
        Self {
            env,
            stack,
            settings,
            working_dir: Path::new("/"),
            shell: Shell::Sh,
            command: "rocmenv".to_owned(),
            stack_name: None,
            arch: &[],
            default_stack: None,
            machine,
            python: None,
            pin: None,
            builds: Vec::new(),
            run: None,
            toolchain: Toolchain::default(),
            programs: Vec::new(),
            log: None,
            elsewhere: Elsewhere::default(),
            node: None,
            stack_files: StackEvidence::default(),
        }
    }

    /// Whether the question is about the shell itself, and not about a program, a log or a build folder.
    pub fn is_about_the_shell(&self) -> bool {
        self.programs.is_empty() && self.log.is_none() && !self.is_about_a_build()
    }

    pub fn value(&self, variable: &str) -> Option<String> {
        Some(self.env.get(variable)?.to_string_lossy().into_owned())
    }

    pub fn is_about_a_build(&self) -> bool {
        self.builds.iter().any(|folder| folder.was_named)
    }

    pub fn has_failed_run(&self) -> bool {
        self.run.as_ref().is_some_and(|run| !run.status.success())
    }

    pub fn has_sound_run(&self) -> bool {
        self.run.is_some() && !self.has_failed_run()
    }

    /// Whether programs get the emulated GPU, so that the node's own have no bearing on them.
    pub fn is_emulated(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.was_emulated) || self.env.paths("LD_PRELOAD").any(is_emulator)
    }

    /// Whether `path` leads to a file or folder of the environment's stack.
    pub fn is_own(&self, path: &Path) -> bool {
        self.machine.is_own(path)
    }

    /// The stack that `path` lies in: the environment's own, if it is one of several that share the prefix.
    pub fn owner(&self, path: &Path) -> Option<&Stack> {
        self.machine.owner(path)
    }

    /// The environment's stack, then the other installed ones, the newest first.
    pub fn own_then_others(&self) -> impl Iterator<Item = &Stack> {
        self.stack.into_iter().chain(self.others())
    }

    pub fn others(&self) -> impl Iterator<Item = &Stack> {
        self.machine.installed().iter().filter(|other| !self.uses(other))
    }

    /// The file of the library `name` in `stack`.
    pub fn library_in(&self, stack: &Stack, name: &str) -> Option<PathBuf> {
        let known = stack.components.iter().filter(|(component, _)| !component.libraries().is_empty());
        let usual = stack.prefixes.iter().flat_map(|prefix| system::LIB_DIRS.map(|dir| prefix.path.join(dir)));
        // OpenMP's runtime lies with the compiler.
        let with_clang = stack.place(Component::Clang).map(|clang| clang.prefix.join("lib"));
        let folders = known.map(|(_, place)| place.dir.clone()).chain(usual).chain(with_clang);
        folders.map(|dir| dir.join(name)).find(|file| self.machine.exists(file))
    }

    /// The targets that `--arch`, the pin or the site names for the environment's stack.
    pub fn site_targets(&self) -> &[Target] {
        let pinned = if let Some(Ok(pin)) = &self.pin { &pin.options.arch[..] } else { &[] };
        match self.stack {
            _ if !self.arch.is_empty() => self.arch,
            _ if !pinned.is_empty() => pinned,
            Some(stack) => self.settings.arch_for(stack),
            None => self.settings.arch.as_deref().unwrap_or_default(),
        }
    }

    /// The environment's stack, if rocmenv activated it.
    pub fn activated_stack(&self) -> Option<&'a Stack> {
        self.stack.filter(|stack| State::of(self.env).active().is_some_and(|undo| undo.root() == stack.root))
    }

    pub fn is_activated(&self) -> bool {
        self.activated_stack().is_some()
    }

    /// Whether the environment uses `stack`.
    pub fn uses(&self, stack: &Stack) -> bool {
        self.stack.is_some_and(|own| own.id == stack.id)
    }

    /// Whether the shell also still holds all that the activation gave it, so that another would change nothing.
    pub fn is_wholly_activated(&self) -> bool {
        self.is_activated() && State::of(self.env).active().is_some_and(|undo| undo.broken_in(self.env).is_empty())
    }

    /// The environment that activating `stack` would leave.
    pub fn after_activation(&self, stack: &Stack, options: &Options) -> Option<Env> {
        self.machine.activated(self.env, stack, options)
    }

    /// The options of the present activation. A new one that left them out would undo them.
    pub fn options(&self) -> Options {
        State::of(self.env).active().map(|undo| undo.options).unwrap_or_default()
    }

    /// The options under which `program` gets the stack's libraries, even beside a wheel that bundles others.
    pub fn options_to_run(&self, program: &Path) -> Options {
        let mut options = self.running_options();
        let is_python = is_in_wheel(program)
            || program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("python"));
        if !is_python
            && !options.profiles.iter().any(|name| name == LIBRARY_PATH)
            && wheels::bundled_runtime(self.env).is_some()
        {
            options.profiles.push(LIBRARY_PATH.to_owned());
        }
        options
    }

    /// The present options, less the one that keeps the stack's libraries from a program that exists already.
    pub fn running_options(&self) -> Options {
        let mut options = self.options();
        options.profiles.retain(|profile| profile != NO_LIBRARY_PATH);
        options
    }
}
