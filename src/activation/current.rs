//! The stack that a shell uses as it stands.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;

use super::catalogue::{self, Content};
use super::undo::State;
use crate::base::env::{Changes, Env};
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::host::Host;
use crate::discover::select::{self, Selection, choose};
use crate::discover::{self, Candidate, Inventory};
use crate::settings::pin::Pin;
use crate::settings::{Options, Settings, profile};
use crate::stack::{SYSTEM, Stack};

/// The STACK that stands for the active one.
pub const NAME: &str = "current";

/// Holds the options with which a loaded module was published.
const MODULE_OPTIONS: &str = "__ROCMENV_OPTIONS";

/// What to type to get the shell's stack again: a STACK, and the options that it was activated with.
pub fn as_arguments(host: &Host, settings: &Settings) -> Result<(OsString, Options)> {
    let inventory = Inventory::discover(host, settings);
    let in_use = stack(&inventory, &host.env);
    match (State::of(&host.env).active(), in_use) {
        (Some(undo), Some(stack)) if stack.root == undo.root() => Ok((stack.id.into(), undo.options)),
        (Some(undo), _) => Ok((undo.root().into(), undo.options)),
        (None, Some(stack)) => Ok((stack.id.into(), options(&host.env, settings))),
        (None, None) => Err(Error::new(format!("`{NAME}` names the active stack, and none is active"))
            .hint("activate one first, or name one from `rocmenv list`")),
    }
}

/// With no name, the stack that the shell is set up for, unless a pin asks for another. That is then said in `notes`.
pub fn choose_for_command(
    named: Option<&OsStr>,
    host: &Host,
    settings: &Settings,
    notes: &mut Vec<String>,
) -> Result<Selection> {
    if named.is_some() {
        return choose(named, host, settings);
    }
    let inventory = Inventory::discover(host, settings);
    if let Some(lost) = lost_stack(&inventory, &host.env) {
        let other = choose(None, host, settings);
        // A container inherits the variables of its host's stack, and has one of its own.
        let was_set_up_here = !is_in_image(&host.env) && (is_activated(&host.env) || has_our_module(&host.env));
        if was_set_up_here && !other.as_ref().is_ok_and(|other| other.pin.is_some()) {
            return Err(lost);
        }
        return Ok(in_place_of(&lost, other?));
    }
    let Some(own) = stack(&inventory, &host.env).filter(|stack| is_set_up_for(stack, &host.env)) else {
        return choose(None, host, settings);
    };
    let mut warnings = Vec::new();
    let mut selection = match select::nearest_pin(host, &mut warnings)? {
        Some(pin) if !is_content(&pin, &own, &inventory, settings) => {
            let asked = format!("{} asks for {}", pin.file.display(), pin.request);
            let pinned = select::choose_by(Some(pin), host, settings)?;
            notes.push(format!("{asked}, so this runs with ROCm {} and not the shell's {}", pinned.stack.id, own.id));
            pinned
        }
        pin => Selection { pin, is_as_it_stands: true, ..Selection::of_shell(own, inventory) },
    };
    selection.inherited = options(&host.env, settings);
    selection.inventory.warnings.extend(warnings);
    Ok(selection)
}

/// As [`choose`], but with no name a stack that the shell names comes first. One that is lost draws a warning.
pub fn choose_or_current(named: Option<&OsStr>, host: &Host, settings: &Settings) -> Result<Selection> {
    if named.is_some() {
        return choose(named, host, settings);
    }
    let inventory = Inventory::discover(host, settings);
    let lost = lost_stack(&inventory, &host.env);
    let selection = current_or_default(inventory, host, settings)?;
    Ok(match lost {
        Some(lost) => in_place_of(&lost, selection),
        None => selection,
    })
}

/// As [`choose_or_current`], but no other stack stands in for a lost one, since its pass would be taken for the shell's.
pub fn choose_to_test(named: Option<&OsStr>, host: &Host, settings: &Settings) -> Result<Selection> {
    if named.is_some() {
        return choose(named, host, settings);
    }
    let inventory = Inventory::discover(host, settings);
    match lost_stack(&inventory, &host.env) {
        Some(lost) => Err(lost),
        None => current_or_default(inventory, host, settings),
    }
}

/// The options that an activation or a module set the shell up with.
pub fn options(env: &Env, settings: &Settings) -> Options {
    let text = |name| env.get(name).and_then(OsStr::to_str);
    let recorded = text(MODULE_OPTIONS).and_then(|text| Options::parse(&shell_words::split(text).ok()?).ok());
    // Other modules leave only the targets.
    let targets = || Options::parse(&["--arch".to_owned(), text("HCC_AMDGPU_TARGET")?.to_owned()]).ok();
    if let Some(undo) = State::of(env).active() {
        return undo.options;
    }
    let mut options = recorded.or_else(targets).unwrap_or_default();
    // The site may have published with a profile that users do not have.
    options.profiles.retain(|name| profile::names(settings).contains(name));
    options
}

/// Drops the changes that would only undo the user's order of a search path, or their targets, since activating.
pub fn keep_users_edits(changes: &mut Changes, env: &Env) {
    if is_activated(env) {
        changes.retain(|name, new| {
            let is_targets = catalogue::find(name.as_str()).is_some_and(|it| matches!(it.content, Content::Targets(_)));
            if is_targets { env.get(name.as_str()).is_none() } else { !env.has_entries_of(name, new.as_deref()) }
        });
    }
}

/// Whether a module that rocmenv wrote has set the shell up, and no activation has changed that.
pub fn has_our_module(env: &Env) -> bool {
    !is_activated(env) && env.iter().any(|(name, _)| name.as_encoded_bytes().starts_with(b"__ROCMENV_"))
}

pub fn is_in_image(env: &Env) -> bool {
    env.path("APPTAINER_CONTAINER").or(env.path("SINGULARITY_CONTAINER")).is_some()
}

fn is_activated(env: &Env) -> bool {
    State::of(env).active().is_some()
}

fn is_content(pin: &Pin, stack: &Stack, inventory: &Inventory, settings: &Settings) -> bool {
    select::fitting(&pin.request, inventory, settings).contains(&stack.root)
}

fn in_place_of(lost: &Error, mut selection: Selection) -> Selection {
    selection.inventory.warnings.push(format!("{}; this is ROCm {} instead", lost.message, selection.stack.id));
    selection
}

fn current_or_default(mut inventory: Inventory, host: &Host, settings: &Settings) -> Result<Selection> {
    let Some(stack) = stack(&inventory, &host.env) else { return choose(None, host, settings) };
    let pin = select::nearest_pin(host, &mut inventory.warnings).unwrap_or_else(|unreadable| {
        inventory.warnings.push(unreadable.message);
        None
    });
    Ok(Selection {
        is_as_it_stands: is_set_up_for(&stack, &host.env),
        pin: pin.filter(|pin| is_content(pin, &stack, &inventory, settings)),
        inherited: options(&host.env, settings),
        ..Selection::of_shell(stack, inventory)
    })
}

/// What is wrong with the root that the shell names first, if no usable stack is there.
fn lost_stack(inventory: &Inventory, env: &Env) -> Option<Error> {
    let activated = State::of(env).active();
    let root = discover::named_roots(env).next().or(activated.as_ref().map(|undo| undo.root()))?;
    let cause = match (inventory.at(root).map(|candidate| inventory.assemble(candidate)), files::entries(root)) {
        (Some(Ok(_)), _) => return None,
        (_, Err(error)) if files::is_absent(&error) => "it does not exist".to_owned(),
        (_, Err(error)) => error.to_string(),
        (_, Ok(entries)) if entries.is_empty() => "it is an empty folder".to_owned(),
        (Some(Err(reason)), _) => reason,
        // Such as one of the prefixes of a stack that Spack split.
        (None, _) if stack(inventory, env).is_some_and(|stack| stack.contains(root)) => return None,
        (None, _) => "no usable stack is there".to_owned(),
    };
    let error = Error::new(format!("this shell is set up for ROCm in {}, but {cause}", root.display()));
    Some(error.hint("mount or install that stack; to use another, name one from `rocmenv list`"))
}

/// The stack that the environment names, by its variables or by the hipcc on its PATH.
pub fn stack(inventory: &Inventory, env: &Env) -> Option<Stack> {
    let activated = State::of(env).active();
    let with_root = |root: &Path| {
        // Declared stacks may share a root; the id tells them apart.
        let found = inventory.at(root)?;
        let is_activated =
            |other: &&Candidate| activated.as_ref().is_some_and(|undo| undo.stack == inventory.id(other));
        inventory.candidates.iter().filter(|other| other.root == found.root).find(is_activated).or(Some(found))
    };
    let with_hipcc = || {
        let hipcc = fs::canonicalize(files::find_program("hipcc", env.get("PATH"))?).ok()?;
        hipcc.ancestors().filter(|prefix| *prefix != Path::new(SYSTEM)).find_map(with_root)
    };
    let assemble = |candidate| inventory.assemble(candidate).ok();
    discover::named_roots(env).filter_map(with_root).find_map(assemble).or_else(|| assemble(with_hipcc()?))
}

/// Whether someone pointed the shell at a stack. A hipcc that packages put in /usr/bin or a venv shows no such thing.
fn is_set_up_for(stack: &Stack, env: &Env) -> bool {
    let hipcc = files::find_program("hipcc", env.get("PATH"));
    let folder = hipcc.and_then(|hipcc| fs::canonicalize(hipcc.parent()?).ok());
    discover::named_roots(env).next().is_some() || folder.is_some_and(|folder| stack.contains(&folder))
}
