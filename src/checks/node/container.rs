//! `container`: the host's ROCm reaches into an image, or the way it was started shuts the GPUs out.

use std::path::Path;

use crate::checks::{Evidence, Finding, Rule, Severity, listed, title};
use crate::evidence::binary::loader::MissingVersion;
use crate::evidence::gpu::{Access, Device};
use crate::evidence::node::NodeEvidence;
use crate::evidence::node::container::{Container, FromHost, HOST_LIBRARIES};

const WITHOUT_ROCM: &str =
    "start the container without `--rocm`: the GPUs are there without it, unless `--contain` is given";

pub fn check(evidence: &Evidence, node: &NodeEvidence) -> Vec<Finding> {
    match &node.container {
        Some(Container::Apptainer(from_host)) => {
            let libraries = unfit_libraries(evidence).or_else(|| displacing_libraries(evidence, from_host));
            variables(evidence, from_host).into_iter().chain(libraries).collect()
        }
        Some(Container::Flatpak) if evidence.machine.installed().is_empty() && !node.hardware.gpus.is_empty() => {
            let message = "this Flatpak holds no ROCm, and cannot see the host's";
            vec![Finding::warning(Rule::Flatpak, message, "use a build of the program that runs outside Flatpak")]
        }
        _ => Vec::new(),
    }
}

/// Inside a container, the cure for a device that cannot be used lies in how it was started.
pub fn refused_device(node: &NodeEvidence, device: &Device) -> Option<Finding> {
    if device.access == Access::Missing && matches!(node.container, Some(Container::Apptainer(_))) {
        let message = format!("the node has an AMD GPU, but the container has no {}", device.path.display());
        let fix = "start it without `--contain` and `--containall`, or add `--bind /dev/kfd,/dev/dri`";
        return Some(Finding::error(Rule::UnusableDevice, message, fix));
    }
    let Access::Denied { group, group_may_use: true } = &device.access else { return None };
    let path = device.path.display();
    let on_host = format!("on the host, join the group that `ls -l {path}` shows there");
    let container = node.container.as_ref();
    if group.is_mapped {
        // The image may give that number another name, or that name another number.
        container.filter(|container| container.starts_afresh())?;
        let message = format!("cannot use {path}: it is for members of the group {}", group.name);
        let fix = format!("start the container with `--group-add {}`, the number of {}", group.id, group.name);
        return Some(Finding::error(Rule::UnusableDevice, message, fix));
    }
    let message = format!("{path} is for a group of the host that is unmapped in this user namespace");
    let fix = match container {
        Some(Container::Apptainer(_)) => on_host,
        _ => format!(
            "{on_host}, and start Podman with `--group-add keep-groups`, which needs crun; rootless Docker cannot \
             keep groups, so there give your user the devices with `setfacl` or a udev rule"
        ),
    };
    Some(Finding::error(Rule::UnmappedGroup, message, fix))
}

fn variables(evidence: &Evidence, from_host: &FromHost) -> Option<Finding> {
    let first = from_host.variables.first()?;
    let names = listed(from_host.variables.iter().map(|variable| variable.name));
    let place = if first.is_gone { "is not in the image" } else { "is the host's ROCm, not the image's" };
    let message = format!("{names} came into the container from the host: {} {place}", first.path.display());
    let breaks_builds = first.is_gone && evidence.is_about_the_shell();
    let severity = Severity::error_if(breaks_builds);
    let fix = "start the container with `--cleanenv`, and pass what the job needs, such as ROCR_VISIBLE_DEVICES, \
               with `--env`";
    Some(Finding::new(Rule::HostVariables, severity, message, fix))
}

/// The host's libraries may need a newer glibc or libstdc++ than the image has.
fn unfit_libraries(evidence: &Evidence) -> Option<Finding> {
    let loads = evidence.programs.iter().map(|program| &program.loads).chain(&evidence.toolchain.libraries.core);
    let mut missing = loads.flat_map(|loads| &loads.missing_versions);
    let MissingVersion { library, version, needed_by } = missing.find(|it| it.needed_by.starts_with(HOST_LIBRARIES))?;
    let (needer, library) = (needed_by.display(), library.display());
    let message =
        format!("`--rocm` brought in the host's {needer}, which needs {version}; the image's {library} lacks it");
    Some(Finding::error(Rule::HostLibraries, message, WITHOUT_ROCM).about_files([HOST_LIBRARIES]))
}

/// The host's libraries load in place of the image's, unless the image's folder is earlier on LD_LIBRARY_PATH.
fn displacing_libraries(evidence: &Evidence, from_host: &FromHost) -> Option<Finding> {
    let search_path = Vec::from_iter(evidence.env.paths("LD_LIBRARY_PATH"));
    let earlier = &search_path[..search_path.iter().position(|entry| *entry == Path::new(HOST_LIBRARIES))?];
    let stack = evidence.stack.or(evidence.machine.installed().first())?;
    let displaces = |name: &&String| {
        evidence.library_in(stack, name).is_some()
            && !earlier.iter().any(|dir| evidence.machine.exists(&dir.join(name)))
    };
    let names = Vec::from_iter(from_host.libraries.iter().filter(displaces));
    let message = format!(
        "`--rocm` put the host's {} in {HOST_LIBRARIES}, which the loader prefers to the image's {}",
        listed(&names),
        title(stack)
    );
    (!names.is_empty())
        .then(|| Finding::error(Rule::HostLibraries, message, WITHOUT_ROCM).about_files([HOST_LIBRARIES]))
}
