//! `doctor --run`, with the real loader.

use super::Machine;
use crate::support::lab;

/// Opens each library that it is given, and crashes if the last word is `crash`.
const OPENER: &str = r#"#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
int main(int count, char **words) {
  for (int i = 1; i < count; i++) if (!strcmp(words[i], "crash")) abort(); else dlopen(words[i], RTLD_NOW);
}"#;

fn with_opener() -> Machine {
    lab::tool("gcc");
    let machine = Machine::real(&[]);
    machine.sandbox.write("opener.c", OPENER);
    machine.run("gcc opener.c -o opener").ok();
    machine
}

#[test]
fn what_a_child_opens_is_judged_even_after_a_crash() {
    let machine = with_opener();
    let sound =
        machine.doctor("use 5.2.3", "--run -- sh -c './opener libamdhip64.so.5 libnone.so; true'").finds_nothing();
    let programs = &sound.run.json()["run"]["programs"];
    assert_eq!(programs.as_array().unwrap().len(), 1, "{programs:#}");
    assert_eq!(programs[0]["libraries"][0]["stack"], "5.2.3");
    assert!(programs[0]["libraries"][0]["through"].as_str().unwrap().contains("LD_LIBRARY_PATH"));

    let both = "--run -- ./opener libamdhip64.so.5 /usr/lib/x86_64-linux-gnu/libamdhip64.so.5 crash";
    let crashed =
        machine.doctor("use 5.2.3", both).only("error mixed-stacks", &["opener loaded", "5.2.3", "ROCm system"]);
    assert_eq!(crashed.run.json()["run"]["signal"], 6);
}

#[test]
fn a_hip_program_that_fails_where_there_is_no_gpu_is_offered_the_emulator() {
    let machine = with_opener();
    let run = machine.run("use 5.2.3; rocmenv doctor --run -- ./opener libamdhip64.so.5 crash").ok();
    let has_gpu = std::fs::exists("/dev/kfd").unwrap();
    assert_eq!(run.stdout.contains("rocmenv exec --emulate -- COMMAND"), !has_gpu, "{run}");
    machine.run("use 5.2.3; rocmenv doctor --run -- ./opener crash").ok().prints("no cause was found");
}

#[test]
fn a_library_that_was_not_found_is_supplied_from_the_stack() {
    let machine = with_opener();
    let stack = machine.sandbox.stack("6.2.4");
    machine.run(&format!("gcc -shared -xc /dev/null -o {}/lib/librccl.so.1", stack.display())).ok();
    let setup = "export ROCMENV_PATH+=:$PWD/opt; use 6.2; unset LD_LIBRARY_PATH ROCMENV_STATE";
    machine.cures(setup, "--run -- ./opener librccl.so.1", "warning missing-library", &["tried to open librccl.so.1"]);
}

#[test]
fn the_command_has_our_input_and_its_output_is_read_and_passed_on() {
    let machine = Machine::fake(&[]);
    let command = "--run -- sh -c 'cat; echo to stderr >&2; exit 3' <<<'Number of platforms 0'";
    let diagnosis = machine.doctor("", command).only("error opencl", &["line 1"]);
    let run = diagnosis.run.says("Number of platforms 0\nto stderr\n");
    assert_eq!(run.json()["run"]["exit_status"], 3);
    machine.run("rocmenv doctor --run -- false").ok().prints("with status 1").prints("no cause was found");
}

#[test]
fn a_signal_reaches_the_command_and_the_report_still_comes() {
    let machine = Machine::fake(&[]);
    let script = "trap \"echo caught; exit 7\" TERM; kill -TERM $PPID; while :; do sleep 0.05; done";
    let diagnosis = machine.doctor("", &format!("--run -- sh -c '{script}'")).finds_nothing();
    assert_eq!(diagnosis.run.says("caught").json()["run"]["exit_status"], 7);
}

#[test]
fn it_leaves_no_trace_in_files_and_does_not_wait_for_a_daemon() {
    let machine = Machine::fake(&[]);
    let script = "exec 3>three 4>four; echo mine >&3; sleep 600 & echo $! >daemon";
    let run =
        machine.run(&format!("rocmenv doctor --run -- bash -c '{script}' >/dev/null; kill $(<daemon); cat three four"));
    assert_eq!(run.ok().stdout, "mine\n");
    machine.sandbox.assert_tmpdir_is_clean();
}

#[test]
fn a_command_that_cannot_be_run_is_refused_by_name() {
    let machine = Machine::fake(&[]);
    machine.sandbox.rocmenv("doctor --run -- no-such-program").exits(1).says("no-such-program").says("hint:");
    for arguments in ["--run", "-- true", "--run --log x -- true"] {
        machine.sandbox.rocmenv(&format!("doctor {arguments}")).exits(2);
    }
}

#[test]
fn a_stop_by_the_emulator_is_given_as_the_cause() {
    let machine = Machine::real(&[]);
    let program = "#include <hip/hip_runtime.h>\n__global__ void k(int *p) { *p = 1; }
        int main() { k<<<1, 1>>>(nullptr); return hipDeviceSynchronize(); }";
    machine.sandbox.write("stray.hip", program);
    let diagnosis = machine.doctor("use 5.2.3; hipcc stray.hip -o stray", "--run -- rocmenv exec --emulate -- ./stray");
    diagnosis.only("error gpu-target", &["the emulator stopped the program"]);
}

#[test]
fn a_program_that_does_without_a_library_raises_no_alarm() {
    let machine = with_opener();
    machine.doctor("use 5.2.3", "--run -- ./opener libamdhip64.so.7 /opt/none/libamdhip64.so").finds_nothing();
    machine.doctor("use 5.2.3", "--run -- ./opener libamdhip64.so.7 crash").only("error missing-library", &["tried"]);
    let noted = "--run -- echo librccl.so.1: cannot open shared object file";
    machine.doctor("use 5.2.3", noted).only("warning missing-library", &["librccl.so.1"]);
}

#[test]
fn an_emulated_gpu_is_not_said_to_be_absent() {
    let machine = with_opener();
    for order in ["exec --emulate -- rocmenv doctor --run", "doctor --run -- rocmenv exec --emulate"] {
        let run = machine.run(&format!("use 5.2.3; rocmenv {order} -- sh -c './opener libamdhip64.so.5; exit 3'"));
        run.ok().prints("an emulated one").prints("no cause was found").omits("no AMD GPU");
    }
}

#[test]
fn a_failure_is_said_beside_warnings_that_do_not_explain_it() {
    let run = Machine::fake(&["6.2.4"]).run("use 6.2; CC=/gone/gcc rocmenv doctor --run -- false");
    run.ok().prints("0 errors, 1 warning").prints("The command failed");
}
