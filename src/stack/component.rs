//! The parts that a stack is made of, and where one of them is.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// A folder of device bitcode holds one of these. The second is the name in the oldest releases.
pub const BITCODE_MARKERS: [&str; 2] = ["ocml.bc", "ocml.amdgcn.bc"];

/// It is the same in every release.
pub const HSA_SONAME: &str = "libhsa-runtime64.so.1";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Component {
    HipHeaders,
    HipRuntime,
    Hipcc,
    Clang,
    Bitcode,
    Hsa,
    Comgr,
    Rocminfo,
    Opencl,
    Roctx,
}

impl Component {
    pub const ALL: [Self; 10] = [
        Self::HipHeaders,
        Self::HipRuntime,
        Self::Hipcc,
        Self::Clang,
        Self::Bitcode,
        Self::Hsa,
        Self::Comgr,
        Self::Rocminfo,
        Self::Opencl,
        Self::Roctx,
    ];

    /// As in a sentence.
    pub fn description(self) -> &'static str {
        match self {
            Self::HipHeaders => "HIP's headers",
            Self::HipRuntime => "the HIP runtime",
            Self::Bitcode => "the device bitcode",
            Self::Hsa => "the HSA runtime",
            Self::Opencl => "OpenCL",
            Self::Hipcc => "hipcc",
            Self::Clang => "clang",
            Self::Comgr => "comgr",
            Self::Rocminfo => "rocminfo",
            Self::Roctx => "roctx",
        }
    }

    /// Whether a stack without it counts as partial.
    pub fn is_essential(self) -> bool {
        !matches!(self, Self::Rocminfo | Self::Opencl | Self::Roctx)
    }

    /// The names of its shared library up to `.so`, the preferred one first.
    pub fn libraries(self) -> &'static [&'static str] {
        match self {
            Self::HipRuntime => &["libamdhip64"],
            Self::Hsa => &["libhsa-runtime64"],
            Self::Comgr => &["libamd_comgr"],
            Self::Opencl => &["libamdocl64"],
            Self::Roctx => &["librocprofiler-sdk-roctx", "libroctx64"],
            _ => &[],
        }
    }
}

crate::base::json::display_as_in_json!(Component);

/// Whether a whole stack may be unable to load it. TheRock ships a debugger for each Python but no Python, and
/// hipSOLVER's Fortran bindings but no libgfortran.
pub fn is_optional_program(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("rocgdb-py3") || name.starts_with("libhipsolver_fortran.so")
}

/// Where a component was seen to be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Place {
    /// What it was installed under; for clang, the parent of its `bin`.
    pub prefix: PathBuf,
    /// The folder that belongs on a search path: `bin`, `lib`, `include` or the bitcode's.
    pub dir: PathBuf,
    /// The file that shows that it is there.
    pub path: PathBuf,
}

impl Place {
    pub fn new(prefix: &Path, dir: PathBuf, file: impl AsRef<Path>) -> Self {
        Self { prefix: prefix.to_owned(), path: dir.join(file), dir }
    }
}
