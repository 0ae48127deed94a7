//! The folders in which a Python looks for packages, worked out without running it.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::base::env::Env;
use crate::base::files;
use crate::stack::SYSTEM;

/// Where Debian's own packages go, for every version of Python.
pub const DEBIANS_OWN: &str = "/usr/lib/python3/dist-packages";

/// A Python installation, or a virtual environment.
#[derive(Clone, Debug)]
pub struct Installation {
    pub prefix: PathBuf,
    /// As in `lib/python3.12`. There are several where nothing tells which one runs.
    names: Vec<String>,
    /// The text of a virtual environment's `pyvenv.cfg`.
    venv: Option<String>,
}

impl Installation {
    /// The one that `python3` starts. A version manager's shim does not tell, so then a variable has to.
    pub fn of_shell(env: &Env) -> Option<Self> {
        let on_path = |name| env.paths("PATH").find_map(|folder| Self::of_program(&folder.join(name)));
        let found = on_path("python3").or_else(|| on_path("python"));
        if found.as_ref().is_some_and(|found| found.prefix != Path::new(SYSTEM)) {
            return found;
        }
        let named = env.path("VIRTUAL_ENV").or(env.path("CONDA_PREFIX"));
        named.and_then(|prefix| Self::at(prefix, None)).or(found)
    }

    /// The one whose `bin` holds `program`, be that Python or a script such as `pytest`.
    pub fn of_program(program: &Path) -> Option<Self> {
        let target = match program.read_link() {
            Ok(target) => target,
            // It is no link.
            Err(error) if error.kind() == ErrorKind::InvalidInput => program.file_name()?.into(),
            Err(_) => return None,
        };
        let leads_elsewhere = target.components().count() > 1;
        let (prefix, name) = (prefix_of(program)?, target.file_name()?);
        if leads_elsewhere && !prefix.join("pyvenv.cfg").exists() {
            let real = program.canonicalize().ok()?;
            return Self::at(prefix_of(&real)?, real.file_name()?.to_str().filter(|name| is_versioned(name)));
        }
        Self::at(prefix, name.to_str().filter(|name| is_versioned(name)))
    }

    /// The folders that may hold packages, in Python's order. They need not exist.
    pub fn sites(&self, env: &Env) -> Vec<PathBuf> {
        let mut sites = Vec::from_iter(env.paths("PYTHONPATH").map(Path::to_owned));
        let mut base = self.prefix.as_path();
        if self.venv.is_some() {
            sites.extend(self.below(base, &["lib/{}/site-packages", "lib64/{}/site-packages"]));
            let inherits =
                self.setting("include-system-site-packages").is_none_or(|it| it.eq_ignore_ascii_case("true"));
            match self.setting("home").and_then(|bin| Path::new(bin).parent()) {
                Some(prefix) if inherits => base = prefix,
                _ => return sites,
            }
        }
        if env.path("PYTHONNOUSERSITE").is_none() {
            let user =
                env.path("PYTHONUSERBASE").map(Path::to_owned).or_else(|| Some(env.path("HOME")?.join(".local")));
            sites.extend(user.iter().flat_map(|user| self.below(user, &["lib/{}/site-packages"])));
        }
        let usual = ["lib64/{}/site-packages", "lib/{}/site-packages"];
        if base != Path::new(SYSTEM) {
            sites.extend(self.below(base, &usual));
        } else if Path::new(DEBIANS_OWN).exists() {
            sites.extend(self.below(base, &["local/lib/{}/dist-packages"]));
            sites.push(DEBIANS_OWN.into());
        } else {
            sites.extend([self.below(&base.join("local"), &usual), self.below(base, &usual)].concat());
        }
        sites
    }

    fn at(prefix: &Path, name: Option<&str>) -> Option<Self> {
        let venv = if prefix == Path::new(SYSTEM) { None } else { files::read_start(&prefix.join("pyvenv.cfg")).ok() };
        let names = match name {
            Some(name) => vec![name.to_owned()],
            None => {
                let names = files::names(&prefix.join("lib")).into_iter().filter_map(|name| name.into_string().ok());
                names.filter(|name| is_versioned(name)).collect()
            }
        };
        (!names.is_empty()).then(|| Self { prefix: prefix.to_owned(), names, venv })
    }

    fn below(&self, prefix: &Path, patterns: &[&str]) -> Vec<PathBuf> {
        let with = |name| patterns.iter().map(move |pattern| prefix.join(pattern.replace("{}", name)));
        self.names.iter().map(String::as_str).flat_map(with).collect()
    }

    fn setting(&self, key: &str) -> Option<&str> {
        let mut settings = self.venv.as_deref()?.lines().filter_map(|line| line.split_once('='));
        settings.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim())
    }
}

fn is_versioned(name: &str) -> bool {
    name.strip_prefix("python3.").is_some_and(|minor| minor.starts_with(|c: char| c.is_ascii_digit()))
}

fn prefix_of(program: &Path) -> Option<&Path> {
    let folder = program.parent()?;
    // /bin is a link to /usr/bin.
    if folder == Path::new("/bin") { Some(Path::new(SYSTEM)) } else { folder.parent() }
}
