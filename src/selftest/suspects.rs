//! Names the file behind a failure whose message points elsewhere. A healthy stack may show these signs too, so they
//! fail nothing by themselves.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::build::{Inputs, Role};
use super::cause::Cause;
use super::inspect;
use super::report::{Outcome, StageResult};
use super::setup::Setup;
use crate::base::files;
use crate::evidence::binary::elf::Elf;
use crate::evidence::binary::loader::Library;
use crate::knowledge::names::stem;
use crate::stack::Component;

/// A question for each of clang's tools, and a word that its answer has.
const QUESTIONS: [(&str, &[&str], &str); 4] = [
    ("lld", &["-flavor", "gnu", "--version"], "LLD"),
    ("ld.lld", &["--version"], "LLD"),
    ("clang-offload-bundler", &["--help"], "unbundle"),
    ("clang-linker-wrapper", &["--help"], "linker-path"),
];
/// The packages of one release are built within this many seconds.
const ONE_RELEASE: i64 = 14 * 86_400;
/// An installer writes a folder within this many.
const ONE_INSTALLATION: i64 = 600;

/// `inputs` are those of the build.
pub fn named_in(result: StageResult<Outcome>, setup: &Setup, inputs: &Inputs) -> StageResult<Outcome> {
    let (Ok(mut outcome) | Err(mut outcome)) = result;
    if matches!(outcome.cause(), Cause::Runtime | Cause::WrongValues | Cause::Hung | Cause::Setup)
        && outcome.has_failed()
        && let Some(sign) = find(setup, inputs)
    {
        outcome.detail += &format!("; {sign}");
    }
    if outcome.has_failed() { Err(outcome) } else { Ok(outcome) }
}

fn find(setup: &Setup, inputs: &Inputs) -> Option<String> {
    let stack = setup.stack();
    let loads = |component| inspect::loader(setup).resolve_with_comgr(&stack.place(component)?.path).ok();
    let processes = Vec::from_iter([Component::HipRuntime, Component::Clang].into_iter().filter_map(loads));
    let libraries = || processes.iter().flat_map(|process| &process.libraries);
    let mut tools = inputs.0.iter().filter(|(_, role)| **role == Role::ClangTool);

    let used = inputs.0.keys().map(PathBuf::as_path).chain(libraries().filter_map(Library::path));
    let used = used.filter_map(|file| setup.dir.join(file).canonicalize().ok()).filter(|file| stack.contains(file));
    tools
        .find_map(|(tool, _)| another_program(setup, tool))
        .or_else(|| libraries().find_map(another_library))
        .or_else(|| BTreeSet::from_iter(used).iter().find_map(|file| of_another_time(file)))
}

fn another_program(setup: &Setup, tool: &Path) -> Option<String> {
    let (name, question, word) = QUESTIONS.iter().find(|(name, ..)| tool.ends_with(name))?;
    let answer = setup.run(setup.command(tool).args(*question)).ok()?.output();
    (!answer.contains(word)).then(|| format!("{} does not answer as {name} does", tool.display()))
}

fn another_library(library: &Library) -> Option<String> {
    let path = library.path()?;
    let own_name = Elf::read(path).ok()?.soname?;
    (stem(&own_name) != stem(library.file_name())).then(|| format!("{} calls itself {own_name}", path.display()))
}

/// An edit leaves a later date than the rest of the folder has, and a copy from an older release an earlier one.
fn of_another_time(file: &Path) -> Option<String> {
    let written = |file: &Path| file.symlink_metadata().ok().filter(|found| found.is_file()).map(|found| found.mtime());
    let mut others = files::children(file.parent()?);
    others.retain(|other| other != file);
    let (own, others) = (written(file)?, BTreeSet::from_iter(others.iter().filter_map(|other| written(other))));
    let when = if own > others.last()?.saturating_add(ONE_INSTALLATION) {
        "after"
    } else if own < others.first()?.saturating_sub(ONE_RELEASE) {
        "long before"
    } else {
        return None;
    };
    Some(format!("suspect {}, which was written {when} the files beside it", file.display()))
}
