//! Broken stacks and shells. Each must fail, and name its cause.

use super::*;

fn system(sandbox: &Sandbox) -> Run {
    sandbox.rocmenv("selftest system --json")
}

/// Has hipcc's program changed after the build. `edit` is Python that changes the bytes `b`.
fn tamper(sandbox: &Sandbox, edit: &str) {
    let script = format!("b = bytearray(open('selftest', 'rb').read())\n{edit}\nopen('selftest', 'wb').write(b)");
    wrap_hipcc(sandbox, &format!("/usr/bin/hipcc \"$@\"\npython3 {}", sandbox.write("tamper.py", script).display()));
}

const MULTIPLIER_AT: &str = "at = b.index((0x6d2b79f5).to_bytes(4, 'little'))";

#[test]
fn one_flipped_bit() {
    let sandbox = sandbox();
    tamper(&sandbox, &format!("{MULTIPLIER_AT}; b[at] ^= 2"));
    assert_fails(&system(&sandbox), "run", "the kernel computed wrong values on device 0");
}

#[test]
fn an_instruction_that_the_emulator_lacks_is_no_failure() {
    let sandbox = sandbox();
    // v_screen_partition_4se_b32 v0, v1, twice, in place of the instruction and its constant.
    tamper(&sandbox, &format!("{MULTIPLIER_AT}; b[at - 4:at + 4] = bytes.fromhex('016f007e') * 2"));
    let run = system(&sandbox).exits(77);
    assert_stage(&run, "run", "skipped", "the emulator cannot run this program");
}

#[test]
fn code_that_traps() {
    let sandbox = sandbox();
    tamper(&sandbox, &format!("{MULTIPLIER_AT}; b[at - 4:at + 4] = bytes.fromhex('020092bf') * 2"));
    assert_fails(&system(&sandbox), "run", "the emulated GPU faulted");
}

#[test]
fn a_binary_for_the_wrong_target() {
    let sandbox = sandbox();
    wrap_hipcc(&sandbox, r#"exec /usr/bin/hipcc "${@/gfx90a/gfx906}""#);
    let run = system(&sandbox);
    assert_fails(&run, "targets", "built for gfx90a, but holds code for gfx906");
    assert_stage(&run, "run", "skipped", "already known to be wrong");

    wrap_hipcc(&sandbox, r#"/usr/bin/hipcc "${@/gfx90a/gfx906}"; sed -i s/amdhsa--gfx906/amdhsa--gfx90a/ selftest"#);
    assert_fails(&system(&sandbox), "targets", "the code labelled gfx90a is not for that GPU");
}

#[test]
fn a_comgr_that_cannot_load() {
    let (sandbox, clone) = with_clone();
    let comgr = clone.join("lib/libamd_comgr.so.2");
    let rename = |from: &'static [u8], to: &'static [u8]| {
        replace(&comgr, |mut bytes| {
            let at = memchr::memmem::find(&bytes, from).unwrap();
            bytes[at..at + to.len()].copy_from_slice(to);
            bytes
        });
    };
    // Only running shows a missing symbol.
    rename(b"\0amd_comgr_get_version\0", b"\0amd_comgr_got_version\0");
    assert_fails(&sandbox.rocmenv("selftest 5.2.3 --json"), "run", "comgr");

    rename(b"libstdc++.so.6\0", b"libstdc++.so.0\0");
    assert_fails(&sandbox.rocmenv("selftest 5.2.3 --json"), "files", "libamd_comgr.so.2, is not found");
}

#[test]
fn a_runtime_that_crashes_as_it_starts() {
    let (sandbox, _) = with_clone();
    lab::tool("gcc");
    sandbox.write("crash.c", "#include <signal.h>\n__attribute__((constructor)) void crash(void) { raise(SIGSEGV); }");
    let build = r#"comgr=$(realpath "$CLONE/lib/libamd_comgr.so.2"); rm "$comgr"
        gcc -shared -fPIC -Wl,-soname,libamd_comgr.so.2 crash.c -o "$comgr""#;
    sandbox.bash(build).ok();
    let run = sandbox.rocmenv("selftest 5.2.3 --json");
    assert_fails(&run, "run", "the HIP runtime crashed as it started: its comgr");
    assert_fails(&run, "run", "selftest was killed by SIGSEGV");
    assert!(stage(&run, "run")["output"].as_str().unwrap().contains("Loading COMGR library"), "{run}");
}

#[test]
fn condas_libraries_under_another_stack() {
    let sandbox = sandbox();
    let conda = lab::part("conda-6.3.3");
    let mixed =
        format!("eval \"$(rocmenv activate 5.2.3)\"; export LD_LIBRARY_PATH={}/lib:$LD_LIBRARY_PATH", conda.display());
    let run = sandbox.bash(&format!("{mixed}; rocmenv selftest --json"));
    assert_fails(&run, "files", "which is no part of ROCm 5.2.3");
    assert_finds(&run, "mixed-stacks", "conda-6.3.3/lib/libhsa-runtime64.so");
}

#[test]
fn the_systems_files_under_a_stack_elsewhere() {
    let sandbox = sandbox();
    let script = "eval \"$(rocmenv activate 5.2.3)\"
        unset LD_LIBRARY_PATH LIBRARY_PATH CCC_OVERRIDE_OPTIONS CPLUS_INCLUDE_PATH HIP_LIB_PATH
        export PATH=/usr/bin:$PATH HIP_PATH=/usr HIP_CLANG_PATH=/usr/bin
        mkdir include; cp -r /usr/include/hip include; export CPATH=$PWD/include
        export DEVICE_LIB_PATH=$(echo /usr/lib/*/amdgcn/bitcode); rocmenv selftest --json";
    let run = sandbox.bash(script).exits(1);
    assert_eq!(result(&run)["stack"], "5.2.3", "{run}");
    for message in [
        "hipcc on PATH is /usr/bin/hipcc",
        "took clang from /usr/lib/llvm",
        &format!("took HIP's headers from {}/", sandbox.text("include/hip")),
        "took the device bitcode from /usr/lib/",
        "libamdhip64.so.5 is loaded from /usr/lib/",
    ] {
        assert_finds(&run, "mixed-stacks", message);
    }
}

#[test]
fn another_stacks_tools_and_headers() {
    let (mut sandbox, clone) = with_clone_of("hybrid/rocm-6.3.3");
    let other = lab::part("opt/rocm-5.2.3");
    sandbox.var("OTHER", &other).var("ROCMENV_PATH", std::env::join_paths([&clone, &other]).unwrap());
    // clang's own wrapper is the first to include that header, so `-H` does not show it.
    let script = r#"eval "$(rocmenv activate 6.3.3)"
        ln -sf $OTHER/include/hip/hip_version.h $CLONE/include/hip/
        mkdir tools; ln -s $OTHER/llvm/bin/clang-offload-bundler tools
        COMPILER_PATH=$PWD/tools rocmenv selftest --json"#;
    let run = sandbox.bash(script).exits(1).omits("-x none");
    let other = other.display();
    assert_finds(&run, "mixed-stacks", &format!("took clang-offload-bundler from {other}/llvm/bin/"));
    assert_finds(&run, "mixed-stacks", &format!("took HIP's headers from {other}/include/hip/hip_version.h"));
    run.prints("/tools off COMPILER_PATH");
}

#[test]
fn a_stack_that_lost_hsa_and_comgr_does_not_pass_on_the_systems() {
    let (sandbox, _) = with_clone();
    sandbox.bash("rm $CLONE/lib/libhsa-runtime64.so* $CLONE/lib/libamd_comgr.so*").ok();
    assert_fails(&sandbox.rocmenv("selftest 5.2.3 --json"), "environment", "libhsa-runtime64.so.1 is missing");
}

#[test]
fn a_tool_that_clang_cannot_find_is_named() {
    let mut sandbox = Sandbox::with_real_stacks(&["hybrid"]);
    sandbox.link("bin/llvm-objcopy", lab::tool("llvm-objcopy-15"));
    sandbox.var("PATH", sandbox.path("bin"));
    assert_fails(&sandbox.rocmenv("selftest 6.3.3 --arch gfx90a --json"), "compile", "clang needs ld for this build");
}

#[test]
fn a_space_in_the_stacks_path_is_named() {
    let (sandbox, _) = with_clone();
    let run = sandbox.bash("mv opt 'my sw'; rocmenv selftest './my sw/rocm-5.2.3' --json").omits("host-cxx");
    assert_fails(&run, "compile", "my sw/rocm-5.2.3, has a space");
}

#[test]
fn bitcode_that_is_spoilt_within() {
    let (sandbox, clone) = with_clone();
    replace(&clone.join("amdgcn/bitcode/ocml.bc"), |mut bytes| {
        bytes[48..4000].fill(0xff);
        bytes
    });
    let run = sandbox.rocmenv("selftest 5.2.3 --json");
    assert_fails(&run, "compile", "bitcode/ocml.bc");
    assert_eq!(
        stage(&run, "compile")["command"],
        format!("{}/bin/hipcc --offload-arch=gfx90a -O2 selftest.hip -o selftest", clone.display())
    );
}

#[test]
fn a_broken_linker() {
    let (sandbox, clone) = with_clone();
    fs::remove_file(clone.join("llvm/bin/lld")).unwrap();
    sandbox.script(clone.join("llvm/bin/lld"), "#!/bin/sh\nprintf 'lld: error: out of \\033[2Jorder\\n' >&2; exit 1");
    let run =
        sandbox.rocmenv("selftest 5.2.3").exits(1).prints("failed at compile: hipcc exited with 1: lld: error: out of");
    run.prints("/bin/hipcc --offload-arch=gfx90a").prints("| lld: error: out of \\u{1b}[2Jorder").omits("-cc1");
    assert_nothing_is_left(&sandbox);
}

#[test]
fn a_compiler_that_builds_nothing_or_hides_its_inputs() {
    let sandbox = sandbox();
    wrap_hipcc(&sandbox, "true");
    assert_fails(&system(&sandbox), "compile", "wrote no program");
    wrap_hipcc(&sandbox, "test -e $3; cp /bin/true selftest");
    let run = system(&sandbox);
    assert_fails(&run, "files", "did not say where it took clang");
    assert_fails(&run, "targets", "holds code for no GPU");
}

#[test]
fn headers_older_than_the_runtime_fail_and_newer_ones_warn() {
    let (sandbox, clone) = with_clone();
    let after = |from: &str, to: &str| {
        replace(&clone.join("include/hip/hip_version.h"), |bytes| {
            String::from_utf8(bytes).unwrap().replace(from, to).into()
        });
        sandbox.rocmenv("selftest 5.2.3 --json")
    };
    assert_fails(&after("MINOR 2", "MINOR 1"), "run", "headers say HIP 5.1, but the runtime says 5.2");
    assert_finds(&after("MINOR 1", "MINOR 3").ok(), "mixed-stacks", "headers say HIP 5.3, but the runtime says 5.2");
}

#[test]
fn a_work_directory_that_is_missing() {
    let mut sandbox = Sandbox::new();
    sandbox.stack("6.2.0");
    assert_not_set_up(&sandbox.rocmenv("selftest --json --work-dir gone"), "gone (from --work-dir): it does not exist");
    sandbox.var("TMPDIR", "/no/such");
    assert_finds(&sandbox.rocmenv("selftest --json").exits(77), "tmpdir", "/no/such");
    sandbox.settings("[selftest]\nwork_dir = '~/scratch'");
    assert_not_set_up(&sandbox.rocmenv("selftest --json"), "home/scratch (from the settings)");
}

#[test]
fn a_work_directory_that_is_noexec() {
    lab::as_root();
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.0");
    let run = sandbox.bash("unshare -m sh -c 'mount -t tmpfs -o noexec none tmp && rocmenv selftest --json'");
    assert_not_set_up(&run, "(from TMPDIR): it is mounted noexec");
}
