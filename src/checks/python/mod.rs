//! `python`: the environment's frameworks do not fit the GPU, each other, or the runtime that they would load.

mod builds;
mod runtime;

use super::{Evidence, Finding};

pub use runtime::needing;

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    let Some(python) = &evidence.python else { return Vec::new() };
    [builds::check(evidence, python), runtime::check(evidence, python)].concat()
}

/// What is worth saying only once something has failed.
pub fn doubts(evidence: &Evidence) -> Vec<Finding> {
    let Some(python) = &evidence.python else { return Vec::new() };
    let on_another_runtime =
        || python.in_question(evidence).into_iter().find_map(|package| runtime::on_another_release(evidence, package));
    Vec::from_iter(runtime::other_than_the_stack(evidence, python).or_else(on_another_runtime))
}
