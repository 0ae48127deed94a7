//! A module tree as it is on disk.
//!
//! ```text
//! DIR/rocm/6.2.4.lua                       a module; in Tcl it has no suffix
//! DIR/rocm/.modulerc                       the default, the aliases and what is hidden
//! DIR/.rocmenv/lock
//! SKIPPED/LABEL-DIGEST/                    generated files
//! SKIPPED/unused/LABEL-DIGEST              an empty file, dated when no module was first seen to use them
//! SKIPPED/companions/rocm/6.2.4/           that module's companions
//! SKIPPED/former/                          the files that were replaced, for the shells that loaded them
//! SKIPPED/verify/rocm                      there if the modules are published with --verify
//! SKIPPED/settings/rocm                    names the file that ROCMENV_CONFIG gave them
//! ```
//!
//! SKIPPED is `DIR/.rocmenv/__skipped/.sos`. Up to 0.2.0 it was `DIR/.rocmenv`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, thread};

use rustix::fs::FlockOperation;
use rustix::io::Errno;

use super::access::{self, Access};
use super::stamp::{Identity, Ownership};
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::settings::is_plain_word;

const SIZE_LIMIT: u64 = 4 << 20;
/// Both module systems walk all of a tree, through dot folders and links. Lmod skips names that start with `__`, and
/// Environment Modules those of version control systems, of which this is the one that sites are least likely to use.
const SKIPPED: &str = "__skipped/.sos";
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Tree {
    /// A real path, so that modules have the same bytes however it was spelled.
    pub root: PathBuf,
    pub(super) modules_dir: PathBuf,
    /// `.rocmenv`.
    pub(super) own_dir: PathBuf,
    /// The part of that which no module system walks.
    pub(super) support_dir: PathBuf,
    pub(super) former_dir: PathBuf,
    pub(super) verify_mark: PathBuf,
    pub(super) settings_mark: PathBuf,
    /// Holds a folder for each module.
    pub(super) companions_dir: PathBuf,
    pub(super) access: Access,
}

/// Keeps other runs out until it is dropped.
pub struct Lock {
    _file: File,
    /// Why it does not, on a file system without locks.
    pub warning: Option<String>,
}

/// Something that stands in the tree.
#[derive(Clone, Debug)]
pub struct Found {
    pub text: String,
    pub ownership: Ownership,
    pub is_public: bool,
}

/// What a folder holds, by file name.
pub type Files = BTreeMap<String, Found>;

impl Tree {
    pub fn at(dir: &Path, module_name: &str) -> Result<Self> {
        let failed = |error| Error::at("use", dir, error).hint("--output takes a folder, which need not exist");
        let absolute = std::path::absolute(dir).map_err(failed)?;
        let existing = absolute.ancestors().find(|folder| folder.exists()).unwrap_or(&absolute);
        let mut root = fs::canonicalize(existing.join(".")).map_err(failed)?;
        root.extend(absolute.strip_prefix(existing).into_iter().flatten());
        let (modules_dir, own_dir) = (root.join(module_name), root.join(".rocmenv"));
        let support_dir = own_dir.join(SKIPPED);
        Ok(Self {
            access: Access::of(&root, &modules_dir),
            companions_dir: support_dir.join("companions").join(module_name),
            former_dir: support_dir.join("former"),
            verify_mark: support_dir.join("verify").join(module_name),
            settings_mark: support_dir.join("settings").join(module_name),
            root,
            modules_dir,
            own_dir,
            support_dir,
        })
    }

    /// Whether an earlier run was given `--verify`.
    pub fn remembers_verify(&self) -> bool {
        self.verify_mark.exists()
    }

    /// The modules' folder. One that cannot be listed must not pass for empty.
    pub(super) fn read(&self) -> Result<Files> {
        match fs::read_dir(&self.modules_dir) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(Error::at("list", &self.modules_dir, error).hint("it must be a folder that you may read"))
            }
            _ => Ok(files_in(&self.modules_dir)),
        }
    }

    pub fn lock(&self) -> Result<Lock> {
        access::open_new_folders_to_all();
        let path = self.own_dir.join("lock");
        let file = self.open_lock(&path).map_err(|error| {
            Error::at("write", &path, error).hint("--output must be yours, or your group's, to write")
        })?;
        let start = Instant::now();
        loop {
            match rustix::fs::flock(&file, FlockOperation::NonBlockingLockExclusive) {
                Ok(()) => break,
                Err(Errno::WOULDBLOCK) if start.elapsed() < PATIENCE => thread::sleep(Duration::from_millis(50)),
                Err(Errno::WOULDBLOCK) => {
                    return Err(Error::at("lock", &path, "another run has held it for a minute")
                        .hint("let that `rocmenv modulefile` finish, or end it"));
                }
                // Lustre has locks only when it is mounted with `flock`.
                Err(error) => {
                    let warning = format!("cannot lock {}: {error}; do not run two at once", path.display());
                    return Ok(Lock { _file: file, warning: Some(warning) });
                }
            }
        }
        self.tidy(&self.own_dir, true);
        self.tidy(&self.modules_dir, false);
        Ok(Lock { _file: file, warning: None })
    }

    fn open_lock(&self, path: &Path) -> io::Result<File> {
        self.access.make_folder(&self.own_dir)?;
        match File::options().read(true).append(true).create(true).open(path) {
            Ok(file) => {
                self.access.share(path);
                Ok(file)
            }
            // Another admin's, from before the tree was shared. Only NFS needs it open for writing.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => File::open(path).map_err(|_| error),
            Err(error) => Err(error),
        }
    }

    /// Removes what a killed run was writing, and opens folders to the admins' group.
    fn tidy(&self, folder: &Path, with_subfolders: bool) {
        if access::is_unlisted(folder) {
            return;
        }
        self.access.share(folder);
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_name().to_str().is_some_and(files::is_temporary) {
                let _ = fs::remove_file(entry.path());
            } else if with_subfolders && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.tidy(&entry.path(), true);
            }
        }
    }
}

impl Found {
    /// A link is someone else's, wherever it leads.
    pub fn at(path: &Path) -> Option<Self> {
        let metadata = path.symlink_metadata().ok()?;
        let text = String::from_utf8_lossy(&files::read(path, SIZE_LIMIT).unwrap_or_default()).into_owned();
        let ownership = if metadata.is_file() { Ownership::of(&text) } else { Ownership::Foreign };
        Some(Self { text, ownership, is_public: metadata.permissions().mode() & 0o044 == 0o044 })
    }

    pub fn identity(&self) -> Option<Identity> {
        if self.ownership == Ownership::Foreign { None } else { Identity::read(&self.text) }
    }
}

/// The file that tells since when no module uses a folder of generated files.
pub(super) fn unused_mark(generated: &Path) -> PathBuf {
    generated.with_file_name("unused").join(generated.file_name().unwrap_or_default())
}

pub(super) fn files_in(folder: &Path) -> Files {
    let mut found = Files::new();
    for name in files::names(folder) {
        let Some(name) = name.to_str().filter(|name| !files::is_temporary(name)) else { continue };
        if let Some(file) = Found::at(&folder.join(name)) {
            found.insert(name.to_owned(), file);
        }
    }
    found
}

/// The second part of the name of the module in this file.
pub(super) fn module_of(file_name: &str) -> Option<&str> {
    Some(file_name.strip_suffix(".lua").unwrap_or(file_name)).filter(|name| is_plain_word(name))
}
