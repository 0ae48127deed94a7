//! The changes that end an activation, also when its record has not survived.

use std::path::Path;

use crate::activation::plan::{Action, FlagList, PathList, Plan, Step};
use crate::activation::undo::State;
use crate::activation::undo::transition::Transition;
use crate::activation::{catalogue, generated};
use crate::base::env::STATE_VARIABLE;
use crate::base::env::{Changes, Env};
use crate::base::error::Result;
use crate::settings::Settings;
use crate::settings::profile::{self, Effect};
use crate::stack::SYSTEM;

#[derive(Debug)]
pub struct Deactivation {
    pub changes: Changes,
    pub warnings: Vec<String>,
}

impl Deactivation {
    /// Reads no file: the stack may be gone, and its file system with it.
    pub fn new(env: &Env) -> Result<Self> {
        let transition = Transition::new(env)?;
        let root = env.path("ROCM_PATH");
        let mut changes = transition.deactivate();
        let warning = match &transition.previous {
            State::Damaged(cause) => {
                changes.extend(take_out(root, &transition)?);
                let name = STATE_VARIABLE;
                Some(format!("{name} was damaged ({cause}); the stack is taken out, but earlier values are lost"))
            }
            State::Inactive => Some(match root {
                Some(root) => format!(
                    "nothing to undo: ROCM_PATH is {0}, but not from an activation in this shell; unload the module \
                     that set it, or complete it with `rocmenv activate {0}`",
                    root.display()
                ),
                None => "nothing to undo: no stack is active".to_owned(),
            }),
            State::Active(undo) if undo.changed_modules(env).is_some() => {
                let loaded = undo.changed_modules(env).unwrap_or_default().names().join(" ");
                Some(if loaded.is_empty() {
                    "a ROCm module has been unloaded since activating, so its stack is not brought back".to_owned()
                } else {
                    format!(
                        "{loaded} has been loaded since activating, and stays; load it again to be sure that it is whole"
                    )
                })
            }
            _ if transition.kept.is_empty() => None,
            _ => {
                let names: Vec<&str> = transition.kept.iter().map(|name| name.as_str()).collect();
                Some(format!("left as you have set them since activating: {}", names.join(" ")))
            }
        };
        Ok(Self { changes, warnings: warning.into_iter().collect() })
    }
}

/// With no record to go by: unsets what every activation sets, and removes entries under `root`.
fn take_out(root: Option<&Path>, transition: &Transition) -> Result<Changes> {
    let mut plan = Plan::default();
    for rule in profile::load(&Settings::default(), &[])?.into_iter().flat_map(|profile| profile.rules) {
        let action = match &rule.effect {
            Effect::Set(value) if value.names_targets() => continue, // These may well be the user's own.
            Effect::Set(_) | Effect::Unset | Effect::Leave => Action::Unset,
            Effect::Prepend { .. } | Effect::Append(_) => Action::Paths(PathList::default()),
            Effect::LeadingFlags(_) | Effect::Flags(_) => Action::Flags(FlagList::default()),
        };
        for variable in catalogue::variables_of(&rule) {
            plan.steps.entry(variable).or_insert(Step { action: action.clone(), reason: String::new() });
        }
    }
    let is_shared = |root: &&Path| root.parent().is_none() || *root == Path::new(SYSTEM);
    let root = root.filter(|root| !is_shared(root) && transition.base.path("CONDA_PREFIX") != Some(root));
    let is_stacks = |path: &Path| root.is_some_and(|root| path.starts_with(root)) || generated::is_ours(path, None);
    let mut changes = transition.activate(&plan, &is_stacks)?;
    changes.remove(STATE_VARIABLE);
    Ok(changes)
}
