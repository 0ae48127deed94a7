//! The record of an activation, kept in one variable of the shell that it changed.
//!
//! Shells outlive upgrades: every later release must read what this one writes.

mod fingerprint;
mod flags;
pub mod layers;
pub mod modules;
mod pathlist;
pub mod transition;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::catalogue::{self, Content};
use super::plan::Plan;
use crate::base::env::{Env, STATE_VARIABLE, VarName};
use crate::base::escaped::Text;
use crate::settings::Options;
use fingerprint::Fingerprint;
use flags::FlagEdit;
use modules::Modules;
use pathlist::PathEdit;

const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Undo {
    format: u32,
    /// The active stack's id.
    pub stack: String,
    root: Text,
    /// Release 0.1 recorded none.
    #[serde(default, skip_serializing_if = "Options::is_empty")]
    pub options: Options,
    /// Nor these.
    #[serde(default)]
    modules: Option<Modules>,
    variables: BTreeMap<VarName, Record>,
    /// The shell made this activation itself, on entering a pinned folder.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_automatic: bool,
    /// The activation that an automatic one found. `variables` then lead back to that, and not to a shell with none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    beneath: Option<Box<Undo>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Record {
    Value { old: Option<Text>, new: Option<Fingerprint> },
    Paths(PathEdit),
    Flags(FlagEdit),
}

/// What an undo does with the other stack's values that the activation displaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Displaced {
    Return,
    /// Their module has been unloaded since, or another has been loaded, and would be mixed with them.
    StayOut,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    Inactive,
    Active(Box<Undo>),
    /// Cut or altered on its way, for the reason given.
    Damaged(String),
    /// Written by a later release, in this format.
    Newer(u32),
}

impl State {
    pub fn of(env: &Env) -> Self {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }

        let Some(value) = env.get(STATE_VARIABLE).filter(|value| !value.is_empty()) else { return Self::Inactive };
        match serde_json::from_slice(value.as_bytes()) {
            Ok(Header { format }) if format > FORMAT => Self::Newer(format),
            _ => serde_json::from_slice(value.as_bytes()).map_or_else(|e| Self::Damaged(e.to_string()), Self::Active),
        }
    }

    pub fn active(self) -> Option<Undo> {
        if let Self::Active(undo) = self { Some(*undo) } else { None }
    }
}

impl Undo {
    fn new(plan: &Plan, env: &Env) -> Self {
        let (stack, root, options) = (plan.stack.clone(), Text::of(&plan.root), plan.options.clone());
        let modules = Some(Modules::of(env, plan.module_name.as_deref()));
        Self {
            format: FORMAT,
            stack,
            root,
            options,
            modules,
            variables: BTreeMap::new(),
            is_automatic: false,
            beneath: None,
        }
    }

    pub fn root(&self) -> &Path {
        Path::new(&self.root.0)
    }

    fn encode(&self) -> OsString {
        serde_json::to_string(self).expect("the record holds only strings and numbers").into()
    }

    /// The ROCm modules in `env`, if they are not those that the activation found.
    pub fn changed_modules(&self, env: &Env) -> Option<Modules> {
        self.modules.as_ref()?.changed_in(env)
    }

    /// The variables that choose the stack, and have lost what the activation gave them.
    pub fn broken_in(&self, env: &Env) -> Vec<&str> {
        let is_broken = |name: &str, record: &Record| match (record, catalogue::find(name).map(|entry| entry.content)) {
            (Record::Value { new, .. }, Some(Content::Place { is_vital: true, .. })) => {
                env.get(name).map(Fingerprint::of) != *new
            }
            (Record::Paths(edit), _) => !edit.is_in(env.get(name)),
            _ => false,
        };
        let broken = self.variables.iter().filter(|(name, record)| is_broken(name.as_str(), record));
        broken.map(|(name, _)| name.as_str()).collect()
    }

    /// Takes the activation out of `env`, and any beneath it. Returns the variables left as the user has since set them.
    fn revert(&self, env: &mut Env) -> Vec<VarName> {
        let mut kept = self.revert_top(env);
        kept.extend(self.beneath.iter().flat_map(|beneath| beneath.revert(env)));
        kept.sort();
        kept.dedup();
        kept
    }

    fn revert_top(&self, env: &mut Env) -> Vec<VarName> {
        let modules = self.changed_modules(env);
        let displaced = if modules.is_some() { Displaced::StayOut } else { Displaced::Return };
        let mut kept = Vec::new();
        for (name, record) in &self.variables {
            let current = env.get(name.as_str());
            let restored = match record {
                Record::Value { .. } if modules.as_ref().is_some_and(|now| now.own(name)) => {
                    continue;
                }
                Record::Value { old, new } if current.map(Fingerprint::of) == *new => {
                    let was_a_modules = self.modules.as_ref().is_some_and(|then| then.own(name));
                    let is_a_stacks = |old: &OsString| was_a_modules || Path::new(old).is_absolute();
                    let may_return = |old: &OsString| displaced == Displaced::Return || !is_a_stacks(old);
                    old.clone().map(|old| old.0).filter(may_return)
                }
                Record::Value { .. } => {
                    kept.extend(current.map(|_| name.clone()));
                    continue;
                }
                Record::Paths(edit) => edit.revert(current, displaced),
                // The module has put its own flags in their place, and some words are the same.
                Record::Flags(edit) if modules.is_some() && !edit.is_in(current) => continue,
                Record::Flags(edit) => edit.revert(current, displaced),
            };
            env.put(name.as_str(), restored);
        }
        kept
    }
}
