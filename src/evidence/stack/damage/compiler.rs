//! hipcc and its scripts, clang and the tools that it calls, and the device bitcode.

use std::path::{Path, PathBuf};

use super::file::{self, Content, Format};
use super::{Need, Role, Survey, headers, is_there};
use crate::base::files;
use crate::discover::{BITCODE_DIRS, CLANG_DIRS, RESOURCE_BITCODE_DIRS};
use crate::stack::{Component, Origin};

/// clang calls these for every HIP source file. Where they are not beside it, it takes any on PATH.
const CLANG_TOOLS: [&str; 2] = ["lld", "clang-offload-bundler"];
const OTHER_CLANG_TOOLS: [&str; 6] =
    ["clang", "ld.lld", "llvm-link", "clang-linker-wrapper", "clang-offload-packager", "amdclang++"];
const CLANG_HEADER: &str = "__clang_hip_runtime_wrapper.h";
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
        bitcode(survey);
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
    for name in CLANG_TOOLS {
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
        }
    }
}

fn bitcode(survey: &mut Survey) {
    let always = Role::always(Component::Bitcode, Format::Bitcode);
    let Some(marker) = bitcode_marker(survey, &always) else { return };
    let Some(dir) = marker.parent() else { return };
    // The oldest releases end their names with `.amdgcn.bc`.
    let ending = if marker.ends_with("ocml.bc") { ".bc" } else { ".amdgcn.bc" };
    let names = files::names(dir);
    let has_abi_files = names.iter().any(|name| name.to_string_lossy().starts_with("oclc_abi_version_"));
    for stem in linked_by_default(survey.stack.clang_major(), has_abi_files) {
        survey.require(&dir.join(format!("{stem}{ending}")), &always);
    }
    for name in names {
        let Some(stem) = name.to_str().and_then(|name| name.strip_suffix(ending)) else { continue };
        let need = match stem.strip_prefix("oclc_isa_version_") {
            Some(number) => Need::ForTarget(format!("gfx{}", number.replace('_', "-"))),
            None if stem.starts_with("oclc_") => Need::Always,
            None => Need::Sometimes,
        };
        let role = Role { need, ..always.clone() };
        survey.require(&dir.join(&name), &role);
        // Each switch of the maths library is a pair of files.
        if let Some((switch, "on" | "off")) = stem.rsplit_once('_') {
            for state in ["on", "off"] {
                survey.require(&dir.join(format!("{switch}_{state}{ending}")), &role);
            }
        }
    }
}

/// What clang adds to every build, besides the switches and the target's file. `clang -###` lists them.
fn linked_by_default(clang_major: Option<u32>, has_abi_files: bool) -> Vec<&'static str> {
    let mut stems = vec!["ocml", "ockl"];
    if clang_major.is_some_and(|major| major < 21) {
        stems.push("hip");
    }
    match clang_major {
        _ if !has_abi_files => {}
        Some(17) => stems.push("oclc_abi_version_400"),
        Some(18..=20) => stems.push("oclc_abi_version_500"),
        Some(21 | 22) => stems.push("oclc_abi_version_600"),
        _ => {}
    }
    stems
}

fn bitcode_marker(survey: &mut Survey, role: &Role) -> Option<PathBuf> {
    let stack = survey.stack;
    place_or_remains(survey, role, &BITCODE_DIRS, "ocml.bc", &["ockl.bc"]).or_else(|| {
        let resources = files::children(&stack.place(Component::Clang)?.prefix.join("lib/clang"));
        let dirs = resources.iter().flat_map(|dir| RESOURCE_BITCODE_DIRS.map(|inner| dir.join(inner)));
        dirs.into_iter().find(|dir| is_there(&dir.join("ockl.bc"))).map(|dir| dir.join("ocml.bc"))
    })
}

/// The file that discovery found, or else where it should be: in a folder with a link of its `name`, or with `kin`.
fn place_or_remains(survey: &mut Survey, role: &Role, dirs: &[&str], name: &str, kin: &[&str]) -> Option<PathBuf> {
    if let Some(place) = survey.stack.place(role.component) {
        return Some(place.path.clone());
    }
    let has_remains = |dir: &Path| kin.iter().chain([&name]).any(|file| is_there(&dir.join(file)));
    survey.usual_dirs(role, dirs).into_iter().find(|dir| has_remains(dir)).map(|dir| dir.join(name))
}
