//! Which Python the shell would run, and the distributions that it would see.

use std::path::{Path, PathBuf};

use crate::base::files;
use crate::evidence::Evidence;
use crate::evidence::pattern::matching;
use crate::evidence::run::Run;
use crate::stack::SYSTEM;

#[derive(Clone, Debug)]
pub struct Distribution {
    /// In lower case, with `_` for `-`.
    pub name: String,
    pub version: String,
    /// The `site-packages` that holds it.
    pub site: PathBuf,
}

/// The interpreter, if there is one, and the prefix that it belongs to.
pub fn find(evidence: &Evidence) -> Option<(Option<PathBuf>, PathBuf)> {
    if let Some(named) = evidence.run.as_ref().and_then(Run::python).filter(|python| python.iter().count() > 1) {
        let python = evidence.working_dir.join(named);
        return Some((Some(python.clone()), python.ancestors().nth(2)?.to_owned()));
    }
    let on_path = ["python3", "python"].into_iter().find_map(|name| evidence.machine.on_path(name));
    let own_prefix = on_path.as_deref().and_then(|python| python.ancestors().nth(2));
    // The root stands for /usr, whose /bin is a link. A folder of shims, as pyenv's, has no `lib`.
    let own_prefix = own_prefix.map(|prefix| if prefix == Path::new("/") { Path::new(SYSTEM) } else { prefix });
    let prefix = match (own_prefix, evidence.env.path("VIRTUAL_ENV").or(evidence.env.path("CONDA_PREFIX"))) {
        (Some(own), Some(_)) if own != Path::new(SYSTEM) && own.join("lib").exists() => own,
        (own, named) => named.or(own)?,
    };
    let interpreter =
        ["bin/python3", "bin/python"].map(|name| prefix.join(name)).into_iter().find(|file| file.exists());
    Some((interpreter, prefix.to_owned()))
}

/// The folders of packages, in the order in which Python searches them.
pub fn sites(evidence: &Evidence, interpreter: Option<&Path>, prefix: &Path) -> Vec<PathBuf> {
    let real_name = interpreter.and_then(|python| Some(python.canonicalize().ok()?.file_name()?.to_str()?.to_owned()));
    let real_name = real_name.filter(|name| prefix.join("lib").join(name).exists() || prefix == Path::new(SYSTEM));
    let python = real_name.as_deref().unwrap_or("python3.*");
    let below = |prefix: &Path| {
        let folders = ["lib/{}/site-packages", "lib/{}/dist-packages", "lib64/{}/site-packages"];
        Vec::from_iter(folders.iter().flat_map(|folder| matching(prefix, &folder.replace("{}", python))))
    };
    let mut sites = Vec::from_iter(evidence.env.paths("PYTHONPATH").map(|entry| evidence.working_dir.join(entry)));
    let is_isolated = prefix.join("pyvenv.cfg").exists() || evidence.env.path("PYTHONNOUSERSITE").is_some();
    if !is_isolated
        && real_name.is_some()
        && let Some(home) = evidence.env.path("HOME")
    {
        sites.extend(below(&home.join(".local")));
    }
    if prefix == Path::new(SYSTEM) {
        sites.extend(below(Path::new("/usr/local")));
        sites.push(prefix.join("lib/python3/dist-packages"));
    }
    sites.extend(below(prefix));
    // A virtual environment's lib64 is a link to its lib.
    let mut seen = std::collections::HashSet::new();
    sites.retain(|site| site.canonicalize().is_ok_and(|real| seen.insert(real)));
    sites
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
