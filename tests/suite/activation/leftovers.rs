//! All that leads into another stack goes or is redirected, and nothing else does.

use super::two_stacks;
use crate::support::dialect::snapshot;

#[test]
fn a_flag_with_no_counterpart_stays_with_a_warning() {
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
fn a_stack_that_is_not_in_the_container_leaves_nothing() {
    let mut sandbox = two_stacks();
    sandbox
        .var("ROCM_PATH", "/host/spack/hip-abc")
        .var("ROCM_VERSION", "5.4.3")
        .var("CRAY_ROCM_DIR", "/host/spack/hip-abc");
    sandbox
        .var("CPATH", "/host/spack/hip-abc/include:/mine")
        .var("ROCM_TARGET_LST", "/tree/file-0123456789abcdef/target.lst");
    sandbox.var("HIPCC_LINK_FLAGS_APPEND", "--gcc-install-dir=/cray/lib/gcc/x86_64-suse-linux/13 -g");
    let variables = sandbox.var("PE_PKGCONFIG_LIBS", "rocm-5.4.3:mpich").under("6.2");
    variables.has("PE_PKGCONFIG_LIBS", "mpich").lacks("ROCM_VERSION").lacks("CRAY_ROCM_DIR").lacks("ROCM_TARGET_LST");
    variables.has("CPATH", "/mine").has("HIPCC_LINK_FLAGS_APPEND", "-g");
}

#[test]
fn compilers_flags_and_search_paths_follow_a_switch_and_come_back() {
    let mut sandbox = two_stacks();
    sandbox.tree("opt/rocm-5.7.1", &["bin/hipfc", "llvm/bin/clang++"]);
    sandbox.link("links/bin/clang++", sandbox.path("opt/rocm-5.7.1/llvm/bin/clang++"));
    let (old, links) = (sandbox.text("opt/rocm-5.7.1"), sandbox.text("links"));
    let cases = [
        ("CXX", format!("ccache {old}/bin/hipcc -I{old}/include -O2"), Some("ccache opt/rocm-6.2.4/bin/hipcc -O2")),
        ("OMPI_CXX", format!("{old}/llvm/bin/clang++"), Some("opt/rocm-6.2.4/lib/llvm/bin/clang++")),
        ("MPICH_CXX", format!("{links}/bin/clang++"), Some("opt/rocm-6.2.4/lib/llvm/bin/clang++")),
        ("FC", format!("{old}/bin/hipfc"), None),
        ("CC", "/usr/bin/gcc  -m64".to_owned(), Some("/usr/bin/gcc  -m64")),
        ("FFLAGS", format!("-O2 -I{old}/include"), Some("-O2")),
        ("LIBS", format!("{old}/lib/libamdhip64.so -lm"), Some("opt/rocm-6.2.4/lib/libamdhip64.so -lm")),
        ("CPPFLAGS", format!("-DROCM={old}"), Some("-DROCM=opt/rocm-6.2.4")),
        (
            "OMPI_CXXFLAGS",
            format!("-include {old}/include/hip/hip_runtime.h"),
            Some("-include opt/rocm-6.2.4/include/hip/hip_runtime.h"),
        ),
        ("PYTHONPATH", format!("{old}/lib:/mine"), Some("/mine")),
        ("CMAKE_MODULE_PATH", format!("{old}/lib/cmake/hip"), None),
    ];
    for (name, before, _) in &cases {
        sandbox.var(name, before);
    }
    let variables = sandbox.under("6.2");
    for (name, _, after) in cases {
        assert_eq!(variables.get(name).as_deref(), after, "{name}");
    }
    let run = sandbox.rocmenv("activate 6.2").ok().says("CXX was ccache").says("is now unset").says("LIBS had");
    run.omits("warning").omits(": CC was");
    sandbox.rocmenv("activate 5.7").ok().says_nothing();
    let after = |script: &str| snapshot(&sandbox.bash(&format!("{script}; env -0")).ok().raw_stdout);
    assert_eq!(after("eval \"$(rocmenv activate 6.2)\"; eval \"$(rocmenv deactivate)\""), after("true"));
}

#[test]
fn the_distributions_hipcc_is_another_stacks_and_the_users_wrapper_is_not() {
    let mut sandbox = crate::support::Sandbox::with_real_stacks(&["opt"]);
    let own = crate::support::lab::part("opt/rocm-5.2.3/bin/hipcc");
    sandbox.var("CXX", "/usr/bin/hipcc").under("5.2.3").has("CXX", own.to_str().unwrap());
    sandbox.var("CXX", own).under("system").has("CXX", "/usr/bin/hipcc");
    sandbox.var("HIPFLAGS", "--rocm-path=/usr").rocmenv("activate 5.2.3").ok().says("HIPFLAGS had `--rocm-path=/usr`");
    let wrapper = sandbox.script("home/bin/hipcc", "#!/bin/sh");
    sandbox.var("CXX", wrapper).under("5.2.3").has("CXX", "home/bin/hipcc");
}

#[test]
fn only_another_stacks_libraries_leave_ld_preload() {
    let sandbox = two_stacks();
    let old = sandbox.text("opt/rocm-5.7.1/lib/libtool.so");
    for (before, after) in [
        (format!("{old}:libm.so.6"), "libm.so.6"),
        (format!("{old} libm.so.6"), "libm.so.6"),
        (format!("libm.so.6 {old}:libdl.so.2"), "libm.so.6 libdl.so.2"),
        (old.clone(), "unset"),
    ] {
        let run =
            sandbox.bash(&format!("LD_PRELOAD='{before}' rocmenv exec 6.2 -- sh -c 'echo ${{LD_PRELOAD-unset}}'"));
        assert_eq!(run.ok().stdout.trim(), after);
    }
}

#[test]
fn an_entry_stays_although_its_folder_is_missing_or_looks_like_ours() {
    let mut sandbox = two_stacks();
    sandbox.folder("clang-0123456789abcdef/bin");
    let own = ["inst/lib", "build/rocm-6.2/lib", "clang-0123456789abcdef/bin"];
    let removed = ["inst/rocm/lib", "opt/rocm-5.0.0/lib", "home/.local/share/rocmenv/clang-0123456789abcdef/bin"];
    let all = Vec::from_iter(own.iter().chain(&removed).map(|entry| sandbox.text(entry)));
    sandbox.var("ROCM_PATH", sandbox.path("inst/rocm")).var("LD_RUN_PATH", all.join(":"));
    sandbox.var("LDFLAGS", format!("-Wl,-rpath,{}", all.join(":")));
    sandbox.under("6.2").has("LD_RUN_PATH", &own.join(":")).has("LDFLAGS", &format!("-Wl,-rpath,{}", own.join(":")));
}

#[test]
fn other_software_that_goes_with_a_stack_is_named() {
    let mut sandbox = two_stacks();
    sandbox.var("PATH", format!("{}:/usr/bin", sandbox.text("opt/rocm-5.7.1/bin")));
    sandbox.rocmenv("activate 6.2").ok().says_nothing();
    sandbox.tree("opt/rocm-5.7.1", &["bin/mpirun", "bin/cmake"]);
    sandbox.rocmenv("activate 6.2").ok().says(sandbox.text("opt/rocm-5.7.1/bin")).says("also cmake and mpirun");
}

#[test]
fn cmakes_lists_and_what_describes_the_old_stack_follow_a_switch() {
    let mut sandbox = two_stacks();
    let (old, new) = (sandbox.text("opt/rocm-5.7.1"), "opt/rocm-6.2.4");
    sandbox.var("CMAKE_ARGS", format!("-DA={old};/mine -DB=/mine;{old}"));
    sandbox.var("ROCM_PATH", &old).var("CRAY_ROCM_DIR", &old).var("ROCM_VERSION", "5.7.1");
    sandbox.var("PE_PKGCONFIG_LIBS", "rocm-5.7.1:mpich");
    let variables = sandbox.under("6.2");
    variables.has("CMAKE_ARGS", &format!("-DA={new};/mine -DB=/mine;{new}")).has("ROCM_VERSION", "6.2.4");
    variables.has("CRAY_ROCM_DIR", new).has("PE_PKGCONFIG_LIBS", "rocm-6.2.4:mpich");
    sandbox.under("5.7").has("PE_PKGCONFIG_LIBS", "rocm-5.7.1:mpich").has("CRAY_ROCM_DIR", "opt/rocm-5.7.1");
}
