//! Names the file behind a failure whose message points elsewhere. A healthy stack may show these signs too, so they
//! fail nothing by themselves.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::build::{Inputs, Role};
use super::inspect;
use super::process::{End, first_error};
use super::report::{Outcome, StageResult};
use super::setup::Setup;
use crate::base::files;
use crate::checks::Kind;
use crate::evidence::binary::elf::Elf;
use crate::evidence::binary::loader::Library;
use crate::evidence::toolchain::scripts::{self, Scripts};
use crate::knowledge::names::stem;
use crate::stack::{Component, Stack};

/// A question for each of clang's tools, and a word that its answer has.
const QUESTIONS: [(&str, &[&str], &str); 4] = [
    ("lld", &["-flavor", "gnu", "--version"], "LLD"),
    ("ld.lld", &["--version"], "LLD"),
    ("clang-offload-bundler", &["--help"], "unbundle"),
    ("clang-linker-wrapper", &["--help"], "linker-path"),
];
/// An installer writes a folder within this many seconds.
const ONE_INSTALLATION: i64 = 600;

/// `inputs` are those of the build.
pub fn named_in(result: StageResult<Outcome>, setup: &Setup, inputs: &Inputs) -> StageResult<Outcome> {
    let (Ok(mut outcome) | Err(mut outcome)) = result;
    if outcome.has_failed()
        && let Some(sign) = find(&outcome, setup, inputs)
    {
        outcome.detail += &format!("; {sign}");
    }
    if outcome.has_failed() { Err(outcome) } else { Ok(outcome) }
}

/// The surest sign first.
fn find(outcome: &Outcome, setup: &Setup, inputs: &Inputs) -> Option<String> {
    let stack = setup.stack();
    if let Some(error) = outcome.findings.iter().find(|finding| finding.is_error()) {
        if !outcome.detail.contains(&error.message) && error.files().any(|file| stack.contains(file)) {
            return Some(error.message.clone());
        }
        if error.kind == Kind::DamagedStack {
            return None;
        }
    }
    let loads = |component| inspect::loader(setup).resolve_with_comgr(&stack.place(component)?.path).ok();
    let parts = [Component::HipRuntime, Component::Clang];
    let processes = Vec::from_iter(parts.into_iter().filter_map(loads));
    let libraries = || processes.iter().flat_map(|process| &process.libraries);
    let own = |file: &Path| setup.dir.join(file).canonicalize().ok().filter(|file| stack.contains(file));
    let runtime = stack.place(Component::HipRuntime).map(|place| place.path.as_path());
    let loaded = BTreeSet::from_iter(libraries().filter_map(Library::path).chain(runtime).filter_map(own));
    let error = outcome.log.as_ref().and_then(|log| first_error(&log.output)).unwrap_or_default();
    let mut tools = inputs.0.iter().filter(|(_, role)| **role == Role::ClangTool);
    let mut used = inputs.0.keys().filter_map(|file| own(file)).chain(loaded.clone());

    libraries()
        .find_map(another_library)
        .or_else(|| unloadable(setup, &loaded))
        .or_else(|| tools.find_map(|(tool, _)| another_program(setup, tool)))
        .or_else(|| lost_resources(setup, error))
        .or_else(|| stray_clang(stack, error))
        .or_else(|| script_behind(stack, error))
        .or_else(|| used.find_map(|file| written_later(stack, &file)))
}

/// A library takes down all that need it, so those that need the fewest others are tried first.
fn unloadable(setup: &Setup, libraries: &BTreeSet<PathBuf>) -> Option<String> {
    let (mut loader, nothing) = (inspect::loader(setup), setup.find("true")?);
    let mut libraries = Vec::from_iter(libraries);
    libraries.sort_by_cached_key(|library| loader.resolve(library).map_or(0, |process| process.libraries.len()));
    libraries.into_iter().find_map(|library| {
        let loading = setup.ask(setup.command(&nothing).env("LD_PRELOAD", library))?;
        // What is missing has findings of its own, and a sound library may count on its program for a symbol.
        let harm = match loading.end {
            End::TimedOut(_) => "holds up",
            _ if loading.has_crashed() || loading.output().contains("Inconsistency detected by ld.so") => "crashes",
            _ => return None,
        };
        Some(format!("{} {harm} any program that loads it", library.display()))
    })
}

/// The errors name only a header, the bitcode or a `-l` flag.
fn lost_resources(setup: &Setup, error: &str) -> Option<String> {
    let wanted = match error.contains("clang_rt") {
        true => setup.clangs_answer(&["--rtlib=compiler-rt", "-print-libgcc-file-name"])?,
        false => setup.clangs_answer(&["-print-resource-dir"])?.join("include"),
    };
    (!wanted.exists()).then(|| format!("clang's own {} is missing", wanted.display()))
}

/// Up to ROCm 5, hipcc prefers its own folder to HIP_CLANG_PATH once that holds a `clang`.
fn stray_clang(stack: &Stack, error: &str) -> Option<String> {
    let (own, stray) = (&stack.place(Component::Clang)?.dir, stack.place(Component::Hipcc)?.dir.join("clang"));
    (error.starts_with(&format!("Can't exec \"{}", stray.display())) && stray.exists() && !stray.starts_with(own))
        .then(|| format!("{} makes hipcc look for clang there, and not in {}", stray.display(), own.display()))
}

/// The flag or path that an error is about may stand in a file of the stack.
fn script_behind(stack: &Stack, error: &str) -> Option<String> {
    let is_telling = |word: &&str| word.starts_with('-') && word.len() > 3 || word.matches('/').count() > 2;
    let telling = Vec::from_iter(scripts::words(error).filter(is_telling));
    let scripts = Scripts::of(stack);
    let (file, word) = scripts.find(|word| telling.contains(&word))?;
    (!error.contains(&*file.to_string_lossy())).then(|| format!("{word} stands in {}", file.display()))
}

fn another_program(setup: &Setup, tool: &Path) -> Option<String> {
    let (name, question, word) = QUESTIONS.iter().find(|(name, ..)| tool.ends_with(name))?;
    let answer = setup.ask(setup.command(tool).args(*question))?.output();
    (!answer.contains(word)).then(|| format!("{} does not answer as {name} does", tool.display()))
}

fn another_library(library: &Library) -> Option<String> {
    let path = library.path()?;
    let own_name = Elf::read(path).ok()?.soname?;
    (stem(&own_name) != stem(library.file_name())).then(|| format!("{} calls itself {own_name}", path.display()))
}

/// An edit leaves a later date than the stack's folder and the file's neighbours have.
fn written_later(stack: &Stack, file: &Path) -> Option<String> {
    let written = |file: &Path| file.symlink_metadata().ok().map(|found| found.mtime());
    let mut others = files::children(file.parent()?);
    others.retain(|other| other != file && other.is_file());
    let installed = others.iter().chain([&stack.root]).filter_map(|other| written(other)).max()?;
    (written(file)? > installed.saturating_add(ONE_INSTALLATION))
        .then(|| format!("suspect {}, which was written after the files beside it", file.display()))
}
