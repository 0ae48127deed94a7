//! What another account has left in a folder that everyone may write to chooses nothing.

use super::two_stacks;
use crate::support::{Run, Sandbox, lab};

/// Runs a script in which `me` and `other` run a command as two accounts. `tmp` is sticky.
fn on_a_login_node(sandbox: &Sandbox, script: &str) -> Run {
    lab::as_root();
    lab::tool("setpriv");
    sandbox.bash(&format!(
        "me() {{ setpriv --reuid 54321 --regid 54321 --groups 500 \"$@\"; }}
        other() {{ setpriv --reuid 54322 --regid 54322 --groups 500 \"$@\"; }}
        leave() {{ other mkdir -p \"$(dirname \"$1\")\"; echo \"$2\" | other tee \"$1\" >/dev/null; }}
        umask 022; {script}"
    ))
}

#[test]
fn their_pin_is_passed_over_and_a_teams_is_obeyed() {
    let sandbox = two_stacks();
    let plant = "leave tmp/.rocm-version 5.7; me mkdir tmp/mine; cd tmp/mine; me rocmenv exec -- printenv ROCM_PATH";
    on_a_login_node(&sandbox, plant).ok().prints("6.2.4").says("tmp/.rocm-version").says("uid 54322");
    on_a_login_node(&sandbox, "cd tmp; chmod 600 .rocm-version; me rocmenv exec -- true").ok();
    on_a_login_node(&sandbox, "cd tmp; me rocmenv pin 6.2").exits(1).says("uid 54322");
    let team = "other install -d -m 2775 -g 500 tmp/team; leave tmp/team/.rocm-version 5.7; cd tmp/team";
    let run = on_a_login_node(&sandbox, &format!("{team}; me rocmenv exec -- printenv ROCM_PATH"));
    run.ok().prints("5.7.1").says_nothing();
}

#[test]
fn their_build_folder_gives_no_command() {
    let sandbox = two_stacks();
    let cache =
        "CMAKE_HIP_COMPILER:FILEPATH=$PWD/opt/rocm-5.7.1/lib/llvm/bin/clang++\nCMAKE_HOME_DIRECTORY:INTERNAL=/theirs";
    let ask = "me rocmenv doctor 6.2 || true; me rocmenv exec 6.2 -- true";
    on_a_login_node(&sandbox, &format!("leave tmp/build/CMakeCache.txt \"{cache}\"; cd tmp; {ask}"))
        .ok()
        .omits("/theirs");
    let own = format!("cd tmp; chown -R 54321 build; {ask}");
    on_a_login_node(&sandbox, &own).ok().prints("/theirs").says("/theirs");
}

#[test]
fn their_settings_and_profiles_set_nothing() {
    const RULE: &str = r#""rule = [{ variables = ['PLANTED'], set = 'yes', reason = 'r' }]""#;
    const POLICY: &str = r#""policy = [{ stack = '6', variables.PLANTED = 'yes' }]""#;
    for plant in [
        // The program is in `bin`, so this is its prefix's.
        format!("unset ROCMENV_CONFIG; leave etc/rocmenv/config.toml {POLICY}"),
        format!("unset ROCMENV_CONFIG; HOME=$PWD/tmp; leave tmp/.config/rocmenv/profiles/default.toml {RULE}"),
        format!("leave profiles/default.toml {RULE}"),
    ] {
        let run = on_a_login_node(&two_stacks(), &format!("{plant}; me rocmenv exec 6.2 -- env"));
        run.ok().prints("ROCM_PATH=").omits("PLANTED").says("uid 54322");
    }
    let named = format!("leave tmp/c.toml {POLICY}; ROCMENV_CONFIG=tmp/c.toml me rocmenv exec 6.2 -- env");
    on_a_login_node(&two_stacks(), &named).exits(1).says("uid 54322");
}

#[test]
fn their_stack_does_not_become_the_default() {
    let sandbox = two_stacks();
    sandbox.stack("9.0.0");
    let script = "chown -R 54322 opt/rocm-9.0.0; me rocmenv exec -- printenv ROCM_PATH; me rocmenv list -v";
    on_a_login_node(&sandbox, script).ok().prints("opt/rocm-6.2.4\nID").prints("uid 54322");
    on_a_login_node(&sandbox, "chmod 755 opt; me rocmenv exec -- printenv ROCM_PATH").ok().prints("9.0.0");
}

#[test]
fn no_variable_names_a_generated_file_that_they_could_replace() {
    let sandbox = two_stacks();
    let list = "rocmenv exec --arch gfx90a -- printenv ROCM_TARGET_LST";
    sandbox.settings("support_dir = 'tmp'");
    let run = on_a_login_node(&sandbox, &format!("HOME=/none other {list} >&2; umask 000; me {list}"));
    run.ok().says("/tmp/file-").prints("/home/.local/share/rocmenv/file-");
    assert_eq!(sandbox.bash("find home -mindepth 1 -perm /022").ok().stdout, "");
    sandbox.settings("");
    let planted = format!("other mkdir -m 777 tmp/.local; HOME=$PWD/tmp me {list}");
    on_a_login_node(&sandbox, &planted).exits(1).says("uid 54322");
}
