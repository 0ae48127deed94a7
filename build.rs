//! Prepares what the binary embeds: the emulated GPU and the built-in profiles.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    let out_dir = PathBuf::from(from_cargo("OUT_DIR"));
    compile_emulator(&out_dir);
    convert_profiles(&out_dir);
}

fn from_cargo(name: &str) -> OsString {
    env::var_os(name).unwrap_or_else(|| panic!("cargo sets {name}"))
}

/// Every activation reads the default profile, and JSON parses several times faster than TOML.
fn convert_profiles(out_dir: &Path) {
    println!("cargo::rerun-if-changed=profiles");
    let entries = fs::read_dir("profiles").expect("cannot list profiles/").flatten();
    for entry in entries.filter(|entry| entry.path().extension().is_some_and(|suffix| suffix == "toml")) {
        let text = fs::read_to_string(entry.path()).expect("cannot read a profile");
        let profile: toml::Table = text.parse().unwrap_or_else(|error| panic!("{}: {error}", entry.path().display()));
        let json = serde_json::to_string(&profile).expect("JSON holds any table");
        fs::write(out_dir.join(entry.file_name()).with_extension("json"), json).expect("cannot write to OUT_DIR");
    }
}

fn compile_emulator(out_dir: &Path) {
    println!("cargo::rustc-check-cfg=cfg(preload)");

    // Under `cargo clippy` the wrapper is clippy, which so sees the code as it ships.
    let wrapper = env::var_os("RUSTC_WORKSPACE_WRAPPER").filter(|wrapper| !wrapper.is_empty());
    let mut programs = wrapper.into_iter().chain([from_cargo("RUSTC")]);
    // RUSTFLAGS are left out: they describe rocmenv, and this is loaded into another program.
    let mut rustc = Command::new(programs.next().expect("there is a compiler"));
    rustc.args(programs).arg("-Dclippy::undocumented_unsafe_blocks");
    rustc.args(["emulator/lib.rs", "--crate-name=rocmenv_gpu", "--crate-type=cdylib", "--edition=2024"]);
    rustc.args(["--cfg=preload", "-Copt-level=3", "-Clto", "-Cpanic=abort", "-Cstrip=symbols"]);
    // The check for leaks walks the stack through this library.
    rustc.arg("-Cforce-unwind-tables");
    rustc.arg("-Ctarget-feature=-crt-static").arg("--target").arg(from_cargo("TARGET"));
    rustc.args(["--emit=link,dep-info", "--out-dir"]).arg(out_dir);
    // These alone are passed on, to keep the builder's paths out of a release.
    let flags = from_cargo("CARGO_ENCODED_RUSTFLAGS");
    rustc.args(flags.to_string_lossy().split('\x1f').filter(|flag| flag.starts_with("--remap-path-prefix=")));

    // Linking libc would pin each symbol to this machine's glibc. Left undefined, they bind to whichever
    // glibc the program has. Before 2.34, threads and dlsym are in the first two libraries.
    rustc.arg("-Clink-args=-nostartfiles -Wl,--no-as-needed -l:libpthread.so.0 -l:libdl.so.2 -l:libm.so.6");
    // Rust's precompiled crates mention the unwinder. These stand-ins stay private, so C++ keeps its own.
    rustc.arg(
        "-Clink-arg=-Wl,--defsym=_Unwind_Resume=rocmenv_no_unwinding,--defsym=rust_eh_personality=rocmenv_no_unwinding",
    );
    if let Some(linker) = env::var_os("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={}", linker.display()));
    }

    let status = rustc.status().expect("cannot start rustc");
    assert!(status.success(), "cannot compile the emulated GPU");

    // Only the files that rustc read, so that a change to a test rebuilds nothing. Each has a line `FILE:`.
    let rules = fs::read_to_string(out_dir.join("rocmenv_gpu.d")).expect("rustc lists its inputs");
    for file in rules.lines().filter_map(|line| line.strip_suffix(':')) {
        println!("cargo::rerun-if-changed={file}");
    }
}
