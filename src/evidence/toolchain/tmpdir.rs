//! Where clang and comgr would make their temporary files, and MIOpen would keep its kernels.

use std::path::{Path, PathBuf};

use rustix::fs::Access;

use crate::activation::catalogue::{MIOPEN_FOLDERS, TEMPORARY_FOLDERS};
use crate::base::env::Env;
use crate::evidence::Evidence;

pub struct Unusable {
    /// `None` for the default, /tmp.
    pub variable: Option<&'static str>,
    pub path: PathBuf,
    /// Such as "is full".
    pub fault: &'static str,
}

/// The folder that LLVM would take if it cannot be used, and likewise those that would take its place in turn.
pub fn unusable(env: &Env, working_dir: &Path) -> Vec<Unusable> {
    let mut folders = Vec::from_iter(TEMPORARY_FOLDERS.iter().filter_map(|name| Some((Some(*name), env.get(name)?))));
    if folders.is_empty() {
        folders.push((None, "/tmp".as_ref()));
    }
    let unusable = |(variable, path)| {
        Some(Unusable { variable, fault: fault(&working_dir.join(path))?, path: PathBuf::from(path) })
    };
    folders.into_iter().map_while(unusable).collect()
}

/// MIOpen makes its folders itself, so what counts is the nearest that exists.
pub fn unwritable_caches(evidence: &Evidence) -> Vec<Unusable> {
    let has_miopen = evidence.stack.is_some_and(|stack| evidence.library_in(stack, "libMIOpen.so.1").is_some());
    let unusable = |(name, default): (&'static str, &str)| {
        let default = if has_miopen { evidence.env.path("HOME").map(|home| home.join(default)) } else { None };
        let path = evidence.env.path(name).map(|path| evidence.working_dir.join(path)).or(default)?;
        Some(Unusable { variable: Some(name), fault: fault(path.ancestors().find(|folder| folder.exists())?)?, path })
    };
    MIOPEN_FOLDERS.into_iter().filter_map(unusable).collect()
}

fn fault(path: &Path) -> Option<&'static str> {
    if !path.exists() {
        Some("does not exist")
    } else if !path.is_dir() {
        Some("is not a folder")
    } else if rustix::fs::access(path, Access::WRITE_OK | Access::EXEC_OK).is_err() {
        Some("cannot be written to")
    } else {
        rustix::fs::statvfs(path).is_ok_and(|disk| disk.f_blocks > 0 && disk.f_bavail == 0).then_some("is full")
    }
}
