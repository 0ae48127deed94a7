//! Multiplies matrices with the stack's rocBLAS, which proves that its kernels fit the GPU.

use super::Tools;
use crate::emulation::Gpu;
use crate::evidence::gpu::tables::Tables;
use crate::evidence::stack::libraries::{self, Library};
use crate::selftest::device::RunsOn;
use crate::selftest::process::Finished;
use crate::selftest::report::{Outcome, StageResult};
use crate::stack::target::Target;

/// As `programs/rocblas.hip` names them.
const FUNCTIONS: [&str; 2] = ["rocblas_sgemm", "rocblas_dgemm"];

pub fn multiply(tools: Tools) -> StageResult<Outcome> {
    let setup = tools.setup;
    let mut layouts = Tables::load(setup.settings)?.libraries;
    layouts.retain(|layout| layout.file == "librocblas");
    let library = libraries::of_stack(setup.stack(), &layouts, &setup.env).into_iter().next();
    let library = library.ok_or_else(|| Outcome::skipped("the stack has no rocBLAS"))?;
    let emulated = match tools.device()? {
        RunsOn::Gpus(_) => vec![None],
        RunsOn::Emulator => emulated_targets(tools, &library)?.into_iter().map(Some).collect(),
    };

    let (mut places, mut findings) = (Vec::new(), Vec::new());
    for target in &emulated {
        let mut probe = tools.build_to_run("rocblas", &["dl"], target.as_ref())?;
        probe.command.arg(&library.path);
        let finished = probe.succeed(setup)?;
        if let Some(detail) = wrong_result(&finished) {
            return Err(Outcome { detail: format!("{detail}, on {}", probe.place), ..setup.failure(&finished) });
        }
        findings = tools.foreign_libraries(&finished);
        places.push(probe.place);
    }
    Ok(Outcome::passed(format!("sgemm and dgemm were right on {}", places.join(" and "))).with(findings))
}

/// A rocBLAS that was built for other GPUs is at fault only if the site named this one.
fn emulated_targets(tools: Tools, library: &Library) -> StageResult<Vec<Target>> {
    let is_wanted = |gpu: &Gpu| {
        let is_built_for = tools.targets.iter().any(|target| Gpu::running(target) == Some(*gpu));
        is_built_for && (tools.are_targets_chosen || !library.lacks(&gpu.target()))
    };
    let gpus = Gpu::ALL.into_iter().filter(is_wanted);
    let targets = Vec::from_iter(gpus.filter_map(|gpu| gpu.name().parse().ok()));
    if targets.is_empty() {
        return Err(Outcome::skipped("none of the GPUs that this rocBLAS is to serve is emulated"));
    }
    Ok(targets)
}

fn wrong_result(finished: &Finished) -> Option<String> {
    let output = finished.output();
    FUNCTIONS.iter().find_map(|function| match output.lines().find(|line| line.starts_with(function)) {
        Some(line) if line.contains(": 0 of ") => None,
        Some(line) => Some(line.to_owned()),
        None => Some(format!("{function} gave no result")),
    })
}
