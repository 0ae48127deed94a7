//! Logs that are held against the node and the shell.

use super::{Machine, NOBODY, nodes};

const JOURNAL: &str = "Jan 05 10:00:00 desk llm[900]:";

/// Its GPU is open to this user and to the group audio. The account daemon runs the service `llm`.
fn with_a_service(unit: &str, log: &str) -> Machine {
    let machine = Machine::fake(&["6.2.4"]);
    machine.sandbox.write("systemd/system/llm.service", format!("[Service]\nUser=daemon\n{unit}\n"));
    machine.sandbox.write("log", format!("{log}\n"));
    let devices = format!(
        "chown {NOBODY}:audio kfd; chmod 660 kfd; chmod -R a+rX ../../systemd; mount --bind ../../systemd /etc/systemd"
    );
    nodes::node(machine, &[90010], &devices)
}

#[test]
fn a_service_is_refused_what_this_shell_may_open() {
    let log = format!("{JOURNAL} open /dev/kfd: permission denied");
    let diagnosis = with_a_service("", &log).doctor("use 6.2", "--log log");
    diagnosis.only("error device-access", &["the account daemon", "/dev/kfd"]).advises("usermod -aG audio daemon");

    let unit = "SupplementaryGroups=audio\nEnvironment=TOKEN=hunter2 HIP_VISIBLE_DEVICES=3";
    let diagnosis =
        with_a_service(unit, &format!("{JOURNAL} No HIP GPUs are available")).doctor("use 6.2", "--log log");
    diagnosis.only("error device-mask", &["the service llm", "HIP_VISIBLE_DEVICES=3"]).run.omits("hunter2");
}

#[test]
fn a_task_is_kept_from_gpus_that_this_shell_has() {
    let machine = with_a_service("", "NCCL WARN hipIpcOpenMemHandle failed : invalid device pointer");
    let setup = "use 6.2; export SLURM_GPUS_PER_TASK=1";
    let diagnosis = machine.doctor(setup, "--log log").by_rule("ran-elsewhere");
    diagnosis.only("error device-access", &["a task's", "SLURM_GPUS_PER_TASK is 1"]).advises("--gpu-bind=none");
    machine.doctor(setup, "--run -- cat log").by_rule("known-message");
}

#[test]
fn a_target_is_not_taken_from_a_list_nor_a_library_blamed_unnamed() {
    for line in [
        r#"msg="amdgpu is not supported" gpu_type=gfx1032 supported_types="[gfx1030 gfx1100 gfx942]""#,
        "Ignoring device with AMDGPU version : gfx1032. The supported AMDGPU versions are gfx900, gfx1030, gfx942.",
        "amdgpu is not supported (supported types:[gfx1030 gfx942])",
    ] {
        let machine = Machine::fake(&["6.2.4"]);
        machine.sandbox.write("log", line);
        let diagnosis = nodes::node(machine, &[100302], ":").doctor(":", "--log log");
        assert!(!diagnosis.findings[0].to_string().contains("BLAS"), "{}", diagnosis.run);
        diagnosis
            .only("error library-target", &["does not support gfx1032"])
            .advises("HSA_OVERRIDE_GFX_VERSION=10.3.0");
    }
}

#[test]
fn a_level_of_make_is_no_process_in_a_journal() {
    let machine = Machine::fake(&["6.2.4"]);
    for (prefix, is_a_service) in
        [("make[2]:", false), ("10:00:00 ci gmake[1]:", false), ("x[3]:", false), (JOURNAL, true)]
    {
        machine.sandbox.write("log", format!("{prefix} hipcc: No such file or directory\n"));
        assert_eq!(machine.doctor("use 6.2", "--log log").run.stdout.contains("systemctl"), is_a_service, "{prefix}");
    }
}
