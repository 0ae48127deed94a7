//! `mixed-stacks` in Python: the shell's stack reaches into the ROCm that a wheel bundles.

use std::path::Path;

use super::fix::Entry;
use super::{Evidence, Finding, Fix, Rule, Stack, listed};
use crate::activation::catalogue;
use crate::activation::wheels::NO_LIBRARY_PATH;
use crate::evidence::LIBRARY_PATH;
use crate::evidence::toolchain::Bundle;
use crate::knowledge::names::is_in_wheel;

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    let Some(bundle) = &evidence.toolchain.bundle else { return Vec::new() };
    let displaced = displaced(evidence);
    let bitcode = foreign_bitcode(evidence, &bundle.folder, displaced.as_ref());
    displaced.into_iter().chain(bitcode).collect()
}

pub fn displaced(evidence: &Evidence) -> Option<Finding> {
    let Bundle { folder: bundled, outranked_by: entries } = evidence.toolchain.bundle.as_ref()?;
    entries.first()?;
    let message = format!(
        "{} on LD_LIBRARY_PATH outranks the ROCm that a wheel bundles in {}",
        listed(entries.iter().map(|entry| entry.display())),
        bundled.display()
    );
    let unwanted: Vec<_> = entries.iter().map(|entry| ("LD_LIBRARY_PATH", entry.as_os_str())).collect();
    Some(Finding::warning(Rule::DisplacedWheel, message, without(evidence, &unwanted)).about_files(entries))
}

/// Takes these entries off the loader's lists. The next activation would put the stack's own back, so they need the profile.
pub fn without(evidence: &Evidence, unwanted: &[Entry]) -> Fix {
    let has_own = unwanted.iter().any(|(_, entry)| evidence.is_own(Path::new(entry)));
    match evidence.stack {
        Some(stack) if has_own => apart_from_wheels(evidence, stack, unwanted),
        _ => evidence.remove(unwanted),
    }
}

fn apart_from_wheels(evidence: &Evidence, stack: &Stack, unwanted: &[Entry]) -> Fix {
    let mut options = evidence.running_options();
    options.profiles.retain(|profile| profile != LIBRARY_PATH);
    options.profiles.push(NO_LIBRARY_PATH.to_owned());
    evidence.activate_with(stack, &options, unwanted)
}

/// The bundled comgr reads the bitcode that a variable names when the program runs, and crashes on a newer LLVM's.
fn foreign_bitcode(evidence: &Evidence, bundled: &Path, displaced: Option<&Finding>) -> Option<Finding> {
    let name = catalogue::BITCODE_OF_COMGR;
    let folder = evidence.env.path(name)?;
    let message = format!(
        "{name} is {}, which the ROCm that a wheel bundles in {} would read in place of its own bitcode, and may crash on",
        folder.display(),
        bundled.display()
    );
    // The profile leaves the variable out, and gives builds the bitcode by another way.
    let fix = match (displaced, evidence.stack) {
        (Some(cause), _) if cause.fix.activation().is_some() => cause.fix.clone(),
        (_, Some(stack)) if evidence.is_activated() => apart_from_wheels(evidence, stack, &[]),
        _ => evidence.set([(name, None)]),
    };
    (!is_in_wheel(folder)).then(|| Finding::warning(Rule::DisplacedWheel, message, fix))
}
