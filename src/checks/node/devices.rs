//! `device-access` and `device-mask`: the node has GPUs that a program would not get. Having none is no fault.

use super::{container, driver};
use crate::base::error::Error;
use crate::checks::{Evidence, Finding, Fix, Rule, Version, gpus};
use crate::evidence::gpu::masks::{self, Mask, Visibility};
use crate::evidence::gpu::{Access, Availability, Cause, Device, Group};
use crate::evidence::node::NodeEvidence;

pub fn check(evidence: &Evidence, node: &NodeEvidence) -> Option<Finding> {
    if let Availability::Unusable(cause) = node.hardware.availability() {
        let known = match &cause {
            Cause::Device(device) => container::refused_device(node, device),
            Cause::NoDriver(gpu) => driver::held_back(node, gpu),
            _ => None,
        };
        return known.or_else(|| Some(Finding::of_error(Rule::UnusableDevice, cause.into())));
    }
    let Some(visibility) = gpus::visibility(evidence, &node.hardware) else { return compounded(evidence) };
    let cut_short = || visibility.steps.iter().find(|step| step.bad_entry.is_some());
    match visibility.emptied_by().or_else(cut_short) {
        Some(step) => Some(masked(evidence, step, &visibility)),
        None => conflicting(evidence),
    }
}

fn masked(evidence: &Evidence, step: &Mask, visibility: &Visibility) -> Finding {
    let Mask { variable, offered, .. } = step;
    let Some(entry) = &step.bad_entry else {
        let message = format!("{variable} is empty, which hides every GPU");
        return Finding::error(Rule::HiddenGpus, message, unmask(evidence, variable));
    };
    cut_short(evidence, variable, entry, visibility.visible.len(), *offered)
}

/// A mask ends at its first bad `entry`, with `kept` of the `offered` GPUs before that.
fn cut_short(evidence: &Evidence, variable: &str, entry: &str, kept: usize, offered: usize) -> Finding {
    let among = match evidence.value(masks::ROCR) {
        Some(first) if variable != masks::ROCR => {
            format!("it counts from 0 within the {offered} that {}={first} leaves", masks::ROCR)
        }
        _ => format!("the node offers {offered}, counted from 0"),
    };
    let (list, fix) = (evidence.value(variable).unwrap_or_default(), unmask(evidence, variable));
    if kept == 0 {
        return Finding::error(Rule::HiddenGpus, format!("{variable}={list} hides every GPU: {among}"), fix);
    }
    let message = format!("{variable}={list} is cut short at `{entry}`, and leaves {kept}: {among}");
    Finding::warning(Rule::FewerGpus, message, fix)
}

/// Job scripts often give all the masks one value. With only the first unset, the next would hide the same GPUs.
fn unmask(evidence: &Evidence, variable: &str) -> Fix {
    let from_it_on = [masks::ROCR, masks::HIP, masks::CUDA].into_iter().skip_while(|name| *name != variable);
    let equal = from_it_on.filter(|name| evidence.env.get(name) == evidence.env.get(variable));
    evidence.set(equal.map(|name| (name, None)))
}

/// From ROCm 7, rocprofiler-sdk, which PyTorch loads, may abort if GPU_DEVICE_ORDINAL and HIP's mask differ.
fn conflicting(evidence: &Evidence) -> Option<Finding> {
    evidence.stack.filter(|stack| stack.version.is_at_least(&Version::release(&[7])))?;
    let hip = evidence.value(masks::HIP)?;
    let ordinal = evidence.value(masks::ORDINAL).filter(|ordinal| *ordinal != hip)?;
    let message =
        format!("{}={ordinal} disagrees with {}={hip}, at which some programs abort", masks::ORDINAL, masks::HIP);
    Some(Finding::warning(Rule::FewerGpus, message, evidence.set([(masks::ORDINAL, None)])))
}

/// A HIP mask that counts past the length of ROCR_VISIBLE_DEVICES is wrong on every node, so this needs no GPU.
fn compounded(evidence: &Evidence) -> Option<Finding> {
    let first = evidence.value(masks::ROCR).filter(|list| !list.is_empty())?;
    let (variable, list) =
        [masks::HIP, masks::CUDA].into_iter().find_map(|name| Some((name, evidence.value(name)?)))?;
    let left = first.split_terminator(',').count();
    let is_beyond = |entry: &str| entry.parse().is_ok_and(|number: usize| number >= left);
    let (kept, entry) = list.split(',').enumerate().find(|(_, entry)| is_beyond(entry))?;
    Some(cut_short(evidence, variable, entry, kept, left))
}

impl From<Cause<'_>> for Error {
    fn from(cause: Cause) -> Self {
        match cause {
            Cause::NoDriver(gpu) => Self::new(format!("there is an {gpu}, but the amdgpu driver is not running"))
                .hint("ask an administrator to run `modprobe amdgpu`"),
            Cause::OtherDriver { gpu, driver } => Self::new(format!("the {gpu} is bound to {driver}, not to amdgpu"))
                .hint("ask an administrator to bind it to amdgpu"),
            Cause::NotOffered(gpu) => Self::new(format!("the amdgpu driver does not offer the {gpu} for computing"))
                .hint("`dmesg | grep -E 'amdgpu|kfd'` shows why; the driver may be too old for it, or its slot may lack PCIe atomics"),
            Cause::Device(device) => refusal(device),
        }
    }
}

fn refusal(device: &Device) -> Error {
    let error = |cause: &str| Error::at("use", &device.path, cause);
    match &device.access {
        Access::Missing => error("the node has an AMD GPU, but this file does not exist")
            .hint("in a container, pass the devices in: `--device /dev/kfd --device /dev/dri`, or `--rocm`"),
        Access::Denied { group: Group { name: group, .. }, group_may_use: true } => {
            error(&format!("it is for members of the group {group}"))
                .hint(format!("ask an administrator to add you to the group {group}, then log in again"))
        }
        Access::Denied { group: Group { name: group, .. }, .. } => {
            error(&format!("not even its group, {group}, may read and write it"))
                .hint("ask an administrator for a udev rule that gives it to the render group with mode 0660")
        }
        Access::Failed(cause) => error(cause).hint("check the file and the folders above it"),
        Access::Withheld | Access::Granted => error("it is not given to this job").hint("ask the scheduler for a GPU"),
    }
}
