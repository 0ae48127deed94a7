//! What a build in the environment would use, and what a program that it built would load.

pub mod bitcode;
pub mod gcc;
pub mod libraries;
pub mod opencl;
pub mod scripts;
pub mod tmpdir;

use std::path::{Path, PathBuf};

use super::Evidence;
use super::binary::loader::{Loader, Setting};
use crate::activation::wheels;
use crate::base::env;

/// A program with no search path of its own, on whose behalf libraries are looked up.
const PLAIN_PROGRAM: &str = "/bin/sh";

#[derive(Default)]
pub struct Toolchain {
    pub bitcode: Vec<bitcode::NamedFolder>,
    /// `None` when clang does not borrow a GCC's C++ library.
    pub gcc: Option<gcc::HostGcc>,
    pub libraries: libraries::Libraries,
    pub opencl: Vec<opencl::Platform>,
    pub unusable_tmpdirs: Vec<tmpdir::Unusable>,
    pub unwritable_caches: Vec<tmpdir::Unusable>,
    pub bundle: Option<Bundle>,
}

/// A ROCm runtime that a wheel in the shell's Python environment brings with it.
pub struct Bundle {
    pub folder: PathBuf,
    /// The entries of LD_LIBRARY_PATH that hold another.
    pub outranked_by: Vec<PathBuf>,
}

impl Toolchain {
    pub fn gather(evidence: &Evidence) -> Self {
        let Evidence { env, stack, .. } = *evidence;
        let mut loader = loader_of_new_programs(evidence);
        let outranking = wheels::displacement(env).map(|displacement| displacement.entries).unwrap_or_default();
        let outranked_by = outranking.into_iter().map(Path::to_owned).collect();
        Self {
            bitcode: bitcode::named_folders(env),
            gcc: stack.and_then(|stack| gcc::HostGcc::gather(stack, env)),
            libraries: stack.map(|stack| libraries::Libraries::gather(stack, &mut loader)).unwrap_or_default(),
            opencl: opencl::platforms(env, &mut loader),
            unusable_tmpdirs: tmpdir::unusable(env, evidence.working_dir),
            unwritable_caches: tmpdir::unwritable_caches(evidence),
            bundle: wheels::bundled_runtime(env).map(|folder| Bundle { folder, outranked_by }),
        }
    }
}

/// New programs record LD_RUN_PATH, which stands in for LD_LIBRARY_PATH where that is left alone.
fn loader_of_new_programs(evidence: &Evidence) -> Loader {
    let recorded = evidence.env.paths("LD_RUN_PATH").filter(|entry| evidence.is_own(entry));
    let mut entries = env::entries(evidence.env.get("LD_LIBRARY_PATH"));
    entries.extend(recorded.map(Path::as_os_str));
    Loader::new(Setting::new(evidence.working_dir, Some(&env::join(&entries, ":")), evidence.env.get("LD_PRELOAD")))
}
