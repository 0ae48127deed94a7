//! What rocmenv is told of this process, for its last lines. A test runner may swallow all that the process prints.

use alloc::ffi::CString;
use alloc::format;
use alloc::string::String;
use core::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::protocol::{CHOSEN, FINDINGS, LOADED, REPORT, RUNNING, STDERR};
use crate::sys::{self, Lock, process};

/// Finding a kernel's name takes time, so only one that runs for this long is noted.
const LONG_NANOSECONDS: u64 = 20_000_000;

fn line(kind: &str, text: &str) -> String {
    let rocmenvs = sys::installed_path(STDERR, b"").and_then(|path| process::read_file(&path));
    let seen = if rocmenvs == Some(process::name_of_stderr()) { "seen" } else { "" };
    format!("{kind}\t{}\t{}\t{seen}\t{text}\n", sys::getpid(), sys::program_name().replace(['\t', '\n'], " "))
}

pub fn note_stop(kind: &str, reason: &str) {
    if let Some(report) = sys::installed_path(REPORT, b"") {
        sys::append(&report, line(kind, reason).as_bytes());
    }
}

pub fn note_finding(text: &str) {
    if let Some(list) = sys::installed_path(FINDINGS, b"") {
        sys::append(&list, line(FINDINGS, text).as_bytes());
    }
}

pub fn note_chosen_kernel() {
    if let Some(mark) = sys::installed_path(CHOSEN, b"") {
        sys::append(&mark, b"");
    }
}

/// Lists the files that may hold this process's kernels.
pub fn note_loaded_files() {
    static IS_NOTED: AtomicBool = AtomicBool::new(false);
    if let (false, Some(list)) = (IS_NOTED.swap(true, Relaxed), sys::installed_path(LOADED, b"")) {
        sys::append(&list, &sys::loaded_files());
    }
}

/// Keeps a file while a long kernel runs. If the process is ended meanwhile, the file stays.
pub struct Running {
    long_from: AtomicU64,
    file: Lock<Option<CString>>,
}

impl Running {
    pub fn new() -> Self {
        Self { long_from: AtomicU64::new(sys::nanoseconds() + LONG_NANOSECONDS), file: Lock::new(None) }
    }

    /// To be called now and then, by any thread.
    pub fn note_if_long(&self, kernel: impl FnOnce() -> String) {
        let long_from = self.long_from.load(Relaxed);
        if long_from == 0 || sys::nanoseconds() < long_from || self.long_from.swap(0, Relaxed) == 0 {
            return;
        }
        if let Some(file) = sys::installed_path(RUNNING, format!("/{}-{long_from}", sys::getpid()).as_bytes()) {
            sys::append(&file, line(RUNNING, &kernel()).as_bytes());
            self.file.with(|noted| *noted = Some(file));
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(file) = self.file.with(Option::take) {
            sys::remove(&file);
        }
    }
}
