//! Healthy machines with AMD's layouts, made of Debian's newest binaries by `tests/lab/parts/amd-layouts`.

use serde_json::{Value, json};

use crate::support::{Run, Sandbox, lab};

const NOBODY: u32 = 65534;
const NIGHTLY: &str = "7.14.0a20260601";
const SITE: &str = "/opt/venv/lib/python3.12/site-packages";
const VENV_ON_PATH: &str = "PATH=/opt/venv/bin:$PATH";
const PLAIN_DOCTOR: &str = "HCC_AMDGPU_TARGET=gfx90a rocmenv doctor";
const ACTIVATED_DOCTOR: &str = "rocmenv exec --arch gfx90a -- rocmenv doctor";

/// A root of the lab, with no settings, and the lines that its user runs first.
struct Machine {
    root: &'static str,
    user: u32,
    setup: String,
}

impl Machine {
    fn new(root: &'static str, setup: &str) -> Self {
        Self { root, user: NOBODY, setup: setup.to_owned() }
    }

    /// The changes that `setup` makes are private to each run.
    fn changed(root: &'static str, setup: &str) -> Self {
        Self { user: 0, ..Self::new(root, setup) }
    }

    fn run(&self, script: &str) -> Run {
        let script = format!("unset ROCMENV_PATH ROCMENV_CONFIG\n{}\n{script}", self.setup);
        Sandbox::new().bash_in(self.root, self.user, &script)
    }

    /// Every stack is whole, and nothing is said about any.
    fn stacks(&self) -> Vec<Value> {
        let stacks = self.run("rocmenv list --json").ok().says_nothing().json()["stacks"].as_array().unwrap().clone();
        assert!(stacks.iter().all(|stack| stack["missing"] == json!([])), "{stacks:#?}");
        stacks
    }

    #[track_caller]
    fn lists_only(&self, id: &str, origin: &str, root: &str) {
        let stacks = self.stacks();
        let rows: Vec<Value> =
            stacks.iter().map(|stack| json!([stack["id"], stack["origin"], stack["root"]])).collect();
        assert_eq!(rows, [json!([id, origin, root])]);
    }

    #[track_caller]
    fn findings(&self, command: &str) -> Vec<Value> {
        self.run(&format!("{command} --json")).ok().json()["findings"].as_array().unwrap().clone()
    }

    #[track_caller]
    fn has_a_quiet_doctor(&self) {
        for command in [PLAIN_DOCTOR, ACTIVATED_DOCTOR] {
            assert_eq!(json!(self.findings(command)), json!([]), "{command}");
        }
    }

    /// TheRock tells the loader nothing, so until it is activated a program that its hipcc builds does not start.
    #[track_caller]
    fn only_needs_activating(&self) {
        let findings = self.findings(PLAIN_DOCTOR);
        let [finding] = &findings[..] else { panic!("{findings:#?}") };
        assert_eq!((&finding["kind"], &finding["severity"]), (&json!("missing-library"), &json!("warning")));
        assert!(finding["fix"].as_str().unwrap().contains("rocmenv activate"), "{finding:#}");
        assert_eq!(json!(self.findings(ACTIVATED_DOCTOR)), json!([]));
    }

    /// Returns the stages that were skipped. All others passed, with no warning.
    #[track_caller]
    fn passes(&self, arguments: &str) -> Vec<String> {
        let run = self
            .run(&format!("rocmenv selftest {arguments} --arch gfx90a --json"))
            .ok()
            .omits("warning:")
            .omits("\"severity\"");
        let report = run.json();
        let mut skipped = Vec::new();
        for result in report["results"].as_array().unwrap() {
            assert_eq!((&result["verdict"], &result["warnings"]), (&json!("passed"), &json!([])), "{run}");
            let stages = result["stages"].as_array().unwrap().iter().filter(|stage| stage["status"] != "passed");
            // Only the wheels are laid out with rocBLAS.
            let stages = stages.filter(|stage| stage["detail"] != "the stack has no rocBLAS");
            skipped.extend(stages.map(|stage| stage["name"].as_str().unwrap().to_owned()));
        }
        skipped
    }
}

#[test]
fn debians_newest_is_whole() {
    let machine = Machine::new("latest", "");
    let stacks = machine.stacks();
    assert_eq!((stacks.len(), &stacks[0]["id"]), (1, &json!("system")));
    machine.run("rocmenv exec '>=7.2' -- true").ok();
    machine.has_a_quiet_doctor();
    assert_eq!(machine.passes(""), [""; 0]);
}

#[test]
fn amds_packages_are_healthy_beside_ubuntus_runtime() {
    let machine = Machine::new("amd-packages", "");
    let root = machine.run("realpath /opt/rocm").ok().stdout.trim().to_owned();
    machine.lists_only(root.strip_prefix("/opt/rocm-").unwrap(), "prefix", &root);
    machine.has_a_quiet_doctor();
    assert_eq!(machine.passes("--all"), [""; 0]);
}

#[test]
fn ubuntus_runtime_is_not_published_and_borrows_nothing() {
    let machine = Machine::new("amd-packages", "");
    machine
        .run("rocmenv modulefile --all --format tcl --output modules >/dev/null; ls modules/rocm")
        .ok()
        .prints("7.")
        .omits("system");
    let system = machine.run("rocmenv show system --json").ok().json();
    let components: Vec<&String> = system["components"].as_object().unwrap().keys().collect();
    assert_eq!((json!(components), &system["version"]), (json!(["comgr", "hip-runtime", "hsa"]), &json!("5.7")));

    // It yields even to an older stack, and is listed where there is no other.
    let older = Machine::changed("amd-packages", "echo 5.6.1 >/opt/rocm/.info/version");
    older.run("rocmenv exec latest -- rocmenv current").ok().prints("5.6.1");
    Machine::changed("amd-packages", "rm -r /opt/rocm*").run("rocmenv list").ok().prints("system").prints("lacks");
}

#[test]
fn therocks_tarball_is_healthy_with_or_without_hipcc() {
    let machine = Machine::new("therock-tarball", "export ROCM_PATH=/opt/rocm PATH=/opt/rocm/bin:$PATH");
    machine.lists_only(NIGHTLY, "therock", "/opt/rocm-7.14.0");
    machine.only_needs_activating();

    let retired = Machine::changed("therock-tarball", "rm /opt/rocm/bin/hip{cc,config}");
    retired.lists_only(NIGHTLY, "therock", "/opt/rocm-7.14.0");
    assert_eq!(json!(retired.findings(ACTIVATED_DOCTOR)), json!([]));
    assert_eq!(retired.passes(""), [""; 0]);
}

#[test]
fn therocks_packages_are_healthy() {
    let machine = Machine::new("therock-packages", "");
    machine.lists_only("7.14.0", "therock", "/opt/rocm/core-7.14");
    machine.only_needs_activating();
    assert_eq!(machine.passes(""), [""; 0]);
}

#[test]
fn therocks_wheels_are_healthy_in_a_venv_that_is_only_on_path() {
    let machine = Machine::new("therock-wheels", VENV_ON_PATH);
    machine.lists_only(NIGHTLY, "wheel", &format!("{SITE}/_rocm_sdk_devel"));
    machine.has_a_quiet_doctor();
    assert_eq!(machine.passes(""), [""; 0]);

    // As PyTorch is set up: it loads the runtime wheels, and not the devel tree.
    let setup = format!("export VIRTUAL_ENV=/opt/venv ROCM_HOME={SITE}/_rocm_sdk_core");
    let machine = Machine::new("therock-wheels", &setup);
    machine.lists_only(NIGHTLY, "wheel", &format!("{SITE}/_rocm_sdk_devel"));
    let doctor =
        format!("rocmenv exec --arch gfx90a -- rocmenv doctor --binary {SITE}/_rocm_sdk_libraries/lib/librocblas.so.*");
    let run = machine.run(&format!("{doctor} --json")).ok();
    assert_eq!(run.json()["findings"], json!([]), "{run}");
}

#[test]
fn every_layout_passes_the_full_selftest() {
    lab::long_run_only("it builds many programs in each of four layouts");
    assert_eq!(Machine::new("amd-packages", "").passes("--all --full"), [""; 0]);
    for machine in [
        Machine::changed("therock-tarball", "rm /opt/rocm/bin/hip{cc,config}"),
        Machine::new("therock-packages", ""),
        Machine::new("therock-wheels", VENV_ON_PATH),
    ] {
        assert_eq!(machine.passes("--full"), [""; 0], "{}", machine.root);
    }
}

#[test]
fn therocks_wheels_build_and_run_before_the_devel_tree_is_unpacked() {
    let setup = format!("{VENV_ON_PATH}; rm -r {SITE}/_rocm_sdk_devel; touch {SITE}/rocm_sdk_devel/_devel.tar");
    let machine = Machine::changed("therock-wheels", &setup);
    machine.lists_only(NIGHTLY, "wheel", &format!("{SITE}/_rocm_sdk_core"));
    // TheRock patched its clang to link libamdhip64.so.7. Debian's needs this link for that.
    let link = format!("cd {SITE}/_rocm_sdk_core/lib; ln -s libamdhip64.so.* libamdhip64.so; cd /tmp");
    // The CMake stages need the devel tree: the core's CMake files name libraries by links that a wheel cannot hold.
    let run = machine.run(&format!("{link}; rocmenv selftest --full --arch gfx90a")).ok().says("rocm-sdk init");
    run.prints("passed  run").prints("passed  hiprtc").prints("passed  libraries").prints("skipped cmake-package");
}
