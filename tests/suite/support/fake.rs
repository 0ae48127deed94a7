//! Trees of empty files, for the layouts that cannot be installed here and for tests that compile nothing.

use std::path::{Path, PathBuf};

use super::Sandbox;

/// AMD's layout from 6.0 on, without its compatibility links.
pub const MODERN: &[&str] = &[
    "bin/hipcc",
    "bin/rocminfo",
    "include/hip/hip_runtime.h",
    "lib/libamdhip64.so",
    "lib/libhsa-runtime64.so",
    "lib/libamd_comgr.so",
    "lib/llvm/bin/clang++",
    "lib/llvm/lib/clang/18/lib/amdgcn/bitcode/ocml.bc",
    "lib/llvm/lib/clang/18/lib/amdgcn/bitcode/oclc_isa_version_90a.bc",
    "lib/llvm/lib/clang/18/lib/amdgcn/bitcode/oclc_isa_version_942.bc",
    "share/man/man1/hipcc.1",
];

impl Sandbox {
    /// Creates empty files below `root`.
    pub fn tree(&self, root: impl AsRef<Path>, files: &[&str]) -> PathBuf {
        for file in files {
            self.write(root.as_ref().join(file), "");
        }
        self.folder(root)
    }

    /// A complete stack at `opt/rocm-VERSION`.
    pub fn stack(&self, version: &str) -> PathBuf {
        self.stack_at(format!("opt/rocm-{version}"), version)
    }

    pub fn stack_at(&self, root: impl AsRef<Path>, version: &str) -> PathBuf {
        self.write(root.as_ref().join(".info/version"), format!("{version}-42\n"));
        self.tree(root, MODERN)
    }
}
