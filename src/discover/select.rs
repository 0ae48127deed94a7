//! From what the user said, or did not say, to one stack.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

use super::inventory::Inventory;
use super::skipped::Skipped;
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::settings::pin::{self, Pin};
use crate::settings::{Options, Settings};
use crate::stack::Stack;
use crate::stack::request::Request;

#[derive(Debug)]
pub struct Selection {
    pub stack: Stack,
    pub inventory: Inventory,
    pub chosen_by: ChosenBy,
    /// The shell names this stack already, whoever set it up.
    pub is_as_it_stands: bool,
    /// The pin whose options apply.
    pub pin: Option<Pin>,
    /// The options that the shell was set up with, if they apply.
    pub inherited: Options,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChosenBy {
    Argument,
    Pin(PathBuf),
    Shell,
    Default,
    Newest,
}

impl Selection {
    /// A stack that the command line asked for.
    pub fn new(stack: Stack, inventory: Inventory) -> Self {
        let (chosen_by, inherited) = (ChosenBy::Argument, Options::default());
        Self { stack, inventory, chosen_by, is_as_it_stands: false, pin: None, inherited }
    }

    /// The stack that the shell uses. Nothing that could not be read would have been taken in its place.
    pub fn of_shell(stack: Stack, mut inventory: Inventory) -> Self {
        inventory.settle_doubts(&Request::Name(stack.id.clone()), &stack);
        Self { chosen_by: ChosenBy::Shell, ..Self::new(stack, inventory) }
    }

    /// The `typed` options, completed first by whatever chose the stack.
    pub fn options(&self, typed: &Options) -> Options {
        match &self.pin {
            Some(pin) if self.chosen_by == ChosenBy::Shell => typed.over(&self.inherited).over(&pin.options),
            Some(pin) => typed.over(&pin.options).over(&self.inherited),
            None => typed.over(&self.inherited),
        }
    }
}

impl ChosenBy {
    /// Adds this source to the first line of an error about the choice.
    pub fn explain(&self, error: Error) -> Error {
        let (first, rest) = error.message.split_at(error.message.find('\n').unwrap_or(error.message.len()));
        let (first, colon) = first.strip_suffix(':').map_or((first, ""), |first| (first, ":"));
        let source = match self {
            Self::Newest => "nothing names a stack, so the newest is wanted".to_owned(),
            source => format!("asked for by {source}"),
        };
        Error { message: format!("{first} ({source}){colon}{rest}"), ..error }
    }
}

impl fmt::Display for ChosenBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument => f.write_str("the command line"),
            Self::Pin(file) => file.display().fmt(f),
            Self::Shell => f.write_str("the shell"),
            Self::Default => f.write_str("`default` in the settings"),
            Self::Newest => f.write_str("being the newest"),
        }
    }
}

/// The named stack; with no name, the pinned one, else the configured default, else the newest.
pub fn choose(named: Option<&OsStr>, host: &Host, settings: &Settings) -> Result<Selection> {
    if let Some(text) = named {
        return choose_as(&Request::parse(text), ChosenBy::Argument, host, settings);
    }
    let mut warnings = Vec::new();
    let pin = nearest_pin(host, &mut warnings)?;
    let mut selection = choose_by(pin, host, settings)?;
    selection.inventory.warnings.extend(warnings);
    Ok(selection)
}

/// The pinned stack; with no pin, the configured default, else the newest.
pub fn choose_by(pin: Option<Pin>, host: &Host, settings: &Settings) -> Result<Selection> {
    let (request, chosen_by) = request_of(pin.as_ref(), settings);
    Ok(Selection { pin, ..choose_as(&request, chosen_by, host, settings)? })
}

pub fn nearest_pin(host: &Host, warnings: &mut Vec<String>) -> Result<Option<Pin>> {
    host.working_dir.as_deref().map_or(Ok(None), |folder| pin::nearest(folder, warnings))
}

/// What `activate` takes when no stack is named, and where that was said.
pub fn default_request(host: &Host, settings: &Settings) -> Result<(Request, ChosenBy)> {
    Ok(request_of(nearest_pin(host, &mut Vec::new())?.as_ref(), settings))
}

/// The roots of the stacks that `request` is content with. Only the newest will do for `latest`.
pub fn fitting(request: &Request, inventory: &Inventory, settings: &Settings) -> Vec<PathBuf> {
    match settings.without_alias(request) {
        Request::Latest => Vec::from_iter(find(request, inventory, settings).map(|stack| stack.root)),
        request => inventory.ranked(request).concat().iter().map(|candidate| candidate.root.clone()).collect(),
    }
}

fn request_of(pin: Option<&Pin>, settings: &Settings) -> (Request, ChosenBy) {
    match (pin, &settings.default) {
        (Some(pin), _) => (pin.request.clone(), ChosenBy::Pin(pin.file.clone())),
        (None, Some(request)) => (request.clone(), ChosenBy::Default),
        (None, None) => (Request::Latest, ChosenBy::Newest),
    }
}

/// The best usable match for a request that came from `chosen_by`.
pub fn choose_as(request: &Request, chosen_by: ChosenBy, host: &Host, settings: &Settings) -> Result<Selection> {
    let mut request = settings.without_alias(request).clone();
    if let Request::Path(path) = &request
        && let Some(build) = Request::bare_hash(path)
        && !path.exists()
    {
        request = build;
    }
    let mut inventory = match &request {
        Request::Path(path) => Inventory::discover_at(path, host, settings),
        _ => Inventory::discover(host, settings),
    };
    let (stack, passed_over) = best(&request, &inventory, settings).map_err(|error| chosen_by.explain(error))?;
    inventory.settle_doubts(&request, &stack);
    inventory.warnings.extend(passed_over.iter().map(Skipped::to_string));
    Ok(Selection { chosen_by, ..Selection::new(stack, inventory) })
}

/// The best usable match.
pub fn find(request: &Request, inventory: &Inventory, settings: &Settings) -> Result<Stack> {
    Ok(best(settings.without_alias(request), inventory, settings)?.0)
}

/// The best usable match, and the broken candidates that fit as well or better. A partial stack is the last resort.
fn best(request: &Request, inventory: &Inventory, settings: &Settings) -> Result<(Stack, Vec<Skipped>)> {
    let (mut broken, mut doubtful, mut best_partial) = (Vec::new(), Vec::new(), Vec::new());
    for group in inventory.ranked(request) {
        let (mut complete, mut partial) = (Vec::new(), Vec::new());
        for candidate in group {
            match inventory.assemble(candidate) {
                Ok(stack) if stack.is_complete() => complete.push(stack),
                Ok(stack) => partial.push(stack),
                Err(reason) => broken.push(Skipped::new(&candidate.root, reason)),
            }
        }
        if !complete.is_empty() {
            return Ok((only(complete, request)?, [broken, doubtful].concat()));
        }
        // It may be partial only because a part could not be read.
        doubtful.extend(partial.iter().filter_map(|stack| Some(Skipped::new(&stack.root, stack.notes.first()?))));
        if best_partial.is_empty() {
            best_partial = partial;
        }
    }
    match broken.first() {
        _ if !best_partial.is_empty() => Ok((only(best_partial, request)?, broken)),
        Some(Skipped { path, reason }) => Err(unusable(path, reason)),
        None => Err(not_found(request, inventory, settings)),
    }
}

fn only(mut equals: Vec<Stack>, request: &Request) -> Result<Stack> {
    if equals.len() == 1 {
        return Ok(equals.remove(0));
    }
    let ids: Vec<String> = equals.iter().map(|stack| format!("\n  {}  {}", stack.id, stack.root.display())).collect();
    Err(Error::new(format!("`{request}` fits {} builds equally:{}", equals.len(), ids.concat()))
        .hint("name one by its id, or give it an alias in the settings"))
}

fn unusable(root: &Path, reason: &str) -> Error {
    Error::new(format!("{} is no usable ROCm stack: {reason}", root.display()))
        .hint("`rocmenv list -v` shows the usable stacks, and why others were skipped")
}

fn not_found(request: &Request, inventory: &Inventory, settings: &Settings) -> Error {
    if let Some(mistake) = request.mistake() {
        return Error::new(mistake).hint("write it as in '>=6.2' or '>=6.0,<7', in quotes for the shell");
    }
    if let Request::Path(path) = request {
        return match inventory.skipped.first() {
            Some(skipped) if inventory.candidates.is_empty() => unusable(path, &skipped.reason),
            _ => Error::new(format!("{} is not the root of one stack", path.display()))
                .hint("put a folder of stacks or a Spack store on ROCMENV_PATH, and name a version"),
        };
    }
    let (stacks, skipped) = inventory.stacks();
    let skipped: String = skipped.iter().map(|skipped| format!("\n  {skipped}")).collect();
    let mut names: Vec<String> = stacks.into_iter().filter(|s| !s.policy.hidden).map(|stack| stack.id).collect();
    if names.is_empty() {
        let nothing = explain_nothing_found(inventory);
        return Error { message: nothing.message + &skipped, ..nothing };
    }
    names.extend(settings.aliases.iter().map(|(alias, request)| format!("{alias} (= {request})")));
    Error::new(format!("no ROCm stack matches `{request}`{skipped}")).hint(format!("installed: {}", names.join(", ")))
}

/// For commands to which an empty machine is no failure.
pub fn explain_nothing_found(inventory: &Inventory) -> Error {
    let places: Vec<_> = inventory.searched.iter().map(|path| path.to_string_lossy()).collect();
    let message = if places.is_empty() {
        "no ROCm stack was found: the settings leave nowhere to look".to_owned()
    } else {
        format!("no ROCm stack was found in {}", places.join(", "))
    };
    Error::new(message).hint("to search elsewhere, set ROCMENV_PATH=/path or add `roots = [\"/path\"]` to config.toml")
}
