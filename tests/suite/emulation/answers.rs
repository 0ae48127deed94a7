//! Answers that are not ours: the host's, and those of AMD's own tests.

use super::*;
use crate::support::lab;

/// `targets` are for `-O3` and down. Between them, the compilers build each level for each target.
fn agrees_with_the_host(root: Option<&str>, targets: &[&str]) {
    for (level, target) in (0..=3).rev().zip(targets) {
        let script = format!(
            "rocmenv exec system -- hipcc -std=c++17 -O{level} -ffp-contract=off --offload-arch={target} differential.hip
            rocmenv exec system --emulate={target} -- ./a.out {level} 2000"
        );
        with_programs(root, &script).ok().prints("device and host agree");
    }
}

#[test]
fn bookworms_code_agrees_with_the_host() {
    agrees_with_the_host(None, &["gfx90a"; 4]);
}

/// At `-O0`, clang 17 reloads spilled registers before it restores EXEC, so a divergent loop never ends.
#[test]
fn trixies_code_agrees_with_the_host() {
    agrees_with_the_host(Some("trixie"), &["gfx942", "gfx90a", "gfx942"]);
}

#[test]
fn forkys_code_agrees_with_the_host() {
    agrees_with_the_host(Some("forky"), &["gfx90a", "gfx942", "gfx90a", "gfx942"]);
}

#[test]
fn the_latest_code_agrees_with_the_host() {
    agrees_with_the_host(Some("latest"), &["gfx942", "gfx942", "gfx90a", "gfx90a"]);
}

#[test]
fn rocthrust_sorts_scans_and_reduces() {
    lab::long_run_only("rocThrust is slow to compile");
    lab::part("latest/usr/include/thrust");
    let script = "rocmenv exec system -- hipcc -std=c++17 -O2 --offload-arch=gfx942 thrust.hip
        rocmenv exec system --emulate=gfx942 -- ./a.out
        rocmenv exec system --emulate=gfx942 --sanitize -- ./a.out";
    with_programs(Some("latest"), script).ok().prints("sorted, scanned and reduced");
}

fn rocrands_test_passes(generator: &str, target: &str) {
    lab::part("latest/usr/libexec/rocm/librocrand1-tests");
    let program = format!("/usr/libexec/rocm/librocrand1-tests/test_rocrand_kernel_{generator}");
    let run = with_programs(Some("latest"), &format!("rocmenv exec system --emulate={target} -- {program}"));
    run.ok().prints("[  PASSED  ]").omits("SKIPPED");
}

#[test]
fn rocrands_own_tests_pass() {
    rocrands_test_passes("philox4x32_10", "gfx90a");
    rocrands_test_passes("mtgp32", "gfx942");
}

/// The quicker of its programs. `docs/contributing/emulator.md` has the command for the rest.
#[test]
fn more_of_rocrands_tests_pass() {
    lab::long_run_only("it runs large kernels");
    rocrands_test_passes("mtgp32", "gfx90a");
    rocrands_test_passes("philox4x32_10", "gfx942");
    for target in ["gfx90a", "gfx942"] {
        rocrands_test_passes("sobol64", target);
        rocrands_test_passes("threefry4x64_20", target);
    }
}
