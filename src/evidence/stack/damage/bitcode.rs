//! The device bitcode: files that are lost, and whole files that stand in the place of others.

use std::collections::BTreeMap;
use std::path::PathBuf;

use memchr::memmem;

use super::file::{Content, Format};
use super::place_or_remains;
use super::{Fault, Need, Role, Survey};
use crate::base::files;
use crate::discover::{BITCODE_DIRS, RESOURCE_BITCODE_DIRS};
use crate::evidence::toolchain::bitcode::producer;
use crate::stack::Component;

/// A file that is read whole, and found sound as far as it goes.
struct Whole {
    path: PathBuf,
    stem: String,
    role: Role,
    bytes: Vec<u8>,
}

pub fn survey(survey: &mut Survey) {
    let always = Role::always(Component::Bitcode, Format::Bitcode);
    let Some(marker) = bitcode_marker(survey, &always) else { return };
    let Some(dir) = marker.parent() else { return };
    // The oldest releases end their names with `.amdgcn.bc`.
    let ending = if marker.ends_with("ocml.bc") { ".bc" } else { ".amdgcn.bc" };
    let (names, clang_major) = (files::names(dir), survey.stack.clang_major());
    let has_abi_files = names.iter().any(|name| name.to_string_lossy().starts_with("oclc_abi_version_"));
    let mut whole = Vec::new();
    let mut require = |stem: &str, role: &Role| {
        let path = dir.join(format!("{stem}{ending}"));
        if let Some(Content::Bitcode(bytes)) = survey.require(&path, role) {
            whole.push(Whole { path, stem: stem.to_owned(), role: role.clone(), bytes });
        }
    };
    for stem in linked_by_default(clang_major, has_abi_files) {
        require(stem, &always);
    }
    for name in names {
        let Some(stem) = name.to_str().and_then(|name| name.strip_suffix(ending)) else { continue };
        let need = match stem.strip_prefix("oclc_isa_version_") {
            Some(number) => Need::ForTarget(format!("gfx{}", number.replace('_', "-"))),
            None if stem.starts_with("oclc_") => Need::Always,
            None => Need::Sometimes,
        };
        let role = Role { need, ..always.clone() };
        require(stem, &role);
        // Each switch of the maths library is a pair of files.
        if let Some((switch, "on" | "off")) = stem.rsplit_once('_') {
            for state in ["on", "off"] {
                require(&format!("{switch}_{state}"), &role);
            }
        }
    }
    for (file, fault) in impostors(&whole) {
        survey.report(&file.path, fault, &file.role);
    }
}

fn impostors(files: &[Whole]) -> Vec<(&Whole, Fault)> {
    let mut counts: BTreeMap<u32, usize> = BTreeMap::new();
    files.iter().filter_map(|file| producer(&file.bytes)).for_each(|major| *counts.entry(major).or_default() += 1);
    let usual = counts.into_iter().max_by_key(|&(_, count)| count).map(|(major, _)| major);
    let fault = |file: &Whole| {
        // Nothing is known of the symbols in bitcode that does not name the LLVM that wrote it.
        let (major, usual) = producer(&file.bytes).zip(usual)?;
        // A site may add a newer release's file for a GPU that its own lacks, which holds only a number.
        if major != usual && !matches!(file.role.need, Need::ForTarget(_)) {
            return Some(Fault::OtherRelease { llvm: major, usual });
        }
        let defines = |symbol: &str| memmem::find(&file.bytes, symbol.as_bytes()).is_some();
        let is_misnamed = match file.stem.as_str() {
            "ocml" => !defines("__ocml_sin_f32"),
            "ockl" => !defines("__ockl_hsa_signal_add"),
            stem if stem.starts_with("oclc_isa_version_") => defines("__oclc_") && !defines("__oclc_ISA_version"),
            stem if stem.starts_with("oclc_abi_version_") => defines("__oclc_") && !defines("__oclc_ABI_version"),
            // Newer releases leave some switches empty.
            stem => switch_of(stem).is_some_and(|switch| defines("__oclc_") && !defines(&format!("__{switch}"))),
        };
        if is_misnamed {
            return Some(Fault::Garbled);
        }
        // A generic target has the number of one of its members.
        let is_distinct = |file: &Whole| file.stem.starts_with("oclc_") && !file.stem.ends_with("generic");
        let is_twin = |other: &&Whole| other.stem != file.stem && is_distinct(other) && other.bytes == file.bytes;
        let twin = if is_distinct(file) && defines("__oclc_") { files.iter().find(is_twin) } else { None };
        twin.map(|twin| Fault::SameAs(twin.path.clone()))
    };
    files.iter().filter_map(|file| Some((file, fault(file)?))).collect()
}

/// `oclc_daz_opt` for `oclc_daz_opt_on`. The name of its variable begins the same.
fn switch_of(stem: &str) -> Option<&str> {
    stem.strip_suffix("_on").or(stem.strip_suffix("_off"))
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
        Some(21..=23) => stems.push("oclc_abi_version_600"),
        _ => {}
    }
    stems
}

/// These folders hold nothing else, so one that is there should have the bitcode.
fn bitcode_marker(survey: &mut Survey, role: &Role) -> Option<PathBuf> {
    let stack = survey.stack;
    place_or_remains(survey, role, &BITCODE_DIRS, "ocml.bc", &["."]).or_else(|| {
        let resources = files::children(&stack.place(Component::Clang)?.prefix.join("lib/clang"));
        let dirs = resources.iter().flat_map(|dir| RESOURCE_BITCODE_DIRS.map(|inner| dir.join(inner)));
        dirs.into_iter().find(|dir| dir.is_dir()).map(|dir| dir.join("ocml.bc"))
    })
}
