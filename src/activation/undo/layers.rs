//! An automatic activation lies on top of one by hand, so that leaving the project brings that back exactly.

use std::ffi::OsStr;

use super::fingerprint::Fingerprint;
use super::flags::FlagEdit;
use super::pathlist::PathEdit;
use super::transition::refuse_oversized;
use super::{Displaced, Record, State, Undo};
use crate::base::env::{Env, STATE_VARIABLE};
use crate::base::error::Result;
use crate::base::escaped::Text;

/// `env` without its automatic activation, if it has one.
pub fn lift(env: &Env) -> Env {
    let mut lifted = env.clone();
    match State::of(env).active().filter(|undo| undo.is_automatic) {
        None => {}
        // The module that has come or gone would be mixed with the stack beneath.
        Some(undo) if undo.changed_modules(env).is_some() => {
            undo.revert(&mut lifted);
            lifted.put(STATE_VARIABLE, None);
        }
        Some(undo) => {
            undo.revert_top(&mut lifted);
            lifted.put(STATE_VARIABLE, undo.beneath.map(|beneath| beneath.encode()));
        }
    }
    lifted
}

/// Marks the activation that turned `before` into `after` as automatic, so that [`lift`] returns to `before`.
pub fn lay(before: &Env, mut after: Env) -> Result<Env> {
    let Some(mut undo) = State::of(&after).active() else { return Ok(after) };
    undo.is_automatic = true;
    if let Some(beneath) = State::of(before).active() {
        let mut changed = before.changes_to(&after);
        changed.remove(STATE_VARIABLE);
        let records = changed.into_iter().map(|(name, new)| {
            let like = undo.variables.get(&name).or(beneath.variables.get(&name));
            let record = between(before.get(name.as_str()), new.as_deref(), like);
            (name, record)
        });
        undo = Undo { variables: records.collect(), beneath: Some(Box::new(beneath)), ..undo.clone() };
    }
    after.put(STATE_VARIABLE, Some(undo.encode()));
    refuse_oversized(&before.changes_to(&after))?;
    Ok(after)
}

/// A record of the same kind as `like`, unless only the whole value gives an exact way back.
fn between(old: Option<&OsStr>, new: Option<&OsStr>, like: Option<&Record>) -> Record {
    let whole = Record::Value { old: old.map(Text::of), new: new.map(Fingerprint::of) };
    match like {
        Some(Record::Paths(_)) => {
            let edit = PathEdit::between(old, new);
            if edit.revert(new, Displaced::Return).as_deref() == old { Record::Paths(edit) } else { whole }
        }
        Some(Record::Flags(_)) => Record::Flags(FlagEdit::between(old, new)),
        Some(Record::Value { .. }) | None => whole,
    }
}
