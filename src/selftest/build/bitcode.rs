//! Has clang read the device bitcode that a build would not, since a build reads only what its program calls.

use std::path::{Path, PathBuf};

use crate::base::files;
use crate::checks::{Finding, Rule};
use crate::evidence::gpu::masks;
use crate::selftest::process::{End, Finished};
use crate::selftest::setup::Setup;
use crate::stack::Component;
use crate::stack::target::Target;

const LIBRARIES: [&str; 2] = ["ocml.bc", "ockl.bc"];
const READ: [&str; 6] = ["-cc1", "-triple", "amdgcn-amd-amdhsa", "-disable-llvm-passes", "-x", "ir"];

pub fn spoilt(setup: &Setup, targets: &[Target]) -> Option<Finding> {
    let stack = setup.stack();
    let (clang, dir) = (&stack.place(Component::Clang)?.path, &stack.place(Component::Bitcode)?.dir);
    let read = |options: &[&str], files: &[PathBuf]| {
        let finished = setup.run(setup.command(clang).args(READ).args(options).args(files)).ok()?;
        matches!(finished.end, End::Exited(_)).then_some(finished)
    };
    let damaged = |file: &Path, fault: &str| {
        let fix = "restore the file, or install its package again";
        Some(Finding::error(Rule::DamagedFile, format!("{} {fault}", file.display()), fix))
    };

    let mut controls = files::children(dir);
    controls.retain(|file| value_by_name(file, targets).is_some());
    // If clang cannot read these few bytes, the fault is its own, and the build shows it.
    let listing = read(&["-emit-llvm", "-o", "-"], &controls).filter(Finished::succeeded)?;
    // A module for each file, in their order.
    for (file, module) in controls.iter().zip(listing.output().split("; ModuleID = ").skip(1)) {
        if let Some((value, wanted)) = first_constant(module).zip(value_by_name(file, targets))
            && value != wanted
        {
            return damaged(file, &format!("holds the value {value}, where its name says {wanted}"));
        }
    }

    let libraries = Vec::from_iter(LIBRARIES.iter().map(|name| dir.join(name)).filter(|file| file.exists()));
    let is_spoilt = |files: &[PathBuf]| read(&["-emit-llvm-only"], files).is_some_and(|read| !read.succeeded());
    if !is_spoilt(&libraries) {
        return None;
    }
    damaged(&libraries.chunks(1).find(|one| is_spoilt(one))?[0], "is spoilt within: clang cannot read all of it")
}

/// Each `oclc_*.bc` sets one constant, which steers the libraries. Of the GPUs' files, only those of `targets` count.
fn value_by_name(file: &Path, targets: &[Target]) -> Option<u32> {
    let name = file.file_name()?.to_str()?;
    if let Some(gpu) = Target::of_bitcode(name) {
        // 9.0.10, which is gfx90a, has the number 9010.
        let version = masks::override_value(targets.iter().find(|target| target.processor() == gpu.as_str())?)?;
        return version.split('.').zip([1000, 100, 1]).map(|(part, unit)| Some(part.parse::<u32>().ok()? * unit)).sum();
    }
    match name.strip_prefix("oclc_")?.strip_suffix(".bc")?.rsplit_once('_')? {
        (_, "off") => Some(0),
        (_, "on") => Some(1),
        ("abi_version", number) => number.parse().ok(),
        _ => None,
    }
}

/// From `@__oclc_ISA_version = linkonce_odr hidden addrspace(4) constant i32 9010, align 4`.
fn first_constant(module: &str) -> Option<u32> {
    let line = module.lines().find(|line| line.starts_with("@__oclc_"))?;
    line.split_once(" constant ")?.1.split([' ', ',']).nth(1)?.parse().ok()
}
