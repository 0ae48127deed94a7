//! Points the user's compiler variables and flags at the new stack, where they name a file of another.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::catalogue;
use super::leftovers::Leftovers;
use super::plan::{Action, Plan, Step};
use crate::base::env::{Env, join};
use crate::base::flags;
use crate::stack::{Component, Contents, Stack};

/// Adds the steps to `plan`, and returns a line about each.
pub fn add_to(plan: &mut Plan, env: &Env, leftovers: &Leftovers) -> Vec<String> {
    let mut notes = Vec::new();
    for (name, _) in plan.steps.iter().filter(|(_, step)| matches!(step.action, Action::Flags(_))) {
        // Cleaning takes out folders to search. A build needs the rest, such as a header to include, a library or a macro.
        let words = flags::words(env.get(name.as_str()));
        for word in flags::without_paths(&words, &|path| leftovers.include(path) && !path.is_file()) {
            if let Some(moved) = moved(&word, leftovers).filter(|moved| *moved != word) {
                notes.push(format!("{name} had `{}`, and now has `{}`", word.display(), moved.display()));
                plan.moved_flags.insert(word, moved);
            }
        }
    }
    for name in catalogue::compilers() {
        let words = flags::words(env.get(name));
        let kept = flags::without_paths(&words, &|path| leftovers.include(path));
        // PATH could only lead to another stack's.
        let is_lacking = |word: &OsString| word == "hipcc" && leftovers.stack.place(Component::Hipcc).is_none();
        let new: Option<Vec<OsString>> =
            kept.iter().map(|word| if is_lacking(word) { None } else { moved(word, leftovers) }).collect();
        if new.as_ref().is_some_and(|new| *new == words) || plan.steps.contains_key(name) {
            continue;
        }
        let (old, new) = (join(&words, " "), new.map(|words| join(&words, " ")));
        notes.push(match &new {
            Some(new) => format!("{name} was {}, and is now {}", old.display(), new.display()),
            None => format!("{name} was {}, which ROCm {} lacks, and is now unset", old.display(), plan.stack),
        });
        let step = Step { action: new.map_or(Action::Unset, Action::Set), reason: "it named another stack".into() };
        plan.steps.insert(name.to_owned().try_into().expect("it is a name"), step);
    }
    notes
}

/// `word` with the new stack's file in place of each of another's. `None` if the new stack lacks one.
fn moved(word: &OsStr, leftovers: &Leftovers) -> Option<OsString> {
    // These name a stack even where it is /usr or conda's.
    for (option, own) in [("--rocm-path=", &leftovers.stack.root), ("--hip-path=", hip_prefix(leftovers.stack))] {
        let named = word.as_bytes().strip_prefix(option.as_bytes()).map(|path| Path::new(OsStr::from_bytes(path)));
        if named.and_then(|path| leftovers.inventory.at(path)).is_some_and(|other| other.root != leftovers.stack.root) {
            return Some(join(&[option.as_ref(), own.as_os_str()], ""));
        }
    }
    let (mut moved, mut rest) = (Vec::new(), word.as_bytes());
    for path in flags::paths_in_flag(word) {
        let Some(below_root) = within_another(path, leftovers) else { continue };
        let old = path.as_os_str().as_bytes();
        let start = memchr::memmem::find(rest, old)?;
        moved.extend([&rest[..start], twin(&below_root, leftovers)?.as_os_str().as_bytes()].concat());
        rest = &rest[start + old.len()..];
    }
    Some(OsString::from_vec([&moved, rest].concat()))
}

/// Where `path` lies in the other stack that it belongs to. A compiler may be a link, or lie in /usr or conda.
fn within_another(path: &Path, leftovers: &Leftovers) -> Option<PathBuf> {
    let below = |path: &Path| Some(path.strip_prefix(leftovers.other_root(path)?).ok()?.to_owned());
    let as_program = || Some(Path::new("bin").join(path.file_name()?));
    if leftovers.include(path) {
        return below(path).or_else(as_program);
    }
    let real = path
        .canonicalize()
        .ok()
        .filter(|real| real.is_file() && path.parent().is_some_and(|dir| dir.ends_with("bin")))?;
    let holder = real.ancestors().nth(2).and_then(|prefix| leftovers.inventory.at(prefix));
    let is_anothers_hipcc = path.ends_with("hipcc") && holder.is_some_and(|other| other.root != leftovers.stack.root);
    let is_anothers = is_anothers_hipcc || (leftovers.include(&real) && !leftovers.owners.is_own(path));
    if is_anothers { as_program() } else { None }
}

/// The new stack's file in the same place, or else of the same name among its components.
fn twin(below_root: &Path, leftovers: &Leftovers) -> Option<PathBuf> {
    let stack = leftovers.stack;
    let Some(name) = below_root.file_name() else { return Some(stack.root.clone()) };
    let in_place = |is_shared: bool| {
        let prefixes =
            stack.prefixes.iter().filter(move |prefix| (prefix.contents == Contents::OtherSoftware) == is_shared);
        prefixes.map(|prefix| prefix.path.join(below_root))
    };
    // /usr/bin may hold any clang.
    let places = stack.place(Component::Clang).into_iter().chain(stack.components.values());
    let mut candidates = in_place(false).chain(places.map(|place| place.dir.join(name))).chain(in_place(true));
    let twin = candidates.find(|file| file.exists() && leftovers.owners.is_own(file))?;
    // Such a path would need quotes that its readers do not all take.
    (flags::words(Some(twin.as_os_str())).len() == 1).then_some(twin)
}

fn hip_prefix(stack: &Stack) -> &PathBuf {
    stack.place(Component::HipHeaders).map_or(&stack.root, |headers| &headers.prefix)
}
