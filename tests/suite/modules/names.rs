//! What the modules are called, and what each name loads.

use std::fs;

use super::{System, names_in, read, under_every_system};
use crate::support::Sandbox;

under_every_system!(the_default_never_moves_unasked, names_load_what_activate_would_choose);

fn the_default_never_moves_unasked(system: System) {
    let sandbox = Sandbox::new();
    let default_after = |settings: &str, newcomer: &str| {
        sandbox.settings(settings);
        sandbox.stack(newcomer);
        system.publish(&sandbox, "").ok();
        system.roots(&sandbox, "rocm")[0].replace("opt/rocm-", "")
    };
    sandbox.stack("5.7.1");
    sandbox.write(".rocm-version", "5.7");
    assert_eq!(default_after("", "6.0.0"), "6.0.0");
    assert_eq!(default_after("", "6.2.4"), "6.0.0");
    assert_eq!(default_after("default = '6.2'", "7.0.0"), "6.2.4");
    assert_eq!(default_after("default = '6'", "6.4.0"), "6.2.4");
    assert_eq!(default_after("default = 'latest'", "7.1.0"), "7.1.0");
    assert_eq!(default_after("default = 'latest'", "7.2.0"), "7.2.0");

    sandbox.settings("default = '9'");
    sandbox.stack("8.0.0");
    system.publish(&sandbox, "").exits(1).says("`9`, fits no published module");
    assert_eq!(system.roots(&sandbox, "rocm rocm/8"), ["opt/rocm-7.2.0", "opt/rocm-8.0.0"]);
}

fn names_load_what_activate_would_choose(system: System) {
    let sandbox = Sandbox::new();
    for version in ["6.2.0", "6.2.4", "6.2.5", "6.2.6", "6.20.1"] {
        sandbox.stack(version);
    }
    sandbox.settings(
        "aliases = { stable = '6.2.0', lost = '4' }
         policy = [{ stack = '6.2.6', hidden = true }, { stack = '6.2.5', retired = 'use 6.2.4' }]",
    );
    system.publish(&sandbox, "").ok().says("the alias `lost` is left out");
    let names = ["rocm/6", "rocm/6.2", "rocm/6.2.5", "rocm/6.2.6", "rocm/stable"];
    let chosen = names.map(|name| sandbox.under(&name["rocm/".len()..]).get("ROCM_PATH").unwrap());
    assert_eq!(system.roots(&sandbox, &names.join(" ")), chosen);
    system.bash(&sandbox, "module avail 2>&1").ok().prints("6.2.5").omits("6.2.6");
    system.bash_aloud(&sandbox, "module load rocm/6.2.5").ok().says("rocm/6.2.5 is retired: use 6.2.4");
    system.bash(&sandbox, "module load rocm/6.2.4; module unload rocm").ok().says_nothing();
}

#[test]
fn spack_builds_carry_their_hash_and_the_distribution_is_called_system() {
    let sandbox = Sandbox::with_real_stacks(&["opt", "spack"]);
    let builds: Vec<String> = sandbox.column("id")[..2].iter().map(|id| id.replace('/', "-")).collect();
    sandbox.rocmenv(&format!("modulefile {} --format tcl --output tree", builds[1])).ok();
    assert_eq!(names_in(&sandbox, "tree/rocm"), [&*builds[1]]);
    System::Modules.publish(&sandbox, "").ok();
    assert_eq!(names_in(&sandbox, "tree/rocm"), ["5.2.3", &builds[0], &builds[1], "system"]);
    let roots = sandbox.column("root");
    for system in [System::LmodTcl, System::Modules] {
        let found = system.roots(&sandbox, "rocm rocm/5.4.3 rocm/5.2 rocm/system");
        assert_eq!(found, [&*roots[1], &roots[1], &roots[2], "/usr"]);
    }
    assert!(
        !read(&sandbox, "tree/rocm/system").lines().any(|line| line.starts_with("putFirst") && line.contains("\"/usr"))
    );

    sandbox.settings("default = '5.4'");
    sandbox.rocmenv("modulefile --all --format lua --output other").exits(1).says("fits several modules equally");
}

#[test]
fn a_published_name_stays_when_more_builds_arrive() {
    let mut sandbox = Sandbox::new();
    sandbox.var("ROCMENV_PATH", ["c", "b", "a"].map(|root| sandbox.text(root)).join(":"));
    let mut published: Vec<(String, String)> = Vec::new();
    for root in ["a", "b", "c"] {
        sandbox.stack_at(format!("{root}/rocm"), "6.2.4");
        System::Modules.publish(&sandbox, "").ok();
        assert!(published.iter().all(|(name, text)| read(&sandbox, &format!("tree/rocm/{name}")) == *text));
        let names = names_in(&sandbox, "tree/rocm").into_iter();
        published = names.map(|name| (name.clone(), read(&sandbox, &format!("tree/rocm/{name}")))).collect();
    }
    assert_eq!((published.len(), &*published[0].0), (3, "6.2.4"));
    assert!(published[0].1.contains(&sandbox.text("a/rocm")));
    assert!(published[1].1.contains(&sandbox.under(&published[1].0).get("ROCM_PATH").unwrap()));
}

#[test]
fn a_stack_that_is_moved_keeps_its_name() {
    let sandbox = Sandbox::new();
    sandbox.stack_at("opt/staged", "6.2.4");
    System::Modules.publish(&sandbox, "").ok();
    sandbox.bash("mv opt/staged opt/rocm-6.2.4").ok();
    System::Modules.publish(&sandbox, "--prune").ok();
    assert_eq!(names_in(&sandbox, "tree/rocm"), ["6.2.4"]);
    assert_eq!(System::Modules.roots(&sandbox, "rocm"), ["opt/rocm-6.2.4"]);
}

#[test]
fn a_root_that_is_upgraded_in_place_gets_a_new_name() {
    let sandbox = Sandbox::new();
    sandbox.stack_at("opt/rocm", "6.2.4");
    System::Modules.publish(&sandbox, "").ok();
    sandbox.stack_at("opt/rocm", "6.3.0");
    sandbox.settings("default = '6.2'");
    System::Modules.publish(&sandbox, "--prune").exits(1).says("it is the default");
    sandbox.settings("");
    System::Modules.publish(&sandbox, "--prune").ok().says("the default becomes rocm/6.3.0");
    assert_eq!(names_in(&sandbox, "tree/rocm"), ["6.3.0"]);
}

#[test]
fn a_sites_own_default_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    sandbox.write("tree/rocm/5.7.1", "#%Module\nsetenv ROCM_PATH by-hand\n");
    System::Modules.publish(&sandbox, "").ok();
    let roots = System::Modules.roots(&sandbox, "rocm");
    assert_eq!(roots, ["by-hand"]);

    sandbox.write("tree/rocm/.modulerc", "#%Module\n");
    sandbox.stack("7.0.0");
    System::Modules.publish(&sandbox, "").exits(1).says("it could become the default").omits("wrote");

    fs::remove_file(sandbox.path("tree/rocm/.modulerc")).unwrap();
    sandbox.link("tree/rocm/default", "5.7.1");
    sandbox.settings("default = '6'");
    System::Modules.publish(&sandbox, "").ok().says("chooses the default");
    assert_eq!(System::Modules.roots(&sandbox, "rocm"), ["by-hand"]);
}

#[test]
fn wrong_names_and_arguments_are_explained() {
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    for arguments in ["", "--all", "6 --all --output x", "6 --check", "6 --prune --output x"] {
        sandbox.rocmenv(&format!("modulefile --format lua {arguments}")).exits(2);
    }
    sandbox.rocmenv("modulefile 6 --format lua --output config.toml").exits(1).says("hint:");
    for (key, error) in
        [("name = '../x'", "a module"), ("family = 'gpu-sdk'", "a family"), ("conflicts = ['a b']", "a b")]
    {
        sandbox.settings(&format!("[modules]\n{key}"));
        sandbox.rocmenv("modulefile 6 --format lua").exits(1).says(error);
    }
}
