//! The files of a stack that cannot do their job. Nothing is run, and no tree is walked.
//!
//! A part that was never installed is no damage: a stack may hold only a runtime. A file counts as missing
//! when another that is there needs it.

mod bitcode;
mod compiler;
mod file;
mod headers;
mod libraries;

use std::collections::BTreeSet;
use std::fmt;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::base::files;
use crate::stack::target::Target;
use crate::stack::{Component, Stack};
use file::Format;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Damage {
    pub component: Component,
    pub path: PathBuf,
    pub fault: Fault,
    pub need: Need,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Missing,
    /// A header is missing, or else the one that includes it is another release's.
    MissingFor(PathBuf),
    /// A name of a library is gone or leads nowhere, while the library itself is whole in the file `to`.
    LostLink {
        to: PathBuf,
    },
    /// A link that leads to `to`, where nothing is.
    Dangling {
        to: PathBuf,
    },
    Empty,
    CutShort,
    /// It is not the kind of file that its name promises.
    Garbled,
    OtherProcessor,
    NoSections,
    /// Bitcode that another LLVM wrote than the one that wrote most of its folder.
    OtherRelease {
        llvm: u32,
        usual: u32,
    },
    /// It has the contents of a file from which it should differ.
    SameAs(PathBuf),
    Unreadable,
    /// Root can read it, but its mode shuts out the users who can enter its folder.
    Private,
    NotExecutable,
    /// The program that its first line names is not there.
    NoInterpreter(String),
    OnNoexecMount,
    /// What the system said, such as "Input/output error".
    Failed(String),
}

/// Who needs the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Need {
    /// Ordinary HIP builds, or every HIP program.
    Always,
    /// Builds for one processor.
    ForTarget(String),
    Sometimes,
}

/// Each damaged file once, in the order of the components.
pub fn find(stack: &Stack) -> Vec<Damage> {
    let mut survey = Survey { stack, seen: BTreeSet::new(), found: Vec::new() };
    libraries::survey(&mut survey);
    headers::survey(&mut survey);
    compiler::survey(&mut survey);
    survey.found.sort_by_key(|damage| damage.component);
    survey.found
}

impl Damage {
    /// Whether a plain HIP program for `targets` cannot be built or run from this stack's own files.
    pub fn breaks(&self, targets: &[Target]) -> bool {
        match &self.need {
            Need::Always => self.fault != Fault::Private,
            Need::ForTarget(processor) => targets.iter().any(|target| target.processor() == processor),
            Need::Sometimes => false,
        }
    }

    /// The damaged file, and what it is or should be a link to.
    pub fn files(&self) -> Vec<&Path> {
        match &self.fault {
            Fault::LostLink { to } | Fault::Dangling { to } => vec![&self.path, to],
            _ => vec![&self.path],
        }
    }

    /// `other` as a link in the damaged file's folder would spell it.
    pub fn nearby<'p>(&self, other: &'p Path) -> &'p Path {
        self.path.parent().and_then(|folder| other.strip_prefix(folder).ok()).unwrap_or(other)
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.path.display())?;
        match &self.fault {
            Fault::Missing => f.write_str("is missing"),
            Fault::MissingFor(includer) => {
                write!(f, "is missing, though {} includes it", self.nearby(includer).display())
            }
            Fault::LostLink { to } => write!(f, "is missing as a link to {}", self.nearby(to).display()),
            Fault::Dangling { to } => write!(f, "is a dangling link to the missing {}", self.nearby(to).display()),
            Fault::Empty => f.write_str("is empty"),
            Fault::CutShort => f.write_str("is cut short"),
            Fault::Garbled => f.write_str("holds something other than it should"),
            Fault::OtherProcessor => f.write_str("is built for another processor than x86-64"),
            Fault::NoSections => f.write_str("is stripped of its sections, so nothing can be linked with it"),
            Fault::OtherRelease { llvm, usual } => {
                write!(f, "is another release's: LLVM {llvm} wrote it, and LLVM {usual} the files beside it")
            }
            Fault::SameAs(twin) => write!(f, "is the same as {}", self.nearby(twin).display()),
            Fault::Unreadable => f.write_str("is unreadable"),
            Fault::Private => f.write_str("is unreadable to all but its owner"),
            Fault::NotExecutable => f.write_str("is not executable"),
            Fault::NoInterpreter(program) => write!(f, "starts with {program:?}, and there is no such program"),
            Fault::OnNoexecMount => f.write_str("is not executable, since its file system is mounted with noexec"),
            Fault::Failed(cause) => write!(f, "is unreadable: {cause}"),
        }
    }
}

struct Survey<'a> {
    stack: &'a Stack,
    /// Real paths, so that a file with several names is examined once.
    seen: BTreeSet<PathBuf>,
    found: Vec<Damage>,
}

/// What a file is, and who needs it.
#[derive(Clone)]
struct Role {
    component: Component,
    format: Format,
    need: Need,
}

impl Role {
    fn always(component: Component, format: Format) -> Self {
        Self { component, format, need: Need::Always }
    }

    fn sometimes(component: Component, format: Format) -> Self {
        Self { component, format, need: Need::Sometimes }
    }
}

impl Survey<'_> {
    /// Examines a file that has to be there, and the libraries beside it that it loads.
    /// Returns what it holds, if it is sound and had not been seen.
    fn require(&mut self, path: &Path, role: &Role) -> Option<file::Content> {
        let real = file::end_of_links(path);
        if !self.seen.insert(real.clone()) {
            return None;
        }
        match file::examine(&real, role.format) {
            Ok(content) => {
                if let Some(folder) = self.private_folder_above(&real) {
                    self.report(&folder, Fault::Private, role);
                }
                if let file::Content::Elf(elf) = &content {
                    libraries::survey_needed(self, &real, elf, role);
                }
                return Some(content);
            }
            Err(Fault::Missing) if path.is_symlink() => self.report(path, Fault::Dangling { to: real }, role),
            Err(fault) if path.is_symlink() => self.report(&real, fault, role),
            Err(fault) => self.report(path, fault, role),
        }
        None
    }

    /// Root enters every folder, so an upgrade under a strict umask would go unnoticed. Each is looked at once.
    fn private_folder_above(&mut self, file: &Path) -> Option<PathBuf> {
        let mode = |folder: &Path| folder.metadata().map_or(0o777, |found| found.mode());
        let root = &self.stack.root;
        let folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(root) && folder != root);
        let mut new = folders.take_while(|folder| self.seen.insert(folder.to_path_buf()));
        let closed = new.find(|folder| mode(folder) & 0o011 == 0)?;
        (rustix::process::geteuid().is_root() && mode(root) & 0o001 != 0).then(|| closed.to_owned())
    }

    /// As [`Self::require`], for a file that not every release has.
    fn examine(&mut self, path: &Path, role: &Role) -> Option<file::Content> {
        if is_there(path) { self.require(path, role) } else { None }
    }

    fn report(&mut self, path: &Path, fault: Fault, role: &Role) {
        if self.found.iter().all(|damage| damage.path != path) {
            self.found.push(Damage {
                component: role.component,
                path: path.to_owned(),
                fault,
                need: role.need.clone(),
            });
        }
    }

    /// The folders that may hold the remains of a component that discovery did not find.
    fn usual_dirs(&mut self, role: &Role, relative: &[&str]) -> Vec<PathBuf> {
        let mut dirs = Vec::new();
        for prefix in &self.stack.prefixes {
            for dir in relative.iter().map(|dir| prefix.path.join(dir)).filter(|dir| !prefix.rules_out(dir)) {
                match files::entries(&dir) {
                    Ok(_) => dirs.push(dir),
                    Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                        let closed = dir.ancestors().find(|folder| is_there(folder)).unwrap_or(&dir);
                        self.report(closed, Fault::Unreadable, role);
                    }
                    Err(_) => {}
                }
            }
        }
        dirs
    }
}

/// A dangling link is there too.
fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// The file that discovery found, or else where it should be: in a folder with a link of its `name`, or with `kin`.
fn place_or_remains(survey: &mut Survey, role: &Role, dirs: &[&str], name: &str, kin: &[&str]) -> Option<PathBuf> {
    if let Some(place) = survey.stack.place(role.component) {
        return Some(place.path.clone());
    }
    let has_remains = |dir: &Path| kin.iter().chain([&name]).any(|file| is_there(&dir.join(file)));
    survey.usual_dirs(role, dirs).into_iter().find(|dir| has_remains(dir)).map(|dir| dir.join(name))
}
