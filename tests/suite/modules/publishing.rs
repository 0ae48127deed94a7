//! The tree under cron: what is written, what is left alone, and what may be removed.

use std::fs;

use super::System::{LmodLua, Modules};
use super::{SKIPPED, names_in, read, stack_with_opencl};
use crate::support::{Sandbox, lab};

/// Every file with its content and mode.
fn state(sandbox: &Sandbox) -> String {
    sandbox.bash("cd tree; find . -printf '%p %m %l\n' | sort; find . -type f | sort | xargs cksum").ok().stdout
}

#[test]
fn the_tree_holds_nothing_of_its_author_and_is_open_to_all() {
    let mut sandbox = Sandbox::new();
    stack_with_opencl(&sandbox, "6.2.4");
    let command = "rocmenv modulefile --all --format lua --gcc 12 --arch gfx90a --profile cray --output";
    sandbox.bash(&format!("{command} tree")).ok();
    let first = state(&sandbox);
    fs::remove_dir_all(sandbox.path("tree")).unwrap();

    let private = sandbox.stack_at("home/rocm-7.0.0", "7.0.0");
    sandbox.folder("home/env/conda-meta");
    let conda = sandbox.stack_at("home/env", "7.1.0");
    sandbox.var("ROCM_PATH", private).var("CONDA_PREFIX", conda).var("HIPFLAGS", "-mine");
    sandbox.var("OCL_ICD_VENDORS", sandbox.write("home/vendors/mine.icd", "libmine.so").parent().unwrap());
    assert_eq!(sandbox.listed().len(), 3);
    sandbox.link("here", ".");
    sandbox.bash(&format!("umask 077; {command} ./here/tree/")).ok();
    assert_eq!(state(&sandbox), first);
    assert_eq!(sandbox.bash("find tree ! -perm -o=r -o -type d ! -perm -o=x").ok().stdout, "");
    assert!(!read(&sandbox, "tree/rocm/6.2.4.lua").contains(&sandbox.text("home")));
    assert_eq!(sandbox.bash(&format!("{command} tree")).ok().says_nothing().stdout, "");
}

#[test]
fn a_module_on_stdout_uses_only_the_sites_support_dir() {
    let sandbox = Sandbox::new();
    stack_with_opencl(&sandbox, "6.2.4");
    for settings in ["", "support_dir = '~/support'"] {
        sandbox.settings(settings);
        let run = sandbox.rocmenv("modulefile 6.2 --format lua").ok().says("left out of OCL_ICD_VENDORS");
        run.prints("assign(\"ROCM_PATH\"").omits("assign(\"OCL").omits(sandbox.text("home"));
    }
    sandbox.settings("support_dir = 'site'");
    sandbox
        .bash("umask 077; mkdir -p tree/rocm; rocmenv modulefile 6.2 --format tcl > tree/rocm/6.2.4")
        .ok()
        .says_nothing();
    assert_eq!(sandbox.bash("find site ! -perm -o=r").ok().stdout, "");
    let script = "rm bin/rocmenv; module load rocm; cat ${OCL_ICD_VENDORS}amdocl64.icd";
    Modules.bash(&sandbox, script).ok().prints("rocm-6.2.4/lib/libamdocl64.so");
}

#[test]
fn check_shows_each_kind_of_drift_and_changes_nothing() {
    let sandbox = Sandbox::new();
    stack_with_opencl(&sandbox, "6.2.4");
    LmodLua.publish(&sandbox, "--check").exits(1).prints("+assign(\"ROCM_HOME\"");
    assert!(!sandbox.path("tree").exists());
    let drifts = [
        ("echo '-- mine' >> tree/rocm/6.2.4.lua", "--- mine"),
        ("chmod 600 tree/rocm/6.2.4.lua", "not readable by all"),
        ("rm tree/.rocmenv/*/.sos/*/amdocl64.icd", "amdocl64.icd"),
        ("echo other > tree/.rocmenv/*/.sos/*/amdocl64.icd", "-other"),
        ("echo \"aliases.stable = '6'\" >> config.toml", "+module-version rocm/6.2.4 stable"),
        ("cp -r opt/rocm-6.2.4 opt/new; echo 6.3.0 > opt/new/.info/version", "6.3.0.lua"),
        ("rm -r opt/new", "+++ /dev/null"),
    ];
    for (drift, shown) in drifts {
        LmodLua.publish(&sandbox, "--force").ok();
        assert_eq!(LmodLua.publish(&sandbox, "--check").ok().says_nothing().stdout, "");
        sandbox.bash(drift).ok();
        let before = state(&sandbox);
        LmodLua.publish(&sandbox, "--check --force").exits(1).prints(shown);
        assert_eq!(state(&sandbox), before);
    }
}

#[test]
fn check_names_a_folder_of_new_links_once() {
    let sandbox = Sandbox::with_real_stacks(&[]);
    let run = LmodLua.publish(&sandbox, "--check --prune").exits(1).omits("a link to").omits("add --prune");
    assert!(run.stdout.contains("lacks its links"), "{}", run.stdout);
}

#[test]
fn what_is_not_rocmenvs_is_changed_only_by_force() {
    let sandbox = Sandbox::new();
    for version in ["6.0.0", "6.1.0", "6.2.4"] {
        stack_with_opencl(&sandbox, version);
    }
    Modules.publish(&sandbox, "").ok();
    sandbox.bash("cd tree/rocm; for f in 6.0.0 6.1.0 .modulerc; do echo '# mine' >> $f; done; echo mine > 6.2.4").ok();
    sandbox.bash("rm -r opt/rocm-6.0.0; echo mine > tree/rocm/4.0; ln -s 6.1.0 tree/rocm/6.4.0").ok();
    sandbox.stack("6.3.0");
    sandbox.stack("6.4.0");
    let run = Modules.publish(&sandbox, "--prune").exits(1).prints("6.3.0").says("did not write").says("was edited");
    run.says("cannot remove").says("--force").says("6.4.0");
    let count_mine = || sandbox.bash("grep -rl 'mine$' tree/rocm | wc -l").stdout;
    assert_eq!(count_mine(), "5\n");
    assert!(sandbox.path("tree/rocm/6.4.0").is_symlink());
    LmodLua.publish(&sandbox, "").exits(1).says("6.2.4 has its name");

    Modules.publish(&sandbox, "--prune --force").ok();
    assert_eq!((&*count_mine(), &*read(&sandbox, "tree/rocm/4.0")), ("1\n", "mine\n"));
    assert!(!sandbox.path("tree/rocm/6.0.0").exists());
}

#[test]
fn prune_removes_a_gone_stacks_module_and_generated_files() {
    let sandbox = Sandbox::new();
    let [old, edited, _] = ["6.0.0", "6.1.0", "6.2.4"].map(|version| stack_with_opencl(&sandbox, version));
    sandbox.settings("modules.keep_days = 0");
    LmodLua.publish(&sandbox, "--gcc 12").ok();
    fs::remove_dir_all(old).unwrap();
    LmodLua.publish(&sandbox, "--reset").ok().says("--prune removes it");
    // Each stack's OpenCL, and one link to GCC.
    assert_eq!(names_in(&sandbox, SKIPPED).len(), 4);
    LmodLua.publish(&sandbox, "--prune").ok().prints("removed");
    assert_eq!(names_in(&sandbox, "tree/rocm"), ["6.1.0.lua", "6.2.4.lua"]);
    assert_eq!(names_in(&sandbox, SKIPPED).len(), 2);
    assert!(!read(&sandbox, "tree/rocm/.modulerc").contains("6.0"));

    // Modules of another name still need theirs.
    sandbox.settings("modules = { name = 'sdk', keep_days = 0 }");
    fs::remove_dir_all(edited).unwrap();
    LmodLua.publish(&sandbox, "--prune").ok().omits("removed");
    sandbox.settings("modules.keep_days = 0");
    sandbox.bash("echo mine >> $(grep -rl rocm-6.1.0 tree/.rocmenv/*/.sos/opencl-*)").ok();
    LmodLua.publish(&sandbox, "--prune").exits(1).says("was edited");
    assert_eq!(names_in(&sandbox, SKIPPED).len(), 2);
}

#[test]
fn prune_does_not_take_out_of_reach_for_gone() {
    let mut sandbox = Sandbox::new();
    sandbox.stack("5.7.1");
    sandbox.stack_at("mount/sw/rocm-6.2.4", "6.2.4");
    let hip = sandbox.tree("spack/hip-6.1.2", &["include/hip/hip_runtime.h", "lib/libamdhip64.so", ".spack/spec.json"]);
    let spec = serde_json::json!({"name": "hip", "version": "6.1.2", "hash": "abcdefgh"});
    let installs = serde_json::json!({"abcdefgh": {"spec": spec, "path": hip, "installed": true}});
    let index = "spack/.spack-db/index.json";
    sandbox.write(index, serde_json::json!({"database": {"version": "7", "installs": installs}}).to_string());
    sandbox.var("ROCMENV_PATH", ["opt", "mount/sw", "spack"].map(|root| sandbox.text(root)).join(":"));
    sandbox.settings("default = 'latest'\n");
    Modules.publish(&sandbox, "").ok();
    let before = state(&sandbox);
    let outages = [
        "mv mount/sw away",
        "mkdir mount/sw",
        "truncate -s 50 spack/.spack-db/index.json",
        "rm spack/.spack-db/index.json",
        "unset ROCMENV_PATH; echo \"roots = ['opt']\" >> config.toml",
    ];
    for outage in outages {
        let script = format!("{outage}; rocmenv modulefile --all --format tcl --output tree --prune --force");
        sandbox.bash(&script).ok().says("6.2.4 stays");
        assert_eq!(state(&sandbox), before, "{outage}");
    }
    fs::remove_dir_all(hip).unwrap();
    sandbox.write(index, r#"{"database": {"version": "7", "installs": {}}}"#);
    Modules.publish(&sandbox, "--prune").ok();
    assert_eq!(names_in(&sandbox, "tree/rocm"), ["5.7.1", "6.2.4"]);
}

#[test]
fn a_run_without_the_sites_settings_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    sandbox.settings("aliases.stable = '6'\nmodules.conflicts = ['cuda']");
    Modules.publish(&sandbox, "").ok();
    let (before, cron) = (state(&sandbox), "env -u ROCMENV_CONFIG rocmenv modulefile --all --output tree");
    sandbox.bash(cron).exits(1).says("config.toml, which this run lacks");
    assert_eq!(state(&sandbox), before);
    sandbox.bash(&format!("{cron} --force; {cron}")).ok();
    assert!(!read(&sandbox, "tree/rocm/6.2.4").contains("cuda"));
}

#[test]
fn a_module_is_not_cut_down_while_its_upstream_store_is_away() {
    let mut sandbox = Sandbox::with_real_stacks(&["spack-downstream", "spack-upstream"]);
    Modules.publish(&sandbox, "").ok();
    let before = state(&sandbox);
    sandbox.var("ROCMENV_PATH", lab::part("spack-downstream"));
    Modules.publish(&sandbox, "--prune").exits(1).says("a part of it is out of reach");
    assert_eq!(state(&sandbox), before);
}

#[test]
fn a_killed_run_leaves_every_module_old_or_new() {
    let sandbox = Sandbox::new();
    let strace = lab::tool("strace");
    let names = ["6.0.0", "6.1.0", "6.2.4"];
    for version in names {
        stack_with_opencl(&sandbox, version);
    }
    let texts = || names.map(|name| read(&sandbox, &format!("tree/rocm/{name}")));
    sandbox.settings("modules.keep_days = 0");
    Modules.publish(&sandbox, "--arch gfx90a").ok();
    let (new, finished) = (texts(), state(&sandbox));
    let mut was_mixed = false;
    for call in 1.. {
        Modules.publish(&sandbox, "--prune --reset").ok();
        let old = texts();
        let run = sandbox.bash(&format!(
            "{} -o /dev/null -e inject=write:signal=KILL:when={call} \
             rocmenv modulefile --all --format tcl --output tree --arch gfx90a",
            strace.display()
        ));
        let found = texts();
        assert!((0..3).all(|index| found[index] == old[index] || found[index] == new[index]), "{run}");
        assert!(found == old || sandbox.bash("test -s tree/.rocmenv/*/.sos/file-*/target.lst").code == Some(0));
        was_mixed |= found != old && found != new;
        Modules.publish(&sandbox, "--arch gfx90a").ok();
        assert_eq!(state(&sandbox), finished);
        if run.code == Some(0) {
            break;
        }
        assert!(call < 50, "{run}");
    }
    assert!(was_mixed);
}

#[test]
fn runs_at_once_take_turns() {
    let sandbox = Sandbox::new();
    for build in 1..=6 {
        sandbox.stack_at(format!("opt/build-{build}"), "6.2.4");
    }
    let script = "for root in opt/*; do rocmenv modulefile $root --format lua --output tree & pids+=($!); done
                  for pid in ${pids[@]}; do wait $pid; done";
    sandbox.bash(script).ok();
    assert_eq!(names_in(&sandbox, "tree/rocm").len(), 6);
    LmodLua.publish(&sandbox, "--check").ok();
    // One that finds the lock held writes nothing until it is free.
    let script = "exec 9< tree/.rocmenv/lock; flock 9; rm tree/rocm/6.2.4.lua
                  rocmenv modulefile --all --format lua --output tree 9<&- > log & sleep 0.5
                  test ! -s log; flock -u 9; wait $!; test -s log";
    sandbox.bash(script).ok();
}
