//! A virtual environment's `deactivate` puts back the PATH that it found, whatever has changed since.

use std::ffi::{OsStr, OsString};

use super::undo::transition::Transition;
use crate::base::env::{Changes, Env, entries, join};

/// The PATH that it should put back once `changes` are made, if they change PATH inside a virtual environment.
pub fn path_to_return_to(env: &Env, changes: &Changes) -> Option<OsString> {
    let (own, new) = (env.path("VIRTUAL_ENV")?.join("bin"), changes.get("PATH")?.as_deref());
    let base = Transition::new(env).ok()?.base;
    let users = entries(base.get("PATH"));
    // Its own folder, and what the user has put in front of that, go with it.
    let leaving = &users[..=users.iter().position(|entry| *entry == own)?];
    let mut path: Vec<&OsStr> = entries(new);
    for entry in leaving {
        path.iter().position(|other| other == entry).map(|index| path.remove(index));
    }
    Some(join(&path, ":"))
}
