//! fish. `-g` keeps changes out of universal variables, which would outlive the shell.

use std::ffi::OsStr;

use super::{Syntax, single_quoted};
use crate::base::env::VarName;
use crate::base::error::Result;

pub struct Fish;

impl Syntax for Fish {
    fn set(&self, name: &VarName, value: &OsStr) -> Result<Vec<u8>> {
        Ok([format!("set -gx {name} ").into_bytes(), quote(value)].concat())
    }

    fn set_saved_path(&self, path: &OsStr) -> Result<Vec<u8>> {
        Ok([b"set -q _OLD_VIRTUAL_PATH; and set _OLD_VIRTUAL_PATH ", &quote(path)[..]].concat())
    }

    fn unset(&self, name: &VarName) -> String {
        format!("set -e -g {name}")
    }

    /// A successful `set` keeps the status of whatever came before.
    fn ending(&self) -> &'static str {
        "true;\n"
    }
}

pub fn quote(value: &OsStr) -> Vec<u8> {
    single_quoted(value, |byte| match byte {
        b'\'' => Some(r"\'"),
        b'\\' => Some(r"\\"),
        _ => None,
    })
}
