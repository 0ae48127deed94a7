//! Healthy stacks, and the forms of the report.

use super::*;

#[test]
fn a_bare_selftest_passes_for_an_unprivileged_user() {
    let mut sandbox = Sandbox::with_real_stacks(&[]);
    lab::as_root();
    // Masks are for real GPUs, and must not hide the emulated one.
    sandbox.var("ROCR_VISIBLE_DEVICES", "7");
    let run = sandbox.bash(&format!("setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups rocmenv selftest"));
    run.ok().prints("holds code for gfx908, gfx90a\n").prints(EMULATED).says_nothing();
    assert_nothing_is_left(&sandbox);
}

#[test]
fn trixie_passes() {
    let run = Sandbox::new().bash_in("trixie", NOBODY, "rocmenv selftest");
    run.ok().prints("gfx942").prints(EMULATED);
}

#[test]
fn the_sites_own_target_is_emulated() {
    let run = Sandbox::with_real_stacks(&["hybrid"]).rocmenv("selftest 6.3.3 --arch gfx942");
    run.ok().prints("ROCm 6.3.3: passed on an emulated gfx942;");
}

#[test]
fn forky_passes_with_a_compressed_bundle() {
    let script = "export HIPCC_COMPILE_FLAGS_APPEND=--offload-compress
        rocmenv selftest system --arch gfx90a,gfx1100 --keep
        grep -qa CCOB $TMPDIR/*/*/selftest
        if grep -qa amdhsa--gfx1100 $TMPDIR/*/*/selftest; then exit 9; fi";
    let run = Sandbox::new().bash_in("forky", NOBODY, script);
    run.ok().prints("holds code for gfx1100, gfx90a").prints(EMULATED).says("kept /");
}

#[test]
fn all_gives_a_row_and_a_suite_for_each_stack() {
    let mut sandbox = sandbox();
    let partial = sandbox.stack_at("opt/a<&b", "6.1.0");
    fs::remove_dir_all(partial.join("include")).unwrap();
    let opt = lab::part("opt");
    sandbox.var("ROCMENV_PATH", std::env::join_paths([opt, partial]).unwrap());
    let run = sandbox.rocmenv("selftest --all --junit report.xml").exits(1).says("it lacks HIP's headers");
    let rows: Vec<_> = run.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let expected = [
        "STACK ENVIRONMENT COMPILE FILES TARGETS RUN VERDICT RAN ON",
        "6.1.0 failed skipped skipped skipped skipped failed -",
        "5.2.3 passed passed passed passed passed passed emulator",
    ];
    assert_eq!(rows[..3], expected, "{run}");

    sandbox.write(
        "read.py",
        "import xml.etree.ElementTree as xml
for suite in xml.parse('report.xml').getroot():
    print(suite.get('name'), suite.get('tests'), suite.get('failures'), *[case[0].tag for case in suite][:2])",
    );
    sandbox
        .bash("python3 read.py")
        .ok()
        .prints("rocm-6.1.0 5 1 failure skipped\nrocm-5.2.3 5 0 system-out system-out\n");
}

#[test]
fn an_activated_spack_stack_passes_as_it_stands_and_not_with_another_builds_hsa() {
    let sandbox = Sandbox::with_real_stacks(&["spack"]);
    let listed = sandbox.rocmenv("list --json").ok().json();
    let [first, second] = [0, 1].map(|index| listed["stacks"][index]["id"].as_str().unwrap());
    let selftest = |before: &str| {
        sandbox.bash(&format!("eval \"$(rocmenv activate {first})\"; {before} rocmenv selftest --arch gfx90a --json"))
    };
    let run = selftest("").ok();
    assert_stage(&run, "environment", "passed", "the shell as it stands");
    assert_eq!((&result(&run)["stack"], &result(&run)["ran_on"]), (&first.into(), &"emulator".into()));

    let run = selftest(&format!("LD_LIBRARY_PATH=$(rocmenv exec {second} -- printenv HSA_PATH)/lib:$LD_LIBRARY_PATH"));
    assert_fails(&run, "files", "libhsa-runtime64.so.1 is loaded from");
}

#[test]
fn a_stack_without_hipcc_builds_with_hipcxx_and_other_targets_get_a_second_build() {
    let (sandbox, clone) = with_clone();
    sandbox.bash("rm $CLONE/bin/hipcc*").ok();
    let run = sandbox.rocmenv("selftest 5.2.3 --arch gfx90a:xnack+:sramecc- --json").ok();
    assert_stage(&run, "environment", "passed", &format!("{}/llvm/bin/clang++", clone.display()));
    assert_stage(&run, "targets", "passed", "code for gfx90a:sramecc-:xnack+");
}

#[test]
fn without_a_device_the_verdict_is_not_run() {
    let sandbox = sandbox();
    let run = sandbox.rocmenv("selftest system --device none --json --keep").exits(77);
    let result = result(&run);
    assert_eq!(
        (&result["verdict"], &result["ran_on"], &run.json()["schema"]),
        (&"not-run".into(), &Value::Null, &1.into())
    );
    assert!(Path::new(result["kept"].as_str().unwrap()).join("selftest").is_file());
}

#[test]
fn a_kept_work_directory_can_emulate_again() {
    let run = sandbox().bash("rocmenv selftest system --keep; cd tmp/*/rocmenv-selftest-*; sh emulate ./selftest 1 60");
    run.ok().prints("rocmenv: values 0 ");
}

#[test]
fn it_needs_no_home_path_directory_or_reader() {
    let sandbox = sandbox();
    let script = "mkdir 'a $b: c' gone; root=$PWD; cd gone; rmdir ../gone
        { env -u HOME -u PATH $root/bin/rocmenv selftest 5.2.3 --work-dir \"$root\"/'a $b: c' 2>&1; echo $? >$root/status; } | true
        cat $root/status";
    assert_eq!(sandbox.bash(&format!("set +e; {script}")).stdout, "0\n");
    assert_nothing_is_left(&sandbox);
}

/// Builds once and replays that, so that the time goes to the runs.
#[test]
fn runs_pass_in_a_row_and_eight_at_once() {
    let sandbox = sandbox();
    let once = sandbox.text("once");
    wrap_hipcc(
        &sandbox,
        &format!(
            "test -e $3\n[[ -e {once} ]] || {{ /usr/bin/hipcc \"$@\" &>{once}.log; cp selftest {once}; }}\ncp {once} selftest; cat {once}.log"
        ),
    );
    sandbox.bash(documented("sh", "selftest system --arch gfx90a\n")).ok().prints(EMULATED);
    let run = sandbox.bash("seq 16 | xargs -P 8 -I{} rocmenv selftest system").ok();
    assert_eq!(run.stdout.matches(EMULATED).count(), 16, "{run}");
    assert_nothing_is_left(&sandbox);
}

#[test]
fn the_reframe_check_passes_and_can_fail() {
    let sandbox = sandbox();
    let reframe = lab::tool("reframe");
    sandbox.link("bin/reframe", reframe);
    sandbox.write("rocm_selftest.py", documented("python", "reframe"));
    let command = documented("sh", "reframe").trim();
    sandbox.bash(command).ok().prints("Ran 1/1 test case(s) from 1 check(s) (0 failure(s)");
    sandbox.bash(&format!("{command} -S device=gpu")).exits(1).prints("(1 failure(s)");
}

#[test]
fn bad_arguments_and_settings_are_named() {
    let sandbox = Sandbox::new();
    sandbox.rocmenv("selftest --all").exits(1).says("no ROCm stack was found");
    for wrong in [
        "--launcher ''",
        "--launcher \"'\"",
        "--timeout 0",
        "6 --all",
        "--device none --launcher srun",
        "--device none --expect-gpus 1",
        "--expect-nodes 0",
        "--expect-nodes n[1-",
        "--prebuilt a --full",
    ] {
        sandbox.rocmenv(&format!("selftest {wrong}")).exits(2).says("error:");
    }
    sandbox.stack("6.2.0");
    for (settings, message) in
        [("[selftest]\ntimeuot = 1", "timeuot"), ("[launchers]\na = ''", "a launcher is a command")]
    {
        sandbox.settings(settings);
        sandbox.rocmenv("selftest").exits(77).says("config.toml").says(message);
    }
}
