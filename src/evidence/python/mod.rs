//! The shell's Python environment: what its frameworks were built for, and which runtime they will load.
//! Python is not started.

mod environment;
mod platform;

use std::path::{Path, PathBuf};

pub use environment::Distribution;
pub use platform::Platform;

use super::Evidence;
use super::binary::bundle::first_targets;
use super::binary::kpack::Pack;
use super::binary::loader::{Loader, Outcome, Resolution};
use super::binary::symbols;
use super::gpu::tables::Tables;
use super::pattern::{fits, matching};
use super::stack::libraries::Library;
use crate::base::files;
use crate::knowledge::frameworks::{FRAMEWORKS, Framework};
use crate::knowledge::names::is_in_wheel;
use crate::stack::target::Target;
use crate::stack::{Component, SYSTEM};

#[derive(Clone, Debug, Default)]
pub struct Python {
    pub prefix: PathBuf,
    /// In the order in which Python would find them.
    pub distributions: Vec<Distribution>,
    pub packages: Vec<Package>,
    /// What the interpreter would load by opening the stack's HIP runtime. Its own RPATH counts for that.
    pub opening_hip: Resolution,
}

/// A framework as it is installed.
#[derive(Clone, Debug)]
pub struct Package {
    pub framework: &'static Framework,
    /// Those that it would be imported from, the most telling first. Never empty.
    pub distributions: Vec<Distribution>,
    pub platform: Platform,
    /// A copy that this one hides, later on Python's path.
    pub hides: Option<PathBuf>,
    /// Those of its own GPU code.
    pub targets: Vec<Target>,
    /// The rocBLAS and its kin that it would load out of wheels.
    pub bundled: Vec<Library>,
    /// What importing it loads, if it was built for ROCm.
    pub loads: Resolution,
    /// What each of its other modules loads, if that fails.
    pub broken_extensions: Vec<Resolution>,
    /// Where its GPU code has been moved to.
    pub pack: Option<Pack>,
    /// The HIP runtime that it would use.
    pub runtime: Option<PathBuf>,
    /// The libraries that this glibc would refuse to open, because they ask for an executable stack.
    pub refused: Vec<PathBuf>,
}

impl Python {
    pub fn gather(evidence: &Evidence) -> Option<Self> {
        let python = environment::find(evidence)?;
        let (sites, prefix) = (environment::sites(evidence, &python), python.prefix);
        let interpreter =
            ["bin/python3", "bin/python"].map(|name| prefix.join(name)).into_iter().find(|file| file.exists());
        let interpreter = interpreter.as_deref();
        let distributions = Vec::from_iter(sites.iter().flat_map(|site| environment::distributions(site)));
        let mut importer =
            Importer { evidence, interpreter, loader: Loader::under(evidence.env, evidence.working_dir) };
        let packages =
            FRAMEWORKS.iter().filter_map(|framework| Package::find(framework, &distributions, &mut importer));
        let packages = packages.collect();
        let hip = evidence.stack.and_then(|stack| stack.place(Component::HipRuntime));
        let opening_hip = if prefix == Path::new(SYSTEM) { None } else { hip.map(|hip| importer.open(&hip.path)) };
        Some(Self { prefix, distributions, packages, opening_hip: opening_hip.unwrap_or_default() })
    }

    /// The frameworks that the log or the run shows in use, with those that are built on them. If it shows none, all.
    pub fn in_question(&self, evidence: &Evidence) -> Vec<&Package> {
        let of_run = evidence.run.iter().flat_map(|run| &run.packages);
        let folders = Vec::from_iter(evidence.log.iter().flat_map(|log| &log.packages).chain(of_run));
        let is_seen = |package: &&Package| folders.iter().any(|folder| folder.starts_with(&package.framework.name));
        let base = |package: &Package| package.framework.with.as_ref().unwrap_or(&package.framework.name);
        let bases = Vec::from_iter(self.packages.iter().filter(is_seen).map(base));
        self.packages.iter().filter(|package| bases.is_empty() || bases.contains(&base(package))).collect()
    }

    pub fn package(&self, name: &str) -> Option<&Package> {
        self.packages.iter().find(|package| package.framework.name == name)
    }

    pub fn distribution(&self, name: &str) -> Option<&Distribution> {
        self.distributions.iter().find(|distribution| distribution.name == name)
    }
}

impl Package {
    fn find(framework: &'static Framework, all: &[Distribution], importer: &mut Importer) -> Option<Self> {
        let rank = |distribution: &Distribution| framework.dists.iter().position(|name| fits(&distribution.name, name));
        let own = Vec::from_iter(all.iter().filter(|distribution| rank(distribution).is_some()));
        let site = &own.first()?.site;
        let hides = own.iter().find(|other| other.site != *site).map(|other| other.site.clone());
        let mut distributions = Vec::from_iter(own.iter().filter(|one| one.site == *site).map(|&one| one.clone()));
        distributions.sort_by_key(rank);

        let mut libraries = framework.libraries.iter().flat_map(|pattern| matching(site, pattern));
        let library = libraries.find_map(|file| Some((importer.loader.elf(&file).ok()?, file)));
        let needed = library.as_ref().map(|(elf, _)| &elf.needed[..]).unwrap_or_default();
        let search_path = library.as_ref().and_then(|(elf, _)| elf.runpath.as_ref().or(elf.rpath.as_ref()));
        let search_path = search_path.map(|path| path.to_string_lossy()).unwrap_or_default();
        let platform = Platform::of(framework, &distributions[0], needed).with_release_in(&search_path);
        let library = if let Platform::Rocm(_) = platform { library.map(|(_, file)| file) } else { None };

        // What is compiled against another framework gets its libraries from that one's import.
        let standalone = if framework.with.is_none() { library.as_deref() } else { None };
        let loads = standalone.map(|file| importer.import(file, site)).unwrap_or_default();
        let mut broken_extensions = Vec::new();
        if standalone.is_some() && loads.would_load() {
            let files = framework.extensions.iter().flat_map(|pattern| matching(site, pattern));
            let modules = files.filter(|file| file.extension().is_some_and(|end| end == "so"));
            broken_extensions.extend(modules.map(|file| importer.import(&file, site)).filter(|it| !it.would_load()));
        }
        let pack = library.as_deref().and_then(Pack::of);
        let targets = library.as_deref().and_then(first_targets).or_else(|| Some(pack.clone()?.targets));
        let linked = loads.library("libamdhip64");
        let bundled = || framework.bundles.iter().flat_map(|pattern| matching(site, pattern)).next();
        Some(Self {
            runtime: linked.and_then(|library| library.path()).map(Path::to_owned).or_else(bundled),
            bundled: importer.bundled(&loads, standalone),
            refused: importer.loader.refused_for_their_stack(&loads),
            targets: targets.unwrap_or_default(),
            pack,
            broken_extensions,
            framework,
            distributions,
            platform,
            hides,
            loads,
        })
    }

    pub fn site(&self) -> &Path {
        &self.distributions[0].site
    }

    pub fn folder(&self) -> PathBuf {
        self.site().join(&self.framework.name)
    }

    /// Such as `torch 2.9.1+rocm6.4`.
    pub fn title(&self) -> String {
        format!("{} {}", self.distributions[0].name, self.distributions[0].version)
    }
}

struct Importer<'a> {
    evidence: &'a Evidence<'a>,
    interpreter: Option<&'a Path>,
    loader: Loader,
}

impl Importer<'_> {
    /// Those that are loaded, and those beside the package's `library`, which it may open later.
    fn bundled(&self, loads: &Resolution, library: Option<&Path>) -> Vec<Library> {
        let Some(folder) = library.and_then(Path::parent) else { return Vec::new() };
        let layouts = Tables::load(self.evidence.settings).unwrap_or_else(|_| Tables::built_in()).libraries;
        let loaded = loads.libraries.iter().filter_map(|library| library.path()).filter(|file| is_in_wheel(file));
        let mut bundled: Vec<Library> = Vec::new();
        for file in loaded.map(Path::to_owned).chain(files::children(folder)) {
            let library = Library::at(&file, &layouts, self.evidence.env);
            bundled.extend(library.filter(|library| bundled.iter().all(|other| other.name != library.name)));
        }
        bundled
    }

    fn import(&mut self, module: &Path, site: &Path) -> Resolution {
        let mut loads = self.open(module);
        symbols::add_missing(module, &mut loads);
        // AMD's wheels open the libraries of the ROCm wheels by themselves, before anything asks the loader.
        let is_preloaded = |name: &str| !matching(site, &format!("_rocm_sdk_*/lib/{name}")).is_empty();
        loads.libraries.retain(|library| library.outcome != Outcome::Missing || !is_preloaded(&library.name));
        loads
    }

    fn open(&mut self, library: &Path) -> Resolution {
        let name = library.to_string_lossy();
        let opened = self.interpreter.and_then(|python| self.loader.dlopen(python, python, &name).ok());
        opened.map(|opened| opened.process).or_else(|| self.loader.resolve(library).ok()).unwrap_or_default()
    }
}
