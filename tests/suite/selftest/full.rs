//! The stages of `--full`.

use super::*;

const STAGES: [&str; 6] = ["hiprtc", "cmake-package", "cmake-language", "roctx", "opencl", "libraries"];

#[test]
fn every_stage_passes_on_a_recent_stack_beside_the_systems() {
    let stack = lab::forky_opt();
    let script = format!("rocmenv selftest {} --full --arch gfx90a --json", stack.display());
    let run = Sandbox::new().bash_in("forky", NOBODY, &script);
    let run = run.ok().says(&EMULATED["passed ".len()..]);
    STAGES.into_iter().for_each(|name| assert_stage(&run, name, "passed", ""));
    assert_stage(&run, "printf", "passed", "a kernel printed on an emulated gfx90a");
    assert_stage(&run, "rocblas", "skipped", "the stack has no rocBLAS");
}

/// `change` may alter rocBLAS's folder of kernels, for this run alone. CMake is hidden, to save time.
fn with_rocblas(change: &str, options: &str) -> Run {
    let script = format!(
        "rm /usr/bin/cmake; cd /usr/lib/*/rocblas/*/library; {change}; cd /tmp
        rocmenv selftest system --full --json {options}"
    );
    Sandbox::new().bash_in("latest", 0, &script)
}

#[test]
fn rocblas_multiplies_on_the_gpus_that_it_was_built_for() {
    let run = with_rocblas("rm *gfx90a*", "");
    assert_stage(&run, "rocblas", "passed", "sgemm and dgemm were right on an emulated gfx942");
}

#[test]
fn rocblas_fails_without_kernels_for_the_sites_gpu() {
    assert_fails(&with_rocblas("rm *gfx90a*", "--arch gfx90a"), "rocblas", "gfx90a");
}

#[test]
fn a_wrong_product_fails() {
    lab::long_run_only("it runs every stage once more");
    let spoilt = r#"mkdir /tmp/bin; PATH=/tmp/bin:$PATH
        printf '#!/bin/sh\nsed -i "s/K, &alpha/K - 1, \\&alpha/" rocblas.hip; exec /usr/bin/hipcc "$@"\n' >/tmp/bin/hipcc
        chmod +x /tmp/bin/hipcc"#;
    assert_fails(&with_rocblas(spoilt, "--arch gfx90a"), "rocblas", "of 3150 wrong, on an emulated gfx90a");
}

#[test]
fn a_kernel_that_prints_the_wrong_thing_fails() {
    let (sandbox, _) = with_clone();
    sandbox.bash("rm -r $CLONE/lib/cmake").ok();
    let wrong = r#"[[ $* != *printf.hip* ]] || sed -i 's/0, 42, /0, 41, /' printf.hip; exec "$CLONE/bin/hipcc" "$@""#;
    wrap_hipcc(&sandbox, wrong);
    let run = sandbox.bash(r#"eval "$(rocmenv activate 5.2.3)"; PATH=$PWD/bin:$PATH rocmenv selftest --full --json"#);
    assert_fails(&run, "printf", "did not print `thread 0: 42 0.5 printed`");
}

#[test]
fn every_stage_can_fail() {
    let stack = lab::forky_opt();
    // The root's changes are private to this run.
    let script = format!(
        "cd {}
        echo 'int broken(); int main() {{ return broken(); }}' >/tmp/driver.c
        echo 'int broken() {{ return 0; }}' | llvm/bin/clang -x c - -shared -o /tmp/libgone.so
        llvm/bin/clang /tmp/driver.c -L/tmp -lgone -o bin/MIOpenDriver
        echo 'int roctxRangePushA() {{ return -1; }} int roctxRangePop() {{ return -1; }}' |
          llvm/bin/clang -x c - -shared -o lib/librocprofiler-sdk-roctx.so
        cp /tmp/libgone.so lib/libamdocl64.so
        printf '#ifdef __HIPCC_RTC__\\n#error spoilt\\n#endif\\n' >>include/hip/hip_version.h
        for package in hip hip-lang; do echo 'message(FATAL_ERROR spoilt)' >lib/cmake/$package/$package-config.cmake; done
        rocmenv selftest $PWD --full --arch gfx90a --device none --json",
        stack.display()
    );
    let run = Sandbox::new().bash_in("forky", 0, &script);
    let causes = [
        "spoilt",
        "cmake exited",
        "cmake exited",
        "roctx returned -1",
        "AMD's is not among",
        "bin/MIOpenDriver, is not found",
    ];
    STAGES.into_iter().zip(causes).for_each(|(name, cause)| assert_fails(&run, name, cause));
}

#[test]
fn what_a_stack_lacks_is_skipped_with_the_reason() {
    let (sandbox, _) = with_clone();
    sandbox.bash("rm -r $CLONE/lib/cmake").ok();
    let run = sandbox.rocmenv("selftest 5.2.3 --full --json").ok();
    assert_stage(&run, "hiprtc", "passed", "rocm-5.2.3/include");
    for (name, part) in STAGES[1..].iter().zip(["hip-config.cmake", "hip-lang-config.cmake", "roctx", "OpenCL"]) {
        assert_stage(&run, name, "skipped", &format!("the stack has no {part}"));
    }
}
