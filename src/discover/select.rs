//! From what the user said, or did not say, to one stack.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::inventory::Inventory;
use super::skipped::Skipped;
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::settings::{Settings, pin};
use crate::stack::Stack;
use crate::stack::request::Request;

const HOW_TO_ADD_A_ROOT: &str =
    "to search elsewhere, set ROCMENV_PATH=/path or add `roots = [\"/path\"]` to config.toml";

#[derive(Debug)]
pub struct Selection {
    pub stack: Stack,
    pub inventory: Inventory,
    /// The shell names this stack already, whoever set it up.
    pub is_as_it_stands: bool,
}

/// The named stack; with no name, the pinned one, else the configured default, else the newest.
pub fn choose(named: Option<&OsStr>, host: &Host, settings: &Settings) -> Result<Selection> {
    let (request, said_in) = match named {
        Some(text) => (Request::parse(text), None),
        None => default_request(host, settings)?,
    };
    let mut request = settings.without_alias(&request).clone();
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
    let (stack, passed_over) = best(&request, &inventory, settings).map_err(|error| match said_in {
        Some(source) => Error { message: format!("{} (asked for by {source})", error.message), ..error },
        None => error,
    })?;
    inventory.settle_doubts(&request, &stack);
    inventory.warnings.extend(passed_over.iter().map(Skipped::to_string));
    Ok(Selection { stack, inventory, is_as_it_stands: false })
}

/// What `activate` takes when no stack is named, and where that was said.
pub fn default_request(host: &Host, settings: &Settings) -> Result<(Request, Option<String>)> {
    let pinned = host.working_dir.as_deref().map(pin::nearest).transpose()?.flatten();
    Ok(match (pinned, &settings.default) {
        (Some((request, file)), _) => (request, Some(file.display().to_string())),
        (None, Some(request)) => (request.clone(), Some("`default` in the settings".to_owned())),
        (None, None) => (Request::Latest, None),
    })
}

/// The best usable match.
pub fn find(request: &Request, inventory: &Inventory, settings: &Settings) -> Result<Stack> {
    Ok(best(settings.without_alias(request), inventory, settings)?.0)
}

/// The best usable match, and the broken candidates that fit as well or better. A partial stack is the last resort.
fn best(request: &Request, inventory: &Inventory, settings: &Settings) -> Result<(Stack, Vec<Skipped>)> {
    let (mut broken, mut best_partial) = (Vec::new(), Vec::new());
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
            return Ok((only(complete, request)?, broken));
        }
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
        return Error::new(format!("{}{skipped}", nothing_found(&inventory.searched))).hint(HOW_TO_ADD_A_ROOT);
    }
    names.extend(settings.aliases.iter().map(|(alias, request)| format!("{alias} (= {request})")));
    Error::new(format!("no ROCm stack matches `{request}`{skipped}")).hint(format!("installed: {}", names.join(", ")))
}

/// For commands to which an empty machine is no failure.
pub fn explain_nothing_found(inventory: &Inventory) -> Error {
    Error::new(nothing_found(&inventory.searched)).hint(HOW_TO_ADD_A_ROOT)
}

fn nothing_found(searched: &[PathBuf]) -> String {
    let places: Vec<_> = searched.iter().map(|path| path.to_string_lossy()).collect();
    if places.is_empty() {
        "no ROCm stack was found: the settings leave nowhere to look".to_owned()
    } else {
        format!("no ROCm stack was found in {}", places.join(", "))
    }
}
