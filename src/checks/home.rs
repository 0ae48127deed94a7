//! The one judge of whose ROCm a file is, even one that is not installed here. The selftest asks it too.

use std::fmt;
use std::path::Path;

use super::{Component, Evidence, Stack, Subject, Version, title};
use crate::knowledge::names::{self, is_in_wheel, is_rocm_library, stem};
use crate::stack::Contents;

/// What lies directly in a stack's root.
const FOLDERS: [&str; 9] = ["bin", "lib", "lib64", "libexec", "include", "llvm", "share", "amdgcn", "hip"];

/// Bounds the quadratic comparison in `homes`. Two are enough to show a mix.
const HOME_LIMIT: usize = 16;

#[derive(Clone, Copy)]
pub enum Home<'a> {
    Installed(&'a Stack),
    /// A root such as /opt/rocm-6.0.0 that is not on this machine.
    Absent(&'a Path),
    /// The folder in which a wheel bundles ROCm's libraries.
    Wheel(&'a Path),
}

/// What a loaded library is to one ROCm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// That ROCm's own, or no part of any ROCm.
    Fits,
    /// That ROCm has its own copy or release of it.
    Displaces,
    /// That ROCm lacks it, and it is another stack's or a part that every stack needs.
    Borrowed,
}

impl<'a> Home<'a> {
    pub fn of(evidence: &'a Evidence, path: &'a Path) -> Option<Self> {
        let behind = if is_rocms(path) { evidence.machine.other_release_behind(path) } else { None };
        let owner = behind.or_else(|| evidence.owner(path));
        if let Some(stack) = owner.filter(|stack| stack.layout.is_dedicated()) {
            return Some(Self::Installed(stack));
        }
        if is_in_wheel(path) {
            return if is_rocms(path) { path.parent().map(Self::Wheel) } else { None };
        }
        match owner {
            // Most of /usr and of a conda environment has nothing to do with ROCm.
            Some(stack) => (is_rocms(path) && evidence.machine.exists(path)).then_some(Self::Installed(stack)),
            None => versioned_root(path).filter(|root| evidence.machine.is_gone(root)).map(Self::Absent),
        }
    }

    pub fn stack(self) -> Option<&'a Stack> {
        if let Self::Installed(stack) = self { Some(stack) } else { None }
    }

    pub fn subject(self) -> Subject {
        match self {
            Self::Installed(stack) => Subject::Stack(stack.id.clone()),
            Self::Absent(folder) | Self::Wheel(folder) => Subject::Path(folder.to_owned()),
        }
    }

    pub fn standing(self, evidence: &Evidence, library: &Path) -> Standing {
        let name = &*library.file_name().unwrap_or_default().to_string_lossy();
        let real = |path: &Path| evidence.machine.real_path(path);
        let stack = match self {
            Self::Installed(stack) => stack,
            Self::Absent(folder) | Self::Wheel(folder) => {
                let has_it =
                    evidence.machine.names(folder).iter().any(|own| stem(&own.to_string_lossy()) == stem(name));
                let is_elsewhere = library.parent().and_then(real) != real(folder);
                return if has_it && is_elsewhere { Standing::Displaces } else { Standing::Fits };
            }
        };
        let part = Component::ALL.into_iter().find(|part| part.libraries().contains(&stem(name)));
        let part = part.or((stem(name) == "libhiprtc").then_some(Component::HipRuntime));
        let is_own = match (evidence.uses(stack), part) {
            (true, Some(_)) => is_own_part(evidence, library),
            (true, None) => evidence.is_own(library),
            (false, _) => evidence.machine.lies_in(stack, library),
        };
        if is_own {
            return Standing::Fits;
        }
        // Only ROCm's names count in a prefix such as conda's, whose libstdc++ is no part of the stack.
        let is_in_rocm_prefix = |file: &Path| {
            stack.prefixes.iter().any(|at| at.contents == Contents::Rocm && file.ancestors().nth(2) == Some(&at.path))
        };
        let is_essential = part.is_some_and(Component::is_essential);
        match evidence.library_in(stack, name).filter(|file| is_rocm_library(name) || is_in_rocm_prefix(file)) {
            _ if part.is_some_and(|part| stack.place(part).is_some()) => Standing::Displaces,
            Some(own) if real(&own) == real(library) => Standing::Fits,
            Some(_) => Standing::Displaces,
            None if is_essential || is_of_another_stack(evidence, library) => Standing::Borrowed,
            None => Standing::Fits,
        }
    }

    fn holds(self, evidence: &Evidence, path: &Path) -> bool {
        match self {
            Self::Installed(stack) => evidence.machine.lies_in(stack, path),
            Self::Absent(folder) | Self::Wheel(folder) => path.starts_with(folder),
        }
    }
}

/// For ROCm's own files: the shell's stack may be made of links, but not of links into another release.
pub fn is_own_part(evidence: &Evidence, path: &Path) -> bool {
    let leads_into_unlisted = || {
        let (stack, real) = (evidence.stack?, evidence.machine.real_path(path)?);
        let other = if stack.contains(&real) { None } else { evidence.machine.release_around(&real) }?;
        Some(other.numbers().get(..2)? != stack.version.numbers().get(..2)?)
    };
    evidence.is_own(path)
        && evidence.machine.other_release_behind(path).is_none()
        && leads_into_unlisted() != Some(true)
}

/// For any file: whether it really lies in a prefix that holds only another ROCm.
pub fn is_of_another_stack(evidence: &Evidence, path: &Path) -> bool {
    evidence.machine.real_path(path).is_some_and(|real| evidence.machine.is_foreign(&real))
}

/// Each different ROCm that the paths lie in, with the first item that shows it. Builds may share a prefix, as
/// Spack's do, so a path counts for a stack that is listed already if that one holds it too.
pub fn homes<'a, T>(evidence: &'a Evidence, items: impl IntoIterator<Item = (&'a Path, T)>) -> Vec<(Home<'a>, T)> {
    let mut seen: Vec<(Home, &Path, T)> = Vec::new();
    for (path, item) in items {
        let Some(home) = Home::of(evidence, path) else { continue };
        if seen.iter().any(|(other, ..)| other.subject() == home.subject() || other.holds(evidence, path)) {
            continue;
        }
        seen.retain(|(_, earlier, _)| !home.holds(evidence, earlier));
        seen.push((home, path, item));
        if seen.len() == HOME_LIMIT {
            break;
        }
    }
    seen.into_iter().map(|(home, _, item)| (home, item)).collect()
}

/// The root in a path such as `/opt/rocm-6.0.0/lib/x` or `/sw/rocm/6.0.0/bin/x`.
pub fn versioned_root(path: &Path) -> Option<&Path> {
    let is_release = |text: &str| Version::leading(text).is_some_and(|version| version.numbers().len() > 1);
    let is_root = |folder: &&Path| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let is_below_rocm = folder.parent().is_some_and(|parent| parent.ends_with("rocm"));
        let next = path.strip_prefix(folder).ok().and_then(|rest| rest.iter().next());
        (name.strip_prefix("rocm-").is_some_and(is_release) || (is_below_rocm && is_release(&name)))
            && next.is_none_or(|next| FOLDERS.iter().any(|folder| next == *folder))
    };
    path.ancestors().find(is_root)
}

/// Whether the path is one that only ROCm has.
fn is_rocms(path: &Path) -> bool {
    let parts = Vec::from_iter(path.iter().map(|part| part.to_str().unwrap_or_default()));
    let is_its_folder =
        |pair: &[&str]| pair[0] == "amdgcn" || (["include", "cmake"].contains(&pair[0]) && names::is_rocms(pair[1]));
    parts.last().is_some_and(|name| is_rocm_library(name) || name.starts_with("hipcc"))
        || parts.windows(2).any(is_its_folder)
}

impl fmt::Display for Home<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Installed(stack) => f.write_str(&title(stack)),
            Self::Absent(root) => write!(f, "{}, which is not on this machine", root.display()),
            Self::Wheel(folder) => write!(f, "the ROCm that a wheel bundles in {}", folder.display()),
        }
    }
}
