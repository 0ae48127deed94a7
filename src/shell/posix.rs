//! bash, zsh, ksh and POSIX sh.

use std::ffi::OsStr;

use super::{Syntax, single_quoted};
use crate::base::env::VarName;
use crate::base::error::Result;

pub struct Posix;

impl Syntax for Posix {
    fn set(&self, name: &VarName, value: &OsStr) -> Result<Vec<u8>> {
        Ok([format!("export {name}=").into_bytes(), quote(value)].concat())
    }

    fn set_saved_path(&self, path: &OsStr) -> Result<Vec<u8>> {
        Ok([br#"[ -z "${_OLD_VIRTUAL_PATH-}" ] || _OLD_VIRTUAL_PATH="#, &quote(path)[..]].concat())
    }

    fn unset(&self, name: &VarName) -> String {
        // Without -v, bash would remove a function of that name.
        format!("unset -v {name}")
    }
}

pub fn quote(value: &OsStr) -> Vec<u8> {
    single_quoted(value, |byte| (byte == b'\'').then_some(r"'\''"))
}
