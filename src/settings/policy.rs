//! What a site says about its stacks: which are hidden or retired, and what else they need.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::profile::{Template, Variable};
use crate::request::Request;

/// A `[[policy]]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    /// Every stack that this matches, so `"5"` covers all of 5.x.
    pub stack: Request,
    hidden: Option<bool>,
    retired: Option<String>,
    #[serde(default)]
    variables: BTreeMap<Variable, Template>,
}

/// The sum of the policies that match one stack.
#[derive(Clone, Debug, Default)]
pub struct Standing {
    pub hidden: bool,
    /// The site's message to those who still use it.
    pub retired: Option<String>,
    pub variables: BTreeMap<Variable, Template>,
}

impl Standing {
    /// Later policies override earlier ones.
    pub fn under<'a>(policies: impl Iterator<Item = &'a Policy>) -> Self {
        let mut standing = Self::default();
        for policy in policies {
            standing.hidden = policy.hidden.unwrap_or(standing.hidden);
            standing.retired = policy.retired.clone().or(standing.retired);
            standing.variables.extend(policy.variables.clone());
        }
        standing
    }
}
