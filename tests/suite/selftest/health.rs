//! A health check, which drains its node on a failure: `--brief`, and all that is no fault of the node.

use super::*;

const CHECK: &str = "rocmenv selftest 5.2.3 --prebuilt built --device emulated";

fn as_user(command: &str) -> String {
    format!("setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups {command}")
}

#[test]
fn the_manuals_check_for_nhc_drains_only_on_a_fault_and_gives_its_cause() {
    let (sandbox, clone) = with_clone();
    let function = documented("bash", "check_rocm").replace("/sw/bin/", "");
    let check = |options: &str| {
        let nhc = r#"die() { echo "DRAIN $2"; }; log() { echo "LOG $1"; }"#;
        sandbox.bash(&format!("set +e; {nhc}\n{function}\ncheck_rocm {options}")).says_nothing()
    };
    let usual = "5.2.3 --prebuilt built --device emulated";
    assert_eq!(check(usual).ok().stdout, format!("LOG ROCm 5.2.3 passed: {}\n", &EMULATED["passed ".len()..]));
    let short = check(&format!("{usual} --expect-gpus 2")).exits(1);
    assert_eq!(short.stdout, "DRAIN ROCm 5.2.3 failed (gpu): only 1 of 2 GPUs answered\n");
    check(&format!("{usual} --work-dir gone")).ok().prints("LOG ROCm 5.2.3 not-run (setup): cannot use the work");
    for slip in ["--profile nosuch", "--gcc 1", "--arch gfx1250"] {
        check(&format!("{usual} {slip}")).ok().prints("not-run (setup): ");
    }
    check("9.9").exits(1).prints("DRAIN ROCm failed (stack): ");

    if rustix::process::geteuid().is_root() {
        for (folder, cause) in
            [("include/hip", "/include/hip is unreadable to all but its owner"), (".", "only root may enter")]
        {
            sandbox.bash(&format!("chmod 700 $CLONE/{folder}")).ok();
            check(usual).exits(1).prints("DRAIN ROCm 5.2.3 failed (stack): ").prints(cause);
            sandbox.bash(&format!("chmod 755 $CLONE/{folder}")).ok();
        }
    }
    replace(&clone.join("lib/libamd_comgr.so.2"), |_| Vec::new());
    check(usual).exits(1).prints("DRAIN ROCm 5.2.3 failed (stack): ").prints("is empty");
    sandbox.settings("arch = [");
    check(usual).ok().prints("LOG ROCm not-run (setup): ");
}

#[test]
fn an_option_that_does_not_fit_fails_nothing_but_a_lost_target_does() {
    let (sandbox, _) = with_clone();
    for slip in
        ["--profile nosuch", "--gcc 1", "--arch gfx1250", "--arch gfx1030:xnack+", "--arch gfx90a,gfx90a:xnack+"]
    {
        sandbox.rocmenv(&format!("selftest 5.2.3 {slip}")).exits(77);
    }
    sandbox.rocmenv("selftest 5.2.3 --arch gfx1250 --device none").exits(1);
    let lost = sandbox.bash("rm $CLONE/amdgcn/bitcode/oclc_isa_version_90a.bc; rocmenv selftest 5.2.3 --brief");
    lost.exits(1).prints("failed (stack): ").prints("no oclc_isa_version_90a.bc");
}

#[test]
fn a_read_only_folder_serves_after_a_timestamp_changes_and_an_empty_one_is_no_fault() {
    lab::as_root();
    let (sandbox, clone) = with_clone();
    sandbox.rocmenv("selftest 5.2.3 --prebuilt built --device none").exits(77);
    replace(&clone.join("amdgcn/bitcode/ocml.bc"), |bytes| bytes);
    let run = sandbox.bash(&as_user(&format!("{CHECK} --json"))).ok();
    assert_stage(&run, "compile", "skipped", "built holds");
    assert_finds(&run, "stale-build", "cannot keep the build in built");

    let run = sandbox.bash(&format!("mkdir earlier; mv built/* earlier; {}", as_user(&format!("{CHECK} --json")))).ok();
    assert_stage(&run, "compile", "passed", "");
    fs::remove_file(clone.join("bin/hipcc")).unwrap();
    sandbox.script(clone.join("bin/hipcc"), "#!/bin/sh\nsleep 60\n");
    let slow = "rocmenv selftest 5.2.3 --prebuilt built --timeout 1";
    sandbox.bash(&as_user(slow)).exits(77).prints("stopped at compile: hipcc did not end within 1 s");
    sandbox.bash("mv earlier/* built").ok();
    sandbox.rocmenv("selftest 5.2.3 --prebuilt built --timeout 5").ok().prints("the compiler was not tested");
}

/// Release 0.2.0 named a build after other sources, and its program checked fewer things.
#[test]
fn a_folder_that_release_0_2_wrote_still_serves() {
    lab::as_root();
    let (sandbox, _) = with_clone();
    sandbox.write("selftest.hip", include_str!("released/selftest.hip"));
    sandbox.write("report.h", include_str!("released/report.h"));
    sandbox.bash("rocmenv exec 5.2.3 -- hipcc --offload-arch=gfx90a -O2 selftest.hip -o selftest").ok();
    let mut stored = fs::read(sandbox.path("selftest")).unwrap();
    stored.extend(rocmenv::base::digest::of(&stored).bytes());
    sandbox.write("built/selftest-5.2.3-gfx90a-0123456789abcdef", stored);
    let run = sandbox.bash(&as_user(&format!("{CHECK} --json"))).ok().prints(EMULATED);
    assert_stage(&run, "compile", "skipped", "built holds");
}

#[test]
fn a_bad_umask_and_a_folder_that_cannot_be_listed_fail_nothing() {
    lab::as_root();
    let (sandbox, _) = with_clone();
    sandbox.bash(&format!("umask 177; {}", as_user("rocmenv selftest 5.2.3"))).ok();
    let run = sandbox.bash(&format!("chmod 711 $CLONE/lib; {}", as_user("rocmenv selftest 5.2.3")));
    run.ok().prints(EMULATED);
}

#[test]
fn a_process_that_a_cgroup_killed_is_laid_to_its_limit() {
    lab::as_root();
    let sandbox = sandbox();
    wrap_hipcc(&sandbox, "kill -KILL $$");
    let under = |kills: u32| {
        sandbox.bash(&format!(
            r#"unshare -m sh -ec 'mount -t tmpfs none /sys/fs/cgroup; cd /sys/fs/cgroup; mkdir memory
                echo 67108864 | tee memory.max >memory/memory.limit_in_bytes
                echo oom_kill {kills} | tee memory.events >memory/memory.oom_control; rocmenv selftest system'"#
        ))
    };
    under(1).exits(77).prints("the cgroup's limit on memory (64 MiB) is too low");
    under(0).exits(1).prints("hipcc was killed by SIGKILL");
}
