//! The patterns by which tables name files.

use std::path::{Path, PathBuf};

use crate::base::files;

/// What exists of `pattern` below `folder`. A part that ends in `*` stands for every name that starts so.
pub fn matching(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut found = vec![folder.to_owned()];
    for part in pattern.split_terminator('/') {
        if part.ends_with('*') {
            found = found.iter().flat_map(|folder| files::children(folder)).collect();
            found.retain(|path| path.file_name().is_some_and(|name| fits(&name.to_string_lossy(), part)));
        } else {
            found = found.iter().map(|folder| folder.join(part)).filter(|path| path.exists()).collect();
        }
    }
    found
}

pub fn fits(name: &str, pattern: &str) -> bool {
    pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start))
}
