//! Spack's stores, read from their databases without running Spack.
//!
//! Packages are joined by dependency hash. Sites have several builds of one version and directory
//! schemes of their own, so neither names nor paths can tell what belongs together.

mod cache;
mod config;
mod database;
mod join;
mod location;
mod packages;
mod yaml;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use config::configured_stores;
pub use location::locate;

use crate::base::host::Host;
use crate::discover::skipped::Skipped;
use crate::stack::version::Version;
use database::{Install, NEWEST_FORMAT};

const INDEX: &str = ".spack-db/index.json";

/// ROCm's packages in all known stores: a dependency may be recorded only in an upstream.
#[derive(Debug, Default)]
pub struct Stores {
    roots: HashSet<PathBuf>,
    installs: BTreeMap<String, Install>,
    hash_at: HashMap<PathBuf, String>,
    /// The hashes of the installs that were built on each runtime. Filled after the scan, on first use.
    users: OnceLock<HashMap<String, Vec<String>>>,
}

/// What one more store adds.
#[derive(Default)]
pub struct Report {
    /// The hash, version and prefix of each HIP that Spack built.
    pub hips: Vec<(String, Version, PathBuf)>,
    pub externals: Vec<PathBuf>,
    /// HIPs that are no stack.
    pub skipped: Vec<Skipped>,
    /// Records that could not be read.
    pub damaged: Vec<Skipped>,
    pub warning: Option<String>,
}

impl Stores {
    /// `store` is a real path.
    pub fn read(&mut self, store: &Path, host: &Host) -> Result<Report, String> {
        let mut report = Report::default();
        if !self.roots.insert(store.to_owned()) {
            return Ok(report);
        }
        let index = store.join(INDEX);
        let database = cache::load(&index, host.user.as_ref()).map_err(|problem| format!("its {INDEX} {problem}"))?;
        if database.format > NEWEST_FORMAT {
            let (index, format) = (index.display(), database.format);
            report.warning = Some(format!("{index} is in format {format}; it was read as format {NEWEST_FORMAT}"));
        }
        for spec in database.damaged {
            let reason = format!("its record of {spec} has a hash that is not letters and digits");
            report.damaged.push(Skipped::new(&index, reason));
        }
        self.hash_at.reserve(database.installs.len());
        for (hash, mut install) in database.installs {
            if self.installs.contains_key(&hash) {
                continue;
            }
            if !install.is_external
                && let Some(path) = &mut install.path
            {
                if !path.starts_with(store)
                    && let Ok(real) = fs::canonicalize(&path)
                {
                    *path = real;
                }
                self.hash_at.insert(path.clone(), hash.clone());
            }
            if install.name == "hip" {
                report.add_hip(&hash, &install, &index);
            }
            self.installs.insert(hash, install);
        }
        Ok(report)
    }

    /// Whether some HIP depends on a package that no known store holds.
    pub fn lacks_dependencies(&self) -> bool {
        let hips = self.installs.values().filter(|install| install.name == "hip");
        hips.flat_map(|hip| &hip.dependencies).any(|dependency| !self.installs.contains_key(&dependency.hash))
    }
}

impl Report {
    fn add_hip(&mut self, hash: &str, hip: &Install, index: &Path) {
        match &hip.path {
            None => self.skipped.push(Skipped::new(index, why_it_has_no_prefix(hip))),
            Some(path) if hip.is_external => self.externals.push(path.clone()),
            Some(path) if hip.is_for_cuda => self.skipped.push(Skipped::new(path, "it is HIP for NVIDIA")),
            Some(path) => {
                self.hips.push((hash.to_owned(), hip.version.clone().unwrap_or(Version::UNKNOWN), path.clone()))
            }
        }
    }
}

fn why_it_has_no_prefix(install: &Install) -> String {
    let spec = install.spec();
    if install.is_external {
        format!("the external {spec} has no path, and rocmenv loads no module; give it a `prefix` in packages.yaml")
    } else {
        format!("the record of {spec} has no path; `spack reindex` may mend it")
    }
}
