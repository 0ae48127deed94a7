//! A symbol of ROCm's that is not defined: which file needs it, which library was chosen, and which one has it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::fix::{entry_behind, past_rpath};
use super::home::Home;
use super::{Evidence, Finding, Fix, Kind, Layout, Rule, Stack, Subject, choice, stacks, title};
use crate::evidence::binary::loader::{Library, MissingSymbol, Resolution};
use crate::evidence::log::Line;
use crate::knowledge::names::{is_rocm_library, library_of, stem};

/// One finding for each file and each library that lacks some for it, by whatever links the file is reached.
pub fn missing(evidence: &Evidence, processes: &[Resolution]) -> Vec<Finding> {
    let mut lacks = BTreeMap::new();
    for loads in processes {
        for MissingSymbol { library, symbol, needed_by } in &loads.missing_symbols {
            let first = (needed_by, loads.at(library), BTreeSet::new());
            lacks.entry((library, evidence.machine.real_path(needed_by))).or_insert(first).2.insert(symbol.as_str());
        }
    }
    let findings = lacks.into_values();
    findings
        .filter_map(|(needer, library, symbols)| lacking(evidence, needer, library?, &Vec::from_iter(symbols)))
        .collect()
}

/// What is behind the loader's or the linker's complaint about a symbol.
pub fn behind(evidence: &Evidence, line: &Line) -> Option<Finding> {
    let symbol = line.subject.as_deref()?;
    let expected = library_of(symbol)?;
    let Some(needer) = line.needer(evidence.working_dir) else {
        return at_link_time(evidence, symbol, &format!("{expected}.so"));
    };
    // A launcher may have given the process other libraries than this shell would.
    let ran =
        evidence.programs.iter().find(|it| it.was_redirected && (it.file == needer || it.loads.at(&needer).is_some()));
    let loads = ran.map_or_else(|| evidence.machine.loads(&needer), |program| program.loads.clone());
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
            Finding::error(Rule::MissingSymbol, cause, replace(evidence, library, holder))
        }
    };
    let names = symbols.iter().map(|symbol| Subject::Name((*symbol).to_owned()));
    Some(finding.with(chosen).about(names).about_files([needer, path]))
}

/// The way from a `library` that lacks a symbol to the copy in `holder`, or to the system's.
fn replace(evidence: &Evidence, library: &Library, holder: Option<&Stack>) -> Fix {
    let name = library.file_name();
    if holder.is_none() && is_rocm_library(name) {
        return "it was built for another release of ROCm: install or make a build for this one, or install the \
                release that it was built for"
            .into();
    }
    let entry = entry_behind(library).filter(|(_, entry)| !evidence.is_own(Path::new(entry)));
    match (past_rpath(library), entry, holder) {
        (Some(fix), ..) => fix,
        (_, Some(entry), _) => evidence.remove(&[entry]),
        (.., Some(stack)) if is_rocm_library(name) || evidence.uses(stack) => {
            evidence.activate_with(stack, &evidence.running_options(), &[])
        }
        _ => format!("update the package that has {name}, which is older than this ROCm needs").into(),
    }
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
