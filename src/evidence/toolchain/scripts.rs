//! The text files of a stack that steer every build: hipcc's scripts, wrappers around clang, and clang's settings.

use std::path::PathBuf;

use crate::base::files;
use crate::stack::{Component, Stack};

const SIZE_LIMIT: u64 = 256 << 10;
const NAME_STARTS: [&str; 5] = ["hipcc", "hipvars", "hipconfig", "clang", "amdclang"];

/// The words of each file, without its comments.
pub struct Scripts(Vec<(PathBuf, Vec<String>)>);

impl Scripts {
    pub fn of(stack: &Stack) -> Self {
        let places = [Component::Clang, Component::Hipcc].into_iter().filter_map(|part| stack.place(part));
        let read = |file: PathBuf| {
            let name = file.file_name()?.to_str()?;
            let is_settings = name.ends_with(".cfg") && !name.contains("flang");
            if !is_settings && !NAME_STARTS.iter().any(|start| name.starts_with(start)) {
                return None;
            }
            let text = files::read_text(&file, SIZE_LIMIT).ok()?;
            let code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
            Some((file, code.flat_map(words).map(str::to_owned).collect()))
        };
        Self(places.flat_map(|place| files::children(&place.dir)).filter_map(read).collect())
    }

    /// The first file with a word that fits, and that word.
    pub fn find(&self, fits: impl Fn(&str) -> bool) -> Option<(&PathBuf, &String)> {
        self.0.iter().find_map(|(file, words)| Some((file, words.iter().find(|word| fits(word))?)))
    }
}

/// Flags and paths, out of shell, Perl or a compiler's message.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|letter: char| letter.is_whitespace() || "\"'`=,;:()".contains(letter)).filter(|word| !word.is_empty())
}
