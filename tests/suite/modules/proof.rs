//! Modules and the selftest: kernels that run, `--verify`, `module test`, and the page for sites.

use std::fs;

use super::{PAGE, System, names_in, read, under_every_system};
use crate::support::dialect::Dialect;
use crate::support::dialect::Step::Plain;
use crate::support::{Sandbox, lab, pages};

under_every_system!(@slow hipcc_builds_a_kernel_that_runs_after_loading);

/// Every shell gets the same variables, as `loading` shows, so the builds are spread over the shells.
fn hipcc_builds_a_kernel_that_runs_after_loading(system: System) {
    let sandbox = Sandbox::with_real_stacks(&["opt", "spack"]);
    system.publish(&sandbox, "").ok();
    let shells = match system {
        System::NewLmodLua => [Dialect::Bash, Dialect::Tcsh],
        System::LmodTcl => [Dialect::Fish, Dialect::Zsh],
        _ => [Dialect::Tcsh, Dialect::Fish],
    };
    for (shell, id) in shells.into_iter().zip(["5.2.3", &sandbox.column("id")[0]]) {
        let load = format!("module load rocm/{}", id.replace('/', "-"));
        let (run, _) =
            system.run_aloud(shell, &sandbox, &[Plain(&load), Plain("rocmenv selftest --device emulated --json")]);
        let result = &run.ok().json()["results"][0];
        assert_eq!([&result["stack"], &result["verdict"], &result["ran_on"]], [id, "passed", "emulator"]);
    }
}

#[test]
fn the_selftest_takes_a_loaded_shell_as_it_stands() {
    let sandbox = Sandbox::with_real_stacks(&["opt"]);
    sandbox.settings("modules.lua = ['setenv(\"HIP_CLANG_PATH\", \"/nowhere\")']");
    System::LmodLua.publish(&sandbox, "").ok();
    let script = "module load rocm/5.2.3; rocmenv selftest --json";
    System::LmodLua.bash_aloud(&sandbox, script).exits(1).prints("\"failed\"").prints("/nowhere");
}

#[test]
fn module_test_runs_the_selftest_where_rocmenv_is_on_path() {
    let sandbox = Sandbox::with_real_stacks(&["opt"]);
    let broken = sandbox.stack_at("broken", "6.2.4");
    System::Modules.publish(&sandbox, "").ok();
    sandbox.rocmenv(&format!("modulefile {} --format tcl --output tree", broken.display())).ok();
    let run = System::Modules.bash_aloud(&sandbox, "module test rocm/5.2.3");
    run.ok().says("Test result: PASS").says("emulated");
    System::Modules.bash_aloud(&sandbox, "module test rocm/6.2.4").exits(1).says("Test result: FAIL");
    fs::remove_file(sandbox.path("bin/rocmenv")).unwrap();
    System::Modules.bash_aloud(&sandbox, "module test rocm/5.2.3").says("rocmenv is not on PATH").omits("PASS");
}

#[test]
fn verify_neither_publishes_nor_prunes_a_stack_that_fails() {
    let mut sandbox = Sandbox::new();
    let real = lab::part("opt");
    sandbox.stack("5.0.0");
    System::LmodLua.publish(&sandbox, "").ok();
    let before = read(&sandbox, "tree/rocm/5.0.0.lua");
    sandbox.stack("6.2.4");
    sandbox.var("ROCMENV_PATH", format!("{}:{}", sandbox.text("opt"), real.display()));
    let run = System::LmodLua.publish(&sandbox, "--verify --prune --arch gfx90a").exits(1);
    run.says("ROCm 6.2.4 is not published: the selftest failed at").says("ROCm 5.2.3 passed");
    assert_eq!(names_in(&sandbox, "tree/rocm"), ["5.0.0.lua", "5.2.3.lua"]);
    assert_eq!(read(&sandbox, "tree/rocm/5.0.0.lua"), before);
    assert_eq!(sandbox.rocmenv("modulefile 6.2 --format lua --verify").exits(1).stdout, "");
}

#[test]
fn the_page_for_sites_goes_from_a_stack_to_checked_modules() {
    let mut sandbox = Sandbox::new();
    let stack = lab::part("opt/rocm-5.2.3");
    sandbox.link("rocm/5.2.3", stack);
    let site = sandbox.root.clone();
    sandbox.unset("ROCMENV_CONFIG").unset("ROCMENV_PATH").var("SW", site);
    let script = pages::fenced(PAGE, "sh").join("\n");
    let script = script + "module load rocm; rocmenv selftest --device gpu --timeout 25 || echo 'drain this node'";
    // A health check asks for a real GPU, and so must fail on a node without one.
    let run = System::LmodLua.bash_aloud(&sandbox, &script);
    let run = run.ok().prints("modulefiles/rocm/5.2.3.lua").prints("5.2.3/bin/hipcc").prints("llvm/bin/clang++");
    assert!(read(&sandbox, "etc/packages.yaml").contains("hip@5.2.3"));
    assert_eq!(run.stdout.contains("drain this node"), !fs::exists("/dev/kfd").unwrap(), "{run}");
    assert!(read(&sandbox, "rocm-nightly-5.2.3.xml").contains("<testsuite"));
}

#[test]
fn the_nightly_check_and_module_test_fail_when_a_published_stack_is_out_of_reach() {
    let nightly = pages::fenced(PAGE, "sh").into_iter().find(|block| block.contains("nightly")).unwrap();
    for system in [System::LmodLua, System::Modules] {
        let mut sandbox = Sandbox::new();
        let (site, root) = (sandbox.root.clone(), sandbox.stack("6.2.4"));
        sandbox.var("SW", site).stack("6.0.2");
        sandbox.rocmenv(&format!("modulefile --all --format {} --output modulefiles", system.format())).ok();
        fs::remove_dir_all(&root).unwrap();
        fs::create_dir(&root).unwrap();

        let cause = format!("{}, but it is an empty folder", root.display());
        let run = system.bash_aloud(&sandbox, &nightly);
        // The other stack is of stand-in files, and so fails too.
        run.exits(1).prints("failed:  rocm/6.0.2 rocm/6.2.4\n").says(&cause);
        assert!(read(&sandbox, "rocm-nightly-6.2.4.xml").contains(&cause));
        if system == System::Modules {
            let run = system.bash_aloud(&sandbox, "module use $SW/modulefiles; module test rocm/6.2.4");
            run.exits(1).says("Test result: FAIL").says(&cause);
        }
    }
}

#[test]
fn the_pages_settings_give_a_module_that_loads() {
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    let examples = pages::fenced(PAGE, "toml");
    for example in &examples {
        sandbox.settings(example);
        System::LmodLua.publish(&sandbox, "").ok();
    }
    sandbox.settings(examples.last().unwrap());
    sandbox.write("tree/amd/6.2.4", "#%Module\n");
    for system in [System::Modules, System::LmodLua] {
        system.publish(&sandbox, "").ok();
        system.bash(&sandbox, "module load amd rocm; env").ok().prints("_FAMILY_GPUSDK=rocm");
    }
}
