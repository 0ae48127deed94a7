//! The real stacks and tools that `tests/lab/setup` installs.
//!
//! A test asks for what it needs with `let Some(zsh) = lab::tool("zsh") else { return };`. What is missing skips the
//! test aloud, or fails it when `CI=true`.

use std::env;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::thread;

/// A file or folder of the lab, such as `opt/rocm-5.2.3`, `spack` or `trixie`.
pub fn part(relative: &str) -> Option<PathBuf> {
    let path = root().join(relative);
    if path.exists() { Some(path) } else { skip(&format!("{} is missing; tests/lab/setup builds it", path.display())) }
}

/// A program: the lab's own, else Debian's, else the first on `PATH`.
pub fn tool(name: &str) -> Option<PathBuf> {
    let search_path = env::var_os("PATH").unwrap_or_default();
    [root().join("tools/bin"), "/usr/bin".into(), "/usr/sbin".into()]
        .into_iter()
        .chain(env::split_paths(&search_path))
        .map(|folder| folder.join(name))
        .find(|path| path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0))
        .or_else(|| skip(&format!("{name} is missing; tests/lab/setup installs it")))
}

/// Root's rights, which [`enter`] and [`with_slurm`] need.
pub fn as_root() -> Option<()> {
    // A process's own folder belongs to its effective user.
    let is_root = fs::metadata("/proc/self").is_ok_and(|process| process.uid() == 0);
    if is_root { Some(()) } else { skip("it needs root") }
}

/// The stack in forky's `/opt`, by its path inside that root. Its version moves with Debian's.
pub fn forky_opt() -> Option<PathBuf> {
    let opt = part("forky/opt")?;
    match fs::read_dir(&opt).ok().and_then(|mut entries| entries.next()?.ok()) {
        Some(stack) => Some(Path::new("/opt").join(stack.file_name())),
        None => skip(&format!("{} holds no stack; tests/lab/setup builds it", opt.display())),
    }
}

/// The script `enter ROOT [--bind DIR]... [--user UID] -- COMMAND...`.
pub fn enter() -> PathBuf {
    script("enter")
}

/// The script `with-slurm COMMAND...`.
pub fn with_slurm() -> PathBuf {
    script("with-slurm")
}

fn script(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lab").join(name)
}

fn root() -> PathBuf {
    env::var_os("ROCMENV_LAB").filter(|path| !path.is_empty()).unwrap_or_else(|| "/var/tmp/rocmenv-lab".into()).into()
}

fn skip<T>(reason: &str) -> Option<T> {
    assert!(env::var_os("CI").is_none_or(|value| value != "true"), "no test may skip with CI=true: {reason}");
    skip_extra(reason);
    None
}

/// Says aloud that a test is skipped. By itself, for tests of data that the project does not ship.
pub fn skip_extra(reason: &str) {
    let line = format!("skipped: {}: {reason}\n", thread::current().name().unwrap_or("a test"));
    // The test harness captures `eprintln!`, and shows it only for a test that fails.
    io::stderr().write_all(line.as_bytes()).expect("stderr is writable");
}
