//! Whether this process is in a container, and what of the host came in with it.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::activation::catalogue::{self, Content};
use crate::base::env::Env;
use crate::base::files;
use crate::evidence::Machine;
use crate::knowledge::names::is_rocm_library;
use crate::stack::Stack;

/// Where `apptainer --rocm` puts the host's libraries.
pub const HOST_LIBRARIES: &str = "/.singularity.d/libs";
const SCRIPT_LIMIT: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Container {
    /// Singularity too. It lets the host's variables in unasked.
    Apptainer(FromHost),
    Podman,
    Docker,
    Flatpak,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FromHost {
    pub variables: Vec<HostVariable>,
    /// The names of ROCm's libraries in [`HOST_LIBRARIES`].
    pub libraries: Vec<String>,
}

/// It steers the toolchain, the image did not set it, and it leads out of the image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostVariable {
    pub name: &'static str,
    pub path: PathBuf,
    /// If not, the path is a folder of the host that is mounted here.
    pub is_gone: bool,
}

impl Container {
    pub fn read(env: &Env, machine: &dyn Machine) -> Option<Self> {
        let is_named = ["APPTAINER_CONTAINER", "SINGULARITY_CONTAINER"].iter().any(|name| env.path(name).is_some());
        // An image that was made from a Docker container may keep that one's mark, so the order matters.
        if is_named || Path::new("/.singularity.d").is_dir() {
            let names = files::names(Path::new(HOST_LIBRARIES)).into_iter().filter_map(|name| name.into_string().ok());
            let libraries = names.filter(|name| is_rocm_library(name)).collect();
            Some(Self::Apptainer(FromHost { variables: host_variables(env, machine.installed()), libraries }))
        } else if Path::new("/.flatpak-info").exists() {
            Some(Self::Flatpak)
        } else if Path::new("/run/.containerenv").exists() {
            Some(Self::Podman)
        } else {
            Path::new("/.dockerenv").exists().then_some(Self::Docker)
        }
    }

    /// The others keep the host's limits, the user's groups and the size of /dev/shm.
    pub fn starts_afresh(&self) -> bool {
        matches!(self, Self::Docker | Self::Podman)
    }
}

fn host_variables(env: &Env, installed: &[Stack]) -> Vec<HostVariable> {
    let device = |path: &Path| path.metadata().ok().map(|folder| folder.dev());
    let is_in_image = |stack: &Stack| device(&stack.root) == device(Path::new("/"));
    // An image with no ROCm is meant to be given the host's.
    let has_its_own = installed.iter().any(is_in_image);
    let is_in_hosts_stack = |path: &Path| installed.iter().any(|stack| stack.contains(path) && !is_in_image(stack));

    let scripts = files::children(Path::new("/.singularity.d/env"));
    let scripts = Vec::from_iter(scripts.iter().filter_map(|script| files::read_text(script, SCRIPT_LIMIT).ok()));
    let mut variables = Vec::new();
    for entry in catalogue::VARIABLES.iter().filter(|entry| matches!(entry.content, Content::Place { .. })) {
        let Some(path) = env.path(entry.name).filter(|path| path.is_absolute()) else { continue };
        let is_the_images = scripts.iter().any(|script| script.contains(&*path.to_string_lossy()));
        let is_gone = !path.exists();
        if !is_the_images && (is_gone || (has_its_own && is_in_hosts_stack(path))) {
            variables.push(HostVariable { name: entry.name, path: path.to_owned(), is_gone });
        }
    }
    variables
}
