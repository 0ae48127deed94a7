//! One table of scenarios, evaluated by every real shell.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::support::dialect::Step::{Eval, Plain, Set, Snap, Surround};
use crate::support::dialect::{Dialect, in_every_shell};
use crate::support::{Run, Sandbox, lab};

in_every_shell!(
    deactivation_restores_unset_empty_and_stale_values,
    twice_is_once_and_a_switch_leaves_no_trace,
    awkward_paths_stay_text,
    a_failure_stops_the_script,
    the_users_edits_survive,
    a_child_shell_can_deactivate,
);

pub const AWKWARD: [&[u8]; 14] = [
    b"two  spaces",
    b"it's \"quoted\"",
    b"$HOME $(touch pwned) `touch pwned`",
    b"{a,b} {",
    b"bang! !! !$",
    br"back\slash \\ \' \",
    b"*?[a]",
    b"~ # % %self %41",
    b"a&b|c<d>(e)",
    b"tab\there",
    b"return\rhere",
    "é 日本".as_bytes(),
    b"new\nline",
    b"latin-\xe9-\xff",
];

fn deactivation_restores_unset_empty_and_stale_values(shell: Dialect) {
    let mut sandbox = Sandbox::new();
    let (old, new) = (sandbox.stack("5.7.1"), sandbox.stack("6.2.4"));
    sandbox.var("HIP_PATH", "").var("ROCM_PATH", &old).var("HIP_ROCCLR_HOME", &old).var("CMAKE_PREFIX_PATH", "");
    sandbox.var("PATH", format!("{}:/usr/bin:{}/bin:/bin", sandbox.text("bin"), old.display()));
    sandbox.var("HIPCC_LINK_FLAGS_APPEND", format!("-lm   -L{}/lib", old.display()));
    let (run, env) = shell.run(&sandbox, &[Snap, Eval("activate 6.2"), Snap, Eval("deactivate"), Snap]);
    run.ok().says_nothing();
    assert_eq!(env[1]["HIP_PATH"], new);
    assert_eq!(env[1]["PATH"], *format!("{}/bin:{}:/usr/bin:/bin", new.display(), sandbox.text("bin")));
    assert_eq!(env[1]["MANPATH"], *format!("{}/share/man:", new.display()));
    assert_eq!(env[1]["HIPCC_LINK_FLAGS_APPEND"], "-lm");
    assert!(!env[1].contains_key("HIP_ROCCLR_HOME"));
    assert_eq!(env[2], env[0]);
}

fn twice_is_once_and_a_switch_leaves_no_trace(shell: Dialect) {
    let sandbox = Sandbox::new();
    let (old, _) = (sandbox.stack("5.4.3"), sandbox.stack("6.2.4"));
    let (new, switch) = (Eval("activate 6.2"), Eval("activate 5.4 --arch gfx90a,gfx942"));
    let (run, env) = shell.run(&sandbox, &[new, Snap, new, Snap, switch, Snap, new, Snap]);
    run.ok().says_nothing();
    assert_eq!(env[1], env[0]);
    assert_eq!((&*env[2]["ROCM_PATH"], &*env[2]["PYTORCH_ROCM_ARCH"]), (old.as_os_str(), "gfx90a;gfx942".as_ref()));
    assert_eq!(env[3], env[0]);
}

fn awkward_paths_stay_text(shell: Dialect) {
    for name in AWKWARD.map(OsStr::from_bytes) {
        let mut sandbox = Sandbox::new();
        let root = sandbox.stack_at(Path::new("opt").join(name), "6.2.4");
        let is_refused = match shell {
            Dialect::Tcsh => name.as_bytes().contains(&b'\n'),
            Dialect::Nu => name.to_str().is_none(),
            _ => false,
        };
        if !is_refused {
            sandbox.var("LLVM_PATH", name).var("LD_LIBRARY_PATH", Path::new("/mine").join(name));
        }
        let (run, env) = shell.run(&sandbox, &[Snap, Eval("activate 6.2"), Snap, Eval("deactivate"), Snap]);
        if is_refused {
            run.exits(1).says("cannot").says("hint:").omits("panic");
            assert_eq!(env.len(), 1);
            continue;
        }
        run.ok();
        assert_eq!(env[1]["ROCM_PATH"], root);
        assert_eq!(env[1]["LD_LIBRARY_PATH"], OsString::from_iter([root.as_os_str(), "/lib:/mine/".as_ref(), name]));
        assert_eq!(env[2], env[0], "{name:?}");
        assert!(!sandbox.path("pwned").exists());
    }
}

fn a_failure_stops_the_script(shell: Dialect) {
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    let failures = [
        ("activate 9.9", "no ROCm stack matches"),
        ("activate --no-such-flag", "unexpected argument"),
        ("activate --arch sm_80", "not a GPU target"),
        ("deactivate now", "unexpected argument"),
    ];
    for (words, message) in failures {
        let (run, env) = shell.run(&sandbox, &[Snap, Eval(words), Snap]);
        assert_ne!(run.code, Some(0), "{run}");
        run.says(message).omits("yntax").omits("not found");
        assert_eq!(env.len(), 1, "the script ran on after `{words}`");
    }
}

fn the_users_edits_survive(shell: Dialect) {
    let mut sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    sandbox.var("HIP_PATH", "/before");
    let edits = [Set("HIP_PATH", "/mine"), Surround("/first", "/last")];
    let (run, env) = shell.run(&sandbox, &[Snap, Eval("activate"), edits[0], edits[1], Eval("deactivate"), Snap]);
    run.ok().says("left as you have set them since activating: HIP_PATH");
    let mut expected = env[0].clone();
    expected.insert("HIP_PATH".into(), "/mine".into());
    expected.insert("PATH".into(), format!("/first:{}:/last", env[0]["PATH"].display()).into());
    assert_eq!(env[1], expected);
}

fn a_child_shell_can_deactivate(shell: Dialect) {
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    sandbox.script(
        "bin/child",
        "#!/bin/bash\nrocmenv current\neval \"$(rocmenv deactivate)\"\necho \"${ROCM_PATH-gone}\"",
    );
    let (run, _) = shell.run(&sandbox, &[Eval("activate"), Plain("child")]);
    assert_eq!(run.ok().stdout, "6.2.4\ngone\n");
}

#[test]
fn the_shell_is_the_parent_and_not_the_login_shell() {
    let fish = lab::tool("fish");
    let make = lab::tool("make");
    let mut sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    sandbox.var("SHELL", "/bin/tcsh");
    sandbox.bash("rocmenv activate; true").ok().prints("export ROCM_PATH=");
    Run::of(sandbox.command(fish).args(["-c", "timeout 60 rocmenv activate"])).ok().prints("set -gx ROCM_PATH");
    sandbox.write("Makefile", "all:\n\t@rocmenv activate\n");
    Run::of(&mut sandbox.command(make)).ok().prints("export ROCM_PATH=");
    // No shell started it: the login shell is all there is to go by.
    sandbox.rocmenv("activate").ok().prints("setenv ROCM_PATH");
    sandbox.bash("rocmenv activate --shell fish; true").ok().prints("set -gx ROCM_PATH");
}

#[test]
fn on_a_terminal_it_says_how_to_use_it() {
    let script = lab::tool("script");
    let mut sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    let on_terminal =
        |sandbox: &Sandbox, line: &str| Run::of(sandbox.command(&script).args(["-qec", line, "/dev/null"]));
    sandbox.var("TERM", "xterm");
    on_terminal(&sandbox, "rocmenv activate 6.2 --shell bash")
        .exits(2)
        .prints("eval \"$(rocmenv activate 6.2 --shell bash)\"")
        .prints("rocmenv init bash")
        .prints("\x1b[")
        .omits("export");
    on_terminal(&sandbox, "rocmenv list").ok().prints("\x1b[1mID");
    on_terminal(&sandbox, "NO_COLOR=1 rocmenv list").ok().omits("\x1b");
    sandbox.rocmenv("list").ok().omits("\x1b");
}

#[test]
fn the_line_that_nushell_is_told_to_run_also_unsets() {
    let script = lab::tool("script");
    let nu = lab::tool("nu");
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    let refusal =
        Run::of(sandbox.command(script).args(["-qec", "rocmenv deactivate --shell nu", "/dev/null"])).exits(2);
    let line = refusal.stdout.lines().find_map(|line| line.split_once("run  ")).unwrap().1;
    sandbox.write("undo.nu", format!("{line}\nprint ($env.ROCM_PATH? | default 'it is unset')"));
    sandbox.rocmenv(&format!("exec 6.2 -- {} --no-config-file undo.nu", nu.display())).ok().prints("it is unset");
}

#[test]
fn fish_keeps_its_universal_variables() {
    let fish = lab::tool("fish");
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    let fish = |line: &str| Run::of(sandbox.command(&fish).args(["-c", line])).ok();
    fish("set -Ux ROCM_PATH /mine; set -Ux LLVM_PATH /llvm; rocmenv activate | source");
    assert_eq!(fish("echo $ROCM_PATH $LLVM_PATH").stdout, "/mine /llvm\n");
}

#[test]
fn zsh_with_unique_paths_loses_no_entry() {
    let mut sandbox = Sandbox::new();
    let root = sandbox.stack("6.2.4");
    sandbox.var("PATH", format!("{}:{}/bin:/usr/bin", sandbox.text("bin"), root.display()));
    let steps = [Plain("typeset -U PATH path"), Snap, Eval("activate"), Eval("deactivate"), Snap];
    let (run, env) = Dialect::Zsh.run(&sandbox, &steps);
    run.ok();
    assert_eq!(env[1], env[0]);
}

#[test]
fn the_systems_manual_pages_stay_visible() {
    lab::tool("man");
    let sandbox = Sandbox::new();
    let root = sandbox.stack("6.2.4");
    let before = sandbox.bash("manpath").ok().stdout;
    let after =
        sandbox.bash("eval \"$(rocmenv activate)\"; manpath").ok().prints(format!("{}/share/man", root.display()));
    assert!(before.contains("/usr/share/man") && after.stdout.contains("/usr/share/man"), "{after}");
}

#[test]
fn json_and_plain_lines_hold_the_same_values() {
    let mut sandbox = Sandbox::new();
    let root = sandbox.stack_at("opt/a b", "6.2.4");
    sandbox.var("HSA_PATH", "/stale");
    let json = sandbox.rocmenv("activate --json").ok().json();
    assert_eq!((&json["schema"], &json["unset"]), (&1.into(), &serde_json::json!(["HSA_PATH"])));
    assert_eq!(json["set"]["ROCM_PATH"], root.to_str().unwrap());
    let lines = sandbox.rocmenv("activate --format env").ok().says("unset these yourself: HSA_PATH");
    assert_eq!(lines.stdout.lines().count(), json["set"].as_object().unwrap().len());
    for (name, value) in lines.stdout.lines().map(|line| line.split_once('=').unwrap()) {
        assert_eq!(json["set"][name], value);
    }
    assert_eq!(sandbox.rocmenv("activate 9 --json").exits(1).stdout, "");
    sandbox.stack_at("opt/a\nb", "7.0.0");
    sandbox.rocmenv("activate --format env").exits(1).says("line break in CMAKE_PREFIX_PATH");
}

#[test]
fn exec_becomes_the_command() {
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    sandbox.script("opt/rocm-6.2.4/bin/tool", "#!/bin/sh\necho \"$$ $1\"; exit 7");
    let run = sandbox.bash("echo $$ --help; exec rocmenv exec 6.2 -- tool --help").exits(7);
    assert_eq!(run.stdout.lines().next(), run.stdout.lines().nth(1));
    sandbox.rocmenv("exec 6.2 -- no-such-tool").exits(127).says("cannot run no-such-tool").says("hint:");
}
