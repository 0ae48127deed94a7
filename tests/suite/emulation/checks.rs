//! `--sanitize`, and the source lines of faults.

use super::*;
use crate::support::lab;

const SOURCE: &str = include_str!("programs/checked.hip");

/// A case of the program, and what is said of it.
const FAULTY: [(&str, &str); 22] = [
    ("read-early", "race in kernel `rotate(int*, int, bool)`, at offset 256 of shared memory (192 times"),
    ("read-late", "block (0, 0, 0), thread (64, 0, 0) read it at "),
    ("overwritten", "race in kernel `reuse(int*)`"),
    ("mixed-rows", "thread (37, 0, 0) wrote it at "),
    ("one-wave", "thread (1, 0, 0) wrote it at "),
    ("between-blocks", "block (1, 0, 0), thread (0, 0, 0) wrote it at "),
    ("unfinished-sums", " changed it atomically at "),
    ("uncleared-bins", "read of unwritten memory in kernel `histogram(int*, bool, bool)`"),
    ("short-copy", "at offset 64 of the allocation of 256 bytes"),
    ("no-halo", "thread (127, 0, 0) read it at "),
    ("unset-bits", "read of unwritten memory in kernel `get_bits("),
    ("after-unlock", "race in kernel `unlocks_early(int*, int*)`"),
    ("late-clear", "race in kernel `any_is_set(int*)`"),
    ("named", "at offset 8 of `table`"),
    ("late-zero", "thread (64, 0, 0) changed it atomically at "),
    ("early-list", "race in kernel `compact(int*, bool, bool)`"),
    ("narrow-tile", "race in kernel `halves("),
    ("short-tree", "read of unwritten memory in kernel `tree_sum(float*, int, bool)`"),
    ("idle-lanes", "read of unwritten memory in kernel `sum_of_waves(int*, int)`"),
    ("atomic-sum", "read of unwritten memory in kernel `atomic_sum(int*)`"),
    ("empty-slots", "read of unwritten memory in kernel `flagged_slots("),
    ("short-vector", "read of unwritten memory in kernel `sum_of_four("),
];

/// Builds the program, and gives the script `check [OPTION]... -- CASE`, which also prints the exit status.
fn with_checked(root: Option<&str>, target: &str, flags: &str, script: &str) -> Run {
    let script = format!(
        r#"rocmenv exec system -- hipcc -std=c++17 {flags} --offload-arch={target} checked.hip
        check() {{
            rocmenv exec system --emulate={target} "${{@:1:$#-1}}" ./a.out "${{@: -1}}" 2>&1 && status=0 || status=$?
            echo "${{@: -1}} exits with $status"
        }}
        {script}"#
    );
    with_programs(root, &script).ok()
}

fn marked_lines(case: &str) -> impl Iterator<Item = usize> {
    let is_marked =
        move |line: &str| line.split_once("  // ").is_some_and(|(_, marks)| marks.split(' ').any(|mark| mark == case));
    (1..).zip(SOURCE.lines()).filter(move |(_, line)| is_marked(line)).map(|(number, _)| number)
}

fn finds_each_fault_and_nothing_else(root: Option<&str>, target: &str, flags: &str) {
    let cases = FAULTY.map(|(case, _)| case).join(" ");
    let script =
        format!("for case in right {cases}; do check --sanitize -- $case; done; check --sanitize=leak -- leak");
    let run = with_checked(root, target, flags, &script);
    let mut outputs = run.stdout.split("no driver or hardware is used\n").skip(1);
    let right = outputs.next().unwrap();
    assert!(right.contains("right exits with 0") && !right.contains(" in kernel "), "{run}");
    for (case, saying) in FAULTY.into_iter().chain([("leak", "the checks had 2 findings, seen 4 times")]) {
        let output = outputs.next().unwrap();
        assert!(output.contains(saying) && output.contains(&format!("{case} ran\n")), "{case}: {run}");
        assert!(output.contains(&format!("{case} exits with 70")), "{case}: {run}");
        let lines = Vec::from_iter(marked_lines(case));
        // Without optimisation nothing is inlined, so an access that one of HIP's headers makes has that header's line.
        let is_in_a_header = flags.contains("-O0") && output.contains(" at /usr/include/hip/");
        let missing = lines.iter().filter(|line| !output.contains(&format!("checked.hip:{line} in "))).count();
        assert!(!lines.is_empty() && missing <= usize::from(is_in_a_header), "{case}: {run}");
    }
    run.prints("leak of 1200 bytes of device memory, in 3 allocations\n").prints("leak of 70 bytes");
}

#[test]
fn each_fault_is_found_on_the_latest_stack() {
    finds_each_fault_and_nothing_else(Some("latest"), "gfx942", "-O3 -g -lhiprtc");
}

#[test]
fn each_fault_is_found_on_the_oldest_stack() {
    finds_each_fault_and_nothing_else(None, "gfx90a", "-O2 -gline-tables-only");
}

#[test]
fn each_fault_is_found_with_other_compilers_and_levels() {
    lab::long_run_only("it repeats a test");
    finds_each_fault_and_nothing_else(Some("latest"), "gfx90a", "-O0 -g -gz -lhiprtc");
    finds_each_fault_and_nothing_else(Some("forky"), "gfx90a", "-O1 -g -lhiprtc");
    finds_each_fault_and_nothing_else(Some("trixie"), "gfx942", "-O2 -g");
}

#[test]
fn checks_and_kernels_can_be_chosen_and_faults_have_lines() {
    let script = "check -- one-wave
        check --sanitize=uninit -- overwritten
        check --sanitize=race -- short-copy
        check --sanitize --sanitize-kernel rotate -- between-blocks
        check --sanitize --sanitize-kernel rotate -- read-late
        check --sanitize --sanitize-skip tree_sum -- short-tree
        check --sanitize -- hiprtc
        check --sanitize -- worker
        check --sanitize -- no-wait | tr -d '\\n'
        check --sanitize -- two-buffers
        check -- variable
        rocmenv exec system --emulate --sanitize -- sh -c './a.out no-halo 2>/dev/null || echo hidden $?' 2>&1 ||
            echo the script exits with $?";
    let run = with_checked(Some("latest"), "gfx90a", "-O2 -g -lhiprtc", script);
    let run = ["one-wave", "overwritten", "short-copy", "short-tree"]
        .iter()
        .fold(run, |run, case| run.prints(format!("{case} exits with 0")));
    let run = marked_lines("two-buffers").fold(run, |run, line| run.prints(format!("checked.hip:{line} in ")));
    let [inner, outer] = Vec::from_iter(marked_lines("variable"))[..] else { panic!() };
    run.prints("the checks had 1 finding, seen 192 times in all")
        .prints("no kernel with `rotate` in its name was checked")
        .prints("between-blocks exits with 1\n")
        .prints("read-late exits with 70")
        .prints("the checks had 2 findings, seen 128 times in all")
        .prints("\n    allocated at ")
        .prints("1 finding, seen 63 times in allno-wait exits with 70")
        .prints("worker exits with 70")
        .prints("sum.hip:2 in sum")
        .prints("thread (100, 0, 0): it wrote 4 bytes at ")
        .prints("just past the end of the `__device__` variables")
        .prints(format!("checked.hip:{inner} in put, inlined at "))
        .prints(format!("checked.hip:{outer} in fill_table"))
        .prints("variable exits with 70")
        .prints("the script exits with 70")
        .prints("hidden 70\nrocmenv: in a.out (process ")
        .prints("read of unwritten memory in kernel `smooth(float*, int, bool)`");
}

#[test]
fn a_debugger_stops_at_a_fault_or_a_finding_and_code_without_lines_gets_an_offset() {
    lab::tool("gdb");
    let script = "check -- variable
        rocmenv exec system --emulate -- gdb -q -batch -ex run -ex 'thread 1' -ex backtrace --args ./a.out variable 2>&1
        rocmenv exec system --emulate --sanitize -- gdb -q -batch -ex run -ex 'echo stopped\\n' -ex continue \\
            --args ./a.out one-wave 2>&1 | grep -A9 ^stopped || true";
    with_checked(None, "gfx90a", "-O2", script)
        .prints(" of the code object (build with -g or -gline-tables-only to get the line)\n")
        .prints("variable exits with 70")
        .prints("received signal SIGTRAP")
        .prints(" in main ()")
        .prints("one-wave ran\n");
}

#[test]
fn a_launch_past_the_limit_is_refused() {
    lab::long_run_only("it takes 5 GB of memory");
    let run = with_checked(None, "gfx90a", "-O2", "check --sanitize -- huge");
    run.prints("checking so large a launch for races; give it a smaller input").prints("huge exits with 69");
}

#[test]
fn a_kernel_that_is_left_running_is_no_pass() {
    lab::long_run_only("it waits for a minute");
    let run = with_checked(None, "gfx90a", "-O2", "check --sanitize -- left-running");
    run.prints("outlasts the program by a minute").prints("left-running exits with 69");
}

#[test]
fn the_checks_need_the_emulator() {
    assert_eq!(Sandbox::new().rocmenv("exec --sanitize -- true").says("--emulate").code, Some(2));
}

#[test]
fn the_race_in_rocsolvers_cholesky_is_found() {
    lab::long_run_only("it needs Debian's tests of rocSOLVER");
    let script = "LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu/openblas-pthread rocmenv exec system --emulate --sanitize -- \
        /usr/libexec/rocm/librocsolver0-tests/rocsolver-test --gtest_filter=checkin_lapack/POTRF.__double/12";
    with_programs(Some("libraries"), script).says("race in kernel `void rocsolver::").says("potf2_kernel_small");
}
