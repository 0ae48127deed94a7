//! Turns changes into code for a shell. All list logic stays in Rust: a shell is only ever told to
//! set a name to finished bytes, or to unset it.
//!
//! Every statement ends in `;` and there are no comments, because some ways of evaluating join lines.

pub mod apptainer;
pub mod data;
pub mod detect;
mod fish;
pub mod make;
mod posix;
mod tcsh;
pub mod wrapper;

use std::ffi::OsStr;

use clap::ValueEnum;

use crate::base::env::{Changes, VarName};
use crate::base::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
    #[value(alias = "dash", alias = "posix")]
    Sh,
    Ksh,
    #[value(alias = "csh")]
    Tcsh,
    #[value(alias = "nushell")]
    Nu,
}

/// What differs between the shells that evaluate text.
trait Syntax {
    fn set(&self, name: &VarName, value: &OsStr) -> Result<Vec<u8>>;
    fn unset(&self, name: &VarName) -> String;
    /// Changes the PATH that a virtual environment has saved, if this very shell has entered one.
    fn set_saved_path(&self, path: &OsStr) -> Result<Vec<u8>>;
    /// Follows the last statement.
    fn ending(&self) -> &'static str {
        ""
    }
}

impl Shell {
    pub fn render(self, changes: &Changes) -> Result<Vec<u8>> {
        let Some(syntax) = self.syntax() else { return data::json(changes) };
        let mut code = Vec::new();
        for (name, value) in changes {
            match value {
                Some(value) => code.extend(syntax.set(name, value)?),
                None => code.extend(syntax.unset(name).bytes()),
            }
            code.extend(b";\n");
        }
        code.extend(syntax.ending().bytes());
        Ok(code)
    }

    /// Code that makes a virtual environment's `deactivate` return to `path`. Nushell's keeps no PATH.
    pub fn render_saved_path(self, path: &OsStr) -> Result<Vec<u8>> {
        let Some(syntax) = self.syntax() else { return Ok(Vec::new()) };
        Ok([&syntax.set_saved_path(path)?[..], b";\n"].concat())
    }

    /// One change for a person to paste. `None` for a value that would not come back unchanged from a terminal.
    pub fn statement(self, name: &VarName, value: Option<&OsStr>) -> Option<String> {
        let Some(value) = value else {
            return Some(self.syntax().map_or_else(|| format!("hide-env -i {name}"), |syntax| syntax.unset(name)));
        };
        let text = value.to_str().filter(|text| !text.contains(char::is_control))?;
        match self.syntax() {
            Some(syntax) => String::from_utf8(syntax.set(name, value).ok()?).ok(),
            None => Some(format!("$env.{name} = {}", serde_json::to_string(text).ok()?)),
        }
    }

    /// A statement that fails. Evaluating nothing succeeds, and `set -e` would let a job run on.
    pub fn failure(self) -> &'static str {
        match self {
            Self::Nu => "",
            // A builtin, so that it fails in the same way with no PATH.
            Self::Tcsh => "set status = 1;\n",
            _ => "false;\n",
        }
    }

    /// How to run a command so that this shell takes its output.
    pub fn evaluation(self, command: &str) -> String {
        match self {
            Self::Fish => format!("{command} | source"),
            Self::Tcsh => format!("eval \"`{command}`\""),
            Self::Nu => format!("let rocm = ^{command} | from json; hide-env -i ...$rocm.unset; load-env $rocm.set"),
            _ => format!("eval \"$({command})\""),
        }
    }

    /// The line that sets up the wrapper, for a program that is started as `rocmenv`.
    pub fn setup(self, rocmenv: &str) -> String {
        match self {
            Self::Nu => format!("^{rocmenv} init nu | save -f ($nu.user-autoload-dirs.0 | path join rocmenv.nu)"),
            _ => self.evaluation(&format!("{rocmenv} init {}", self.name())),
        }
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Nushell has none: it cannot evaluate text, so its wrapper loads a record.
    fn syntax(self) -> Option<&'static dyn Syntax> {
        match self {
            Self::Bash | Self::Zsh | Self::Sh | Self::Ksh => Some(&posix::Posix),
            Self::Fish => Some(&fish::Fish),
            Self::Tcsh => Some(&tcsh::Tcsh),
            Self::Nu => None,
        }
    }
}

/// Single-quotes `value`, writing the bytes for which `escape` has something as it says.
fn single_quoted(value: &OsStr, escape: impl Fn(u8) -> Option<&'static str>) -> Vec<u8> {
    let mut quoted = Vec::with_capacity(value.len() + 2);
    quoted.push(b'\'');
    for &byte in value.as_encoded_bytes() {
        match escape(byte) {
            Some(escaped) => quoted.extend(escaped.bytes()),
            None => quoted.push(byte),
        }
    }
    quoted.push(b'\'');
    quoted
}
