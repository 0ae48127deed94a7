//! What `doctor` prints, and what it leaves alone.

use super::Machine;
use crate::support::Sandbox;
use crate::support::release::source;

#[test]
fn a_ticket_has_the_facts_and_no_other_part_of_the_environment() {
    let machine = Machine::real(&[]);
    let private = "export API_TOKEN=hunter2 HIPCHAT_KEY=hunter2 PATH=$PATH:/hunter2/bin LD_LIBRARY_PATH=/hunter2/lib";
    for format in ["", "--json"] {
        let run = machine
            .run(&format!("{private}; use 5.2.3; HIP_VISIBLE_DEVICES=0 rocmenv doctor {format}"))
            .ok()
            .says_nothing();
        let facts = [
            "opt/rocm-5.2.3/lib:...",
            "clang 15",
            "libamdhip64.so.5.2",
            "amdgpu is",
            "ROCM_PATH",
            "HIP_VISIBLE_DEVICES",
        ];
        facts.iter().fold(run, |run, fact| run.prints(fact)).omits("hunter2").omits("ROCMENV_STATE");
    }
}

#[test]
fn root_causes_come_first_and_only_errors_fail() {
    let machine = Machine::fake(&["6.2.4"]);
    let setup = "use 6.2; export HIP_PLATFORM=hcc";
    machine
        .run(&format!("{setup}; rocmenv doctor"))
        .ok()
        .prints("0 errors, 1 warning")
        .prints("run: export HIP_PLATFORM='amd'");
    let diagnosis = machine.doctor(&format!("{setup} TMPDIR=/gone HIP_PATH="), "");
    assert_eq!(diagnosis.are(&["error stale-variable", "error tmpdir", "warning platform"]).run.json()["schema"], 1);
}

#[test]
fn with_a_stack_the_shell_is_examined_as_activation_would_leave_it() {
    let machine = Machine::fake(&["6.2.4"]);
    machine.doctor("export HIP_PATH=/gone", "6.2 --arch gfx90a").finds_nothing();
    machine.doctor("export TMPDIR=/gone", "6.2 --arch gfx90a").only("error tmpdir", &["/gone"]);
    machine.sandbox.rocmenv("doctor 9.9").exits(1).says("no ROCm stack matches");
    machine.sandbox.rocmenv("doctor --gcc 12").exits(2);
}

#[test]
fn it_runs_nothing_and_leaves_nothing() {
    let machine = Machine::real(&[]);
    crate::support::lab::tool("strace");
    for arguments in ["", "5.2.3 --arch gfx90a", "--binary /usr/bin/rocminfo", "--log hello.hip"] {
        let script = format!(
            "strace -fqq -o trace -e execve rocmenv doctor {arguments} >/dev/null; wc -l <trace; find home tmp -mindepth 1 ! -regex 'tmp/rocmenv-[0-9]+'"
        );
        assert_eq!(machine.run(&script).ok().stdout, "1\n", "{arguments}");
    }
}

#[test]
fn control_characters_and_stray_bytes_stay_text() {
    let machine = Machine::fake(&[]);
    let setup = r"export HIP_PATH=$'/gone/\e[2J\xff'";
    machine.run(&format!("{setup}; rocmenv doctor")).exits(1).prints(r"/gone/\u{1b}[2J").omits("\x1b");
    machine.cures(setup, "", "error stale-variable", &["HIP_PATH"]);
}

#[test]
fn the_manuals_examples_run_and_it_lists_every_kind() {
    let machine = Machine::real(&[]);
    let page = include_str!("../../../docs/troubleshooting.md");
    let examples: Vec<_> = page.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(examples.len() >= 3);
    machine.run(&examples.concat()).ok().prints("No fault was found").prints("error[bitcode]");
    for table in std::fs::read_dir(source().join("src/knowledge/messages")).unwrap() {
        let table = std::fs::read_to_string(table.unwrap().path()).unwrap();
        for kind in table.lines().filter_map(|line| line.strip_prefix("kind = ")) {
            assert!(page.contains(&format!("| `{}` |", kind.trim_matches('"'))), "{kind}");
        }
    }
}

#[test]
fn a_shell_with_no_stack_is_told_so_and_what_would_be_wrong_after_activation() {
    let mut sandbox = Sandbox::new();
    let stack = sandbox.stack("6.2.4");
    sandbox.var("PATH", sandbox.path("bin"));
    sandbox
        .rocmenv("doctor --arch gfx90a")
        .ok()
        .prints("none is in use")
        .prints("rocmenv activate 6.2.4")
        .prints("0 errors, 1 warning");
    std::fs::write(stack.join("bin/hipcc"), "").unwrap();
    sandbox.rocmenv("doctor --arch gfx90a").exits(1).prints("error[damaged-stack]: once ROCm 6.2.4 is active");
    sandbox
        .var("HIP_PATH", "")
        .rocmenv("doctor")
        .exits(1)
        .prints("none is in use")
        .prints("HIP_PATH is set to the empty");
}
