//! `--prebuilt`: a folder of programs that passed inspection, which any number of nodes may share.
//!
//! A build is one file that appears in one step and never changes, so there is nothing to lock.

use std::cmp::Reverse;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{self, Path, PathBuf};

use tempfile::NamedTempFile;

use super::build::Program;
use super::setup::Setup;
use super::{inspect, workdir};
use crate::activation;
use crate::base::error::{Error, Result};
use crate::base::trust::{self, Planted};
use crate::base::{digest, files};
use crate::checks::Finding;
use crate::stack::target::Target;
use crate::stack::{Component, Stack};

const SIZE_LIMIT: u64 = 64 << 20;
/// A stored build ends with a digest of the rest, which the loader passes over.
const DIGEST_LENGTH: usize = 16;
const MOST_EARLIER_BUILDS: usize = 8;
/// What hipcc and clang start, from their own folders.
const HIPCC_PARTS: [&str; 2] = ["hipcc.bin", "hipcc.pl"];
const CLANG_TOOLS: [&str; 6] =
    ["llvm-offload-binary", "lld", "ld.lld", "clang-offload-bundler", "clang-linker-wrapper", "llvm-link"];

pub struct Prebuilt<'a> {
    pub folder: &'a Path,
    pub setup: &'a Setup<'a>,
    pub options: &'a activation::Options,
}

impl Prebuilt<'_> {
    /// Copies the build into the work directory, and says whether there was one. A damaged one counts as none.
    pub fn fetch(&self, program: &Program) -> bool {
        self.copy(&self.path(program), program)
    }

    /// As [`Self::fetch`], for the newest build that an earlier compiler or rocmenv made for this release and these
    /// targets. It tests a node as well as a new one would.
    pub fn fetch_earlier(&self, program: &Program) -> bool {
        let start = self.name_without_digest(program);
        let is_one = |path: &PathBuf| {
            path.file_name().and_then(|name| name.to_str()?.strip_prefix(&start)).is_some_and(digest::is_one)
        };
        let mut builds = Vec::from_iter(files::children(self.folder).into_iter().filter(is_one));
        builds.sort_by_cached_key(|build| Reverse(build.metadata().map_or(0, |file| file.mtime())));
        // Its run path may name another stack of the same release.
        let loads_this_stack = || {
            let findings = inspect::libraries(self.setup, &self.setup.dir.join(program.name));
            findings.is_ok_and(|findings| !findings.iter().any(Finding::is_error))
        };
        builds.iter().take(MOST_EARLIER_BUILDS).any(|build| self.copy(build, program) && loads_this_stack())
    }

    fn copy(&self, stored: &Path, program: &Program) -> bool {
        let copy = self.setup.dir.join(program.name);
        let write =
            |bytes| fs::write(&copy, bytes).and_then(|()| fs::set_permissions(&copy, Permissions::from_mode(0o755)));
        self.refuse_a_strangers(stored).is_ok()
            && whole(stored).is_some_and(|bytes| write(bytes).is_ok())
            && inspect::targets(&copy, program.targets).is_ok()
    }

    /// Makes the folder, so that one that cannot be used is named before anything is built.
    pub fn prepare(&self, program: &Program) -> Result<()> {
        self.refuse_a_strangers(&self.path(program))?;
        let made = make_folder_for_all(self.folder).and_then(|()| self.temporary_file());
        made.map(drop).map_err(|cause| self.cannot_store(program, &cause))
    }

    pub fn store(&self, program: &Program) -> Result<()> {
        self.write(program).map_err(|cause| self.cannot_store(program, &cause))
    }

    fn cannot_store(&self, program: &Program, cause: &io::Error) -> Error {
        let stored = self.path(program);
        if files::open(&stored).is_ok() {
            let message =
                format!("the build {} is damaged, and cannot be replaced: {}", stored.display(), cause.kind());
            return Error::new(message).hint("run this once as a user who may write to that folder");
        }
        Error::at("keep the build in", self.folder, cause.kind())
            .hint("run this once as a user who may write there; a change to the compiler, the bitcode or rocmenv calls for a new build")
    }

    fn temporary_file(&self) -> io::Result<NamedTempFile> {
        tempfile::Builder::new().prefix(".rocmenv-").tempfile_in(self.folder)
    }

    fn write(&self, program: &Program) -> io::Result<()> {
        let bytes = files::read(&self.setup.dir.join(program.name), SIZE_LIMIT)?;
        let mut file = self.temporary_file()?;
        file.write_all(&bytes)?;
        file.write_all(digest::of(&bytes).as_bytes())?;
        file.as_file().set_permissions(Permissions::from_mode(0o755))?;
        // Of several nodes the first wins: on NFS, replacing a file breaks those that are reading it.
        let stored = self.path(program);
        if whole(&stored).is_none() {
            file.persist(stored)?;
        }
        Ok(())
    }

    /// Named after all that makes one build differ from another.
    fn path(&self, program: &Program) -> PathBuf {
        let stack = self.setup.stack();
        let targets = Target::join(program.targets, "_");
        let options = self.options.anchored();
        let gcc = options.gcc.as_ref().or(self.setup.settings.gcc.as_ref());
        let mut identity =
            format!("{} {} {targets} {gcc:?} {:?}", stack.hash, stack.version, options.profiles).into_bytes();
        identity.extend(stack.root.as_os_str().as_bytes());
        for file in toolchain_files(stack).iter().filter_map(|file| file.metadata().ok()) {
            // Inodes, and fractions of a second, may differ between the nodes that share a stack.
            identity.extend(format!(" {} {}", file.len(), file.mtime()).bytes());
        }
        identity.extend(workdir::SOURCES.iter().flat_map(|(_, text)| text.bytes()));
        self.folder.join(self.name_without_digest(program) + &digest::of(&identity))
    }

    fn name_without_digest(&self, program: &Program) -> String {
        format!("selftest-{}-{:.100}-", self.setup.stack().version, Target::join(program.targets, "_"))
    }

    /// Health checks run as root, and in a folder such as /tmp anyone could have left a file or folder of that name.
    fn refuse_a_strangers(&self, stored: &Path) -> Result<()> {
        let hint = "give --prebuilt a folder that only its keepers may write to";
        let distrust = |planted: Planted| Error::at("trust", &planted.path, planted.reason()).hint(hint);
        let stored = path::absolute(stored).map_err(|cause| Error::at("read", stored, cause))?;
        trust::look_below(Path::new("/"), &stored).map(drop).map_err(distrust)
    }
}

/// The compiler's programs and shared libraries, and the bitcode. Not all of them need exist.
fn toolchain_files(stack: &Stack) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for (component, beside) in [(Component::Hipcc, HIPCC_PARTS.as_slice()), (Component::Clang, CLANG_TOOLS.as_slice())]
    {
        let Some(place) = stack.place(component) else { continue };
        paths.push(place.path.clone());
        paths.extend(beside.iter().map(|name| place.dir.join(name)));
    }
    if let Some(clang) = stack.place(Component::Clang) {
        paths.extend(files::children(&clang.prefix.join("lib")).into_iter().filter(|path| is_llvm_library(path)));
    }
    if let Some(bitcode) = stack.place(Component::Bitcode) {
        paths.extend(files::children(&bitcode.dir).into_iter().filter(|path| path.extension() == Some("bc".as_ref())));
    }
    paths.sort();
    paths
}

fn is_llvm_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    (name.starts_with("libLLVM") || name.starts_with("libclang-cpp")) && name.contains(".so")
}

/// Whatever the umask, those who may run a build must reach it. A folder that exists keeps its mode.
fn make_folder_for_all(folder: &Path) -> io::Result<()> {
    let missing: Vec<&Path> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
    fs::create_dir_all(folder)?;
    for made in missing {
        // Another user's run may have made it first, and then opens it too.
        let _ = made.metadata().and_then(|old| fs::set_permissions(made, Permissions::from_mode(old.mode() | 0o755)));
    }
    Ok(())
}

fn whole(stored: &Path) -> Option<Vec<u8>> {
    let mut bytes = files::read(stored, SIZE_LIMIT).ok()?;
    let recorded = bytes.split_off(bytes.len().checked_sub(DIGEST_LENGTH)?);
    (recorded == digest::of(&bytes).as_bytes()).then_some(bytes)
}
