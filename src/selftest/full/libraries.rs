//! Whether every program and library of the stack finds the libraries that it needs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use elf::abi::EM_AMDGPU;

use crate::base::{files, interrupt};
use crate::checks::{Finding, Rule};
use crate::evidence::binary::ReadError;
use crate::evidence::binary::loader::Library;
use crate::knowledge::names;
use crate::selftest::provenance::Provenance;
use crate::selftest::report::Outcome;
use crate::selftest::setup::Setup;
use crate::selftest::{diagnosis, inspect};
use crate::stack::system::LIB_DIRS;
use crate::stack::{Contents, Stack, is_optional_program};

pub fn resolve_all(setup: &Setup) -> Outcome {
    let mut loader = inspect::loader(setup);
    let (mut processes, mut damaged) = (Vec::new(), Vec::new());
    for file in candidates(setup.stack()).iter().take_while(|_| !interrupt::is_pending()) {
        if loader.elf(file).is_ok_and(|elf| elf.machine == EM_AMDGPU) {
            continue;
        }
        match loader.resolve(file) {
            Ok(process) => processes.push(process),
            Err(ReadError::Damaged(error)) => {
                damaged.push(Finding::error(Rule::MissingLibrary, error.message, "install that file again"));
            }
            Err(ReadError::NotElf(_) | ReadError::Unreadable(_)) => {}
        }
    }
    let loaded: BTreeSet<_> =
        processes.iter().flat_map(|process| &process.libraries).filter_map(Library::path).collect();
    Outcome::passed(format!("{} programs and libraries find what they need", processes.len()))
        .with(damaged)
        .with(diagnosis::of_loading(setup, &processes))
        .with(Provenance::new(setup).of_libraries(loaded))
}

/// Real paths. Deeper folders hold plug-ins, which count on what their host has loaded.
fn candidates(stack: &Stack) -> BTreeSet<PathBuf> {
    let mut paths: Vec<PathBuf> = stack.components.values().map(|place| place.path.clone()).collect();
    for prefix in &stack.prefixes {
        let is_shared = prefix.contents == Contents::OtherSoftware;
        // Up to 5.1 each package had a folder of its own. One with a version of its own is another stack.
        let mut bases = if is_shared { Vec::new() } else { files::children(&prefix.path) };
        bases.retain(|folder| !folder.join(".info/version").exists());
        bases.push(prefix.path.clone());
        for base in bases {
            for dir in ["bin"].iter().chain(&LIB_DIRS) {
                paths.extend(
                    files::children(&base.join(dir)).into_iter().filter(|file| !is_shared || is_named_as_rocms(file)),
                );
            }
        }
    }
    paths.retain(|path| !is_optional_program(path));
    paths.iter().filter_map(|path| path.canonicalize().ok()).collect()
}

fn is_named_as_rocms(file: &Path) -> bool {
    names::is_rocms(file.file_name().unwrap_or_default().to_string_lossy().trim_start_matches("lib"))
}
