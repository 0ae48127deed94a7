//! What a ticket needs to know besides the findings, and nothing else of the environment.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::activation::catalogue::{self, Content};
use crate::base::env;
use crate::checks::{build, gpus};
use crate::evidence::Evidence;
use crate::evidence::build::BuildFolder;
use crate::evidence::gpu::{Availability, Driver, Node};
use crate::evidence::python::Package;
use crate::stack::target::Target;
use crate::stack::{Component, Layout, Stack};

const LEFT_OUT: &str = "...";

#[derive(Serialize)]
pub struct Facts {
    pub stack: Option<StackFacts>,
    pub installed: Vec<String>,
    pub gpus: String,
    pub driver: String,
    pub variables: BTreeMap<String, String>,
    pub python: Vec<PackageFacts>,
}

#[derive(Serialize)]
pub struct PackageFacts {
    pub name: String,
    pub version: String,
    pub built_for: String,
    pub targets: Vec<Target>,
    /// The HIP runtime that it would load.
    pub runtime: Option<String>,
}

#[derive(Serialize)]
pub struct BuildFacts {
    pub dir: String,
    /// Each ROCm that it names.
    pub stacks: Vec<String>,
    pub targets: Vec<Target>,
}

#[derive(Serialize)]
pub struct StackFacts {
    pub id: String,
    pub version: String,
    pub origin: String,
    pub root: String,
    /// One stack has many versions. Those of libraries are in their files' real names.
    pub parts: Vec<String>,
}

impl Facts {
    pub fn gather(evidence: &Evidence, node: &Node) -> Self {
        let driver = match &node.driver {
            Driver::NotLoaded => "amdgpu is not loaded".to_owned(),
            Driver::Changing { state } => format!("amdgpu is {state}"),
            Driver::Live { version } => format!("amdgpu {}", version.as_deref().unwrap_or("of the kernel")),
        };
        let kernel = rustix::system::uname().release().to_string_lossy().into_owned();
        let shown = evidence.machine.installed().iter().filter(|stack| !stack.policy.hidden);
        Self {
            stack: evidence.stack.map(StackFacts::of),
            installed: shown.map(|stack| stack.id.clone()).collect(),
            gpus: gpus(evidence, node),
            driver: format!("{driver}, Linux {kernel}"),
            variables: variables(evidence),
            python: evidence.python.iter().flat_map(|python| &python.packages).map(PackageFacts::of).collect(),
        }
    }
}

impl PackageFacts {
    fn of(package: &Package) -> Self {
        Self {
            name: package.distributions[0].name.clone(),
            version: package.distributions[0].version.clone(),
            built_for: package.platform.to_string(),
            targets: package.targets.clone(),
            runtime: package.runtime.as_ref().map(|file| file.display().to_string()),
        }
    }
}

impl BuildFacts {
    /// `None` for a folder that merely lies here, and has nothing to do with ROCm.
    pub fn of(evidence: &Evidence, folder: &BuildFolder) -> Option<Self> {
        let stacks = Vec::from_iter(build::stacks_in(evidence, folder).iter().map(|(home, _)| home.to_string()));
        let targets = build::targets_in(folder).map(|(_, targets)| targets).unwrap_or_default();
        (folder.was_named || !stacks.is_empty()).then(|| Self {
            dir: folder.dir.display().to_string(),
            stacks,
            targets,
        })
    }
}

impl StackFacts {
    fn of(stack: &Stack) -> Self {
        let libraries = [Component::HipRuntime, Component::Hsa, Component::Comgr].into_iter().filter_map(|component| {
            Some(stack.place(component)?.path.canonicalize().ok()?.file_name()?.display().to_string())
        });
        Self {
            id: stack.id.clone(),
            version: stack.version.to_string(),
            origin: stack.origin.to_string(),
            root: stack.root.display().to_string(),
            parts: stack.clang_major().map(|major| format!("clang {major}")).into_iter().chain(libraries).collect(),
        }
    }
}

fn gpus(evidence: &Evidence, node: &Node) -> String {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for gpu in &node.gpus {
        let name = gpu.target.as_ref().map_or_else(|| format!("device {:#06x}", gpu.device_id), ToString::to_string);
        *counts.entry(name).or_default() += 1;
    }
    let listed = counts.iter().map(|(name, count)| format!("{count} x {name}"));
    let listed = Vec::from_iter(listed.chain(node.on_bus.iter().map(ToString::to_string))).join(", ");
    match node.availability() {
        _ if evidence.is_emulated() => "an emulated one; the node's own are not examined".to_owned(),
        Availability::NoGpu => "none".to_owned(),
        Availability::Wsl => "whichever Windows lends through /dev/dxg".to_owned(),
        Availability::Withheld => format!("{}, none given to this job", node.gpus.len() + node.withheld),
        Availability::Unusable(_) => format!("{listed}, not usable"),
        Availability::Usable(_) => format!("{listed}, {} visible", gpus::visible(evidence, node).len()),
    }
}

fn variables(evidence: &Evidence) -> BTreeMap<String, String> {
    let env = evidence.env;
    let all = env.iter().map(|(name, value)| (name.display().to_string(), value.display().to_string()));
    let mut shown: BTreeMap<_, _> = all.filter(|(name, _)| catalogue::is_about_rocm(name)).collect();
    // Of a search path, only the entries that lie in a stack are shown.
    let search_paths = catalogue::VARIABLES.iter().filter(|entry| matches!(entry.content, Content::Paths { .. }));
    for list in search_paths.map(|entry| entry.name).filter(|name| !catalogue::is_about_rocm(name)) {
        // Most of anybody's PATH lies in the distribution's stack.
        let is_rocms = |entry| evidence.owner(entry).is_some_and(|stack| stack.layout != Layout::System);
        let entries = env.paths(list).map(|entry| if is_rocms(entry) { entry.as_os_str() } else { LEFT_OUT.as_ref() });
        let mut entries = Vec::from_iter(entries);
        entries.dedup();
        if entries.iter().any(|entry| *entry != LEFT_OUT) {
            shown.insert(list.to_owned(), env::join(&entries, ":").display().to_string());
        }
    }
    shown
}
