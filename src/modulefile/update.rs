//! The steps from a tree as it is to the tree as it should be, to be taken or only shown.

use std::collections::{BTreeSet, HashSet};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use similar::TextDiff;

use super::access;
use super::stamp::Ownership;
use super::tree::{self, Found, Tree};
use crate::activation::generated::{Content, GeneratedFolder};
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::text;

#[derive(Default)]
pub struct Update {
    /// In an order that may be cut short anywhere: nothing refers to what is not yet written.
    pub(super) changes: Vec<Change>,
    pub(super) may_overwrite: bool,
    /// The generated folders that this run's modules use.
    pub(super) in_use: HashSet<PathBuf>,
    /// Those that no module uses, and whose time starts now. Like the above, they are no difference.
    pub(super) newly_unused: Vec<PathBuf>,
    /// Folders that must stay where they are, and that lead a module system's walk into a stack.
    pub(super) to_unlist: Vec<PathBuf>,
    /// Copies of the modules that are replaced, by where they go.
    pub(super) former: Vec<(PathBuf, String)>,
    pub warnings: Vec<String>,
    /// What cannot be done. The rest still is.
    pub problems: Vec<Error>,
}

pub(super) struct Change {
    path: PathBuf,
    old: Option<String>,
    /// `None` removes it.
    new: Option<Content>,
    /// It is shown, and not made.
    is_refused: bool,
}

impl Update {
    /// Returns whether the file will hold `text`.
    pub(super) fn write(&mut self, path: PathBuf, found: Option<&Found>, text: &str) -> bool {
        found.is_some_and(|found| found.text == text && found.is_public)
            || self.push(path, found, Some(Content::Text(text.into())))
    }

    /// Returns whether it will be gone.
    pub(super) fn remove(&mut self, path: PathBuf, found: &Found) -> bool {
        self.push(path, Some(found), None)
    }

    pub(super) fn generate(&mut self, folder: &GeneratedFolder) {
        if !self.in_use.insert(folder.path.clone()) {
            return;
        }
        for (name, content) in &folder.entries {
            let path = folder.path.join(name);
            let is_intact = content.is_at(&path);
            let ownership = if is_intact { Ownership::Ours } else { Ownership::Edited };
            let found = Found::at(&path).map(|found| Found { ownership, ..found });
            if !(is_intact && found.as_ref().is_some_and(|found| found.is_public)) {
                self.push(path, found.as_ref(), Some(content.clone()));
            }
        }
    }

    pub(super) fn removes(&self, path: &Path) -> bool {
        self.changes.iter().any(|change| change.new.is_none() && !change.is_refused && change.path == path)
    }

    pub(super) fn may_change(&self, found: &Found) -> bool {
        self.may_overwrite || found.ownership == Ownership::Ours
    }

    fn push(&mut self, path: PathBuf, found: Option<&Found>, new: Option<Content>) -> bool {
        let objection = if self.may_overwrite { None } else { found.and_then(|found| found.ownership.objection()) };
        if let Some(objection) = objection {
            let verb = if new.is_some() { "replace" } else { "remove" };
            self.problems.push(Error::at(verb, &path, objection).hint(
                "--check shows the difference and --force overrides; lines of your own go into [modules] in the settings",
            ));
        }
        let old = found.map(|found| found.text.clone());
        self.changes.push(Change { path, old, new, is_refused: objection.is_some() });
        objection.is_none()
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.to_unlist.is_empty()
    }

    pub fn difference(&self) -> String {
        // A generated folder may hold a hundred links, which would bury the modules' own changes.
        let is_new_link = |change: &&Change| change.old.is_none() && matches!(change.new, Some(Content::Link(_)));
        let (links, others): (Vec<_>, Vec<_>) = self.changes.iter().partition(is_new_link);
        let folders: BTreeSet<_> = links.iter().filter_map(|link| link.path.parent()).collect();
        let summary = folders.iter().map(|folder| text::plain(format!("{} lacks its links\n", folder.display())));
        let walked = self.to_unlist.iter().map(|dir| text::plain(format!("module systems walk {}\n", dir.display())));
        summary.chain(walked).chain(others.into_iter().map(Change::difference)).collect()
    }

    /// Tells `report` of each change as it is made, and stops at the first that fails.
    pub fn apply(&self, tree: &Tree, mut report: impl FnMut(&str, &Path) -> Result<()>) -> Result<()> {
        for folder in &self.in_use {
            forget_mark(folder)?;
        }
        for folder in &self.to_unlist {
            access::set_listed(folder, false).map_err(|error| failure("hide", folder, &error))?;
            report("hid", folder)?;
        }
        for (path, text) in &self.former {
            write(tree, path, &Content::Text(text.clone().into())).map_err(|error| failure("write", path, &error))?;
        }
        let mut last_shown = None;
        for change in self.changes.iter().filter(|change| !change.is_refused) {
            let path = &change.path;
            match &change.new {
                Some(content) => write(tree, path, content).map_err(|error| failure("write", path, &error))?,
                None => remove(tree, path)?,
            }
            // A generated folder may hold a hundred links, so it is named once.
            let shown = path.ancestors().find(|folder| self.in_use.contains(*folder)).unwrap_or(path);
            if last_shown.replace(shown) != Some(shown) {
                report(if change.new.is_some() { "wrote" } else { "removed" }, shown)?;
            }
        }
        for mark in self.newly_unused.iter().map(|folder| tree::unused_mark(folder)) {
            write(tree, &mark, &Content::Text(Vec::new())).map_err(|error| failure("write", &mark, &error))?;
        }
        Ok(())
    }
}

impl Change {
    fn difference(&self) -> String {
        let new = self.new.as_ref().map(|content| match content {
            Content::Link(target) => format!("a link to {}\n", target.display()),
            file => String::from_utf8_lossy(file.bytes()).into_owned(),
        });
        let path = self.path.to_string_lossy();
        if new == self.old {
            return text::plain(format!("{path} is not readable by all\n"));
        }
        let label = |text: &Option<String>| if text.is_some() { &*path } else { "/dev/null" };
        let lines = TextDiff::from_lines(self.old.as_deref().unwrap_or_default(), new.as_deref().unwrap_or_default());
        text::plain(format!("--- {}\n+++ {}\n{}", label(&self.old), label(&new), lines.unified_diff()))
    }
}

fn write(tree: &Tree, path: &Path, content: &Content) -> io::Result<()> {
    tree.access.make_folder(path.parent().unwrap_or(path))?;
    match content {
        Content::Text(bytes) => files::write_atomically(path, bytes),
        Content::Program(bytes) => files::write_program(path, bytes),
        Content::Link(target) => delete(path).and_then(|()| symlink(target, path)),
    }
}

fn remove(tree: &Tree, path: &Path) -> Result<()> {
    let opened = if path.is_dir() && access::is_unlisted(path) { access::set_listed(path, true) } else { Ok(()) };
    opened.and_then(|()| delete(path)).map_err(|error| failure("remove", path, &error))?;
    match path.parent() {
        Some(folder) if folder == tree.support_dir || folder == tree.own_dir => forget_mark(path)?,
        // It goes with the last companion in it.
        Some(folder) if folder.starts_with(&tree.companions_dir) => drop(fs::remove_dir(folder)),
        _ => {}
    }
    Ok(())
}

fn forget_mark(generated: &Path) -> Result<()> {
    let mark = tree::unused_mark(generated);
    delete(&mark).map_err(|error| failure("remove", &mark, &error))
}

/// Whatever is there, if anything.
fn delete(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

fn failure(verb: &str, path: &Path, error: &io::Error) -> Error {
    Error::at(verb, path, error).hint(if error.kind() == io::ErrorKind::PermissionDenied {
        "if your group may write the tree's top, a run by the folder's owner opens it to you; every module is still whole"
    } else {
        "mend that and run again; every module is still whole"
    })
}
