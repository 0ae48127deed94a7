//! What every command that starts a child has in common: its folders, its signals and its statuses.

use crate::support::{Sandbox, lab};

/// The commands that stay as the parent of the user's.
const PARENTS: [&str; 2] = ["rocmenv exec 6.4 --emulate --", "rocmenv doctor 6.4 --run --"];
const EXECS: [&str; 2] = ["exec 6.4 --", "exec 6.4 --emulate --"];
/// Waits until the command has written its process id, and for at most 10 s until that process has ended.
const WAITS: &str = r#"started() { until test -s pid; do kill -0 $!; sleep 0.02; done; }
    ended() { for i in {1..500}; do grep -qs '^State:.[^Z]' /proc/$(<pid)/status || { rm pid; return; }; sleep 0.02; done; false; }"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.stack("6.4.0");
    sandbox
}

#[test]
fn exec_exits_as_env_does_when_it_cannot_start_the_command() {
    let sandbox = sandbox();
    sandbox.write("text", "");
    sandbox.script("no-first-line", "exit 3");
    for exec in EXECS {
        sandbox.rocmenv(&format!("{exec} absent")).exits(127).says("cannot run absent").says("PATH");
        for (command, status) in [("./absent", 127), ("./text", 126), ("./opt", 126), ("./text/x", 126)] {
            sandbox.bash(&format!("env {command}")).exits(status);
            sandbox.rocmenv(&format!("{exec} {command}")).exits(status).says("cannot run").omits("PATH");
        }
        sandbox.rocmenv(&format!("{exec} ./no-first-line")).exits(3);
    }
    assert_eq!(sandbox.rocmenv("doctor --json --run -- ./no-first-line").json()["run"]["exit_status"], 3);
    sandbox.assert_tmpdir_is_clean();
}

#[test]
fn a_signal_ends_the_command_and_then_rocmenv() {
    let sandbox = sandbox();
    for parent in PARENTS {
        for signal in ["INT", "TERM", "HUP", "USR1", "XCPU", "RTMIN+1", "KILL"] {
            let run = sandbox.bash(&format!(
                r#"{WAITS}; ulimit -c 0; env --default-signal {parent} sh -c 'echo $$ >pid; exec sleep 600' & started
                kill -{signal} $!; wait $! || echo "died of $(kill -l $?)"; ended"#
            ));
            run.ok().prints(format!("died of {signal}\n"));
            if signal != "KILL" {
                sandbox.assert_tmpdir_is_clean();
            }
        }
        sandbox.bash("rm -r tmp/*").ok();
    }
}

#[test]
fn a_signal_also_ends_what_the_command_leaves_behind() {
    let sandbox = sandbox();
    sandbox.script("inner", "#!/bin/sh\nsleep 600 & echo $! >pid; wait");
    for parent in PARENTS {
        sandbox.bash(&format!("{WAITS}; {parent} sh -c './inner; :' & started; kill $!; wait $! || :; ended")).ok();
    }
}

#[test]
fn a_command_that_survives_a_signal_or_sends_itself_one_keeps_its_status() {
    let sandbox = sandbox();
    let handled = "trap \"exit 5\" TERM; kill $PPID; while :; do sleep 0.02; done";
    sandbox.rocmenv(&format!("exec 6.4 --emulate -- sh -c '{handled}'")).exits(5);
    for (signal, status) in [("KILL", 137), ("PIPE", 141), ("RTMIN", 162)] {
        let command = format!("exec 6.4 --emulate -- bash -c 'kill -{signal} $$'");
        assert_eq!(sandbox.rocmenv(&command).code, None);
        sandbox.bash(&format!("rocmenv {command}; exit")).exits(status);
    }
}

#[test]
fn the_command_ignores_what_the_caller_ignores() {
    let sandbox = sandbox();
    for parent in PARENTS {
        for ignored in ["--default-signal", "--ignore-signal=HUP,CHLD,XFSZ"] {
            let expected = sandbox.bash(&format!("env {ignored} grep SigIgn /proc/self/status")).ok().stdout;
            let run = sandbox.bash(&format!("env {ignored} {parent} grep SigIgn /proc/self/status 2>&1"));
            run.prints(expected).omits("cannot run");
        }
    }
    sandbox.bash("for i in {1..30}; do env --ignore-signal=CHLD rocmenv exec 6.4 --emulate -- true; done").ok();
}

#[test]
fn on_a_terminal_the_command_gets_each_interrupt_once() {
    lab::tool("script");
    let sandbox = sandbox();
    let counts = "trap 'echo INT >>got' INT; echo $PPID >pid; until test -e done; do sleep 0.02; done";
    sandbox.write("counts", counts);
    for parent in PARENTS {
        let run = sandbox.bash(&format!(
            r#"got() {{ for i in {{1..500}}; do test "$(wc -l <got)" -lt $1 || break; sleep 0.02; done; }}
            rm -f pid done; : >got
            {{ until test -s pid; do sleep 0.02; done; printf '\3'; got 1; sleep 0.2; kill -INT $(<pid); got 2; touch done; }} |
                script -qc 'exec env --default-signal {parent} sh counts' /dev/null >/dev/null; cat got"#
        ));
        assert_eq!(run.stdout, "INT\nINT\n", "{run}");
    }
}

#[test]
fn a_killed_selftest_leaves_none_of_the_compilers_processes() {
    let sandbox = Sandbox::with_real_stacks(&[]);
    sandbox.script("bin/hipcc", &format!("#!/bin/sh\nsleep 600 & echo $! >{}; wait", sandbox.text("pid")));
    sandbox.bash(&format!("{WAITS}; rocmenv selftest system --arch gfx90a & started; kill -KILL $!; ended")).ok();
}

#[test]
fn temporary_folders_and_their_files_ignore_the_umask() {
    let sandbox = sandbox();
    let modes = "sh -c 'find tmp/* -name \"trace.*\" -o -printf \"%y%m\\n\" | sort -u >modes'";
    for umask in ["000", "002", "277"] {
        for (parent, expected) in PARENTS.into_iter().zip(["d700\nf600\nl777\n", "d700\n"]) {
            let parent = parent.replace("doctor 6.4", "doctor");
            let run =
                sandbox.bash(&format!("rm -rf tmp/*; : >modes; umask {umask}; {parent} {modes} >&2 || :; cat modes"));
            assert_eq!(run.stdout, expected, "{run}");
        }
    }
}

/// Runs `command` as one account. Then another tries to make each path in the sandbox that a variable named.
fn assert_no_path_can_be_taken(sandbox: &Sandbox, setup: &str, command: &str) {
    lab::as_root();
    let run = sandbox.bash(&format!(
        r#"as() {{ setpriv --reuid $1 --regid $1 --clear-groups "${{@:2}}"; }}
        rm -rf variables tmp/*; {setup}; as 54321 {command} >/dev/null || :
        grep -o '/[^:]*rocmenv-[^:]*' variables | while read -r path; do
            if as 54322 mkdir -p "$path/x" 2>/dev/null; then echo "taken: $path"; else echo "safe: $path"; fi
        done"#
    ));
    run.ok().prints("safe: ").omits("taken: ").omits("/proc/");
}

#[test]
fn no_variable_names_a_path_that_another_account_could_make() {
    let sandbox = sandbox();
    let setups = [
        ":",
        "export HOME=/no/such",
        "unset HOME; export TMPDIR=$PWD/opt",
        "export TMPDIR=\"$PWD/tmp/a b\" SLURM_JOB_ID=1; mkdir -m 1777 \"$TMPDIR\"",
        "as 54322 mkdir -m 777 tmp/rocmenv-54321",
        "as 54322 ln -s $PWD/opt tmp/rocmenv-54321",
    ];
    for parent in PARENTS {
        for setup in setups {
            assert_no_path_can_be_taken(&sandbox, setup, &format!("{parent} sh -c 'env >variables'"));
        }
    }
    let sandbox = Sandbox::with_real_stacks(&[]);
    sandbox.script("bin/hipcc", &format!("#!/bin/sh\nenv >{}; exit 1", sandbox.text("variables")));
    assert_no_path_can_be_taken(&sandbox, ":", "rocmenv selftest system --arch gfx90a");
    sandbox.rocmenv("selftest system --work-dir opt").exits(77).prints("any account may replace what is in");
}

/// Another node's /tmp, or this one's after the site has emptied it, has no `rocmenv-UID` to hold the name.
#[test]
fn a_place_that_is_closed_to_others_comes_before_tmp() {
    lab::as_root();
    let run = sandbox().bash(
        r#"unshare -m bash -ec 'mount -t tmpfs -o mode=755 none /mnt; mkdir /mnt/{home,run,tmp}
        folder() { env "$@" rocmenv exec 6.4 --emulate -- sh -c "echo \${ROCMENV_EMULATOR%/*}"; }
        export HOME=/mnt/home XDG_RUNTIME_DIR=/mnt/run
        folder TMPDIR=/mnt/tmp; folder; folder HOME=/no/such; mount -o remount,noexec /mnt; folder'"#,
    );
    run.ok().prints("/mnt/tmp\n/mnt/home/.cache/rocmenv\n/mnt/run\n").prints("/tmp/rocmenv-0\n");
}
