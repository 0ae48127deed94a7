//! A program or library: its GPU code, and what it loads.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::Evidence;
use super::binary::bundle::GpuCode;
use super::binary::elf::Elf;
use super::binary::kpack::Pack;
use super::binary::library_path::LibraryPath;
use super::binary::loader::{Library, Loader, Resolution};
use super::binary::origin::BuiltBy;
use super::binary::{ReadError, symbols};
use crate::activation::catalogue::{self, Content};
use crate::activation::undo::transition::Transition;
use crate::base::env::{self, Env};
use crate::knowledge::names::{is_rocm_library, stem};
use crate::stack::Stack;

/// How many of the libraries that one process opened are examined as programs of their own.
const PLUGIN_LIMIT: usize = 8;
/// The GPU code of a larger one takes seconds to unpack.
const PLUGIN_SIZE_LIMIT: u64 = 256 << 20;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub file: PathBuf,
    pub code: GpuCode,
    /// Where its GPU code has been moved to.
    pub pack: Option<Pack>,
    pub built_by: BuiltBy,
    /// Whether `loads` is what the loader did, and not what it would do.
    pub was_run: bool,
    /// Whether it ran with other libraries of ROCm's than it would get from the environment.
    pub was_redirected: bool,
    /// What it loads in the environment as that stands.
    pub loads: Resolution,
    /// What it would load after the activation of each stack, by id. Empty unless it links to ROCm.
    pub loads_with: BTreeMap<String, Resolution>,
    /// What it asked `dlopen` for as it ran, and was not found.
    pub not_opened: Vec<Library>,
    /// For a library, those that `dlopen` would refuse because they ask for an executable stack.
    pub refused: Vec<PathBuf>,
}

impl Program {
    pub fn read(evidence: &Evidence, file: &Path) -> Result<Self, ReadError> {
        let file = PathBuf::from_iter(evidence.working_dir.join(file).components());
        let mut program = Self::with(GpuCode::read(&file)?, &file);
        let elf = match Elf::read(&program.file) {
            Ok(elf) if !elf.needed.is_empty() => elf,
            // An object file, an archive or a bare bundle loads nothing.
            Ok(_) | Err(ReadError::NotElf(_)) => return Ok(program),
            Err(error) => return Err(error),
        };
        let mut loader = Loader::under(evidence.env, evidence.working_dir);
        program.loads = loader.resolve_with_comgr(&program.file)?;
        symbols::add_missing(&program.file, &mut program.loads);
        if elf.is_library {
            program.refused = loader.refused_for_their_stack(&program.loads);
        }
        if rocm_libraries(&program.loads).next().is_some() {
            program.loads_with = under_each_stack(evidence, &program.file);
        }
        Ok(program)
    }

    /// A program as it ran, and then each library with GPU code of its own that it loaded, ROCm's aside.
    pub(super) fn as_run(evidence: &Evidence, file: PathBuf, loads: Resolution, not_opened: Vec<Library>) -> Vec<Self> {
        let with_its_code =
            |file: &Path| Self { was_run: true, ..Self::with(GpuCode::read(file).unwrap_or_default(), file) };
        let links_to_rocm =
            |file: &Path| Elf::read(file).is_ok_and(|elf| elf.needed.iter().any(|name| is_rocm_library(name)));
        let is_small = |file: &Path| file.metadata().is_ok_and(|file| file.len() < PLUGIN_SIZE_LIMIT);
        let others = loads.libraries.iter().filter(|library| !is_rocm_library(library.file_name()));
        let plugins = others.filter_map(Library::path).filter(|file| is_small(file) && links_to_rocm(file));
        let plugins = Vec::from_iter(plugins.take(PLUGIN_LIMIT).map(with_its_code));

        let mut program = Self { loads, not_opened, ..with_its_code(&file) };
        if links_to_rocm(&file) {
            program.loads_with = under_each_stack(evidence, &file);
            let expected = Loader::under(evidence.env, evidence.working_dir).resolve(&file).unwrap_or_default();
            let real = |library: &Library| library.path()?.canonicalize().ok();
            let differs = |it: &Library| program.loads.library(it.file_name()).is_some_and(|got| real(got) != real(it));
            program.was_redirected = rocm_libraries(&expected).any(differs);
        }
        [vec![program], plugins].concat()
    }

    fn with(code: GpuCode, file: &Path) -> Self {
        let built_by = BuiltBy::read(file).unwrap_or_default();
        Self { code, pack: Pack::of(file), built_by, file: file.to_owned(), ..Self::default() }
    }

    /// The copies of the HIP runtime that it loads. There should be one.
    pub fn hip_runtimes(&self) -> impl Iterator<Item = &Library> {
        let is_runtime = |library: &&Library| stem(library.file_name()) == "libamdhip64" && library.path().is_some();
        self.loads.libraries.iter().filter(is_runtime)
    }

    pub fn uses_hip(&self) -> bool {
        let is_archive_with_hip = self.built_by.compilers.iter().any(|clang| clang.member.is_some());
        !self.code.objects.is_empty() || is_archive_with_hip || rocm_libraries(&self.loads).next().is_some()
    }
}

pub fn rocm_libraries(resolution: &Resolution) -> impl Iterator<Item = &Library> {
    resolution.libraries.iter().filter(|library| is_rocm_library(library.file_name()))
}

/// Each activation starts from only as much of the environment as can steer these libraries, or time would grow
/// with stacks times entries.
fn under_each_stack(evidence: &Evidence, file: &Path) -> BTreeMap<String, Resolution> {
    let options = evidence.options_to_run(file);
    let Ok(Transition { base, .. }) = Transition::new(evidence.env) else { return BTreeMap::new() };
    let library_path = LibraryPath::new(base.get("LD_LIBRARY_PATH"), evidence.working_dir);
    let is_a_list = |name: &OsStr| {
        name.to_str().and_then(catalogue::find).is_some_and(|entry| matches!(entry.content, Content::Paths { .. }))
    };
    let mut start = Env::from_iter(base.iter().filter(|(name, _)| *name == "LD_PRELOAD" || !is_a_list(name)));
    let mut names = BTreeSet::<String>::new();
    let mut under = |stack: &Stack| loop {
        let entries = library_path.entries_for(names.iter().map(String::as_str));
        start.put("LD_LIBRARY_PATH", (!entries.is_empty()).then(|| env::join(&entries, ":")));
        let env = evidence.machine.activated(&start, stack, &options)?;
        let mut resolution = Loader::under(&env, evidence.working_dir).resolve_with_comgr(file).ok()?;
        // A library that was not known to be asked for may lie in an entry that was left out.
        names.extend(resolution.libraries.iter().map(|library| library.name.clone()));
        if library_path.entries_for(names.iter().map(String::as_str)) == entries {
            symbols::add_missing(file, &mut resolution);
            return Some((stack.id.clone(), resolution));
        }
    };
    evidence.own_then_others().filter_map(&mut under).collect()
}
