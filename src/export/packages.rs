//! Which of ROCm's packages a stack holds, and where. `packages.toml` has their names and the files that show them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::files;
use crate::stack::version::Version;
use crate::stack::{Component, Stack, system};

/// By Spack's names.
static PACKAGES: LazyLock<BTreeMap<String, Package>> =
    LazyLock::new(|| toml::from_str(include_str!("packages.toml")).expect("the tests load it"));

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Package {
    files: Vec<PathBuf>,
    library: Option<String>,
    components: Vec<Component>,
    from: Option<Version>,
    before: Option<Version>,
    pub easybuild: Option<String>,
    pub has_targets: bool,
    pub needs: Vec<String>,
}

#[derive(Debug)]
pub struct Held {
    pub name: &'static str,
    pub package: &'static Package,
    pub prefix: PathBuf,
}

/// A prefix, with what is in its folders of libraries.
struct Listed<'a> {
    prefix: &'a Path,
    libraries: Vec<(PathBuf, Vec<OsString>)>,
}

/// In the order of their names.
pub fn held_by(stack: &Stack) -> Vec<Held> {
    let prefixes: Vec<Listed> = stack.prefixes.iter().map(|prefix| Listed::new(&prefix.path)).collect();
    let mut held = Vec::new();
    for (name, package) in PACKAGES.iter().filter(|(_, package)| package.exists_in(&stack.version)) {
        let by_marker = prefixes.iter().find(|listed| listed.shows(package)).map(|listed| listed.prefix);
        if let Some(prefix) = by_marker.or_else(|| package.prefix_of_components(stack)) {
            held.push(Held { name, package, prefix: prefix.to_owned() });
        }
    }
    held
}

impl Package {
    fn exists_in(&self, version: &Version) -> bool {
        self.from.iter().all(|release| version.is_at_least(release))
            && self.before.iter().all(|release| !version.is_at_least(release))
    }

    /// That of the first, if the stack has them all.
    fn prefix_of_components<'a>(&self, stack: &'a Stack) -> Option<&'a Path> {
        let first = stack.place(*self.components.first()?)?;
        self.components.iter().all(|component| stack.place(*component).is_some()).then_some(&first.prefix)
    }
}

impl<'a> Listed<'a> {
    fn new(prefix: &'a Path) -> Self {
        let folders = system::LIB_DIRS.map(|folder| prefix.join(folder));
        Self { prefix, libraries: folders.into_iter().map(|folder| (folder.clone(), files::names(&folder))).collect() }
    }

    fn shows(&self, package: &Package) -> bool {
        package.files.iter().any(|file| self.prefix.join(file).exists())
            || package.library.as_ref().is_some_and(|library| self.has_library(library))
    }

    /// A link that leads nowhere does not count.
    fn has_library(&self, library: &str) -> bool {
        let is_its_file = |name: &OsString| {
            let ending = name.to_str().and_then(|name| name.strip_prefix(library));
            ending.is_some_and(|ending| ending == ".so" || ending == ".a" || ending.starts_with(".so."))
        };
        let mut folders = self.libraries.iter();
        folders.any(|(folder, names)| names.iter().any(|name| is_its_file(name) && folder.join(name).exists()))
    }
}
