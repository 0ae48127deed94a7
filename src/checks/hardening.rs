//! `cmake`: a hardening flag for the CPU would reach the compilation for the GPU, which clang refuses.

use std::ffi::{OsStr, OsString};

use super::{Evidence, Finding, Fix, Rule};
use crate::base::{env, flags};
use crate::evidence::build::BuildFolder;

/// Distributions put it into the flags of every package.
const FLAG: &str = "-fcf-protection";
const HOST_ONLY: &str = "-Xarch_host";

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    let is_cxx_for_gpu = evidence.env.get("CXX").is_some_and(|cxx| cxx.to_string_lossy().ends_with("hipcc"));
    let names = ["HIPCC_COMPILE_FLAGS_APPEND", "HIPFLAGS"].into_iter().chain(is_cxx_for_gpu.then_some("CXXFLAGS"));
    let finding = |name: &'static str| {
        let corrected = for_the_host_only(evidence.env.get(name)?)?;
        Some(refused(name, evidence.set([(name, Some(corrected))])))
    };
    names.filter_map(finding).collect()
}

pub fn in_folder(folder: &BuildFolder) -> Option<Finding> {
    let is_cxx_for_gpu = folder.entry("CMAKE_CXX_COMPILER").is_some_and(|cxx| cxx.ends_with("hipcc"));
    ["CMAKE_HIP_FLAGS"].into_iter().chain(is_cxx_for_gpu.then_some("CMAKE_CXX_FLAGS")).find_map(|name| {
        let corrected = for_the_host_only(folder.entry(name)?.as_ref())?;
        let dir = folder.dir.to_string_lossy();
        let command = shell_words::join(["cmake", &format!("-D{name}={}", corrected.display()), &dir]);
        Some(refused(&format!("in {dir}, {name}"), Fix::Command(command)))
    })
}

fn refused(holder: &str, fix: Fix) -> Finding {
    let message = format!("{holder} has {FLAG}, with which clang does not compile for the GPU");
    Finding::warning(Rule::Hardening, message, fix)
}

/// The corrected flags, if the GPU would get the protection. The last word on it decides.
fn for_the_host_only(value: &OsStr) -> Option<OsString> {
    let (mut corrected, mut reaches_gpu) = (Vec::new(), false);
    for word in flags::words(Some(value)) {
        if let Some(setting) = word.to_str().and_then(|word| word.strip_prefix(FLAG))
            && corrected.last() != Some(&OsStr::new(HOST_ONLY))
        {
            reaches_gpu = setting != "=none";
            corrected.push(OsStr::new(HOST_ONLY));
        }
        corrected.push(word);
    }
    reaches_gpu.then(|| env::join(&corrected, " "))
}
