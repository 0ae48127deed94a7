//! `tmpdir`: clang and comgr could not make their temporary files.

use std::path::Path;

use rustix::fs::Access;

use super::{Examination, Finding, Kind};

/// LLVM takes the first that is set.
const VARIABLES: [&str; 4] = ["TMPDIR", "TMP", "TEMP", "TEMPDIR"];

pub fn check(exam: &Examination) -> Vec<Finding> {
    let set = VARIABLES.into_iter().filter_map(|name| Some((name, Path::new(exam.env.get(name)?))));
    let broken: Vec<_> = set.clone().map_while(|(name, path)| Some((name, path, fault(exam, path)?))).collect();
    let finding = match broken.first() {
        Some((name, path, fault)) => {
            let message = format!("{name} is {}, which {fault}, so clang cannot make temporary files", path.display());
            Some(Finding::error(Kind::Tmpdir, message, exam.set(broken.iter().map(|(name, ..)| (*name, None)))))
        }
        None => fault(exam, Path::new("/tmp")).filter(|_| set.count() == 0).map(|fault| {
            let message = format!("TMPDIR is unset and /tmp {fault}, so clang cannot make temporary files");
            Finding::error(Kind::Tmpdir, message, "set TMPDIR to a folder that you can write to")
        }),
    };
    Vec::from_iter(finding)
}

fn fault(exam: &Examination, path: &Path) -> Option<&'static str> {
    let path = exam.working_dir.join(path);
    if !path.exists() {
        Some("does not exist")
    } else if !path.is_dir() {
        Some("is not a folder")
    } else if rustix::fs::access(&path, Access::WRITE_OK | Access::EXEC_OK).is_err() {
        Some("cannot be written to")
    } else {
        rustix::fs::statvfs(&path).is_ok_and(|disk| disk.f_blocks > 0 && disk.f_bavail == 0).then_some("is full")
    }
}
