//! What a user should know about an activation, although it succeeded.

use std::fmt;
use std::path::{Path, PathBuf};

use super::undo::State;
use super::undo::modules::Modules;
use super::undo::transition::Transition;
use super::{current, wheels};
use crate::activation::plan::{Action, Plan};
use crate::base::env::{Env, STATE_VARIABLE};
use crate::base::flags;
use crate::base::text::listed;
use crate::stack::target::Target;
use crate::stack::{Component, Contents, HSA_SONAME, SYSTEM, Stack};

pub fn about_the_stack(stack: &Stack, arch: &[Target]) -> Vec<String> {
    let id = &stack.id;
    let mut warnings = Vec::from_iter(stack.policy.retired.iter().map(|why| format!("ROCm {id} is retired: {why}")));
    let missing: Vec<&str> = stack.missing().into_iter().map(Component::description).collect();
    if !missing.is_empty() {
        warnings.push(format!("ROCm {id} is a partial stack; missing: {}", missing.join(", ")));
    }
    warnings.extend(stack.notes.iter().map(|note| format!("ROCm {id}: {note}")));
    warnings.extend(unbuildable(stack, arch));
    warnings
}

pub fn unbuildable(stack: &Stack, arch: &[Target]) -> Vec<String> {
    let unknown =
        arch.iter().filter(|target| stack.place(Component::Bitcode).is_some() && !stack.has_bitcode_for(target));
    unknown.map(|target| format!("ROCm {} has no bitcode for {target}, so cannot build for it", stack.id)).collect()
}

pub fn about_the_shell_before(transition: &Transition, stack: &Stack) -> Vec<String> {
    let env = &transition.base;
    let mut warnings = Vec::new();
    if let State::Damaged(cause) = &transition.previous {
        warnings.push(format!(
            "{STATE_VARIABLE} was damaged ({cause}); `deactivate` will return to the shell as it is now"
        ));
    }
    // `sbatch --export=ROCM_PATH` delivers this much of an activation.
    if transition.previous == State::Inactive
        && let Some(root) = env.path("ROCM_PATH")
        && root != Path::new(SYSTEM)
        && root != stack.root
        && !env.paths("PATH").any(|entry| entry.starts_with(root))
    {
        warnings.push(format!("ROCM_PATH was {} without the rest of an activation; it is replaced", root.display()));
    }
    if let Some(platform) = env.get("HIP_PLATFORM").filter(|value| *value == "nvidia" || *value == "nvcc") {
        let platform = platform.display();
        warnings
            .push(format!("HIP_PLATFORM was {platform}, and is replaced: rocmenv sets up builds for AMD GPUs only"));
    }
    warnings
}

/// The module system still counts its module as loaded, and unloading it later would undo parts of this stack.
pub fn about_modules(env: &Env, module_name: &str) -> Vec<String> {
    let modules = shell_words::join(Modules::of(env, Some(module_name)).names());
    // A container inherits the list from its host.
    if modules.is_empty() || current::is_in_image(env) {
        return Vec::new();
    }
    vec![format!("a ROCm module is loaded, and is overridden; for a clean shell, first run `module unload {modules}`")]
}

pub fn about_the_shell_after(
    stack: &Stack,
    plan: &Plan,
    env: &Env,
    has_bundle: bool,
    is_foreign: &dyn Fn(&Path) -> bool,
) -> Vec<String> {
    let mut warnings = Vec::from_iter(what_still_wins(stack, env).iter().map(Winner::to_string));
    for (name, _) in plan.steps.iter().filter(|(_, step)| matches!(step.action, Action::Flags(_))) {
        for word in flags::words(env.get(name.as_str())) {
            if flags::paths_in_flag(word).any(is_foreign) {
                let word = word.display();
                warnings.push(format!(
                    "{name} still names another stack in `{word}`, which this stack has nothing in place of; take it out"
                ));
            }
        }
    }
    if has_bundle && let Some(wheels::Displacement { bundled, entries }) = wheels::displacement(env) {
        let (entries, bundled) = (listed(entries.iter().map(|entry| entry.display())), bundled.display());
        warnings.push(format!("{entries} on LD_LIBRARY_PATH outranks the ROCm that a wheel bundles in {bundled}"));
    }
    warnings
}

/// An entry of a search path that holds a file which is found before the stack's own.
pub struct Winner {
    variable: &'static str,
    entry: PathBuf,
    file: &'static str,
    pub real: PathBuf,
}

/// A stack in a shared prefix is not put first on search paths, so the user's entries can outrank it.
pub fn what_still_wins(stack: &Stack, env: &Env) -> Vec<Winner> {
    if stack.prefixes.iter().all(|prefix| prefix.contents != Contents::OtherSoftware) {
        return Vec::new();
    }
    let winner = |(variable, component, file)| {
        let own = stack.place(component)?;
        let mut entries = env.paths(variable).take_while(|entry| *entry != own.dir);
        let (entry, real) =
            entries.find_map(|entry| Some((entry.to_owned(), entry.join(file).canonicalize().ok()?)))?;
        (!stack.contains(&real)).then_some(Winner { variable, entry, file, real })
    };
    let searches = [("PATH", Component::Hipcc, "hipcc"), ("LD_LIBRARY_PATH", Component::Hsa, HSA_SONAME)];
    searches.into_iter().filter_map(winner).collect()
}

impl fmt::Display for Winner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { variable, entry, file, .. } = self;
        write!(f, "{} on {variable} holds another {file}, which outranks this stack's", entry.display())
    }
}
