//! Each check covers every variable that can carry its fault, and its fix works in every shell.

use super::Machine;
use crate::support::dialect::{Dialect, Step, in_every_shell};

const ESSENTIAL: [&str; 8] = [
    "ROCM_PATH",
    "ROCM_HOME",
    "HIP_PATH",
    "HIP_CLANG_PATH",
    "HIP_LIB_PATH",
    "HIP_ROCCLR_HOME",
    "HIP_DEVICE_LIB_PATH",
    "DEVICE_LIB_PATH",
];
const LESSER: [&str; 8] = [
    "ROCM_ROOT",
    "CRAY_ROCM_DIR",
    "HSA_PATH",
    "LLVM_PATH",
    "ROCMINFO_PATH",
    "COMGR_PATH",
    "HIPIFY_CLANG_PATH",
    "ROCM_TARGET_LST",
];

fn two_stacks() -> Machine {
    Machine::fake(&["6.2.4", "5.7.1"])
}

#[test]
fn every_steering_variable_can_be_stale() {
    let machine = two_stacks();
    for name in ESSENTIAL {
        machine.cures(&format!("use 6.2; export {name}="), "", "error stale-variable", &[name, "empty"]);
    }
    for (names, severity) in [(&ESSENTIAL[..], "error"), (&["HIPCXX"], "error"), (&LESSER, "warning")] {
        for name in names {
            let expected = format!("{severity} stale-variable");
            machine.cures(&format!("use 6.2; export {name}=/gone/x"), "", &expected, &[name, "/gone/x"]);
        }
    }
    for name in ["ROCM_PATH", "ROCM_HOME", "HIP_PATH", "HIP_CLANG_PATH", "HIP_LIB_PATH"] {
        machine.cures(&format!("use 6.2; export {name}=$PWD/tmp"), "", "error stale-variable", &[name, "holds no"]);
    }
}

#[test]
fn a_removed_stack_is_one_finding() {
    let machine = two_stacks();
    let setup = "export HCC_AMDGPU_TARGET=gfx90a; cp -r opt/rocm-6.2.4 doomed; use ./doomed; rm -r doomed";
    let fix = machine
        .doctor(setup, "")
        .only("error stale-variable", &["ROCM_PATH", "HIP_CLANG_PATH", "/doomed, which"])
        .command();
    assert!(fix.contains("deactivate"));
    machine.cures(&format!("{setup}; {fix}"), "", "warning no-stack", &["uses no stack"]);
}

#[test]
fn every_way_into_another_stack_is_seen() {
    let machine = two_stacks();
    machine.sandbox.write("opt/rocm-5.7.1/lib/cmake/hip/hip-config.cmake", "");
    let old = machine.sandbox.text("opt/rocm-5.7.1");
    let errors = [
        "ROCM_PATH=@",
        "ROCM_HOME=@",
        "HIP_PATH=@",
        "HIP_ROCCLR_HOME=@",
        "HIP_LIB_PATH=@/lib",
        "HIP_CLANG_PATH=@/lib/llvm/bin",
        "HIPCXX=@/lib/llvm/bin/clang++",
        "PATH=@/bin:$PATH",
        "CPATH=@/include",
        "CPLUS_INCLUDE_PATH=@/include:$CPLUS_INCLUDE_PATH",
        "LIBRARY_PATH=@/lib",
        "LD_RUN_PATH=@/lib",
        "CMAKE_PREFIX_PATH=@",
        "HIPCC_COMPILE_FLAGS_APPEND=--rocm-path=@",
        "HIPCC_LINK_FLAGS_APPEND=-L@/lib",
        "HIPFLAGS=-I@/include",
        "CXXFLAGS=\"-O2 -isystem @/include\"",
        "LDFLAGS=-Wl,-rpath,@/lib",
    ];
    let warnings = ["ROCM_ROOT=@", "CRAY_ROCM_DIR=@", "HSA_PATH=@", "LLVM_PATH=@/lib/llvm", "COMGR_PATH=@"];
    for (assignments, severity) in [(&errors[..], "error"), (&warnings, "warning")] {
        for assignment in assignments {
            let setup = format!("use 6.2; export {}", assignment.replace('@', &old));
            let evidence = [assignment.split('=').next().unwrap(), "rocm-6.2.4", "rocm-5.7.1"];
            machine.cures(&setup, "", &format!("{severity} mixed-stacks"), &evidence);
        }
    }
}

#[test]
fn a_preloaded_runtime_is_a_mix_too() {
    let machine = Machine::real(&[]);
    let setup = "use system; export LD_PRELOAD=\"libm.so.6 $OPT/lib/libhsa-runtime64.so.1\"";
    let cured = machine.cures(setup, "", "error mixed-stacks", &["LD_PRELOAD", "rocm-5.2.3"]);
    machine.run(&format!("{cured}; echo \"[$LD_PRELOAD]\"")).prints("[libm.so.6]");
}

#[test]
fn the_smaller_kinds_are_covered_whole() {
    let machine = two_stacks();
    let cases = [
        ("HIP_DEVICE_LIB_PATH=$PWD/tmp", "error bitcode"),
        ("DEVICE_LIB_PATH=$PWD/opt/rocm-5.7.1/lib/llvm/lib/clang/18/lib/amdgcn/bitcode", "warning bitcode"),
        ("HIP_PLATFORM=nvidia", "error platform"),
        ("HIP_PLATFORM=rocm", "error platform"),
        ("HIP_PLATFORM=", "error platform"),
        ("HIP_PLATFORM=hcc", "warning platform"),
        ("HIP_COMPILER=nvcc", "warning platform"),
        ("TMPDIR=$PWD/hello.hip", "error tmpdir"),
        ("TMP=/gone TEMP=/gone; unset TMPDIR", "error tmpdir"),
        ("TEMPDIR=/gone; unset TMPDIR", "error tmpdir"),
        ("HIPCXX=$ROCM_PATH/bin/hipcc", "error cmake"),
        ("OCL_ICD_VENDORS=/gone", "error opencl"),
        ("OCL_ICD_VENDORS=/etc/OpenCL/vendors:/more", "error opencl"),
        ("OCL_ICD_FILENAMES=/gone/libamdocl64.so", "error opencl"),
        ("HSA_OVERRIDE_GFX_VERSION=gfx90a", "error gpu-target"),
        ("HSA_OVERRIDE_GFX_VERSION_1=", "error gpu-target"),
        ("HCC_AMDGPU_TARGET=mi250", "error gpu-target"),
        ("HSA_XNACK=0 HCC_AMDGPU_TARGET=gfx90a:xnack+", "warning gpu-target"),
        ("HIP_VISIBLE_DEVICES=1 ROCR_VISIBLE_DEVICES=1", "error device-mask"),
        ("CUDA_VISIBLE_DEVICES=2 ROCR_VISIBLE_DEVICES=2,3", "error device-mask"),
    ];
    for (assignment, expected) in cases {
        machine.cures(&format!("use 6.2; export {assignment}"), "", expected, &[assignment.split('=').next().unwrap()]);
    }
}

#[test]
fn a_fix_that_activates_keeps_the_options() {
    let machine = two_stacks();
    let setup = "use 6.2 --arch gfx942 --profile clang,no-ld-library-path; export HIP_PATH=$PWD/opt/rocm-5.7.1";
    let fix = machine.doctor(setup, "").only("error mixed-stacks", &["HIP_PATH"]).command();
    assert!(fix.contains("activate 6.2.4 --arch gfx90a,gfx942 --profile clang,no-ld-library-path"), "{fix}");
}

#[test]
fn a_wheel_that_was_entered_after_activating_is_displaced() {
    let bundles =
        ["torch/lib/libamdhip64.so", "cupy.libs/libamdhip64-0a1b.so.6", "_rocm_sdk_core/lib/libamdhip64.so.7"];
    for (bundle, variable) in bundles.into_iter().zip(["VIRTUAL_ENV", "CONDA_PREFIX", "VIRTUAL_ENV"]) {
        let machine = two_stacks();
        machine.sandbox.tree("python", &["pyvenv.cfg", &format!("lib/python3.12/site-packages/{bundle}")]);
        machine.sandbox.rocmenv("activate 6.2").ok().says_nothing();
        let enter = format!("export {variable}=$PWD/python");
        machine.cures(&format!("use 6.2; {enter}"), "", "warning mixed-stacks", &[bundle.split('/').next().unwrap()]);
    }
}

#[test]
fn wheels_that_are_the_stack_or_bundle_none_draw_no_warning() {
    let mut machine = two_stacks();
    let (site, environment) = ("python/lib/python3.12/site-packages", machine.sandbox.tree("python", &["pyvenv.cfg"]));
    machine.sandbox.var("VIRTUAL_ENV", environment).tree(site, &["torch/lib/libcudart.so", "numpy.libs/libblas.so"]);
    machine.sandbox.rocmenv("activate 6.2").ok().says_nothing();
    machine.sandbox.stack_at(format!("{site}/_rocm_sdk_core"), "7.10.0");
    machine.sandbox.rocmenv("activate 7.10").ok().says_nothing();
    machine.doctor("use 7.10", "").finds_nothing();
}

in_every_shell!(fixes_can_be_pasted);

/// One fix sets a variable to an awkward path, one unsets, and one activates.
fn fixes_can_be_pasted(dialect: Dialect) {
    let machine = Machine::fake(&["5.7.1"]);
    let sandbox = &machine.sandbox;
    sandbox.stack_at("opt/it's \"a\" $tack!", "6.2.4");
    let other = sandbox.text("opt/rocm-5.7.1");
    let doctor = match dialect {
        Dialect::Nu => "^rocmenv doctor --json | complete | get stdout | save -f found.json",
        _ => "rocmenv doctor --json >found.json || true",
    };
    let findings = |steps: &[Step]| {
        dialect.run(sandbox, &[steps, &[Step::Plain(doctor)]].concat()).0.ok();
        let report: serde_json::Value =
            serde_json::from_slice(&std::fs::read(sandbox.path("found.json")).unwrap()).unwrap();
        report["findings"].as_array().unwrap().clone()
    };
    for (name, value) in [("HIP_CLANG_PATH", "/gone"), ("TMPDIR", "/gone"), ("HIP_ROCCLR_HOME", &other)] {
        let broken = [Step::Init, Step::Eval("activate 6.2 --arch gfx90a"), Step::Set(name, value)];
        let found = findings(&broken);
        assert_eq!(found.len(), 1, "{found:#?}");
        let fix = found[0]["fix"].as_str().unwrap();
        assert_eq!(findings(&[&broken[..], &[Step::Plain(fix)]].concat()), [] as [serde_json::Value; 0], "{fix}");
    }
}
