//! Which generated files may go. Shells and queued jobs use them long after a module has stopped to, so they are kept
//! for a time that starts when a run first sees that no module does.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::stamp::Ownership;
use super::tree::{self, Files, Found, Tree};
use super::{Update, access, editions};
use crate::activation::generated::{Content, GeneratedFolder};
use crate::base::{digest, files};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const SIZE_LIMIT: u64 = 1 << 20;

/// `modules` are the files of this run's name, as they will be.
pub fn generated_files(tree: &Tree, modules: &Files, keep_days: u32, update: &mut Update) {
    let used = names_in_use(tree, modules);
    let ours = |ownership| Found { text: String::new(), ownership, is_public: true };
    let older_companions = tree.own_dir.join("companions");
    for folder in [&tree.support_dir, &tree.own_dir].into_iter().flat_map(|base| files::children(base)) {
        if label(&folder).is_none() && folder != older_companions {
            continue;
        }
        if used.contains(&last_two_names(&folder)) || is_a_live_compiler(&folder) {
            update.in_use.insert(folder);
            continue;
        }
        let unused_for = age(&tree::unused_mark(&folder));
        if unused_for.unwrap_or_default() < DAY * keep_days {
            if unused_for.is_none() {
                update.newly_unused.push(folder);
            }
        } else if !access::is_unlisted(&folder) || access::may_change_mode(&folder) {
            let ownership = if is_intact(&folder) { Ownership::Ours } else { Ownership::Edited };
            update.remove(folder, &ours(ownership));
        }
    }
    for former in files::children(&tree.former_dir) {
        let is_renewed = update.former.iter().any(|(path, _)| *path == former);
        if !is_renewed && age(&former).is_some_and(|age| age >= DAY * keep_days) {
            update.remove(former, &ours(Ownership::Ours));
        }
    }
    if !update.newly_unused.is_empty() {
        update.warnings.push(format!(
            "generated files in {} that no module uses now are kept for running and queued jobs; \
             --prune removes them after {keep_days} days",
            tree.own_dir.display()
        ));
    }
}

/// Generated folders that were stored where module systems walk, and have a link to a folder such as LLVM's. Running
/// jobs need their paths, so they lose the right to be listed instead.
pub fn hide_older_links(tree: &Tree, update: &mut Update) {
    for folder in files::children(&tree.own_dir) {
        if label(&folder).is_none() || access::is_unlisted(&folder) || update.removes(&folder) {
            continue;
        }
        if !entries_below(&folder, Path::new("")).iter().any(|(_, content)| matches!(content, Content::Link(_))) {
            continue;
        }
        if access::may_change_mode(&folder) {
            update.to_unlist.push(folder);
        } else {
            update.warnings.push(format!("module systems walk {} until its owner publishes once", folder.display()));
        }
    }
}

/// CMake records such a stand-in for clang in build folders, which should work for as long as the stack is there.
fn is_a_live_compiler(folder: &Path) -> bool {
    matches!(label(folder), Some("hipcxx" | "clang")) && folder.join("lib").exists()
}

fn label(folder: &Path) -> Option<&str> {
    let (label, end) = folder.file_name()?.to_str()?.rsplit_once('-')?;
    if digest::is_one(end) { Some(label) } else { None }
}

/// A generated folder is named after what it holds, and a companion has a stamp.
fn is_intact(folder: &Path) -> bool {
    let entries = entries_below(folder, Path::new(""));
    let is_stamped = |content: &Content| Ownership::of(&String::from_utf8_lossy(content.bytes())) == Ownership::Ours;
    match label(folder) {
        Some(label) => entries.is_empty() || folder.ends_with(GeneratedFolder::new(Path::new(""), label, entries).path),
        None => entries.iter().all(|(_, content)| is_stamped(content)),
    }
}

fn last_two_names(path: &Path) -> (String, String) {
    let mut names = path.iter().rev().map(|name| name.to_string_lossy().into_owned());
    let (name, parent) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
    (parent, name)
}

/// Each two names that follow each other in a path of some module. Modules of another name may share the tree, and so
/// its generated files.
fn names_in_use(tree: &Tree, modules: &Files) -> HashSet<(String, String)> {
    let mut pairs = HashSet::new();
    let mut add = |files: &Files| {
        for line in files.values().flat_map(|file| file.text.lines()) {
            if editions::is_for_collections(line) {
                continue;
            }
            let Some((_, below)) = line.split_once("/.rocmenv/") else { continue };
            let names =
                [".rocmenv"].into_iter().chain(below.split(|c: char| !c.is_alphanumeric() && !".-".contains(c)));
            let names = Vec::from_iter(names);
            pairs.extend(names.windows(2).map(|pair| (pair[0].to_owned(), pair[1].to_owned())));
        }
    };
    add(modules);
    for folder in files::children(&tree.root) {
        if folder != tree.modules_dir && folder != tree.own_dir {
            add(&tree::files_in(&folder));
        }
    }
    pairs
}

/// A date in the future counts as now.
fn age(path: &Path) -> Option<Duration> {
    Some(path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

fn entries_below(folder: &Path, within: &Path) -> Vec<(PathBuf, Content)> {
    let mut entries = Vec::new();
    for name in files::names(&folder.join(within)) {
        let name = within.join(name);
        let path = folder.join(&name);
        match fs::read_link(&path) {
            Ok(target) => entries.push((name, Content::Link(target))),
            Err(_) if path.is_dir() => entries.extend(entries_below(folder, &name)),
            Err(_) => entries.push((name, Content::Text(files::read(&path, SIZE_LIMIT).unwrap_or_default()))),
        }
    }
    entries
}
