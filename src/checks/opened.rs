//! What goes wrong with libraries that are opened at run time, as Python, Julia and MPI open ROCm's.

use std::path::PathBuf;

use super::{Evidence, Finding, Kind, Rule, Severity, Subject, libraries, listed, program};
use crate::evidence::binary::loader::Library;
use crate::evidence::program::Program;
use crate::knowledge::names::{is_in_wheel, is_rocm_library, stem};

pub fn check(evidence: &Evidence, program: &Program) -> Vec<Finding> {
    let mut findings = Vec::from_iter(executable_stack(&program.refused));
    findings.extend(not_found(evidence, program));
    findings
}

/// From 2.41 on, glibc's `dlopen` refuses a library that asks for an executable stack, as ROCm's once did.
pub fn executable_stack(refused: &[PathBuf]) -> Option<Finding> {
    let kind = if is_in_wheel(refused.first()?) { Kind::Python } else { Kind::MissingLibrary };
    let (files, words) =
        (listed(refused.iter().map(|file| file.display())), refused.iter().map(|file| file.to_string_lossy()));
    let message = format!("this system's glibc will not open {files}, which asks for an executable stack");
    let fix = format!("use a newer build, or run: patchelf --clear-execstack {}", shell_words::join(words));
    Some(Finding { kind, ..Finding::error(Rule::ExecutableStack, message, fix).about_files(refused) })
}

/// Programs try many names, so one counts only if no other of that library was found, and if it is HIP itself or a
/// stack has it. If the command did without it, it counts only if the loader's search path could have supplied it.
fn not_found(evidence: &Evidence, program: &Program) -> Vec<Finding> {
    let is_loaded = |name: &str| program.loads.libraries.iter().any(|other| stem(other.file_name()) == stem(name));
    let is_installed = |library: &&Library| !evidence.providers(library.file_name()).is_empty();
    let mut wanted = Vec::from_iter(program.not_opened.iter().filter(|library| {
        let name = library.file_name();
        let counts = if evidence.has_sound_run() {
            library.name == name && is_installed(library)
        } else {
            stem(name) == "libamdhip64" || is_installed(library)
        };
        is_rocm_library(name) && !is_loaded(name) && counts
    }));
    wanted.sort_by_key(|library| (stem(library.file_name()), !is_installed(library)));
    wanted.dedup_by_key(|library| stem(library.file_name()));

    let severity = Severity::error_if(evidence.has_failed_run());
    let finding = |library: &Library| {
        let (name, asker) = (library.file_name(), listed(library.needed_by.iter().map(|file| file.display())));
        let here = libraries::whereabouts(evidence, name);
        let message = format!("{asker} tried to open {}, which was not found; {here}", library.name);
        let fix = if library.name == name || evidence.providers(name).is_empty() {
            program::supply(evidence, program, name)
        } else {
            "it asks for that very path: give it the stack's, as by ROCM_PATH or an option of its own".into()
        };
        Finding::new(Rule::NotOpened, severity, message, fix).about([Subject::Name(name.to_owned())])
    };
    wanted.into_iter().map(finding).collect()
}
