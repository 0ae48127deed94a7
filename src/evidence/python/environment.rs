//! Which Python the shell would run, and the distributions that it would see.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::base::files;
use crate::discover::python::Installation;
use crate::evidence::Evidence;
use crate::evidence::run::Run;

#[derive(Clone, Debug)]
pub struct Distribution {
    /// In lower case, with `_` for `-`.
    pub name: String,
    pub version: String,
    /// The `site-packages` that holds it.
    pub site: PathBuf,
}

/// The Python that the command starts with, or else the shell's.
pub fn find(evidence: &Evidence) -> Option<Installation> {
    let named = evidence.run.as_ref().and_then(Run::python).filter(|python| python.iter().count() > 1);
    named
        .and_then(|python| Installation::of_program(&evidence.working_dir.join(python)))
        .or_else(|| Installation::of_shell(evidence.env))
}

/// The folders of packages that exist, each once: a virtual environment's lib64 is a link to its lib.
pub fn sites(evidence: &Evidence, python: &Installation) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    let sites = python.sites(evidence.env).into_iter().map(|site| evidence.working_dir.join(site));
    sites.filter(|site| site.canonicalize().is_ok_and(|real| seen.insert(real))).collect()
}

pub fn distributions(site: &Path) -> Vec<Distribution> {
    let of_folder = |folder: &str| {
        let stem = folder.strip_suffix(".dist-info").or_else(|| folder.strip_suffix(".egg-info"))?;
        let mut parts = stem.split('-');
        let (name, version) = (parts.next()?.to_lowercase(), parts.next().unwrap_or_default().to_owned());
        Some(Distribution { name, version, site: site.to_owned() })
    };
    files::names(site).iter().filter_map(|name| of_folder(name.to_str()?)).collect()
}
