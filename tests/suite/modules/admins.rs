//! A tree over the years: several admins, their own settings, and the options that it remembers.

use super::System::{LmodLua, Modules};
use super::{names_in, read, stack_with_opencl};
use crate::support::{Sandbox, lab};

#[test]
fn two_admins_of_one_group_keep_one_tree() {
    lab::as_root();
    let sandbox = Sandbox::new();
    stack_with_opencl(&sandbox, "6.0.0");
    stack_with_opencl(&sandbox, "6.2.4");
    sandbox.settings("modules = { keep_days = 0, companions = ['amd'] }");
    // Each has a primary group of their own, and the tree does not hand its group down.
    let script = r#"
        chmod 755 .; install -d -o 61001 -g 61000 -m 755 tree; umask 077
        as() { setpriv --reuid $1 --regid $1 --groups $2 rocmenv modulefile --all --format lua --output tree "${@:3}"; }
        as 61001 61000 --arch gfx908
        chmod g+w tree
        as 61001 61000
        rm -r opt/rocm-6.0.0
        as 61002 61000 --arch gfx90a --gcc 12 --prune
        as 61001 61000 --arch gfx942 --prune
        as 61002 61000 --check --prune
        find tree -perm -g=w ! -type l ! -group 61000 -printf 'open to another group: %p\n'
        as 61003 61003 --reset || echo refused"#;
    sandbox.bash(script).ok().prints("removed").prints("refused").omits("open to another group");
    assert_eq!(names_in(&sandbox, "tree/rocm"), ["6.2.4.lua"]);
    assert!(read(&sandbox, "tree/rocm/6.2.4.lua").contains("gfx942"));
}

#[test]
fn nothing_from_the_home_folder_is_published_unless_asked() {
    let mut sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    sandbox.stack_at("home/dev/rocm-7.1.0", "7.1.0");
    let site = sandbox.write("etc/rocmenv/config.toml", "default_roots = false");
    let own = "roots = ['~/dev']\nprofiles = ['mine']\npolicy = [{ stack = '6', variables = { TOKEN = 'private' } }]";
    let own = sandbox.write("home/.config/rocmenv/config.toml", own);
    sandbox.write("home/.config/rocmenv/profiles/mine.toml", "");
    sandbox.unset("ROCMENV_CONFIG");
    let is_private = |sandbox: &Sandbox| sandbox.bash("grep -rq 'private\\|7.1.0' tree/rocm").code == Some(0);

    Modules.publish(&sandbox, "").ok().says("--personal reads it");
    Modules.publish(&sandbox, "--profile mine").exits(1).says("no profile named `mine`");
    sandbox.rocmenv("export --all --format spack").ok().omits("7.1.0");
    sandbox.rocmenv("export --all --format spack --personal").ok().prints("7.1.0");
    sandbox.rocmenv("modulefile 6.2 --format lua").ok().says("comes from your own").says("the profile `mine`");
    sandbox.var("ROCMENV_CONFIG", own);
    Modules.publish(&sandbox, "").exits(1).says("holds your own settings");
    let roots = format!("{}:{}", sandbox.text("opt"), sandbox.text("home/dev"));
    sandbox.var("ROCMENV_CONFIG", site).var("ROCMENV_PATH", roots);
    Modules.publish(&sandbox, "").exits(1).says("7.1.0 is not published: its stack is in your home folder");
    sandbox.rocmenv("export --all --format easybuild").ok().says("7.1.0 is left out");
    assert!(!is_private(&sandbox));

    // A tree that took them once loses its default to the site's stack, and its variables only by force.
    let opt = sandbox.path("opt");
    sandbox.unset("ROCMENV_CONFIG").var("ROCMENV_PATH", opt);
    sandbox.bash("rm -r tree; touch -d yesterday etc/rocmenv/config.toml").ok();
    Modules.publish(&sandbox, "--personal").ok();
    assert!(is_private(&sandbox) && read(&sandbox, "tree/rocm/.modulerc").contains("7.1.0 default"));
    Modules.publish(&sandbox, "").exits(1).says("would lose TOKEN").says("the default becomes rocm/6.2.4");
    Modules.publish(&sandbox, "--force").ok();
    assert!(!read(&sandbox, "tree/rocm/6.2.4").contains("private"));
}

#[test]
fn the_tree_remembers_its_language_and_options_and_each_option_replaces_only_itself() {
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    let has = |text: &str| read(&sandbox, "tree/rocm/6.2.4.lua").contains(text);
    sandbox.rocmenv("modulefile --all --output tree").exits(2).says("--format is needed");
    LmodLua.publish(&sandbox, "--plain --profile cray --arch gfx90a").ok();
    sandbox.rocmenv("modulefile --all --output tree --check").ok().says_nothing();
    LmodLua.publish(&sandbox, "--check --arch gfx942").exits(1).prints("gfx942");
    LmodLua.publish(&sandbox, "").ok().says("remembers `--arch gfx90a --profile cray --plain`").omits("wrote");
    LmodLua.publish(&sandbox, "--arch gfx942").ok();
    assert!(has("gfx942") && !has("gfx90a") && has("CRAY_ROCM_DIR") && !has("is_in_other_stack"));
    LmodLua.publish(&sandbox, "--reset").ok().prints("wrote");
    assert!(!has("gfx942") && !has("CRAY_ROCM_DIR") && has("is_in_other_stack"));

    sandbox.settings("modules = { plain = true, profiles = ['cray'] }");
    LmodLua.publish(&sandbox, "--reset").ok();
    assert!(has("CRAY_ROCM_DIR") && !has("is_in_other_stack") && !has("rocmenv-options"));
    assert_eq!(sandbox.under("6.2").get("CRAY_ROCM_DIR"), None);
    // An edit of the settings asks for what follows from it.
    sandbox.bash("touch -d yesterday tree/rocm/*").ok();
    sandbox.settings("");
    LmodLua.publish(&sandbox, "").ok();
    assert!(!has("CRAY_ROCM_DIR"));
    Modules.publish(&sandbox, "").ok();
    sandbox.rocmenv("modulefile --all --output tree").exits(2).says("both languages");
}

#[test]
fn lines_for_a_machine_with_a_distributions_hip_follow_the_machine() {
    lab::as_root();
    lab::tool("hipcc");
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    sandbox.write("profiles/p.toml", "[[module]]\nwhen = { beside_system_hip = true }\nconflicts = ['distro']");
    let script = "rocmenv modulefile 6.2 --format lua --profile p | grep -c 'conflict.*distro' || true";
    assert_eq!(sandbox.bash(script).ok().stdout, "1\n");
    sandbox.write("script", script);
    // A whiteout hides the distribution's runtime from this one command.
    let hidden = "unshare -m sh -ec 'for dir in /usr/lib/*-linux-gnu; do
                      mkdir upper; mknod upper/libamdhip64.so c 0 0
                      mount -t overlay none -o lowerdir=$PWD/upper:$dir $dir; done; sh script'";
    assert_eq!(sandbox.bash(hidden).ok().stdout, "0\n");
}
