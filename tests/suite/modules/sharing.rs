//! Our modules beside what else a site and its users have: collections, hand-written modules and activations.

use super::{System, assert_same, under_every_system};
use crate::support::Sandbox;
use crate::support::dialect::Dialect;
use crate::support::dialect::Step::{Plain, Snap};

under_every_system!(
    a_collection_restores_the_rocm_that_was_saved,
    a_collection_outlives_new_companions_and_folders,
    a_hand_written_module_may_come_and_go_in_any_order,
    a_hand_written_module_of_the_family_is_never_loaded_beside_ours,
    no_order_with_activate_brings_a_stack_back_or_leaves_two,
);

/// Prints the versions that any variable points into.
const STACKS_IN_SHELL: &str =
    r"stacks() { env | grep -v '^_\|^ROCMENV' | grep -o 'opt/rocm-[0-9.]*' | sort -u | xargs || true; }";

fn site(system: System) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.stack("5.7.1");
    sandbox.stack("6.2.4");
    system.publish(&sandbox, "").ok();
    sandbox
}

fn hand_written(sandbox: &Sandbox, more: &str) {
    let root = sandbox.stack("6.0.0").display().to_string();
    let paths = format!("prepend-path PATH {root}/bin\nprepend-path LD_LIBRARY_PATH {root}/lib");
    sandbox.write(
        "tree/vendor/6.0",
        format!("#%Module\nsetenv ROCM_PATH {root}\nsetenv HSA_PATH {root}\n{paths}\n{more}\n"),
    );
}

fn a_collection_restores_the_rocm_that_was_saved(system: System) {
    let sandbox = site(system);
    sandbox.settings("modules.companions = ['amdclang']");
    for options in ["", "--plain"] {
        system.publish(&sandbox, options).ok();
        let script = "module load rocm/5.7.1 amdclang; module save c; module purge; module load rocm; module restore c
                      echo $LOADEDMODULES $ROCM_PATH $CXX $LMOD_FAMILY_ROCM";
        assert_eq!(
            sandbox.shortened(&system.bash(&sandbox, script).ok().stdout),
            "rocm/5.7.1:amdclang opt/rocm-5.7.1 opt/rocm-5.7.1/lib/llvm/bin/clang++ rocm\n"
        );
    }
}

fn a_collection_outlives_new_companions_and_folders(system: System) {
    let sandbox = site(system);
    system.bash(&sandbox, "module load rocm/5.7.1; module save before").ok();
    sandbox.settings(&format!("modules = {{ companions = ['amd'], module_paths = ['{}'] }}", sandbox.text("mpi")));
    system.publish(&sandbox, "").ok();
    system.bash(&sandbox, "module load rocm/5.7.1 amd; module save between").ok();
    sandbox.write("mpi/openmpi/5", "#%Module\n");
    system.publish(&sandbox, "").ok();
    for collection in ["before", "between"] {
        // Loading it again must not pass for Lmod's check.
        let script = format!(
            "module restore {collection}; module load rocm/5.7.1; module load amd openmpi; echo $LOADEDMODULES"
        );
        assert_eq!(system.bash(&sandbox, &script).ok().stdout, "rocm/5.7.1:amd:openmpi/5\n");
    }
}

fn a_hand_written_module_may_come_and_go_in_any_order(system: System) {
    let sandbox = site(system);
    hand_written(&sandbox, "");
    for loads in ["vendor rocm", "rocm vendor"] {
        for unloads in ["vendor; module unload rocm", "rocm; module unload vendor"] {
            let (load, unload) = (format!("module load {loads}; echo $ROCM_PATH"), format!("module unload {unloads}"));
            let (run, snapshots) = system.run(Dialect::Bash, &sandbox, &[Snap, Plain(&load), Plain(&unload), Snap]);
            run.ok().prints(if loads.ends_with("rocm") { "6.2.4" } else { "6.0.0" });
            assert_same(&snapshots[1], &snapshots[0], &format!("{load}; {unload}"));
        }
    }
    let script = format!(
        "{STACKS_IN_SHELL}; module load vendor rocm; stacks; module purge
                          module load rocm vendor; module unload rocm; stacks; echo $ROCM_PATH"
    );
    let printed = sandbox.shortened(&system.bash(&sandbox, &script).ok().stdout);
    assert_eq!(printed, "opt/rocm-6.2.4\nopt/rocm-6.0.0\nopt/rocm-6.0.0\n");
}

/// Lmod swaps, and Environment Modules refuses.
fn a_hand_written_module_of_the_family_is_never_loaded_beside_ours(system: System) {
    let sandbox = site(system);
    hand_written(&sandbox, "family rocm");
    sandbox.settings("modules.name = 'sdk'");
    system.publish(&sandbox, "").ok();
    let script = format!("{STACKS_IN_SHELL}; module load vendor; module switch vendor rocm; module purge; stacks");
    assert_eq!(system.bash(&sandbox, &script).ok().stdout, "\n");
    for (first, second) in [("vendor", "rocm"), ("rocm", "vendor"), ("rocm/5.7.1", "sdk")] {
        let script = format!(
            "{STACKS_IN_SHELL}; module load {first}; module load {second} 2>/dev/null || true; echo $LOADEDMODULES; stacks
             module purge; stacks"
        );
        let run = system.bash(&sandbox, &script).ok();
        let [loaded, stacks, left] = run.stdout.lines().collect::<Vec<_>>()[..] else { panic!("{run}") };
        assert!(!loaded.contains(':') && stacks.split(' ').count() == 1 && left.is_empty(), "{run}");
    }
}

fn no_order_with_activate_brings_a_stack_back_or_leaves_two(system: System) {
    let sandbox = site(system);
    let (activate, deactivate) = (r#"eval "$(rocmenv activate 6.2)""#, r#"eval "$(rocmenv deactivate)""#);
    let (load, unload) = ("module load rocm/5.7.1", "module unload rocm");
    // After the third step, what was undone must be gone.
    let orders = [
        ([activate, load, deactivate, unload], "5.7.1", "6.2.4"),
        ([activate, load, unload, deactivate], "5.7.1", "5.7.1"),
        ([load, activate, deactivate, unload], "6.2.4", "6.2.4"),
        ([load, activate, unload, deactivate], "6.2.4", "5.7.1"),
    ];
    for (steps, latest, undone) in orders {
        let script = format!("{STACKS_IN_SHELL}\n{}; stacks", steps.join("; stacks\n"));
        let run = system.bash_aloud(&sandbox, &script).ok();
        let [_, both, one, none] = run.stdout.lines().collect::<Vec<_>>()[..] else { panic!("{run}") };
        assert!(both == format!("opt/rocm-{latest}") && !one.contains(undone) && none.is_empty(), "{steps:?}: {run}");
    }
}
