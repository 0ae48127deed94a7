//! Trees of stand-in files, for the layouts that cannot be installed here and for tests that compile nothing.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::Sandbox;

/// AMD's layout from 6.0 on, without its compatibility links.
pub const MODERN: &[&str] = &[
    "bin/hipcc",
    "bin/hipconfig",
    "bin/rocminfo",
    "include/hip/hip_runtime.h",
    "lib/libamdhip64.so",
    "lib/libhsa-runtime64.so",
    "lib/libamd_comgr.so",
    "lib/llvm/bin/clang++",
    "lib/llvm/bin/clang-offload-bundler",
    "lib/llvm/bin/lld",
    "lib/llvm/lib/clang/18/lib/amdgcn/bitcode/hip.bc",
    "lib/llvm/lib/clang/18/lib/amdgcn/bitcode/ockl.bc",
    "lib/llvm/lib/clang/18/lib/amdgcn/bitcode/ocml.bc",
    "lib/llvm/lib/clang/18/lib/amdgcn/bitcode/oclc_isa_version_90a.bc",
    "lib/llvm/lib/clang/18/lib/amdgcn/bitcode/oclc_isa_version_942.bc",
    "share/man/man1/hipcc.1",
];

impl Sandbox {
    /// Creates stand-ins below `root`.
    pub fn tree(&self, root: impl AsRef<Path>, files: &[&str]) -> PathBuf {
        for file in files {
            let path = self.write(root.as_ref().join(file), stand_in(file));
            if path.parent().is_some_and(|folder| folder.ends_with("bin")) {
                fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
            }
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

/// The least that passes for a whole file of that name.
fn stand_in(file: &str) -> Vec<u8> {
    if file.ends_with(".bc") {
        b"BC\xc0\xde\x35\x14\0\0\0\0\0\0".to_vec()
    } else if file.ends_with(".so") || file.contains(".so.") {
        let mut header = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x03\0\x3e\0\x01".to_vec();
        header.resize(64, 0);
        header
    } else if file.ends_with(".h") {
        b"#pragma once\n".to_vec()
    } else if file.contains("bin/") {
        b"#!/bin/sh\nexit 1\n".to_vec()
    } else {
        Vec::new()
    }
}
