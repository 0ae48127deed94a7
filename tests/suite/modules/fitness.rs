//! No default and no short name leads to a stack that users cannot use.

use super::System::{LmodLua, NewLmodLua, NewModules};
use super::{names_in, read};
use crate::support::{Sandbox, lab};

fn symbols(sandbox: &Sandbox) -> String {
    let text = read(sandbox, "tree/rocm/.modulerc");
    Vec::from_iter(text.lines().filter_map(|line| line.strip_prefix("module-version rocm/"))).join(", ")
}

#[test]
fn a_half_installed_stack_gets_only_its_full_name_until_it_is_whole() {
    for system in [NewLmodLua, NewModules] {
        let sandbox = Sandbox::new();
        sandbox.settings("default = 'latest'");
        sandbox.stack("6.2.4");
        sandbox.stack("6.2.5");
        sandbox.bash("rm -r opt/rocm-6.2.5/{lib/llvm,include,bin/hipcc}").ok();
        system.publish(&sandbox, "").ok().says("rocm/6.2.5 yields the default and short names: its stack lacks");
        // A run that does not look at that stack still knows.
        sandbox.rocmenv("modulefile 6.2.4 --output tree").ok().says_nothing();
        let roots = system.roots(&sandbox, "rocm rocm/6 rocm/6.2 rocm/6.2.5");
        assert_eq!(roots.join(" ").replace("opt/rocm-", ""), "6.2.4 6.2.4 6.2.4 6.2.5");

        sandbox.settings("default = '6.2.5'");
        system.publish(&sandbox, "").exits(1).says("fits only 6.2.5, which is unfit");
        assert!(symbols(&sandbox).ends_with("6.2.4 default"));
        sandbox.stack("6.2.5");
        system.publish(&sandbox, "").ok();
        assert_eq!(symbols(&sandbox), "6.2.5 6, 6.2.5 6.2, 6.2.5 default");
    }
}

#[test]
fn a_default_that_becomes_unfit_yields_to_the_nearest_release() {
    let sandbox = Sandbox::new();
    sandbox.stack("6.0.0");
    sandbox.stack("6.2.4");
    LmodLua.publish(&sandbox, "").ok();
    sandbox.stack("7.0.0");
    sandbox.bash("rm -r opt/rocm-6.2.4").ok();
    LmodLua.publish(&sandbox, "").ok().says("the default becomes rocm/6.0.0");
    assert!(symbols(&sandbox).starts_with("6.0.0 6, "));
}

#[test]
fn a_reinstall_leaves_the_module_and_the_default_as_they_were() {
    for (system, settings) in [(LmodLua, ""), (NewModules, "default = '6'")] {
        let sandbox = Sandbox::new();
        sandbox.settings(settings);
        sandbox.stack("6.1.0");
        system.publish(&sandbox, "").ok();
        sandbox.stack("6.4.0");
        let module = || read(&sandbox, &format!("tree/rocm/6.1.0{}", system.suffix()));
        let before = module();
        for (part, status) in [("opt/rocm-6.1.0/lib/llvm", 1), ("opt/rocm-6.1.0", 0)] {
            sandbox.bash(&format!("mv {part} away")).ok();
            system.publish(&sandbox, "--prune").exits(status).says("the default becomes rocm/6.4.0");
            system.publish(&sandbox, "--prune").exits(status);
            assert!(status == 0 || module() == before);
            sandbox.bash(&format!("mv away {part}")).ok();
            system.publish(&sandbox, "--prune").ok().says("the default becomes rocm/6.1.0");
            system.publish(&sandbox, "--check").ok();
        }
    }
}

#[test]
fn a_stack_that_users_cannot_read_is_not_published() {
    let sandbox = Sandbox::new();
    sandbox.stack("6.0.0");
    sandbox.stack_at("opt/new", "6.2.4");
    for closed in ["opt/new", "opt/new/lib/llvm", "opt/new/lib/libamdhip64.so", "opt/new/bin/hipcc"] {
        sandbox.bash(&format!("chmod -R a+rX opt; chmod go-rwx {closed}")).ok();
        LmodLua.publish(&sandbox, "").exits(1).says(format!("only its owner may use {}\n", sandbox.text(closed)));
        assert_eq!(names_in(&sandbox, "tree/rocm"), ["6.0.0.lua"]);
    }
    LmodLua.publish(&sandbox, "--personal").ok();
    assert_eq!(symbols(&sandbox), "6.0.0 6, 6.0.0 6.0, 6.2.4 6.2, 6.0.0 default");
}

#[test]
fn a_stack_for_one_group_is_published_but_is_no_default() {
    lab::as_root();
    let sandbox = Sandbox::new();
    sandbox.stack("6.0.0");
    sandbox.stack("6.2.4");
    sandbox.bash("chgrp 61000 opt/rocm-6.2.4; chmod 750 opt/rocm-6.2.4").ok();
    LmodLua.publish(&sandbox, "").ok().says("only one group may use");
    assert!(symbols(&sandbox).ends_with("6.2.4 6.2, 6.0.0 default"));
}

#[test]
fn verify_publishes_nothing_that_it_could_not_test_and_is_remembered() {
    let mut sandbox = Sandbox::new();
    sandbox.var("ROCMENV_PATH", lab::part("opt"));
    let limited = |options: &str| {
        sandbox.bash(&format!("ulimit -v 200000; rocmenv modulefile --all --format lua --output tree {options}"))
    };
    for options in ["--verify", ""] {
        limited(options).exits(1).says("ROCm 5.2.3 is not published: the selftest could not test it");
        assert!(names_in(&sandbox, "tree/rocm").is_empty());
    }
    limited("--reset").ok().omits("selftest");
    sandbox.settings("modules.verify = true");
    limited("").exits(1).says("could not test it");
    // That says nothing against the stack.
    assert!(!read(&sandbox, "tree/rocm/.modulerc").contains("unfit"));
}
