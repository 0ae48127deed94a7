//! A build folder: the paths and targets that CMake has recorded, and will go on using whatever the shell says.

mod commands;
mod generated;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use commands::Commands;
pub use generated::TARGET_FOLDERS;

use crate::activation::compiler;
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::trust;

pub const CACHE: &str = "CMakeCache.txt";
pub const COMMANDS: &str = "compile_commands.json";
const CACHE_LIMIT: u64 = 8 << 20;

#[derive(Clone, Debug, Default)]
pub struct BuildFolder {
    pub dir: PathBuf,
    /// False for one that a plain `doctor` came across.
    pub was_named: bool,
    /// The cache's entries, and what CMake found out about the HIP compiler.
    pub cache: BTreeMap<String, String>,
    pub commands: Commands,
}

impl BuildFolder {
    /// `path` may also name one of the two files.
    pub fn read(path: &Path) -> Result<Self> {
        let is_file = path.ends_with(CACHE) || path.ends_with(COMMANDS);
        let dir = if is_file { path.parent().unwrap_or(path) } else { path };
        let (cache, commands) = (dir.join(CACHE), dir.join(COMMANDS));
        if !cache.exists() && !commands.exists() {
            return Err(Error::new(format!("{} holds neither {CACHE} nor {COMMANDS}", dir.display()))
                .hint("name the folder that was given to `cmake -B`; for another build, give its output to --log"));
        }
        let hint = "configure the build again";
        let unreadable = |file: &Path, cause| Error::at("read", file, cause).hint(hint);
        let mut folder = Self { dir: dir.to_owned(), was_named: true, ..Self::default() };
        if cache.exists() {
            folder.cache = read_cache(dir).map_err(|cause| unreadable(&cache, cause))?;
        }
        if commands.exists() {
            folder.commands = Commands::read(&commands).map_err(|cause| unreadable(&commands, cause))?;
        } else if generated::compiles_gpu_code_as_cxx(dir).map_err(|error| error.hint(hint))? {
            folder.commands.gpu_compilers.extend(folder.cache.get("CMAKE_CXX_COMPILER").map(PathBuf::from));
        }
        Ok(folder)
    }

    /// Those in `.` and `./build`. Only their caches are read, since the commands can take a hundred megabytes.
    pub fn nearby(working_dir: &Path) -> Vec<Self> {
        let read = |dir: PathBuf| Some(Self { cache: read_cache(&dir).ok()?, dir, ..Self::default() });
        // Another account's folder would choose the commands that are offered.
        let is_there = |dir: &PathBuf| trust::look_below(working_dir, &dir.join(CACHE)).is_ok_and(|is_there| is_there);
        [working_dir.to_owned(), working_dir.join("build")].into_iter().filter(is_there).filter_map(read).collect()
    }

    pub fn entry(&self, name: &str) -> Option<&str> {
        self.cache.get(name).map(String::as_str)
    }

    /// Whether a CMake older than this major and minor release configured it.
    pub fn is_from_before(&self, release: (u32, u32)) -> bool {
        let number = |part| self.entry(&format!("CMAKE_CACHE_{part}_VERSION"))?.parse::<u32>().ok();
        number("MAJOR").zip(number("MINOR")).is_some_and(|own| own < release)
    }
}

fn read_cache(dir: &Path) -> std::io::Result<BTreeMap<String, String>> {
    let mut cache = BTreeMap::new();
    let bytes = files::read(&dir.join(CACHE), CACHE_LIMIT)?;
    for line in String::from_utf8_lossy(&bytes).lines().filter(|line| !line.starts_with(['#', '/'])) {
        let Some((key, value)) = line.split_once('=') else { continue };
        let (name, kind) = key.split_once(':').unwrap_or((key, ""));
        if kind != "INTERNAL" || name == "CMAKE_HOME_DIRECTORY" || name.starts_with("CMAKE_CACHE_") {
            cache.insert(name.to_owned(), value.trim().to_owned());
        }
    }
    cache.retain(|name, value| !name.ends_with("_COMPILER") || files::is_within_path_limits(Path::new(value)));
    let parts = ["MAJOR", "MINOR", "PATCH"].iter().filter_map(|part| cache.get(&format!("CMAKE_CACHE_{part}_VERSION")));
    let version = Vec::from_iter(parts.cloned()).join(".");
    cache.extend(about_the_hip_compiler(&dir.join("CMakeFiles").join(version).join("CMakeHIPCompiler.cmake")));
    for (_, value) in cache.iter_mut().filter(|(name, _)| name.ends_with("_COMPILER")) {
        *value = compiler::behind(Path::new(value)).display().to_string();
    }
    Ok(cache)
}

/// The root is a real path, so it still tells after /opt/rocm has been pointed elsewhere.
fn about_the_hip_compiler(file: &Path) -> Vec<(String, String)> {
    let text = files::read_text(file, CACHE_LIMIT).unwrap_or_default();
    let settings = text.lines().filter_map(|line| line.strip_prefix("set(")?.strip_suffix("\")")?.split_once(" \""));
    let wanted = settings.filter(|(name, _)| ["CMAKE_HIP_COMPILER", "CMAKE_HIP_COMPILER_ROCM_ROOT"].contains(name));
    wanted.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}
