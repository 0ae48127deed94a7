//! A cluster's accounts and jobs, against the release binary.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;

use crate::support::dialect::snapshot;
use crate::support::{Run, Sandbox, lab};

/// An id that is in no password file.
const STRANGER: &str = "setpriv --reuid 54321 --regid 54321 --clear-groups";

/// With a stack that needs a generated file, and a Spack store that wants a cache.
fn cluster() -> Sandbox {
    let sandbox = Sandbox::with_release_binary();
    sandbox.tree(sandbox.stack("6.2.4"), &["lib/libamdocl64.so"]);
    sandbox.write("opt/store/.spack-db/index.json", r#"{"database": {"version": "7", "installs": {}}}"#);
    sandbox
}

/// Runs every kind of command with `launcher` before rocmenv.
fn everything_works(sandbox: &Sandbox, setup: &str, launcher: &str) -> Run {
    let rocmenv = format!("{launcher} {}", sandbox.text("bin/rocmenv"));
    let script = format!(
        r#"{setup}
        {rocmenv} list; {rocmenv} show --json; {rocmenv} init bash; {rocmenv} modulefile 6.2 --format lua
        {rocmenv} doctor || test $? = 1
        {rocmenv} selftest --device none || test $? = 1
        {rocmenv} exec -- /bin/sh -c 'echo "exec: $ROCM_PATH"'
        eval "$({rocmenv} activate --shell bash)"; echo "active: $ROCM_PATH"
        eval "$({rocmenv} deactivate --shell bash)"; echo "after: ${{ROCM_PATH-unset}}""#
    );
    let root = sandbox.text("opt/rocm-6.2.4");
    sandbox.bash(&script).ok().prints(format!("exec: {root}\nactive: {root}\nafter: unset")).omits("panicked")
}

#[test(NeedsTheRelease)]
fn no_home_and_no_path() {
    let mut sandbox = cluster();
    everything_works(sandbox.unset("HOME"), "export -n PATH", "").says("left out of OCL_ICD_VENDORS");
    sandbox.unset("PATH").under("").has("PATH", "opt/rocm-6.2.4/bin:/usr/local/bin:/usr/bin:/bin");
}

#[test(NeedsTheRelease)]
fn a_user_who_is_not_in_the_password_file() {
    lab::as_root();
    lab::tool("setpriv");
    for home in ["unset HOME", "HOME=", "true"] {
        everything_works(&cluster(), home, STRANGER);
    }
}

#[test(NeedsTheRelease)]
fn a_home_that_is_read_only_closed_or_missing() {
    lab::as_root();
    lab::tool("setpriv");
    for setup in ["chmod 555 home", "chmod 700 home", "rmdir home"] {
        let mut sandbox = cluster();
        sandbox.write("etc/rocmenv/config.toml", "default_roots = false");
        everything_works(sandbox.unset("ROCMENV_CONFIG"), setup, STRANGER).says("left out of OCL_ICD_VENDORS");
        assert!(!sandbox.path("home/.local").exists() && !sandbox.path("home/.cache").exists());
    }
}

#[test(NeedsTheRelease)]
fn root_leaves_nothing_in_another_users_home() {
    lab::as_root();
    let sandbox = cluster();
    everything_works(&sandbox, "chown 54321 home", "");
    assert_eq!(sandbox.bash("find home -mindepth 1").ok().stdout, "");
}

#[test(NeedsTheRelease)]
fn a_removed_working_directory() {
    everything_works(&cluster(), "mkdir gone; cd gone; rmdir ../gone", "");
}

#[test(NeedsTheRelease)]
fn variables_that_are_not_utf_8() {
    let mut sandbox = cluster();
    let bytes = OsStr::from_bytes(b"/caf\xe9");
    sandbox.var("ANY", bytes).var("HIP_PATH", bytes).var("LD_LIBRARY_PATH", bytes).var("LDFLAGS", bytes);
    everything_works(&sandbox, "", "env $'\\xff=x'");
    let round_trip = "eval \"$(rocmenv activate)\"; eval \"$(rocmenv deactivate)\"; env -0";
    assert_eq!(snapshot(&sandbox.bash(round_trip).ok().raw_stdout)["HIP_PATH"], bytes);
}

#[test(NeedsTheRelease)]
fn a_closed_pipe_ends_it_quietly_and_a_full_disk_does_not() {
    let sandbox = cluster();
    for words in ["list", "list --json", "show", "activate", "init bash", "--help", "modulefile 6.2 --format tcl"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command("bin/rocmenv");
        Run::of(command.args(words.split(' ')).stdout(writer)).ok().omits("error").omits("panicked");
    }
    sandbox.bash("rocmenv list >/dev/full").exits(1).says("cannot write to stdout");
    sandbox.bash("rocmenv activate 9 2>/dev/full").exits(1).prints("false");
}

#[test(NeedsTheRelease)]
fn half_an_activation_is_completed() {
    let mut sandbox = cluster();
    let whole = sandbox.under("6.2");
    sandbox.var("ROCM_PATH", sandbox.path("opt/rocm-6.2.4"));
    sandbox.rocmenv("deactivate").ok().says("nothing to undo").says("rocmenv activate");
    sandbox.rocmenv("activate 6.2").ok().says_nothing();
    sandbox.stack("5.7.1");
    sandbox.rocmenv("activate 5.7").ok().says("without the rest of an activation");
    sandbox.under("6.2").has("LD_LIBRARY_PATH", &whole.get("LD_LIBRARY_PATH").unwrap());

    // The other half: the record, and none of what it describes.
    sandbox.unset("ROCM_PATH").var("ROCMENV_STATE", whole.get("ROCMENV_STATE").unwrap());
    sandbox.under("6.2").has("ROCM_PATH", "opt/rocm-6.2.4").has("PATH", "opt/rocm-6.2.4/bin:bin:/usr/bin:/bin");
}

#[test(NeedsTheRelease)]
fn damaged_undo_state_recovers() {
    let mut sandbox = cluster();
    sandbox.stack("5.7.1");
    sandbox.var("PYTORCH_ROCM_ARCH", "mine").var("LD_LIBRARY_PATH", "/mine");
    let damaged = "eval \"$(rocmenv activate 6.2)\"; ROCMENV_STATE=${ROCMENV_STATE:0:99}";
    let after = |script: &str| sandbox.bash(&format!("{script}; env -0")).ok();
    let deactivated = after(&format!("{damaged}; eval \"$(rocmenv deactivate)\"")).says("ROCMENV_STATE was damaged");
    assert_eq!(snapshot(&deactivated.raw_stdout), snapshot(&after("true").raw_stdout));

    let switched = after(&format!("{damaged}; eval \"$(rocmenv activate 5.7)\"")).says("ROCMENV_STATE was damaged");
    let mut variables = snapshot(&switched.raw_stdout);
    variables.remove("ROCMENV_STATE").unwrap();
    assert!(variables.values().all(|value| !value.to_string_lossy().contains("6.2.4")), "{variables:?}");
    assert_eq!(variables["ROCM_PATH"], sandbox.path("opt/rocm-5.7.1"));
}

#[test(NeedsTheRelease)]
fn files_beyond_the_limits_are_refused_unread() {
    let limits = [
        ("config.toml", "activate", "1024 KiB"),
        ("profiles/default.toml", "activate", "1024 KiB"),
        (".rocm-version", "activate", "64 KiB"),
        ("opt/store/.spack-db/index.json", "activate 5", "2 GiB"),
    ];
    for (file, words, limit) in limits {
        let sandbox = cluster();
        File::create(sandbox.write(file, "")).unwrap().set_len(1 << 40).unwrap();
        sandbox.rocmenv(words).exits(1).says(format!("larger than the limit of {limit}")).says("hint:");
    }
    let mut sandbox = cluster();
    sandbox.var("HSA_PATH", "%".repeat(50_000)).rocmenv("activate").exits(1).says("ROCMENV_STATE would pass");
}

#[test(NeedsTheRelease)]
fn files_saved_on_windows_read_as_clean_ones() {
    let sandbox = cluster();
    sandbox.stack("5.7.1");
    sandbox
        .write("config.toml", "\u{feff}\r\ndefault_roots = false\r\n\r\nprofiles = ['own']\r\naliases.old = '5.7'\r\n");
    sandbox
        .write("profiles/own.toml", "\u{feff}[[rule]]\r\nvariables = ['A']\r\n\r\nset = 'b'\r\nreason = 'c'\r\n\r\n");
    sandbox.write(".rocm-version", "\u{feff}\r\nold\r\n\r\n");
    sandbox.under("").has("ROCM_PATH", "opt/rocm-5.7.1").has("A", "b");
}

#[test(NeedsTheRelease)]
fn no_library_path_can_break_it() {
    let sandbox = cluster();
    sandbox.tree("broken", &["libc.so.6", "libgcc_s.so.1"]);
    sandbox.bash("LD_LIBRARY_PATH=broken /bin/true").exits(127);
    sandbox.bash("LD_LIBRARY_PATH=broken rocmenv list").ok().prints("6.2.4");
}

/// Needing nothing of the distribution, it cannot need too new a one.
#[test(NeedsTheRelease)]
fn it_runs_in_a_root_that_holds_nothing_else() {
    lab::as_root();
    let run = cluster().bash("env -i ROCMENV_PATH=/opt /usr/sbin/chroot . /bin/rocmenv activate 6.2");
    run.ok().prints("export ROCM_PATH='/opt/rocm-6.2.4'");
}

#[test(NeedsTheRelease)]
fn a_failed_activation_stops_a_real_batch_job_and_half_a_one_is_completed() {
    lab::as_root();
    lab::tool("sbatch");
    let sandbox = cluster();
    sandbox.write("job", "#!/bin/bash -e\neval \"$(bin/rocmenv activate $1)\"\necho \"ran with $HIP_LIB_PATH\"");
    let script = r#"eval "$(rocmenv activate 6.2)"
        sbatch --wait --export=ROCM_PATH,ROCMENV_CONFIG -o half job 6.2 &
        if sbatch --wait -o failed job 9.9; then exit 1; fi
        wait $!; cat half failed"#;
    let run = Run::of(sandbox.command(lab::with_slurm()).args(["bash", "-ec", script])).ok();
    let run =
        run.prints(format!("ran with {}", sandbox.text("opt/rocm-6.2.4/lib"))).prints("no ROCm stack matches `9.9`");
    assert_eq!(run.stdout.matches("ran with").count(), 1, "{run}");
}
