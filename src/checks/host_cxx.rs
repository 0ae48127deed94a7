//! `host-cxx`: clang would not find the C++ library that it borrows from a GCC.

use std::path::Path;

use super::{Evidence, Finding, Fix, Origin, Rule, Stack};
use crate::activation::Options;
use crate::activation::catalogue::CLANG_FLAGS;
use crate::activation::gcc::Installation;
use crate::activation::undo::transition::Transition;
use crate::evidence::toolchain::gcc::{Choice, is_pinned};

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    let Some(stack) = evidence.stack else { return Vec::new() };
    incomplete_gcc(evidence, stack).into_iter().chain(system_headers_first(evidence, stack)).collect()
}

fn incomplete_gcc(evidence: &Evidence, stack: &Stack) -> Option<Finding> {
    let gcc = evidence.toolchain.gcc.as_ref()?;
    if has_failed_in_hiprtc(evidence)
        && let Choice::NoHeaders(Installation { version, dir }, package) = &gcc.at_run_time
    {
        let message = format!("hipRTC picks GCC {version} in {}, which has no C++ headers", dir.display());
        let finding =
            Finding::error(Rule::IncompleteGcc, message, format!("install the package {package}, or remove that GCC"));
        return Some(finding.with("it compiles as the program runs, and --gcc does not reach it"));
    }
    let mut message = match &gcc.choice {
        Choice::Complete(picked) => return too_old(evidence, stack, picked, gcc.on_path.as_ref()?),
        Choice::NoHeaders(Installation { version, dir }, package) => {
            let dir = dir.display();
            format!("clang picks GCC {version} in {dir}, which has no C++ headers; the package {package} completes it")
        }
        Choice::NoneAt(path, file) => {
            let source = file.as_ref().map_or("for clang".to_owned(), |file| format!("in {}", file.display()));
            format!("a --gcc flag {source} names {}, which holds no GCC", path.display())
        }
        Choice::NoneFound => "clang finds no GCC to take the C++ library from".to_owned(),
    };
    let fix = match &gcc.newest_complete {
        Some(complete) => {
            message += &format!(", and GCC {} in {} is complete", complete.version, complete.dir.display());
            repin(evidence, stack, complete)
        }
        None => "install g++, or give `rocmenv activate` the path of one with --gcc".into(),
    };
    let finding = Finding::error(Rule::IncompleteGcc, message, fix);
    Some(match &gcc.at_run_time {
        Choice::NoHeaders(_, package) => {
            finding.with(format!("--gcc does not reach hipRTC, so MIOpen and CuPy need {package} in any case"))
        }
        _ => finding,
    })
}

/// hipRTC compiles through comgr, whose files are in a folder such as /tmp/comgr-1a2b3c.
fn has_failed_in_hiprtc(evidence: &Evidence) -> bool {
    let Some(log) = &evidence.log else { return false };
    log.paths.iter().any(|mention| mention.path.iter().any(|part| part.to_string_lossy().starts_with("comgr-")))
        || log.lines.iter().any(|line| line.text.contains("[BuildHip]") || line.text.to_lowercase().contains("hiprtc"))
}

/// clang does not look at PATH, so it misses the GCC of a module. HIP compiles as C++17, which GCC has from 8 on.
fn too_old(evidence: &Evidence, stack: &Stack, picked: &Installation, on_path: &Installation) -> Option<Finding> {
    if picked.version.numbers()[0] >= 8 || on_path.version <= picked.version || is_pinned(evidence.env) {
        return None;
    }
    let message = format!(
        "clang takes the C++ library of GCC {} in {}, which lacks parts of C++17, although the g++ on PATH is {}",
        picked.version,
        picked.dir.display(),
        on_path.version
    );
    let options = Options { gcc: Some(on_path.dir.clone()), ..evidence.options() };
    Some(Finding::warning(Rule::OldGcc, message, evidence.activate_with(stack, &options, &[])))
}

/// Activation keeps the user's own flags, so a pin among them has to be replaced where it is.
fn repin(evidence: &Evidence, stack: &Stack, complete: &Installation) -> Fix {
    if Transition::new(evidence.env).is_ok_and(|transition| is_pinned(&transition.base)) {
        let version = &complete.version;
        return format!("take the --gcc flag out of {}, and activate with --gcc {version}", CLANG_FLAGS.join(" and "))
            .into();
    }
    let options = Options { gcc: Some(complete.version.to_string().into()), ..evidence.options() };
    evidence.activate_with(stack, &options, &[])
}

/// The C++ headers reach C's with `#include_next`, which fails once /usr/include comes before them.
fn system_headers_first(evidence: &Evidence, stack: &Stack) -> Option<Finding> {
    let lists: &[&str] =
        if stack.origin == Origin::Conda { &["CPLUS_INCLUDE_PATH", "CPATH"] } else { &["CPLUS_INCLUDE_PATH"] };
    let entries = lists.iter().flat_map(|list| evidence.env.paths(list).map(|entry| (*list, entry.as_os_str())));
    let entries: Vec<_> = entries.filter(|(_, entry)| Path::new(entry) == Path::new("/usr/include")).collect();
    let message = format!("/usr/include on {} comes before the C++ library's own headers", entries.first()?.0);
    Some(Finding::error(Rule::SystemIncludeFirst, message, evidence.remove(&entries)))
}
