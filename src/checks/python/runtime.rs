//! The ROCm runtime that the packages would load.

use std::path::{Path, PathBuf};
use std::slice;

use crate::checks::{Evidence, Finding, Rule, Subject, Version, libraries, opened, title, wheels};
use crate::evidence::binary::loader::{Library, Outcome, Resolution, Source};
use crate::evidence::python::{Package, Python};
use crate::knowledge::names::{is_in_wheel, is_rocm_library, stem};

pub fn check(evidence: &Evidence, python: &Python) -> Vec<Finding> {
    let mut findings = Vec::new();
    for package in python.in_question(evidence) {
        findings.extend(would_not_load(evidence, package, slice::from_ref(&package.loads), "and would not import"));
        findings.extend(would_not_load(
            evidence,
            package,
            &package.broken_extensions,
            "and a part of it would not import",
        ));
        findings.extend(opened::executable_stack(&package.refused));
        findings.extend(for_another_release(evidence, package));
        findings.extend(under_wsl(evidence, package));
    }
    if findings.is_empty() {
        findings.extend(old_library_of_the_interpreter(evidence, &python.opening_hip));
    }
    findings.extend(two_runtimes(python));
    findings.extend(other_amdsmi(evidence, python));
    findings
}

/// A package may load other libraries by itself before its import needs them, so only ROCm's count as missing.
fn would_not_load(evidence: &Evidence, package: &Package, loads: &[Resolution], harm: &str) -> Vec<Finding> {
    let is_rocms = |file: &PathBuf| is_rocm_library(&file.file_name().unwrap_or_default().to_string_lossy());
    let counts =
        |it: &Library| it.path().is_some() || is_rocm_library(it.file_name()) || it.needed_by.iter().any(is_rocms);
    let mut loads = loads.to_vec();
    loads.iter_mut().for_each(|loads| loads.libraries.retain(counts));
    let cure = |name: &str| match evidence.providers(name).first() {
        Some((stack, _)) if evidence.uses(stack) => libraries::supply(evidence, stack, name),
        Some((stack, _)) => evidence.activate_with(stack, &evidence.running_options(), &[]),
        None => libraries::obtain(evidence, name),
    };
    let lead = format!("{} is built for {}, {harm}: ", package.title(), package.platform);
    let is_by_path = |finding: &Finding| finding.subjects.contains(&Subject::Variable("LD_LIBRARY_PATH"));
    let failures = libraries::load_failures(evidence, &loads, &cure).into_iter();
    let with_cause = |finding: Finding| match wheels::displaced(evidence) {
        Some(cause) if is_by_path(&finding) => Finding { fix: cause.fix, ..finding },
        _ => finding,
    };
    failures.map(|finding| with_cause(finding).after(&lead)).collect()
}

/// The package for ROCm that lacks the library `name`, once the loader has complained of it.
pub fn needing(evidence: &Evidence, name: &str) -> Option<Finding> {
    let lacks_it = |package: &&Package| package.loads.failures().any(|library| library.file_name() == name);
    let package = evidence.python.as_ref()?.in_question(evidence).into_iter().find(lacks_it)?;
    let here = libraries::whereabouts(evidence, name);
    let message = format!("{} is built for {}, and needs {name}; {here}", package.title(), package.platform);
    let fix = match evidence.providers(name).first() {
        Some((stack, _)) => libraries::supply(evidence, evidence.stack.unwrap_or(stack), name),
        None => format!(
            "if {name} was part of another release of ROCm, {}; otherwise install the package that has it",
            package.framework.install
        )
        .into(),
    };
    Some(Finding::error(Rule::MissingLibrary, message, fix).about([Subject::Name(name.to_owned())]))
}

/// No fault by itself, since the releases of one major number often serve for each other.
pub fn on_another_release(evidence: &Evidence, package: &Package) -> Option<Finding> {
    let release = package.platform.release()?;
    let stack = evidence.owner(package.runtime.as_deref().filter(|file| !is_in_wheel(file))?)?;
    if release.covers(&stack.version) || stack.version == Version::UNKNOWN {
        return None;
    }
    let message = format!("{} is built for ROCm {release}, but loads the runtime of {}", package.title(), title(stack));
    let fix = match evidence.others().find(|other| release.covers(&other.version)) {
        Some(same) => evidence.activate_with(same, &evidence.running_options(), &[]),
        None => format!("{}; or install ROCm {release}", package.framework.install).into(),
    };
    Some(Finding::warning(Rule::OtherRelease, message, fix))
}

/// For a package whose libraries could not be read: its name gives the major release of ROCm, and so the soname of
/// the HIP that it will open.
fn for_another_release(evidence: &Evidence, package: &Package) -> Option<Finding> {
    let release = package.platform.release()?;
    let (major, stack) = (release.numbers()[0], evidence.stack?);
    let is_known = package.runtime.is_some() || !package.loads.libraries.is_empty() || package.framework.with.is_some();
    let soname = format!("libamdhip64.so.{major}");
    if is_known
        || package.framework.name == "torch"
        || evidence.library_in(stack, &soname).is_some()
        || stack.version.numbers().first() == Some(&major)
    {
        return None;
    }
    let message = format!("{} is built for ROCm {release}, but the shell uses {}", package.title(), title(stack));
    let fix = match evidence.providers(&soname).first() {
        Some((other, _)) => evidence.activate_with(other, &evidence.running_options(), &[]),
        None => package.framework.install.as_str().into(),
    };
    Some(Finding::warning(Rule::OtherMajorRelease, message, fix))
}

/// No fault by itself, since a wheel may bring its own ROCm. But what is built against it uses the stack's compiler.
pub fn other_than_the_stack(evidence: &Evidence, python: &Python) -> Option<Finding> {
    let (torch, stack) = (python.package("torch")?, evidence.stack?);
    let release = torch.platform.release()?;
    let message =
        format!("{} is built for ROCm {release}, but extensions are built with {}", torch.title(), title(stack));
    let fix = match evidence.own_then_others().find(|other| release.covers(&other.version)) {
        Some(same) => evidence.activate(same),
        None => {
            format!("install the torch for ROCm {}, or ROCm {release}, and build the extensions again", stack.version)
                .into()
        }
    };
    (!release.covers(&stack.version)).then(|| Finding::warning(Rule::OtherRelease, message, fix))
}

/// A conda environment's Python takes its own libstdc++ first, whatever LD_LIBRARY_PATH says.
fn old_library_of_the_interpreter(evidence: &Evidence, opening_hip: &Resolution) -> Vec<Finding> {
    let mut loads = opening_hip.clone();
    loads.libraries.retain(|library| matches!(library.outcome, Outcome::Found { source: Source::Rpath { .. }, .. }));
    loads.missing_versions.retain(|missing| loads.libraries.iter().any(|it| it.path() == Some(&missing.library)));
    libraries::load_failures(evidence, &[loads], &libraries::install).into_iter().map(Finding::into_warning).collect()
}

/// AMD's wheels bundle the HSA runtime for /dev/kfd, and only the one that AMD ships for WSL knows /dev/dxg.
fn under_wsl(evidence: &Evidence, package: &Package) -> Option<Finding> {
    evidence.node.as_ref().filter(|node| node.hardware.wsl && node.hardware.gpus.is_empty())?;
    let hsa = package.loads.libraries.iter().find(|library| stem(library.file_name()) == "libhsa-runtime64")?.path()?;
    // From ROCm 7.2 on, the one runtime serves both.
    let is_old = package.platform.release().is_some_and(|release| !release.is_at_least(&Version::release(&[7, 2])));
    let message = format!("under WSL, {} loads its own {}, which cannot reach the GPU", package.title(), hsa.display());
    let fix = format!("remove {}, so that the runtime of ROCm for WSL loads in its place", hsa.display());
    (is_in_wheel(hsa) && is_old).then(|| Finding::error(Rule::WslRuntime, message, fix))
}

fn two_runtimes(python: &Python) -> Option<Finding> {
    let major_of =
        |it: &Package| major_in_name(it.runtime.as_deref()?).or_else(|| Some(it.platform.release()?.numbers()[0]));
    let mut all = python.packages.iter().filter_map(|package| Some((package, major_of(package)?)));
    let (first, major) = all.next()?;
    let (other, other_major) =
        all.find(|(other, other_major)| *other_major != major && other.runtime != first.runtime)?;
    let describe = |package: &Package, major| {
        let runtime = package.runtime.as_deref().unwrap_or(package.site());
        format!("{} loads HIP {major} from {}", package.title(), runtime.display())
    };
    let message =
        format!("{}, and {}; one process cannot use both", describe(first, major), describe(other, other_major));
    let fix = format!("install a build of {} for {}", other.framework.name, first.platform);
    Some(Finding::warning(Rule::TwoRuntimes, message, fix))
}

fn major_in_name(library: &Path) -> Option<u32> {
    library.file_name()?.to_str()?.split_once(".so.")?.1.split('.').next()?.parse().ok()
}

/// The package is a thin wrapper, which calls the functions of one release's libamd_smi.so by name.
fn other_amdsmi(evidence: &Evidence, python: &Python) -> Option<Finding> {
    let (stack, package) = (evidence.stack?, python.distribution("amdsmi")?);
    let library = evidence.library_in(stack, "libamd_smi.so")?;
    // Builds from a stack's own folder are numbered by the year instead.
    let version = Version::leading(&package.version).filter(|version| version.numbers()[0] < 20)?;
    let is_other = version.numbers().iter().zip(stack.version.numbers()).take(2).any(|(own, stacks)| own != stacks);
    let message =
        format!("the package amdsmi is {version}, but it would load {} of {}", library.display(), title(stack));
    let fix = format!("install the stack's own amdsmi, which is in {}", stack.root.join("share/amd_smi").display());
    is_other.then(|| Finding::warning(Rule::Amdsmi, message, fix))
}
