//! Where a ROCm path that does not exist came from: any variable, a flag in one, or an entry of a CMake cache.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::base::flags;
use crate::checks::home::versioned_root;
use crate::checks::{Evidence, Finding, Fix, Rule};
use crate::evidence::build::BuildFolder;
use crate::evidence::log::{Mention, Tone};
use crate::stack::SYSTEM;

/// How the names start of the variables in which shells, module systems and rocmenv keep records. They steer no build.
const RECORDS: [&str; 5] = ["_", "PWD", "OLDPWD", "BASH_FUNC_", "ROCMENV_"];

struct Source<'e> {
    name: &'e str,
    value: &'e str,
    /// The path in `value` that the missing one starts with.
    start: &'e Path,
    /// For a cache entry.
    folder: Option<&'e BuildFolder>,
}

pub fn trace(evidence: &Evidence, Mention { path, line, tone }: &Mention) -> Option<Finding> {
    if *tone != Tone::Absence || !evidence.machine.is_gone(path) {
        return None;
    }
    // A variable that names an existing folder is blamed only if another value would make the whole path exist.
    let is_at_fault =
        |source: &Source| evidence.machine.is_gone(source.start) || twin(evidence, source.start, path).is_some();
    let longest = |source: &Source| (source.start.as_os_str().len(), source.folder.is_some());
    let Source { name, value, start, folder } =
        sources(evidence, path).into_iter().filter(is_at_fault).max_by_key(longest)?;

    let right = twin(evidence, start, path);
    let mended = right.as_ref().and_then(|right| Some(value.replace(start.to_str()?, right.to_str()?)));
    let fix = match (folder, mended) {
        (Some(folder), Some(mended)) => {
            Fix::Command(shell_words::join(["cmake", &format!("-D{name}={mended}"), &folder.dir.to_string_lossy()]))
        }
        (None, Some(mended)) => evidence.set([(name, Some(mended.into()))]),
        (_, None) => format!("make {name} name an installed ROCm, or take that path out of it").into(),
    };
    let holder = folder.map(|folder| format!(" in the cache of {}", folder.dir.display())).unwrap_or_default();
    let verb = if Path::new(value) == start { "is" } else { "holds" };
    let message = format!(
        "line {line} names {}, which does not exist; it comes from {name}{holder}, which {verb} {}",
        path.display(),
        start.display()
    );
    let finding = Finding::error(Rule::PathFromSetting, message, fix).about_files([start]);
    Some(match right {
        Some(right) => {
            finding.with(format!("the stack has {}", below(&right, path.strip_prefix(start).ok()?).display()))
        }
        None => finding,
    })
}

fn sources<'e>(evidence: &'e Evidence, path: &Path) -> Vec<Source<'e>> {
    let variables = evidence.env.iter().filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?, None)));
    let entries =
        evidence.builds.iter().flat_map(|at| at.cache.iter().map(move |(name, value)| (&**name, &**value, Some(at))));
    let mut sources = Vec::new();
    for (name, value, folder) in
        variables.filter(|(name, ..)| !RECORDS.iter().any(|start| name.starts_with(start))).chain(entries)
    {
        let paths = value.split([';', ':', ' ']).flat_map(|word| flags::paths_in_flag(OsStr::new(word)));
        let starts = paths.filter(|start| path.starts_with(start) && root_in(evidence, start).is_some());
        sources.extend(starts.map(|start| Source { name, value, start, folder }));
    }
    sources
}

/// The root of the ROCm that `path` lies in, or was meant to.
fn root_in<'p>(evidence: &Evidence, path: &'p Path) -> Option<&'p Path> {
    let installed =
        path.ancestors().find(|root| *root != Path::new(SYSTEM) && evidence.machine.release_at(root).is_some());
    installed.or_else(|| versioned_root(path)).or_else(|| path.ancestors().find(|folder| folder.ends_with("rocm")))
}

/// A replacement for the prefix `start` with which `path` would exist. It is sought in the shell's stack: at the same
/// relative place, then as a library of that name or as the stack's root.
fn twin(evidence: &Evidence, start: &Path, path: &Path) -> Option<PathBuf> {
    let stack = evidence.stack.or(evidence.default_stack.as_ref())?;
    let root = &stack.root;
    let (inner, rest) = (start.strip_prefix(root_in(evidence, start)?).ok()?, path.strip_prefix(start).ok()?);
    let same_place = below(root, inner);
    let other_place =
        if start == path { evidence.library_in(stack, path.file_name()?.to_str()?) } else { Some(root.clone()) };
    [same_place].into_iter().chain(other_place).find(|place| evidence.machine.exists(&below(place, rest)))
}

/// As `join`, which would add a slash for an empty `rest`.
fn below(folder: &Path, rest: &Path) -> PathBuf {
    folder.components().chain(rest.components()).collect()
}
