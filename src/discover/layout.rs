//! Where each component lies within a prefix, in every layout from ROCm 3.5 on.

use std::path::{Path, PathBuf};

use super::folder::Folder;
use super::llvm::{self, clang_in, resource_bitcode_dirs};
use super::reader::Reader;
use crate::stack::version::Version;
use crate::stack::{BITCODE_MARKERS, Component, Place, SYSTEM, system};

pub const CLANG_DIRS: [&str; 3] = ["lib/llvm/bin", "llvm/bin", "bin"];
pub const BITCODE_DIRS: [&str; 3] = ["amdgcn/bitcode", "lib/llvm/amdgcn/bitcode", "lib/amdgcn/bitcode"];

/// A folder that may hold a component, with the prefix that the component would then have.
struct Home {
    prefix: PathBuf,
    dir: PathBuf,
}

/// `clang` is the stack's compiler if it has been found: newer bitcode lives in its resource folder.
pub fn locate(component: Component, prefix: &Folder, version: &Version, clang: Option<&Place>) -> Option<Place> {
    let (reader, is_system) = (&prefix.reader, prefix.path == Path::new(SYSTEM));
    match component {
        Component::Clang if is_system => llvm::system_clang(reader),
        Component::Hipcc | Component::Rocminfo if is_system => llvm::system_program(&component.to_string(), reader),
        Component::Clang => CLANG_DIRS.into_iter().find_map(|dir| clang_in(&prefix.below(dir)?, reader)),
        Component::Bitcode => bitcode(prefix, clang, is_system),
        _ => {
            let homes = homes(component, prefix, version, is_system);
            let by_name = by_usual_name(component, &homes, reader);
            // Listing costs too much for the components that most stacks lack.
            if by_name.is_some() || !component.is_essential() {
                return by_name;
            }
            homes.iter().find_map(|home| numbered_library(component, home, reader))
        }
    }
}

/// The component at a path that the settings give: its file, or the folder that holds the file.
pub fn exactly_at(component: Component, path: &Path, reader: &Reader) -> Option<Place> {
    if path.is_file() {
        let dir = path.ancestors().nth(if component == Component::HipHeaders { 2 } else { 1 })?;
        return Some(Place { prefix: prefix_of(dir), dir: dir.to_owned(), path: path.to_owned() });
    }
    let homes = [Home { prefix: prefix_of(path), dir: path.to_owned() }];
    by_usual_name(component, &homes, reader).or_else(|| numbered_library(component, &homes[0], reader))
}

fn place(prefix: &Path, dir: &Path, file: &str, reader: &Reader) -> Option<Place> {
    Some(Place::new(prefix, dir.to_owned(), file)).filter(|place| reader.exists(&place.path))
}

fn by_usual_name(component: Component, homes: &[Home], reader: &Reader) -> Option<Place> {
    let in_any_home = |file: &&str| homes.iter().find_map(|home| place(&home.prefix, &home.dir, file, reader));
    file_names(component).iter().find_map(in_any_home)
}

/// Runtime packages and wheels lack the unnumbered link.
fn numbered_library(component: Component, home: &Home, reader: &Reader) -> Option<Place> {
    let start = format!("{}.so.", component.libraries().first()?);
    let name = reader.names(&home.dir).into_iter().find(|name| name.starts_with(&start))?;
    place(&home.prefix, &home.dir, &name, reader)
}

fn prefix_of(dir: &Path) -> PathBuf {
    let is_top = |folder: &&Path| ["bin", "include", "lib", "lib64", "amdgcn"].iter().any(|top| folder.ends_with(top));
    let top = dir.ancestors().take(3).filter(is_top).last();
    top.and_then(Path::parent).unwrap_or(dir).to_owned()
}

fn file_names(component: Component) -> &'static [&'static str] {
    match component {
        Component::HipHeaders => &["hip/hip_runtime.h"],
        Component::HipRuntime => &["libamdhip64.so"],
        Component::Hipcc => &["hipcc"],
        Component::Clang => &["clang++"],
        Component::Bitcode => &BITCODE_MARKERS,
        Component::Hsa => &["libhsa-runtime64.so"],
        Component::Comgr => &["libamd_comgr.so"],
        Component::Rocminfo => &["rocminfo"],
        Component::Opencl => &["libamdocl64.so", "libamdocl64.so.2"],
        Component::Roctx => &["librocprofiler-sdk-roctx.so", "libroctx64.so", "libroctx64.so.4"],
    }
}

fn homes(component: Component, prefix: &Folder, version: &Version, is_system: bool) -> Vec<Home> {
    let dirs: &[&str] = match component {
        Component::HipHeaders => &["include"],
        Component::Hipcc | Component::Rocminfo => &["bin"],
        _ if is_system => &system::LIB_DIRS,
        Component::Opencl => &["lib", "lib64", "lib/opencl"],
        _ => &["lib", "lib64"],
    };
    let flat = dirs.iter().filter_map(|dir| Some(Home { prefix: prefix.path.clone(), dir: prefix.below(dir)? }));
    let old = old_homes(component, prefix);
    // Before 5.2 the flat folders hold links into the old homes; afterwards it is the other way round.
    if version.is_at_least(&Version::release(&[5, 2])) {
        flat.chain(old).collect()
    } else {
        old.into_iter().chain(flat).collect()
    }
}

/// Up to 5.x, some components had a prefix of their own inside the root.
fn old_homes(component: Component, root: &Folder) -> Vec<Home> {
    let (name, dirs): (&str, &[&str]) = match component {
        Component::HipHeaders => ("hip", &["include"]),
        Component::Hipcc => ("hip", &["bin"]),
        Component::HipRuntime => ("hip", &["lib"]),
        Component::Hsa => ("hsa", &["lib"]),
        Component::Opencl => ("opencl", &["lib", "lib/x86_64"]),
        Component::Roctx => ("roctracer", &["lib"]),
        _ => return Vec::new(),
    };
    let Some(prefix) = root.below(name) else { return Vec::new() };
    dirs.iter().map(|dir| Home { prefix: prefix.clone(), dir: prefix.join(dir) }).collect()
}

fn bitcode(prefix: &Folder, clang: Option<&Place>, is_system: bool) -> Option<Place> {
    let (reader, [marker, oldest_marker]) = (&prefix.reader, BITCODE_MARKERS);
    let among = |dirs: Vec<PathBuf>| dirs.iter().find_map(|dir| place(&prefix.path, dir, marker, reader));
    let below = |dirs: &[&str]| among(dirs.iter().filter_map(|dir| prefix.below(dir)).collect());
    let own_clang = clang.filter(|clang| clang.prefix.starts_with(&prefix.path));
    let in_resources = || among(resource_bitcode_dirs(own_clang.map_or(&prefix.path, |clang| &clang.prefix), reader));
    if is_system {
        return in_resources()
            .or_else(|| among(system::lib_dirs().map(|dir| dir.join("amdgcn/bitcode")).collect()))
            .or_else(|| among(resource_bitcode_dirs(&prefix.path, reader)));
    }
    below(&BITCODE_DIRS)
        .or_else(in_resources)
        .or_else(|| below(&["lib/bitcode", "lib"]))
        .or_else(|| place(&prefix.path, &prefix.below("lib")?, oldest_marker, reader))
}
