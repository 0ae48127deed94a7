//! What works with a stack and no rocmenv still works after activation, and no other stack is taken in silence.

use crate::support::{Sandbox, lab};

const HELLO: &str = "#include <hip/hip_runtime.h>\n__global__ void k(float *x) { *x = sinf(*x); }\nint main() {}\n";

fn two_stacks() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.stack("5.7.1");
    sandbox.stack("6.2.4");
    sandbox
}

/// A stack whose compilers print how they were called.
fn with_echoing_compilers(root: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.stack_at(root, "6.2.4");
    sandbox.script(format!("{root}/bin/hipcc"), "#!/bin/sh\necho hipcc \"$@\"");
    sandbox.script(format!("{root}/lib/llvm/bin/clang++"), "#!/bin/sh\necho clang \"$@\"");
    sandbox
}

#[test]
fn hipcxx_is_what_its_caller_takes_it_for() {
    let sandbox = with_echoing_compilers("opt/it's a $tack");
    let calls = |line: &str| {
        let run = sandbox.bash(&format!("eval \"$(rocmenv activate --arch gfx90a,gfx942)\"; {line}"));
        run.ok().stdout.trim().to_owned()
    };
    let targets = "--offload-arch=gfx942 --offload-arch=gfx90a";
    for (line, called) in [
        ("\"$HIPCXX\" -c a.cpp", "hipcc -c a.cpp".to_owned()),
        ("\"$HIPCXX\" a.o", "hipcc a.o".to_owned()),
        ("\"$HIPCXX\" -x hip --genco a.cpp", "hipcc -x hip --genco a.cpp".to_owned()),
        ("\"$HIPCXX\" -o CMakeFiles/a.o -c a.hip", format!("clang {targets} -o CMakeFiles/a.o -c a.hip")),
        ("\"$HIPCXX\" -v -print-targets", "clang -v -print-targets".to_owned()),
    ] {
        assert_eq!(calls(line), called, "{line}");
    }
    std::fs::remove_file(sandbox.path("opt/it's a $tack/bin/hipcc")).unwrap();
    assert_eq!(calls("\"$HIPCXX\" -x hip a.cpp"), format!("clang --hip-link {targets} -x hip a.cpp"));
    assert_eq!(calls("\"$HIPCXX\" --offload-arch=gfx908 -c a.hip"), "clang --offload-arch=gfx908 -c a.hip");
    let script = sandbox.path(sandbox.under("").get("HIPCXX").unwrap());
    assert_eq!(rocmenv::activation::compiler::behind(&script), sandbox.path("opt/it's a $tack/lib/llvm/bin/clang++"));
}

#[test]
fn a_damaged_hipcxx_is_written_again() {
    let sandbox = with_echoing_compilers("opt/rocm-6.2.4");
    for damage in ["sed -i s/hipcc/hipXX/g $HIPCXX", "chmod -x $HIPCXX"] {
        let script = format!("eval \"$(rocmenv activate)\"; {damage}; eval \"$(rocmenv activate)\"; $HIPCXX a.o");
        sandbox.bash(&script).ok().prints("hipcc a.o");
    }
}

#[test]
fn with_nowhere_to_write_hipcxx_leaves_makefiles_their_default() {
    let mut sandbox = two_stacks();
    sandbox.unset("HOME").var("HIPCXX", "/stale/clang++");
    sandbox.under("").lacks("HIPCXX");
    sandbox.rocmenv("activate").ok().says("left out of HIPCXX").says("support_dir");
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

#[test]
fn the_bitcode_is_kept_from_a_bundled_runtime() {
    let mut sandbox = two_stacks();
    assert!(sandbox.under("").get("HIP_DEVICE_LIB_PATH").is_some());
    sandbox.under("--profile no-ld-library-path").lacks("HIP_DEVICE_LIB_PATH");

    sandbox.tree("venv", &["pyvenv.cfg", "bin/python", "lib/python3.12/site-packages/torch/lib/libtorch.so"]);
    sandbox.var("VIRTUAL_ENV", sandbox.path("venv"));
    assert!(sandbox.under("").get("HIP_DEVICE_LIB_PATH").is_some());
    sandbox.unset("VIRTUAL_ENV").tree("venv", &["lib/python3.12/site-packages/torch/lib/libamd_comgr.so"]);
    for enter in
        ["VIRTUAL_ENV=$PWD/venv", "PATH=$PWD/venv/bin:$PATH", "PYTHONPATH=$PWD/venv/lib/python3.12/site-packages"]
    {
        let script = format!("export {enter} HIP_DEVICE_LIB_PATH=/stale; rocmenv exec -- env");
        sandbox.bash(&script).ok().omits("HIP_DEVICE_LIB_PATH=");
    }
}

/// With ROCM_PATH set, these clangs do not find their bitcode unaided.
#[test]
fn builds_still_find_the_bitcode_that_programs_do_not() {
    for root in ["trixie", "latest"] {
        let sandbox = Sandbox::new();
        sandbox.write("a.hip", HELLO);
        let script = r#"eval "$(rocmenv activate system --arch gfx90a --profile no-ld-library-path)"
            test -z "${HIP_DEVICE_LIB_PATH-}"; "$HIPCXX" -c a.hip; "$HIP_CLANG_PATH/clang++" -Werror -x hip -c a.hip"#;
        sandbox.bash_in(root, 0, script).ok().omits("###");
    }
}

#[test]
fn a_flag_that_is_not_understood_stays_with_a_warning() {
    let mut sandbox = two_stacks();
    let old = sandbox.text("opt/rocm-5.7.1");
    sandbox.var("CXXFLAGS", format!("--novel {old}/x -resource-dir {old}/y -O2"));
    sandbox.var("LDFLAGS", format!("-Wl,-rpath,{old}/lib:/mine"));
    sandbox.under("6.2").has("CXXFLAGS", "--novel opt/rocm-5.7.1/x -O2").has("LDFLAGS", "-Wl,-rpath,/mine");
    sandbox.rocmenv("activate 6.2").ok().says(format!("CXXFLAGS still names another stack in `{old}/x`"));
}

#[test]
fn another_stacks_tools_and_kernels_go_and_the_users_llvm_stays() {
    let mut sandbox = two_stacks();
    let names = ["COMPILER_PATH", "LLVM_PATH", "TRITON_LIBHIP_PATH", "hip_ROOT", "ROCBLAS_TENSILE_LIBPATH"];
    for name in names {
        sandbox.var(name, sandbox.path("opt/rocm-5.7.1/lib"));
    }
    let variables = sandbox.under("6.2");
    for name in names {
        variables.lacks(name);
    }
    sandbox.var("LLVM_PATH", "/sw/llvm-19").under("6.2").has("LLVM_PATH", "/sw/llvm-19");
}

#[test]
fn a_compiler_or_preload_of_another_stack_stays_with_a_warning() {
    for name in ["CXX", "HIPCC", "LD_PRELOAD"] {
        let mut sandbox = two_stacks();
        let script = format!("export {name}=$PWD/opt/rocm-5.7.1/bin/hipcc; rocmenv activate");
        sandbox.var("CC", "gcc").bash(&format!("{script} 6.2")).ok().says(format!("{name} still names another stack"));
        sandbox.bash(&format!("{script} 5.7")).ok().omits("still names");
    }
}

#[test]
fn a_stack_that_is_not_in_the_container_leaves_nothing() {
    let mut sandbox = two_stacks();
    sandbox
        .var("ROCM_PATH", "/host/spack/hip-abc")
        .var("ROCM_VERSION", "5.4.3")
        .var("CRAY_ROCM_DIR", "/host/spack/hip-abc");
    sandbox
        .var("CPATH", "/host/spack/hsa-def/include:/mine")
        .var("ROCM_TARGET_LST", "/tree/file-0123456789abcdef/target.lst");
    sandbox.var("HIPCC_LINK_FLAGS_APPEND", "--gcc-install-dir=/cray/lib/gcc/x86_64-suse-linux/13 -g");
    let variables = sandbox.var("PE_PKGCONFIG_LIBS", "rocm-5.4.3:mpich").under("6.2");
    variables.has("PE_PKGCONFIG_LIBS", "mpich").lacks("ROCM_VERSION").lacks("CRAY_ROCM_DIR").lacks("ROCM_TARGET_LST");
    variables.has("CPATH", "/mine").has("HIPCC_LINK_FLAGS_APPEND", "-g");
}

#[test]
fn replacing_nvidia_is_said() {
    let mut sandbox = two_stacks();
    sandbox.var("HIP_PLATFORM", "amd").rocmenv("activate").ok().says_nothing();
    sandbox.var("HIP_PLATFORM", "nvidia").rocmenv("activate").ok().says("HIP_PLATFORM was nvidia");
}

#[test]
fn exec_says_when_it_leaves_the_active_stack() {
    let sandbox = two_stacks();
    let after = |stack: &str, words: &str| {
        sandbox.bash(&format!("eval \"$(rocmenv activate {stack})\"; rocmenv exec {words} -- true")).ok()
    };
    after("5.7", "").says("uses ROCm 5.7.1").says("gets ROCm 6.2.4").says("`current`");
    after("5.7", "6.2").says_nothing();
    after("6.2", "").says_nothing();
}

#[test]
fn current_is_the_active_stack_with_its_options() {
    let sandbox = two_stacks();
    sandbox.rocmenv("exec current -- true").exits(1).says("none is active");
    sandbox.write("profiles/mine.toml", "[[rule]]\nvariables = ['MINE']\nset = '{version}'\nreason = 'mine'");
    let activate = "eval \"$(rocmenv activate 5.7 --arch gfx90a --profile mine)\"; unset MINE HCC_AMDGPU_TARGET";
    let under =
        |words: &str| sandbox.bash(&format!("{activate}; rocmenv exec {words} -- printenv MINE HCC_AMDGPU_TARGET"));
    assert_eq!(under("current").ok().stdout, "5.7.1\ngfx90a\n");
    assert_eq!(under("current --arch gfx942").ok().stdout, "5.7.1\ngfx942\n");
    sandbox.bash(&format!("{activate}; rocmenv show current")).ok().prints("5.7.1").prints("MINE");
    sandbox.settings("[aliases]\ncurrent = '6.2'");
    sandbox.bash(&format!("{activate}; rocmenv exec current -- printenv ROCM_PATH")).ok().prints("6.2.4");
}

#[test]
fn current_warns_once_a_venv_has_taken_the_stack_off_path() {
    let sandbox = two_stacks();
    let python = lab::tool("python3");
    let enter = format!("{} -m venv --without-pip venv; . venv/bin/activate", python.display());
    let activate = "eval \"$(rocmenv activate 6.2)\"";
    let run = sandbox.bash(&format!("{enter}; {activate}; deactivate; rocmenv current")).ok();
    let run = run.says("PATH lost what the activation gave").says("eval \"$(rocmenv activate current)\"");
    assert_eq!(run.stdout, "6.2.4\n");
    let mended = "deactivate; eval \"$(rocmenv activate current)\"; rocmenv current; command -v hipcc";
    sandbox.bash(&format!("{enter}; {activate}; {mended}")).ok().says_nothing().prints("rocm-6.2.4/bin/hipcc");
    sandbox.bash(&format!("{activate}; {enter}; deactivate; rocmenv current")).ok().says_nothing();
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
