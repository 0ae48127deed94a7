//! Which stack a request means.

use super::Machine;

#[test]
fn a_range_means_the_newest_stack_in_it() {
    let mut machine = Machine::with(&["5.7.1", "6.2.4", "6.4.1", "7.0.0"]);
    for (range, version) in [(">=6.2", "7.0.0"), (">=6.0,<7", "6.4.1"), ("<=6.2", "6.2.4"), (">=6,<7,!=6.4", "6.2.4")] {
        assert_eq!(machine.root_for(range), format!("opt/rocm-{version}"), "{range}");
    }
    assert!(machine.select(">7").unwrap_err().message.contains("no ROCm stack matches `>7`"));

    machine.configure("aliases = { stable = '>=6,<7' }\n[[policy]]\nstack = '>=6.3'\nhidden = true");
    assert_eq!(machine.root_for("stable"), "opt/rocm-6.2.4");
    assert_eq!(machine.root_for(">=5"), "opt/rocm-6.2.4");
    assert_eq!(machine.root_for("7.0.0"), "opt/rocm-7.0.0");

    machine.write("project/.rocm-version", "\u{feff}>= 5.7, <6  # the last to support our GPUs\r\n");
    machine.host.working_dir = Some(machine.path("project"));
    assert_eq!(super::select::choose(None, &machine.host, &machine.settings).unwrap().stack.id, "5.7.1");
}

#[test]
fn a_range_with_a_mistake_is_explained_wherever_it_stands() {
    let mut machine = Machine::with(&["6.2.4"]);
    let error = machine.select(">=6.x").unwrap_err();
    assert_eq!(
        error.message,
        "`>=6.x` is not a range: `6.x` is not a version such as 6.2 or 6.2.4 (asked for by the command line)"
    );
    machine.configure("[[policy]]\nstack = '~=6.2'\nhidden = true");
    assert!(
        machine.select("6").unwrap().inventory.warnings[0].starts_with("a [[policy]] applies to no stack: `~=6.2`")
    );
}

#[test]
fn a_retired_stack_and_a_sanitizer_build_yield() {
    let mut machine = Machine::with(&["6.2.4", "6.4.1"]);
    machine.configure("[[policy]]\nstack = '6.4'\nretired = 'it miscompiles'");
    assert_eq!(machine.root_for("6"), "opt/rocm-6.2.4");
    assert_eq!(machine.root_for("6.4"), "opt/rocm-6.4.1");
    machine.stack("opt/rocm/core-asan-7.10", "7.10.0");
    machine.stack("opt/rocm/core-7.10", "7.10.0");
    assert_eq!(machine.root_for("7.10"), "opt/rocm/core-7.10");
}

#[test]
fn every_id_selects_its_own_stack_and_is_bare_where_that_is_enough() {
    let mut machine = Machine::with(&["6.1", "6.2", "6.2.4", "6.3.0", "7.0.0rc1", "7.0.0"]);
    machine.stack("opt/twin", "6.3.0");
    machine.stack("later/rocm", "6.2.4");
    machine.set("ROCMENV_PATH", &["opt", "later"]);
    let stacks = machine.inventory().listed();
    let bare: Vec<&str> = stacks.iter().map(|stack| stack.id.as_str()).filter(|id| !id.contains('/')).collect();
    assert_eq!((bare, stacks.len()), (vec!["7.0.0", "7.0.0rc1", "6.2.4", "6.1"], 8));
    for stack in &stacks {
        assert_eq!(machine.select(&stack.id).unwrap().stack.root, stack.root);
    }
    assert!(machine.select("6.3").unwrap_err().message.contains("fits 2 builds equally"));
}
