use super::*;
use crate::evidence::log::Log;
use crate::evidence::toolchain::Bundle;
use crate::knowledge::messages::Messages;
use crate::stack::Component;

fn reading<'m>(machine: &'m MadeUp, text: &str) -> Evidence<'m> {
    let mut evidence = machine.evidence();
    evidence.log = Some(Log::scan(text.as_bytes(), &Messages::built_in()).unwrap());
    evidence
}

#[test]
fn paths_of_two_stacks_are_a_finding_with_no_known_message() {
    let log = "  File \"/opt/rocm-6.2.4/libexec/tool.py\", line 3\nOddError: /opt/rocm-5.7.1/lib/libodd.so: no\n";
    let finding = only(&reading(&active(), log), Kind::MixedStacks, &["ROCm 6.2.4", "line 1", "ROCm 5.7.1", "line 2"]);
    assert!(finding.is_error() && !finding.fix.contains("activate"), "{finding:?}");
    let commands = "cc -Werror -I/opt/rocm-6.2.4/include -L/opt/rocm-5.7.1/lib a.c";
    assert!(!only(&reading(&active(), commands), Kind::MixedStacks, &["more than one"]).is_error());
}

#[test]
fn paths_of_another_stack_than_the_shells_warn_even_if_it_is_not_installed() {
    assert_eq!(
        only(&reading(&active(), "/opt/rocm-5.7.1/bin/hipcc a.hip"), Kind::MixedStacks, &[OLD]).fix,
        activation(OLD)
    );
    only(&reading(&active(), "/sw/rocm/6.0.0/bin/hipcc a.hip"), Kind::MixedStacks, &["not on this machine"]);
}

#[test]
fn paths_that_were_not_used_or_are_no_stacks_are_passed_over() {
    for log in [
        "/opt/rocm-6.2.4/bin/hipcc -I/opt/rocm-6.2.4/include a.hip",
        "tried /opt/rocm-6.0.0/lib/libx.so: No such file or directory",
        "see https://example.org/rocm-5.0.0/lib and src/rocm-5.0.0/lib",
        "error in /build/rocm-5.0.0/source/a.cpp",
    ] {
        none(&reading(&active(), log));
    }
}

#[test]
fn a_tool_that_looks_where_no_stack_is_gets_an_activation_once() {
    let log = "FileNotFoundError: [Errno 2] No such file or directory: '/opt/rocm/llvm/bin/opt'";
    let machine = MadeUp::with(&[NEW]).file("/opt/rocm-6.2.4/llvm/bin/opt");
    let mut evidence = reading(&machine, log);
    evidence.default_stack = Some(machine.stacks[0].clone());
    assert_eq!(only(&evidence, Kind::NoStack, &["no stack in /opt/rocm"]).fix, activation(NEW));
    let machine = MadeUp::with(&[NEW]).file("/opt/rocm-6.2.4/llvm/bin/opt").activated(NEW);
    assert!(only(&reading(&machine, log), Kind::NoStack, &[]).fix.contains("does not follow ROCM_PATH"));
}

#[test]
fn under_an_active_stack_no_fix_is_to_activate_it() {
    let lacking = |component| MadeUp::with(&[NEW]).without(component).activated(NEW);
    for (machine, log, lack) in [
        (lacking(Component::Hipcc), "make: hipcc: No such file or directory", "lacks hipcc"),
        (
            lacking(Component::Bitcode),
            "clang: error: cannot find ROCm device library; provide",
            "lacks the device bitcode",
        ),
        (active(), "Could not find a package configuration file provided by \"hip\" with", "lacks hip"),
        (active(), "  does not contain the HIP runtime CMake package, expected at:", "lacks hip-lang"),
        (active(), "a.cc:1:10: fatal error: 'rocprim/rocprim.hpp' file not found", "lacks rocprim/rocprim.hpp"),
        (active(), "clang: error: cannot find HIP runtime; provide its path", "HIP_PATH"),
        (active(), "clang: error: invalid target ID 'gfx90a;gfx906'; format is", "can build for gfx90a"),
    ] {
        let findings = diagnose(&reading(&machine, log));
        let [finding] = &findings[..] else { panic!("{findings:#?}") };
        assert!(finding.message.contains(lack) && !finding.fix.to_string().contains("activate"), "{finding:#?}");
    }
}

#[test]
fn what_is_missing_is_looked_up_in_the_stacks() {
    let machine =
        active().file("/opt/rocm-5.7.1/lib/cmake/rocblas/x").file("/opt/rocm-6.2.4/include/hipblas/hipblas.h");
    let log = "Could not find a package configuration file provided by \"rocblas\" with";
    assert_eq!(only(&reading(&machine, log), Kind::Cmake, &["6.2.4 lacks it"]).fix, activation(OLD));
    let log = "a.cc:1:10: fatal error: hipblas.h: No such file or directory";
    only(&reading(&machine, log), Kind::MissingLibrary, &["has it as hipblas/hipblas.h"]);
    let machine = machine.file("/opt/rocm-6.2.4/lib/libamdhip64.so.6");
    let log = "ImportError: libamdhip64.so.7: cannot open shared object file";
    assert!(only(&reading(&machine, log), Kind::MissingLibrary, &["has libamdhip64.so.6"]).fix.contains("for ROCm 7"));
}

#[test]
fn a_failure_with_no_known_cause_gets_the_shells_faults_as_warnings() {
    let machine = active().set("HIP_PATH", "/gone");
    assert!(
        !only(&reading(&machine, "Segmentation fault"), Kind::StaleVariable, &["nothing that was read"]).is_error()
    );
    none(&reading(&active(), "Segmentation fault"));
}

#[test]
fn a_narrow_fault_is_the_cause_of_its_own_messages_and_of_no_other() {
    let mut machine = active().file("/usr/include/hip/hip_runtime.h");
    machine.env.put("CPLUS_INCLUDE_PATH", None);
    let own = "a.h:86:33: error: use of undeclared identifier '__AMDGCN_WAVEFRONT_SIZE'";
    only(&reading(&machine, own), Kind::MixedStacks, &["would take /usr/include/hip"]);
    let other = "RuntimeError: No HIP GPUs are available";
    assert!(!only(&reading(&machine, other), Kind::DeviceMask, &[]).message.contains("/usr/include"));

    let partial = MadeUp::with(&[NEW]).without(Component::Hipcc).activated(NEW);
    let log = "ld: libamdhip64.so: undefined reference to `hsa_memory_copy@ROCR_1'";
    assert!(!only(&reading(&partial, log), Kind::MixedStacks, &[]).message.contains("hipcc"));
}

#[test]
fn an_override_that_leaves_no_gpu_explains_a_bad_ordinal() {
    let log = "CUDA error: invalid device ordinal";
    only(&reading(&active().set("HSA_OVERRIDE_GFX_VERSION", "gfx1103"), log), Kind::GpuTarget, &["names no GPU"]);
    only(&reading(&active(), log), Kind::DeviceMask, &["by a number"]);
}

#[test]
fn a_plugin_that_rccl_does_without_is_no_fault() {
    let failure = "librccl-net.so: cannot open shared object file: No such file or directory";
    none(&reading(&active(), &format!("h:1:1 [1] NCCL INFO NET/Plugin : dlerror={failure}")));
    only(&reading(&active(), &format!("OSError: {failure}")), Kind::MissingLibrary, &["librccl-net.so"]);
}

#[test]
fn no_opencl_platform_in_a_stack_without_opencl_asks_for_that_part() {
    let finding = only(&reading(&active(), "Number of platforms 0"), Kind::Opencl, &["6.2.4 lacks"]);
    assert!(finding.fix.starts_with("install") && finding.fix.contains("OpenCL"), "{finding:?}");
}

#[test]
fn a_refused_hardening_flag_is_traced_to_its_variable() {
    let machine = active().set("HIPFLAGS", "-fcf-protection");
    let log = "error: option 'cf-protection=return' cannot be specified on this target";
    assert!(only(&reading(&machine, log), Kind::Cmake, &["HIPFLAGS"]).fix_is_command);
    assert!(!only(&reading(&machine, "is set to the hipcc wrapper"), Kind::Cmake, &[]).message.contains("HIPFLAGS"));
}

#[test]
fn a_fault_of_building_explains_no_failed_run_and_the_other_way_round() {
    let (built, ran) = ("clang++: error: unknown argument: '--offload-compress'", "HIP error: context is destroyed");
    let is_blamed = |evidence: &Evidence, words| diagnose(evidence)[0].message.contains(words);
    let other_compiler = active().set("CXX", "/opt/rocm-5.7.1/bin/hipcc");
    assert!(is_blamed(&reading(&other_compiler, built), "CXX is"));
    assert!(!is_blamed(&reading(&other_compiler, ran), "CXX is"));

    let machine = active();
    let beside_a_wheel = |log| {
        let mut evidence = reading(&machine, log);
        let outranked_by = vec!["/opt/rocm-6.2.4/lib".into()];
        evidence.toolchain.bundle = Some(Bundle { folder: "/venv/torch/lib".into(), outranked_by });
        evidence
    };
    assert!(is_blamed(&beside_a_wheel(ran), "outranks"));
    assert!(!is_blamed(&beside_a_wheel(built), "outranks"));
}
