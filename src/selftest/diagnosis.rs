//! Where the selftest asks the engine in `checks` for causes.

use super::bench::Bench;
use crate::checks::Finding;

/// What is wrong with the environment under test, before anything is run in it.
pub fn of_environment(_bench: &Bench) -> Vec<Finding> {
    Vec::new()
}

/// The causes that a failed command's output points to.
pub fn of_output(_bench: &Bench, _output: &str) -> Vec<Finding> {
    Vec::new()
}
