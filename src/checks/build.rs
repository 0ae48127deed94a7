//! `stale-build` and its kin: what a build folder has recorded, against the shell, the node and itself.

use std::path::{Path, PathBuf};

use super::home::{Home, homes};
use super::{
    Component, Evidence, Finding, Fix, Layout, Rule, Severity, Target, bitcode, gpus, hardening, listed, title,
    unfinished, wanted,
};
use crate::base::flags;
use crate::evidence::build::{BuildFolder, COMMANDS};
use crate::knowledge::messages::About;

/// The entries in which projects name their GPUs.
const TARGET_LISTS: [&str; 3] = ["CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS", "AMDGPU_TARGETS"];

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    let mut findings = Vec::new();
    for folder in &evidence.builds {
        let found = [
            other_stacks(evidence, folder),
            gcc_for_gpu_code(evidence, folder),
            unbuildable(evidence, folder).or_else(|| other_gpus(evidence, folder)),
            unfound(evidence, folder),
            hardening::in_folder(folder),
        ];
        if found.iter().all(Option::is_none) {
            findings.extend(unfinished::check(evidence, folder, !stacks_in(evidence, folder).is_empty()));
        }
        // Without --build, the folder may be unrelated to the user's trouble, so it only warns.
        let at_most = Severity::error_if(folder.was_named);
        findings.extend(found.into_iter().flatten().map(|it| Finding { severity: it.severity.max(at_most), ..it }));
    }
    findings
}

/// Each ROCm that the folder names, with the first entry that names it.
pub fn stacks_in<'e>(evidence: &'e Evidence, folder: &'e BuildFolder) -> Vec<(Home<'e>, String)> {
    let mut named: Vec<(&Path, String)> = Vec::new();
    let mut entries = Vec::from_iter(&folder.cache);
    entries.sort_by_key(|(name, _)| !name.ends_with("_COMPILER"));
    // Where a project installs to says nothing about what it is built with.
    for (name, value) in
        entries.into_iter().filter(|(name, _)| !name.contains("INSTALL") && !name.contains("PACKAGING"))
    {
        let paths = value.split([';', ' ']).flat_map(|word| flags::paths_in_flag(word.as_ref()));
        // Most projects give /opt/rocm as a place to search, whether or not anything comes from there.
        let paths = paths.filter(|path| *path != Path::new("/opt/rocm") && !name.ends_with("PREFIX_PATH"));
        named.extend(paths.map(|path| (stand_in(evidence, name, path), format!("{name} is {}", path.display()))));
    }
    named.extend(
        folder.commands.paths.iter().map(|path| (path.as_path(), format!("{COMMANDS} has {}", path.display()))),
    );
    homes(evidence, named)
}

/// A clang in /usr is no sign of ROCm unless it is CMAKE_HIP_COMPILER. Then the path of the system's hipcc is used
/// instead, which `Home` recognises.
fn stand_in<'e>(evidence: &'e Evidence, name: &str, path: &'e Path) -> &'e Path {
    let shared = evidence.owner(path).filter(|stack| name == "CMAKE_HIP_COMPILER" && stack.layout == Layout::System);
    shared.and_then(|stack| stack.place(Component::Hipcc)).map_or(path, |hipcc| &hipcc.path)
}

/// A finding if the folder is configured with another ROCm than the shell's, or with several.
pub fn other_stacks(evidence: &Evidence, folder: &BuildFolder) -> Option<Finding> {
    let (found, dir) = (stacks_in(evidence, folder), folder.dir.display());
    let named = listed(found.iter().map(|(home, entry)| format!("{home} ({entry})")));
    let (rule, message) = match (&found[..], evidence.stack) {
        ([], _) | ([(Home::Wheel(_), _)], _) | ([(Home::Installed(_), _)], None) => return None,
        ([(Home::Installed(stack), _)], _) if evidence.uses(stack) => return None,
        ([_], Some(own)) => (Rule::StaleBuild, format!("{named}, but the shell uses {}", title(own))),
        ([_], None) => (Rule::StaleBuild, named),
        _ => (Rule::MixedBuild, format!("more than one ROCm: {named}")),
    };
    let again = "A fresh configuration needs your -D options again, less any that name a stack";
    let stack = evidence.stack.or_else(|| found.iter().find_map(|(home, _)| home.stack()));
    let fix = match stack {
        Some(stack) if !evidence.is_wholly_activated() => evidence.activate(stack).then(afresh(folder, &[])),
        _ => afresh(folder, &[]),
    };
    let finding = Finding::error(rule, format!("{dir} is configured with {message}. {again}"), fix);
    Some(finding.about(found.iter().map(|(home, _)| home.subject())))
}

fn gcc_for_gpu_code(evidence: &Evidence, folder: &BuildFolder) -> Option<Finding> {
    let is_gcc = |compiler: &&PathBuf| {
        let real = evidence.machine.real_path(compiler).unwrap_or_else(|| compiler.to_path_buf());
        let name = real.file_name().unwrap_or_default().to_string_lossy();
        (name.contains("g++") || name.contains("gcc")) && !name.contains("clang")
    };
    let gcc = folder.commands.gpu_compilers.iter().find(is_gcc)?;
    let message = format!(
        "in {}, {} is given --offload-arch or -x hip, which only clang knows; hip::device adds them. \
         A fresh configuration needs your -D options again",
        folder.dir.display(),
        gcc.display()
    );
    Some(Finding::error(Rule::GccForGpuCode, message, afresh(folder, &["-DCMAKE_CXX_COMPILER=hipcc"])))
}

fn unfound(evidence: &Evidence, folder: &BuildFolder) -> Option<Finding> {
    folder.entry("hip_DIR").filter(|value| folder.was_named && value.ends_with("-NOTFOUND"))?;
    let (here, fix) = wanted::look_up(evidence, About::Package, "hip");
    let message = format!("in {}, CMake did not find the package hip; here, {here}", folder.dir.display());
    Some(Finding::error(Rule::PackageNotFound, message, fix.unwrap_or_else(|| afresh(folder, &[]))))
}

fn unbuildable(evidence: &Evidence, folder: &BuildFolder) -> Option<Finding> {
    let (entry, targets) = targets_in(folder)?;
    let finding = targets.iter().find_map(|target| bitcode::unbuildable(evidence, target))?;
    Some(finding.after(&format!("in {}, {entry} asks for {}, but ", folder.dir.display(), listed(&targets))))
}

/// The targets that the folder builds for, and the entry that says so.
pub fn targets_in(folder: &BuildFolder) -> Option<(&'static str, Vec<Target>)> {
    let listed_in = |name: &'static str| {
        let targets = Vec::from_iter(folder.entry(name)?.split([';', ',', ' ']).filter_map(|word| word.parse().ok()));
        (!targets.is_empty()).then_some((name, targets))
    };
    let in_cache = TARGET_LISTS.into_iter().find_map(listed_in);
    let in_commands = Vec::from_iter(folder.commands.targets.iter().cloned());
    if in_commands.is_empty() {
        in_cache
    } else {
        Some((in_cache.map_or(TARGET_LISTS[0], |(name, _)| name), in_commands))
    }
}

fn other_gpus(evidence: &Evidence, folder: &BuildFolder) -> Option<Finding> {
    let (entry, built) = targets_in(folder)?;
    let dir = folder.dir.display();
    let (present, site) = (gpus::present(evidence), gpus::of_site(evidence));
    let (whose, gpus) = if present.is_empty() { ("the site", &site) } else { ("this node", &present) };
    let serves = |gpus: &[Target]| gpus.iter().any(|gpu| built.iter().any(|code| code.runs_on(gpu)));
    if gpus.is_empty() || serves(&present) || serves(&site) || !gpus.iter().all(|gpu| evidence.can_build(gpu)) {
        return None;
    }
    let message = format!("{dir} builds for {}, but {whose} has {}", listed(&built), listed(gpus));
    let words = ["cmake", &format!("-D{entry}={}", Target::join(gpus, ";")), &dir.to_string()];
    Some(Finding::warning(Rule::OtherTargets, message, Fix::Command(shell_words::join(words))))
}

/// `--fresh` came with CMake 3.24.
fn afresh(folder: &BuildFolder, options: &[&str]) -> Fix {
    let Some(source) = folder.entry("CMAKE_HOME_DIRECTORY") else {
        return format!("configure it afresh, as with `{}`", [&["cmake --fresh"], options].concat().join(" ")).into();
    };
    let dir = folder.dir.to_string_lossy();
    let arguments = shell_words::join(["-S", source, "-B", &dir].into_iter().chain(options.iter().copied()));
    if folder.is_from_before((3, 24)) {
        let recorded = shell_words::join([format!("{dir}/CMakeCache.txt"), format!("{dir}/CMakeFiles")]);
        return Fix::Command(format!("rm -r {recorded}; cmake {arguments}"));
    }
    Fix::Command(format!("cmake --fresh {arguments}"))
}
