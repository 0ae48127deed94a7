//! The GCC whose C++ library clang would borrow.

use std::path::{Path, PathBuf};

use crate::activation::catalogue::CLANG_FLAGS;
use crate::activation::gcc::{Gcc, Installation};
use crate::base::env::Env;
use crate::base::{files, flags};
use crate::stack::{Component, Origin, SYSTEM, Stack};

const CONFIG_LIMIT: u64 = 64 << 10;
/// The first outranks the second.
const PINS: [&str; 2] = ["--gcc-install-dir=", "--gcc-toolchain="];

pub struct HostGcc {
    pub choice: Choice,
    /// That of hipRTC, which reads neither clang's `.cfg` files nor its variables.
    pub at_run_time: Choice,
    /// The system's newest GCC that has C++ headers.
    pub newest_complete: Option<Installation>,
    /// That of the `g++` on PATH, which a module may have put there.
    pub on_path: Option<Installation>,
}

#[derive(Clone)]
pub enum Choice {
    Complete(Installation),
    /// With the package that has them on this system.
    NoHeaders(Installation, String),
    /// A flag names this path, which holds no GCC. With the stack's file that has the flag, if one does.
    NoneAt(PathBuf, Option<PathBuf>),
    NoneFound,
}

impl HostGcc {
    pub fn gather(stack: &Stack, env: &Env) -> Option<Self> {
        let clang = stack.place(Component::Clang)?;
        // Each with the file that has it, unless a variable does.
        let mut flags = configured_flags(&clang.dir);
        flags.extend(flags_in(env).into_iter().map(|flag| (flag, None)));
        let needs_none =
            |flag: &String| flag == "-stdlib=libc++" || flag == "-nostdinc++" || flag.starts_with("--sysroot");
        // Conda's and Nix's clang bring a C++ library of their own.
        if matches!(stack.origin, Origin::Conda | Origin::Nix) || flags.iter().any(|(flag, _)| needs_none(flag)) {
            return None;
        }
        let unaided =
            search_prefixes(&clang.prefix, stack.clang_major()).find_map(|prefix| Installation::under(&prefix).pop());
        let at_run_time = unaided.map_or(Choice::NoneFound, Choice::of);
        let last = |option| {
            flags.iter().rev().find_map(|(flag, file)| Some((PathBuf::from(flag.strip_prefix(option)?), file.clone())))
        };
        let choice = match PINS.map(last) {
            [Some((dir, file)), _] => Installation::at(dir.clone()).map_or(Choice::NoneAt(dir, file), Choice::of),
            [_, Some((dir, file))] => Installation::under(&dir).pop().map_or(Choice::NoneAt(dir, file), Choice::of),
            _ => at_run_time.clone(),
        };
        let newest_complete = Installation::under(Path::new(SYSTEM)).into_iter().rfind(Installation::has_cxx_headers);
        let on_path = Gcc::find(Path::new("g++"), stack, env).ok().and_then(|gcc| Installation::at(gcc.install_dir));
        Some(Self { choice, at_run_time, newest_complete, on_path })
    }
}

impl Choice {
    fn of(gcc: Installation) -> Self {
        let package = package(gcc.version.numbers()[0]);
        if gcc.has_cxx_headers() { Self::Complete(gcc) } else { Self::NoHeaders(gcc, package) }
    }
}

/// Whether a variable gives clang a `--gcc` flag.
pub fn is_pinned(env: &Env) -> bool {
    flags_in(env).iter().any(|flag| PINS.iter().any(|option| flag.starts_with(option)))
}

fn flags_in(env: &Env) -> Vec<String> {
    let words = CLANG_FLAGS.iter().flat_map(|name| flags::words(env.get(name)));
    words.map(|word| word.to_string_lossy().trim_start_matches(['+', '^']).replace(['"', '\''], "")).collect()
}

/// The flags in the `.cfg` files beside clang.
fn configured_flags(clang_dir: &Path) -> Vec<(String, Option<PathBuf>)> {
    let mut flags = Vec::new();
    for file in files::children(clang_dir).iter().filter(|file| file.extension().is_some_and(|end| end == "cfg")) {
        let text = files::read_text(file, CONFIG_LIMIT).unwrap_or_default();
        let words = text.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(str::split_whitespace);
        let words = words.map(|word| word.replace(['"', '\''], "").replace("<CFGDIR>", &clang_dir.to_string_lossy()));
        flags.extend(words.map(|flag| (flag, Some(file.clone()))));
    }
    flags
}

/// clang takes the highest version in the first of these that has any. It knows Red Hat's toolsets by a fixed list.
fn search_prefixes(clang_prefix: &Path, major: Option<u32>) -> impl Iterator<Item = PathBuf> {
    let newest = if major.is_some_and(|major| major >= 22) { 13 } else { 12 };
    let toolsets = (2..=newest)
        .rev()
        .flat_map(|number| ["gcc-", "dev"].map(|name| format!("/opt/rh/{name}toolset-{number}/root/usr")));
    let toolsets = if Path::new("/opt/rh").exists() { Vec::from_iter(toolsets.map(PathBuf::from)) } else { Vec::new() };
    [clang_prefix.to_owned()].into_iter().chain(toolsets).chain([SYSTEM.into()])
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
