//! TOML that people write, with errors that name the file and the line.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::trust::{self, Planted};

const SIZE_LIMIT: u64 = 1 << 20;

pub enum Found<T> {
    File(T),
    Nothing,
    /// This account may not look, so there may be a file or none.
    ClosedFolder,
    Planted(Planted),
}

/// `None` when there is no such file, or none within reach.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    Ok(if let Found::File(content) = look_for(path.parent().unwrap_or(path), path)? { Some(content) } else { None })
}

/// `base` is the folder above `path` that the user or the site chose.
pub fn look_for<T: DeserializeOwned>(base: &Path, path: &Path) -> Result<Found<T>> {
    match trust::look_below(base, path) {
        Ok(true) => {}
        Ok(false) => return Ok(Found::Nothing),
        Err(planted) => return Ok(Found::Planted(planted)),
    }
    match files::read_text(path, SIZE_LIMIT) {
        Ok(text) => parse(&text, path).map(Found::File),
        Err(error) if files::is_absent(&error) => Ok(Found::Nothing),
        Err(_) if path.symlink_metadata().is_err() => Ok(Found::ClosedFolder),
        Err(error) => Err(Error::at("read", path, error).hint("it must be a readable TOML file, saved as UTF-8")),
    }
}

fn parse<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start.min(text.len()))];
        let index = before.iter().filter(|&&byte| byte == b'\n').count();
        let line: String =
            text.lines().nth(index).unwrap_or_default().trim_ascii().chars().take(100).map(visible).collect();
        let advice = if error.message().contains("expected a string") { "; versions need quotes" } else { "" };
        Error::new(format!("{}:{}: {}", path.display(), index + 1, error.message().trim()))
            .hint(format!("the line reads `{line}`{advice}"))
    })
}

/// Text pasted from a web page brings spaces that look like plain ones, or like nothing.
pub fn visible(character: char) -> String {
    let is_plain = character.is_ascii() || character.escape_debug().len() == 1;
    if is_plain { character.into() } else { format!("<U+{:04X}>", u32::from(character)) }
}
