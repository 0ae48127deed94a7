//! `mixed-stacks` and `missing-library` in a program: its libraries against the stacks.

use std::path::Path;

use super::fix::{entry_behind, in_the_command};
use super::home::{Home, Standing};
use super::{Evidence, Finding, Fix, Kind, Rule, Severity, Stack, libraries, listed, stacks, title, wheels};
use crate::evidence::binary::loader::{Library, Resolution, Source};
use crate::evidence::program::{Program, rocm_libraries};
use crate::knowledge::names::{is_cuda_library, is_in_wheel, is_rocm_library, stem};

pub fn check(evidence: &Evidence, program: &Program) -> Vec<Finding> {
    if let Some(finding) = for_cuda(evidence, program) {
        return vec![finding];
    }
    let mut homes = rocm_libraries(&program.loads).filter_map(|library| Home::of(evidence, library.path()?));
    let mut findings = Vec::from_iter(match homes.find(|home| matches!(home, Home::Wheel(_))) {
        Some(wheel) => beside_a_wheel(evidence, program, wheel),
        None => mixed(evidence, program),
    });
    let mut loads = program.loads.clone();
    // Programs such as MPI's try every plugin that they have, and do without those that do not load.
    let has_done_without = program.was_run && !evidence.has_failed_run();
    if has_done_without {
        loads.libraries.retain(|library| library.path().is_some() || is_rocm_library(library.file_name()));
    }
    let failures = libraries::load_failures(evidence, &[loads], &|name| supply(evidence, program, name));
    findings.extend(failures.into_iter().map(|it| if has_done_without { it.into_warning() } else { it }));
    for finding in findings.iter_mut().filter(|finding| program.was_redirected && finding.fix.is_command()) {
        finding.fix = in_the_command("changes LD_LIBRARY_PATH or LD_PRELOAD");
    }
    findings
}

/// The fix that gives `program` the library `name`.
pub fn supply(evidence: &Evidence, program: &Program, name: &str) -> Fix {
    let options = evidence.options_to_run(&program.file);
    if let Some(stack) = satisfying(evidence, program).first() {
        return evidence.activate_with(stack, &options, &[]);
    }
    let providers = evidence.providers(name);
    let Some((stack, file)) = providers.first() else {
        let is_a_stacks_tool = evidence.owner(&program.file).is_some_and(|stack| stack.layout.is_dedicated());
        return if is_rocm_library(name) || is_a_stacks_tool {
            libraries::obtain(evidence, name)
        } else {
            format!("install or load what provides {name}, or build it again on this machine").into()
        };
    };
    let is_opened = program.was_run && program.loads_with.is_empty();
    match evidence.stack {
        Some(own) if is_opened && evidence.uses(stack) => libraries::supply(evidence, own, name),
        _ if is_opened => evidence.activate_with(stack, &options, &[]),
        _ => {
            let folder = file.parent().unwrap_or(file).display();
            format!("link it with -Wl,-rpath,{folder}, or build it again with the active stack").into()
        }
    }
}

/// Installing CUDA would let it load, and still give it no GPU.
fn for_cuda(evidence: &Evidence, program: &Program) -> Option<Finding> {
    let is_cuda = |library: &&Library| is_cuda_library(library.file_name());
    // A framework that can do without the GPU is judged by the checks of Python.
    let library = match program.was_run {
        true if evidence.has_failed_run() => program.loads.failures().find(is_cuda)?,
        false if !program.uses_hip() => program.loads.libraries.iter().find(is_cuda)?,
        _ => return None,
    };
    let needer = library.needed_by.first()?;
    let message =
        format!("{} needs {}, so it is built for CUDA, which does not drive AMD GPUs", needer.display(), library.name);
    let (kind, fix) = if is_in_wheel(needer) {
        (
            Kind::Python,
            "replace the package with a build for ROCm; pip takes the CUDA build unless it is given a ROCm index",
        )
    } else {
        (Kind::Platform, "use a build for ROCm, or build it with its option for HIP and with HIP_PLATFORM set to amd")
    };
    let has_nvidias_driver = evidence.machine.exists(Path::new("/dev/nvidiactl"));
    (!has_nvidias_driver).then(|| Finding { kind, ..Finding::error(Rule::BuiltForCuda, message, fix) })
}

/// The stacks under which it would start with no ROCm library from elsewhere, first the one that built it.
pub fn satisfying<'e>(evidence: &'e Evidence, program: &Program) -> Vec<&'e Stack> {
    let satisfies = |stack: &&Stack| {
        let Some(loads) = program.loads_with.get(&stack.id) else { return false };
        let is_inside = |library: &Library| library.path().is_some_and(|path| evidence.machine.lies_in(stack, path));
        // A stack with no HIP runtime borrows one, so the lender's libraries must not be displaced either.
        let runtimes = rocm_libraries(loads).filter(|library| stem(library.file_name()) == "libamdhip64");
        let mut homes = runtimes.filter_map(|library| evidence.owner(library.path()?)).chain([*stack]);
        let is_unmixed = homes.all(|home| strays(evidence, Home::Installed(home), loads).is_empty());
        loads.would_load() && is_unmixed && rocm_libraries(loads).any(is_inside)
    };
    let mut stacks = Vec::from_iter(evidence.own_then_others().filter(satisfies));
    let builders =
        Vec::from_iter(program.built_by.compilers.iter().flat_map(|clang| stacks::stacks_with(evidence, clang)));
    stacks.sort_by_key(|stack| builders.iter().position(|builder| builder.id == stack.id).unwrap_or(usize::MAX));
    stacks
}

/// The ROCm libraries that load in place of those of `home`.
fn strays<'r>(evidence: &Evidence, home: Home, resolution: &'r Resolution) -> Vec<&'r Library> {
    let is_stray = |path| home.standing(evidence, path) == Standing::Displaces;
    rocm_libraries(resolution).filter(|library| library.path().is_some_and(is_stray)).collect()
}

/// A wheel's ROCm is sound by itself, whichever stack the shell uses.
fn beside_a_wheel(evidence: &Evidence, program: &Program, wheel: Home) -> Option<Finding> {
    let strays = strays(evidence, wheel, &program.loads);
    strays.first()?;
    let message = format!("{} {wheel}, and with it {}", loading(program), intruders(evidence, &strays));
    let entries: Option<Vec<_>> = strays.iter().map(|library| entry_behind(library)).collect();
    let fix = match entries {
        Some(entries) => wheels::without(evidence, &entries),
        None => "use builds of the packages that share one ROCm: all the wheel's, or all the stack's".into(),
    };
    Some(Finding::error(Rule::MixedProcess, message, fix).about_files(files(&strays)))
}

/// The libraries, and what needs them.
fn files<'l>(libraries: &[&'l Library]) -> impl Iterator<Item = &'l Path> {
    libraries.iter().flat_map(|library| library.needed_by.iter().map(AsRef::as_ref).chain(library.path()))
}

fn loading(program: &Program) -> String {
    if program.was_run { format!("{} loaded", program.file.display()) } else { "it would load".to_owned() }
}

fn intruders(evidence: &Evidence, strays: &[&Library]) -> String {
    stacks::few(strays.iter().filter_map(|library| {
        let (path, source) = library.place()?;
        let owner = Home::of(evidence, path).and_then(Home::stack);
        let owner = owner.map(|owner| format!(" (ROCm {})", owner.id)).unwrap_or_default();
        let needer = library.needed_by.first().map(|path| format!(", for {}", path.display())).unwrap_or_default();
        Some(format!("{}{owner} through {source}{needer}", path.display()))
    }))
}

/// Libraries of two stacks in one process are an error. Those of one stack that is not the shell's are a surprise.
fn mixed(evidence: &Evidence, program: &Program) -> Option<Finding> {
    let resolution = &program.loads;
    let first = program.hip_runtimes().next().or_else(|| rocm_libraries(resolution).find(|it| it.path().is_some()))?;
    let (path, owner) = (first.path()?, evidence.owner(first.path()?));
    let beside_it = match owner {
        Some(stack) => strays(evidence, Home::Installed(stack), resolution),
        None => program.hip_runtimes().skip(1).collect(),
    };
    let loads = loading(program);
    let (severity, strays, message) = if beside_it.is_empty() {
        let (stack, strays) = (evidence.stack?, strays(evidence, Home::Installed(evidence.stack?), resolution));
        strays.first()?;
        let message = format!("the shell uses {}, but {loads} {}", title(stack), intruders(evidence, &strays));
        (Severity::Warning, strays, message)
    } else {
        let home = owner.map_or_else(|| path.display().to_string(), title);
        let message = format!("{loads} {} from {home}, and with it {}", first.name, intruders(evidence, &beside_it));
        (Severity::Error, beside_it, message)
    };
    let entries: Option<Vec<_>> = strays.iter().map(|library| entry_behind(library)).collect();
    let fix: Fix = match (entries, satisfying(evidence, program).first()) {
        (Some(entries), _) if entries.iter().all(|(_, entry)| !evidence.is_own(Path::new(entry))) => {
            evidence.remove(&entries)
        }
        (_, Some(stack)) => evidence.activate_with(stack, &evidence.options_to_run(&program.file), &[]),
        _ if strays.iter().all(|library| matches!(library.place(), Some((_, Source::Rpath { .. })))) => format!(
            "an RPATH outranks every variable: uninstall the copies of {} that it leads to if nothing else needs them, \
             or build it, and the libraries that it needs, again with one stack active",
            listed(strays.iter().map(|library| library.file_name()))
        )
        .into(),
        _ => "build it, and the libraries that it needs, again with one stack active".into(),
    };
    Some(Finding::new(Rule::MixedProcess, severity, message, fix).about_files(files(&strays)).about_files([path]))
}
