//! Nodes with GPUs: a made-up /sys and /dev, mounted over the real ones for an ordinary user.

use super::{Machine, NOBODY};

/// The targets are as sysfs numbers them. `devices` adjusts the files in the node's /dev.
pub fn node(machine: Machine, targets: &[u32], devices: &str) -> Machine {
    let sandbox = &machine.sandbox;
    sandbox.tree("node/dev", &["null", "kfd"]);
    sandbox.write("node/sys/module/amdgpu/version", "6.8.5\n");
    sandbox.write("node/sys/class/kfd/kfd/topology/nodes/0/properties", "cpu_cores_count 16\nsimd_count 0\n");
    for (index, target) in targets.iter().enumerate() {
        let minor = 128 + index;
        let properties = format!(
            "simd_count 416\nsimd_per_cu 4\ngfx_target_version {target}\nvendor_id 4098\ndevice_id 29711\ndrm_render_minor {minor}\n"
        );
        sandbox.write(format!("node/sys/class/kfd/kfd/topology/nodes/{}/properties", index + 1), properties);
        sandbox.write(format!("node/dev/dri/renderD{minor}"), "");
    }
    let mounts = format!(
        "chmod -R a+rX node; (cd node/dev; touch kfd; chmod 666 kfd dri/*; {devices})
        mount --bind /dev/null node/dev/null; mount --rbind node/dev /dev; mount --bind node/sys /sys"
    );
    machine.mounted(NOBODY, &mounts)
}

fn fake_node(targets: &[u32], devices: &str) -> Machine {
    node(Machine::fake(&["6.2.4"]), targets, devices)
}

#[test]
fn a_healthy_node_is_described() {
    let machine = fake_node(&[90010, 90010], ":");
    let run = machine.run("eval \"$(rocmenv activate)\"; ROCR_VISIBLE_DEVICES=1 rocmenv doctor").ok();
    run.prints("2 x gfx90a, 1 visible").prints("amdgpu 6.8.5").prints("No fault was found");
}

#[test]
fn the_second_mask_counts_within_the_first() {
    let machine = fake_node(&[90010, 90010], ":");
    let cases = [
        ("ROCR_VISIBLE_DEVICES=1 HIP_VISIBLE_DEVICES=1", "error", "within the 1 that ROCR_VISIBLE_DEVICES=1 leaves"),
        ("ROCR_VISIBLE_DEVICES=1 HIP_VISIBLE_DEVICES=1 CUDA_VISIBLE_DEVICES=1", "error", "HIP_VISIBLE_DEVICES=1"),
        ("CUDA_VISIBLE_DEVICES=2", "error", "CUDA_VISIBLE_DEVICES=2"),
        ("ROCR_VISIBLE_DEVICES=", "error", "ROCR_VISIBLE_DEVICES is empty"),
        ("HIP_VISIBLE_DEVICES=0,5,1", "warning", "cut short at `5`"),
    ];
    for (masks, severity, evidence) in cases {
        machine.cures(&format!("use 6.2; export {masks}"), "", &format!("{severity} device-mask"), &[evidence]);
    }
}

#[test]
fn a_device_names_its_real_group() {
    for device in ["kfd", "dri/renderD128"] {
        let machine = fake_node(&[90010], &format!("chgrp audio {device}; chmod 660 {device}"));
        machine
            .doctor("use 6.2", "")
            .only("error device-access", &[&format!("/dev/{device}"), "audio"])
            .advises("audio");
    }
}

#[test]
fn a_container_without_the_device() {
    let machine = fake_node(&[90010], "rm kfd");
    machine.doctor("use 6.2", "").only("error device-access", &["/dev/kfd", "does not exist"]).advises("--device");
}

#[test]
fn the_shell_builds_for_another_gpu_than_the_nodes() {
    let machine = fake_node(&[90402], ":");
    let setup = "use 6.2; unset ROCMENV_STATE";
    machine.cures(setup, "", "warning gpu-target", &["HCC_AMDGPU_TARGET", "gfx90a", "gfx942"]);
    machine.cures("use 6.2", "", "warning gpu-target", &["HCC_AMDGPU_TARGET", "PYTORCH_ROCM_ARCH"]);
}

#[test]
fn the_stack_is_too_old_for_the_node_unless_that_gpu_is_only_one_of_them() {
    let activate = "eval \"$(rocmenv activate)\"";
    let machine = fake_node(&[120001], ":");
    machine.doctor(activate, "").only("error bitcode", &["cannot build for gfx1201"]);
    let machine = fake_node(&[90010, 100306], ":");
    machine.doctor(activate, "").finds_nothing();
}

#[test]
fn a_tmpdir_that_is_someone_elses() {
    let machine = fake_node(&[90010], ":");
    machine.cures("use 6.2; export TMPDIR=/etc", "", "error tmpdir", &["cannot be written to"]);
}
