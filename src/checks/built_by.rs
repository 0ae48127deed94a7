//! `mixed-stacks` in what built a program: objects from two stacks, or a runtime older than the compiler's.

use super::stacks::{minor_of, stacks_with};
use super::{Evidence, Finding, Rule, Severity, Stack, listed, program, title};
use crate::evidence::binary::origin::Clang;
use crate::evidence::program::Program;

pub fn check(evidence: &Evidence, program: &Program) -> Vec<Finding> {
    Vec::from_iter(two_stacks(evidence, program).or_else(|| older_runtime(evidence, program)))
}

pub fn compilers(evidence: &Evidence, program: &Program) -> Vec<String> {
    program.built_by.compilers.iter().map(|clang| describe(evidence, clang)).collect()
}

/// Such as `clang version 19.1.7 (ROCm 6.3.3)`.
fn describe(evidence: &Evidence, clang: &Clang) -> String {
    let release = match (&clang.rocm, stacks_with(evidence, clang).first()) {
        (Some(release), _) => format!(" (ROCm {release})"),
        (None, Some(stack)) => format!(" (as in ROCm {})", stack.id),
        (None, None) => String::new(),
    };
    let member = clang.member.as_ref().map(|member| format!(" in {member}")).unwrap_or_default();
    format!("{}{release}{member}", clang.name)
}

fn release_of<'e>(evidence: &'e Evidence, clang: &'e Clang) -> Option<&'e [u32]> {
    clang.rocm.as_ref().or_else(|| Some(&stacks_with(evidence, clang).first()?.version)).map(minor_of)
}

fn two_stacks(evidence: &Evidence, program: &Program) -> Option<Finding> {
    let built_by = &program.built_by;
    let known =
        Vec::from_iter(built_by.compilers.iter().filter_map(|clang| Some((clang, release_of(evidence, clang)?))));
    let differ = |part: usize| known.iter().any(|(_, release)| release.get(part) != known[0].1.get(part));
    if !program.uses_hip() || !(differ(0) || differ(1) || built_by.has_both_property_layouts) {
        return None;
    }
    // A clang that does not name its release may only have built host code, for which any will do.
    let is_sure = known.iter().all(|(clang, _)| clang.rocm.is_some() || clang.member.is_some())
        || program.code.bundles().nth(1).is_some();
    let is_fatal = built_by.has_both_property_layouts || (is_sure && differ(0));
    let mut message = format!("{} holds objects from more than one stack", program.file.display());
    if built_by.compilers.len() > 1 {
        message += &format!(": it was built by {}", listed(compilers(evidence, program)));
    }
    if built_by.has_both_property_layouts {
        message += "; some of them read hipDeviceProp_t as it was before ROCm 6, and some as it is since";
    }
    let fix = "with one stack active, remove its object files and build all again, static libraries included";
    Some(Finding::new(Rule::MixedObjects, Severity::error_if(is_fatal), message, fix))
}

/// A runtime serves programs from earlier releases with its soname, and need not serve those from later ones.
fn older_runtime(evidence: &Evidence, program: &Program) -> Option<Finding> {
    let loaded = evidence.owner(program.hip_runtimes().next()?.path()?)?;
    let is_later = |clang: &&Clang| {
        let (built, has) = (release_of(evidence, clang).unwrap_or_default(), minor_of(&loaded.version));
        built.first() == has.first() && built > has
    };
    let clang = program.built_by.compilers.iter().find(is_later)?;
    let (file, compiler) = (program.file.display(), describe(evidence, clang));
    let message = format!("{file} was built by {compiler}, but its runtime is the older {}", title(loaded));
    let builders = stacks_with(evidence, clang);
    let is_a_builder = |stack: &&Stack| builders.iter().any(|one| one.id == stack.id);
    let fix = match program::satisfying(evidence, program).into_iter().find(is_a_builder) {
        Some(stack) => evidence.activate_with(stack, &evidence.options_to_run(&program.file), &[]),
        None => format!("build it again with {}, or run it with the release that built it", title(loaded)).into(),
    };
    Some(Finding::warning(Rule::OlderRuntime, message, fix))
}
