//! The settings: the site's files, then the user's, merged into one value.

pub mod document;
mod modules;
mod options;
pub mod pin;
mod policy;
pub mod profile;
mod rule;
pub mod selftest;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

pub use modules::{Additions, Companion, Modules, is_plain_word};
pub use options::Options;
pub use policy::Policy;

use document::Found;

use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::trust;
use crate::stack::request::Request;
use crate::stack::target::Target;
use crate::stack::version::Version;
use crate::stack::{Component, Stack};

/// One file's keys, and equally the sum of all files.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub roots: Vec<PathBuf>,
    pub default_roots: Option<bool>,
    pub default: Option<Request>,
    pub aliases: BTreeMap<String, Request>,
    pub arch: Option<Vec<Target>>,
    pub profiles: Option<Vec<String>>,
    pub gcc: Option<PathBuf>,
    pub support_dir: Option<PathBuf>,
    pub launchers: BTreeMap<String, selftest::Launcher>,
    pub selftest: selftest::Selftest,
    #[serde(rename = "stack")]
    pub stacks: Vec<DeclaredStack>,
    #[serde(rename = "policy")]
    pub policies: Vec<Policy>,
    pub modules: Modules,
    /// The settings file of each folder that applies, whether or not the file exists, the weakest first.
    #[serde(skip)]
    pub files: Vec<PathBuf>,
    /// About files that could not be looked for.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// A `[[stack]]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeclaredStack {
    pub name: Option<StackName>,
    pub version: Version,
    pub root: PathBuf,
    /// Each is the component's prefix, its folder or its file. The others are looked for in the root.
    #[serde(default)]
    pub components: BTreeMap<Component, PathBuf>,
}

/// A word that can be an id and a module's name, and cannot be taken for a version or a path.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct StackName(pub String);

impl TryFrom<String> for StackName {
    type Error = String;

    fn try_from(name: String) -> std::result::Result<Self, String> {
        if is_plain_word(&name) && matches!(Request::parse(name.as_ref()), Request::Name(_)) {
            Ok(Self(name))
        } else {
            Err(format!("`{name}` cannot name a stack: use a word of letters, digits and `._-` that is not a version"))
        }
    }
}

impl Settings {
    pub fn load(host: &Host) -> Result<Self> {
        let mut settings = Self::default();
        if let Some(path) = host.env.path("ROCMENV_CONFIG") {
            settings.absorb(Self::named(path)?.anchored(path, host.home()));
            settings.files.push(path.to_owned());
            return Ok(settings);
        }
        for (base, folder) in usual_folders(host) {
            match trust::look_below(base, &folder) {
                Ok(true) => settings.add_folder(&folder, host)?,
                Ok(false) => {}
                Err(planted) => settings.warnings.push(planted.to_string()),
            }
        }
        Ok(settings)
    }

    fn named(path: &Path) -> Result<Self> {
        let cause = match document::look_for(path.parent().unwrap_or(path), path)? {
            Found::File(file) => return Ok(file),
            Found::Planted(planted) => format!("but {}", planted.reason()),
            Found::Nothing | Found::ClosedFolder => "which is not there or out of reach".to_owned(),
        };
        Err(Error::new(format!("ROCMENV_CONFIG names {}, {cause}", path.display()))
            .hint("correct the variable, or unset it to use the usual settings"))
    }

    fn add_folder(&mut self, folder: &Path, host: &Host) -> Result<()> {
        let path = folder.join("config.toml");
        match document::look_for::<Self>(folder, &path)? {
            Found::File(file) => self.absorb(file.anchored(&path, host.home())),
            Found::Planted(planted) => self.warnings.push(planted.to_string()),
            Found::ClosedFolder if !is_in_closed_home(&path, host) => {
                self.warnings.push(format!("cannot reach {}, so any settings in it do not apply", path.display()));
            }
            Found::ClosedFolder | Found::Nothing => {}
        }
        self.files.push(path);
        Ok(())
    }

    /// What an alias stands for; any other request as it is. An alias may redefine a version or `latest`.
    pub fn without_alias<'a>(&'a self, request: &'a Request) -> &'a Request {
        // A name such as `v6` or `6.2-nightly` has been read as a version, so names are compared as requests.
        let follow = |request: &&Request| {
            let mut aliases = self.aliases.iter();
            aliases.find(|(name, _)| Request::parse(name.as_ref()) == **request).map(|(_, meaning)| meaning)
        };
        std::iter::successors(Some(request), follow).take(self.aliases.len() + 1).last().unwrap_or(request)
    }

    /// Whether `name` is an alias, or a declared stack's.
    pub fn defines(&self, name: &str) -> bool {
        self.aliases.contains_key(name) || self.stacks.iter().flat_map(|stack| &stack.name).any(|own| own.0 == name)
    }

    /// The targets that `stack` builds for when the command line names none.
    pub fn arch_for<'a>(&'a self, stack: &'a Stack) -> &'a [Target] {
        stack.policy.arch.as_ref().or(self.arch.as_ref()).map_or(&[], Vec::as_slice)
    }

    /// Where sites and users keep profiles, the strongest first.
    pub fn profile_dirs(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().rev().map(|file| file.with_file_name("profiles"))
    }

    fn absorb(&mut self, later: Self) {
        self.roots.splice(..0, later.roots);
        self.stacks.splice(..0, later.stacks);
        self.policies.extend(later.policies);
        self.aliases.extend(later.aliases);
        self.launchers.extend(later.launchers);
        self.selftest.absorb(later.selftest);
        self.modules.absorb(later.modules);
        self.default_roots = later.default_roots.or(self.default_roots);
        self.default = later.default.or(self.default.take());
        self.arch = later.arch.or(self.arch.take());
        self.profiles = later.profiles.or(self.profiles.take());
        self.gcc = later.gcc.or(self.gcc.take());
        self.support_dir = later.support_dir.or(self.support_dir.take());
    }

    /// Makes `~` the home, and other relative paths relative to the file that holds them.
    fn anchored(mut self, file: &Path, home: Option<&Path>) -> Self {
        let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
        let requests = self.default.iter_mut().chain(self.aliases.values_mut());
        let requests = requests.chain(self.policies.iter_mut().map(|policy| &mut policy.stack));
        let paths = (self.roots.iter_mut())
            .chain(&mut self.support_dir)
            .chain(&mut self.selftest.work_dir)
            .chain(self.gcc.iter_mut().filter(|gcc| gcc.components().count() > 1))
            .chain(self.stacks.iter_mut().flat_map(|stack| stack.components.values_mut().chain([&mut stack.root])))
            .chain(requests.filter_map(|request| if let Request::Path(path) = request { Some(path) } else { None }));
        for path in paths {
            *path = match (path.strip_prefix("~"), home) {
                (Ok(rest), Some(home)) => home.join(rest),
                _ => file.with_file_name(&path),
            };
        }
        self
    }
}

/// After `sudo` or `su`, HOME may name a folder that is not this account's, and neither are the settings in it.
fn is_in_closed_home(path: &Path, host: &Host) -> bool {
    host.home().is_some_and(|home| path.starts_with(home) && home.join(".").metadata().is_err())
}

/// The weakest first, each after the folder above it that the user or the site chose.
fn usual_folders(host: &Host) -> Vec<(&Path, PathBuf)> {
    let install_prefix = host.executable.as_deref().and_then(|binary| binary.parent()?.parent());
    let mut folders = vec![(Path::new("/etc"), PathBuf::from("/etc/rocmenv"))];
    folders.extend(install_prefix.map(|prefix| (prefix, prefix.join("etc/rocmenv"))));
    if let Some(user) = &host.user {
        let base = if user.config.starts_with(&user.home) { Some(user.home.as_path()) } else { user.config.parent() };
        folders.extend(base.map(|base| (base, user.config.clone())));
    }
    folders.dedup_by(|a, b| a.1 == b.1);
    folders
}
