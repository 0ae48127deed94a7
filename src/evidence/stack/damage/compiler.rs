//! hipcc and its scripts, and clang and the tools that it calls.

use super::file::{self, Content, Format};
use super::{Role, Survey, bitcode, headers, is_there, place_or_remains};
use crate::base::files;
use crate::discover::CLANG_DIRS;
use crate::stack::{Component, Origin};

/// clang calls these for every HIP source file. Where they are not beside it, it takes any on PATH.
const CLANG_TOOLS: [&str; 2] = ["lld", "clang-offload-bundler"];
/// From this version on it builds HIP in another way, through these.
const WRAPPER_SINCE: u32 = 23;
const WRAPPER_TOOLS: [&str; 4] = ["clang-linker-wrapper", "llvm-offload-binary", "ld.lld", "clang-offload-bundler"];
const OTHER_CLANG_TOOLS: [&str; 6] =
    ["clang", "ld.lld", "llvm-link", "clang-linker-wrapper", "clang-offload-packager", "amdclang++"];
const CLANG_HEADER: &str = "__clang_hip_runtime_wrapper.h";
/// Ordinary programs include these, and the host's compiler has none that would do.
const OTHER_CLANG_HEADERS: [&str; 8] = [
    "cuda_wrappers/algorithm",
    "cuda_wrappers/complex",
    "cuda_wrappers/new",
    "float.h",
    "immintrin.h",
    "stdarg.h",
    "stddef.h",
    "stdint.h",
];
const CLANG_HEADER_SINCE: u32 = 12;

pub fn survey(survey: &mut Survey) {
    hipcc(survey);
    if let Some(place) = survey.stack.place(Component::Rocminfo) {
        let role = Role::sometimes(Component::Rocminfo, Format::Program);
        survey.require(&place.path, &role);
        survey.examine(&place.dir.join("rocm_agent_enumerator"), &role);
    }
    // Without them, a clang that shares the prefix with a runtime was never meant for HIP.
    if [Component::HipHeaders, Component::Hipcc].iter().any(|part| survey.stack.place(*part).is_some()) {
        clang(survey);
        bitcode::survey(survey);
    }
}

fn hipcc(survey: &mut Survey) {
    let program = Role::always(Component::Hipcc, Format::Program);
    let Some(hipcc) = place_or_remains(survey, &program, &["bin"], "hipcc", &["hipcc.pl", "hipcc.bin"]) else { return };
    let mentions = |content, word| matches!(content, Some(Content::Text(text)) if text.contains(word));
    let starts_perl = mentions(survey.require(&hipcc, &program), "hipcc.pl");

    let real = file::end_of_links(&hipcc);
    let binary = real.with_file_name("hipcc.bin");
    survey.examine(&binary, &program);
    if starts_perl && !is_there(&binary) {
        let perl = Role::always(Component::Hipcc, Format::Perl);
        if mentions(survey.require(&real.with_file_name("hipcc.pl"), &perl), "use hipvars") {
            survey.require(&real.with_file_name("hipvars.pm"), &perl);
        }
    }
    survey.examine(&hipcc.with_file_name("hipconfig"), &Role::sometimes(Component::Hipcc, Format::Program));
    survey.examine(&real.with_file_name("hipconfig.pl"), &Role::sometimes(Component::Hipcc, Format::Perl));
}

fn clang(survey: &mut Survey) {
    let program = Role::always(Component::Clang, Format::Program);
    let Some(clang) = place_or_remains(survey, &program, &CLANG_DIRS, "clang++", &CLANG_TOOLS[1..]) else { return };
    survey.require(&clang, &program);

    let real = file::end_of_links(&clang);
    let uses_wrapper = survey.stack.clang_major().is_some_and(|major| major >= WRAPPER_SINCE);
    for name in if uses_wrapper { &WRAPPER_TOOLS[..] } else { &CLANG_TOOLS } {
        let places = [clang.with_file_name(name), real.with_file_name(name)];
        match places.iter().find(|tool| is_there(tool)) {
            Some(tool) => survey.require(tool, &program),
            // Nix's wrappers name each tool by its own store path.
            None if survey.stack.origin == Origin::Nix => None,
            None => survey.require(&places[0], &program),
        };
    }
    for name in OTHER_CLANG_TOOLS {
        survey.examine(&clang.with_file_name(name), &Role::sometimes(Component::Clang, Format::Program));
    }
    clang_headers(survey);
}

fn clang_headers(survey: &mut Survey) {
    let stack = survey.stack;
    let Some((clang, major)) = stack.place(Component::Clang).zip(stack.clang_major()) else { return };
    for resources in files::children(&clang.prefix.join("lib/clang")) {
        let name = resources.file_name().unwrap_or_default().to_string_lossy();
        let dir = resources.join("include");
        if major >= CLANG_HEADER_SINCE && name.split('.').next() == Some(&major.to_string()) && dir.is_dir() {
            let role = Role::always(Component::Clang, Format::Header);
            headers::with_includes(survey, &dir, CLANG_HEADER, &role, |name| name.starts_with("__clang_"));
            // A folder with no C headers at all is no compiler's.
            if OTHER_CLANG_HEADERS.iter().any(|name| is_there(&dir.join(name))) {
                for name in
                    OTHER_CLANG_HEADERS.iter().filter(|name| cfg!(target_arch = "x86_64") || **name != "immintrin.h")
                {
                    survey.require(&dir.join(name), &role);
                }
            }
        }
    }
}
