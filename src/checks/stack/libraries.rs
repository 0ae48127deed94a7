//! `library-target`: a library has no kernels for the GPU that has to run it.

use std::path::Path;

use crate::checks::{Evidence, Finding, Fix, Rule, Severity, Stack, Target, choice, gpus, listed, title};
use crate::evidence::binary::kpack::{self, Pack};
use crate::evidence::gpu::tables::{LibraryLayout, Needed};
use crate::evidence::stack::libraries::Library;

const INSTALL_PACK: &str = "install its device package for your GPU, such as the wheel rocm-sdk-device-TARGET or amd-torch-device-TARGET; if the file was copied, copy its .kpack folder too";

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    // With --log alone, `node::explain` judges the library and the GPU that the log names.
    if evidence.programs.is_empty() && evidence.log.is_some() {
        return Vec::new();
    }
    let on_node = gpus::present(evidence);
    let mut at_site = gpus::of_site(evidence);
    at_site.retain(|site| on_node.iter().all(|gpu| gpu.processor() != site.processor()));

    // A program may be meant for this node alone.
    if !on_node.is_empty() && !evidence.is_about_the_shell() {
        at_site.clear();
    }
    let on_node = on_node.iter().map(|gpu| (gpu, "this node has"));
    let gpus = on_node.chain(at_site.iter().map(|gpu| (gpu, "the site builds for")));
    let mut findings =
        Vec::from_iter(gpus.filter_map(|(gpu, whose)| finding(evidence, &lacking(evidence, gpu), gpu, whose)));
    findings.extend(evidence.stack_files.loaded.iter().filter_map(|loaded| without_folder(evidence, &loaded.library)));
    findings
}

/// A library that was copied without its kernels. It only warns, since a build may keep them in a place of its own.
fn without_folder(evidence: &Evidence, library: &Library) -> Option<Finding> {
    let layout = evidence.node.as_ref()?.tables.libraries.iter().find(|layout| layout.name == library.name)?;
    if library.kernels.is_some() || layout.embedded || matches!(library.needed, Needed::Rarely | Needed::Never) {
        return None;
    }
    let usual = Path::new(layout.kernels.first()?).parent()?;
    let real = evidence.machine.real_path(&library.path)?;
    for beside in [library.path.parent()?, real.parent()?] {
        let tops = layout.kernels.iter().filter_map(|pattern| top_folder(pattern));
        if tops.map(|top| beside.join(top)).any(|folder| evidence.machine.exists(&folder)) {
            return None;
        }
    }
    let message =
        format!("{} has no folder of kernels: there is no {} beside it", library.path.display(), usual.display());
    Some(Finding::warning(Rule::NoKernelFolder, message, restore_kernels(layout)))
}

/// `file` has no GPU code of its own, and the pack that should hold it is not there.
pub fn missing_pack(evidence: &Evidence, file: &Path, pack: Option<&Pack>) -> Option<Finding> {
    let path = &pack.filter(|pack| pack.targets.is_empty())?.path;
    let message = format!(
        "the GPU code of {} was split off into {}, which is missing or unreadable",
        file.display(),
        path.display()
    );
    let is_elsewhere = kpack::VARIABLES.iter().any(|name| evidence.env.path(name).is_some());
    (!is_elsewhere).then(|| Finding::error(Rule::MissingPack, message, INSTALL_PACK).about_files([path]))
}

/// `../rocblas` in `../rocblas/library/*`.
fn top_folder(pattern: &str) -> Option<&Path> {
    Path::new(pattern).ancestors().filter(|folder| folder.file_name().is_some()).last()
}

pub fn restore_kernels(layout: &LibraryLayout) -> String {
    let by_variable = layout.variable.as_ref().map(|name| format!(", or name it in {name}")).unwrap_or_default();
    format!("put the folder of kernels from the same build of {} beside {}.so{by_variable}", layout.name, layout.file)
}

/// Each library comes with whether a program cannot do without it.
pub fn finding(evidence: &Evidence, lacking: &[(&Library, bool)], gpu: &Target, whose: &str) -> Option<Finding> {
    let libraries = Vec::from_iter(lacking.iter().map(|(library, _)| *library));
    let holdings = holdings(libraries.first()?)?;
    let severity = Severity::error_if(lacking.iter().any(|(_, is_needed)| *is_needed));
    let names = listed(libraries.iter().map(|library| &library.name));
    let has = if libraries.len() == 1 { "has" } else { "have" };
    let message = format!("{names} {has} no kernels for {gpu}, which {whose}: {holdings}");
    Some(Finding::new(Rule::NoKernels, severity, message, fix(evidence, &libraries, gpu)))
}

/// The libraries in question that lack `gpu`, each with whether a program cannot do without it.
pub fn lacking<'e>(evidence: &'e Evidence, gpu: &Target) -> Vec<(&'e Library, bool)> {
    let files = &evidence.stack_files;
    let mut libraries = Vec::new();
    if evidence.programs.is_empty() {
        libraries.extend(files.libraries.iter().map(|library| (library, false)));
    }
    for loaded in &files.loaded {
        libraries.push((&loaded.library, loaded.is_linked || loaded.library.needed == Needed::Always));
    }
    libraries.retain(|(library, is_needed)| library.lacks(gpu) && (*is_needed || library.needed != Needed::Rarely));
    libraries
}

/// What it does have, and where that was read.
fn holdings(library: &Library) -> Option<String> {
    let kernels = library.kernels.as_ref()?;
    let named = kernels.variable.as_ref().map(|name| format!(", which {name} names,")).unwrap_or_default();
    if kernels.targets.is_empty() && is_packed(library) {
        return Some(format!("its pack {} is missing", kernels.path.display()));
    }
    let targets = if kernels.targets.is_empty() { "none".to_owned() } else { Target::join(&kernels.targets, " ") };
    Some(format!("{}{named} holds {targets}", kernels.path.display()))
}

fn is_packed(library: &Library) -> bool {
    library.kernels.as_ref().is_some_and(|kernels| kernels.path.extension().is_some_and(|end| end == "kpack"))
}

fn fix(evidence: &Evidence, libraries: &[&Library], gpu: &Target) -> Fix {
    let serves = |gpu: &Target| libraries.iter().all(|library| !library.lacks(gpu));
    let variables = libraries.iter().filter_map(|library| library.kernels.as_ref()?.variable.as_deref());
    let variables = Vec::from_iter(variables.map(|name| (name, None)));
    if !variables.is_empty() {
        return evidence.set(variables);
    }
    if libraries.iter().all(|library| is_packed(library)) {
        return INSTALL_PACK.replace("TARGET", gpu.processor()).into();
    }
    let mut disguises = gpus::disguises(evidence).into_iter();
    if let Some(disguise) = disguises.find(|disguise| disguise.claimed == *gpu && serves(disguise.real)) {
        return disguise.removal(evidence);
    }
    let names = listed(libraries.iter().map(|library| &library.name));
    match other_stack(evidence, libraries, gpu) {
        Some(stack) if evidence.programs.is_empty() => choice::switch_to(evidence, stack),
        Some(stack) => format!("build it again with {}, where {names} has them", title(stack)).into(),
        None => {
            let mut common = libraries[0].kernels.as_ref().map(|kernels| kernels.targets.clone()).unwrap_or_default();
            common.retain(serves);
            let otherwise = gpus::by_override(evidence, &common, gpu).unwrap_or_default();
            format!("install a ROCm, or a build of {names}, that is made for {gpu}{otherwise}").into()
        }
    }
}

/// One that suits the node, and has each of the libraries with kernels for `gpu`.
fn other_stack<'e>(evidence: &'e Evidence, libraries: &[&Library], gpu: &Target) -> Option<&'e Stack> {
    choice::alternatives(evidence).into_iter().find(|stack| {
        let theirs = evidence.stack_files.elsewhere.get(&stack.id).map_or(&[][..], Vec::as_slice);
        let serves = |name| theirs.iter().any(|its| its.name == name && its.kernels.is_some() && !its.lacks(gpu));
        libraries.iter().all(|library| serves(library.name.as_str()))
    })
}
