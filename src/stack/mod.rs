//! A ROCm stack: a set of components, each with its own place.

mod component;
mod range;
pub mod ranking;
pub mod request;
pub mod system;
pub mod target;
mod template;
pub mod version;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use component::{BITCODE_MARKERS, Component, HSA_SONAME, Place, is_optional_program};
pub use system::SYSTEM;
pub use template::{Placeholder, Template};

use crate::base::env::VarName;
use crate::base::files;
use crate::base::json::display_as_in_json;
use crate::stack::target::Target;
use crate::stack::version::Version;

#[derive(Clone, Debug)]
pub struct Stack {
    /// Selects this stack and no other.
    pub id: String,
    /// Tells builds of one version apart, whatever else is installed: Spack's hash, or one of the root.
    pub hash: String,
    pub version: Version,
    pub origin: Origin,
    pub layout: Layout,
    /// A real path. For a split stack, HIP's prefix.
    pub root: PathBuf,
    pub components: BTreeMap<Component, Place>,
    /// Every prefix that holds a part of it, the root first.
    pub prefixes: Vec<Prefix>,
    pub policy: SitePolicy,
    /// What was left out of it, and why.
    pub notes: Vec<String>,
}

/// The sum of the `[[policy]]` tables that match one stack.
#[derive(Clone, Debug, Default)]
pub struct SitePolicy {
    pub hidden: bool,
    /// The site's message to those who still use it.
    pub retired: Option<String>,
    /// Takes the place of the settings' `arch` for this stack.
    pub arch: Option<Vec<Target>>,
    pub variables: BTreeMap<VarName, Template>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// One folder laid out as AMD's packages do it.
    Prefix,
    TheRock,
    System,
    Spack,
    Conda,
    Wheel,
    EasyBuild,
    Nix,
    /// One that nothing outside discovery treats specially, by its name.
    #[serde(untagged)]
    Other(&'static str),
}

/// The kind of prefix, which decides what may go on search paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    /// One prefix that holds only ROCm.
    Single,
    /// A prefix for each package.
    Split,
    /// A prefix that also holds other software, such as a conda environment.
    Shared,
    System,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prefix {
    pub path: PathBuf,
    pub contents: Contents,
    /// What is directly in it, if discovery has listed it.
    pub names: Option<Vec<OsString>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    /// ROCm's programs and libraries, and nothing else.
    Rocm,
    /// ROCm's LLVM, whose programs and libraries would displace the system's.
    Compiler,
    /// Files that the root has links to, so that it need not be searched.
    Linked,
    OtherSoftware,
}

impl Stack {
    pub fn place(&self, component: Component) -> Option<&Place> {
        self.components.get(&component)
    }

    /// The essential components that it lacks.
    pub fn missing(&self) -> Vec<Component> {
        let mut missing = Component::ALL.to_vec();
        missing.retain(|component| component.is_essential() && self.place(*component).is_none());
        // AMD is retiring hipcc in favour of amdclang++.
        if self.version.is_built_by_therock() {
            missing.retain(|component| *component != Component::Hipcc);
        }
        missing
    }

    /// Whether it can build and run HIP code, which it can do without hipcc.
    pub fn is_complete(&self) -> bool {
        self.missing().iter().all(|component| *component == Component::Hipcc)
    }

    /// Whether `path`, as written, lies in one of its prefixes.
    pub fn contains(&self, path: &Path) -> bool {
        self.prefixes.iter().any(|prefix| prefix.contains(path))
    }

    /// The GPUs that its bitcode can build for, which is more than its libraries support.
    pub fn buildable_targets(&self) -> Vec<Target> {
        let names = self.place(Component::Bitcode).map(|place| files::names(&place.dir)).unwrap_or_default();
        let mut targets: Vec<Target> = names.iter().filter_map(|name| Target::of_bitcode(name.to_str()?)).collect();
        targets.sort_by_key(|target| (target.as_str().len(), target.clone()));
        targets
    }

    /// Whether it has the bitcode that `target` needs. SPIR-V needs none until it is loaded on a GPU.
    pub fn has_bitcode_for(&self, target: &Target) -> bool {
        target.is_spirv() || self.buildable_targets().iter().any(|known| known.as_str() == target.processor())
    }

    /// Clang's major version, from the name of its resource folder.
    pub fn clang_major(&self) -> Option<u32> {
        let names = files::names(&self.place(Component::Clang)?.prefix.join("lib/clang"));
        names.iter().filter_map(|name| name.to_str()?.split('.').next()?.parse().ok()).max()
    }
}

impl Prefix {
    fn contains(&self, path: &Path) -> bool {
        if self.path == Path::new(SYSTEM) { system::contains(path) } else { path.starts_with(&self.path) }
    }

    /// Whether its listing shows that nothing is at `path`, which saves asking the file system.
    pub fn rules_out(&self, path: &Path) -> bool {
        let below = path.as_os_str().as_bytes().strip_prefix(self.path.as_os_str().as_bytes());
        let first_step = below.and_then(|below| below.strip_prefix(b"/")?.split(|&byte| byte == b'/').next());
        match (first_step, &self.names) {
            (None | Some(b"" | b"." | b".."), _) | (_, None) => false,
            (Some(step), Some(names)) => names.iter().all(|name| name.as_bytes() != step),
        }
    }
}

impl Layout {
    /// Whether its prefixes hold only ROCm, and so may go first on search paths.
    pub fn is_dedicated(self) -> bool {
        matches!(self, Self::Single | Self::Split)
    }
}

display_as_in_json!(Origin);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listing_rules_out_only_what_it_would_have_shown() {
        let listed = Prefix { path: "/opt/hip".into(), contents: Contents::Rocm, names: Some(vec!["lib".into()]) };
        for absent in ["/opt/hip/lib64", "/opt/hip/share/man"] {
            assert!(listed.rules_out(Path::new(absent)), "{absent}");
            assert!(!Prefix { names: None, ..listed.clone() }.rules_out(Path::new(absent)), "{absent}");
        }
        for possible in ["", "/", "/lib/pkgconfig", "//lib", "/./lib", "/../ompi/bin", "blas/bin"] {
            assert!(!listed.rules_out(Path::new(&format!("/opt/hip{possible}"))), "{possible}");
        }
    }
}
