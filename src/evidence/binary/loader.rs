//! Where each library of a program would load from, by the rules of glibc's loader.
//!
//! Left out: the rules for set-user-ID programs, filter libraries, and the subfolders such as `tls`
//! and `haswell` that glibc searched before 2.37.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::ReadError;
use super::elf::Elf;
use super::ld_cache::LdCache;
use super::ld_so;
use super::library_path::LibraryPath;
use super::search::Disk;
pub use super::search::Source;
use crate::base::env::Env;
use crate::base::error::Error;

mod process;
use process::Process;

const RUNTIME_SIZE_LIMIT: u64 = 256 << 20;

/// All that steers the loader from outside the files.
#[derive(Clone, Debug)]
pub struct Setting {
    /// `LD_LIBRARY_PATH`.
    pub library_path: Option<OsString>,
    /// `LD_PRELOAD`.
    pub preload: Option<OsString>,
    /// What relative paths and empty entries count from.
    pub working_directory: PathBuf,
    pub cache_file: PathBuf,
    pub preload_file: PathBuf,
    /// The folders under `glibc-hwcaps` that the CPU may use, best first.
    pub hwcaps: Vec<String>,
}

impl Setting {
    /// This machine, with the given `LD_LIBRARY_PATH` and `LD_PRELOAD`.
    pub fn new(working_directory: &Path, library_path: Option<&OsStr>, preload: Option<&OsStr>) -> Self {
        Self {
            library_path: library_path.map(OsStr::to_owned),
            preload: preload.map(OsStr::to_owned),
            working_directory: working_directory.to_owned(),
            cache_file: "/etc/ld.so.cache".into(),
            preload_file: "/etc/ld.so.preload".into(),
            hwcaps: ld_so::cpu_levels(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Resolution {
    /// In the order of loading, after the interpreter. A name that one file cannot find and a later one
    /// can is here twice, and the program does not start.
    pub libraries: Vec<Library>,
    /// Those that stop the program. Weak needs, and libraries with no versions at all, only draw a warning.
    pub missing_versions: Vec<MissingVersion>,
    /// Only of ROCm's, and only once `symbols::add_missing` has looked.
    pub missing_symbols: Vec<MissingSymbol>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Library {
    /// As it was first asked for.
    pub name: String,
    /// The files that ask for it. The first one's search decided the outcome, unless it was preloaded.
    pub needed_by: Vec<PathBuf>,
    pub preloaded: bool,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// `path` is as the loader would spell it: links and `..` are still in it.
    Found {
        path: PathBuf,
        source: Source,
    },
    /// The search ends at a file that cannot be loaded, although a good one may come later.
    Unloadable {
        path: PathBuf,
        source: Source,
        error: Error,
    },
    Missing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MissingVersion {
    pub library: PathBuf,
    pub version: String,
    pub needed_by: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MissingSymbol {
    /// The one that should have it.
    pub library: PathBuf,
    pub symbol: String,
    pub needed_by: PathBuf,
}

/// The answer to a `dlopen`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opened {
    pub library: Library,
    /// The whole process afterwards, with all that the library brought in.
    pub process: Resolution,
}

impl Library {
    /// Its name, without the folders of one that was asked for by its path.
    pub fn file_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    /// The file at which the search ended, whether or not that can be loaded.
    pub fn place(&self) -> Option<(&Path, &Source)> {
        match &self.outcome {
            Outcome::Found { path, source } | Outcome::Unloadable { path, source, .. } => Some((path, source)),
            Outcome::Missing => None,
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.outcome {
            Outcome::Found { path, .. } => Some(path),
            _ => None,
        }
    }
}

impl Resolution {
    /// The first whose name starts so, found or not.
    pub fn library(&self, start: &str) -> Option<&Library> {
        self.libraries.iter().find(|library| library.file_name().starts_with(start))
    }

    pub fn at(&self, path: &Path) -> Option<&Library> {
        self.libraries.iter().find(|library| library.path() == Some(path))
    }

    /// The libraries that stop the program. The loader passes over a preload that nothing needs.
    pub fn failures(&self) -> impl Iterator<Item = &Library> {
        self.libraries.iter().filter(|library| library.path().is_none() && !library.needed_by.is_empty())
    }

    pub fn would_load(&self) -> bool {
        self.failures().next().is_none() && self.missing_versions.is_empty() && self.missing_symbols.is_empty()
    }
}

/// Remembers every file that it has seen, so make a new one after files change.
pub struct Loader {
    setting: Setting,
    library_path: LibraryPath,
    cache: LdCache,
    preloads: Vec<String>,
    disk: Disk,
}

impl Loader {
    pub fn new(setting: Setting) -> Self {
        let variable = setting.preload.as_deref().unwrap_or_default().to_string_lossy();
        let file = crate::base::files::read_start(&setting.preload_file).unwrap_or_default();
        let lines = file.lines().filter_map(|line| line.split('#').next());
        let names = variable.split([' ', ':']).chain(lines.flat_map(|line| line.split([' ', '\t', ':'])));
        let preloads = names.filter(|name| !name.is_empty()).map(str::to_owned).collect();
        let library_path = LibraryPath::new(setting.library_path.as_deref(), &setting.working_directory);
        Self { library_path, cache: LdCache::read(&setting.cache_file), preloads, disk: Disk::default(), setting }
    }

    /// The loader that a program meets when it is started in this environment.
    pub fn under(env: &Env, working_directory: &Path) -> Self {
        Self::new(Setting::new(working_directory, env.get("LD_LIBRARY_PATH"), env.get("LD_PRELOAD")))
    }

    /// What starting the program `file` would load; for a library, what it needs on its own.
    pub fn resolve(&mut self, file: &Path) -> Result<Resolution, ReadError> {
        Ok(Process::start(self, file)?.finish())
    }

    /// What `dlopen(name)` would do when the code of `caller` runs it inside `program`. They may be the same
    /// file. A caller that the program does not link to is taken to have been opened by the program.
    pub fn dlopen(&mut self, program: &Path, caller: &Path, name: &str) -> Result<Opened, ReadError> {
        let mut process = Process::start(self, program)?;
        let library = process.dlopen(caller, name)?;
        Ok(Opened { library, process: process.finish() })
    }

    /// As [`Self::resolve`], once HIP has opened comgr. If it cannot, it only says that there is no device.
    pub fn resolve_with_comgr(&mut self, file: &Path) -> Result<Resolution, ReadError> {
        let started = self.resolve(file)?;
        let is_runtime =
            |path: &&Path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("libamdhip64"));
        let runtime = started.libraries.iter().filter_map(Library::path).chain([file]).find(is_runtime);
        match runtime.and_then(|runtime| Some((runtime, comgr_named_by(runtime)?))) {
            Some((runtime, comgr)) if started.would_load() => Ok(self.dlopen(file, runtime, &comgr)?.process),
            _ => Ok(started),
        }
    }

    /// The libraries that `dlopen` would refuse because they ask for an executable stack, as it does from glibc 2.41 on.
    pub fn refused_for_their_stack(&mut self, resolution: &Resolution) -> Vec<PathBuf> {
        let files = resolution.libraries.iter().filter_map(Library::path);
        let parsed = Vec::from_iter(files.filter_map(|file| Some((file, self.elf(file).ok()?))));
        let refuses = parsed.iter().any(|(_, elf)| elf.versions_defined.iter().any(|version| version == "GLIBC_2.41"));
        parsed
            .iter()
            .filter(|(_, elf)| refuses && elf.wants_executable_stack)
            .map(|(file, _)| file.to_path_buf())
            .collect()
    }

    /// The parsed form of a file that a resolution names.
    pub fn elf(&mut self, file: &Path) -> Result<std::rc::Rc<Elf>, ReadError> {
        Ok(self.disk.file(&self.setting.working_directory.join(file)).parsed?.elf)
    }
}

/// The soname is among the runtime's strings.
fn comgr_named_by(runtime: &Path) -> Option<String> {
    const STEM: &str = "libamd_comgr.so.";
    let bytes = crate::base::files::read(runtime, RUNTIME_SIZE_LIMIT).ok()?;
    memchr::memmem::find_iter(&bytes, STEM).find_map(|start| {
        let name = std::ffi::CStr::from_bytes_until_nul(&bytes[start..]).ok()?.to_str().ok()?;
        name[STEM.len()..].parse::<u32>().is_ok().then(|| name.to_owned())
    })
}
