//! `rocmenv selftest`, on real stacks.

mod current;
mod damage;
mod drain;
mod faults;
mod full;
mod health;
mod impostors;
mod launchers;
mod limits;
mod lost;
mod many_nodes;
mod nodes;
mod passes;
mod prebuilt;
mod processes;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use rocmenv::emulation::{self, Emulator};
use serde_json::Value;

use crate::support::{Run, Sandbox, lab};

const EMULATED: &str = "passed on an emulated gfx90a; the driver and hardware were not tested";
const NOBODY: u32 = 65534;

/// Sees Debian's stack and the lab's 5.2.3. One target keeps the builds short.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_real_stacks(&["opt"]);
    sandbox.settings("arch = ['gfx90a']");
    sandbox
}

/// A sandbox whose only stack is a copy of 5.2.3. Its files may be replaced, but not edited.
fn with_clone() -> (Sandbox, PathBuf) {
    with_clone_of("opt/rocm-5.2.3")
}

fn with_clone_of(part: &str) -> (Sandbox, PathBuf) {
    let (mut sandbox, original) = (sandbox(), lab::part(part));
    let clone = sandbox.path("opt").join(original.file_name().unwrap());
    sandbox.var("ORIGINAL", original).var("CLONE", &clone).var("ROCMENV_PATH", &clone);
    sandbox.bash(r#"cp -al "$ORIGINAL" opt 2>/dev/null || cp -a "$ORIGINAL" opt"#).ok();
    (sandbox, clone)
}

/// The variables that give a GPU to a program that rocmenv does not know to be emulated.
fn emulator_in(folder: &Path) -> Vec<(String, OsString)> {
    let options = emulation::Options::default();
    let emulator = Emulator::install([folder.to_owned()], options).unwrap();
    let changes = emulator.changes(&Default::default());
    emulator.keep();
    changes.into_iter().filter_map(|(name, value)| Some((name.to_string(), value?))).collect()
}

fn replace(file: &Path, change: impl FnOnce(Vec<u8>) -> Vec<u8>) {
    let file = file.canonicalize().unwrap();
    let bytes = change(fs::read(&file).unwrap());
    fs::remove_file(&file).unwrap();
    fs::write(file, bytes).unwrap();
}

/// Puts a script before Debian's hipcc on PATH.
fn wrap_hipcc(sandbox: &Sandbox, script: &str) {
    sandbox.script("bin/hipcc", &format!("#!/bin/bash\nset -e\n{script}\n"));
}

/// The first fenced block of the manual's page that holds `word`.
fn documented(language: &str, word: &str) -> &'static str {
    let mut blocks = include_str!("../../../docs/selftest.md").split("```").skip(1).step_by(2);
    blocks.find_map(|block| block.strip_prefix(language).filter(|code| code.contains(word))).expect("an example")
}

fn result(run: &Run) -> Value {
    run.json()["results"][0].clone()
}

#[track_caller]
fn stage(run: &Run, name: &str) -> Value {
    let stages = result(run)["stages"].as_array().unwrap().clone();
    stages.into_iter().find(|stage| stage["name"] == name).unwrap_or_else(|| panic!("no stage {name}: {run}"))
}

#[track_caller]
fn assert_stage(run: &Run, name: &str, status: &str, detail: &str) {
    let stage = stage(run, name);
    assert!(stage["status"] == status && stage["detail"].as_str().unwrap().contains(detail), "{stage}\n{run}");
}

#[track_caller]
fn assert_fails(run: &Run, name: &str, detail: &str) {
    assert!(run.code == Some(1) && result(run)["verdict"] == "failed", "{run}");
    assert_stage(run, name, "failed", detail);
}

#[track_caller]
fn assert_not_set_up(run: &Run, detail: &str) {
    assert!(run.code == Some(77) && result(run)["verdict"] == "not-run", "{run}");
    assert_stage(run, "environment", "skipped", detail);
}

#[track_caller]
fn assert_finds(run: &Run, kind: &str, message: &str) {
    let fits = |finding: &Value| finding["kind"] == kind && finding["message"].as_str().unwrap().contains(message);
    assert!(result(run)["findings"].as_array().unwrap().iter().any(fits), "no {kind} with `{message}`: {run}");
}

#[track_caller]
fn assert_nothing_is_left(sandbox: &Sandbox) {
    sandbox.assert_tmpdir_is_clean();
    let left = sandbox.bash("find . -name 'rocmenv-selftest-*' -o -name comgr").ok();
    assert_eq!(left.stdout, "");
}
