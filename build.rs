//! Compiles the emulated GPU into a shared library for `src/emulator.rs` to embed.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=emulator");
    println!("cargo::rustc-check-cfg=cfg(preload)");
    let from_cargo = |name| env::var_os(name).unwrap_or_else(|| panic!("cargo sets {name}"));

    // RUSTFLAGS are left out: they describe rocmenv, and this is loaded into another program.
    let mut rustc = Command::new(from_cargo("RUSTC"));
    rustc.args(["emulator/lib.rs", "--crate-name=rocmenv_gpu", "--crate-type=cdylib", "--edition=2024"]);
    rustc.args(["--cfg=preload", "-Copt-level=2", "-Clto", "-Cpanic=abort", "-Cstrip=symbols"]);
    rustc.arg("-Ctarget-feature=-crt-static").arg("--target").arg(from_cargo("TARGET"));
    rustc.arg("-o").arg(Path::new(&from_cargo("OUT_DIR")).join("emulator.so"));

    // Linking libc would pin each symbol to this machine's glibc. Left undefined, they bind to whichever
    // glibc the program has. Before 2.34, threads and dlsym are in these two libraries.
    rustc.arg("-Clink-args=-nostartfiles -Wl,--no-as-needed -l:libpthread.so.0 -l:libdl.so.2");
    // Rust's precompiled crates mention the unwinder. These stand-ins stay private, so C++ keeps its own.
    rustc.arg(
        "-Clink-arg=-Wl,--defsym=_Unwind_Resume=rocmenv_no_unwinding,--defsym=rust_eh_personality=rocmenv_no_unwinding",
    );
    if let Some(linker) = env::var_os("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={}", linker.display()));
    }

    let status = rustc.status().expect("cannot start rustc");
    assert!(status.success(), "cannot compile the emulated GPU");
}
