//! The HIP runtime as programs use it, and the errors that their mistakes get.

use super::*;

const WORKING: [&str; 8] =
    ["streams", "host-memory", "rectangles", "hiprtc", "grid-barrier", "long", "printf", "reset"];

/// A case, its exit status, and what is said of it.
const STOPPING: [(&str, i32, &[&str]); 6] = [
    ("assert", 70, &["value == 42", "in kernel `insist(int)`"]),
    (
        "overrun",
        70,
        &[
            "in kernel `add(int*, int, int)`, block (15, 0, 0), thread (40, 0, 0)",
            "past the end of the allocation of 4000 bytes",
        ],
    ),
    ("host-pointer", 70, &["as a host pointer is"]),
    ("overrun-shared", 70, &["thread (32, 0, 0): it wrote 4 bytes at offset 256 of the block's shared memory"]),
    ("ipc", 69, &["not emulated: sharing GPU memory"]),
    ("rounding", 69, &["not emulated: rounding other than to the nearest", "in kernel `round_down()`"]),
];

fn runs_each_case(root: Option<&str>, target: &str, flags: &str) {
    let (working, stopping) = (WORKING.join(" "), STOPPING.map(|(case, ..)| case).join(" "));
    let script = format!(
        r#"rocmenv exec system -- hipcc -std=c++17 {flags} --offload-arch={target} runtime.hip
        emulate() {{ rocmenv exec system --arch {target} --emulate -- "$@"; }}
        emulate sh -c './a.out {working}; exit'
        emulate sh -c './a.out overrun 2>/dev/null; ./a.out overrun; true' 2>&1 | grep -c 'past the end' | sed 's/$/ reasons/'
        for case in {stopping}; do emulate ./a.out printf $case 2>&1 || echo "$case exits with $?"; done
        emulate sh -c './a.out ipc; ./a.out overrun; true' 2>&1 | grep -c 'rocmenv: stopped a.out (process ' | sed 's/$/ were listed/'
        timeout --preserve-status --signal INT 4 rocmenv exec system --emulate={target} -- ./a.out endless ||
            echo "endless exits with $?"
        echo "left: $(compgen -G "$TMPDIR/*/rocmenv*")""#
    );
    let mut run = with_programs(root, &script).ok().prints("endless exits with 130\nleft: \n");
    run = run.prints("2 reasons").prints("2 were listed").says("did not finish kernel `count_to(unsigned int, ");
    for case in WORKING {
        run = run.prints(format!("{case} ran\n"));
    }
    for (case, status, sayings) in STOPPING {
        run = sayings.iter().fold(run.prints(format!("\n{case} exits with {status}\n")), Run::prints);
    }
    // What a program printed before it was stopped is not lost.
    assert_eq!(run.stdout.matches("thread 70 says hello 2.50\nprintf ran\n").count(), 1 + STOPPING.len(), "{run}");
}

#[test]
fn the_oldest_runtime() {
    runs_each_case(None, "gfx90a", "-O2");
}

#[test]
fn the_latest_runtime() {
    runs_each_case(Some("latest"), "gfx942", "-O0 -lhiprtc");
}

#[test]
fn a_program_with_no_code_for_the_gpu_is_told_so() {
    let script = r#"echo '#include <hip/hip_runtime.h>
        __global__ void k() {}
        int main() { k<<<1, 1>>>(); return hipDeviceSynchronize(); }' >a.hip
        hipcc --offload-arch=gfx906 --offload-arch=gfx942 a.hip -o app
        rocmenv exec system --emulate=gfx942 -- ./app 2>&1 | grep -c 'has code' || :
        ulimit -c 0; rocmenv exec system --emulate=gfx90a -- sh -c './app 2>/dev/null; true'
        hipcc --offload-arch=gfx906 -shared -fPIC a.hip -o liba.so
        ! rocmenv exec system --emulate -- python3 -c 'import ctypes; exit(ctypes.CDLL("./liba.so").main())'"#;
    let run = with_programs(Some("latest"), script).ok().prints("0\n");
    let run = run.says("liba.so has code for gfx906, but the emulated GPU is a gfx90a; build it with");
    run.says("/app has code for gfx906, gfx942, but the emulated GPU is a gfx90a; use --emulate=gfx942\n");
}

#[test]
fn a_program_with_the_address_sanitizer_starts_and_is_still_checked() {
    let script = r#"echo 'int main(int n, char **_) { char *p = __builtin_malloc(2); p[n] = 0; __builtin_free(p); }' >a.c
        gcc -fsanitize=address a.c -o plain
        echo 'const char *__asan_default_options(void) { return ""; }' | gcc -fsanitize=address a.c -xc - -o own
        ASAN_OPTIONS=exitcode=9 rocmenv exec system --emulate -- sh -ec './own; ASAN_OPTIONS= ./plain; ./plain overrun'"#;
    with_programs(None, script).exits(9).says("heap-buffer-overflow");
}

/// Python's handler only sets a flag, so the program stays in `hipDeviceSynchronize`.
#[test]
fn a_kernel_that_holds_up_ctrl_c_is_named_at_once() {
    let script = r#"echo '#include <hip/hip_runtime.h>
        __global__ void endless(volatile int *stop) { while (!*stop); }
        int main() { int *stop; hipHostMalloc(&stop, 4); *stop = 0; endless<<<1, 1>>>(stop); hipDeviceSynchronize(); }' >a.hip
        hipcc -w --offload-arch=gfx90a -shared -fPIC a.hip -o liba.so
        env --default-signal rocmenv exec system --emulate -- python3 -c \
            'import ctypes, os; open("folder", "w").write(os.environ["ROCMENV_EMULATOR"]); ctypes.CDLL("./liba.so").main()' 2>log &
        soon() { for _ in {1..600}; do if eval "$1"; then return; fi; sleep 0.1; done; kill -KILL $!; false; }
        soon 'test -s folder && compgen -G "$(<folder)/running/*"'; kill -INT $!
        soon 'grep "has not ended yet, and is in kernel .*endless" log'; kill -TERM $!; wait $! || cat log"#;
    with_programs(Some("latest"), script).ok().prints("did not finish kernel");
}
