//! Environments and colon lists. Nothing here does I/O.

use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// Holds the record of an activation.
pub const STATE_VARIABLE: &str = "ROCMENV_STATE";

/// A name that every shell takes without quoting.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct VarName(String);

impl VarName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for VarName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let starts_well = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        if starts_well && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_') {
            Ok(Self(name))
        } else {
            Err(format!("`{name}` is not a variable name"))
        }
    }
}

impl Borrow<str> for VarName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for VarName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// What a shell or a child process is told: a finished value for each name, or `None` to unset it.
pub type Changes = BTreeMap<VarName, Option<OsString>>;

/// Variables as bytes, in order. Unset differs from empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Env(BTreeMap<OsString, OsString>);

impl Env {
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    /// The value as a path, unless it is unset or empty.
    pub fn path(&self, name: &str) -> Option<&Path> {
        self.get(name).filter(|value| !value.is_empty()).map(Path::new)
    }

    /// The entries of a colon list, without the empty ones.
    pub fn paths(&self, name: &str) -> impl Iterator<Item = &Path> {
        entries(self.get(name)).into_iter().filter(|entry| !entry.is_empty()).map(Path::new)
    }

    pub fn put(&mut self, name: &str, value: Option<OsString>) {
        match value {
            Some(value) => self.0.insert(name.into(), value),
            None => self.0.remove(OsStr::new(name)),
        };
    }

    #[must_use]
    pub fn with(&self, changes: &Changes) -> Self {
        let mut env = self.clone();
        for (name, value) in changes {
            env.put(name.as_str(), value.clone());
        }
        env
    }

    /// Whether the variable holds the same entries as `list`, in any order.
    pub fn has_entries_of(&self, name: &VarName, list: Option<&OsStr>) -> bool {
        let own = self.get(name.as_str());
        own.is_some() == list.is_some() && BTreeSet::from_iter(entries(own)) == BTreeSet::from_iter(entries(list))
    }

    /// What turns this environment into `other`.
    pub fn changes_to(&self, other: &Self) -> Changes {
        let differing = self.0.keys().chain(other.0.keys()).filter(|name| self.0.get(*name) != other.0.get(*name));
        differing
            .filter_map(|name| Some((name.to_str()?.to_owned().try_into().ok()?, other.0.get(name).cloned())))
            .collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.0.iter()
    }
}

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Env {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(variables: I) -> Self {
        Self(variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

/// Every entry, empty ones included; an unset or empty list has none.
pub fn entries(value: Option<&OsStr>) -> Vec<&OsStr> {
    let value = value.filter(|value| !value.is_empty());
    value.into_iter().flat_map(|value| value.as_bytes().split(|&b| b == b':')).map(OsStr::from_bytes).collect()
}

pub fn join(items: &[impl AsRef<OsStr>], separator: &str) -> OsString {
    items.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(OsStr::new(separator))
}
