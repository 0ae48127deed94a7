//! Which installs belong with one HIP.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fs;
use std::path::Path;

use super::packages::WITH_COMPONENTS;
use super::{Stores, why_it_has_no_prefix};
use crate::discover::parts::Parts;
use crate::stack::request::short_hash;
use crate::stack::{Component, Origin};

/// What a package is built on: HIP or, if it needs none, HSA.
const RUNTIMES: [&str; 2] = ["hip", "hsa-rocr-dev"];

/// The hash of each package that an install reaches, by name; the nearest wins.
type Closure<'a> = BTreeMap<&'a str, &'a str>;

impl Stores {
    pub fn parts(&self, hip: &str) -> Parts {
        let mut parts = Parts::new(Origin::Spack);
        let mut members = self.closure(hip);
        for (package, hashes) in self.built_on(&members) {
            match hashes[..] {
                [only] => _ = members.insert(package, only),
                _ => parts.note_tie(package, hashes.iter().map(|hash| spelled(package, hash))),
            }
        }

        members.remove("hip");
        for (package, gives) in WITH_COMPONENTS {
            if let Some(hash) = members.remove(package) {
                self.add_prefix(&mut parts, package, hash, gives);
            }
        }
        for (package, hash) in members {
            self.add_prefix(&mut parts, package, hash, &[]);
        }
        parts
    }

    /// Whether the package at `prefix` was built on the runtime of `hip`; `None` if none is there.
    pub fn goes_with(&self, prefix: &Path, hip: &str) -> Option<bool> {
        let runtime = self.runtime_of(self.hash_at.get(prefix)?);
        let own = self.closure(hip);
        Some(runtime.is_some_and(|runtime| RUNTIMES.iter().any(|name| own.get(name) == Some(&runtime))))
    }

    /// The builds of each further package: OpenCL, roctx and the libraries depend on the runtime, and not it on them.
    fn built_on(&self, members: &Closure) -> BTreeMap<&str, Vec<&str>> {
        let mut builds: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for runtime in RUNTIMES.iter().filter_map(|name| members.get(name)) {
            for hash in self.users().get(*runtime).into_iter().flatten() {
                let package = self.installs[hash].name.as_str();
                if !members.contains_key(package) {
                    builds.entry(package).or_default().push(hash);
                }
            }
        }
        builds
    }

    fn users(&self) -> &HashMap<String, Vec<String>> {
        self.users.get_or_init(|| {
            let mut users: HashMap<String, Vec<String>> = HashMap::new();
            for hash in self.installs.keys() {
                if let Some(runtime) = self.runtime_of(hash) {
                    users.entry(runtime.to_owned()).or_default().push(hash.clone());
                }
            }
            users
        })
    }

    fn runtime_of<'a>(&'a self, hash: &'a str) -> Option<&'a str> {
        // Most name HIP themselves, which saves walking their dependencies.
        if let Some(hip) = self.installs.get(hash)?.dependencies.iter().find(|dependency| dependency.name == "hip") {
            return Some(&hip.hash);
        }
        let closure = self.closure(hash);
        RUNTIMES.iter().find_map(|name| closure.get(name).copied())
    }

    fn add_prefix(&self, parts: &mut Parts, package: &str, hash: &str, gives: &'static [Component]) {
        let install = self.installs.get(hash);
        match install.map(|install| (install, &install.path)) {
            Some((install, Some(path))) => {
                let real = if install.is_external { fs::canonicalize(path).ok() } else { None };
                parts.prefixes.push((real.unwrap_or_else(|| path.clone()), gives));
            }
            // Build tools are often uninstalled afterwards, and no one misses them.
            _ if gives.is_empty() => {}
            Some((install, None)) => parts.notes.push(why_it_has_no_prefix(install)),
            None => parts.notes.push(format!(
                "its {} is in no known store; add the upstream store to ROCMENV_PATH or `roots`",
                spelled(package, hash)
            )),
        }
    }

    fn closure<'a>(&'a self, hash: &'a str) -> Closure<'a> {
        let mut closure: Closure = self.installs.get(hash).map(|start| (&*start.name, hash)).into_iter().collect();
        let mut queue = VecDeque::from([hash]);
        while let Some(hash) = queue.pop_front() {
            for dependency in self.installs.get(hash).into_iter().flat_map(|install| &install.dependencies) {
                closure.entry(&dependency.name).or_insert_with(|| {
                    queue.push_back(&dependency.hash);
                    &dependency.hash
                });
            }
        }
        closure
    }
}

fn spelled(package: &str, hash: &str) -> String {
    format!("{package}/{}", short_hash(hash))
}
