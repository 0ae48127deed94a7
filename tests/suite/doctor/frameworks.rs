//! Real Triton, CuPy and JAX on Debian's newest ROCm. Libraries that Debian lacks are stubs.

use super::{LIBRARY, Machine};
use crate::support::lab;

const ENTER: &str = "use system; PATH=/venv/bin:$PATH";
/// Compiles Triton's helper, and opens HIP.
const TRITON: &str = "python -c 'from triton.backends.amd.driver import HIPUtils; HIPUtils()'";
const CUPY: &str = "python -c 'import cupy'";
const JAX: &str = "python -c 'import jax; print(jax.devices())'";
const STUBS: &str = r#"site=$(echo /venv/lib/python*/site-packages)
needed() { nm -Du $site/jax_plugins/*/*.so $site/cupy_backends/cuda/api/*.so | grep -o "$1[a-z_]*" | sort -u | sed 's/.*/int &() { return 1; }/'; }
echo 'ROCTRACER_4.0 { *; };' >versions
library stubs/libroctracer64.so.4 "$(needed roctracer_)" -Wl,--version-script,versions
library stubs/librocprofiler-sdk.so.1 "$(needed rocprofiler_)"
for name in rocm_smi64.so.1 rocprofiler-register.so.0 rocprofiler-sdk-{attach,rocpd,roctx}.so.1; do library stubs/lib$name ''; done"#;

/// With the script that enters the environment, and installs the stubs.
fn frameworks() -> (Machine, String) {
    lab::long_run_only("its root takes 6 GB");
    let machine = Machine::root("frameworks");
    machine.run(&format!("{LIBRARY}\n{STUBS}")).ok();
    (machine, format!("cp stubs/* /usr/lib/x86_64-linux-gnu; {ENTER}"))
}

#[test]
fn triton_is_sound_until_a_variable_sends_it_to_a_removed_stack() {
    let machine = Machine::root("triton");
    let emulated = format!("rocmenv exec --emulate -- {TRITON}");
    let report = machine.doctor(ENTER, &format!("--run -- {emulated}")).finds_nothing().run.json();
    assert_eq!((&report["python"][0]["name"], &report["run"]["exit_status"]), (&"triton".into(), &0.into()));

    machine.doctor(ENTER, &format!("--run -- {TRITON}")).only("error device-access", &["this node has none"]);

    let setup = format!("{ENTER}; export TRITON_LIBHIP_PATH=/opt/rocm-6.0.0/lib/libamdhip64.so");
    let diagnosis = machine.doctor(&setup, &format!("--run -- {TRITON}"));
    let fix = diagnosis.only("error stale-variable", &["TRITON_LIBHIP_PATH"]).command();
    machine.run(&format!("{setup}; {fix}; {emulated}")).ok();
}

#[test]
fn a_framework_is_seen_through_a_venv_with_system_site_packages() {
    let machine = Machine::root("triton");
    let setup = "use system; cp -a /venv/lib/python3*/site-packages/triton-*.dist-info /usr/lib/python3/dist-packages
        python3 -m venv --without-pip --system-site-packages child; PATH=$PWD/child/bin:$PATH";
    let setup = format!("mkdir -p /usr/lib/python3/dist-packages; {setup}");
    assert_eq!(machine.doctor(&setup, "").finds_nothing().run.json()["python"][0]["name"], "triton");
}

#[test]
fn cupy_and_jax_are_sound_with_all_their_libraries_and_brief_without() {
    let (machine, enter) = frameworks();
    machine.doctor(&enter, "").finds_nothing();
    machine.doctor(&enter, &format!("--run -- {CUPY}")).finds_nothing();
    let report = machine.run(&format!("{ENTER}; rocmenv doctor")).exits(1).prints("libroctracer64.so.4").stdout;
    assert!(report.lines().all(|line| line.len() < 500) && report.lines().count() < 50, "{report}");
}

#[test]
fn every_extension_of_cupy_is_read() {
    let (machine, enter) = frameworks();
    let setup = format!("{enter}; rm -r /usr/lib/*/libhiprand.so* /venv/lib/*/site-packages/jax*");
    machine.run(&format!("{setup}; python -c 'import cupy_backends.cuda.libs.curand'")).exits(1).says("libhiprand");
    machine.doctor(&setup, "").only("error missing-library", &["cupy", "curand", "libhiprand.so.1"]);
}

#[test]
fn jax_falls_back_to_the_cpu_for_want_of_a_gpu_or_of_a_library() {
    let (machine, enter) = frameworks();
    let diagnosis = machine.doctor(&format!("{enter}; {JAX} >log 2>&1"), "--log log");
    diagnosis.only("error device-access", &["No AMD GPUs were found", "this node has none"]);
    let diagnosis =
        machine.doctor(&format!("{enter}; rm /usr/lib/*/librocprofiler-register.so.0; {JAX} >log 2>&1"), "--log log");
    diagnosis.only("error missing-library", &["librocprofiler-register.so.0"]);
}

#[test]
fn an_older_stacks_hsa_runtime_under_the_hip_that_cupy_loads() {
    let (machine, enter) = frameworks();
    let hsa = "lib/libhsa-runtime64.so.1";
    std::fs::copy(lab::part("hybrid/rocm-6.3.3").join(hsa), machine.sandbox.stack("6.3.3").join(hsa)).unwrap();
    let setup = format!("{enter}; rm -r /venv/lib/*/site-packages/jax*; export ROCMENV_PATH=/usr:$PWD/opt; use 6.3.3");
    machine.run(&format!("{setup}; {CUPY}")).exits(1).says("hsa_");
    let cured = machine.cures(&setup, "", "error mixed-stacks", &["cupy", "rocm-6.3.3/lib/libhsa-runtime64.so.1"]);
    machine.run(&format!("{cured}; {CUPY}")).ok();
}
