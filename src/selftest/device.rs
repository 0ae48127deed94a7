//! Where the kernel is to run, and so which targets to build.

use clap::ValueEnum;

use super::cause::Cause;
use super::diagnosis;
use super::report::{Outcome, StageResult};
use super::setup::Setup;
use crate::base::error::Error;
use crate::checks::{Finding, Kind, Rule};
use crate::emulation;
use crate::evidence::gpu::{Availability, Node, masks};
use crate::stack::Stack;
use crate::stack::target::Target;

/// MI100, MI200, MI300 and MI350, each with the first clang to know it. Bitcode is often newer than its clang.
const DATA_CENTRE_TARGETS: [(&str, u32); 4] = [("gfx908", 9), ("gfx90a", 13), ("gfx942", 17), ("gfx950", 20)];
const OR_EMULATE: &str = "`--device emulated` tests the stack without a GPU";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Device {
    /// The node's AMD GPUs if it has any, else the emulator; with a launcher, the same as `gpu`
    #[default]
    Auto,
    /// The node's AMD GPUs; having none is a failure
    Gpu,
    /// An emulated GPU
    Emulated,
    /// Build and inspect only
    None,
}

#[derive(Clone, Debug)]
pub enum RunsOn {
    /// The target of each visible GPU, where it is known. Empty if they cannot be listed, as under WSL.
    Gpus(Vec<Option<Target>>),
    Emulator,
}

impl RunsOn {
    pub const UNLISTED_GPUS: Self = Self::Gpus(Vec::new());

    /// `node` is `None` behind a launcher. `Err` is the outcome of the run stage.
    pub fn choose(device: Device, setup: &Setup, node: Option<&Node>) -> StageResult<Self> {
        match (device, node) {
            (Device::None, _) => Err(Outcome::skipped("--device none was given")),
            (Device::Emulated, _) => Ok(Self::Emulator),
            (_, None) => Ok(Self::UNLISTED_GPUS),
            (_, Some(node)) => Self::on(node, device, setup, "run on a GPU node, as with `--launcher 'srun --gpus=1'`"),
        }
    }

    /// On a node that a launcher has reached.
    pub fn choose_when_launched(is_emulated: bool, setup: &Setup, node: &Node) -> StageResult<Self> {
        let fix = "have the launcher choose nodes with GPUs, or read `dmesg` on this one if it should have some";
        if is_emulated { Ok(Self::Emulator) } else { Self::on(node, Device::Gpu, setup, fix) }
    }

    fn on(node: &Node, device: Device, setup: &Setup, fix_for_no_gpu: &str) -> StageResult<Self> {
        let no_access = |message: &str, fix: &str| {
            Outcome::from(Finding::error(Rule::UnusableDevice, message, format!("{fix}; {OR_EMULATE}")))
        };
        match node.availability() {
            Availability::NoGpu | Availability::Wsl if device == Device::Auto => Ok(Self::Emulator),
            Availability::Wsl => Ok(Self::UNLISTED_GPUS),
            Availability::NoGpu => Err(no_access("this node has no AMD GPU", fix_for_no_gpu)),
            Availability::Withheld => Err(no_access(
                "this node has AMD GPUs, but none is given to this job or container",
                "ask the scheduler for a GPU",
            )
            .because(Cause::Setup)),
            Availability::Unusable(cause) => {
                let error = Error::from(cause);
                Err(no_access(&error.message, &error.hint.unwrap_or_default()))
            }
            Availability::Usable(_) => Ok(Self::Gpus(visible_targets(setup, node)?)),
        }
    }
}

/// The GPU that the emulator plays for a site with these targets.
pub fn emulated_target(targets: &[Target]) -> Target {
    emulation::gpu_for(targets).name().parse().expect("an emulated GPU is named by its target")
}

/// Those asked for, else the node's, else the common ones that the stack can build.
pub fn targets(asked: &[Target], runs_on: Option<&RunsOn>, stack: &Stack) -> Vec<Target> {
    let mut targets = asked.to_vec();
    if targets.is_empty()
        && let Some(RunsOn::Gpus(gpus)) = runs_on
    {
        targets.extend(gpus.iter().flatten().cloned());
    }
    if targets.is_empty() {
        targets = stack.buildable_targets();
        targets.retain(|target| is_common(target, stack));
    }
    if targets.is_empty() {
        targets.push(emulated_target(&[]));
    }
    targets.sort();
    targets.dedup();
    targets
}

/// Whether every whole stack with this clang can build for it.
pub fn is_common(target: &Target, stack: &Stack) -> bool {
    let clang = stack.clang_major().unwrap_or(u32::MAX);
    DATA_CENTRE_TARGETS.iter().any(|&(name, since)| target.processor() == name && clang >= since)
}

fn visible_targets(setup: &Setup, node: &Node) -> StageResult<Vec<Option<Target>>> {
    let visible = diagnosis::visible_gpus(setup, node);
    if visible.is_empty() {
        let causes = diagnosis::of_devices(setup, node);
        let mask = causes.iter().find(|finding| finding.kind == Kind::DeviceMask);
        return Err(Outcome::failed(mask.map_or("no GPU is visible", |mask| &mask.message))
            .with(causes)
            .because(Cause::Setup));
    }
    let targets: Result<_, Error> = visible.iter().map(|gpu| masks::reported_target(gpu, &setup.env)).collect();
    targets.map_err(|error| Finding::of_error(Rule::BadTarget, error).into())
}
