//! The maths and communication libraries, and the GPUs that each holds kernels for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::versions;
use crate::base::env::Env;
use crate::base::files;
use crate::evidence::binary::bundle;
use crate::evidence::binary::kpack::{self, Pack};
use crate::evidence::gpu::tables::{LibraryLayout, Needed};
use crate::evidence::pattern::matching;
use crate::stack::target::Target;
use crate::stack::{Stack, system};

#[derive(Clone, Debug, Serialize)]
pub struct Library {
    pub name: String,
    pub version: Option<String>,
    pub path: PathBuf,
    /// `None` when it compiles its kernels as it runs, or keeps them in a place that the table does not know.
    pub kernels: Option<Kernels>,
    #[serde(skip)]
    pub needed: Needed,
}

#[derive(Clone, Debug, Serialize)]
pub struct Kernels {
    pub targets: Vec<Target>,
    /// A folder, or the library itself.
    pub path: PathBuf,
    /// The variable that named that folder, if one did.
    pub variable: Option<String>,
}

impl Library {
    /// The library at `path`, if it is one of `layouts`.
    pub fn at(path: &Path, layouts: &[LibraryLayout], env: &Env) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let layout = layouts.iter().find(|layout| is_named(name, layout))?;
        Some(Self {
            name: layout.name.clone(),
            version: versions::of_library(path),
            path: path.to_owned(),
            kernels: kernels(path, layout, env),
            needed: layout.needed,
        })
    }

    /// Any other library with GPU code in it. Only its first bundle is read, which may be for fewer GPUs than the rest.
    pub fn unlisted(path: &Path, env: &Env) -> Option<Self> {
        Some(Self {
            kernels: Some(embedded(path).or_else(|| packed(path, env))?),
            name: path.file_name()?.to_string_lossy().into_owned(),
            version: versions::of_library(path),
            path: path.to_owned(),
            needed: Needed::Rarely,
        })
    }

    /// Whether it is known to have no kernels for `gpu`. SPIR-V is a target, but no GPU.
    pub fn lacks(&self, gpu: &Target) -> bool {
        let has_none = |kernels: &Kernels| !kernels.targets.iter().any(|target| target.runs_on(gpu));
        !gpu.is_spirv() && self.needed != Needed::Never && self.kernels.as_ref().is_some_and(has_none)
    }
}

/// Those of `layouts` that the stack has, in that order.
pub fn of_stack(stack: &Stack, layouts: &[LibraryLayout], env: &Env) -> Vec<Library> {
    let mut paths = Vec::new();
    for prefix in &stack.prefixes {
        let dirs = system::LIB_DIRS.map(|dir| prefix.path.join(dir));
        for dir in dirs.iter().filter(|dir| !prefix.rules_out(dir)) {
            let names = files::names(dir).into_iter().filter_map(|name| name.into_string().ok());
            let known = names.filter(|name| layouts.iter().any(|layout| is_named(name, layout)));
            paths.extend(known.map(|name| (dir.join(&name), name)));
        }
    }
    let find = |layout| paths.iter().find(|(path, name)| is_named(name, layout) && path.exists());
    layouts.iter().filter_map(|layout| Library::at(&find(layout)?.0, layouts, env)).collect()
}

fn is_named(file_name: &str, layout: &LibraryLayout) -> bool {
    file_name.strip_prefix(&layout.file).is_some_and(|rest| rest == ".so" || rest.starts_with(".so."))
}

fn kernels(library: &Path, layout: &LibraryLayout, env: &Env) -> Option<Kernels> {
    if let Some(variable) = &layout.variable
        && let Some(folder) = env.path(variable)
    {
        let last_steps = layout.kernels.iter().filter_map(|pattern| pattern.rsplit('/').next());
        let targets = first_match(folder, last_steps).map(|kernels| kernels.targets).unwrap_or_default();
        return Some(Kernels { targets, path: folder.to_owned(), variable: Some(variable.clone()) });
    }
    // Spack's views and Python's environments link to a library, and not always to its kernels.
    let real = library.canonicalize().ok()?;
    let patterns = || layout.kernels.iter().map(String::as_str);
    let in_folder = first_match(library.parent()?, patterns()).or_else(|| first_match(real.parent()?, patterns()));
    // Where the library's own code was split off, a GPU needs both that and the folder's.
    let has_fewer = |pack: &Kernels| {
        in_folder.as_ref().is_none_or(|folder| !folder.targets.iter().all(|gpu| pack.targets.contains(gpu)))
    };
    match packed(library, env).filter(has_fewer) {
        None if in_folder.is_none() && layout.embedded => embedded(library),
        pack => pack.or(in_folder),
    }
}

fn packed(library: &Path, env: &Env) -> Option<Kernels> {
    if kpack::VARIABLES.iter().any(|name| env.path(name).is_some()) {
        return None;
    }
    Pack::of(library).map(|pack| Kernels { targets: in_order(pack.targets), path: pack.path, variable: None })
}

fn embedded(library: &Path) -> Option<Kernels> {
    let targets = bundle::first_targets(library).filter(|targets| !targets.is_empty())?;
    Some(Kernels { targets: in_order(targets), path: library.to_owned(), variable: None })
}

/// The targets in the names that the first fruitful pattern matches below `base`.
fn first_match<'p>(base: &Path, patterns: impl Iterator<Item = &'p str>) -> Option<Kernels> {
    for pattern in patterns {
        let (steps, last) = pattern.rsplit_once('/').unwrap_or(("", pattern));
        for folder in matching(base, steps) {
            let targets =
                in_order(matching(&folder, last).iter().filter_map(|file| target_in(file.file_name()?.to_str()?)));
            if !targets.is_empty() {
                return Some(Kernels { targets, path: folder, variable: None });
            }
        }
    }
    None
}

/// `gfx90a` in `Kernels.so-000-gfx90a-xnack+.hsaco`.
fn target_in(name: &str) -> Option<Target> {
    let rest = &name[name.find("gfx")?..];
    let word = rest.split(['.', '_']).next()?;
    if word.ends_with("-generic") { word.parse().ok() } else { word.split('-').next()?.parse().ok() }
}

/// Each once, the older families first.
fn in_order(targets: impl IntoIterator<Item = Target>) -> Vec<Target> {
    let mut targets = Vec::from_iter(BTreeSet::from_iter(targets));
    targets.sort_by_key(|target| target.processor().len());
    targets
}
