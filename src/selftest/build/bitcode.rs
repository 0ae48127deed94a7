//! Has clang read the device bitcode that a build would not, since a build reads only what its program calls.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::files;
use crate::checks::{Finding, Rule};
use crate::evidence::gpu::masks;
use crate::selftest::process::{End, Finished};
use crate::selftest::setup::Setup;
use crate::stack::Component;
use crate::stack::target::Target;

const LIBRARIES: [&str; 2] = ["ocml.bc", "ockl.bc"];
const LIST: [&str; 9] =
    ["-cc1", "-triple", "amdgcn-amd-amdhsa", "-disable-llvm-passes", "-x", "ir", "-emit-llvm", "-o", "-"];
const MATHS_HEADER: &str = "__clang_hip_math.h";
const HEADER_LIMIT: u64 = 1 << 20;

pub fn spoilt(setup: &Setup, targets: &[Target]) -> Option<Finding> {
    let stack = setup.stack();
    let (clang, dir) = (&stack.place(Component::Clang)?.path, &stack.place(Component::Bitcode)?.dir);
    let list = |files: &[PathBuf]| {
        let finished = setup.run(setup.command(clang).args(LIST).args(files)).ok()?;
        matches!(finished.end, End::Exited(_)).then_some(finished)
    };
    let damaged = |file: &Path, fault: &str| {
        let fix = "restore the file, or install its package again";
        Some(Finding::error(Rule::DamagedFile, format!("{} {fault}", file.display()), fix))
    };

    let mut controls = files::children(dir);
    controls.retain(|file| value_by_name(file, targets).is_some());
    // If clang cannot read these few bytes, the fault is its own, and the build shows it.
    let listing = list(&controls).filter(Finished::succeeded)?;
    // A module for each file, in their order.
    for (file, module) in controls.iter().zip(listing.output().split("; ModuleID = ").skip(1)) {
        if let Some((value, wanted)) = first_constant(module).zip(value_by_name(file, targets))
            && value != wanted
        {
            return damaged(file, &format!("holds the value {value}, where its name says {wanted}"));
        }
    }

    let libraries = Vec::from_iter(LIBRARIES.iter().map(|name| dir.join(name)).filter(|file| file.exists()));
    let listing = list(&libraries)?;
    if !listing.succeeded() {
        let spoilt = libraries.chunks(1).find(|one| list(one).is_some_and(|listing| !listing.succeeded()))?;
        return damaged(&spoilt[0], "is spoilt within: clang cannot read all of it");
    }
    let resources = setup.clangs_answer(&["-print-resource-dir"])?;
    let header = files::read_text(&resources.join("include").join(MATHS_HEADER), HEADER_LIMIT).ok()?;
    let maths = libraries.iter().find(|file| file.ends_with(LIBRARIES[0]))?;
    damaged(maths, &format!("lacks {}, which {MATHS_HEADER} calls", undefined(&header, &listing.output())?))
}

/// The first function such as `__ocml_erf_f32` that the header calls and the listing lacks. Those with longer names,
/// such as `__ocml_add_rtz_f32`, are optional.
fn undefined<'a>(header: &'a str, listing: &str) -> Option<&'a str> {
    let definitions = listing.lines().filter(|line| line.starts_with("define ") || line.contains(" alias "));
    let defined = BTreeSet::from_iter(definitions.filter_map(|line| line.split_once('@')?.1.split(['(', ' ']).next()));
    let code = header.lines().filter_map(|line| line.split("//").next());
    let mut names = code.flat_map(|line| line.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_'));
    names.find(|name| {
        let parts = name.strip_prefix("__ocml_").and_then(|rest| rest.split_once('_'));
        matches!(parts, Some((_, "f32" | "f64"))) && !defined.contains(name)
    })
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
