//! The GCC whose C++ library clang would borrow.

use std::path::{Path, PathBuf};

use crate::activation::catalogue::CLANG_FLAGS;
use crate::activation::gcc::{Gcc, Installation};
use crate::base::env::Env;
use crate::base::{files, flags};
use crate::stack::{Component, Origin, SYSTEM, Stack};

const CONFIG_LIMIT: u64 = 64 << 10;

pub struct HostGcc {
    pub choice: Choice,
    /// The system's newest GCC that has C++ headers.
    pub newest_complete: Option<Installation>,
    /// That of the `g++` on PATH, which a module may have put there.
    pub on_path: Option<Installation>,
}

pub enum Choice {
    Complete(Installation),
    /// With the package that has them on this system.
    NoHeaders(Installation, String),
    /// A flag names this path, which holds no GCC.
    NoneAt(PathBuf),
    NoneFound,
}

/// A `--gcc` flag.
pub enum Pin {
    InstallDir(PathBuf),
    Toolchain(PathBuf),
}

impl HostGcc {
    pub fn gather(stack: &Stack, env: &Env) -> Option<Self> {
        let clang = stack.place(Component::Clang)?;
        let flags = [configured_flags(&clang.dir), flags_in(env)].concat();
        let needs_none =
            |flag: &String| flag == "-stdlib=libc++" || flag.starts_with("--sysroot") || flag.contains("<CFGDIR>");
        // Conda's and Nix's clang bring a C++ library of their own.
        if matches!(stack.origin, Origin::Conda | Origin::Nix) || flags.iter().any(needs_none) {
            return None;
        }
        let pin = Pin::among(&flags);
        let picked = match &pin {
            Some(Pin::InstallDir(dir)) => Installation::at(dir.clone()),
            Some(Pin::Toolchain(prefix)) => Installation::under(prefix).pop(),
            None => search_prefixes(&clang.prefix).find_map(|prefix| Installation::under(&prefix).pop()),
        };
        let choice = match (picked, pin) {
            (Some(gcc), _) if gcc.has_cxx_headers() => Choice::Complete(gcc),
            (Some(gcc), _) => {
                let package = package(gcc.version.numbers()[0]);
                Choice::NoHeaders(gcc, package)
            }
            (None, Some(Pin::InstallDir(path) | Pin::Toolchain(path))) => Choice::NoneAt(path),
            (None, None) => Choice::NoneFound,
        };
        let newest_complete = Installation::under(Path::new(SYSTEM)).into_iter().rfind(Installation::has_cxx_headers);
        let on_path = Gcc::find(Path::new("g++"), stack, env).ok().and_then(|gcc| Installation::at(gcc.install_dir));
        Some(Self { choice, newest_complete, on_path })
    }
}

impl Pin {
    pub fn in_env(env: &Env) -> Option<Self> {
        Self::among(&flags_in(env))
    }

    fn among(flags: &[String]) -> Option<Self> {
        let last = |option: &str| flags.iter().rev().find_map(|flag| flag.strip_prefix(option)).map(PathBuf::from);
        last("--gcc-install-dir=").map(Self::InstallDir).or_else(|| last("--gcc-toolchain=").map(Self::Toolchain))
    }
}

fn flags_in(env: &Env) -> Vec<String> {
    let words = CLANG_FLAGS.iter().flat_map(|name| flags::words(env.get(name)));
    words.map(|word| word.to_string_lossy().trim_start_matches(['+', '^']).replace(['"', '\''], "")).collect()
}

/// The flags in the `.cfg` files beside clang.
fn configured_flags(clang_dir: &Path) -> Vec<String> {
    let mut flags = Vec::new();
    for file in files::children(clang_dir).iter().filter(|file| file.extension().is_some_and(|end| end == "cfg")) {
        let text = files::read_text(file, CONFIG_LIMIT).unwrap_or_default();
        flags.extend(text.split_whitespace().map(str::to_owned));
    }
    flags
}

/// clang takes the highest version in the first of these that has any.
fn search_prefixes(clang_prefix: &Path) -> impl Iterator<Item = PathBuf> {
    let toolsets = files::names(Path::new("/opt/rh")).into_iter().filter_map(|name| {
        let number: u32 = name.to_str()?.split_once("toolset-")?.1.parse().ok()?;
        Some((number, Path::new("/opt/rh").join(name).join("root/usr")))
    });
    [Some(clang_prefix.to_owned()), toolsets.max().map(|(_, prefix)| prefix), Some(SYSTEM.into())].into_iter().flatten()
}

fn package(major: u32) -> String {
    if Path::new("/etc/debian_version").exists() {
        format!("libstdc++-{major}-dev")
    } else if Path::new("/etc/zypp").exists() {
        format!("gcc{major}-c++")
    } else {
        format!("gcc-c++ or gcc-toolset-{major}-gcc-c++")
    }
}
