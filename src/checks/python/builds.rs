//! What the packages were built for.

use std::path::Path;

use crate::checks::{Evidence, Finding, Rule, Severity, Target, gpus, listed, stack};
use crate::evidence::gpu::tables::Needed;
use crate::evidence::python::{Distribution, Package, Platform, Python};

pub fn check(evidence: &Evidence, python: &Python) -> Vec<Finding> {
    let mut findings = Vec::new();
    for package in python.in_question(evidence) {
        if package.framework.with.is_none() {
            findings.extend(not_for_rocm(evidence, python, package));
        }
        let base = package.framework.with.as_deref().and_then(|base| python.package(base));
        findings.extend(base.and_then(|base| unlike_its_base(package, base)));
        findings.extend(rivals(python, package).into_iter().chain(out_of_step(package)));
        findings.extend(lacks_a_package(python, package));
        findings.extend(other_gpus(evidence, package));
        findings.extend(stack::libraries::missing_pack(evidence, &package.folder(), package.pack.as_ref()));
    }
    findings.extend(wheels_for_other_gpus(evidence, python));
    findings
}

fn is_for_rocm(package: &Package) -> bool {
    matches!(package.platform, Platform::Rocm(_))
}

fn not_for_rocm(evidence: &Evidence, python: &Python, package: &Package) -> Option<Finding> {
    let node = evidence.node.as_ref().map(|node| &node.hardware);
    let has_gpu = node.is_some_and(|node| !node.gpus.is_empty() || node.wsl);
    let is_meant_for_amd =
        (has_gpu || evidence.is_activated()) && !evidence.machine.exists(Path::new("/dev/nvidiactl"));
    // Beside a framework that uses the GPU, another has often come in only as a dependency.
    let is_incidental = package.framework.name != "torch" && python.packages.iter().any(is_for_rocm);
    if !matches!(package.platform, Platform::Cuda | Platform::Cpu) || !is_meant_for_amd || is_incidental {
        return None;
    }
    let (title, site, platform) = (package.title(), package.site().display(), &package.platform);
    let mut message = format!("{title} in {site} is built for {platform}, so it will not use an AMD GPU");
    if let Some(hidden) = &package.hides {
        message += &format!("; it hides the one in {}", hidden.display());
    }
    let is_sure = package.platform == Platform::Cuda && node.is_some_and(|node| !node.gpus.is_empty());
    let severity = Severity::error_if(is_sure);
    let fix = match package.hides {
        Some(_) => format!("uninstall that copy; if the other is not for ROCm either, {}", package.framework.install),
        None => package.framework.install.clone(),
    };
    Some(Finding::new(Rule::NotForRocm, severity, message, fix))
}

/// An extension is compiled against one build of its framework, and fails to import with another.
fn unlike_its_base(package: &Package, base: &Package) -> Option<Finding> {
    let severity = match (&package.platform, &base.platform) {
        (Platform::Cuda, Platform::Rocm(_)) | (Platform::Rocm(_), Platform::Cuda | Platform::Cpu) => Severity::Error,
        (Platform::Cpu, Platform::Rocm(_)) => Severity::Warning,
        (Platform::Rocm(Some(own)), Platform::Rocm(Some(other))) if own.numbers()[0] != other.numbers()[0] => {
            Severity::Warning
        }
        _ => return None,
    };
    let (title, other) = (package.title(), base.title());
    let message = format!("{title} is built for {}, but {other} for {}", package.platform, base.platform);
    let odd_one = if is_for_rocm(base) { package } else { base };
    Some(Finding::new(Rule::UnlikePackages, severity, message, odd_one.framework.install.as_str()))
}

fn rivals(python: &Python, package: &Package) -> Option<Finding> {
    if !package.framework.rivals || package.distributions.len() < 2 || !python.packages.iter().any(is_for_rocm) {
        return None;
    }
    let names = listed(package.distributions.iter().map(|one| format!("{} {}", one.name, one.version)));
    let message = format!("{names} are installed over each other in {}", package.folder().display());
    let fix = format!("uninstall them all, then {}", package.framework.install);
    Some(Finding::warning(Rule::UnlikePackages, message, fix))
}

fn out_of_step(package: &Package) -> Option<Finding> {
    let minor = |one: &Distribution| Vec::from_iter(one.version.split('.').take(2).map(str::to_owned));
    let first = &package.distributions[0];
    let other = package.distributions.iter().find(|other| minor(other) != minor(first))?;
    let message = format!("{} does not go with {} {}", package.title(), other.name, other.version);
    let fix = format!("install one version of them all, and of {}", package.framework.name);
    (package.framework.in_step && is_for_rocm(package)).then(|| Finding::warning(Rule::UnlikePackages, message, fix))
}

fn lacks_a_package(python: &Python, package: &Package) -> Option<Finding> {
    let needed = package.framework.needs.as_deref().filter(|name| python.distribution(name).is_none())?;
    let message = format!("{} finds AMD GPUs through the package {needed}, which is not installed", package.title());
    is_for_rocm(package)
        .then(|| Finding::warning(Rule::Amdsmi, message, format!("install the {needed} of the same ROCm")))
}

fn gpus_to_serve(evidence: &Evidence) -> (Vec<Target>, &'static str) {
    if evidence.arch.is_empty() {
        (gpus::present(evidence), "this node has")
    } else {
        (evidence.arch.to_vec(), "--arch names")
    }
}

/// Only a warning, since only the first bundle of a package's GPU code is read, and others may have more targets.
fn other_gpus(evidence: &Evidence, package: &Package) -> Option<Finding> {
    let essential = package.bundled.iter().filter(|library| library.needed == Needed::Always);
    let mut parts = Vec::from_iter(essential.filter_map(|library| {
        Some((format!("the {} that {} bundles", library.name, package.title()), &library.kernels.as_ref()?.targets))
    }));
    parts.push((package.title(), &package.targets));
    let (gpus, whose) = gpus_to_serve(evidence);
    parts.into_iter().filter(|(_, built)| !built.is_empty()).find_map(|(part, built)| {
        let unserved = Vec::from_iter(gpus.iter().filter(|gpu| !built.iter().any(|code| code.runs_on(gpu))));
        let otherwise = gpus::by_override(evidence, built, unserved.first()?).unwrap_or_default();
        let unserved = listed(unserved);
        let message = format!("{part} has code for {}, and none for {unserved}, which {whose}", listed(built));
        let fix = format!("install or make a build of {} for {unserved}{otherwise}", package.framework.name);
        Some(Finding::warning(Rule::NoKernels, message, fix))
    })
}

/// AMD's wheels of libraries are each for one GPU or family, and say so in their names: `rocm_sdk_libraries_gfx110x_all`.
fn wheels_for_other_gpus(evidence: &Evidence, python: &Python) -> Option<Finding> {
    let wheels = Vec::from_iter(
        python.distributions.iter().filter(|one| one.name.starts_with("rocm_sdk_") && one.name.contains("_gfx")),
    );
    let serves = |wheel: &&Distribution, gpu: &Target| {
        let mut families = wheel.name.split('_').filter(|word| word.starts_with("gfx"));
        families.any(|family| gpu.processor().starts_with(family.trim_end_matches('x')))
    };
    let (gpus, whose) = gpus_to_serve(evidence);
    if wheels.is_empty() || gpus.iter().any(|gpu| wheels.iter().any(|wheel| serves(wheel, gpu))) {
        return None;
    }
    let (names, gpu) = (listed(wheels.iter().map(|wheel| &wheel.name)), gpus.first()?);
    let message = format!("the environment has ROCm's kernels from {names}, but {whose} {gpu}");
    Some(Finding::warning(Rule::NoKernels, message, format!("install ROCm's wheels, and the frameworks, for {gpu}")))
}
