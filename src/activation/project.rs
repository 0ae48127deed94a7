//! A shell that follows `.rocm-version`. Its hook calls here whenever the pins above its folder have changed.

use std::path::{Path, PathBuf};

use super::apply::Activation;
use super::undo::{State, layers};
use crate::base::env::{Env, STATE_VARIABLE};
use crate::base::error::Result;
use crate::base::files;
use crate::base::host::Host;
use crate::discover::select::{self, Selection};
use crate::settings::pin::{self, Pin};
use crate::settings::{Options, Settings};

/// The pin that the shell took up last. It is exported, so that a shell inside this one lets an activation by hand stand.
const PROJECT: &str = "ROCMENV_PIN";

pub struct Followed {
    pub env: Env,
    /// `None` unless the shell takes up a pin.
    pub entered: Option<Result<Entered>>,
    pub warnings: Vec<String>,
}

pub struct Entered {
    pub selection: Selection,
    pub settings: Settings,
    pub activation: Activation,
}

/// What the shell should hold in its folder. A pin that nothing satisfies leaves it as it is outside any project.
pub fn follow(host: &Host, new_shell: Option<u32>) -> Followed {
    let mut warnings = Vec::new();
    let file = host.working_dir.as_deref().and_then(|folder| pin::nearest_file(folder, &mut warnings));
    // A deactivation by hand counts too.
    let is_by_hand = State::of(&host.env).active().is_none_or(|undo| !undo.is_automatic);
    let is_same_project = file.as_deref() == host.env.path(PROJECT);
    if is_by_hand && is_same_project && new_shell.is_none_or(|shell| has_inherited_activation(shell, &host.env)) {
        return Followed { env: host.env.clone(), entered: None, warnings };
    }
    let mut outside = layers::lift(&host.env);
    outside.put(PROJECT, file.clone().map(Into::into));
    let (env, entered) = match file.map(|file| enter(file, &Host { env: outside.clone(), ..host.clone() })) {
        None => (outside, None),
        Some(Err(error)) => {
            outside.put(PROJECT, None);
            (outside, Some(Err(error)))
        }
        // As in a new shell that has inherited the activation, or after entering a venv.
        Some(Ok((env, _))) if is_same_project && is_as_good(&host.env, &env) => (host.env.clone(), None),
        Some(Ok((env, entered))) => (env, Some(Ok(entered))),
    };
    Followed { env, entered, warnings }
}

/// An activation by hand. One that only repeats the project's, as a repair does, still ends with the project.
pub fn activate(selection: &Selection, typed: &Options, host: &Host, settings: &Settings) -> Result<Activation> {
    let automatic = State::of(&host.env).active().filter(|undo| undo.is_automatic);
    if !automatic.is_some_and(|undo| undo.root() == selection.stack.root && undo.options == selection.options(typed)) {
        return Activation::for_user(selection, typed, host, settings);
    }
    let outside = Host { env: layers::lift(&host.env), ..host.clone() };
    let activation = Activation::for_user(selection, typed, &outside, settings)?;
    let env = layers::lay(&outside.env, outside.env.with(&activation.changes))?;
    Ok(Activation { changes: host.env.changes_to(&env), ..activation })
}

fn enter(file: PathBuf, host: &Host) -> Result<(Env, Entered)> {
    let settings = Settings::load(host)?;
    let selection = select::choose_by(Some(Pin::read(&file)?), host, &settings)?;
    let activation = Activation::for_user(&selection, &Options::default(), host, &settings)?;
    let env = layers::lay(&host.env, host.env.with(&activation.changes))?;
    Ok((env, Entered { selection, settings, activation }))
}

/// Whether activating again would only reorder the search paths.
fn is_as_good(present: &Env, new: &Env) -> bool {
    let options = |env| State::of(env).active().filter(|undo| undo.is_automatic).map(|undo| undo.options);
    let mut changes = present.changes_to(new);
    changes.remove(STATE_VARIABLE);
    options(present) == options(new) && changes.iter().all(|(name, new)| present.has_entries_of(name, new.as_deref()))
}

/// One that the startup file made is only a default, which a pin outranks.
fn has_inherited_activation(shell: u32, env: &Env) -> bool {
    let at_start = files::read(Path::new(&format!("/proc/{shell}/environ")), 16 << 20).unwrap_or_default();
    let state =
        [STATE_VARIABLE.as_bytes(), b"=", env.get(STATE_VARIABLE).unwrap_or_default().as_encoded_bytes()].concat();
    at_start.split(|&byte| byte == 0).any(|variable| variable == state)
}
