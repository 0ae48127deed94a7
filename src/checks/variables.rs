//! `stale-variable`: a variable that steers the toolchain is empty, or names the wrong place.

use std::collections::BTreeMap;
use std::path::Path;

use super::Severity::{Error, Warning};
use super::{Examination, Finding, Kind, Severity, listed};
use crate::env::transition::Transition;
use crate::env::undo::State;
use crate::files;
use crate::stack::Component;
use crate::version::Version;

pub struct Steering {
    pub name: &'static str,
    /// The part of a stack that it leads tools to; `None` for the whole.
    pub component: Option<Component>,
    /// An error when builds depend on it.
    pub severity: Severity,
}

const fn steers(name: &'static str, component: Option<Component>, severity: Severity) -> Steering {
    Steering { name, component, severity }
}

pub const STEERING: [Steering; 17] = [
    steers("ROCM_PATH", None, Error),
    steers("ROCM_HOME", None, Error),
    steers("ROCM_ROOT", None, Warning),
    steers("CRAY_ROCM_DIR", None, Warning),
    steers("HIP_PATH", Some(Component::HipHeaders), Error),
    steers("HIP_ROCCLR_HOME", Some(Component::HipRuntime), Error),
    steers("HIP_LIB_PATH", Some(Component::HipRuntime), Error),
    steers("HIP_CLANG_PATH", Some(Component::Clang), Error),
    steers("HIPCXX", Some(Component::Clang), Error),
    steers("HIP_DEVICE_LIB_PATH", Some(Component::Bitcode), Error),
    steers("DEVICE_LIB_PATH", Some(Component::Bitcode), Error),
    steers("HSA_PATH", Some(Component::Hsa), Warning),
    steers("LLVM_PATH", Some(Component::Clang), Warning),
    steers("ROCMINFO_PATH", Some(Component::Rocminfo), Warning),
    steers("COMGR_PATH", Some(Component::Comgr), Warning),
    steers("HIPIFY_CLANG_PATH", None, Warning),
    steers("ROCM_TARGET_LST", Some(Component::Rocminfo), Warning),
];

/// Variables with the same fault have one cause, such as one removed stack.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Fault<'a> {
    Empty,
    /// The highest folder of the value that does not exist.
    Removed(&'a Path),
    OldLayout(&'a Path),
    Lacks(&'a Path, &'static str),
}

pub fn check(exam: &Examination) -> Vec<Finding> {
    let mut causes: BTreeMap<Fault, Vec<&Steering>> = BTreeMap::new();
    for variable in &STEERING {
        if let Some(fault) = fault(exam, variable) {
            causes.entry(fault).or_default().push(variable);
        }
    }
    causes.iter().map(|(fault, variables)| finding(exam, fault, variables)).collect()
}

pub fn is_stale(exam: &Examination, variable: &Steering) -> bool {
    fault(exam, variable).is_some()
}

fn fault<'a>(exam: &Examination<'a>, variable: &Steering) -> Option<Fault<'a>> {
    let path = Path::new(exam.env.get(variable.name)?);
    if path.as_os_str().is_empty() {
        // CMake, which alone reads HIPCXX, takes empty for unset.
        return (variable.severity == Error && variable.name != "HIPCXX").then_some(Fault::Empty);
    }
    // HIPCXX may be a bare name, and may carry flags.
    if variable.name == "HIPCXX" && (!path.is_absolute() || path.to_string_lossy().contains(" -")) {
        return None;
    }
    let is_gone = |path: &&Path| exam.working_dir.join(path).metadata().is_err_and(|error| files::is_absent(&error));
    if variable.name == "HIP_PATH" && path.ends_with("hip") && has_flat_layout(exam, path.parent()?) {
        return Some(Fault::OldLayout(path));
    }
    if let Some(removed) = path.ancestors().take_while(is_gone).last() {
        return Some(Fault::Removed(removed));
    }
    let folder = exam.working_dir.join(path);
    let has = |start: &str| files::names(&folder).iter().any(|name| name.to_string_lossy().starts_with(start));
    let is_root = || exam.inventory.at(path).is_some() || exam.is_own(path) && (has("lib") || has("bin"));
    let lacks = match variable.name {
        "ROCM_PATH" | "ROCM_HOME" if !is_root() && !has("amdgcn") => "usable ROCm stack",
        "HIP_PATH" if exam.inventory.at(path).is_none() && !folder.join("include/hip").exists() => "HIP headers",
        "HIP_CLANG_PATH" if !has("clang") => "clang",
        "HIP_LIB_PATH" if !has("libamdhip64") && !has("libhip_hcc") => "HIP runtime",
        _ => return None,
    };
    Some(Fault::Lacks(path, lacks))
}

/// From 5.5 on, what is left in `ROOT/hip` no longer serves hipcc and clang.
fn has_flat_layout(exam: &Examination, root: &Path) -> bool {
    exam.inventory.at(root).is_some_and(|stack| stack.version.is_at_least(&Version::release(&[5, 5])))
}

fn finding(exam: &Examination, fault: &Fault, variables: &[&Steering]) -> Finding {
    let names: Vec<&str> = variables.iter().map(|variable| variable.name).collect();
    let (who, is_one) = (listed(&names), names.len() == 1);
    let is = if is_one { "is" } else { "are" };
    let message = match fault {
        Fault::Empty => {
            format!("{who} {is} set to the empty string, which to hipcc and clang is not the same as unset")
        }
        Fault::Removed(_) if is_one => {
            format!("{who} is {}, which does not exist", exam.env.get(names[0]).unwrap_or_default().display())
        }
        Fault::Removed(folder) => format!("{who} point into {}, which does not exist", folder.display()),
        Fault::OldLayout(path) => format!("{who} is {}, but from ROCm 5.5 on HIP is in the root", path.display()),
        Fault::Lacks(path, what) => format!("{who} {is} {}, which holds no {what}", path.display()),
    };
    let is_left_by_activation = Transition::new(exam.env).is_ok_and(|transition| {
        matches!(&transition.previous, State::Active(undo) if !undo.root().exists())
            && names.iter().all(|name| transition.base.get(name) != exam.env.get(name))
    });
    let fix = if is_left_by_activation { exam.deactivate() } else { exam.correct(&names) };
    let severity = variables.iter().map(|variable| variable.severity).min().unwrap_or(Warning);
    Finding::new(Kind::StaleVariable, severity, message, fix)
}
