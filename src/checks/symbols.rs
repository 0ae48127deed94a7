//! A symbol of ROCm's that is not defined: which file needs it, which library was chosen, and which one has it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::fix::entry_behind;
use super::home::Home;
use super::{Evidence, Finding, Kind, Layout, Rule, Stack, Subject, choice, stacks, title};
use crate::evidence::binary::loader::{Library, Resolution};
use crate::evidence::log::Line;
use crate::knowledge::names::{is_rocm_library, library_of, stem};

/// One finding for each library that lacks some.
pub fn missing(evidence: &Evidence, loads: &Resolution) -> Vec<Finding> {
    let mut by_library: BTreeMap<(&Path, &Path), Vec<&str>> = BTreeMap::new();
    for missing in &loads.missing_symbols {
        by_library.entry((&missing.library, &missing.needed_by)).or_default().push(&missing.symbol);
    }
    let finding =
        |((path, needer), symbols): ((&Path, &Path), Vec<&str>)| lacking(evidence, needer, loads.at(path)?, &symbols);
    by_library.into_iter().filter_map(finding).collect()
}

/// What is behind the loader's or the linker's complaint about a symbol.
pub fn behind(evidence: &Evidence, line: &Line) -> Option<Finding> {
    let symbol = line.subject.as_deref()?;
    let expected = library_of(symbol)?;
    let named = line.text.split_once(": undefined symbol").and_then(|(before, _)| before.rsplit(' ').next());
    let Some(needer) = named.filter(|name| name.contains('/')).map(|name| evidence.working_dir.join(name)) else {
        return at_link_time(evidence, symbol, &format!("{expected}.so"));
    };
    let loads = evidence.machine.loads(&needer);
    let library = loads.libraries.iter().find(|library| stem(library.file_name()) == expected)?;
    let is_defined = evidence.machine.defines(library.path()?, symbol)?;
    if is_defined { None } else { lacking(evidence, &needer, library, &[symbol]) }
}

fn lacking(evidence: &Evidence, needer: &Path, library: &Library, symbols: &[&str]) -> Option<Finding> {
    let (path, source) = library.place()?;
    let cause = format!("{} needs {}, which {} lacks", needer.display(), stacks::few(symbols), path.display());
    let holders = holders(evidence, library.file_name(), symbols[0]);
    let chosen = format!("that library is found through {source}; {}", stacks::whereabouts(&holders));
    let finding = match own_stack_of(evidence, needer).filter(|stack| evidence.machine.lies_in(stack, path)) {
        Some(stack) => partly_upgraded(stack, &cause),
        None => {
            // The needer's own stack is the one that it was built with.
            let holder = holders.iter().map(|it| it.0).min_by_key(|stack| !evidence.machine.lies_in(stack, needer));
            let fix = match (holder, entry_behind(library)) {
                (Some(_), Some(entry)) if !evidence.is_own(Path::new(entry.1)) => evidence.remove(&[entry]),
                (Some(stack), _) => evidence.activate_with(stack, &evidence.running_options(), &[]),
                (None, _) => "it was built for another release of ROCm: install or make a build for this one, or \
                              install the release that it was built for"
                    .into(),
            };
            Finding::error(Rule::MissingSymbol, cause, fix)
        }
    };
    let names = symbols.iter().map(|symbol| Subject::Name((*symbol).to_owned()));
    Some(finding.with(chosen).about(names).about_files([needer, path]))
}

/// clang gives the linker the system's folders before the stack's, so a distribution's library of that name wins.
fn at_link_time(evidence: &Evidence, symbol: &str, name: &str) -> Option<Finding> {
    let stack = evidence.stack?;
    let own = evidence.library_in(stack, name)?;
    let holders = holders(evidence, name, symbol);
    let finding = if evidence.machine.defines(&own, symbol)? {
        let mut systems = evidence.others().filter(|other| other.layout == Layout::System);
        let taken = systems.find_map(|system| evidence.library_in(system, name))?;
        if evidence.is_wholly_activated() || evidence.machine.defines(&taken, symbol)? {
            return None;
        }
        let cause = format!("the linker takes {}, which lacks {symbol}, ahead of {}", taken.display(), own.display());
        Finding::error(Rule::MissingSymbol, cause, evidence.activate(stack))
    } else {
        let fix = match choice::best_of(evidence, &Vec::from_iter(holders.iter().map(|it| it.0))) {
            Some(holder) => choice::switch_to(evidence, holder),
            None => "remove the object files and compile again with this stack's headers; if the source calls that \
                     function, use a version of it for this ROCm"
                .into(),
        };
        Finding::error(Rule::MissingSymbol, format!("the link needs {symbol}, which {} lacks", own.display()), fix)
    };
    Some(Finding { kind: Kind::MissingLibrary, ..finding }.with(stacks::whereabouts(&holders)).about_files([own]))
}

/// The stack of which `file` is one of ROCm's own libraries.
pub fn own_stack_of<'e>(evidence: &'e Evidence, file: &'e Path) -> Option<&'e Stack> {
    if is_rocm_library(file.file_name()?.to_str()?) { Home::of(evidence, file)?.stack() } else { None }
}

pub fn partly_upgraded(stack: &Stack, sign: &str) -> Finding {
    let fix = "bring all of its packages to one release, by upgrading the rest or by going back";
    let finding = Finding::error(Rule::PartlyUpgraded, format!("{} is partly upgraded: {sign}", title(stack)), fix);
    finding.about([Subject::Stack(stack.id.clone())])
}

/// The stacks whose library `name` has this symbol or symbol version.
pub fn holders<'e>(evidence: &'e Evidence, name: &str, symbol: &str) -> Vec<(&'e Stack, PathBuf)> {
    let mut holders = evidence.providers(name);
    holders.retain(|(_, file)| evidence.machine.defines(file, symbol) == Some(true));
    holders
}
