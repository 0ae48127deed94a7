//! The odd node out, through a real Slurm, clush and pdsh. All their nodes are this machine.

use super::*;

const SELFTEST: &str = "rocmenv selftest 5.2.3 --prebuilt built --device emulated";
/// For runs with no build and no healthy node, which a busy machine could make late.
const SHORT: &str = "--timeout 3";

/// `node NAME COMMAND...` is a node with the fault that the file `faults/NAME` gives.
/// Under Slurm it takes no name, and without Slurm it drops the environment, as ssh does.
const NODE: &str = r#"#!/bin/bash
name=${SLURMD_NODENAME-$1}
[[ -v SLURMD_NODENAME ]] || set -- env -i "${@:2}"
runtime=$(realpath "$CLONE/lib/libamdhip64.so")
case $(cat "faults/$name" 2>/dev/null) in
  broken) exec unshare -m sh -c 'mount --bind empty "$0" && exec "$@"' "$runtime" "$@" ;;
  stuck) exec unshare -m sh -c 'mount --bind stuck "$0" && exec "$@"' "$(echo */rocmenv-selftest-*)/selftest" "$@" ;;
  frozen) "$@" | sed -u 3q; exec sleep 600 ;;
  dies) "$@" | sed -u 3q ;;
  missing) exit 255 ;;
  asleep) exec sleep 600 ;;
  *) exec "$@" ;;
esac
"#;

fn cluster() -> Sandbox {
    lab::as_root();
    let (sandbox, _) = with_clone();
    sandbox.script("node", NODE);
    sandbox.write("empty", "");
    // A program whose runtime never returns.
    sandbox.write("stuck.c", "#include <unistd.h>\nint main() { pause(); }");
    sandbox.bash("gcc stuck.c -o stuck").ok();
    sandbox
}

#[track_caller]
fn assert_nodes(document: &Value, expected: &[(&str, &str, &str)]) {
    let nodes = document["results"][0]["nodes"].as_array().unwrap();
    assert_eq!(nodes.len(), expected.len(), "{document:#}");
    for (node, (host, verdict, detail)) in nodes.iter().zip(expected) {
        let has_detail = node["detail"].as_str().unwrap().contains(detail);
        assert!(node["host"] == *host && node["verdict"] == *verdict && has_detail, "{node:#}");
    }
}

#[test]
fn slurm_names_a_broken_a_hung_and_a_missing_node() {
    let sandbox = cluster();
    lab::tool("srun");
    let script = format!(
        "{SELFTEST} --launcher 'srun -N3 -n6' --expect-nodes 3
        mkdir faults; echo broken >faults/n1; echo frozen >faults/n2; echo asleep >faults/n3
        {SELFTEST} {SHORT} --launcher 'srun -N3 --kill-on-bad-exit --label ./node' --json >faults.json || echo faults gave $?
        scontrol update nodename=n2 state=drain reason=test
        {SELFTEST} --launcher 'srun -N2-3' --expect-nodes 'n[1-3]'"
    );
    let run = Run::of(sandbox.command(lab::with_slurm()).args(["--nodes", "3", "bash", "-euc", &script])).exits(1);
    let run = run.prints("passed on an emulated gfx90a through srun, on n[1-3];").prints("faults gave 1");
    run.prints("failed at run: n[1,3] passed; n2 not run: it did not answer; drain no node; test n2 again\n");
    let expected = [
        ("n1", "failed", "/lib/libamdhip64.so"),
        ("n2", "failed", "it started, but did not finish within 3 s"),
        ("n3", "failed", "it did not start the test within 3 s"),
    ];
    assert_nodes(&sandbox.bash("cat faults.json").json(), &expected);
    assert_nothing_is_left(&sandbox);
}

#[test]
fn pdsh_and_clush_name_them_too_although_they_exit_with_0() {
    let sandbox = cluster();
    for (name, fault) in [("n3", "broken"), ("n4", "stuck"), ("n5", "dies"), ("n6", "missing")] {
        sandbox.write(format!("faults/{name}"), fault);
    }
    let launch = |launcher: &str, hosts: &str, options: &str| {
        let launcher = format!("{} -R exec -w {hosts} ./node %h", lab::tool(launcher).display());
        sandbox.bash(&format!("{SELFTEST} --launcher '{launcher}' {options}")).exits(1)
    };

    let verdict = "n[1-2] passed; n5 failed: it started, but did not finish; n6 failed: the launcher could not start the test on it; drain n[5-6]\n";
    launch("pdsh", "n[1-2,5-6]", "--junit nodes.xml").prints(format!("failed at run: {verdict}"));
    let read = "import xml.etree.ElementTree as xml
print(*[case.get('name') + '=' + case[0].tag for case in xml.parse('nodes.xml').getroot()[0]][5:])";
    sandbox.write("read.py", read);
    sandbox
        .bash("python3 read.py")
        .ok()
        .prints("node n1=system-out node n2=system-out node n5=failure node n6=failure\n");

    let run = launch("clush", "n[3-6]", &format!("{SHORT} --json"));
    let expected = [
        ("n3", "failed", "is empty"),
        ("n4", "failed", "selftest did not end within 3 s"),
        ("n5", "failed", "it started, but did not finish"),
        ("n6", "failed", "could not start the test"),
    ];
    assert_nodes(&run.json(), &expected);
    assert_finds(&run, "damaged-stack", "n3: ");
    assert_nothing_is_left(&sandbox);
}
