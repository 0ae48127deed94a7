//! Nix's `clr` package, whose setup hook and list of inputs name the other store paths.

use std::path::{Path, PathBuf};

use super::installer::Installer;
use crate::discover::folder::Folder;
use crate::discover::parts::Parts;
use crate::stack::{Component, Origin};

const SIZE_LIMIT: u64 = 64 << 10;

const PACKAGES: [(&str, &[Component]); 4] = [
    ("rocm-device-libs", &[Component::Bitcode]),
    ("rocm-runtime", &[Component::Hsa]),
    ("rocm-comgr", &[Component::Comgr]),
    ("rocminfo", &[Component::Rocminfo]),
];

pub struct Nix;

impl Installer for Nix {
    fn made(&self, folder: &Folder) -> bool {
        folder.has("nix-support")
    }

    fn parts(&self, clr: &Folder) -> Parts {
        let mut parts = Parts::new(Origin::Nix);
        let inputs = store_paths_named_by(clr);
        for (package, gives) in PACKAGES {
            let input = inputs.iter().find(|input| is_build_of(package, input));
            parts.prefixes.extend(input.map(|input| (input.clone(), gives)));
        }
        parts
    }
}

fn store_paths_named_by(clr: &Folder) -> Vec<PathBuf> {
    let store = clr.path.parent().unwrap_or(&clr.path);
    let mut paths = Vec::new();
    for file in ["setup-hook", "propagated-build-inputs"] {
        let text = clr.reader.text(&clr.path.join("nix-support").join(file), SIZE_LIMIT).unwrap_or_default();
        for word in text.split(['"', '\'', '=', ' ', '\n']) {
            let name = Path::new(word).strip_prefix(store).ok().and_then(|below| below.iter().next());
            paths.extend(name.map(|name| store.join(name)));
        }
    }
    paths
}

/// A store path is HASH-NAME-VERSION.
fn is_build_of(package: &str, store_path: &Path) -> bool {
    let name = store_path.file_name().unwrap_or_default().to_string_lossy();
    name.split_once('-').is_some_and(|(_, rest)| rest.starts_with(package))
}
