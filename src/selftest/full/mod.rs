//! The stages that `--full` adds. They do not depend on one another, so they run at once.

mod cmake;
mod libraries;
mod on_device;
mod printf;
mod probes;
mod rocblas;

use std::time::Instant;

use super::build::Compiler;
use super::device::RunsOn;
use super::process::threads;
use super::recorder::Recorder;
use super::report::{Outcome, StageName, StageResult};
use super::setup::Setup;
use crate::stack::target::Target;

/// A compiler that is known to work, and what to build for.
#[derive(Clone, Copy)]
struct Tools<'a> {
    setup: &'a Setup<'a>,
    compiler: &'a Compiler,
    targets: &'a [Target],
    /// They were asked for, and are no guess at what the site has.
    are_targets_chosen: bool,
    /// The one of them that is enough for a stage that runs no kernel.
    target: &'a Target,
    runs_on: Option<&'a RunsOn>,
}

pub fn perform(
    setup: &Setup,
    compiler: Option<&Compiler>,
    targets: &[Target],
    are_targets_chosen: bool,
    runs_on: Option<&RunsOn>,
    recorder: &mut Recorder,
) {
    let tools = compiler.zip(targets.last()).map(|(compiler, target)| Tools {
        setup,
        compiler,
        targets,
        are_targets_chosen,
        target,
        runs_on,
    });
    let tools = || tools.ok_or_else(|| Outcome::skipped("the compiler does not work"));
    let stage = |name| -> StageResult<Outcome> {
        match name {
            StageName::Hiprtc => probes::hiprtc(tools()?),
            StageName::CmakePackage => cmake::package(tools()?),
            StageName::CmakeLanguage => cmake::language(tools()?),
            StageName::Roctx => probes::roctx(tools()?),
            StageName::Opencl => probes::opencl(tools()?),
            StageName::Printf => printf::from_kernel(tools()?),
            StageName::Rocblas => rocblas::multiply(tools()?),
            _ => Ok(libraries::resolve_all(setup)),
        }
    };
    let start = Instant::now();
    let timed = |name: &StageName| (stage(*name), start.elapsed());
    threads::for_each(&StageName::FULL, timed, |name, (outcome, took)| recorder.record_timed(*name, outcome, took));
}
