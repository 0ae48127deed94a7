//! Python wheels that bundle a ROCm runtime of their own.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::base::env::Env;
use crate::base::files;
use crate::discover::folder::{Child, Folder};
use crate::discover::python::{DEBIANS_OWN, Installation};
use crate::stack::Stack;

/// The profile that keeps the stack from a bundled runtime.
pub const NO_LIBRARY_PATH: &str = "no-ld-library-path";

/// Wheels put a hash or a version after these.
const LIBRARIES: [&str; 3] = ["libamdhip64", "libhsa-runtime64", "libamd_comgr"];

/// Entries of LD_LIBRARY_PATH that outrank a bundled runtime.
pub struct Displacement<'e> {
    pub bundled: PathBuf,
    pub entries: Vec<&'e Path>,
}

pub fn displacement(env: &Env) -> Option<Displacement<'_>> {
    env.path("LD_LIBRARY_PATH")?;
    let bundled = bundled_runtime(env)?;
    let is_a_wheels = |entry: &Path| entry.iter().any(|folder| folder == "site-packages");
    let entries: Vec<_> =
        env.paths("LD_LIBRARY_PATH").filter(|entry| !is_a_wheels(entry) && holds_rocm(entry)).collect();
    (!entries.is_empty()).then_some(Displacement { bundled, entries })
}

/// The folder in which a package of the shell's Python keeps a ROCm runtime.
pub fn bundled_runtime(env: &Env) -> Option<PathBuf> {
    match Installation::of_shell(env) {
        Some(python) => bundled_in(python.sites(env)),
        None => bundled_in(env.paths("PYTHONPATH").map(Path::to_owned).collect()),
    }
}

/// Python takes a package from the first of `sites` that has it. Debian's own packages bundle no libraries.
fn bundled_in(sites: Vec<PathBuf>) -> Option<PathBuf> {
    let mut seen = HashSet::new();
    let sites = sites.iter().filter(|site| *site != Path::new(DEBIANS_OWN)).filter_map(|site| Folder::list(site).ok());
    let packages = sites.flat_map(with_added_folders).flat_map(|site| Vec::from_iter(site.children()));
    let mut folders = packages.filter(|package| seen.insert(package.name.clone())).filter_map(libraries_of);
    folders.find(|folder| holds_rocm(folder))
}

/// The runtime that is bundled in a virtual environment whose Python the command starts, active or not.
pub fn bundled_with(command: &[OsString], stack: &Stack, env: &Env) -> Option<PathBuf> {
    /// As in `srun -n 8 venv/bin/python`.
    const MOST_WORDS: usize = 32;
    let script = files::find_program(&command[0], env.get("PATH")).and_then(|file| files::read_start(&file).ok());
    let interpreter = script.as_deref().and_then(|script| script.strip_prefix("#!")?.split_whitespace().next());
    let programs = command.iter().take(MOST_WORDS).map(Path::new).chain(interpreter.map(Path::new));
    let is_a_venvs = |bin: &Path| bin.ends_with("bin") && bin.join("../pyvenv.cfg").exists();
    let bundle = |program| bundled_in(Installation::of_program(&std::path::absolute(program).ok()?)?.sites(env));
    let in_venvs = programs.filter(|program| program.parent().is_some_and(is_a_venvs));
    in_venvs.filter_map(bundle).find(|bundle| is_apart_from(stack, bundle))
}

/// AMD's wheels may be the very stack that is activated.
pub fn is_apart_from(stack: &Stack, bundle: &Path) -> bool {
    !stack.contains(bundle.canonicalize().as_deref().unwrap_or(bundle))
}

/// Each line of a `.pth` file may name a further folder of packages.
fn with_added_folders(site: Folder) -> Vec<Folder> {
    let lists = site.names().into_iter().filter(|name| name.as_encoded_bytes().ends_with(b".pth"));
    let lists = Vec::from_iter(lists.filter_map(|name| files::read_start(&site.path.join(name)).ok()));
    let lines = lists.iter().flat_map(|list| list.lines()).filter(|line| line.starts_with(['/', '.']));
    let added = Vec::from_iter(lines.filter_map(|line| Folder::list(&site.path.join(line.trim_end())).ok()));
    [vec![site], added].concat()
}

fn libraries_of(package: Child) -> Option<PathBuf> {
    match package.name.as_str() {
        "torch" | "rocm" => Some(package.path.join("lib")),
        "triton" => Some(package.path.join("backends/amd/lib")),
        name if name.starts_with("_rocm_sdk_") => Some(package.path.join("lib")),
        name if name.ends_with(".libs") => Some(package.path),
        _ => None,
    }
}

fn holds_rocm(folder: &Path) -> bool {
    files::names(folder).iter().any(|name| LIBRARIES.iter().any(|start| name.to_string_lossy().starts_with(start)))
}
