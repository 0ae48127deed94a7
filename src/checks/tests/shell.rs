use super::*;
use crate::activation::gcc::Installation;
use crate::checks::Rule;
use crate::checks::combine::with_one_activation;
use crate::evidence::toolchain::bitcode::NamedFolder;
use crate::evidence::toolchain::gcc::{Choice, HostGcc};
use crate::evidence::toolchain::tmpdir::Unusable;

#[test]
fn an_activated_stack_has_no_fault() {
    none(&active().evidence());
}

#[test]
fn a_variable_that_names_a_removed_folder_gets_the_stacks_value() {
    let machine = active().set("HIP_CLANG_PATH", "/opt/rocm-4.0.0/llvm/bin");
    let finding = only(&machine.evidence(), Kind::StaleVariable, &["HIP_CLANG_PATH", "does not exist"]);
    assert!(finding.fix.contains("/opt/rocm-6.2.4/llvm/bin"), "{finding:?}");
}

#[test]
fn another_stacks_hipcc_is_a_fault_only_when_it_comes_first() {
    let machine = active().set("PATH", "/opt/rocm-5.7.1/bin:/opt/rocm-6.2.4/bin");
    let finding = only(&machine.evidence(), Kind::MixedStacks, &["/opt/rocm-5.7.1/bin/hipcc"]);
    assert_eq!(finding.fix, activation(NEW));
    none(&active().set("PATH", "/opt/rocm-6.2.4/bin:/opt/rocm-5.7.1/bin").evidence());
}

#[test]
fn nvidias_platform_is_an_error_only_without_nvcc() {
    let machine = active().set("HIP_PLATFORM", "nvidia");
    assert!(only(&machine.evidence(), Kind::Platform, &["not there"]).is_error());
    assert!(!only(&machine.file("/usr/bin/nvcc").evidence(), Kind::Platform, &["/usr/bin/nvcc"]).is_error());
}

#[test]
fn bitcode_from_a_newer_llvm_cannot_be_read() {
    let machine = active().file("/elsewhere/ocml.bc");
    let mut evidence = machine.evidence();
    let variables = vec!["DEVICE_LIB_PATH"];
    evidence.toolchain.bitcode.push(NamedFolder {
        path: "/elsewhere".into(),
        variables,
        has_bitcode: true,
        written_by: Some(19),
    });
    only(&evidence, Kind::Bitcode, &["LLVM 19 wrote it", "clang 18"]);
}

#[test]
fn a_target_without_bitcode_cannot_be_built() {
    only(&active().set("HCC_AMDGPU_TARGET", "gfx1201").evidence(), Kind::Bitcode, &["gfx1201"]);
    none(&active().set("HCC_AMDGPU_TARGET", "gfx90a").evidence());
}

#[test]
fn a_gcc_without_headers_gives_way_to_a_complete_one() {
    let gcc = |version: &str| Installation { version: version.parse().unwrap(), dir: format!("/gcc/{version}").into() };
    let machine = active();
    let mut evidence = machine.evidence();
    let choice = Choice::NoHeaders(gcc("13"), "libstdc++-13-dev".to_owned());
    evidence.toolchain.gcc =
        Some(HostGcc { at_run_time: choice.clone(), choice, newest_complete: Some(gcc("12")), on_path: None });
    assert_eq!(only(&evidence, Kind::HostCxx, &["libstdc++-13-dev"]).fix, activation("6.2.4 --gcc 12"));
}

#[test]
fn a_full_temporary_folder_is_unset() {
    let machine = active();
    let mut evidence = machine.evidence();
    evidence.toolchain.unusable_tmpdirs.push(Unusable { variable: Some("TMP"), path: "/t".into(), fault: "is full" });
    assert!(only(&evidence, Kind::Tmpdir, &["TMP is /t, which is full"]).fix.contains("unset"));
}

#[test]
fn a_modules_gcc_is_offered_only_in_place_of_one_without_cxx17() {
    let gcc = |version: &str| Installation { version: version.parse().unwrap(), dir: format!("/gcc/{version}").into() };
    let machine = active();
    let mut evidence = machine.evidence();
    let picking = |version| {
        Some(HostGcc {
            at_run_time: Choice::NoneFound,
            choice: Choice::Complete(gcc(version)),
            newest_complete: None,
            on_path: Some(gcc("13")),
        })
    };
    evidence.toolchain.gcc = picking("7");
    assert_eq!(only(&evidence, Kind::HostCxx, &["GCC 7"]).fix, activation("6.2.4 --gcc /gcc/13"));
    evidence.toolchain.gcc = picking("11");
    none(&evidence);
}

#[test]
fn a_stack_that_is_only_on_path_needs_rocm_path_unless_it_is_the_default() {
    let mut machine = active();
    machine.env = [("PATH", "/opt/rocm-6.2.4/bin")].into_iter().collect();
    assert_eq!(only(&machine.evidence(), Kind::NoStack, &["/opt/rocm, which does not exist"]).fix, activation(NEW));
    none(&machine.set("ROCM_PATH", "/opt/rocm-6.2.4").evidence());
}

#[test]
fn a_hipcc_with_no_stack_behind_it_is_named() {
    only(&MadeUp::with(&[]).file("/usr/bin/hipcc").evidence(), Kind::NoStack, &["/usr/bin/hipcc"]);
    none(&MadeUp::with(&[]).evidence());
}

#[test]
fn of_two_different_activations_only_the_first_is_offered() {
    let machine = active();
    let asking = |at: usize| Finding::error(Rule::WrongBitcode, "", machine.evidence().activate(&machine.stacks[at]));
    let findings = with_one_activation(vec![asking(0), asking(1), asking(0)]);
    assert_eq!([&findings[0], &findings[2]], [&asking(0); 2]);
    assert!(!findings[1].fix.is_command());
}

#[test]
fn a_compiler_of_another_stack_gives_way_to_this_ones() {
    let other = active().set("CXX", "/opt/rocm-5.7.1/bin/hipcc");
    assert!(only(&other.evidence(), Kind::MixedStacks, &["CXX", OLD]).fix.contains("/opt/rocm-6.2.4/bin/hipcc"));
    only(
        &active().set("CC", "ccache /opt/rocm-4.5.0/bin/amdclang").evidence(),
        Kind::StaleVariable,
        &["does not exist"],
    );
    none(&active().set("CXX", "/opt/rocm-6.2.4/bin/hipcc").set("CC", "/usr/bin/gcc").file("/usr/bin/gcc").evidence());
}

#[test]
fn a_compiler_that_is_gone_is_noticed_wherever_it_was() {
    let fix = |cc| only(&active().set("CC", cc).evidence(), Kind::StaleVariable, &["CC is", "does not exist"]).fix;
    assert_eq!(fix("/opt/rocm/bin/hipcc"), "export CC='/opt/rocm-6.2.4/bin/hipcc'");
    assert_eq!(fix("/opt/rocm-6.2.4/bin/amdclang"), "unset -v CC");
    assert_eq!(fix("ccache /spack/llvm-amdgpu-6.1.2-abcdefg/bin/clang"), "unset -v CC");
    none(&active().set("CC", "gcc -I /gone").evidence());
}

#[test]
fn a_hardening_flag_counts_only_where_it_reaches_the_gpu() {
    let flags = active().set("CXXFLAGS", "-O2 -fcf-protection=full");
    none(&flags.evidence());
    let finding = only(&flags.set("CXX", "hipcc").evidence(), Kind::Cmake, &["CXXFLAGS has -fcf-protection"]);
    assert_eq!(finding.fix, "export CXXFLAGS='-O2 -Xarch_host -fcf-protection=full'");
    for harmless in ["-Xarch_host -fcf-protection", "-fcf-protection -fcf-protection=none"] {
        none(&active().set("HIPFLAGS", harmless).evidence());
    }
}
