//! Has clang read the device libraries to their ends. A build reads only the functions that its program calls.

use std::path::Path;

use crate::checks::{Finding, Rule};
use crate::selftest::process::End;
use crate::selftest::setup::Setup;
use crate::stack::Component;

const LIBRARIES: [&str; 2] = ["ocml.bc", "ockl.bc"];
/// A file of a few bytes of code. If clang cannot read that either, the fault is not a library's.
const CONTROL: &str = "oclc_finite_only_off.bc";
const READ_ONLY: [&str; 7] =
    ["-cc1", "-triple", "amdgcn-amd-amdhsa", "-emit-llvm-only", "-disable-llvm-passes", "-x", "ir"];

pub fn spoilt(setup: &Setup) -> Option<Finding> {
    let stack = setup.stack();
    let (clang, dir) = (&stack.place(Component::Clang)?.path, &stack.place(Component::Bitcode)?.dir);
    let can_read = |names: &[&str]| {
        let files = names.iter().map(|name| dir.join(name)).filter(|file| Path::exists(file));
        let finished = setup.run(setup.command(clang).args(READ_ONLY).args(files)).ok()?;
        matches!(finished.end, End::Exited(_)).then(|| finished.succeeded())
    };
    if can_read(&LIBRARIES)? || !can_read(&[CONTROL])? {
        return None;
    }
    let name = LIBRARIES.iter().find(|name| can_read(&[name]) == Some(false))?;
    let message = format!("{} is spoilt within: clang cannot read all of it", dir.join(name).display());
    Some(Finding::error(Rule::DamagedFile, message, "restore the file, or install its package again"))
}
