//! `cmake`: a configuration that did not finish. CMake keeps no record of its error, but its cache shows how far it got.

use super::{Evidence, Finding, Fix, Layout, Rule, wanted};
use crate::evidence::build::{BuildFolder, TARGET_FOLDERS};
use crate::knowledge::messages::About;
use crate::knowledge::names;

const ASK_AGAIN: &str = "run cmake again, and give its output to `rocmenv doctor --log -`";

pub fn check(evidence: &Evidence, folder: &BuildFolder, uses_rocm: bool) -> Option<Finding> {
    let has = |file: &str| evidence.machine.exists(&folder.dir.join(file));
    if !has("CMakeFiles/cmake.check_cache") || has(TARGET_FOLDERS) {
        return None;
    }
    let clue = at_the_language(evidence, folder).or_else(|| at_a_package(evidence, folder));
    // A folder that merely lies here may have nothing to do with ROCm.
    if !folder.was_named && clue.is_none() && !uses_rocm {
        return None;
    }
    let clue = clue.or_else(|| too_old(folder));
    let (clue, fix) = clue.map_or((String::new(), ASK_AGAIN.into()), |(clue, fix)| (format!(": {clue}"), fix));
    let message = format!("the configuration of {} did not finish{clue}", folder.dir.display());
    Some(Finding::warning(Rule::UnfinishedConfiguration, message, fix))
}

fn at_the_language(evidence: &Evidence, folder: &BuildFolder) -> Option<(String, Fix)> {
    if folder.entry("CMAKE_HIP_COMPILER").is_none() || folder.entry("CMAKE_HIP_COMPILER_ROCM_ROOT").is_some() {
        return None;
    }
    let (here, way_to_it) = wanted::look_up(evidence, About::Package, "hip-lang");
    let clue = format!("it stopped as it set up the HIP language, which needs the package hip-lang; here, {here}");
    let is_out_of_sight = evidence.stack.is_some_and(|stack| {
        stack.layout == Layout::System && !evidence.machine.exists(&stack.root.join("lib/cmake/hip-lang"))
    });
    let fix = if way_to_it.is_none() && is_out_of_sight && folder.is_from_before((3, 28)) {
        "configure a new build folder with CMake 3.28 or later, since an older one looks only in lib/cmake"
    } else {
        ASK_AGAIN
    };
    Some((clue, fix.into()))
}

/// The cache does not say whether the project can do without it.
fn at_a_package(evidence: &Evidence, folder: &BuildFolder) -> Option<(String, Fix)> {
    let unfound = folder.cache.iter().filter(|(_, value)| value.ends_with("_DIR-NOTFOUND"));
    let mut names = unfound.filter_map(|(name, _)| name.strip_suffix("_DIR"));
    // Such an entry as hipblas_INCLUDE_DIR is a search for a file.
    let is_package = |name: &&str| *name == "amd_comgr" || !name.contains('_');
    let name = names.find(|name| is_package(name) && names::is_rocms(name))?;
    let (here, fix) = wanted::look_up(evidence, About::Package, name);
    let clue = format!("CMake did not find the package {name}, which the project may require; here, {here}");
    Some((clue, fix.unwrap_or(ASK_AGAIN.into())))
}

fn too_old(folder: &BuildFolder) -> Option<(String, Fix)> {
    let clue = "its CMake is older than 3.21, and has no HIP language";
    let fix = format!("if the project uses that, configure a new build folder with a newer CMake; if not, {ASK_AGAIN}");
    folder.is_from_before((3, 21)).then(|| (clue.to_owned(), fix.into()))
}
