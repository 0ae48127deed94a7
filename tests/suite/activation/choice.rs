//! Which stack a command gets when none is named, and what chose it.

use super::two_stacks;
use crate::support::{Sandbox, lab};

const TELL: &str = "-- sh -c 'echo ${ROCM_PATH##*-} ${HCC_AMDGPU_TARGET-}'";

#[test]
fn exec_keeps_the_shells_stack_and_options() {
    let sandbox = two_stacks();
    sandbox.settings("default = '6.2'\narch = ['gfx942']");
    let by_hand = "export ROCM_PATH=$PWD/opt/rocm-5.7.1 HCC_AMDGPU_TARGET=gfx90a";
    for setup in ["eval \"$(rocmenv activate 5.7 --arch gfx90a)\"", by_hand] {
        let told = |words| sandbox.bash(&format!("{setup}; rocmenv exec {words} {TELL}")).ok().says_nothing().stdout;
        assert_eq!(told(""), "5.7.1 gfx90a\n");
        assert_eq!(told("--arch gfx942"), "5.7.1 gfx942\n");
    }
    sandbox.bash(&format!("rocmenv exec {TELL}")).ok().prints("6.2.4 gfx942");
}

#[test]
fn exec_keeps_what_the_user_has_changed_since_activating() {
    let edits = "HCC_AMDGPU_TARGET=gfx942 LD_LIBRARY_PATH=/patched:$LD_LIBRARY_PATH";
    let script = format!("eval \"$(rocmenv activate 5.7 --arch gfx90a)\"; {edits} rocmenv exec -- env");
    two_stacks().bash(&script).ok().prints("HCC_AMDGPU_TARGET=gfx942\n").prints("LD_LIBRARY_PATH=/patched:");
}

#[test]
fn exec_keeps_what_a_module_set_up() {
    let lmod = lab::part("/usr/share/lmod/lmod/libexec/lmod");
    let sandbox = two_stacks();
    let load = format!(
        "rocmenv modulefile 5.7 --arch gfx90a --profile cray --format lua --output tree >&2
        set +u; eval \"$(MODULEPATH=$PWD/tree {} bash load rocm)\"; unset HOME",
        lmod.display()
    );
    let script = format!("{load}; diff <(env -u _ | sort) <(rocmenv exec -- env -u _ | sort); rocmenv exec {TELL}");
    sandbox.bash(&script).ok().prints("5.7.1 gfx90a").omits("overridden");
}

#[test]
fn only_a_pin_that_the_shell_does_not_satisfy_outranks_it() {
    let sandbox = two_stacks();
    let under = |pin: &str, options: &str| {
        sandbox.write(".rocm-version", pin);
        sandbox.bash(&format!("eval \"$(rocmenv activate 5.7 {options})\"; rocmenv exec {TELL}")).ok()
    };
    under(">=5 --arch gfx942", "--arch gfx90a").prints("5.7.1 gfx90a").says_nothing();
    under(">=5 --arch gfx942", "").prints("5.7.1 gfx942").says_nothing();
    under("6.2 --arch gfx942", "--arch gfx90a").prints("6.2.4 gfx942");
    for pin in ["6.2", "latest"] {
        let run = under(pin, "--arch gfx90a").prints("6.2.4 gfx90a").says(".rocm-version asks for").says("5.7.1");
        assert_eq!(run.stderr.lines().count(), 1, "{run}");
    }
}

#[test]
fn no_other_stack_stands_in_for_an_activated_one_that_is_gone() {
    let gone = "eval \"$(rocmenv activate 5.7)\"; rm -r opt/rocm-5.7.1";
    two_stacks().bash(&format!("{gone}; rocmenv exec {TELL}")).exits(1).says("it does not exist").omits("6.2.4");
    let in_image = format!("{gone}; APPTAINER_CONTAINER=/x.sif rocmenv exec {TELL}");
    two_stacks().bash(&in_image).ok().prints("6.2.4").says("instead");
}

#[test]
fn a_partial_stack_wins_only_where_no_complete_one_fits() {
    let mut sandbox = two_stacks();
    for (root, version) in [("opt/rocm-7.0.0", "7.0.0"), ("opt/rocm-6.2.5", "6.2.5"), ("first/remains", "6.2.4")] {
        sandbox.write(format!("{root}/.info/version"), version);
        sandbox.tree(root, &["lib/libhsa-runtime64.so.1"]);
    }
    sandbox.var("ROCMENV_PATH", format!("{}:{}", sandbox.text("first"), sandbox.text("opt")));
    for request in ["", "latest", "6.2", "6.2.4", "'>=6'"] {
        sandbox.under(request).has("ROCM_PATH", "opt/rocm-6.2.4");
    }
    sandbox.rocmenv("activate 7").ok().says("partial");
    for (id, root) in sandbox.column("id").iter().zip(sandbox.column("root")) {
        sandbox.under(id).has("ROCM_PATH", &root);
    }
    std::fs::remove_file(sandbox.path("opt/rocm-6.2.4/bin/hipcc")).unwrap();
    sandbox.under("").has("ROCM_PATH", "opt/rocm-6.2.4");
}

#[test]
fn show_and_errors_say_what_chose_the_stack() {
    let mut sandbox = two_stacks();
    let chosen_by = |sandbox: &Sandbox, words: &str, json: &str, text: &str| {
        assert_eq!(sandbox.rocmenv(&format!("show {words} --json")).ok().json()["chosen_by"], json);
        sandbox.rocmenv(&format!("show {words}")).ok().prints(format!("Chosen by {text}"));
    };
    chosen_by(&sandbox, "", "newest", "being the newest");
    chosen_by(&sandbox, "5.7", "argument", "the command line");
    sandbox.rocmenv("show 9").exits(1).says("(asked for by the command line)");
    sandbox.settings("default = '9'");
    sandbox.rocmenv("show").exits(1).says("(asked for by `default` in the settings)");
    sandbox.settings("default = '5.7'");
    chosen_by(&sandbox, "", "default", "`default` in the settings");
    let pin = sandbox.write(".rocm-version", "9").display().to_string();
    sandbox.rocmenv("show").exits(1).says(format!("(asked for by {pin})"));
    sandbox.write(".rocm-version", "6.2");
    chosen_by(&sandbox, "", &pin, &pin);
    chosen_by(sandbox.var("ROCM_PATH", sandbox.path("opt/rocm-5.7.1")), "", "shell", "the shell");
}

#[test]
fn current_is_the_active_stack_with_its_options() {
    let sandbox = two_stacks();
    sandbox.rocmenv("exec current -- true").exits(1).says("none is active");
    sandbox.write("profiles/mine.toml", "[[rule]]\nvariables = ['MINE']\nset = '{version}'\nreason = 'mine'");
    let activate = "eval \"$(rocmenv activate 5.7 --arch gfx90a --profile mine)\"; unset MINE HCC_AMDGPU_TARGET";
    let under =
        |words: &str| sandbox.bash(&format!("{activate}; rocmenv exec {words} -- printenv MINE HCC_AMDGPU_TARGET"));
    assert_eq!(under("current").ok().stdout, "5.7.1\ngfx90a\n");
    assert_eq!(under("current --arch gfx942").ok().stdout, "5.7.1\ngfx942\n");
    sandbox.bash(&format!("{activate}; rocmenv show current")).ok().prints("5.7.1").prints("MINE");
    sandbox.settings("[aliases]\ncurrent = '6.2'");
    sandbox.bash(&format!("{activate}; rocmenv exec current -- printenv ROCM_PATH")).ok().prints("6.2.4");
}

#[test]
fn current_warns_once_the_stack_has_left_path() {
    let sandbox = two_stacks();
    let broken = "before=$PATH; eval \"$(rocmenv activate 6.2)\"; PATH=$before";
    let run = sandbox.bash(&format!("{broken}; rocmenv current")).ok().prints("6.2.4");
    run.says("PATH lost what the activation gave").says("eval \"$(rocmenv activate current)\"");
    let mended = format!("{broken}; eval \"$(rocmenv activate current)\"; rocmenv current; command -v hipcc");
    sandbox.bash(&mended).ok().says_nothing().prints("rocm-6.2.4/bin/hipcc");
}
