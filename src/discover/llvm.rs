//! Where a clang and its resources are, and which of a distribution's many is ROCm's.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use super::reader::Reader;
use crate::base::files;
use crate::stack::system::{self, usr};
use crate::stack::version::Version;
use crate::stack::{Place, SYSTEM};

/// Below clang's resource folder.
pub const RESOURCE_BITCODE_DIRS: [&str; 2] = ["lib/amdgcn/bitcode", "amdgcn/bitcode"];

const HIPCC_SIZE_LIMIT: u64 = 16 << 20;

/// Folders below /usr, and how the name of a numbered LLVM starts in each: Debian, Gentoo, Fedora.
const NUMBERED_LLVMS: [(&str, &str); 3] = [("lib", "llvm-"), ("lib/llvm", ""), ("lib64", "llvm")];

/// In hipcc's text, LLVM's major version follows one of these.
const BEFORE_MAJOR: [&str; 4] = ["/clang++-", "lib/llvm-", "lib/llvm/", "lib64/llvm"];

pub fn clang_in(dir: &Path, reader: &Reader) -> Option<Place> {
    Some(Place::new(dir.parent()?, dir.to_owned(), "clang++")).filter(|place| reader.exists(&place.path))
}

/// The folders of a clang's resources that may hold bitcode, the newest first.
pub fn resource_bitcode_dirs(clang_prefix: &Path, reader: &Reader) -> Vec<PathBuf> {
    let resources = clang_prefix.join("lib/clang");
    let mut versions = reader.names(&resources);
    versions.sort_by_key(|name| Reverse(Version::leading(name)));
    versions.iter().flat_map(|version| RESOURCE_BITCODE_DIRS.map(|dir| resources.join(version).join(dir))).collect()
}

/// A program in /usr/bin, unless it is one of the links to /opt that AMD's packages put there.
pub fn system_program(name: &str, reader: &Reader) -> Option<Place> {
    let place = Place::new(Path::new(SYSTEM), usr("bin"), name);
    let is_link = reader.checked(&place.path, fs::symlink_metadata(&place.path))?.is_symlink();
    (!is_link || system::contains(&reader.real(&place.path)?)).then_some(place)
}

pub fn system_clang(reader: &Reader) -> Option<Place> {
    clang_in(&usr("lib64/rocm/llvm/bin"), reader)
        .or_else(|| numbered_clang(reader))
        .or_else(|| clang_in(&usr("bin"), reader))
}

/// The one that hipcc was built to call; failing that, the newest that holds bitcode, or the newest.
fn numbered_clang(reader: &Reader) -> Option<Place> {
    if let Some(major) = ["hipcc.pl", "hipcc"].into_iter().find_map(|hipcc| major_named_by(hipcc, reader)) {
        return clang_numbered(major, reader);
    }
    let mut clangs = Vec::new();
    for (folder, start) in NUMBERED_LLVMS {
        for name in reader.names(&usr(folder)) {
            let Some(major) = name.strip_prefix(start).and_then(|number| number.parse().ok()) else { continue };
            clangs.extend(clang_numbered(major, reader).map(|clang| (major, clang)));
        }
    }
    let has_bitcode = |clang: &Place| resource_bitcode_dirs(&clang.prefix, reader).iter().any(|dir| dir.exists());
    clangs.into_iter().max_by_key(|(major, clang)| (has_bitcode(clang), *major)).map(|(_, clang)| clang)
}

fn clang_numbered(major: u32, reader: &Reader) -> Option<Place> {
    let mut dirs = NUMBERED_LLVMS.iter().map(|(folder, start)| usr(&format!("{folder}/{start}{major}/bin")));
    dirs.find_map(|dir| clang_in(&dir, reader))
}

fn major_named_by(hipcc: &str, reader: &Reader) -> Option<u32> {
    let bytes = files::read(&system_program(hipcc, reader)?.path, HIPCC_SIZE_LIMIT).ok()?;
    let number_at = |start: usize| str::from_utf8(bytes.get(start..start + 2)?).ok()?.parse().ok();
    let after = |mark: &str| memchr::memmem::find_iter(&bytes, mark).find_map(|start| number_at(start + mark.len()));
    BEFORE_MAJOR.into_iter().find_map(after)
}
