//! Applies a stack's plan to one environment, or refuses where the result would not be what was asked for.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::generated::GeneratedFolder;
use super::leftovers::Leftovers;
use super::plan::{Asked, Plan};
use super::planner::Planner;
use super::undo::transition::Transition;
use super::{redirect, warnings};
use crate::base::env::{Changes, Env};
use crate::base::error::{Error, Result};
use crate::base::host::{Host, UserDirs};
use crate::base::trust;
use crate::discover::Inventory;
use crate::discover::select::Selection;
use crate::settings::{Options, Settings};
use crate::stack::Stack;
use crate::stack::target::Target;

#[derive(Debug)]
pub struct Activation {
    pub changes: Changes,
    /// What the user may want to mend.
    pub warnings: Vec<String>,
    /// What was changed besides the usual.
    pub notes: Vec<String>,
    /// What the changes were made from.
    pub plan: Plan,
}

impl Activation {
    /// As [`Self::new`], for the user's own builds. Those get no targets but these, and no check of their compiler.
    pub fn for_user(selection: &Selection, typed: &Options, host: &Host, settings: &Settings) -> Result<Self> {
        let (stack, asked) = (&selection.stack, asked(selection, typed));
        let activation = Self::new(selection, typed, host, settings)?;
        if let Some(unbuildable) = warnings::unbuildable(stack, &asked.arch).first() {
            let hint = format!("it builds for {}", Target::join(&stack.buildable_targets(), " "));
            return Err(with_source(Error::new(unbuildable).hint(hint), selection, typed.arch.is_empty()));
        }
        if let Some(cause) = refused_by_clang(stack, &asked.arch) {
            return Err(with_source(cause, selection, typed.arch.is_empty()));
        }
        if !asked.arch.is_empty() {
            activation.refuse_if_unmet(&Asked::Arch)?;
        }
        // Any other may be the user's own wrapper.
        for winner in warnings::what_still_wins(stack, &host.env.with(&activation.changes)) {
            if let Some(other) = winner.real.ancestors().find_map(|prefix| selection.inventory.at(prefix)) {
                let hint = format!("take that entry out, or use its own stack, {}", selection.inventory.id(other));
                return Err(Error::new(format!("cannot use ROCm {}: {winner}", stack.id)).hint(hint));
            }
        }
        Ok(activation)
    }

    /// Also writes the generated files that the changes refer to.
    pub fn new(selection: &Selection, typed: &Options, host: &Host, settings: &Settings) -> Result<Self> {
        let options = selection.options(typed);
        let within = |folder: Option<&Path>| {
            Self::preview(&selection.inventory, &selection.stack, &options, &host.env, settings, folder)
                .map_err(|error| with_source(error, selection, typed.is_empty()))
        };
        let mut failures = Vec::new();
        for folder in support_dirs(host, settings) {
            let activation = within(Some(&folder))?;
            match write(&activation.plan.folders, &folder, host) {
                Ok(()) => return activation.with_options_met(&asked(selection, typed)),
                Err(error) => failures.push(error.message),
            }
        }
        let mut without_files = within(None)?;
        for (_, cause) in &mut without_files.plan.unmet {
            cause.extend(failures.iter().map(|failure| format!("\n  {failure}")));
        }
        without_files.warnings.splice(..0, failures);
        without_files.with_options_met(&asked(selection, typed))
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
        let leftovers = Leftovers::new(inventory, stack, &transition.base, settings);
        let planner = Planner::for_shell(stack, options, settings, env)?;
        let vendors = transition.base.path("OCL_ICD_VENDORS").filter(|vendors| !leftovers.include(vendors));
        let mut plan = planner.plan(support_dir, vendors);
        leftovers.add_to(&mut plan);
        let mut notes = redirect::add_to(&mut plan, &transition.base, &leftovers);
        let changes = transition.activate(&plan, &|path| leftovers.include(path))?;

        let after = env.with(&changes);
        notes.extend(leftovers.lost_software(&after));
        let warnings = [
            inventory.warnings.clone(),
            warnings::about_the_shell_before(&transition, stack),
            warnings::about_the_stack(stack, planner.arch),
            plan.warnings.clone(),
            warnings::about_the_shell_after(stack, &plan, &after, planner.bundle.is_some(), &|path| {
                leftovers.other_root(path).is_some()
            }),
        ];
        let mut activation = Self { changes, warnings: warnings.concat(), notes, plan };
        planner.bundle.iter().for_each(|bundle| activation.note_bundle(bundle));
        Ok(activation)
    }

    /// A profile of the user's may have put the stack on the path after all.
    pub fn note_bundle(&mut self, bundle: &Path) {
        let bundle = bundle.display();
        let note = format!("a Python package has its own ROCm in {bundle}, so this stack stays off LD_LIBRARY_PATH");
        let is_on_the_path = self.plan.steps.get("LD_LIBRARY_PATH").is_some_and(|step| step.action.writes());
        if !is_on_the_path && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn with_options_met(self, asked: &Options) -> Result<Self> {
        let gcc = asked.gcc.as_ref().map(|_| Asked::Gcc);
        for option in gcc.into_iter().chain(asked.profiles.iter().cloned().map(Asked::Profile)) {
            self.refuse_if_unmet(&option)?;
        }
        Ok(self)
    }

    fn refuse_if_unmet(&self, option: &Asked) -> Result<()> {
        let Some((_, cause)) = self.plan.unmet.iter().find(|(unmet, _)| unmet == option) else { return Ok(()) };
        Err(Error::new(format!("{option} would not take effect, since {cause}")).hint(
            "generated files need a folder of your own with a plain name: set XDG_DATA_HOME, or `support_dir` in the settings",
        ))
    }
}

/// Not the cache, which sites often put on a disk that other nodes cannot see.
pub fn support_dir(host: &Host, settings: &Settings) -> Option<PathBuf> {
    support_dirs(host, settings).next()
}

fn support_dirs(host: &Host, settings: &Settings) -> impl Iterator<Item = PathBuf> {
    settings.support_dir.clone().into_iter().chain(host.user.as_ref().map(|user| user.data.clone()))
}

/// Writes what is missing of `folders`, which lie in `support_dir`.
fn write(folders: &[GeneratedFolder], support_dir: &Path, host: &Host) -> Result<()> {
    if folders.iter().all(GeneratedFolder::is_whole) {
        return Ok(());
    }
    let user = host.user.as_ref().filter(|user| support_dir == user.data);
    if !user.is_none_or(UserDirs::may_be_written) {
        return Err(Error::at("write to", support_dir, "HOME is missing, or is another account's"));
    }
    let base = host.home().filter(|home| support_dir.starts_with(home)).unwrap_or(Path::new("/"));
    let is_safe = |path: &Path| {
        trust::look_below(base, path).map_err(|planted| Error::at("write to", &planted.path, planted.reason()))
    };
    is_safe(support_dir)?;
    // Whatever the umask, the group must not be able to replace these.
    let created = DirBuilder::new().recursive(true).mode(0o755).create(support_dir);
    created.map_err(|cause| Error::at("write to", support_dir, cause))?;
    folders.iter().try_for_each(|folder| {
        is_safe(&folder.path)?;
        folder.write()?;
        // Another account may have made it in between.
        is_safe(&folder.path).map(drop)
    })
}

fn refused_by_clang(stack: &Stack, targets: &[Target]) -> Option<Error> {
    const CLANG_WITH_SPIRV: u32 = 19;
    if targets.iter().any(Target::is_spirv) && stack.clang_major().is_some_and(|major| major < CLANG_WITH_SPIRV) {
        let error = Error::new(format!("the clang of ROCm {} cannot build for amdgcnspirv", stack.id));
        return Some(error.hint(format!("that takes clang {CLANG_WITH_SPIRV}; name a GPU, or use a newer stack")));
    }
    let named = |target: &Target| ["xnack", "sramecc"].map(|feature| target.feature(feature).is_some());
    let mut pairs = targets.iter().flat_map(|one| targets.iter().map(move |other| (one, other)));
    let (one, other) = pairs.find(|(one, other)| one.processor() == other.processor() && named(one) != named(other))?;
    let error = Error::new(format!("clang cannot build for both {one} and {other}"));
    Some(error.hint("name the same features in both, as in gfx90a:xnack-,gfx90a:xnack+"))
}

/// The options that were typed or pinned. Those of the shell were accepted before.
fn asked(selection: &Selection, typed: &Options) -> Options {
    let pinned = selection.pin.as_ref().map(|pin| pin.options.clone()).unwrap_or_default();
    let mut asked = typed.over(&pinned);
    if asked.arch != selection.options(typed).arch {
        asked.arch.clear();
    }
    asked
}

/// Names the pin, if the option that is at fault may be its.
fn with_source(error: Error, selection: &Selection, is_untyped: bool) -> Error {
    match selection.pin.as_ref().filter(|pin| is_untyped && !pin.options.is_empty()) {
        Some(pin) => Error { message: format!("{} (asked for by {})", error.message, pin.file.display()), ..error },
        None => error,
    }
}
