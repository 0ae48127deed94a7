//! What a module owes to the text that it replaces.
//!
//! A module system unloads with the file as it is by then, which would leave behind whatever only the earlier text set.
//! So a module tells the shell its edition, the tree keeps each text that it replaces, and that text does the unloading.
//! These comments are a stored format:
//!
//! ```text
//! # rocmenv-edition DIGEST
//! # rocmenv-collections FOLDERS...     what saved collections know it to put on MODULEPATH; percent-encoded
//! ```

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::module::{Edition, carried};
use super::{Language, Tree, stamp};
use crate::base::error::Result;
use crate::base::{digest, files};
use crate::settings::Settings;

const EDITION: &str = "rocmenv-edition";
const COLLECTIONS: &str = "rocmenv-collections";

/// Ends the line of code that has the folders for saved collections.
pub const FOR_COLLECTIONS: &str = "Lmod is checking a saved collection";

/// With these, the modules of every release give a variable a value or entries.
const SETTERS: [&str; 8] =
    ["assign", "setenv", "pushenv", "prepend_path", "append_path", "putFirst", "prepend-path", "append-path"];

impl Edition {
    /// `file` is that of the ROCm module, for a companion too.
    pub fn new(tree: &Tree, name: &str, file: &str, digest: String) -> Result<Self> {
        Ok(Self {
            digest,
            variable: format!("__ROCMENV_EDITION_{}", name.replace(['.', '-'], "_")),
            folder: carried("the tree's folder", tree.former_dir.as_ref())? + "/",
            unmarked: unmarked(name, file),
        })
    }

    pub fn line(&self, language: Language) -> String {
        format!("{} {EDITION} {}\n", language.comment(), self.digest)
    }
}

pub fn of(text: &str) -> Option<&str> {
    stamp::words_of(text, EDITION)?.first().copied().filter(|word| digest::is_one(word))
}

pub fn unmarked(name: &str, file: &str) -> String {
    format!("{name}-{file}")
}

/// A module with no edition showed Lmod all that it put on MODULEPATH, so collections hold it to that.
pub fn collection_paths(old: &str, site_lines: &[String]) -> Vec<String> {
    if of(old).is_some() {
        let words = stamp::words_of(old, COLLECTIONS).into_iter().flatten();
        return words.map(|word| stamp::decoded(word).to_string_lossy().into_owned()).collect();
    }
    let is_rocmenvs = |line: &&str| !site_lines.iter().any(|own| own.contains(line));
    let lines = old.lines().filter(is_rocmenvs).filter(|line| variable_set_by(line) == Some("MODULEPATH"));
    lines.filter_map(|line| line.rsplit('"').nth(1)).map(str::to_owned).collect()
}

pub fn collections_line(language: Language, folders: &[String]) -> String {
    if folders.is_empty() {
        return String::new();
    }
    format!("{} {COLLECTIONS} {}\n", language.comment(), Vec::from_iter(folders.iter().map(stamp::encoded)).join(" "))
}

/// Whether a line names folders only to keep collections valid, and does not use them.
pub fn is_for_collections(line: &str) -> bool {
    line.ends_with(FOR_COLLECTIONS) || line.split(' ').nth(1) == Some(COLLECTIONS)
}

/// The variables that `old` sets, and that are neither in the `new` text nor `planned` by its profiles.
pub fn dropped_variables<'a>(old: &'a str, new: &str, planned: &[String]) -> Vec<&'a str> {
    let words = new.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let known: HashSet<&str> = words.chain(planned.iter().map(String::as_str)).chain(["MODULEPATH"]).collect();
    let set = BTreeSet::from_iter(commands(old).filter_map(variable_set_by));
    set.into_iter().filter(|name| !known.contains(name)).collect()
}

/// The variables to which `old` gives a value, and which `new` unsets. Earlier releases set others, and do not count.
pub fn emptied_variables<'a>(old: &'a str, new: &str) -> Vec<&'a str> {
    let unsets = |text: &str, name: &str| {
        [format!("assign(\"{name}\", false)"), format!("assign {name} \"\"")].iter().any(|unset| text.contains(unset))
    };
    let set = commands(old).filter_map(variable_set_by);
    set.filter(|name| of(old).is_some() && unsets(new, name) && !unsets(old, name)).collect()
}

fn commands(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split("; "))
}

/// Whether a settings file or a profile has been edited since the module was written.
pub fn is_older_than_settings(module: &Path, settings: &Settings) -> bool {
    let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    let profiles = settings.profile_dirs().flat_map(|folder| files::children(&folder));
    let edited = profiles.chain(settings.files.clone()).filter_map(|file| modified(&file)).max();
    edited > modified(module)
}

/// Reads `pushenv("NAME", ...` and `setenv NAME ...`. An indented line is a function's.
fn variable_set_by(command: &str) -> Option<&str> {
    let (command, arguments) = command.split_once(['(', ' '])?;
    let name = arguments.split([',', ' ']).next()?.trim_matches('"');
    let is_a_name =
        name.starts_with(|c: char| c.is_ascii_alphabetic()) && (arguments.starts_with('"') || name != "name");
    if SETTERS.contains(&command) && is_a_name { Some(name) } else { None }
}
