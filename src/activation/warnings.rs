//! What a user should know about an activation, although it succeeded.

use std::path::Path;

use super::undo::State;
use super::undo::modules::Modules;
use super::undo::transition::Transition;
use super::{catalogue, wheels};
use crate::activation::plan::{Action, Plan};
use crate::base::env::{Env, STATE_VARIABLE};
use crate::base::flags;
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
    if stack.place(Component::Bitcode).is_some() {
        let unknown = arch.iter().filter(|target| !stack.has_bitcode_for(target));
        warnings.extend(unknown.map(|target| format!("ROCm {id} has no bitcode for {target}, so cannot build for it")));
    }
    warnings
}

pub fn about_the_shell_before(transition: &Transition) -> Vec<String> {
    let env = &transition.base;
    let mut warnings = Vec::new();
    if let State::Damaged(cause) = &transition.previous {
        warnings.push(format!(
            "{STATE_VARIABLE} was damaged ({cause}); `deactivate` will return to the shell as it is now"
        ));
    }
    // `sbatch --export=ROCM_PATH` delivers this much of an activation.
    if let Some(root) = env.path("ROCM_PATH").filter(|_| transition.previous == State::Inactive)
        && root != Path::new(SYSTEM)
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
    if modules.is_empty() {
        return Vec::new();
    }
    vec![format!("a ROCm module is loaded, and is overridden; for a clean shell, first run `module unload {modules}`")]
}

pub fn about_the_shell_after(stack: &Stack, plan: &Plan, env: &Env, is_foreign: &dyn Fn(&Path) -> bool) -> Vec<String> {
    let mut warnings = about_what_still_wins(stack, env);
    for (name, _) in plan.steps.iter().filter(|(_, step)| matches!(step.action, Action::Flags(_))) {
        for word in flags::words(env.get(name.as_str())) {
            if flags::paths_in_flag(word).any(is_foreign) {
                let word = word.display();
                warnings.push(format!(
                    "{name} still names another stack in `{word}`, which is not understood; take it out"
                ));
            }
        }
    }
    for name in catalogue::COMPILERS.into_iter().chain(["LD_PRELOAD"]) {
        let mut paths = flags::words(env.get(name)).into_iter().flat_map(flags::paths_in_flag);
        if let Some(path) = paths.find(|path| is_foreign(path)) {
            warnings.push(format!("{name} still names another stack in {}; it is yours, so change it", path.display()));
        }
    }
    if let Some(wheels::Displacement { bundled, entries }) = wheels::displacement(env) {
        let (entries, bundled) =
            (crate::base::text::listed(entries.iter().map(|entry| entry.display())), bundled.display());
        warnings.push(format!("{entries} on LD_LIBRARY_PATH outranks the ROCm that a wheel bundles in {bundled}"));
    }
    warnings
}

/// A stack in a shared prefix is not put first on search paths, so the user's entries can outrank it.
fn about_what_still_wins(stack: &Stack, env: &Env) -> Vec<String> {
    if stack.prefixes.iter().all(|prefix| prefix.contents != Contents::OtherSoftware) {
        return Vec::new();
    }
    let searches = [("PATH", Component::Hipcc, "hipcc"), ("LD_LIBRARY_PATH", Component::Hsa, HSA_SONAME)];
    let mut warnings = Vec::new();
    for (variable, component, file) in searches {
        let Some(own) = stack.place(component) else { continue };
        let mut entries = env.paths(variable).take_while(|entry| *entry != own.dir);
        let winner = entries.find_map(|entry| Some((entry, entry.join(file).canonicalize().ok()?)));
        if let Some((entry, _)) = winner.filter(|(_, real)| !stack.contains(real)) {
            warnings
                .push(format!("{} on {variable} holds another {file}, which outranks this stack's", entry.display()));
        }
    }
    warnings
}
