//! The project's own pages.

use std::fs;
use std::path::PathBuf;

pub fn path(page: &str) -> PathBuf {
    super::release::source().join(page)
}

pub fn read(page: &str) -> String {
    fs::read_to_string(path(page)).unwrap()
}

/// The page's code blocks in that language, of which there must be some.
pub fn fenced(page: &str, language: &str) -> Vec<String> {
    let text = read(page);
    let starts = text.split(&format!("```{language}\n")).skip(1).map(str::to_owned).collect::<Vec<_>>();
    assert!(!starts.is_empty(), "{page} has no {language} example");
    starts.iter().map(|rest| rest.split("```").next().unwrap().to_owned()).collect()
}
