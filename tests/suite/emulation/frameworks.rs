//! Python's GPU frameworks and the offloading compilers, with the manual's recipes.

use super::*;
use crate::support::{lab, pages};

fn recipe(word: &str) -> String {
    pages::fenced("docs/emulator.md", "sh").into_iter().find(|code| code.contains(word)).expect("a recipe")
}

fn pytest(root: &str, gpu: &str, setup: &str, file: &str) -> Run {
    let pytest = format!("rocmenv exec system --emulate={gpu} -- /venv/bin/python -m pytest -q --tb=short {file}");
    with_programs(Some(root), &format!("{setup}; {pytest}")).ok()
}

#[test]
fn triton_multiplies_each_type_and_computes_attention() {
    pytest("triton", "gfx90a --sanitize", ":", "test_triton.py").prints("\n6 passed");
    pytest("triton", "gfx942", ":", "test_triton.py").prints("\n9 passed");
}

#[test]
fn with_the_manuals_recipe_pytest_goes_on_after_a_stop() {
    let tests = r#"mkdir project; cd project; PATH=/venv/bin:$PATH; cat >test_a.py <<END
import ctypes
hip, pointer = ctypes.CDLL("libamdhip64.so"), ctypes.c_void_p()
def test_stops():
    hip.hipMalloc(ctypes.byref(pointer), 4096)
    hip.hipIpcGetMemHandle(ctypes.create_string_buffer(64), pointer)
def test_passes():
    assert hip.hipMalloc(ctypes.byref(pointer), 4096) == 0
END"#;
    let run = with_programs(Some("triton"), &format!("{tests}\n{}", recipe("pytest"))).exits(1);
    run.prints("1 failed, 1 passed").says("rocmenv: stopped python").says("not emulated: sharing GPU memory");
}

fn with_wheels(file: &str, passed: &str) {
    lab::long_run_only("it needs gigabytes of libraries");
    // Debian's hipBLASLt has no kernels for gfx942, so JAX is sent to rocBLAS there.
    for (gpu, flags) in [("gfx90a", ""), ("gfx942", "--xla_gpu_enable_cublaslt=false")] {
        let setup = format!("./profiler-stubs stubs; export LD_LIBRARY_PATH=$PWD/stubs XLA_FLAGS={flags}");
        pytest("frameworks", gpu, &setup, file).prints(passed);
    }
}

#[test]
fn cupy_agrees_with_numpy() {
    with_wheels("test_cupy.py", "\n6 passed");
}

#[test]
fn jax_agrees_with_itself_on_the_cpu() {
    with_wheels("test_jax.py", "\n5 passed");
}

#[test]
fn the_manuals_recipes_offload_with_openmp_and_openacc() {
    lab::long_run_only("it needs GCC's offloading compiler");
    let recipe = recipe("-fopenacc");
    let script = format!("cp offload.c app.c; {recipe}\n{}", recipe.replace("--emulate", "--emulate --sanitize"));
    let run = with_programs(Some("frameworks"), &script).ok();
    assert_eq!(run.stdout, "sum 500500\n".repeat(4), "{run}");
}
