//! What works with a stack and no rocmenv still works after activation, and no other stack is taken in silence.

use super::two_stacks;
use crate::support::{Sandbox, lab};

const HELLO: &str = "#include <hip/hip_runtime.h>\n__global__ void k(float *x) { *x = sinf(*x); }\nint main() {}\n";

/// A stack with no hipcc, whose clang prints how it was called.
fn without_hipcc(root: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.stack_at(root, "7.14.0");
    sandbox.script(format!("{root}/lib/llvm/bin/clang++"), "#!/bin/sh\necho clang \"$@\"");
    std::fs::remove_file(sandbox.path(format!("{root}/bin/hipcc"))).unwrap();
    sandbox
}

#[test]
fn a_plain_activation_of_an_ordinary_stack_writes_nothing_and_leaves_hipcxx_unset() {
    let mut sandbox = two_stacks();
    sandbox.var("HIPCXX", "/stale/clang++").under("").lacks("HIPCXX");
    assert_eq!(sandbox.bash("find home -mindepth 1").ok().stdout, "");
    sandbox.unset("HOME").rocmenv("activate").ok().says_nothing();
    // CMake would otherwise take the first clang on PATH.
    std::fs::remove_file(sandbox.path("opt/rocm-6.2.4/bin/hipconfig")).unwrap();
    sandbox.under("").has("HIPCXX", "opt/rocm-6.2.4/lib/llvm/bin/clang++");
}

#[test]
fn with_no_hipcc_hipcxx_is_clang_with_the_targets_and_the_runtime() {
    let sandbox = without_hipcc("opt/it's a $tack");
    let targets = "--offload-arch=gfx942 --offload-arch=gfx90a";
    for (arguments, called) in [
        ("-o CMakeFiles/a.o -c a.hip", format!("clang {targets} -o CMakeFiles/a.o -c a.hip")),
        ("-x hip a.cpp", format!("clang --hip-link {targets} -x hip a.cpp")),
        ("--offload-arch=gfx908 -c a.hip", "clang --offload-arch=gfx908 -c a.hip".to_owned()),
        ("-v -print-targets", "clang -v -print-targets".to_owned()),
    ] {
        let run = sandbox.bash(&format!("eval \"$(rocmenv activate --arch gfx90a,gfx942)\"; \"$HIPCXX\" {arguments}"));
        assert_eq!(run.ok().stdout.trim(), called);
    }
    let script = sandbox.path(sandbox.under("").get("HIPCXX").unwrap());
    assert_eq!(rocmenv::activation::compiler::behind(&script), sandbox.path("opt/it's a $tack/lib/llvm/bin/clang++"));
}

#[test]
fn a_damaged_hipcxx_is_written_again() {
    let sandbox = without_hipcc("opt/rocm");
    for damage in ["sed -i s/clang/clanX/g $HIPCXX", "chmod -x $HIPCXX"] {
        let script = format!("eval \"$(rocmenv activate)\"; {damage}; eval \"$(rocmenv activate)\"; $HIPCXX -v");
        sandbox.bash(&script).ok().prints("clang -v");
    }
}

#[test]
fn the_script_that_a_build_folder_of_0_2_names_stays_and_is_understood() {
    let sandbox = two_stacks();
    let old = "home/.local/share/rocmenv/hipcxx-0123456789abcdef/bin/clang++";
    let script = sandbox.script(old, "#!/bin/sh\nclang='/r/clang++'\nhipcc='/r/hipcc'\n# shellcheck\necho built\n");
    sandbox.bash(&format!("eval \"$(rocmenv activate --arch gfx90a)\"; {old}")).ok().prints("built");
    assert_eq!(rocmenv::activation::compiler::behind(&script), std::path::Path::new("/r/clang++"));
}

#[test]
fn an_option_that_cannot_take_effect_is_an_error() {
    lab::tool("g++");
    let mut sandbox = two_stacks();
    sandbox.rocmenv("activate --arch gfx1100").exits(1).says("no bitcode for gfx1100").says("gfx90a gfx942");
    sandbox.unset("HOME");
    for option in ["--gcc g++", "--arch gfx90a", "--profile cray"] {
        let name = option.split(' ').next().unwrap();
        assert_eq!(sandbox.rocmenv(&format!("activate {option}")).exits(1).says(name).says("hint:").stdout, "false;\n");
        sandbox.rocmenv(&format!("exec {option} -- echo started")).exits(1).omits("started");
    }
    // The user did not ask for the site's targets, and may build nothing with CMake.
    sandbox.settings("arch = ['gfx90a']");
    sandbox.rocmenv("activate").ok().says("left out of ROCM_TARGET_LST");
    // A site's folder that the user cannot write to gives way to their own.
    sandbox.settings("support_dir = '/proc/none'");
    let list = sandbox.var("HOME", sandbox.path("home")).under("--arch gfx90a").get("ROCM_TARGET_LST").unwrap();
    assert!(list.starts_with("home/"), "{list}");
}

#[test]
fn an_unrelated_clang_behaves_as_it_did() {
    let sandbox = Sandbox::with_real_stacks(&["opt"]);
    lab::tool("clang-15");
    sandbox.write("a.c", "int x;");
    let statuses = |setup: &str| {
        let lines = "'-c -- a.c' '-Werror -c a.c' '-Werror -mfpu=neon -c a.c' '-Werror -L. -c a.c' '-Werror -E a.c'";
        let script = format!("{setup}; for line in {lines}; do clang-15 $line >/dev/null && echo 0 || echo 1; done");
        sandbox.bash(&script).ok().stdout
    };
    assert_eq!(statuses("true"), "0\n0\n1\n1\n0\n");
    for options in ["", "--gcc g++ --profile no-ld-library-path"] {
        let setup = format!("eval \"$(rocmenv activate 5.2.3 {options})\"; test -n \"$CCC_OVERRIDE_OPTIONS\"");
        assert_eq!(statuses(&setup), statuses("true"), "{options}");
    }
}

const SAME_HIPCONFIG: &str = r#"flags() { for word in $(hipconfig -C 2>&1); do realpath -m -- "${word#-I}/include"; done; }
    flags >before; eval "$(rocmenv activate system)"; flags | diff before -
    "$HIP_CLANG_PATH/clang++" --version; "$(hipconfig -l)/clang++" --version"#;

#[test]
fn debian_12s_hipconfig_says_what_it_said_before() {
    Sandbox::with_real_stacks(&[]).bash(SAME_HIPCONFIG).ok().omits("exec").prints("clang version");
}

#[test]
fn debian_13s_hipconfig_says_what_it_said_before() {
    Sandbox::new().bash_in("trixie", 0, SAME_HIPCONFIG).ok().omits("exec").prints("clang version");
}

/// With ROCM_PATH set, these clangs do not find their bitcode unaided.
#[test]
fn builds_still_find_the_bitcode_that_programs_do_not() {
    for root in ["trixie", "latest"] {
        let sandbox = Sandbox::new();
        sandbox.write("a.hip", HELLO);
        let script = r#"eval "$(rocmenv activate system --arch gfx90a --profile no-ld-library-path)"
            test -z "${HIP_DEVICE_LIB_PATH-}"; hipcc -c a.hip; "$HIP_CLANG_PATH/clang++" -Werror -x hip -c a.hip"#;
        sandbox.bash_in(root, 0, script).ok().omits("###");
    }
}

#[test]
fn replacing_nvidia_is_said() {
    let mut sandbox = two_stacks();
    sandbox.var("HIP_PLATFORM", "amd").rocmenv("activate").ok().says_nothing();
    sandbox.var("HIP_PLATFORM", "nvidia").rocmenv("activate").ok().says("HIP_PLATFORM was nvidia");
}

#[test]
fn settings_and_profiles_out_of_reach_are_said() {
    lab::as_root();
    let mut sandbox = two_stacks();
    sandbox.unset("ROCMENV_CONFIG").write("etc/rocmenv/config.toml", "default_roots = false");
    sandbox.folder("etc/rocmenv/profiles");
    let closed = |folder: &str| {
        let user = "setpriv --reuid=65534 --regid=65534 --clear-groups";
        sandbox.bash(&format!("chmod -R a+rX etc; chmod 700 {folder}; {user} rocmenv activate 6.2")).ok()
    };
    closed("etc/rocmenv").says("cannot reach").says("etc/rocmenv/config.toml");
    closed("etc/rocmenv/profiles").says("cannot look into").says("etc/rocmenv/profiles");
    closed("tmp").says_nothing();
}

#[test]
fn make_gets_every_value_as_text() {
    let mut sandbox = Sandbox::new();
    lab::tool("make");
    let root = sandbox.stack_at("opt/a $(b) #c \\#d %e'\\", "6.2.4");
    sandbox.var("HIP_COMPILER", "stale").write("Makefile", "include rocm.mk\nall:\n\t@env\n");
    let run = sandbox.bash("rocmenv activate --format make >rocm.mk; make").ok();
    run.prints(format!("\nROCM_PATH={}\n", root.display())).prints("ROCMENV_STATE={").omits("HIP_COMPILER=");
    sandbox.bash("rocmenv activate 9 --format make >rocm.mk || make").exits(2).says("rocmenv failed");
}

#[test]
fn an_env_file_can_be_undone_and_repeated() {
    let sandbox = two_stacks();
    let script =
        "while IFS= read -r line; do export \"$line\"; done < <(rocmenv activate 5.7 --arch gfx90a --format env)
        rocmenv current; eval \"$(rocmenv deactivate)\"; echo ${ROCM_PATH-none}";
    assert_eq!(sandbox.bash(script).ok().stdout, "5.7.1\nnone\n");
}
