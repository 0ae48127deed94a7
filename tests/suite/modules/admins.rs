//! A tree over the years: several admins, their own settings, and the upgrade from the first release.

use super::System::{LmodLua, Modules};
use super::{names_in, read, stack_with_opencl};
use crate::support::dialect::Dialect;
use crate::support::{Sandbox, lab, pages};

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
fn each_value_from_the_home_folder_is_named() {
    let mut sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    let own = "default_roots = false\narch = ['gfx1030']\nprofiles = ['mine']\nmodules.family = 'mine'\nselftest = {}";
    sandbox.write("home/.config/rocmenv/config.toml", own);
    sandbox.write("home/.config/rocmenv/profiles/mine.toml", "");
    Modules.publish(&sandbox, "").ok().omits("your own");
    sandbox.unset("ROCMENV_CONFIG");
    for command in ["modulefile 6.2 --format lua", "modulefile --all --output tree", "export 6.2 --format spack"] {
        let run =
            sandbox.rocmenv(command).ok().says("`arch = [\"gfx1030\"]` comes from your own").says("ROCMENV_CONFIG");
        run.says("`modules.family = \"mine\"`").says("the profile `mine`").omits("`selftest.");
    }
    assert!(read(&sandbox, "tree/rocm/6.2.4").contains("gfx1030"));
}

#[test]
fn the_tree_remembers_its_language_and_options() {
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    sandbox.rocmenv("modulefile --all --output tree").exits(2).says("--format is needed");
    LmodLua.publish(&sandbox, "--plain --profile cray --arch gfx90a").ok();
    sandbox.rocmenv("modulefile --all --output tree --check").ok().says_nothing();
    LmodLua.publish(&sandbox, "--check --arch gfx942").exits(1).prints("gfx942");
    LmodLua.publish(&sandbox, "").ok().says("remembers `--arch gfx90a --profile cray --plain`").omits("wrote");
    LmodLua.publish(&sandbox, "--reset").ok().prints("wrote");
    assert!(!read(&sandbox, "tree/rocm/6.2.4.lua").contains("gfx90a"));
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

/// rocmenv 0.1.0 wrote `released-tree` in /srv. The build in `b` came first, and so has the bare name.
#[test]
fn a_tree_of_the_first_release_updates_in_place_under_a_loaded_shell() {
    lab::as_root();
    let mut sandbox = Sandbox::new();
    sandbox.stack_at("a/rocm", "6.2.4");
    sandbox.stack_at("b/rocm", "6.2.4");
    sandbox.settings("arch = ['gfx90a']\naliases.stable = '6.2'");
    sandbox.var("ROCMENV_PATH", "/srv/a:/srv/b").var("HIP_PLATFORM", "mine");
    let released = pages::path("tests/suite/modules/released-tree");
    sandbox.bash(&format!("cp -r {} tree", released.display())).ok();
    let (names, symbols) = (names_in(&sandbox, "tree/rocm"), read(&sandbox, "tree/rocm/.modulerc"));
    let script = format!(
        "source {}; set -e; mount --bind . /srv; export MODULEPATH=/srv/tree
         module load rocm/stable
         rocmenv modulefile /srv/b/rocm --format lua --output /srv/tree --check >&2 && exit 1
         rocmenv modulefile /srv/b/rocm --format lua --output /srv/tree >&2
         rocmenv modulefile /srv/a/rocm --format tcl --output /srv/tree >&2
         module unload rocm; echo $HIP_PLATFORM $ROCM_PATH $HIP_PATH
         for name in 6.2.4 {} stable; do module load rocm/$name; echo $ROCM_PATH $ROCM_VERSION; done",
        LmodLua.init(Dialect::Bash).display(),
        names[0]
    );
    sandbox.write("script", script);
    let run = sandbox.bash("unshare -m bash script").ok();
    assert_eq!(run.stdout, "mine\n/srv/b/rocm 6.2.4\n/srv/a/rocm 6.2.4\n/srv/b/rocm 6.2.4\n");
    assert_eq!((names_in(&sandbox, "tree/rocm"), read(&sandbox, "tree/rocm/.modulerc")), (names, symbols));
}
