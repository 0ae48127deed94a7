//! `no-stack`: the shell uses no stack, or leads only some tools to the one that it uses.

use std::path::Path;

use super::{Component, Evidence, Finding, Layout, Origin, Rule, Stack, choice, title, titles};
use crate::activation::undo::State;
use crate::evidence::binary::loader::Outcome;
use crate::knowledge::names::is_in_wheel;

/// Where tools look when no variable says otherwise.
const DEFAULT_ROOT: &str = "/opt/rocm";

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    match evidence.stack {
        // An activation whose stack is gone leaves stale variables, which are the thing to mend.
        None if State::of(evidence.env).active().is_some() => Vec::new(),
        None => Vec::from_iter(none_in_use(evidence)),
        Some(_) if evidence.is_wholly_activated() => Vec::new(),
        Some(stack) => no_root(evidence, stack).into_iter().chain(off_the_loaders_path(evidence, stack)).collect(),
    }
}

fn none_in_use(evidence: &Evidence) -> Option<Finding> {
    let mut runtimes = evidence.python.iter().flat_map(|python| &python.packages).flat_map(|package| &package.runtime);
    // A framework that bundles ROCm needs no stack, and activating one could displace its libraries.
    if runtimes.any(|runtime| is_in_wheel(runtime)) {
        return None;
    }
    let Some(stack) = &evidence.default_stack else { return none_installed(evidence) };
    let message = format!(
        "the shell uses no stack: there is no hipcc of one on PATH, and no variable names one{}. {} is installed",
        about_the_default_root(evidence, stack).map(|state| format!("; {DEFAULT_ROOT} {state}")).unwrap_or_default(),
        title(stack)
    );
    Some(Finding::warning(Rule::NoStack, message, choice::activation(evidence)?))
}

/// With no stack, no hipcc and no GPU there is no finding. A GPU does not count in a container, whose program may
/// bundle its own ROCm.
fn none_installed(evidence: &Evidence) -> Option<Finding> {
    let has_gpu = evidence.node.as_ref().is_some_and(|node| !node.hardware.gpus.is_empty() && node.container.is_none());
    // Settings that leave out the usual roots hide their stacks on purpose.
    if evidence.settings.default_roots == Some(false) && evidence.machine.installed().is_empty() {
        return None;
    }
    let message = match (evidence.machine.installed(), evidence.machine.on_path("hipcc")) {
        (stacks @ [_, ..], _) => {
            let message = format!("the shell uses no stack, and none is the default among {}", titles(stacks));
            let fix = "activate one by its id, which `rocmenv list` shows";
            return evidence.pin.is_none().then(|| Finding::warning(Rule::NoStack, message, fix));
        }
        ([], Some(hipcc)) => format!("{} is on PATH, but no HIP runtime or compiler goes with it", hipcc.display()),
        ([], None) if has_gpu => "the node has an AMD GPU, but no usable ROCm stack was found".to_owned(),
        ([], None) => return None,
    };
    let fix =
        "install the whole of HIP; if it is installed, name its folder in ROCMENV_PATH, and see `rocmenv list -v`";
    Some(Finding::warning(Rule::NoStack, message, fix))
}

/// hipcc finds the stack from its own place, but PyTorch, CuPy, JAX and most Makefiles need a variable.
fn no_root(evidence: &Evidence, stack: &Stack) -> Option<Finding> {
    if !matches!(stack.origin, Origin::Prefix | Origin::TheRock) || evidence.env.get("ROCM_PATH").is_some() {
        return None;
    }
    let message = format!(
        "the shell uses {}, but ROCM_PATH is unset, so many tools fall back to {DEFAULT_ROOT}, which {}",
        title(stack),
        about_the_default_root(evidence, stack)?
    );
    Some(Finding::warning(Rule::NoRocmPath, message, evidence.activate(stack)))
}

/// `None` when it leads to `stack`.
fn about_the_default_root(evidence: &Evidence, stack: &Stack) -> Option<String> {
    let (root, machine) = (Path::new(DEFAULT_ROOT), &evidence.machine);
    let Some(real) = machine.real_path(root) else { return Some("does not exist".to_owned()) };
    let lib = root.join("lib");
    match evidence.owner(&lib) {
        _ if machine.lies_in(stack, &lib) => None,
        Some(other) => Some(format!("is {}", title(other))),
        None if real == root => Some("holds no usable stack".to_owned()),
        None => Some(format!("leads to {}, which holds no usable stack", real.display())),
    }
}

fn off_the_loaders_path(evidence: &Evidence, stack: &Stack) -> Option<Finding> {
    let runtime = evidence.toolchain.libraries.runtimes.get(&Component::HipRuntime)?;
    let folder = &stack.place(Component::HipRuntime)?.dir;
    let records_its_path = matches!(stack.origin, Origin::Spack | Origin::Nix | Origin::Wheel);
    if runtime.outcome != Outcome::Missing || stack.layout != Layout::Single || records_its_path {
        return None;
    }
    // The site's profiles may leave LD_LIBRARY_PATH alone on purpose.
    let activated = evidence.after_activation(stack, &evidence.options())?;
    activated.paths("LD_LIBRARY_PATH").find(|entry| entry == folder)?;
    let message = format!(
        "{} is on neither LD_LIBRARY_PATH nor the loader's own paths, so a program that does not record it will not find {}",
        folder.display(),
        runtime.name
    );
    Some(Finding::warning(Rule::OffLoaderPath, message, evidence.activate(stack)))
}
