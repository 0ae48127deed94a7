//! `container` and `limit`, where what is read from the system matters.

use super::{MI210, stacks, with_gpus};
use crate::doctor::Machine;
use crate::doctor::nodes::node;

#[test]
fn a_user_namespace_hides_the_devices_group() {
    // Inside the namespace, root's settings look like a stranger's, so their folder must not be open to all.
    let machine = node(stacks(&["6.2.4"]), &[MI210], "chgrp audio kfd; chmod 660 kfd; chmod 755 ../..");
    let inside = "use 6.2; rocmenv() { unshare --map-root-user rocmenv \"$@\"; }";
    let diagnosis = machine.doctor(inside, "").only("error container", &["/dev/kfd", "unmapped"]);
    assert!(!diagnosis.run.stdout.contains("65534"), "{}", diagnosis.run);
    diagnosis.advises("keep-groups");
    node(stacks(&["6.2.4"]), &[MI210], "chmod 755 ../..").doctor(inside, "").finds_nothing();
}

#[test]
fn a_hosts_variable_in_an_image_calls_for_a_clean_environment() {
    let machine = stacks(&["6.2.4"]);
    let inside = "use 6.2; export APPTAINER_CONTAINER=/images/a.sif";
    machine.doctor(inside, "").finds_nothing();
    let leaked = machine.doctor(&format!("{inside} HIP_PATH=/sw/rocm-5.7.1"), "");
    leaked.names(&["HIP_PATH came into the container", "/sw/rocm-5.7.1"]).advises("--cleanenv");
    machine.doctor("use 6.2; export HIP_PATH=/sw/rocm-5.7.1", "").are(&["error stale-variable"]);
}

#[test]
fn a_hosts_stack_that_is_mounted_into_an_image_with_its_own_is_named() {
    let machine = Machine::real(&[]);
    machine.sandbox.stack_at("source", "6.2.4");
    let machine = machine.mounted(0, "mkdir -p host; mount -t tmpfs host host; cp -a source host/rocm");
    let inside = "export APPTAINER_CONTAINER=/images/a.sif; use $PWD/host/rocm";
    machine.doctor(inside, "").only("warning container", &["ROCM_PATH", "is the host's ROCm"]).advises("--cleanenv");
    machine.doctor(&format!("ROCMENV_PATH=$PWD/opt; {inside}"), "").finds_nothing();
}

#[test]
fn little_locked_memory_matters_only_beside_a_card_that_needs_it() {
    let limited = "use 6.2; ulimit -l 64";
    with_gpus(stacks(&["6.2.4"]), &[MI210]).doctor(limited, "").finds_nothing();
    let with_card = "mkdir -p infiniband ../sys/class/infiniband/mlx5_0";
    let machine = node(stacks(&["6.2.4"]), &[MI210], with_card);
    machine.doctor(limited, "").only("warning limit", &["64 KiB", "mlx5_0"]);
}
