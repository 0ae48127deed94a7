//! Profiles: the rules that turn components into variables, as data.

use std::collections::BTreeSet;

use serde::Deserialize;

pub use super::rule::{Condition, Effect, GeneratedFile, Group, Rule, Variable};
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::settings::document::{self, Found};
use crate::settings::{Additions, Settings};

/// Applies to every activation, before the profiles that were asked for.
const DEFAULT: &str = "default";

/// The name and text of a file of `profiles/`, which `build.rs` has turned into JSON.
macro_rules! built_in {
    ($name:literal) => {
        ($name, include_str!(concat!(env!("OUT_DIR"), "/", $name, ".json")))
    };
}

const BUILT_IN: &[(&str, &str)] = &[
    built_in!("default"),
    built_in!("bundled-runtime"),
    built_in!("clang"),
    built_in!("cray"),
    built_in!("ld-library-path"),
    built_in!("no-ld-library-path"),
];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    #[serde(skip)]
    pub name: String,
    #[serde(default)]
    pub description: String,
    /// Profiles that apply after this one.
    #[serde(default)]
    includes: Vec<String>,
    #[serde(default, rename = "rule")]
    pub rules: Vec<Rule>,
    #[serde(default, rename = "module")]
    pub modules: Vec<Additions>,
    /// About folders that could not be searched for it.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// The default profile, then the settings' profiles, then those in `requested`.
pub fn load(settings: &Settings, requested: &[String]) -> Result<Vec<Profile>> {
    load_with(&[], settings, requested)
}

/// As [`load`]. The `automatic` profiles follow the default one, so that those that people chose outrank them.
pub fn load_with(automatic: &[&str], settings: &Settings, requested: &[String]) -> Result<Vec<Profile>> {
    let asked = automatic
        .iter()
        .map(|&name| name.to_owned())
        .chain(settings.profiles.iter().flatten().chain(requested).cloned());
    let mut waiting: Vec<String> = [DEFAULT.to_owned()].into_iter().chain(asked).rev().collect();
    let (mut seen, mut profiles) = (BTreeSet::new(), Vec::new());
    while let Some(name) = waiting.pop() {
        if seen.insert(name.clone()) {
            let profile = find(&name, settings)?;
            waiting.extend(profile.includes.iter().rev().cloned());
            profiles.push(Profile { name, ..profile });
        }
    }
    Ok(profiles)
}

pub fn names(settings: &Settings) -> BTreeSet<String> {
    let files = settings.profile_dirs().flat_map(|folder| files::names(&folder));
    let own = files.filter_map(|file| Some(file.to_str()?.strip_suffix(".toml")?.to_owned()));
    BUILT_IN.iter().map(|(name, _)| (*name).to_owned()).chain(own).collect()
}

fn find(name: &str, settings: &Settings) -> Result<Profile> {
    let file_name = format!("{name}.toml");
    let mut warnings = Vec::new();
    let folders = if name.contains('/') { Vec::new() } else { settings.profile_dirs().collect() };
    for folder in folders {
        match document::look_for(folder.parent().unwrap_or(&folder), &folder.join(&file_name))? {
            Found::Planted(planted) => warnings.push(planted.to_string()),
            Found::File(profile) => return Ok(Profile { warnings, ..profile }),
            // The settings have reported a closed folder further up.
            Found::ClosedFolder if folder.symlink_metadata().is_ok() => {
                warnings.push(format!("cannot look into {}, so the profiles in it do not apply", folder.display()));
            }
            Found::ClosedFolder | Found::Nothing => {}
        }
    }
    match BUILT_IN.iter().find(|(built_in, _)| *built_in == name) {
        Some((_, json)) => {
            Ok(Profile { warnings, ..serde_json::from_str(json).expect("the tests load every built-in profile") })
        }
        None => {
            let known = Vec::from_iter(names(settings)).join(", ");
            Err(Error::new(format!("there is no profile named `{name}`"))
                .hint(format!("the profiles are {known}; your own go into `profiles/` beside config.toml")))
        }
    }
}
