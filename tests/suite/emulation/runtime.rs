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
    ("ipc", 77, &["not emulated: sharing GPU memory"]),
    ("rounding", 77, &["not emulated: rounding other than to the nearest", "in kernel `round_down()`"]),
];

fn runs_each_case(root: Option<&str>, target: &str, flags: &str) {
    let (working, stopping) = (WORKING.join(" "), STOPPING.map(|(case, ..)| case).join(" "));
    let script = format!(
        r#"rocmenv exec system -- hipcc -std=c++17 {flags} --offload-arch={target} runtime.hip
        emulate() {{ rocmenv exec system --arch {target} --emulate -- "$@"; }}
        emulate sh -c './a.out {working}; exit'
        for case in {stopping}; do emulate ./a.out printf $case 2>&1 || echo "$case exits with $?"; done
        timeout --preserve-status --signal INT 2 rocmenv exec system --emulate={target} -- ./a.out endless ||
            echo "endless exits with $?"
        echo "left: $(compgen -G "$TMPDIR/*/rocmenv*")""#
    );
    let mut run = with_programs(root, &script).ok().prints("endless exits with 130\nleft: \n");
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
