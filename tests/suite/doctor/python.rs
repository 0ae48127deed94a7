//! Python environments. The packages are laid out as their wheels are, with small libraries of our own.

use super::{Machine, nodes};
use crate::support::lab;

const SITE: &str = "venv/lib/python3.12/site-packages";
const ENTER: &str = "export VIRTUAL_ENV=$PWD/venv";
/// `library FILE LINKER_ARGUMENT...`
const LIBRARY: &str = r#"library() { mkdir -p "${1%/*}"; gcc -shared -xc /dev/null -xnone -o "$1" -Wl,--no-as-needed,-soname,"${1##*/}" "${@:2}"; }"#;

fn with_torch(version: &str, libraries: &str) -> Machine {
    lab::tool("gcc");
    let machine = Machine::fake(&["6.2.4"]);
    machine.sandbox.write(format!("{SITE}/torch-{version}.dist-info/METADATA"), "");
    machine.run(&format!("{LIBRARY}; lib={SITE}/torch/lib; {libraries}")).ok();
    machine
}

fn with_bundling_torch() -> Machine {
    let libraries = "library $lib/libamdhip64.so.9; library $lib/librocblas.so; mkdir -p $lib/rocblas/library
        touch $lib/rocblas/library/TensileLibrary_lazy_gfx1030.dat
        library $lib/libtorch_hip.so $lib/libamdhip64.so.9 $lib/librocblas.so '-Wl,-rpath,$ORIGIN'";
    with_torch("2.5.1+rocm6.2", libraries)
}

#[test]
fn the_report_says_what_a_framework_is_for_and_what_it_loads() {
    let report = with_bundling_torch().doctor(ENTER, "").finds_nothing().run.json();
    assert_eq!(report["python"][0]["built_for"], "ROCm 6.2");
    assert!(report["python"][0]["runtime"].as_str().unwrap().ends_with("torch/lib/libamdhip64.so.9"), "{report:#}");
}

#[test]
fn a_wheel_without_kernels_for_the_gpu_is_named() {
    let on = |gpu| nodes::node(with_bundling_torch(), &[gpu], "chmod -R a+rX ../../venv").doctor(ENTER, "");
    on(100301).only("warning library-target", &["rocBLAS", "gfx1031"]).advises("HSA_OVERRIDE_GFX_VERSION=10.3.0");
    on(100300).finds_nothing();
    let for_arch = |gpu| with_bundling_torch().doctor(ENTER, &format!("--arch {gpu}"));
    for_arch("gfx942").only("warning library-target", &["none for gfx942, which --arch names"]);
    for_arch("gfx1030").finds_nothing();
}

#[test]
fn a_cuda_build_is_told_by_what_it_links() {
    let machine =
        with_torch("2.5.1", "library tmp/libcudart.so.12; library $lib/libtorch_cuda.so tmp/*.12; rm tmp/*.12");
    let setup = format!("use 6.2; {ENTER}");
    machine.doctor(&setup, "").only("warning python", &["torch 2.5.1", "built for CUDA"]).advises("ROCm builds");
    let binary = format!("--binary {SITE}/torch/lib/libtorch_cuda.so");
    machine.doctor(&setup, &binary).only("error python", &["libcudart.so.12"]).advises("for ROCm");
}

#[test]
fn a_wheel_that_takes_rocm_from_the_stack_needs_its_release() {
    let libraries = "library tmp/libamdhip64.so.9; library $lib/libtorch_hip.so tmp/*.9; rm tmp/*.9";
    let diagnosis = with_torch("3.0.0+rocm9.0", libraries).doctor(&format!("use 6.2; {ENTER}"), "");
    diagnosis.only("error missing-library", &["built for ROCm 9.0", "libamdhip64.so.9"]);
}

#[test]
fn a_venv_that_is_entered_after_activation_gets_the_stacks_bitcode() {
    let machine = with_bundling_torch();
    let setup = format!("use 6.2; unset LD_LIBRARY_PATH; {ENTER}");
    let fix = machine.doctor(&setup, "").only("warning mixed-stacks", &["HIP_DEVICE_LIB_PATH", "torch/lib"]).command();
    machine.doctor(&format!("{setup}; {fix}"), "").finds_nothing();
    machine.cures(&format!("use 6.2; {ENTER}"), "", "warning mixed-stacks", &["outranks", "HIP_DEVICE_LIB_PATH"]);
}

#[test]
fn an_executable_stack_is_refused_by_a_recent_glibc() {
    let libraries = "library $lib/libamdhip64.so -z execstack; library $lib/libtorch_hip.so $lib/libamdhip64.so '-Wl,-rpath,$ORIGIN'";
    let machine = with_torch("2.0.1+rocm5.4.2", libraries).into_root("forky");
    machine
        .doctor(ENTER, "--arch gfx90a")
        .only("error python", &["libamdhip64.so", "executable stack"])
        .advises("patchelf");
}

#[test]
fn a_program_that_is_not_the_wheels_gets_the_stacks_libraries_back() {
    let machine = with_bundling_torch().build(
        "library opt/rocm-6.2.4/lib/libamdhip64.so ''
        gcc -xc - -xnone -o app -Wl,--no-as-needed opt/rocm-6.2.4/lib/libamdhip64.so <<<'int main() {}'",
    );
    let setup = format!("{ENTER}; use 6.2");
    let fix = machine.doctor(&setup, "--binary app").command();
    assert!(fix.contains("--profile ld-library-path"), "{fix}");
    machine.run(&format!("{setup}; {fix}; LD_TRACE_LOADED_OBJECTS=1 ./app")).ok().prints("rocm-6.2.4/lib/libamdhip64");
}

#[test]
fn one_frameworks_failure_is_not_laid_to_another() {
    let machine = Machine::fake(&["6.2.4"]).build(
        "site=venv/lib/python3.12/site-packages; mkdir -p $site/{jax_rocm6_pjrt-0.4.1,cupy_rocm_6_2-13.0}.dist-info
        library gone/libhipblas.so.2 ''; library $site/cupy_backends/cuda/api/runtime.so '' gone/libhipblas.so.2
        library $site/jax_plugins/xla_rocm6/xla_rocm_plugin.so '' gone/libhipblas.so.2
        echo 'import cupy_backends.cuda.api.runtime' >$site/cupy_backends/__init__.py",
    );
    let setup = "use 6.2; export VIRTUAL_ENV=$PWD/venv PYTHONPATH=$PWD/venv/lib/python3.12/site-packages";
    machine.doctor(setup, "").only("error missing-library", &["jax_rocm6_pjrt", "cupy_rocm_6_2"]);
    let python = crate::support::lab::part("/usr/bin/python3").display().to_string();
    let failed = format!("{setup}; ! {python} -c 'import cupy_backends' 2>log");
    for arguments in ["--log log", "--run -- cat log"] {
        let diagnosis = machine.doctor(&failed, arguments).only("error missing-library", &["cupy_rocm_6_2"]);
        assert!(!diagnosis.findings[0].to_string().contains("jax"), "{}", diagnosis.run);
    }
}
