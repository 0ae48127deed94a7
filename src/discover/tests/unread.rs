//! What could not be read is said whenever it could change the answer. A link to itself cannot be read even by root.

use std::fs;

use serde_json::{Value, json};

use super::Machine;

impl Machine {
    fn make_unreadable(&self, relative: &str) {
        let path = self.path(relative);
        let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
        self.link(relative, relative);
    }

    /// The warnings and notes that go with the choice.
    #[track_caller]
    fn said_for(&self, request: &str) -> String {
        let selection = self.select(request).unwrap();
        self.short(&[selection.inventory.warnings, selection.stack.notes].concat().join("\n"))
    }

    fn record(&self, name: &str, prefix: &str, dependencies: &[(&str, &str)]) -> Value {
        self.tree(prefix, &["lib/libamdhip64.so"]);
        let edges: Vec<Value> = dependencies.iter().map(|(name, hash)| json!({"name": name, "hash": hash})).collect();
        let spec = json!({"name": name, "version": "6.1.2", "dependencies": edges});
        json!({"spec": spec, "path": self.path(prefix), "installed": true})
    }
}

#[test]
fn an_unreadable_stack_is_named_to_those_who_might_have_got_it() {
    for damaged in ["", "/.info", "/.info/version"] {
        let machine = Machine::with(&["5.7.1", "6.2.4", "6.2.9", "7.0.0"]);
        // With this much it is still listed, but as 6.2.
        machine.write("opt/rocm-6.2.9/share/hip/version", "HIP_VERSION_MAJOR=6\nHIP_VERSION_MINOR=2\n");
        machine.make_unreadable(&format!("opt/rocm-6.2.9{damaged}"));
        for request in ["6.2", "6", "<7"] {
            assert_eq!(machine.root_for(request), "opt/rocm-6.2.4");
            assert!(machine.said_for(request).starts_with("skipped opt/rocm-6.2.9"), "{damaged} {request}");
        }
        for request in ["6.2.4", "5", "latest", "./opt/rocm-6.2.4"] {
            assert_eq!(machine.said_for(request), "", "{damaged} {request}");
        }
        assert!(!machine.inventory().warnings.is_empty(), "{damaged}");
    }
}

#[test]
fn a_stack_that_cannot_be_assembled_is_not_passed_over_in_silence() {
    let machine = Machine::with(&["6.2.4", "6.2.9"]);
    machine.make_unreadable("opt/rocm-6.2.9/lib");
    assert!(machine.said_for("6.2").starts_with("skipped opt/rocm-6.2.9: cannot read opt/rocm-6.2.9/lib/"));
    for folder in ["bin", "include", "amdgcn"] {
        machine.make_unreadable(&format!("opt/rocm-6.2.9/{folder}"));
    }
    assert_eq!(machine.root_for("6.2"), "opt/rocm-6.2.4");
    assert!(machine.said_for("6.2").starts_with("skipped opt/rocm-6.2.9: cannot read opt/rocm-6.2.9/include/"));
    let inventory = machine.inventory();
    assert_eq!(inventory.warnings_with(&inventory.stacks().1).len(), 1);
}

#[test]
fn whatever_may_hold_any_version_is_named() {
    let cases = [
        ("ROCMENV_PATH", "place", "place"),
        ("ROCMENV_PATH", "place", "place/.spack-db/index.json"),
        ("VIRTUAL_ENV", "place", "place/lib/python3.12/site-packages"),
        ("CONDA_PREFIX", "place", "place/conda-meta"),
        ("EASYBUILD_PREFIX", "place", "place/software/HIP"),
        ("SPACK_ENV", "place", "place/spack.yaml"),
    ];
    for (variable, value, unreadable) in cases {
        let mut machine = Machine::with(&["6.2.4"]);
        machine.make_unreadable(unreadable);
        machine.set(variable, &[value]);
        machine.settings.roots.push(machine.path("opt"));
        assert!(machine.said_for("latest").starts_with("skipped place"), "{unreadable}");
    }
}

#[test]
fn a_missing_root_matters_unless_an_earlier_one_has_that_very_version() {
    let mut machine = Machine::with(&["6.2.4"]);
    machine.set("ROCM_PATH", &["removed"]);
    machine.make_unreadable("opt/lost+found");
    assert_eq!(machine.said_for("latest"), "");
    machine.set("ROCMENV_PATH", &["opt", "unmounted"]);
    assert!(machine.said_for("6.2").starts_with("skipped unmounted: No such file"));
    assert_eq!(machine.said_for("6.2.4"), "");
    machine.set("ROCMENV_PATH", &["unmounted", "opt"]);
    assert!(machine.said_for("6.2.4").starts_with("skipped unmounted"));
}

#[test]
fn a_spack_record_with_text_for_a_hash_is_refused() {
    let machine = Machine::with(&["5.7.1"]);
    let text = "abcdefg\nos.execute('id')";
    let installs = json!({
        text: machine.record("hip", "opt/store/a", &[]),
        "bbbbbbb": machine.record("hip", "opt/store/b", &[("comgr", text)]),
    });
    machine.store("opt/store", installs);
    assert_eq!(machine.list(), ["5.7.1 prefix opt/rocm-5.7.1"]);
    let said = machine.said_for("latest");
    assert!(said.contains("index.json: its record of hip@6.1.2 has a hash that is not") && !said.contains("execute"));
}

#[test]
fn an_external_that_names_only_a_module_is_explained() {
    let machine = Machine::with(&[]);
    let external = |name: &str| {
        let spec = json!({"name": name, "version": "6.2.1", "external": {"path": null, "module": ["rocm/6.2.1"]}});
        json!({"spec": spec, "path": null, "installed": true})
    };
    let built = machine.record("hip", "opt/a", &[("comgr", "ccccccc")]);
    machine.store("opt", json!({"aaaaaaa": built, "bbbbbbb": external("hip"), "ccccccc": external("comgr")}));
    assert!(machine.said_for("6.1").starts_with("the external comgr@6.2.1 has no path"));
    assert!(machine.select("6.2").unwrap_err().message.contains("index.json: the external hip@6.2.1 has no path"));
}
