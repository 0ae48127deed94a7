//! ROCm 10 with clang 23 and AMD's rocm.cfg, as `tests/lab/parts/rocm-10` lays them out.

use super::*;

const CORE: &str = "/opt/rocm/core-10.0";

fn in_rocm_10(script: &str) -> Run {
    Sandbox::new().bash_in("rocm-10", 0, &format!("unset ROCMENV_PATH ROCMENV_CONFIG; CORE={CORE}\n{script}"))
}

#[test]
fn it_is_one_healthy_stack_that_goes_by_its_release_and_not_by_hips() {
    let stacks = in_rocm_10("rocmenv list --json").ok().says_nothing().json()["stacks"].clone();
    assert!(stacks.as_array().unwrap().len() == 1 && stacks[0]["id"] == "10.0.0" && stacks[0]["root"] == CORE);
    let activated = r#"eval "$(rocmenv activate 10 --arch gfx90a)"; hipconfig --version >&2"#;
    let doctor = in_rocm_10(&format!("{activated}; rocmenv doctor --json")).ok().says("7.15.");
    assert_eq!(doctor.json()["findings"], serde_json::json!([]));
    let run = in_rocm_10(&format!("{activated}; rocmenv selftest --json")).ok().omits("warning:").omits("severity");
    assert_eq!(result(&run)["summary"], EMULATED);
}

#[test]
fn it_passes_the_full_selftest_with_a_library_that_needs_fortran() {
    lab::long_run_only("it builds many programs");
    let run = in_rocm_10("rocmenv selftest --full --arch gfx90a --json").ok().omits("warning:").omits("severity");
    for name in ["hiprtc", "cmake-package", "cmake-language", "roctx", "opencl", "libraries", "printf"] {
        assert_stage(&run, name, "passed", "");
    }
}

#[test]
fn a_linker_from_elsewhere_is_found_behind_the_wrapper() {
    let moved = "mkdir -p /opt/other/bin; cp -L $CORE/llvm/bin/ld.lld /opt/other/bin; ln -s $CORE/llvm/lib /opt/other
        ln -sf /opt/other/bin/ld.lld $CORE/llvm/bin";
    let run = in_rocm_10(&format!("{moved}; rocmenv selftest --arch gfx90a --json"));
    assert_fails(&run, "files", "took ld.lld from /opt/other/bin/ld.lld");
}

#[test]
fn doctor_names_each_tool_that_clang_23_has_lost() {
    for tool in ["clang-linker-wrapper", "llvm-offload-binary", "ld.lld", "clang-offload-bundler"] {
        let run = in_rocm_10(&format!("rm $CORE/llvm/bin/{tool}; rocmenv exec --arch gfx90a -- rocmenv doctor"));
        run.exits(1).prints(format!("/llvm/bin/{tool} is missing"));
    }
}

/// Debian's clang has no translator to SPIR-V, so a stand-in passes the bitcode through.
#[test]
fn a_build_for_spirv_needs_no_bitcode() {
    lab::long_run_only("it builds twice with a new clang");
    let sandbox = Sandbox::new();
    sandbox.script("translate", "#!/bin/bash\ncp \"${@: -3:1}\" \"${@: -1}\"\n");
    let script = "cp translate \"$(hipconfig --hipclangpath)/llvm-spirv\"; rocmenv selftest --arch amdgcnspirv --json";
    assert_stage(&sandbox.bash_in("latest", 0, script).ok(), "targets", "passed", "amdgcnspirv");
}
