//! An activation among ROCm modules. A module that comes or goes changes what there is to return to.

use serde::{Deserialize, Serialize};

use crate::base::env::{Env, VarName};
use crate::base::escaped::Text;

const USUAL_NAME: &str = "rocm";

/// Lists the variables that one of rocmenv's modules has set, and has no earlier value to give back to.
/// Commas separate them, since Lmod 9 turns colons into spaces in fish.
const THEIR_OWN: &str = "__ROCMENV_UNSAVED";

/// The ROCm modules of a shell at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Modules {
    /// What the site calls them, besides the usual name.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    loaded: Vec<Text>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    variables: Vec<Text>,
}

impl Modules {
    pub fn of(env: &Env, name: Option<&str>) -> Self {
        let is_rocms = |part: &std::ffi::OsStr| part == USUAL_NAME || name.is_some_and(|name| part == name);
        let loaded = env.paths("LOADEDMODULES").filter(|module| module.iter().next().is_some_and(is_rocms));
        Self {
            name: name.filter(|name| *name != USUAL_NAME).map(Into::into),
            loaded: loaded.map(Text::of).collect(),
            variables: env
                .get(THEIR_OWN)
                .iter()
                .flat_map(|list| list.to_str())
                .flat_map(|list| list.split([':', ',']))
                .map(Text::of)
                .collect(),
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.loaded.iter().map(|module| module.0.display().to_string()).collect()
    }

    /// Those that `env` has now, if they are others.
    pub fn changed_in(&self, env: &Env) -> Option<Self> {
        Some(Self::of(env, self.name.as_deref())).filter(|now| now.loaded != self.loaded)
    }

    /// Whether the value of `variable` is one of these modules' own, and so goes when that is unloaded.
    pub fn own(&self, variable: &VarName) -> bool {
        self.variables.iter().any(|name| name.0 == variable.as_str())
    }
}
