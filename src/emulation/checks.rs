//! Asks the emulator to check kernels, and gathers what it found.

use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;

use clap::ValueEnum;

use super::{Emulator, protocol};
use crate::base::private;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Check {
    /// Two accesses to one byte, one of them a write, that nothing orders
    Race,
    /// A read of device or shared memory that nothing has written
    Uninit,
    /// Device memory that the program has not freed when it exits
    Leak,
}

#[derive(Clone, Debug, Default)]
pub struct Checks {
    pub checks: Vec<Check>,
    /// Parts of the names of the kernels to check. With none, all are checked.
    pub kernels: Vec<String>,
    pub skipped: Vec<String>,
}

impl Checks {
    /// A runtime that can reach device memory from the host writes to it there, where no check would see it.
    pub(super) fn hide_device_memory(&self) -> bool {
        self.checks.contains(&Check::Uninit)
    }

    pub(super) fn write(&self, file: &Path) -> io::Result<()> {
        let names = self.checks.iter().filter_map(Check::to_possible_value);
        let mut lines = Vec::from_iter(names.map(|name| format!("check {}\n", name.get_name())));
        lines.extend(self.kernels.iter().map(|part| format!("kernel {part}\n")));
        lines.extend(self.skipped.iter().map(|part| format!("skip {part}\n")));
        private::write(file, lines.concat())
    }
}

impl Emulator {
    pub fn has_findings(&self) -> bool {
        self.file(protocol::FINDINGS).exists()
    }

    pub fn has_checked_a_chosen_kernel(&self) -> bool {
        self.file(protocol::CHOSEN).exists()
    }

    /// Lets faults and findings have source lines. Without this program, they have offsets.
    pub fn find_lines_with(&self, rocmenv: &Path) {
        let _ = symlink(rocmenv, self.file(protocol::ROCMENV));
    }
}
