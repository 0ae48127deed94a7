//! What a site says about its stacks: which are hidden or retired, and what else they need.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::rule::Variable;
use crate::stack::request::Request;
use crate::stack::target::Target;
use crate::stack::{SitePolicy, Template};

/// A `[[policy]]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    /// Every stack that this matches, so `"5"` covers all of 5.x.
    pub stack: Request,
    hidden: Option<bool>,
    retired: Option<String>,
    arch: Option<Vec<Target>>,
    #[serde(default)]
    variables: BTreeMap<Variable, Template>,
}

impl Policy {
    /// Later policies override earlier ones.
    pub fn sum<'a>(policies: impl Iterator<Item = &'a Self>) -> SitePolicy {
        let mut sum = SitePolicy::default();
        for policy in policies {
            sum.hidden = policy.hidden.unwrap_or(sum.hidden);
            sum.retired = policy.retired.clone().or(sum.retired);
            sum.arch = policy.arch.clone().or(sum.arch);
            sum.variables.extend(policy.variables.iter().map(|(name, value)| (name.0.clone(), value.clone())));
        }
        sum
    }
}
