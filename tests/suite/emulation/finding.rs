//! Programs that look for a GPU before they open it.

use super::*;
use crate::support::lab;

#[test]
fn each_way_to_ask_about_a_path_sees_it() {
    lab::tool("gcc");
    let script = "gcc -w look.c -o look -l:libdrm.so.2; ./look >/dev/null || echo 'not without the emulator'
        rocmenv exec system --emulate -- sh -ec './look; ls -lR /dev/kfd /dev/dri /sys/class/kfd/kfd/topology/ >/dev/null
            cd /sys/class/kfd/kfd/topology; grep -r gfx_target_version nodes'";
    let run = with_programs(None, script).ok().prints("not without the emulator").prints("all found");
    run.prints("nodes/1/properties:gfx_target_version 90010").omits("ls:");
}

#[test]
fn a_child_with_an_environment_of_its_own_keeps_it() {
    let script = r#"cat >look <<'END'
#!/bin/sh
echo "$(cat /sys/class/kfd/kfd/topology/nodes/1/gpu_id) $HSA_DISABLE_FRAGMENT_ALLOCATOR ${LD_PRELOAD##*/}"
END
        chmod +x look; rocmenv exec system --emulate -- bash -ec 'env -i ./look; (exec -c ./look); LD_PRELOAD=libm.so.6 ./look
        python3 -c "import os, subprocess
subprocess.run([\"./look\"], env={}); os.waitpid(os.posix_spawn(\"./look\", [\"look\"], {}), 0)
os.environ.clear(); os.system(\"./look\")"'"#;
    let (run, plain) = (with_programs(None, script).ok(), "9010 1 librocmenv-gpu.so\n");
    assert_eq!(
        run.stdout,
        format!("{}9010 1 librocmenv-gpu.so:libm.so.6\n{}", plain.repeat(2), plain.repeat(3)),
        "{run}"
    );
}

#[test]
fn the_oldest_tools_find_it() {
    let script = "rocmenv exec system --emulate -- sh -ec 'rocminfo; rocm_agent_enumerator | sed s/^/agent:/'";
    with_programs(None, script).ok().prints("Emulated gfx90a").prints("agent:gfx90a");
}

#[test]
fn amds_latest_tools_and_both_smi_libraries_find_it() {
    let script = r#"rocmenv exec system --emulate=gfx942 -- sh -ec 'rocminfo
        rocm_agent_enumerator | sed s/^/agent:/
        /venv/bin/python -c "import rocm_bootstrap.detect as it; it.main([])" | sed s/^/detected:/
        rocm-smi --showproductname --json; amd-smi static --asic --json'"#;
    let run = with_programs(Some("triton"), script).ok().prints("Emulated gfx942");
    let run = run.prints("agent:gfx942").prints("detected:gfx942");
    run.prints(r#""GFX Version": "gfx942""#).prints(r#""target_graphics_version": "gfx942""#);
}

#[test]
fn a_mask_that_hides_every_gpu_still_does() {
    let count = r#"import ctypes; n = ctypes.c_int(); ctypes.CDLL("libamdhip64.so").hipGetDeviceCount(ctypes.byref(n)); print(n.value)"#;
    let cases = [
        ("ROCR_VISIBLE_DEVICES=3,4 HIP_VISIBLE_DEVICES=1", 1),
        ("ROCR_VISIBLE_DEVICES=GPU-abcd", 1),
        ("GPU_DEVICE_ORDINAL=-1", 1),
        ("HIP_VISIBLE_DEVICES=2 CUDA_VISIBLE_DEVICES=", 1),
        ("ROCR_VISIBLE_DEVICES=3 HIP_VISIBLE_DEVICES=-1", 0),
        ("ROCR_VISIBLE_DEVICES=", 0),
        ("CUDA_VISIBLE_DEVICES=", 0),
        ("HIP_VISIBLE_DEVICES=99", 0),
    ];
    for (masks, gpus) in cases {
        let run =
            with_programs(Some("latest"), &format!("{masks} rocmenv exec system --emulate -- python3 -c '{count}'"));
        assert_eq!(run.stdout, format!("{gpus}\n"), "{run}");
        assert!(gpus == 1 || run.stderr.contains("hides every GPU"), "{run}");
        assert_eq!(masks.contains("ORDINAL"), run.stderr.contains("OpenCL obeys, but HIP does not"), "{run}");
    }
}
