//! A healthy stack on an awkward login node passes, or is not run with the limit named. It never fails.

use super::*;

#[track_caller]
fn assert_stopped(run: &Run, limit: &str) {
    assert!(run.code == Some(77) && result(run)["verdict"] == "not-run", "{run}");
    assert_finds(run, "limit", limit);
}

#[test]
fn each_limit_is_named_and_hides_no_damage() {
    lab::as_root();
    let (sandbox, clone) = with_clone();
    let under = |limit: &str, options: &str| {
        // The limit on processes counts all of a user's, and does not bind root.
        let user = format!("setpriv --reuid {0} --regid {0} --clear-groups", 60_000 + std::process::id() % 5000);
        sandbox.bash(&format!("{user} bash -c 'ulimit {limit}; exec rocmenv selftest --json {options}'"))
    };
    // The second target is a second build, for which no thread can be had.
    assert_stopped(&under("-u 1", "--arch gfx90a:xnack+"), "`ulimit -u 1`");
    assert_stopped(&under("-u 3", "--full"), "`ulimit -u 3`");
    assert_stopped(&under("-v 150000", ""), "`ulimit -v 150000`");
    assert_stopped(&under("-f 20", ""), "`ulimit -f 20`");
    assert_stopped(&under("-s 32", ""), "`ulimit -s 32`");

    under("-v 2000000 -u 200 -n 128", "--prebuilt home/built").ok();
    assert_stopped(&under("-v 200000", "--prebuilt home/built"), "`ulimit -v 200000`");
    assert_nothing_is_left(&sandbox);

    replace(&clone.join("lib/libamd_comgr.so.2"), |_| Vec::new());
    assert_fails(&under("-v 200000", ""), "environment", "is empty");
}

#[test]
fn a_daemons_environment_and_a_space_do_not_fail_a_stack_whose_bitcode_is_newer_than_its_clang() {
    let mut sandbox = Sandbox::with_real_stacks(&["hybrid"]);
    sandbox.unset("HOME").var("TMPDIR", "/no/such").folder("My Scratch");
    let run = sandbox.bash("env --ignore-signal=CHLD rocmenv selftest 6.3.3 --work-dir 'My Scratch' --json").ok();
    assert_eq!(result(&run)["targets"], serde_json::json!(["gfx908", "gfx90a", "gfx942"]));
    assert_finds(&run, "tmpdir", "/no/such");
    assert_nothing_is_left(&sandbox);
}

#[test]
fn the_targets_are_the_shells_else_the_policys() {
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.0");
    sandbox.settings("arch = ['gfx908']\n[[policy]]\nstack = '6.2'\narch = ['gfx942']");
    for (before, options, target) in [
        ("true", "", "gfx942"),
        ("eval \"$(rocmenv activate --arch gfx90a)\"", "", "gfx90a"),
        ("eval \"$(rocmenv activate --arch gfx90a)\"", "--arch gfx906", "gfx906"),
        ("eval \"$(rocmenv activate --arch gfx90a)\"", "6.2", "gfx942"),
        ("export ROCM_PATH=$PWD/opt/rocm-6.2.0 HCC_AMDGPU_TARGET=gfx1100", "", "gfx1100"),
    ] {
        let run = sandbox.bash(&format!("{before}; rocmenv selftest --json --device none {options}"));
        assert_eq!(result(&run)["targets"], serde_json::json!([target]), "{run}");
    }
}
