//! Running through a launcher, and through a real Slurm.

use super::*;

fn with_slurm(sandbox: &Sandbox, script: &str) -> Run {
    lab::as_root();
    lab::tool("srun");
    Run::of(sandbox.command(lab::with_slurm()).args(["bash", "-euc", script]))
}

#[test]
fn a_named_launcher_with_a_gpu_passes_and_its_old_output_does_not() {
    let sandbox = sandbox();
    let variables = emulator_in(&sandbox.folder("gpu"));
    let variables: String = variables.iter().map(|(name, value)| format!("{name}={} ", value.display())).collect();
    sandbox.script("launch", &format!("#!/bin/sh\n{variables} \"$@\" | tee recording"));
    sandbox.settings("arch = ['gfx90a']\n[launchers]\ndev = './launch'");
    let run = sandbox.rocmenv("selftest 5.2.3 --launcher dev --json").ok();
    assert_stage(&run, "run", "passed", "which offered 1 GPU (gfx90a)");
    assert_eq!(result(&run)["ran_on"], "launcher");

    let run = sandbox.rocmenv("selftest 5.2.3 --launcher 'sh -c \"cat recording\"' --json");
    assert_fails(&run, "run", "wrong values");
    assert_nothing_is_left(&sandbox);
}

#[test]
fn a_launcher_that_runs_nothing_or_is_not_there_fails() {
    let sandbox = sandbox();
    assert_fails(&sandbox.rocmenv("selftest system --launcher true --json"), "run", "the program never ran");
    assert_fails(&sandbox.rocmenv("selftest system --launcher dve --json"), "environment", "`dve` is no program");
}

#[test]
fn libraries_are_judged_on_the_launchers_side() {
    let sandbox = sandbox();
    let run = sandbox.rocmenv("selftest 5.2.3 --launcher 'env -u LD_LIBRARY_PATH' --device emulated --json");
    assert_fails(&run, "run", "is loaded from /usr/lib/");
}

#[test]
fn a_slurm_job_passes_by_emulation_and_fails_for_want_of_a_gpu() {
    let sandbox = sandbox();
    let script = format!(
        "{}
        rocmenv selftest system --launcher 'srun --ntasks=2 --label' --device emulated
        rocmenv selftest system --launcher srun",
        documented("sh", "srun")
    );
    let run = with_slurm(&sandbox, &script);
    let run = run.exits(1).prints("failed at run: the launcher's node (").prints("has no AMD GPU");
    assert_eq!(run.stdout.matches("passed on an emulated gfx90a through srun").count(), 2, "{run}");
    assert_nothing_is_left(&sandbox);
}

#[test]
fn a_time_out_or_a_signal_cancels_the_job() {
    let sandbox = sandbox();
    sandbox.script("hang", "#!/bin/sh\necho 'rocmenv: node a 1 last \"started\";'; exec sleep 600");
    let script = r#"
        until_queue() { for _ in {1..600}; do [[ $(squeue -h -o %T) == "$1" ]] && return; sleep 0.1; done; exit 9; }
        rocmenv selftest system --launcher 'srun --begin=now+1hour' --queue-timeout 6 || echo "gave up with $?"
        until_queue ''
        for case in 'PENDING --begin=now+1hour' 'RUNNING ./hang'; do
          rocmenv selftest system --launcher "srun ${case#* }" &
          until_queue "${case% *}"
          kill -INT $!
          wait $! || echo "${case% *} ended with $?"
          until_queue ''
        done"#;
    let run = with_slurm(&sandbox, script);
    let run = run.ok().says("queued and waiting").says("waiting for the job to start (5 of 6 s)");
    let run = run.prints("srun did not start the program within 6 s").prints("gave up with 77");
    run.prints("PENDING ended with 130").prints("RUNNING ended with 130");
    assert_nothing_is_left(&sandbox);
}
