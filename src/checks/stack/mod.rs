//! Faults in a stack's own files.

mod damage;
pub mod libraries;

use super::{Evidence, Finding};

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    [damage::check(evidence), libraries::check(evidence)].concat()
}
