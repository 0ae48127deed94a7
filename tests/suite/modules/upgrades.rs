//! A tree changes under shells that have its modules loaded, from any release's text to today's.

use super::{SKIPPED, System, names_in, read, under_every_system};
use crate::support::dialect::Dialect;
use crate::support::{Run, Sandbox, lab, pages};

under_every_system!(
    a_module_that_changed_since_it_was_loaded_leaves_nothing_behind,
    a_tree_of_the_second_release_updates_in_place,
    no_module_command_walks_what_rocmenv_generates,
);

/// Prints the environment without the module systems' bookkeeping.
const SNAP: &str =
    r"snap() { env | grep -v '^_\?_\?LMOD\|^_M\|^_\?_\?MODULES_\|^_LMFILES_\|^LOADEDMODULES\|^_=' | sort; }";

/// The released trees were written in /srv.
fn in_srv(system: System, sandbox: &Sandbox, script: &str) -> Run {
    lab::as_root();
    let init = system.init(Dialect::Bash);
    let start = format!("source {}; set -e; mount --bind . /srv; export MODULEPATH=/srv/tree", init.display());
    sandbox.write("script", format!("{start}\n{SNAP}\n{script}"));
    sandbox.bash("unshare -m bash script")
}

fn copy(sandbox: &Sandbox, released: &str) {
    sandbox.bash(&format!("cp -r {} tree", pages::path(&format!("tests/suite/modules/{released}")).display())).ok();
}

fn a_module_that_changed_since_it_was_loaded_leaves_nothing_behind(system: System) {
    let mut sandbox = Sandbox::new();
    sandbox.tree(sandbox.stack("6.2.4"), &["lib/llvm/bin/flang"]);
    sandbox.settings("modules.companions = ['amdclang']");
    sandbox.var("HCC_AMDGPU_TARGET", "gfx942").var("HIPCC_LINK_FLAGS_APPEND", "-mine");
    system.publish(&sandbox, "--profile cray --arch gfx90a --gcc 12").ok();
    let script = format!(
        "{SNAP}; snap > before; module load rocm amdclang; rm opt/*/lib/llvm/bin/flang
         rocmenv modulefile --all --output tree --reset --prune > /dev/null 2>&1
         module unload amdclang rocm; snap | diff before -
         module load rocm amdclang; echo $ROCM_VERSION $CRAY_ROCM_VERSION $FC; module purge; snap | diff before -"
    );
    assert_eq!(system.bash(&sandbox, &script).ok().stdout, "6.2.4\n");
}

/// rocmenv 0.1.0 wrote `released-tree`. The build in `b` came first, and so has the bare name.
#[test]
fn a_tree_of_the_first_release_updates_in_place() {
    let mut sandbox = Sandbox::new();
    sandbox.stack_at("a/rocm", "6.2.4");
    sandbox.stack_at("b/rocm", "6.2.4");
    sandbox.write("forgetful.toml", "default_roots = false");
    sandbox.settings("arch = ['gfx90a']\naliases.stable = '6.2'");
    sandbox.var("ROCMENV_PATH", "/srv/a:/srv/b").var("HIP_PLATFORM", "mine");
    copy(&sandbox, "released-tree");
    let (names, symbols) = (names_in(&sandbox, "tree/rocm"), read(&sandbox, "tree/rocm/.modulerc"));
    let script = format!(
        "snap > before; module load rocm/stable
         for case in 'b/rocm --format lua' 'a/rocm --format tcl'; do
             ROCMENV_CONFIG=forgetful.toml rocmenv modulefile /srv/$case --output /srv/tree --check >&2 && exit 1
             rocmenv modulefile /srv/$case --output /srv/tree >&2
         done
         module unload rocm; snap | diff before -
         for name in 6.2.4 {} stable; do module load rocm/$name; echo $ROCM_PATH $ROCM_VERSION; done",
        names[0]
    );
    let run = in_srv(System::LmodLua, &sandbox, &script).ok();
    assert_eq!(run.stderr.matches("would lose HCC_AMDGPU_TARGET, PYTORCH_ROCM_ARCH,").count(), 2, "{run}");
    assert_eq!(run.stdout, "/srv/b/rocm 6.2.4\n/srv/a/rocm 6.2.4\n/srv/b/rocm 6.2.4\n");
    assert_eq!((names_in(&sandbox, "tree/rocm"), read(&sandbox, "tree/rocm/.modulerc")), (names, symbols));
}

/// rocmenv 0.2.0 wrote `released-tree-0.2` in both languages, with these settings, `--profile cray` and `--gcc 12`.
fn a_tree_of_the_second_release_updates_in_place(system: System) {
    let mut sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    sandbox.settings("arch = ['gfx90a']\nmodules.companions = ['amdclang']");
    sandbox.var("ROCMENV_PATH", "/srv/opt").var("HIPCC_LINK_FLAGS_APPEND", "-mine");
    copy(&sandbox, "released-tree-0.2");
    sandbox.link("tree/.rocmenv/hipcxx-479ca1cd086ec9ab/lib", "/srv/opt/rocm-6.2.4/lib/llvm/lib");
    sandbox.link("tree/.rocmenv/gcc-048214eca9bad107/lib/gcc/x86_64-linux-gnu/12", "/usr/lib/gcc/x86_64-linux-gnu/12");
    // More files than Lmod 8.7 walks in silence.
    sandbox.bash("touch opt/rocm-6.2.4/lib/llvm/lib/lib{1..101}.a").ok();
    let (format, other) = if system.is_lua() { ("lua", "6.2.4") } else { ("tcl", "6.2.4.lua") };
    let script = format!(
        "rm tree/rocm/{other}; {}
         snap > before; module load rocm/6.2.4 amdclang 2>/dev/null; module save old 2>/dev/null; job=$HIPCXX
         rocmenv modulefile --all --format {format} --output /srv/tree --prune >/dev/null 2>&1
         rocmenv modulefile --all --output /srv/tree --prune --check
         module unload amdclang rocm; snap | diff before -
         test -x $job; test -f ${{job%/bin/*}}/lib/lib1.a
         module restore old; echo $LOADEDMODULES $CRAY_ROCM_VERSION $CXX; module purge
         sed -i '1i modules.keep_days = 0' config.toml
         rocmenv modulefile --all --output /srv/tree --prune >/dev/null",
        if system.is_lua() { "" } else { "rm tree/.rocmenv/companions/*/*/*.lua" }
    );
    let run = in_srv(system, &sandbox, &script).ok().omits("arning");
    assert_eq!(run.stdout, "rocm/6.2.4:amdclang 6.2.4 /srv/opt/rocm-6.2.4/lib/llvm/bin/clang++\n");
    // Build folders have recorded the compiler's stand-in.
    assert_eq!(names_in(&sandbox, "tree/.rocmenv"), ["__skipped", "hipcxx-479ca1cd086ec9ab", "lock", "unused"]);
    assert!(names_in(&sandbox, &format!("{SKIPPED}/former")).is_empty());
}

fn no_module_command_walks_what_rocmenv_generates(system: System) {
    let strace = lab::tool("strace");
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    sandbox.settings("modules.companions = ['amdclang']");
    system.publish(&sandbox, "--gcc 12 --arch gfx90a").ok();
    sandbox.write("tree/cmake/3", "#%Module\n");
    let script = format!(
        "export -f module; {} -fo calls -e trace=%file bash -c 'module load cmake; module avail' 2>&1",
        strace.display()
    );
    system.bash(&sandbox, &script).ok().prints("rocm/6.2.4").omits("arning");
    let calls = read(&sandbox, "calls");
    // Lmod's spider follows the modules' own additions to MODULEPATH.
    let walked = calls.lines().find(|call| call.contains(&format!("{SKIPPED}/")) && !call.contains("/companions"));
    assert!(calls.contains("tree/rocm") && walked.is_none(), "{walked:?}");
}
