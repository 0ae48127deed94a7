//! Where the selftest asks the engine in `checks` for causes.

use super::bench::Bench;
use crate::binary::loader::Resolution;
use crate::checks::{Examination, Finding};

/// What is wrong with the environment under test, before anything is run in it.
pub fn of_environment(bench: &Bench) -> Vec<Finding> {
    examine(bench).environment()
}

/// The causes that a failed command's output points to.
pub fn of_output(bench: &Bench, output: &str) -> Vec<Finding> {
    examine(bench).output(output.as_bytes())
}

/// What would keep these processes from starting.
pub fn of_loading(bench: &Bench, processes: &[Resolution]) -> Vec<Finding> {
    examine(bench).loading(processes)
}

pub fn examine<'a>(bench: &'a Bench) -> Examination<'a> {
    Examination::new(&bench.env, Some(bench.stack()), &bench.selection.inventory, bench.host, bench.settings)
}
