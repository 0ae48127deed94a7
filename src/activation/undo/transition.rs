//! Activating, switching and deactivating are one operation: undo what is active, apply what is
//! wanted, and report the result.

use std::path::Path;

use super::fingerprint::Fingerprint;
use super::flags::FlagEdit;
use super::pathlist::PathEdit;
use super::{Record, State, Undo};
use crate::activation::plan::{Action, PathList, Plan};
use crate::base::env::{Changes, Env, STATE_VARIABLE, VarName};
use crate::base::error::{Error, Result};
use crate::base::escaped::Text;

/// Linux refuses to start any program while one `NAME=value` is longer than this.
const VARIABLE_LIMIT: usize = 128 * 1024 - 1;

const USUAL_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];

/// An environment with its activation, if it has one, taken out.
#[derive(Clone, Debug)]
pub struct Transition<'a> {
    inherited: &'a Env,
    pub base: Env,
    pub previous: State,
    /// Variables that stay as the user has set them since the activation.
    pub kept: Vec<VarName>,
}

impl<'a> Transition<'a> {
    pub fn new(inherited: &'a Env) -> Result<Self> {
        let previous = State::of(inherited);
        let mut base = inherited.clone();
        base.put(STATE_VARIABLE, None);
        let kept = match &previous {
            State::Active(undo) => undo.revert(&mut base),
            State::Inactive | State::Damaged(_) => Vec::new(),
            State::Newer(format) => {
                return Err(Error::new(format!("{} is in format {format}, from a newer rocmenv", STATE_VARIABLE))
                    .hint("run `deactivate` with the rocmenv that activated this shell, or start a new shell"));
            }
        };
        Ok(Self { inherited, base, previous, kept })
    }

    pub fn deactivate(&self) -> Changes {
        self.inherited.changes_to(&self.base)
    }

    /// `is_foreign` says whether a path lies in a stack other than the plan's.
    pub fn activate(&self, plan: &Plan, is_foreign: &dyn Fn(&Path) -> bool) -> Result<Changes> {
        let mut env = self.base.clone();
        let mut undo = Undo::new(plan, &self.base);
        for (name, step) in &plan.steps {
            let old = self.base.get(name.as_str());
            let replace = |new: Option<&_>| {
                let record = Record::Value { old: old.map(Text::of), new: new.map(Fingerprint::of) };
                (old != new).then(|| (new.map(ToOwned::to_owned), record))
            };
            let edit = match &step.action {
                Action::Set(value) => replace(Some(value)),
                Action::Unset => replace(None),
                // With no PATH, programs are looked for in the usual folders. A new one must not hide them.
                Action::Paths(list) if old.is_none() && name.as_str() == "PATH" && step.action.writes() => {
                    let back = list.back.iter().cloned().chain(USUAL_PATH.map(Into::into)).collect();
                    let list = PathList { back, ..list.clone() };
                    PathEdit::apply(old, &list, is_foreign).map(|(new, e)| (new, Record::Paths(e)))
                }
                Action::Paths(list) => PathEdit::apply(old, list, is_foreign).map(|(new, e)| (new, Record::Paths(e))),
                Action::Flags(list) => {
                    FlagEdit::apply(old, list, &plan.moved_flags, is_foreign).map(|(new, e)| (new, Record::Flags(e)))
                }
            };
            if let Some((new, record)) = edit {
                env.put(name.as_str(), new);
                undo.variables.insert(name.clone(), record);
            }
        }
        env.put(STATE_VARIABLE, Some(undo.encode()));

        // Values that are already right are repeated, so that saved output is complete.
        let mut changes = self.inherited.changes_to(&env);
        let written = plan.steps.iter().filter(|(_, step)| step.action.writes()).map(|(name, _)| name);
        for name in written.chain([&state_name()]) {
            changes.insert(name.clone(), env.get(name.as_str()).map(Into::into));
        }
        refuse_oversized(&changes)?;
        Ok(changes)
    }
}

pub(super) fn refuse_oversized(changes: &Changes) -> Result<()> {
    for (name, value) in changes {
        if value.as_ref().is_some_and(|value| name.as_str().len() + value.len() >= VARIABLE_LIMIT) {
            return Err(Error::new(format!("{name} would pass Linux's limit of 128 KiB for one variable"))
                .hint("shorten or unset the longest of the variables that `rocmenv show` lists"));
        }
    }
    Ok(())
}

fn state_name() -> VarName {
    STATE_VARIABLE.to_owned().try_into().expect("it is a name")
}
