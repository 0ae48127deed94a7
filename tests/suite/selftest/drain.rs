//! Ways for a job on three nodes to go wrong. In each, the nodes that fail are exactly the bad ones.

use super::*;

/// What befalls n1 to n3, a command that then disturbs the job, each node's cause, and how the job ends.
type Row = (&'static str, &'static str, &'static str, &'static str);

/// The faults that are a node's own. `held` and `late` are those too where nothing ends the job.
const BAD: [&str; 7] = ["damaged", "unmounted", "killed", "crashes", "orphaned", "frozen", "down"];

const SRUN: &str = "srun -N3 ./cluster.sh node";
const CLUSH: &str = "clush -R exec -w n[1-3] ./cluster.sh rsh %h ./cluster.sh node";
const STEP: &str = "$(squeue -h -o %i).0";

/// With any launcher.
const OWN_REPORTS: [Row; 3] = [
    ("stackless stackless stackless", "", "setup setup setup", "completed"),
    ("ok damaged ok", "", "none stack none", "completed"),
    ("ok cramped skipped", "", "none limit no-answer", "completed"),
];
/// With a launcher that goes on when a task is lost.
const LOSSES: [Row; 3] = [
    ("ok unshared unshared", "", "none setup setup", "completed"),
    ("ok unmounted ok", "", "none unreachable none", "completed"),
    ("ok killed ok", "", "none died none", "completed"),
];
/// With one that then ends the others.
const ABORTS: [Row; 3] = [
    ("held unmounted held", "", "job-ended unreachable job-ended", "aborted"),
    ("ok killed held", "", "none died job-ended", "aborted"),
    ("held crashes ok", "", "job-ended died none", "aborted"),
];
const HANGS: [Row; 3] = [
    ("ok held ok", "", "none hung none", "completed"),
    ("ok frozen ok", "", "none hung none", "stopped"),
    ("ok late ok", "", "none hung none", "stopped"),
];

fn mpirun() -> String {
    let mpirun = lab::part("tools/openmpi/bin/mpirun");
    let options = "--allow-run-as-root --bind-to none -x CLONE --prtemca plm_ssh_no_tree_spawn 1 --host n1,n2,n3";
    format!("{} {options} --prtemca plm_ssh_agent \"$PWD/cluster.sh rsh\" ./cluster.sh node", mpirun.display())
}

/// Runs the rows in order, beside one Slurm.
fn check(options: &str, tables: &[(&str, &[Row])]) {
    lab::as_root();
    let (sandbox, _) = with_clone();
    sandbox.script("cluster.sh", include_str!("cluster.sh"));
    sandbox.write("empty", "");
    sandbox.write("held.c", "#include <stdlib.h>\n#include <unistd.h>\nint main() { system(SETTLE); pause(); }");
    let rows = || tables.iter().flat_map(|(launcher, rows)| rows.iter().map(move |row| (launcher, row))).enumerate();
    // Open MPI's daemons will not use the loopback device.
    let mut script = r#"gcc -w held.c -o held -DSETTLE="\"touch $PWD/state/\$NODE\""; mkdir shared
        ip link add name v0 type veth peer name v1; ip address add 192.0.2.1/24 dev v0; ip link set v0 up
        rocmenv selftest 5.2.3 --prebuilt built --device none >/dev/null || true"#
        .to_owned();
    for (number, (launcher, (faults, event, ..))) in rows() {
        let launcher = launcher.replace('"', "'");
        script += &format!("\n./cluster.sh job {number} '{faults}' '{event}' \"{launcher}\" {options}");
    }
    Run::of(sandbox.command(lab::with_slurm()).args(["--nodes", "3", "bash", "-euc", &script])).ok();

    let mut wrong = Vec::new();
    for (number, (launcher, &(faults, event, causes, job))) in rows() {
        let run = sandbox.bash(&format!("cat {number}.json; cat {number}.log >&2; exit $(<{number}.status)"));
        let result = result(&run);
        let nodes = result["nodes"].as_array().unwrap();
        let found = Vec::from_iter(nodes.iter().map(|node| node["cause"].as_str().unwrap())).join(" ");
        let drained = Vec::from_iter(nodes.iter().map(|node| node["verdict"] == "failed"));
        let hangs_alone = event.is_empty() && ["ok held ok", "ok late ok"].contains(&faults);
        let is_bad = |(index, fault)| {
            BAD.contains(&fault)
                || (hangs_alone && fault != "ok")
                || event.contains(&format!("n{} state=down", index + 1))
        };
        let bad = Vec::from_iter(faults.split(' ').enumerate().map(is_bad));
        if (found.as_str(), &drained, run.code) != (causes, &bad, Some(1)) || result["job"] != job {
            wrong.push(format!("{launcher}: {faults}; {event}: gave {found}, {}\n{}", result["job"], run.stderr));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn under_slurm() {
    let (kill_step, stop_step) = (format!("scancel -s KILL {STEP}").leak(), format!("scancel -s USR1 {STEP}").leak());
    let events: [Row; 4] = [
        ("ok held late", "scancel -p debug", "none job-ended job-ended", "cancelled"),
        ("ok held held", kill_step, "none job-ended job-ended", "cancelled"),
        ("ok held late", stop_step, "none job-ended job-ended", "cancelled"),
        ("ok held held", "scontrol update nodename=n2 state=down reason=x", "none unreachable job-ended", "aborted"),
    ];
    let refused = [("ok ok ok", "", "no-answer no-answer no-answer", "not-started")];
    let impatient = [("skipped late late", "", "no-answer no-answer no-answer", "not-started")];
    let tables = [
        (SRUN, &OWN_REPORTS[..]),
        (SRUN, &LOSSES),
        ("srun -N3 --kill-on-bad-exit ./cluster.sh node", &ABORTS),
        ("srun -N3 -p nosuch", &refused),
        ("srun -N3 --wait 1 ./cluster.sh node", &impatient),
        (SRUN, &events),
    ];
    check("", &tables);
}

#[test]
fn under_clush() {
    let down = [
        ("ok down ok", "", "none unreachable none", "completed"),
        ("ok refused ok", "", "none setup none", "completed"),
    ];
    let gathering = CLUSH.replace("clush", "clush -b");
    check("", &[(CLUSH, &OWN_REPORTS), (CLUSH, &LOSSES), (&gathering, &down)]);
}

#[test]
fn under_mpirun() {
    let lost = [("ok orphaned held", "", "none died job-ended", "aborted")];
    check("", &[(&mpirun(), &OWN_REPORTS), (&mpirun(), &ABORTS), (&mpirun(), &lost)]);
}

#[test]
fn when_time_runs_out() {
    lab::long_run_only("each of its jobs waits for a time limit");
    let all = [("held held held", "", "no-answer no-answer no-answer", "completed")];
    let suspended = [("ok held held", "scontrol suspend $(squeue -h -o %i)", "none job-ended job-ended", "stopped")];
    check("--timeout 10", &[(SRUN, &HANGS), (CLUSH, &HANGS), (&mpirun(), &HANGS), (SRUN, &all), (SRUN, &suspended)]);
    let limit = "scontrol update job=$(squeue -h -o %i) endtime=now+1";
    check(
        "",
        &[("srun -N3 -t 5 ./cluster.sh node", &[("held ok late", limit, "job-ended none job-ended", "time-limit")])],
    );
}
