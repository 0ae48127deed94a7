//! A path that does not exist is traced to what named it.

use super::Machine;
use crate::support::lab;

#[test]
fn a_variable_of_any_name_is_found_and_mended() {
    lab::tool("make");
    let machine = Machine::fake(&["6.2.4"]);
    machine.sandbox.write("Makefile", "all: $(GPU_SDK)/lib/libamdhip64.so\n");
    for wrong in ["$ROCM_PATH/lib/llvm", "/sw/rocm/5.4.0"] {
        let setup = format!("use 6.2; export GPU_SDK={wrong} __LMOD_REF_COUNT_GPU_SDK={wrong}:1");
        let cured = machine.cures(&setup, "--run -- make", "error stale-variable", &["comes from GPU_SDK"]);
        machine.run(&format!("{cured}; make")).ok();
    }
}

#[test]
fn a_flag_keeps_its_neighbours_and_a_known_message_gives_way() {
    let machine = Machine::fake(&["6.2.4"]);
    machine.sandbox.write("log", "sh: /opt/rocm-5.4.0/bin/hipcc: No such file or directory\n");
    let diagnosis = machine.doctor("use 6.2; export MY_FLAGS='-O2 --prefix=/opt/rocm-5.4.0 -g'", "--log log");
    let fix = diagnosis.only("error stale-variable", &["MY_FLAGS, which holds /opt/rocm-5.4.0"]).command();
    assert!(fix.contains("'-O2 --prefix=/") && fix.ends_with("/opt/rocm-6.2.4 -g'"), "{fix}");
    machine.doctor("use 6.2; export UNRELATED=/opt", "--log log").by_rule("known-message");
}

#[test]
fn a_cache_entry_is_found_and_a_failed_configuration_is_seen_unasked() {
    let machine = Machine::fake(&["6.2.4"]);
    machine.sandbox.write("log", "ninja: error: '/x/rocm/lib/libamdhip64.so', missing and no known rule to make it\n");
    machine.sandbox.write("build/CMakeCache.txt", "SDK:PATH=/x/rocm\nhipblas_DIR:PATH=hipblas_DIR-NOTFOUND\n");
    let fix = machine.doctor("use 6.2", "--log log").only("error stale-variable", &["SDK in the cache of"]).command();
    assert!(fix.starts_with("cmake") && fix.contains("rocm-6.2.4"), "{fix}");

    machine.sandbox.write("build/CMakeFiles/cmake.check_cache", "");
    machine.doctor("use 6.2", "").only("warning cmake", &["did not finish", "hipblas"]);
    machine.sandbox.write("build/CMakeCache.txt", "Boost_DIR:PATH=Boost_DIR-NOTFOUND\n");
    machine.doctor("use 6.2", "").finds_nothing();
}
