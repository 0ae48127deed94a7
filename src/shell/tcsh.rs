//! tcsh.

use std::ffi::OsStr;

use super::{Syntax, single_quoted};
use crate::base::env::VarName;
use crate::base::error::{Error, Result};

pub struct Tcsh;

impl Syntax for Tcsh {
    fn set(&self, name: &VarName, value: &OsStr) -> Result<Vec<u8>> {
        Ok([format!("setenv {name} ").into_bytes(), quote(name.as_str(), value)?].concat())
    }

    fn set_saved_path(&self, path: &OsStr) -> Result<Vec<u8>> {
        Ok([b"if ($?_OLD_VIRTUAL_PATH) set _OLD_VIRTUAL_PATH = ", &quote("PATH", path)?[..]].concat())
    }

    fn unset(&self, name: &VarName) -> String {
        format!("unsetenv {name}")
    }
}

pub fn quote(what: &str, value: &OsStr) -> Result<Vec<u8>> {
    if value.as_encoded_bytes().contains(&b'\n') {
        return Err(Error::new(format!("tcsh cannot evaluate the newline in {what}"))
            .hint("remove it, or use `rocmenv exec` to run one command"));
    }
    Ok(single_quoted(value, |byte| match byte {
        b'\'' => Some(r"'\''"),
        b'\\' => Some(r"'\\'"),
        b'!' => Some(r"'\!'"),
        _ => None,
    }))
}
