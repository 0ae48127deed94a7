//! What the emulator noted of the processes that used it.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{Emulator, Stop, protocol};
use crate::base::files;
use crate::evidence::binary::bundle::GpuCode;
use crate::stack::target::Target;

/// Room for the lists of ten thousand processes.
const SIZE_LIMIT: u64 = 64 << 20;
/// A larger library would take seconds to unpack.
const LIBRARY_LIMIT: u64 = 16 << 20;

pub struct Note<T> {
    pub pid: u32,
    pub program: String,
    /// What the process printed went to rocmenv's own stderr.
    pub was_seen: bool,
    pub what: T,
}

impl Emulator {
    /// Why the emulator ended the child, if it did. This outranks the child's exit status and output.
    pub fn outcome(&self) -> Option<Stop> {
        self.stops().into_iter().next().map(|note| note.what)
    }

    /// The processes that it ended, in order.
    pub fn stops(&self) -> Vec<Note<Stop>> {
        notes(&self.file(protocol::REPORT), |kind, reason| match kind {
            protocol::FAULT => Stop::Fault(reason.into()),
            _ => Stop::Unsupported(reason.into()),
        })
    }

    /// The lines of each finding that went to some other stderr than rocmenv's.
    pub fn unseen_findings(&self) -> Vec<Note<Vec<String>>> {
        let all = notes(&self.file(protocol::FINDINGS), |_, text| text.split('\t').map(str::to_owned).collect());
        all.into_iter().filter(|note| !note.was_seen).collect()
    }

    /// The kernels that are running, or were when their process ended.
    pub fn running(&self) -> Vec<Note<String>> {
        let files = files::children(&self.file(protocol::RUNNING));
        files.iter().flat_map(|file| notes(file, |_, kernel| kernel.to_owned())).collect()
    }

    /// The programs that opened the GPU and have code only for others. Their libraries are read only if asked for.
    pub fn files_for_other_gpus(&self, gpu: &Target, with_libraries: bool) -> Vec<(PathBuf, Vec<Target>)> {
        let lists = files::read(&self.file(protocol::LOADED), SIZE_LIMIT).unwrap_or_default();
        let paths = lists.split(|&byte| byte == 0).map(|path| Path::new(OsStr::from_bytes(path)));
        let paths = BTreeSet::from_iter(paths);
        let name_has = |path: &Path, text| path.file_name().is_some_and(|name| name.to_string_lossy().contains(text));
        // Frameworks load all of a stack's libraries, even those that are for other GPUs and never called.
        let runtimes = paths.iter().filter(|path| name_has(path, "libamdhip64"));
        let stacks = Vec::from_iter(runtimes.map(|path| path.parent()));
        let is_worth_reading = |library: &Path| {
            !stacks.contains(&library.parent()) && library.metadata().is_ok_and(|file| file.len() < LIBRARY_LIMIT)
        };
        let mut found = Vec::new();
        for &path in &paths {
            if name_has(path, ".so") && !(with_libraries && is_worth_reading(path)) {
                continue;
            }
            let targets = GpuCode::read(path).unwrap_or_default().targets();
            if !targets.is_empty() && !targets.iter().any(|target| target.is_spirv() || target.runs_on(gpu)) {
                found.push((path.to_owned(), targets));
            }
        }
        found
    }
}

fn notes<T>(file: &Path, what: impl Fn(&str, &str) -> T) -> Vec<Note<T>> {
    let note = |line: &str| match Vec::from_iter(line.splitn(5, '\t'))[..] {
        [kind, pid, program, seen, text] => Some(Note {
            pid: pid.parse().ok()?,
            program: program.into(),
            was_seen: seen == "seen",
            what: what(kind, text),
        }),
        _ => None,
    };
    String::from_utf8_lossy(&files::read(file, SIZE_LIMIT).unwrap_or_default()).lines().filter_map(note).collect()
}
