//! A fix is tried before it is offered, for every GPU and for the tool that failed.

use super::{Machine, nodes};

#[test]
fn a_fix_that_would_uncover_another_fault_is_completed() {
    let machine = nodes::node(Machine::fake(&["6.2.4"]), &[90010, 90010], ":");
    let setup = "use 6.2; export ROCR_VISIBLE_DEVICES=9 HIP_VISIBLE_DEVICES=5";
    machine.cures(setup, "", "error device-mask", &["ROCR_VISIBLE_DEVICES=9"]);
}

#[test]
fn a_fix_that_would_bring_a_new_fault_is_not_offered() {
    let machine = Machine::fake(&["6.2.4", "6.4.1"]);
    machine.sandbox.write(".rocm-version", "6.4\n");
    machine.cures("use 6.2", "", "warning no-stack", &["asks for 6.4"]);
    machine.sandbox.write("opt/rocm-6.4.1/bin/hipcc", "");
    machine.doctor("use 6.2", "").only("warning no-stack", &["asks for 6.4"]).advises("bin/hipcc is empty");
}

#[test]
fn an_override_that_one_of_two_gpus_needs_is_kept_for_that_one() {
    let machine = Machine::fake(&["6.4.1"]);
    let bitcode = "opt/rocm-6.4.1/lib/llvm/lib/clang/18/lib/amdgcn/bitcode";
    machine.sandbox.tree(bitcode, &["oclc_isa_version_1030.bc", "oclc_isa_version_1200.bc"]);
    let machine = nodes::node(machine, &[120000, 100302], ":");
    let setup = "eval \"$(rocmenv activate)\"; export HSA_OVERRIDE_GFX_VERSION=10.3.0";
    let cured = machine.cures(setup, "", "error gpu-target", &["gfx1200 off as gfx1030"]);
    assert!(cured.ends_with("export HSA_OVERRIDE_GFX_VERSION_2='10.3.0'"), "{cured}");
}

#[test]
fn two_warnings_do_not_send_the_user_back_and_forth() {
    let machine = Machine::fake(&["6.2.4", "6.4.1"]);
    machine.sandbox.write(".rocm-version", "6.4\n");
    let diagnosis = machine.doctor("use 6.4; echo $PWD/opt/rocm-6.2.4/bin/hipcc a.hip >log", "--log log");
    diagnosis.only("warning mixed-stacks", &["6.2.4"]).advises("asks for 6.4");
}

#[test]
fn a_program_that_needs_two_stacks_is_not_sent_from_one_to_the_other() {
    let machine = Machine::fake(&["6.2.4", "6.4.1"]).build(
        "library opt/rocm-6.2.4/lib/librocfft.so.0 ''; library opt/rocm-6.4.1/lib/librccl.so.1 ''
        gcc -xc - -xnone -o app -Wl,--no-as-needed opt/*/lib/{librocfft.so.0,librccl.so.1} <<<'int main() {}'",
    );
    let diagnosis = machine.doctor("use 6.2; ! ./app 2>log", "--log log");
    diagnosis.only("error missing-library", &["librccl.so.1"]).advises("librocfft.so.0");
}

const HIPRTC: &str = r##"#include <hip/hiprtc.h>
#include <stdio.h>
int main() {
    hiprtcProgram program;
    const char *target = "--offload-arch=gfx90a";
    static char log[1 << 16];
    hiprtcCreateProgram(&program, "#include <limits>\n__global__ void k() {}", "k.cpp", 0, 0, 0);
    int status = hiprtcCompileProgram(program, 1, &target);
    hiprtcGetProgramLog(program, log);
    puts(log);
    return status;
}
"##;
const BARE_GCC: &str = "gcc=/usr/lib/gcc/x86_64-linux-gnu; mkdir $gcc/99; touch $gcc/99/crtbegin.o";

#[test]
fn hiprtc_is_not_offered_the_flag_that_only_hipcc_reads() {
    let machine = Machine::root("forky");
    machine.sandbox.write("rtc.cpp", HIPRTC);
    machine.run("g++ -D__HIP_PLATFORM_AMD__ rtc.cpp -o rtc -lhiprtc").ok();
    for pin in ["", "--gcc g++"] {
        let diagnosis = machine.doctor(&format!("{BARE_GCC}; use system {pin}"), "--run -- ./rtc");
        diagnosis.only("error host-cxx", &["hipRTC picks GCC 99"]).advises("libstdc++-99-dev");
    }
}

#[test]
fn the_gcc_is_the_one_that_clang_takes_beside_amds_cfg_and_red_hats_toolsets() {
    let machine = Machine::root("latest");
    let amds =
        "bin=$(dirname $(realpath /usr/bin/clang++-22)); echo \"--rocm-path='<CFGDIR>/../../..'\" >$bin/rocm.cfg";
    machine.doctor(&format!("{amds}; {BARE_GCC}; use system"), "").only("error host-cxx", &["GCC 99"]);
    for (number, is_taken) in [(13, true), (14, false)] {
        let toolset = format!("/opt/rh/gcc-toolset-{number}/root/usr/lib/gcc/x86_64-redhat-linux/{number}");
        let setup = format!("mkdir -p {toolset}; touch {toolset}/crtbegin.o; use system");
        let selected = machine.run(&format!("{setup}; clang++-22 -v 2>&1 | grep 'Selected GCC'")).ok().stdout;
        assert_eq!(
            (selected.contains("/opt/rh"), machine.doctor(&setup, "").findings.len() == 1),
            (is_taken, is_taken)
        );
    }
}
