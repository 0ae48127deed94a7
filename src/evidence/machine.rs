//! The few questions that cannot be answered beforehand, because a check works out what to ask as it goes.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::binary::loader::{Loader, Resolution};
use super::binary::symbols;
use crate::activation::plan::Plan;
use crate::activation::undo::State;
use crate::activation::{Activation, Options, Planner, compiler, current, generated, support_dir};
use crate::base::env::Env;
use crate::base::files;
use crate::base::host::Host;
use crate::discover::{Inventory, Owners};
use crate::settings::Settings;
use crate::stack::target::Target;
use crate::stack::version::Version;
use crate::stack::{SYSTEM, Stack};

/// [`ThisMachine`] answers from the file system, and the tests' made-up one from memory.
pub trait Machine {
    /// Every usable stack, the newest first.
    fn installed(&self) -> &[Stack];
    /// The release of the stack whose root this is, even if that stack is not usable.
    fn release_at(&self, root: &Path) -> Option<&Version>;
    fn buildable_targets(&self, stack: &Stack) -> Vec<Target>;
    fn clang_major(&self, stack: &Stack) -> Option<u32>;

    fn owner(&self, path: &Path) -> Option<&Stack>;
    fn is_own(&self, path: &Path) -> bool;
    fn lies_in(&self, stack: &Stack, path: &Path) -> bool;
    /// The stack of another release that a link in the environment's stack leads into.
    fn other_release_behind(&self, path: &Path) -> Option<&Stack>;
    /// The release that a folder above `path` states, even if that stack is not listed.
    fn release_around(&self, path: &Path) -> Option<Version>;
    /// Whether activating the environment's stack would take `path` off a search path.
    fn is_foreign(&self, path: &Path) -> bool;

    fn exists(&self, path: &Path) -> bool;
    /// A path below a folder that is closed to this user neither exists nor is gone.
    fn is_gone(&self, path: &Path) -> bool;
    fn names(&self, folder: &Path) -> Vec<OsString>;
    /// Whether this user may use the files in the folder, but not list them.
    fn hides_names(&self, folder: &Path) -> bool;
    /// With every link followed; `None` when it leads nowhere.
    fn real_path(&self, path: &Path) -> Option<PathBuf>;
    /// The stack's clang behind a script or a folder that an activation generated. Any other path stands for itself.
    fn behind(&self, path: &Path) -> PathBuf;
    /// The first program of that name on the environment's PATH.
    fn on_path(&self, program: &str) -> Option<PathBuf>;

    /// What `file` would load in the environment.
    fn loads(&self, file: &Path) -> Resolution;
    /// Whether `library` has this symbol of ROCm's, or symbol version. `None` if it cannot be read.
    fn defines(&self, library: &Path, symbol: &str) -> Option<bool>;

    /// What activating `stack` asks of the shell, if there is nowhere to write generated files.
    fn plan(&self, stack: &Stack, options: &Options) -> Option<Plan>;
    /// What activating `stack` would make of `env`, without the files that it would write.
    fn activated(&self, env: &Env, stack: &Stack, options: &Options) -> Option<Env>;
}

pub struct ThisMachine<'a> {
    env: &'a Env,
    inventory: &'a Inventory,
    settings: &'a Settings,
    support_dir: Option<PathBuf>,
    owners: Owners<'a>,
}

impl<'a> ThisMachine<'a> {
    pub fn new(
        env: &'a Env,
        stack: Option<&'a Stack>,
        inventory: &'a Inventory,
        host: &Host,
        settings: &'a Settings,
    ) -> Self {
        let support_dir = support_dir(host, settings);
        Self { env, inventory, settings, support_dir, owners: Owners::new(inventory, stack, env) }
    }
}

impl Machine for ThisMachine<'_> {
    fn installed(&self) -> &[Stack] {
        self.owners.installed()
    }

    fn release_at(&self, root: &Path) -> Option<&Version> {
        self.inventory.at(root).map(|candidate| &candidate.version)
    }

    fn buildable_targets(&self, stack: &Stack) -> Vec<Target> {
        stack.buildable_targets()
    }

    fn clang_major(&self, stack: &Stack) -> Option<u32> {
        stack.clang_major()
    }

    fn owner(&self, path: &Path) -> Option<&Stack> {
        self.owners.of(path)
    }

    fn is_own(&self, path: &Path) -> bool {
        self.owners.is_own(path)
    }

    fn lies_in(&self, stack: &Stack, path: &Path) -> bool {
        self.owners.lies_in(stack, path)
    }

    fn other_release_behind(&self, path: &Path) -> Option<&Stack> {
        self.owners.other_release_behind(path)
    }

    fn is_foreign(&self, path: &Path) -> bool {
        self.owners.is_foreign(path)
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn is_gone(&self, path: &Path) -> bool {
        path.metadata().is_err_and(|error| files::is_absent(&error))
    }

    fn release_around(&self, path: &Path) -> Option<Version> {
        crate::discover::stated_around(path)
    }

    fn hides_names(&self, folder: &Path) -> bool {
        folder.join(".").metadata().is_ok_and(|found| found.is_dir()) && folder.read_dir().is_err()
    }

    fn names(&self, folder: &Path) -> Vec<OsString> {
        files::names(folder)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok()
    }

    fn behind(&self, path: &Path) -> PathBuf {
        if !generated::contains(path) {
            return path.to_owned();
        }
        path.join("clang++").read_link().unwrap_or_else(|_| compiler::behind(path))
    }

    fn on_path(&self, program: &str) -> Option<PathBuf> {
        files::find_program(program, self.env.get("PATH"))
    }

    fn loads(&self, file: &Path) -> Resolution {
        Loader::under(self.env, Path::new(".")).resolve(file).unwrap_or_default()
    }

    fn defines(&self, library: &Path, symbol: &str) -> Option<bool> {
        symbols::defines(library, symbol)
    }

    fn plan(&self, stack: &Stack, options: &Options) -> Option<Plan> {
        Some(Planner::for_shell(stack, options, self.settings, self.env).ok()?.plan(None, None))
    }

    fn activated(&self, env: &Env, stack: &Stack, options: &Options) -> Option<Env> {
        let preview =
            Activation::preview(self.inventory, stack, options, env, self.settings, self.support_dir.as_deref());
        Some(env.with(&preview.ok()?.changes))
    }
}

/// The stack that builds in this environment use. The distribution's needs no variable to be that.
pub fn stack_in_use(inventory: &Inventory, env: &Env) -> Option<Stack> {
    let hipcc = files::find_program("hipcc", env.get("PATH"));
    let with_that_hipcc = |root: &Path| {
        let stack = inventory.assemble(inventory.at(root)?).ok()?;
        stack.contains(&hipcc.as_ref()?.canonicalize().ok()?).then_some(stack)
    };
    let named = current::stack(inventory, env);
    // One changed variable does not make the rest of an activation the intruder.
    let activated = State::of(env).active().filter(|undo| named.iter().all(|stack| stack.root != undo.root()));
    let activated = activated.and_then(|undo| with_that_hipcc(undo.root()));
    activated.or(named).or_else(|| with_that_hipcc(Path::new(SYSTEM)))
}
