//! What kernels compute: at the edges of each format, and with the matrix instructions.

use super::*;

fn prints(root: Option<&str>, target: &str, build: &str, text: &str) {
    let script = format!(
        "rocmenv exec system -- hipcc -std=c++17 -O2 --offload-arch={target} {build}
        rocmenv exec system --emulate={target} -- ./a.out"
    );
    with_programs(root, &script).ok().prints(text);
}

#[test]
fn ieee_operations_are_exact_at_the_edges() {
    prints(Some("latest"), "gfx942", "-ffp-contract=off edges.hip", "device and host agree");
}

#[test]
fn blocks_know_their_compute_unit() {
    prints(None, "gfx90a", "units.hip", "each unit held one block at a time");
}
