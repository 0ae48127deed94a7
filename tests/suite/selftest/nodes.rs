//! Nodes with GPUs, as a mock /sys and /dev show them. The emulator, linked into the program, is their driver.

use super::*;

fn node(gpus: &[u32]) -> Sandbox {
    lab::as_root();
    let sandbox = sandbox();
    sandbox.settings("");
    sandbox.folder("sys/devices/system");
    for (node, version) in (1..).zip(gpus) {
        let properties = format!(
            "simd_count 416\nsimd_per_cu 4\ngfx_target_version {version}\nvendor_id 4098\ndrm_render_minor {}\n",
            127 + node
        );
        for folder in ["class/kfd", "devices/virtual/kfd"] {
            sandbox.write(format!("sys/{folder}/kfd/topology/nodes/{node}/properties"), &properties);
        }
        sandbox.write(format!("dev/dri/renderD{}", 127 + node), "");
        sandbox.write("dev/kfd", "");
    }
    sandbox.tree("dev", &["null", "random"]);
    sandbox.folder("dev/shm");
    sandbox
}

fn give_driver(sandbox: &mut Sandbox) {
    for (name, value) in emulator_in(&sandbox.folder("driver")) {
        match name.as_str() {
            "LD_PRELOAD" => sandbox.var("HIPCC_LINK_FLAGS_APPEND", format!("-Wl,--no-as-needed,{}", value.display())),
            _ => sandbox.var(&name, value),
        };
    }
}

fn on(sandbox: &Sandbox, command: &str) -> Run {
    let mounts = "for real in dev/null dev/random dev/shm sys/devices/system; do mount --rbind /$real $real; done
        mount --rbind dev /dev; mount --rbind sys /sys";
    sandbox.bash(&format!("unshare -m bash -ec '{mounts}; {command}'"))
}

const SELFTEST: &str = "rocmenv selftest system --json";

#[test]
fn a_usable_gpu_chooses_the_target_and_runs_the_kernel() {
    let mut sandbox = node(&[90010]);
    give_driver(&mut sandbox);
    let run = on(&sandbox, SELFTEST).ok();
    let result = result(&run);
    assert_eq!((&result["ran_on"], &result["summary"]), (&"gpu".into(), &"passed on 1 GPU (gfx90a)".into()));
    assert_eq!(result["targets"], serde_json::json!(["gfx90a"]));

    let slip = on(&sandbox, &format!("{SELFTEST} --arch gfx906")).exits(77);
    assert_stage(&slip, "run", "skipped", "but the program was built for gfx906");
}

#[test]
fn every_visible_gpu_must_run() {
    let mut sandbox = node(&[90010, 90010, 90008]);
    give_driver(&mut sandbox);
    let run = on(&sandbox, &format!("HIP_VISIBLE_DEVICES=0,1 {SELFTEST}"));
    assert_fails(&run, "run", "the driver offers 2 GPUs, but the runtime found 1");
    assert_eq!(result(&run)["targets"], serde_json::json!(["gfx90a"]));
}

#[test]
fn too_few_gpus_fail_the_node_only_if_it_has_no_more() {
    let mut sandbox = node(&[90010, 90010]);
    give_driver(&mut sandbox);
    let check = |count| {
        on(
            &sandbox,
            &format!("HIP_VISIBLE_DEVICES=0 rocmenv selftest system --brief --prebuilt built --expect-gpus {count}"),
        )
    };
    check(2).exits(77).prints("not-run (setup): only 1 of 2 GPUs");
    check(3).exits(1).prints("failed (gpu): only 1 of 3 GPUs");
}

#[test]
fn a_mask_that_hides_every_gpu_is_named() {
    let sandbox = node(&[90010]);
    let run = on(&sandbox, &format!("ROCR_VISIBLE_DEVICES=1 {SELFTEST} --arch gfx90a"));
    assert_fails(&run, "run", "ROCR_VISIBLE_DEVICES=1 hides every GPU");
}

#[test]
fn a_gpu_without_permission_is_emulated_only_on_request() {
    let sandbox = node(&[90010]);
    let command = format!(
        "chmod 660 /dev/kfd; setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups {SELFTEST} --arch gfx90a"
    );
    let run = on(&sandbox, &command);
    assert_fails(&run, "run", "/dev/kfd: it is for members of the group root");
    assert_eq!(result(&run)["ran_on"], Value::Null);
    on(&sandbox, &format!("{command} --device emulated")).ok().prints(EMULATED);
}

#[test]
fn a_gpu_without_a_driver_fails() {
    let sandbox = node(&[]);
    for (name, value) in [("vendor", "0x1002"), ("class", "0x038000"), ("device", "0x740f")] {
        sandbox.write(format!("sys/bus/pci/devices/0000:03:00.0/{name}"), value);
    }
    assert_fails(&on(&sandbox, &format!("{SELFTEST} --arch gfx90a")), "run", "the amdgpu driver is not running");
}

#[test]
fn a_health_check_fails_without_a_gpu() {
    let sandbox = node(&[]);
    assert_fails(&on(&sandbox, &format!("{SELFTEST} --arch gfx90a --device gpu")), "run", "this node has no AMD GPU");
}

#[test]
fn a_launchers_node_without_a_gpu_is_not_told_to_use_a_launcher() {
    let run = on(&node(&[]), &format!("{SELFTEST} --arch gfx90a --launcher env"));
    assert_fails(&run, "run", "this node has no AMD GPU");
    run.prints("have the launcher choose nodes with GPUs").omits("as with `--launcher");
}

#[test]
fn a_launchers_node_reports_a_driver_that_does_not_suit_the_stack() {
    let sandbox = node(&[90010]);
    sandbox.write("sys/module/amdgpu/version", "6.3.6\n");
    let run = on(&sandbox, &format!("{SELFTEST} --arch gfx90a --launcher env --device emulated")).ok();
    assert_finds(&run, "driver", ": the driver, amdgpu 6.3.6 (AMD's release 6.0), is too new");
    assert_eq!(result(&run)["nodes"][0]["findings"][0]["kind"], "driver");
}
