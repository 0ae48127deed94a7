//! Users' programs on the emulated GPU. Their sources are in `programs/`.

mod answers;
mod checks;
mod command;
mod finding;
mod frameworks;
mod numbers;
mod runtime;

use std::path::Path;

use crate::support::{Run, Sandbox};

const NOBODY: u32 = 65534;

/// Runs a script beside the programs' sources, with the distribution's stack of a root of the lab, or else this machine's.
fn with_programs(root: Option<&str>, script: &str) -> Run {
    let sandbox = if root.is_some() { Sandbox::new() } else { Sandbox::with_real_stacks(&[]) };
    let programs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/emulation/programs");
    Run::of(sandbox.command("cp").arg("-r").arg(programs.join(".")).arg(sandbox.path("home"))).ok();
    let script = format!("cd; {script}");
    match root {
        Some(root) => sandbox.bash_in(root, NOBODY, &script),
        None => sandbox.bash(&script),
    }
}
