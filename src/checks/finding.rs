//! One cause of trouble, with its evidence and its cure.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub kind: Kind,
    pub severity: Severity,
    /// Names the evidence: which variable, entry or file.
    pub message: String,
    pub fix: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    StaleVariable,
    MixedStacks,
    Platform,
    Tmpdir,
    HostCxx,
    Bitcode,
    MissingLibrary,
    DeviceAccess,
    DeviceMask,
    GpuTarget,
    Cmake,
    Opencl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

impl Finding {
    pub fn error(kind: Kind, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { kind, severity: Severity::Error, message: message.into(), fix: fix.into() }
    }

    pub fn warning(kind: Kind, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(kind, message, fix) }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
