use super::*;
use crate::evidence::binary::loader::{Library, Outcome};
use crate::evidence::log::Log;
use crate::evidence::python::{Distribution, Package, Platform, Python};
use crate::evidence::toolchain::Bundle;
use crate::knowledge::frameworks::FRAMEWORKS;
use crate::knowledge::messages::Messages;

const SITE: &str = "/venv/lib/python3.12/site-packages";

fn rocm(release: &str) -> Platform {
    Platform::Rocm(Some(release.parse().unwrap()))
}

/// Each distribution as `NAME VERSION`.
fn package(framework: &str, distributions: &[&str], platform: Platform) -> Package {
    let distribution = |text: &&str| {
        let (name, version) = text.split_once(' ').unwrap();
        Distribution { name: name.into(), version: version.into(), site: SITE.into() }
    };
    Package {
        framework: FRAMEWORKS.iter().find(|known| known.name == framework).unwrap(),
        distributions: distributions.iter().map(distribution).collect(),
        platform,
        hides: None,
        targets: Vec::new(),
        bundled: Vec::new(),
        loads: Default::default(),
        broken_extensions: Vec::new(),
        pack: None,
        runtime: None,
        refused: Vec::new(),
    }
}

fn torch() -> Package {
    let runtime = Some(format!("{SITE}/torch/lib/libamdhip64.so").into());
    Package { runtime, ..package("torch", &["torch 2.5.1+rocm6.2"], rocm("6.2")) }
}

fn with<'m>(machine: &'m MadeUp, packages: &[Package]) -> Evidence<'m> {
    let distributions = packages.iter().flat_map(|package| package.distributions.clone()).collect();
    let mut evidence = machine.evidence();
    evidence.python = Some(Python { distributions, packages: packages.to_vec(), ..Python::default() });
    evidence
}

#[test]
fn a_build_for_cuda_or_the_cpu_counts_where_rocm_is_meant() {
    let cuda = [package("torch", &["torch 2.5.1"], Platform::Cuda)];
    only(&with(&active(), &cuda), Kind::Python, &["torch 2.5.1", "built for CUDA"]);
    none(&with(&MadeUp::with(&[]), &cuda));
    none(&with(&active().file("/dev/nvidiactl"), &cuda));
    none(&with(&active(), &[torch(), package("jax", &["jaxlib 0.6.0"], Platform::Cpu)]));
}

#[test]
fn packages_have_to_fit_each_other() {
    let bundled = Some(format!("{SITE}/triton/libamdhip64.so.5").into());
    for (other, kind, words) in [
        (package("torchvision", &["torchvision 0.20.1"], Platform::Cuda), Kind::Python, "built for CUDA, but torch"),
        (package("vllm", &["vllm 0.6.4"], rocm("6.2")), Kind::Python, "amdsmi"),
        (package("triton", &["triton 3.1.0", "triton_rocm 3.1.0"], Platform::Unknown), Kind::Python, "over each other"),
        (
            package("jax", &["jax_rocm60_pjrt 0.5.0", "jaxlib 0.6.2"], rocm("6.0")),
            Kind::Python,
            "does not go with jaxlib",
        ),
        (package("cupy", &["cupy_rocm_5_0 13.0.0"], rocm("5.0")), Kind::Python, "but the shell uses ROCm 6.2.4"),
        (
            Package { runtime: bundled, ..package("triton", &["triton 2.2.0"], Platform::Unknown) },
            Kind::MixedStacks,
            "HIP 5",
        ),
    ] {
        only(&with(&active(), &[torch(), other]), kind, &[words]);
    }
    let fitting = [
        torch(),
        package("torchvision", &["torchvision 0.20.1+rocm6.2"], rocm("6.2")),
        package("jax", &["jax_rocm60_pjrt 0.5.0", "jaxlib 0.5.0"], rocm("6.0")),
    ];
    none(&with(&active(), &fitting));
}

#[test]
fn a_wheel_with_its_own_runtime_needs_no_stack() {
    let machine = MadeUp::with(&[NEW]);
    for (packages, count) in [(vec![torch()], 0), (vec![], 1)] {
        let mut evidence = with(&machine, &packages);
        evidence.default_stack = Some(machine.stacks[0].clone());
        assert_eq!(diagnose(&evidence).len(), count);
    }
}

#[test]
fn the_stacks_bitcode_must_not_reach_a_bundled_runtime() {
    let mut machine = active();
    for is_set in [true, false] {
        let mut evidence = machine.evidence();
        evidence.toolchain.bundle =
            Some(Bundle { folder: format!("{SITE}/torch/lib").into(), outranked_by: Vec::new() });
        if is_set {
            only(&evidence, Kind::MixedStacks, &["HIP_DEVICE_LIB_PATH", "torch/lib"]);
        } else {
            none(&evidence);
        }
        drop(evidence);
        machine.env.put("HIP_DEVICE_LIB_PATH", None);
    }
}

fn after_failing<'m>(machine: &'m MadeUp, package: Package, output: &str) -> Evidence<'m> {
    let log = Log::scan(output.as_bytes(), &Messages::built_in()).unwrap();
    Evidence { log: Some(log), ..with(machine, &[package]) }
}

fn tensorflow(release: &str) -> Package {
    let runtime = Some("/opt/rocm-6.2.4/lib/libamdhip64.so.6".into());
    Package { runtime, ..package("tensorflow", &["tensorflow_rocm 2.16.1"], rocm(release)) }
}

#[test]
fn a_library_of_an_unknown_name_counts_if_a_wheel_needs_it_or_a_stack_has_it() {
    let (machine, log) = (active(), "ImportError: libodd.so.3: cannot open shared object file");
    let mut needy = tensorflow("6.2");
    let (name, needed_by) = ("libodd.so.3".into(), vec![format!("{SITE}/tensorflow/a.so").into()]);
    needy.loads.libraries.push(Library { name, needed_by, preloaded: false, outcome: Outcome::Missing });
    only(&after_failing(&machine, needy, log), Kind::MissingLibrary, &["tensorflow_rocm 2.16.1", "needs libodd.so.3"]);
    none(&after_failing(&machine, tensorflow("6.2"), log));
    let machine = active().file("/opt/rocm-5.7.1/lib/libodd.so.3");
    only(&after_failing(&machine, tensorflow("6.2"), log), Kind::MissingLibrary, &["it is in ROCm 5.7.1"]);
}

#[test]
fn a_wheel_of_another_minor_release_is_suspected_only_after_a_failure() {
    let machine = active();
    let crashed = |release| after_failing(&machine, tensorflow(release), "Aborted");
    only(&crashed("6.1"), Kind::Python, &["built for ROCm 6.1", "the runtime of ROCm 6.2.4"]);
    none(&crashed("6.2"));
    none(&with(&machine, &[tensorflow("6.1")]));
}

#[test]
fn a_package_is_blamed_only_for_the_messages_that_it_can_give() {
    let machine = active();
    let older = || package("torch", &["torch 2.4.0+rocm6.1"], rocm("6.1"));
    let vllm = || package("vllm", &["vllm 0.6.4"], rocm("6.2"));
    for (package, log, words) in [
        (older(), "libtorch_hip.so: undefined symbol: hipblasLtMatmul", "built for ROCm 6.1"),
        (vllm(), "RuntimeError: Failed to infer device type", "which is not installed"),
    ] {
        assert!(diagnose(&after_failing(&machine, package.clone(), log))[0].message.contains(words), "{log}");
        for other in ["libamdhip64.so: cannot enable executable stack", "No HIP GPUs are available"] {
            let findings = diagnose(&after_failing(&machine, package.clone(), other));
            assert!(findings.iter().all(|finding| !finding.message.contains(words)), "{findings:#?}");
        }
    }
}
