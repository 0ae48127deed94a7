//! A shell that follows `.rocm-version`. Its hook calls here whenever the pins above its folder have changed.

use std::path::PathBuf;

use super::apply::Activation;
use super::undo::{State, layers};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::host::Host;
use crate::discover::select::{self, Selection};
use crate::settings::pin::{self, Pin};
use crate::settings::{Options, Settings};

/// The pin that the shell saw last. It is exported, so that a shell inside this one lets an activation by hand stand.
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
pub fn follow(host: &Host) -> Followed {
    let mut warnings = Vec::new();
    let file = host.working_dir.as_deref().and_then(|folder| pin::nearest_file(folder, &mut warnings));
    let is_by_hand = State::of(&host.env).active().is_some_and(|undo| !undo.is_automatic);
    if is_by_hand && file.as_deref() == host.env.path(PROJECT) {
        return Followed { env: host.env.clone(), entered: None, warnings };
    }
    let mut outside = layers::lift(&host.env);
    outside.put(PROJECT, file.clone().map(Into::into));
    let (env, entered) = match file.map(|file| enter(file, &Host { env: outside.clone(), ..host.clone() })) {
        None => (outside, None),
        Some(Err(error)) => (outside, Some(Err(error))),
        // As in a new shell that has inherited the activation.
        Some(Ok((env, _))) if env == host.env => (env, None),
        Some(Ok((env, entered))) => (env, Some(Ok(entered))),
    };
    Followed { env, entered, warnings }
}

fn enter(file: PathBuf, host: &Host) -> Result<(Env, Entered)> {
    let settings = Settings::load(host)?;
    let selection = select::choose_by(Some(Pin::read(&file)?), host, &settings)?;
    let activation = Activation::for_user(&selection, &Options::default(), host, &settings)?;
    let env = layers::lay(&host.env, host.env.with(&activation.changes))?;
    Ok((env, Entered { selection, settings, activation }))
}
