//! Files that are whole, but are not the ones that belong in their place.

use super::*;

const BITCODE: &str = "lib/llvm/lib/clang/19/lib/amdgcn/bitcode";

/// A copy of 6.3.3 in which `script` has run, in the folder of the bitcode. `$OLD` is 5.2.3, which is not listed.
fn selftest_after(script: &str) -> Run {
    let (mut sandbox, _) = with_clone_of("hybrid/rocm-6.3.3");
    sandbox.var("OLD", lab::part("opt/rocm-5.2.3"));
    let put = r#"put() { cp -L "$1" new; mv new "$2"; }"#;
    sandbox.bash(&format!("{put}; (cd $CLONE/{BITCODE}; {script}); rocmenv selftest 6.3.3 --json"))
}

#[test]
fn bitcode_in_the_place_of_other_bitcode_is_named_before_anything_is_built() {
    for (script, named) in [
        ("put $OLD/amdgcn/bitcode/ocml.bc ocml.bc", "ocml.bc is another release's: LLVM 15 wrote it"),
        ("put ockl.bc ocml.bc", "ocml.bc holds something other"),
        ("put oclc_finite_only_on.bc oclc_finite_only_off.bc", "_off.bc is the same as oclc_finite_only_on.bc"),
        ("put oclc_unsafe_math_off.bc oclc_finite_only_off.bc", "oclc_finite_only_off.bc holds something other"),
        ("put oclc_isa_version_1030.bc oclc_isa_version_90a.bc", "90a.bc is the same as oclc_isa_version_1030.bc"),
        ("rm $CLONE/include/hip/hip_bf16.h", "hip/hip_bf16.h is missing"),
        ("rm -r ../../../include/cuda_wrappers", "cuda_wrappers/algorithm is missing"),
    ] {
        assert_fails(&selftest_after(script), "environment", named);
    }
}

#[test]
fn files_that_changed_places_are_told_by_their_values() {
    let swap = r#"swap() { mv "$1" x; mv "$2" "$1"; mv x "$2"; }; swap"#;
    let run = selftest_after(&format!("{swap} oclc_isa_version_{{90a,1030}}.bc"));
    assert_fails(&run, "compile", "oclc_isa_version_90a.bc holds the value 10300, where its name says 9010");
    let run = selftest_after(&format!("{swap} oclc_unsafe_math_{{on,off}}.bc"));
    assert_fails(&run, "compile", "oclc_unsafe_math_off.bc holds the value 1");
}

#[test]
fn a_maths_function_that_is_wrong_only_for_a_special_value() {
    let header = "$CLONE/lib/llvm/lib/clang/19/include/__clang_hip_math.h";
    let run =
        selftest_after(&format!("sed -i 's/__ocml_hypot_f32(__x, __y)/__builtin_sqrtf(__x*__x + __y*__y)/' {header}"));
    assert_fails(&run, "run", "hypotf(x, y) is nan, not inf");
    assert_eq!(result(&run)["nodes"][0]["cause"], "wrong-values");
}

#[test]
fn headers_that_only_other_programs_need_are_compiled_too() {
    for (script, named) in [
        ("put $CLONE/include/hip/hip_fp16.h $CLONE/include/hip/hip_bfloat16.h", "hip_bfloat16"),
        ("sed -i '200i <<<<<<<' $CLONE/include/hip/amd_detail/amd_hip_bf16.h", "amd_hip_bf16.h:200"),
        ("put /dev/null ../../../include/__stddef_size_t.h", "__stddef_size_t.h is empty"),
    ] {
        assert_fails(&selftest_after(script), "compile", named);
    }
}

#[test]
fn a_header_that_shuffles_wrongly_gives_wrong_values() {
    let run =
        selftest_after("sed -i 's/self^lane_mask/self|lane_mask/' $CLONE/include/hip/amd_detail/amd_warp_functions.h");
    assert_fails(&run, "run", "__shfl_xor gives");
}

#[test]
fn bitcode_that_is_spoilt_in_a_function_that_the_test_does_not_call() {
    let run =
        selftest_after("put ockl.bc ockl.bc; head -c 600 /dev/zero | dd of=ockl.bc bs=1 seek=120000 conv=notrunc");
    assert_fails(&run, "compile", "ockl.bc is spoilt within");
}

#[test]
fn a_tool_or_a_header_that_is_a_link_into_a_release_that_is_not_listed() {
    let links = "ln -sf $OLD/llvm/bin/clang-offload-bundler $CLONE/lib/llvm/bin
        ln -sf $OLD/include/hip/hip_version.h $CLONE/include/hip";
    let run = selftest_after(links).exits(1);
    assert_finds(&run, "mixed-stacks", "rocm-5.2.3/llvm/bin/clang-offload-bundler, which is no part of ROCm 6.3.3");
    assert_finds(&run, "mixed-stacks", "rocm-5.2.3/include/hip/hip_version.h");
}

#[test]
fn a_library_that_is_another_or_older_or_has_a_hole_is_named() {
    let hsa = "$(realpath $CLONE/lib/libhsa-runtime64.so)";
    let run = selftest_after("ln -sf libhsa-runtime64.so $CLONE/lib/libamdhip64.so");
    assert_fails(&run, "environment", "libamdhip64.so holds something other");
    let run = selftest_after(&format!("put $OLD/lib/libhsa-runtime64.so {hsa}"));
    // As the loader spells it, since the run path is `$ORIGIN/.`.
    assert_fails(&run, "environment", "/lib/./libhsa-runtime64.so");
    let run =
        selftest_after(&format!("put {hsa} {hsa}; dd if=/dev/zero of={hsa} bs=4096 seek=150 count=1 conv=notrunc"));
    assert_fails(&run, "compile", "a page of zeros at byte 614400");
}

#[test]
fn fast_maths_that_a_settings_file_of_clang_imposes_is_told() {
    for flag in ["-ffast-math", "-fgpu-flush-denormals-to-zero"] {
        let run = selftest_after(&format!("echo {flag} >$CLONE/lib/llvm/bin/clang++.cfg"));
        assert_fails(&run, "files", "/clang++.cfg makes every build");
    }
}

#[test]
fn a_failure_that_points_elsewhere_names_the_file_behind_it() {
    let (hip, bin) = ("$CLONE/include/hip", "$CLONE/lib/llvm/bin");
    let older = |name: &str| format!("put $OLD/include/hip/{name} {hip}/{name}");
    let edited = format!("{}; touch -d '1 day' {hip}/hip_runtime_api.h", older("hip_runtime_api.h"));
    for (script, stage, named) in [
        (older("amd_detail/amd_device_functions.h"), "environment", "though amd_device_functions.h includes it"),
        (edited, "compile", "/hip_runtime_api.h, which was written after the files beside it"),
        (format!("echo -fno-such >{bin}/clang++.cfg"), "compile", "/bin/clang++.cfg"),
        ("mv $CLONE/lib/llvm/lib/clang/{19,18}".to_owned(), "compile", "/lib/clang/19/include is missing"),
        ("mkdir bitcode; mv *.bc bitcode".to_owned(), "environment", "/amdgcn/bitcode/ocml.bc is missing"),
        (format!("echo --gcc-install-dir=/gone/12 >{bin}/rocm.cfg"), "environment", "/rocm.cfg names /gone/12"),
        (format!("put /bin/true {bin}/lld"), "targets", "/bin/lld does not answer as lld does"),
        (format!("put {bin}/llvm-objcopy {bin}/clang-offload-bundler"), "targets", "-bundler does not answer as "),
        (
            "put $CLONE/lib/libz.so.1 $CLONE/lib/libdrm.so.2".to_owned(),
            "compile",
            "/libdrm.so.2 calls itself libz.so.1",
        ),
    ] {
        assert_fails(&selftest_after(&script), stage, named);
    }
}

#[test]
fn a_script_whose_first_line_names_no_program_is_damaged() {
    for (edit, named) in [(r"s/$/\r/", r#"/perl\r", and"#), ("1s,.*,#! /gone/perl -w,", r#""/gone/perl", and"#)] {
        let run = with_clone().0.bash(&format!("sed -i '{edit}' $CLONE/bin/hipcc; rocmenv selftest $CLONE --json"));
        assert_fails(&run, "environment", named);
    }
}

#[test]
fn a_crash_names_the_library_in_which_it_came() {
    // Fills a function with instructions that no processor has.
    let spoil = r#"spoil() {
        file=$(realpath $CLONE/lib/$1); put $file $file
        at=$(nm -D --defined-only $file | awk -v name="^$2(@|$)" '$3 ~ name {print $1}')
        printf '\377\377\377\377%.0s' 1 2 | dd of=$file bs=1 seek=$((0x$at)) conv=notrunc; }; spoil"#;
    let parser = "_ZN5clang8ParseASTERNS_4SemaEbb";
    for (library, function, stage, named) in [
        ("libamdhip64.so", "hipMalloc", "run", "it crashed in .*/libamdhip64.so"),
        ("libhsa-runtime64.so", "hsa_init", "run", "it crashed in .*/libhsa-runtime64.so"),
        ("llvm/lib/libclang-cpp.so.19.1", parser, "compile", "it crashed in .*libclang-cpp.so"),
        (
            "llvm/lib/libLLVM.so.19.1",
            "_ZN4llvm2cl6Option9setArgStrENS_9StringRefE",
            "compile",
            "; /.*/libLLVM.so.19.1 crashes any",
        ),
    ] {
        let run = selftest_after(&format!("{spoil} {library} {function}"));
        for part in named.split(".*") {
            assert_fails(&run, stage, part);
        }
    }
}

#[test]
fn a_script_of_hipcc_that_was_edited_is_named() {
    for (file, edit, stage, named) in [
        ("hipcc.pl", r#"s/^my $CMD="$HIPCC";/my $CMD="$HIPCC -ffast-math";/"#, "files", "/hipcc.pl makes every build"),
        ("hipcc.pl", r#"s/^my $CMD="$HIPCC";/my $CMD="$HIPCC -fno-such";/"#, "compile", "-fno-such stands in /"),
        (
            "hipvars.pm",
            r#"$i $HIP_CLANG_PATH="/usr/lib/llvm-15/bin";"#,
            "files",
            "/hipvars.pm names /usr/lib/llvm-15/bin",
        ),
    ] {
        let run = with_clone().0.bash(&format!("sed -i '{edit}' $CLONE/bin/{file}; rocmenv selftest $CLONE --json"));
        assert_fails(&run, stage, named);
    }
}

#[test]
fn damage_that_spares_the_tests_own_kernels() {
    let (hip, lib) = ("$CLONE/include/hip", "$CLONE/lib");
    for (script, stage, named) in [
        ("sed -i s/__ocml_cbrt_f32/__ocml_cbrt_f33/ ocml.bc".to_owned(), "compile", "/ocml.bc lacks __ocml_cbrt_f32"),
        (
            format!("sed -i s/3.141592654F/3.341592654F/ {hip}/*/*_constants.h"),
            "compile",
            "constants.h has a wrong HIP_PI",
        ),
        (
            format!("sed -i 's/^ *size_t totalGlobalMem;/size_t a; &/' {hip}/hip_runtime_api.h"),
            "run",
            "_api.h does not fit",
        ),
        (
            format!("llvm-objcopy-15 --strip-sections {lib}/libamdhip64.so new; mv new {lib}/libamdhip64.so.6.*"),
            "environment",
            "is stripped of its",
        ),
        (
            format!(r"cd {lib}/llvm/bin; put lld lld; printf '\25' | dd of=lld bs=1 seek=18 conv=notrunc"),
            "environment",
            "/lld is built for another",
        ),
    ] {
        assert_fails(&selftest_after(&script), stage, named);
    }
}

#[test]
fn what_was_added_to_a_stack_or_cleaned_away_is_named() {
    let rpath = "cp -L lib/libamdhip64.so a; patchelf --force-rpath --set-rpath /usr/lib/x86_64-linux-gnu a";
    for (script, stage, named) in [
        ("find . -name '*.a' -delete", "compile", "/libclang_rt.builtins"),
        ("ln -s ../llvm/bin/clang bin", "compile", "/bin/clang makes hipcc look for clang there"),
        ("sed -i 's/^use Cwd;/use Gone;/' bin/hipvars.pm", "compile", "/bin/hipvars.pm line"),
        (
            "sed -i 's/exit($CMD_EXIT_CODE)/exit(0)/' bin/hipcc.pl",
            "compile",
            "/bin/hipcc exits with 0 when a build fails",
        ),
        (&format!("{rpath}; mv a lib/libamdhip64.so.5.*"), "files", "in the RPATH of /"),
    ] {
        let run = with_clone().0.bash(&format!("(cd $CLONE; {script}); rocmenv selftest $CLONE --json"));
        assert_fails(&run, stage, named);
        assert!(!result(&run)["findings"].to_string().contains("rocmenv activate"), "{run}");
    }
}

#[test]
fn a_library_that_hangs_as_it_loads_is_named() {
    let script = "echo '__attribute__((constructor)) void stay(void) { for (;;) pause(); }' |
            gcc -w -shared -fPIC -xc - -o hang.so
        cp -L $CLONE/lib/libhsa-runtime64.so new; patchelf --add-needed $CLONE/lib/hang.so new
        mv hang.so $CLONE/lib; mv new $CLONE/lib/libhsa-runtime64.so.1.*
        rocmenv selftest $CLONE --json --timeout 20";
    lab::long_run_only("it waits for a timeout");
    assert_fails(&with_clone().0.bash(script), "run", "/lib/hang.so holds up any program that loads it");
}

#[test]
fn a_stray_piece_of_an_older_glibc_is_to_be_removed() {
    let old = lab::part("glibc-2.28/lib64/libm.so.6");
    selftest_after(&format!("cp -L {} $CLONE/lib", old.display())).exits(1).prints("/lib/libm.so.6: only the system's");
}
