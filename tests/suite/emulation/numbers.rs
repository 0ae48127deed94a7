//! What kernels compute: at the edges of each format, and with the matrix instructions.

use super::*;
use crate::support::lab;

fn prints(root: Option<&str>, target: &str, build: &str, options: &str, text: &str) {
    let script = format!(
        "rocmenv exec system -- hipcc -std=c++17 -O2 --offload-arch={target} {build}
        rocmenv exec system --emulate={target} {options} -- ./a.out"
    );
    with_programs(root, &script).ok().prints(text);
}

#[test]
fn ieee_operations_are_exact_at_the_edges() {
    prints(Some("latest"), "gfx942", "-ffp-contract=off edges.hip", "", "device and host agree");
}

#[test]
fn rocblas_multiplies_in_each_type() {
    // The checks would change the exit status if they found anything.
    for target in ["gfx90a", "gfx942"] {
        prints(Some("latest"), target, "products.hip -lrocblas", "--sanitize", "device and host agree");
    }
}

const OPENBLAS: &str = "OPENBLAS_NUM_THREADS=1 LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu/openblas-pthread";

/// Gives how many cases passed, when all did.
fn passed_cases(target: &str, prepare: &str, program: &str) -> usize {
    lab::long_run_only("it runs thousands of AMD's own cases");
    let script = format!("{prepare}\n{OPENBLAS} rocmenv exec system --emulate={target} -- /usr/libexec/rocm/{program}");
    let run = with_programs(Some("libraries"), &script).ok();
    let count = run.stdout.split_once("[  PASSED  ] ").and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
    count.unwrap_or_else(|| panic!("{run}"))
}

#[test]
fn rocblas_passes_its_own_gemm_tests() {
    let sample = "python3 sample-rocblas-cases.py /usr/share/librocblas5-tests/data/rocblas_gtest.data some.data 50";
    for target in ["gfx90a", "gfx942"] {
        assert!(passed_cases(target, sample, "librocblas5-tests/rocblas-test --data some.data") >= 2000);
    }
}

#[test]
fn blocks_know_their_compute_unit() {
    prints(None, "gfx90a", "units.hip", "", "each unit held one block at a time");
}
