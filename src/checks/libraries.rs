//! `missing-library`: the stack's own programs and libraries would not load, or the stack lacks a part.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::fix::{entry_behind, past_rpath};
use super::{Component, Evidence, Finding, Fix, Layout, Rule, Stack, Subject, choice, listed, stacks, symbols, title};
use crate::base::env::{self, Env};
use crate::evidence::binary::loader::{Library, MissingVersion, Outcome, Resolution, Source};
use crate::evidence::toolchain::libraries::Libraries;
use crate::knowledge::names::{is_rocm_library, stem};
use crate::stack::Contents;

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    let Libraries { core, tools, .. } = &evidence.toolchain.libraries;
    // A damaged file has a finding of its own, from which these failures follow.
    if evidence.stack_files.damage.iter().any(|damage| damage.breaks(&[])) {
        return Vec::new();
    }
    let mut findings = of_processes(evidence, core);
    if findings.is_empty() {
        findings.extend(of_processes(evidence, tools).into_iter().map(Finding::into_warning));
    }
    findings.extend(partial(evidence));
    findings
}

/// What would keep these processes from starting, in a shell that is to keep its stack.
pub fn of_processes(evidence: &Evidence, processes: &[Resolution]) -> Vec<Finding> {
    load_failures(evidence, processes, &|name| {
        evidence.stack.map_or_else(|| install(name), |stack| supply(evidence, stack, name))
    })
}

/// One error for each library that is absent, unloadable or too old, however many files need it.
pub fn load_failures(evidence: &Evidence, resolutions: &[Resolution], cure: &dyn Fn(&str) -> Fix) -> Vec<Finding> {
    let mut failed: BTreeMap<&str, (&Library, BTreeSet<&PathBuf>)> = BTreeMap::new();
    let mut too_old: BTreeMap<&Path, (Option<&Library>, Vec<&MissingVersion>)> = BTreeMap::new();
    for resolution in resolutions {
        for library in resolution.failures() {
            failed.entry(&library.name).or_insert((library, BTreeSet::new())).1.extend(&library.needed_by);
        }
        for missing in &resolution.missing_versions {
            too_old.entry(&missing.library).or_insert((resolution.at(&missing.library), Vec::new())).1.push(missing);
        }
    }
    let is_systems = evidence.stack.is_some_and(|stack| stack.layout == Layout::System);
    let remove_or_cure = |library: &Library| match entry_behind(library) {
        Some(entry) if is_systems || !evidence.is_own(Path::new(entry.1)) => evidence.remove(&[entry]),
        _ if has_other_copy(evidence, library) => past_rpath(library).unwrap_or_else(|| cure(&library.name)),
        _ => cure(&library.name),
    };

    let is_stray = |library: &Library| {
        !is_systems && entry_behind(library).is_some_and(|entry| evidence.is_own(Path::new(entry.1)))
    };

    let mut findings = symbols::missing(evidence, resolutions);
    let mut uninstalled = Vec::new();
    for (name, (library, needers)) in failed {
        let files = Vec::from_iter(needers.iter().map(|path| path.as_path()).chain(library.place().map(|at| at.0)));
        let upgraded = needers.iter().find_map(|needer| upgraded_past(evidence, needer, library));
        let needers = stacks::few(needers.iter().map(|path| path.display()));
        let message = match &library.outcome {
            Outcome::Unloadable { source, error, .. } => {
                format!("{name}, needed by {needers}, is found through {source}: {error}")
            }
            _ => format!("{name}, needed by {needers}, is not found; {}", whereabouts(evidence, name)),
        };
        let is_nowhere = library.place().is_none()
            && is_rocm_library(name)
            && evidence.providers(name).is_empty()
            && other_versions(evidence, name).is_none();
        let finding =
            upgraded.unwrap_or_else(|| Finding::error(Rule::MissingLibrary, message, remove_or_cure(library)));
        let finding = finding.about(subjects(library)).about_files(files);
        if is_nowhere { uninstalled.push((name, finding)) } else { findings.push(finding) }
    }
    findings.extend(all_together(uninstalled));
    for (path, (library, missing)) in too_old {
        let versions = listed(BTreeSet::from_iter(missing.iter().map(|missing| &missing.version)));
        let needers =
            listed(BTreeSet::from_iter(missing.iter().map(|missing| missing.needed_by.display().to_string())));
        let through = library.and_then(Library::place).map(|(_, source)| format!(", found through {source},"));
        let message =
            format!("{}{} lacks {versions}, needed by {needers}", path.display(), through.unwrap_or_default());
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let (rule, advice) = match stem(&name) {
            "libstdc++" | "libgcc_s" => (Rule::OldCxxLibrary, Some(newer_cxx_library(evidence, path, library))),
            "libc" | "libm" => {
                (Rule::OldGlibc, Some("use a build for this system: that one needs a newer glibc".into()))
            }
            _ => (Rule::MissingVersion, None),
        };
        let fix = match library {
            Some(library) if rule == Rule::OldGlibc && is_stray(library) => {
                format!("remove {}: only the system's own copy fits its loader", path.display()).into()
            }
            Some(library) if advice.is_none() || entry_behind(library).is_some() => remove_or_cure(library),
            _ => advice.unwrap_or_default().into(),
        };
        let stack =
            symbols::own_stack_of(evidence, &missing[0].needed_by).filter(|it| evidence.machine.lies_in(it, path));
        let mut finding = match stack {
            Some(stack) if rule == Rule::MissingVersion && is_rocm_library(&name) => {
                symbols::partly_upgraded(stack, &message)
            }
            _ => Finding::error(rule, message, fix),
        };
        if is_rocm_library(&name) {
            finding = finding.with(stacks::whereabouts(&symbols::holders(evidence, &name, &missing[0].version)));
        }
        let finding = finding.about(library.into_iter().flat_map(subjects));
        findings.push(finding.about_files(missing.iter().map(|it| &*it.needed_by).chain([path])));
    }
    findings
}

fn has_other_copy(evidence: &Evidence, library: &Library) -> bool {
    let chosen = library.place().and_then(|(path, _)| evidence.machine.real_path(path));
    evidence.providers(library.file_name()).iter().any(|(_, file)| evidence.machine.real_path(file) != chosen)
}

/// A finding if `needer` is a stack's own library, and that stack has `wanted` only under another soname.
fn upgraded_past(evidence: &Evidence, needer: &Path, wanted: &Library) -> Option<Finding> {
    let (stack, name) = (symbols::own_stack_of(evidence, needer)?, wanted.file_name());
    if !is_rocm_library(name) || wanted.place().is_some() || evidence.library_in(stack, name).is_some() {
        return None;
    }
    let sign = format!("{} needs {name}, but the stack has {}", needer.display(), versions_in(evidence, stack, name)?);
    Some(symbols::partly_upgraded(stack, &sign))
}

/// A framework may lack a dozen of ROCm's libraries, which are one thing to install.
fn all_together(mut each: Vec<(&str, Finding)>) -> Option<Finding> {
    if each.len() < 2 {
        return each.pop().map(|(_, finding)| finding);
    }
    let names = Vec::from_iter(each.iter().map(|(name, _)| *name));
    let message = format!("{} of ROCm's libraries are not installed", names.len());
    let fix = format!("install the ROCm packages that have {}, in the stack's own release", names.join(", "));
    let all = Finding::error(Rule::MissingLibrary, message, fix);
    Some(each.into_iter().fold(all, |all, (_, one)| all.with(one.message).about(one.subjects)))
}

fn subjects(library: &Library) -> impl Iterator<Item = Subject> + use<> {
    let variable = entry_behind(library).map(|(list, _)| Subject::Variable(list));
    [Subject::Name(library.name.clone())].into_iter().chain(variable)
}

/// An RPATH, such as that of a conda environment's Python, outranks LD_LIBRARY_PATH.
fn newer_cxx_library(evidence: &Evidence, path: &Path, library: Option<&Library>) -> String {
    let real = evidence.machine.real_path(path).unwrap_or_else(|| path.to_owned());
    let conda = real.ancestors().nth(2).filter(|prefix| evidence.machine.exists(&prefix.join("conda-meta")));
    match (conda, library.and_then(Library::place)) {
        (Some(prefix), _) => format!("update it: conda install -p {} -c conda-forge libstdcxx-ng", prefix.display()),
        (_, Some((_, Source::Rpath { .. }))) => "replace that file, or name a newer GCC's in LD_PRELOAD".to_owned(),
        _ => "put a newer GCC's lib64 first on LD_LIBRARY_PATH".to_owned(),
    }
}

/// Which installed stacks have the library `name`.
pub fn whereabouts(evidence: &Evidence, name: &str) -> String {
    let providers = evidence.providers(name);
    let others = if providers.is_empty() { other_versions(evidence, name) } else { None };
    stacks::whereabouts(&providers)
        + &others.map(|(stack, names)| format!("; ROCm {} has {names}", stack.id)).unwrap_or_default()
}

/// Makes `name` loadable while `stack` stays active. A folder is appended to LD_LIBRARY_PATH, so that the stack's
/// own libraries still come first.
pub fn supply(evidence: &Evidence, stack: &Stack, name: &str) -> Fix {
    let providers = evidence.providers(name);
    let own_prefix = providers.iter().find(|(provider, _)| provider.layout.is_dedicated());
    let Some((provider, file)) = own_prefix else { return obtain(evidence, name) };
    let folder = file.parent().unwrap_or(file);
    if is_on_library_path(evidence.env, file) {
        format!("reinstall {}", file.display()).into()
    } else if provider.root == stack.root && !evidence.is_wholly_activated() && has_own_folder(stack, folder) {
        evidence.activate(stack)
    } else if provider.root == stack.root || stack.layout.is_dedicated() {
        let entries = Vec::from_iter(evidence.env.paths("LD_LIBRARY_PATH").chain([folder]));
        evidence.set([("LD_LIBRARY_PATH", Some(env::join(&entries, ":")))])
    } else {
        install(name)
    }
}

pub fn is_on_library_path(env: &Env, file: &Path) -> bool {
    env.paths("LD_LIBRARY_PATH").any(|entry| Some(entry) == file.parent())
}

/// The fix when no stack has the library under that name.
pub fn obtain(evidence: &Evidence, name: &str) -> Fix {
    let is_for_linking = name.ends_with(".so");
    let release =
        name.strip_prefix("libamdhip64.so.").map_or("another ROCm".to_owned(), |major| format!("ROCm {major}"));
    match other_versions(evidence, name) {
        Some(_) if is_for_linking => format!("install the development package, which has the link {name}").into(),
        Some((stack, _)) if is_rocm_library(name) => format!(
            "it was built for {release}: use or make a build for ROCm {}, or install that release",
            stack.version
        )
        .into(),
        _ if is_rocm_library(name) && evidence.machine.installed().is_empty() => {
            format!("install ROCm, with {name}").into()
        }
        _ if is_rocm_library(name) => {
            format!("install the ROCm package that has {name}, in the stack's own release").into()
        }
        _ => install(name),
    }
}

/// The other sonames of this library in the shell's stack. A shell with no stack may mean any installed one.
fn other_versions<'e>(evidence: &'e Evidence, name: &str) -> Option<(&'e Stack, String)> {
    let mut stacks = evidence.own_then_others().filter(|stack| evidence.stack.is_none() || evidence.uses(stack));
    stacks.find_map(|stack| Some((stack, versions_in(evidence, stack, name)?)))
}

/// A link that a removed library left behind is no version of it.
fn versions_in(evidence: &Evidence, stack: &Stack, name: &str) -> Option<String> {
    let dir = &stack.place(Component::HipRuntime)?.dir;
    let files = evidence.machine.names(dir);
    let names = files.iter().filter_map(|file| file.to_str());
    let sonames = names.filter(|other| stem(other) == stem(name) && other.matches('.').count() == 2);
    Some(listed(sonames.filter(|other| evidence.machine.exists(&dir.join(other))))).filter(|list| !list.is_empty())
}

pub fn install(name: &str) -> Fix {
    format!("install the package that has {name}, or else a build that is made for this system").into()
}

/// Whether activation puts `folder` on LD_LIBRARY_PATH.
fn has_own_folder(stack: &Stack, folder: &Path) -> bool {
    stack.prefixes.iter().any(|prefix| prefix.contents == Contents::Rocm && folder.parent() == Some(&prefix.path))
}

pub fn partial(evidence: &Evidence) -> Option<Finding> {
    let stack = evidence.stack?;
    let missing = Some(stack.missing()).filter(|missing| !missing.is_empty())?;
    let message =
        format!("{} is a partial stack: it lacks {}", title(stack), listed(missing.iter().map(|c| c.description())));
    Some(Finding::warning(Rule::PartialStack, message, complete_stack(evidence)))
}

pub fn complete_stack(evidence: &Evidence) -> Fix {
    let complete = choice::alternatives(evidence).into_iter().filter(|other| other.missing().is_empty());
    match listed(complete.map(|other| &other.id)) {
        ids if ids.is_empty() => "to build HIP programs, install what it lacks".into(),
        ids => format!("to build HIP programs, install what it lacks, or activate a complete stack: {ids}").into(),
    }
}
