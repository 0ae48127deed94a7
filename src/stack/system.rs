//! The distribution's prefix, which every tool searches without being told to.

use std::path::{Path, PathBuf};

pub const SYSTEM: &str = "/usr";

#[cfg(target_arch = "x86_64")]
const MULTIARCH: &str = "lib/x86_64-linux-gnu";
#[cfg(target_arch = "aarch64")]
const MULTIARCH: &str = "lib/aarch64-linux-gnu";
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
const MULTIARCH: &str = "lib/powerpc64le-linux-gnu";

/// Where distributions keep 64-bit libraries. Plain `lib` is last, since on some it holds 32-bit ones.
pub const LIB_DIRS: [&str; 3] = [MULTIARCH, "lib64", "lib"];

/// /usr/local is no part of /usr.
pub fn contains(path: &Path) -> bool {
    path.starts_with(SYSTEM) && !path.starts_with("/usr/local")
}

pub fn usr(relative: &str) -> PathBuf {
    Path::new(SYSTEM).join(relative)
}

pub fn lib_dirs() -> impl Iterator<Item = PathBuf> {
    LIB_DIRS.into_iter().map(usr)
}

/// Putting such a folder on a search path would reorder everything else that it holds.
pub fn is_searched_by_default(path: &Path) -> bool {
    let mut folders = ["", "bin", "include", "share/man"].into_iter().chain(LIB_DIRS);
    path.strip_prefix(SYSTEM).is_ok_and(|rest| folders.any(|folder| rest == Path::new(folder)))
}
