//! Turns a candidate into a stack by looking for its components. Only the chosen one pays for this.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::candidate::{Candidate, Source};
use super::folder::Folder;
use super::inventory::Inventory;
use super::layout;
use super::origins::{self, declared};
use super::parts::{Components, Parts};
use crate::stack::version::Version;
use crate::stack::{Component, Contents, Layout, Prefix, SYSTEM, SitePolicy, Stack};

/// A further prefix, listed.
struct Member {
    folder: Folder,
    gives: &'static [Component],
}

impl Inventory {
    pub(super) fn assemble_as(&self, id: String, policy: SitePolicy, candidate: &Candidate) -> Result<Stack, String> {
        let root = Folder::list(&candidate.root).map_err(|error| format!("cannot list it: {error}"))?;
        let Parts { origin, prefixes, linked, placed: mut components, mut notes } = match &candidate.source {
            Source::Declared(stack) => declared::parts(stack)?,
            Source::Spack => self.spack.parts(&candidate.hash),
            Source::Folder | Source::SystemLibraries => origins::of(&root).parts(&root),
        };
        let mut members = Vec::new();
        for (path, gives) in prefixes {
            match root.list_other(&path) {
                Ok(folder) => members.push(Member { folder, gives }),
                Err(error) => notes.push(format!("cannot list its prefix {}: {error}", path.display())),
            }
        }

        locate_the_rest(&mut components, &root, &members, &candidate.version);
        let failure = root.reader.first_failure();
        if components.keys().all(|component| matches!(component, Component::Clang | Component::Rocminfo)) {
            return Err(failure.unwrap_or_else(|| "it holds no part of HIP, HSA or OpenCL".to_owned()));
        }
        notes.extend(failure);

        let mut prefixes = self.prefixes(&root, &members, &components);
        prefixes.extend(linked.into_iter().map(|path| Prefix { path, contents: Contents::Linked, names: None }));
        refuse_separators(&prefixes, &components)?;
        Ok(Stack {
            id,
            hash: candidate.hash.clone(),
            version: candidate.version.clone(),
            origin,
            layout: layout_of(&prefixes[0], &components),
            root: root.path,
            components,
            prefixes,
            policy,
            notes,
        })
    }

    /// The root first.
    fn prefixes(&self, root: &Folder, members: &[Member], components: &Components) -> Vec<Prefix> {
        let compiler = components.get(&Component::Clang).map(|clang| &clang.prefix);
        let mut prefixes: Vec<Prefix> = Vec::new();
        let mut add = |prefix: Prefix| {
            if prefixes.iter().all(|known| known.path != prefix.path) {
                prefixes.push(prefix);
            }
        };
        for folder in [root].into_iter().chain(members.iter().map(|member| &member.folder)) {
            let contents = if self.is_shared(folder) {
                Contents::OtherSoftware
            } else if Some(&folder.path) == compiler && folder.path != root.path {
                Contents::Compiler
            } else {
                Contents::Rocm
            };
            add(Prefix { path: folder.path.clone(), contents, names: Some(folder.names()) });
            // Old layouts give HIP, HSA, OpenCL and roctracer a prefix each inside the root.
            for (component, place) in components {
                if *component != Component::Clang && place.prefix.parent() == Some(&folder.path) {
                    add(Prefix { path: place.prefix.clone(), contents, names: None });
                }
            }
        }
        prefixes
    }
}

fn locate_the_rest(components: &mut Components, root: &Folder, members: &[Member], version: &Version) {
    for component in Component::ALL {
        if components.contains_key(&component) {
            continue;
        }
        let clang = components.get(&Component::Clang);
        let givers = members.iter().filter(|member| member.gives.contains(&component)).map(|member| &member.folder);
        let place = givers.chain([root]).find_map(|folder| layout::locate(component, folder, version, clang));
        components.extend(place.map(|place| (component, place)));
    }
}

fn refuse_separators(prefixes: &[Prefix], components: &Components) -> Result<(), String> {
    let mut paths = prefixes.iter().map(|prefix| &prefix.path).chain(components.values().map(|place| &place.dir));
    match paths.find(|path| path.as_os_str().as_bytes().iter().any(|byte| b":;".contains(byte))) {
        Some(path) => Err(format!("search paths cannot hold the `:` or `;` in {}", path.display())),
        None => Ok(()),
    }
}

fn layout_of(root: &Prefix, components: &Components) -> Layout {
    if components.values().any(|place| !place.prefix.starts_with(&root.path)) {
        Layout::Split
    } else if root.path == Path::new(SYSTEM) {
        Layout::System
    } else if root.contents == Contents::OtherSoftware {
        Layout::Shared
    } else {
        Layout::Single
    }
}
