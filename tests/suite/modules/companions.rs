//! Plain modules, companions and hierarchies.

use super::{SKIPPED, System, as_if_activated, assert_same, read, under_every_system};
use crate::support::Sandbox;
use crate::support::dialect::Dialect;
use crate::support::dialect::Step::{Plain, Snap};

under_every_system!(@slow a_plain_module_gives_a_clean_shell_the_same);
under_every_system!(companions_and_the_mpi_follow_a_switch, a_restored_collection_leaves_no_folder_behind);

fn a_plain_module_gives_a_clean_shell_the_same(system: System) {
    let mut sandbox = Sandbox::with_real_stacks(&["opt", "spack"]);
    sandbox.var("MANPATH", "/mine:");
    let spack = sandbox.column("id")[0].replace('/', "-");
    let switch = format!("module switch rocm/5.2.3 rocm/{spack}");
    let steps = [Snap, Plain("module load rocm/5.2.3"), Snap, Plain(&switch), Snap, Plain("module unload rocm"), Snap];
    let [full, plain] = ["", "--plain"].map(|option| {
        system.publish(&sandbox, &format!("--arch gfx90a --profile cray {option}")).ok();
        let (run, snapshots) = system.run(Dialect::Bash, &sandbox, &steps);
        run.ok();
        snapshots
    });
    assert_same(&as_if_activated(&plain[1]), &as_if_activated(&full[1]), "loaded");
    assert_same(&as_if_activated(&plain[2]), &as_if_activated(&full[2]), "switched");
    assert_same(&plain[3], &plain[0], "unloaded");
}

fn companions_and_the_mpi_follow_a_switch(system: System) {
    let sandbox = Sandbox::new();
    let compilers = ["lib/llvm/bin/amdclang", "lib/llvm/bin/amdclang++", "lib/llvm/bin/amdflang"];
    sandbox.tree(sandbox.tree(sandbox.stack("6.2.4"), &compilers), &["include/hipfort/amdgcn/hipfort.mod"]);
    sandbox.tree(sandbox.stack("5.7.1"), &["lib/llvm/bin/clang"]);
    sandbox.stack("4.5.0");
    for version in ["5.7.1", "6.2.4"] {
        sandbox.write(format!("mpi/{version}/openmpi/5"), format!("#%Module\nprereq rocm\nsetenv MPI for-{version}\n"));
    }
    sandbox.write("tree/gcc/13", "#%Module\nfamily compiler\nsetenv CC gcc\n");
    sandbox.settings(&format!("modules.module_paths = ['{}/{{version}}']", sandbox.text("mpi")));
    sandbox.write("profiles/site.toml", "[[module]]\ncompanions = ['amdclang', 'hipfort']");
    system.publish(&sandbox, "--profile site").ok().says("mpi/4.5.0 is left off MODULEPATH");
    let script = r#"
        show() { echo "$LOADEDMODULES" $CC $CXX $FC $MPI $HIPFORT_INC; }
        module load amdclang 2>/dev/null || echo needs rocm
        module load rocm/5.7.1 amdclang openmpi; show
        module load hipfort 2>/dev/null || echo no hipfort
        module switch rocm/5.7.1 rocm/6.2.4; module load hipfort; show
        module load gcc 2>/dev/null || true; echo $LOADEDMODULES | grep -o 'gcc\|amdclang' | wc -l
        module unload gcc amdclang hipfort 2>/dev/null; echo $ROCM_PATH; command -v hipcc
        module unload rocm; show"#;
    let printed = sandbox.shortened(&system.bash(&sandbox, script).ok().stdout).replace("/lib/llvm/bin", "");
    assert_eq!(
        printed.replace("opt/rocm-", ""),
        "needs rocm\nrocm/5.7.1:amdclang:openmpi/5 5.7.1/clang 5.7.1/clang++ for-5.7.1\nno hipfort\n\
         rocm/6.2.4:amdclang:openmpi/5:hipfort 6.2.4/amdclang 6.2.4/amdclang++ 6.2.4/amdflang for-6.2.4 \
         6.2.4/include/hipfort/amdgcn\n1\n6.2.4\n6.2.4/bin/hipcc\n\n"
    );
}

fn a_restored_collection_leaves_no_folder_behind(system: System) {
    let sandbox = Sandbox::new();
    sandbox.stack("5.7.1");
    sandbox.stack("6.2.4");
    sandbox.write("mpi/5.7.1/openmpi/5", "#%Module\nprereq rocm\n");
    let publish = |default: &str| {
        let folders = format!("module_paths = ['{}/{{version}}']", sandbox.text("mpi"));
        sandbox.settings(&format!("default = '{default}'\n[modules]\ncompanions = ['amdclang']\n{folders}"));
        system.publish(&sandbox, "").ok();
    };
    let after = |commands: &str| system.bash_aloud(&sandbox, &format!("exec 2>log; {commands}; echo $MODULEPATH")).ok();
    publish("5.7.1");
    after("module load rocm amdclang; module save mine").prints("mpi/5.7.1");
    after("module restore mine; module load openmpi").prints("mpi/5.7.1");
    after("module restore mine; module purge").omits("5.7.1");
    after("module restore mine; module switch rocm rocm/6.2.4").omits("5.7.1");
    // The collection holds the bare name.
    publish("6.2.4");
    let restored = after("module restore mine; echo $CXX").prints("rocm-6.2.4/");
    // Lmod does not tell a module that it is being restored, and leaves the saved folders behind the new ones.
    assert!(system.is_lmod() || !restored.stdout.contains("5.7.1"), "{restored}");
}

#[test]
fn a_companion_repeats_nothing_of_its_rocm_module() {
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    sandbox.settings(
        "[modules.companion.tools]\nset = { ROCM_PATH = ['{root}'], TOOLS = ['/absent', '{version}'] }
         prepend.PATH = ['{root}/bin', '{clang.dir}']",
    );
    System::Modules.publish(&sandbox, "").ok();
    let text = sandbox.shortened(&read(&sandbox, &format!("{SKIPPED}/companions/rocm/6.2.4/tools")));
    let end = "}\n\nassign TOOLS \"6.2.4\"\nputFirst PATH \"opt/rocm-6.2.4/lib/llvm/bin\"\n";
    assert!(text.ends_with(end), "{text}");
    sandbox.rocmenv("modulefile 6.2 --format tcl").ok().says("they need a tree").omits("MODULEPATH");
}
