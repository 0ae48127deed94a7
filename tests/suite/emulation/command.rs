//! `exec --emulate` as the parent of a command. These need no compiler.

use super::*;

const TARGET_VERSION: &str = "grep gfx_target_version /sys/class/kfd/kfd/topology/nodes/1/properties";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.stack_at("opt/rocm-6.4.0", "6.4.0");
    sandbox
}

#[test]
fn streams_and_the_status_pass_through_with_one_line_added() {
    let sandbox = sandbox();
    let run = sandbox.bash("echo in | rocmenv exec 6.4 --emulate -- sh -c 'cat; echo err >&2; exit 42'").exits(42);
    assert_eq!(run.stdout, "in\n");
    assert_eq!(run.stderr, "rocmenv: the GPU is an emulated gfx90a; no driver or hardware is used\nerr\n");
    sandbox.assert_tmpdir_is_clean();
}

#[test]
fn the_target_is_the_first_that_is_emulated() {
    let sandbox = sandbox();
    for other in ["908", "1100"] {
        sandbox
            .write(format!("opt/rocm-6.4.0/lib/llvm/lib/clang/18/lib/amdgcn/bitcode/oclc_isa_version_{other}.bc"), "");
    }
    let emulated = |options: &str| sandbox.rocmenv(&format!("exec 6.4 {options} -- {TARGET_VERSION}")).ok();
    emulated("--emulate --arch gfx1100").prints("90010").says("emulated gfx90a");
    emulated("--emulate --arch gfx1100,gfx942:xnack-,gfx90a").prints("90402").says("emulated gfx942");
    emulated("--emulate=gfx90a --arch gfx942").prints("90010");
    let activated =
        format!(r#"eval "$(rocmenv activate 6.4 --arch gfx942)"; rocmenv exec --emulate -- {TARGET_VERSION}"#);
    sandbox.bash(&activated).ok().prints("90402");
    sandbox.settings("arch = ['gfx908', 'gfx942']");
    emulated("--emulate").prints("90402");
}

#[test]
fn what_cannot_be_run_is_refused_by_name() {
    let sandbox = sandbox();
    for target in ["gfx1100", "gfx90a:xnack+"] {
        sandbox
            .rocmenv(&format!("exec 6.4 --emulate={target} -- true"))
            .exits(2)
            .says(format!("{target} is not emulated"));
    }
    sandbox.rocmenv("exec --emulate gfx942 -- true").exits(1).says("write --emulate=gfx942");
    sandbox.stack_at("opt/rocm-5.2.3", "5.2.3");
    sandbox.rocmenv("exec 5.2 --emulate=gfx942 -- true").exits(1).says("is older than gfx942");
}
