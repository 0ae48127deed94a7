//! `--prebuilt`.

use super::*;

const SELFTEST: &str = "selftest 5.2.3 --prebuilt built --json";

#[test]
fn a_shared_folder_gets_one_build_and_later_runs_compile_nothing_but_check_the_libraries() {
    let (sandbox, clone) = with_clone();
    sandbox.bash(&format!("umask 077; seq 2 | xargs -P 2 -I@ rocmenv {SELFTEST}")).ok();
    sandbox.bash("stat -c %a built built/*").ok().prints("755\n755\n");
    assert_eq!(fs::read_dir(sandbox.path("built")).unwrap().count(), 1);

    // A compiler that fails, with the size and time of the real one.
    sandbox.bash("cp -pL $CLONE/bin/hipcc real; rm $CLONE/bin/hipcc").ok();
    sandbox.script(clone.join("bin/hipcc"), "#!/bin/sh\necho 'error: it compiled'; exit 1\n");
    sandbox.bash("f=$CLONE/bin/hipcc; cat real >>$f; truncate -r real $f; touch -r real $f").ok();
    let run = sandbox.rocmenv(SELFTEST).ok().prints(EMULATED).prints("the compiler was not tested");
    assert_stage(&run, "compile", "skipped", "built holds the build");

    // Other targets are another build, and a damaged build is none.
    assert_fails(&sandbox.rocmenv(&format!("{SELFTEST} --arch gfx906")), "compile", "it compiled");
    sandbox.bash("cp -r built cut; truncate -s 20000 cut/*").ok();
    assert_fails(&sandbox.rocmenv("selftest 5.2.3 --prebuilt cut --json"), "compile", "it compiled");

    let unset = "eval \"$(rocmenv activate 5.2.3)\"; unset LD_LIBRARY_PATH; rocmenv selftest --prebuilt built --json";
    assert_fails(&sandbox.bash(unset), "files", "is loaded from /usr/lib/");
    assert_fails(&sandbox.rocmenv(&format!("{SELFTEST} --device emulated --expect-gpus 2")), "run", "only 1 of 2 GPUs");
    assert_fails(&sandbox.rocmenv(&format!("{SELFTEST} --expect-nodes 2")), "run", "only 1 of 2 nodes answered");
    assert_nothing_is_left(&sandbox);

    lab::as_root();
    sandbox.bash(&format!("chmod 1777 built; chown {NOBODY} built/*")).ok();
    let run = sandbox.rocmenv(SELFTEST);
    assert_fails(&run, "compile", "it compiled");
    assert_finds(&run, "stale-build", "it belongs to another account");
    let planted = format!("mkdir tmp/planted; cp built/* tmp/planted; chown -R {NOBODY} tmp/planted");
    let run = sandbox.bash(&format!("{planted}; rocmenv selftest 5.2.3 --prebuilt tmp/planted --json"));
    assert_fails(&run, "compile", "it compiled");
    assert_finds(&run, "stale-build", "tmp/planted: it belongs to another account");
    let as_nobody = format!("setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups rocmenv selftest 5.2.3");
    let run = sandbox.bash(&format!("chmod 755 . cut; {as_nobody} --prebuilt cut --device none --json"));
    assert_fails(&run, "environment", "is damaged, and cannot be replaced");

    sandbox.bash("chmod 755 built").ok();
    let ocml = sandbox.rocmenv("show 5.2.3 --json").json()["components"]["bitcode"]["path"].clone();
    replace(Path::new(ocml.as_str().unwrap()), |bytes| bytes);
    assert_fails(&sandbox.rocmenv(SELFTEST), "compile", "it compiled");
}

#[test]
fn a_build_that_fails_inspection_is_not_kept_and_a_bad_folder_is_named() {
    let sandbox = sandbox();
    sandbox.write("file", "");
    assert_fails(
        &sandbox.rocmenv("selftest system --prebuilt file --device none --json"),
        "environment",
        "cannot keep the build in file",
    );
    wrap_hipcc(&sandbox, "cp /bin/true selftest");
    sandbox.rocmenv("selftest system --prebuilt built").exits(1);
    assert_eq!(fs::read_dir(sandbox.path("built")).unwrap().count(), 0);
}
