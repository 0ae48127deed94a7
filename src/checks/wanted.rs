//! A file that a tool did not find: whether this stack has it, another one, or none.

use std::path::{Path, PathBuf};

use super::libraries::is_on_library_path;
use super::{Component, Evidence, Fix, Layout, Stack, choice, libraries, stacks, title};
use crate::knowledge::messages::About;
use crate::stack::system;

/// Says which stacks have `name`, and gives a fix. There is no fix if the shell already leads to the file.
pub fn look_up(evidence: &Evidence, about: About, name: &str) -> (String, Option<Fix>) {
    let file_name = if about == About::Link { format!("lib{name}.so") } else { name.to_owned() };
    let holder = |stack| Some((stack, file_in(evidence, stack, about, &file_name)?));
    let holders: Vec<(&Stack, PathBuf)> = evidence.own_then_others().filter_map(holder).collect();
    let places = stacks::whereabouts(&holders);
    match (holders.first(), evidence.stack) {
        (Some((stack, file)), _) if evidence.uses(stack) => (places, within_own(evidence, about, file)),
        (Some(_), own) => {
            let state = own.map_or("the shell uses no stack".to_owned(), |own| format!("{} lacks it", title(own)));
            (format!("{state}, and {places}"), from_another(evidence, about, &holders))
        }
        (None, own) => nowhere(evidence, own, about, &file_name),
    }
}

fn file_in(evidence: &Evidence, stack: &Stack, about: About, name: &str) -> Option<PathBuf> {
    let below_prefixes: Vec<String> = match about {
        About::Library | About::Link => return evidence.library_in(stack, name),
        About::Header => vec![format!("include/{name}")],
        About::Program => vec![format!("bin/{name}")],
        About::Package => {
            [name.to_owned(), name.to_lowercase()].iter().flat_map(|name| package_folders(name)).collect()
        }
        About::Target | About::Symbol => Vec::new(),
    };
    let usual = stack.prefixes.iter().flat_map(|prefix| below_prefixes.iter().map(|path| prefix.path.join(path)));
    let beside_clang =
        if about == About::Program { stack.place(Component::Clang).map(|at| at.dir.join(name)) } else { None };
    usual.chain(beside_clang).find(|file| evidence.machine.exists(file))
}

fn package_folders(name: &str) -> Vec<String> {
    let in_lib = system::LIB_DIRS.iter().map(|lib| format!("{lib}/cmake/{name}"));
    in_lib.chain([format!("share/cmake/{name}"), format!("share/{name}/cmake")]).collect()
}

fn within_own(evidence: &Evidence, about: About, file: &Path) -> Option<Fix> {
    let stack = evidence.stack.filter(|stack| stack.layout != Layout::System)?;
    match about {
        About::Library if is_on_library_path(evidence.env, file) => None,
        About::Library => {
            let name = file.file_name()?.to_string_lossy();
            loading_from(evidence, stack, file).or_else(|| Some(libraries::supply(evidence, stack, &name)))
        }
        _ => (!evidence.is_wholly_activated()).then(|| evidence.activate(stack)),
    }
}

fn from_another(evidence: &Evidence, about: About, holders: &[(&Stack, PathBuf)]) -> Option<Fix> {
    if about == About::Library {
        let by_activation = holders.iter().find_map(|(stack, file)| loading_from(evidence, stack, file));
        let folder = holders.first()?.1.parent()?.display();
        let advice =
            format!("link the program with -Wl,-rpath,{folder}, or build the program again with the active stack");
        return by_activation.or(Some(advice.into()));
    }
    let stacks = Vec::from_iter(holders.iter().map(|(stack, _)| *stack));
    Some(choice::switch_to(evidence, choice::best_of(evidence, &stacks)?))
}

/// Activating a stack supplies only the libraries of the folders that it puts on LD_LIBRARY_PATH.
fn loading_from(evidence: &Evidence, stack: &Stack, file: &Path) -> Option<Fix> {
    let options = evidence.running_options();
    let env = evidence.after_activation(stack, &options)?;
    let supplies_it = stack.layout != Layout::System && is_on_library_path(&env, file);
    supplies_it.then(|| evidence.activate_with(stack, &options, &[]))
}

fn nowhere(evidence: &Evidence, own: Option<&Stack>, about: About, name: &str) -> (String, Option<Fix>) {
    if matches!(about, About::Library | About::Link) {
        return (libraries::whereabouts(evidence, name), Some(libraries::obtain(evidence, name)));
    }
    let Some(stack) = own else {
        return ("no installed stack has it".to_owned(), Some("install ROCm's development packages".into()));
    };
    // ROCm 6 dropped the headers that led from `rocblas.h` to `rocblas/rocblas.h`.
    let moved = format!("{}/{name}", name.split(['.', '-', '_']).next().unwrap_or_default());
    if about == About::Header && file_in(evidence, stack, about, &moved).is_some() {
        let fix = format!("include <{moved}>, or use a version of the source that is made for this ROCm");
        return (format!("{} has it as {moved}", title(stack)), Some(fix.into()));
    }
    let part = name.split(['/', '.']).next().unwrap_or(name);
    let fix = format!("install the development package of {part} for ROCm {}", stack.version);
    (format!("{} lacks {name}, and no installed stack has it", title(stack)), Some(fix.into()))
}
