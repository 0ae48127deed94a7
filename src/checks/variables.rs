//! `stale-variable`: a variable that steers the toolchain is empty, or names the wrong place.

use std::collections::BTreeMap;
use std::path::Path;

use super::Severity::{Error, Warning};
use super::fix::Step;
use super::{Component, Evidence, Finding, Rule, Severity, Version, listed};
use crate::activation::catalogue::{self, Content};
use crate::activation::undo::State;
use crate::activation::undo::transition::Transition;

pub struct Steering {
    pub name: &'static str,
    /// The part of a stack that it leads tools to; `None` for the whole.
    pub component: Option<Component>,
    /// An error when builds depend on it.
    pub severity: Severity,
}

/// The catalogue's variables that hold one path into a stack.
pub fn steering() -> impl Iterator<Item = Steering> {
    catalogue::VARIABLES.iter().filter_map(|entry| match entry.content {
        Content::Place { component, is_vital } => {
            Some(Steering { name: entry.name, component, severity: if is_vital { Error } else { Warning } })
        }
        _ => None,
    })
}

/// Variables with the same fault have one cause, such as one removed stack.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault<'a> {
    Empty,
    /// The highest folder of the value that does not exist.
    Removed(&'a Path),
    OldLayout(&'a Path),
    Lacks(&'a Path, &'static str),
}

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    let mut causes: BTreeMap<Fault, Vec<Steering>> = BTreeMap::new();
    for variable in steering() {
        if let Some(fault) = fault(evidence, &variable) {
            causes.entry(fault).or_default().push(variable);
        }
    }
    causes.iter().map(|(fault, variables)| finding(evidence, fault, variables)).collect()
}

pub fn fault<'a>(evidence: &Evidence<'a>, variable: &Steering) -> Option<Fault<'a>> {
    let path = Path::new(evidence.env.get(variable.name)?);
    if path.as_os_str().is_empty() {
        // CMake, which alone reads HIPCXX, takes empty for unset.
        return (variable.severity == Error && variable.name != "HIPCXX").then_some(Fault::Empty);
    }
    // HIPCXX may be a bare name, and may carry flags.
    if variable.name == "HIPCXX" && (!path.is_absolute() || path.to_string_lossy().contains(" -")) {
        return None;
    }
    let is_gone = |path: &&Path| evidence.machine.is_gone(&evidence.working_dir.join(path));
    if variable.name == "HIP_PATH" && path.ends_with("hip") && has_flat_layout(evidence, path.parent()?) {
        return Some(Fault::OldLayout(path));
    }
    if let Some(removed) = path.ancestors().take_while(is_gone).last() {
        return Some(Fault::Removed(removed));
    }
    let folder = evidence.working_dir.join(path);
    if evidence.machine.hides_names(&folder) {
        return None;
    }
    let has =
        |start: &str| evidence.machine.names(&folder).iter().any(|name| name.to_string_lossy().starts_with(start));
    let is_root = || evidence.machine.release_at(path).is_some() || evidence.is_own(path) && (has("lib") || has("bin"));
    let lacks = match variable.name {
        "ROCM_PATH" | "ROCM_HOME" if !is_root() && !has("amdgcn") => "usable ROCm stack",
        "HIP_PATH"
            if evidence.machine.release_at(path).is_none() && !evidence.machine.exists(&folder.join("include/hip")) =>
        {
            "HIP headers"
        }
        "HIP_CLANG_PATH" if !has("clang") => "clang",
        "HIP_LIB_PATH" if !has("libamdhip64") && !has("libhip_hcc") => "HIP runtime",
        _ => return None,
    };
    Some(Fault::Lacks(path, lacks))
}

/// From ROCm 5.5 on, HIP is in the root, and hipcc and clang fail with `ROOT/hip` as HIP_PATH.
fn has_flat_layout(evidence: &Evidence, root: &Path) -> bool {
    evidence.machine.release_at(root).is_some_and(|release| release.is_at_least(&Version::release(&[5, 5])))
}

fn finding(evidence: &Evidence, fault: &Fault, variables: &[Steering]) -> Finding {
    let names: Vec<&str> = variables.iter().map(|variable| variable.name).collect();
    let (who, is_one) = (listed(&names), names.len() == 1);
    let is = if is_one { "is" } else { "are" };
    let message = match fault {
        Fault::Empty => {
            format!("{who} {is} set to the empty string, which to hipcc and clang is not the same as unset")
        }
        Fault::Removed(_) if is_one => {
            format!("{who} is {}, which does not exist", evidence.env.get(names[0]).unwrap_or_default().display())
        }
        Fault::Removed(folder) => format!("{who} point into {}, which does not exist", folder.display()),
        Fault::OldLayout(path) => format!("{who} is {}, but from ROCm 5.5 on HIP is in the root", path.display()),
        Fault::Lacks(path, what) => format!("{who} {is} {}, which holds no {what}", path.display()),
    };
    let is_left_by_activation = Transition::new(evidence.env).is_ok_and(|transition| {
        matches!(&transition.previous, State::Active(undo) if !evidence.machine.exists(undo.root()))
            && names.iter().all(|name| transition.base.get(name) != evidence.env.get(name))
    });
    let fix = if is_left_by_activation { evidence.steps(vec![Step::Deactivate]) } else { evidence.correct(&names) };
    let severity = variables.iter().map(|variable| variable.severity).min().unwrap_or(Warning);
    let lacking = if let Fault::Lacks(path, _) = fault { Some(path) } else { None };
    Finding::new(Rule::StaleVariable, severity, message, fix).about_files(lacking)
}
