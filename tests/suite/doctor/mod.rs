//! `doctor`. A fault is made with the real tools where it can be, and its fix is pasted back into the shell.

mod binaries;
mod builds;
mod elsewhere;
mod faults;
mod frameworks;
mod healthy;
mod kinds;
mod loader;
mod logs;
pub mod nodes;
mod packs;
mod python;
mod reports;
mod runs;
mod sources;
mod symbols;
mod trials;

use serde_json::Value;

use crate::support::{Run, Sandbox, lab};

const HELLO: &str = "#include <hip/hip_runtime.h>
__global__ void fill(int *p) { *p = 1; }
int main() { int version; return hipRuntimeGetVersion(&version); }
";
const COMPILE: &str = "hipcc --offload-arch=gfx90a -O0 -c hello.hip";
/// `use STACK [OPTION]...` activates, and `$OPT` and `$CONDA` are the lab's stacks.
const PRELUDE: &str = r#"use() { eval "$(rocmenv activate --arch gfx90a "$@" 2>/dev/null)"; }"#;
/// `library FILE CODE LINKER_ARGUMENT...` builds a library that is named as its file.
const LIBRARY: &str = r#"library() { mkdir -p "${1%/*}"; rm -f "$1"; gcc -w -shared -fPIC -xc - -xnone -o "$1" -Wl,--no-as-needed,-soname,"${1##*/}" "${@:3}" <<<"$2"; }"#;
const CONDA: &str = "conda-6.3.3";
const NOBODY: u32 = 4321;

/// A machine to run scripts on.
pub struct Machine {
    pub sandbox: Sandbox,
    place: Place,
}

enum Place {
    Here,
    /// In a root of the lab, as its administrator.
    Root(&'static str),
    /// Here, as this user, after these commands have run in a private mount namespace.
    Mounted(u32, String),
}

/// What `doctor --json` said.
pub struct Diagnosis {
    pub findings: Vec<Value>,
    pub run: Run,
}

impl Machine {
    /// With the distribution's stack, the lab's `opt`, and `more` of its parts.
    pub fn real(more: &[&str]) -> Self {
        let mut sandbox = Sandbox::with_real_stacks(&[&["opt"], more].concat());
        sandbox.var("OPT", lab::part("opt/rocm-5.2.3"));
        if more.contains(&CONDA) {
            sandbox.var("CONDA", lab::part(CONDA));
        }
        Self::new(sandbox, Place::Here)
    }

    /// With stacks of stand-in files.
    pub fn fake(versions: &[&str]) -> Self {
        let sandbox = Sandbox::new();
        versions.iter().for_each(|version| drop(sandbox.stack(version)));
        Self::new(sandbox, Place::Here)
    }

    pub fn root(name: &'static str) -> Self {
        let mut sandbox = Sandbox::new();
        sandbox.var("OPT", lab::forky_opt());
        Self::new(sandbox, Place::Here).into_root(name)
    }

    fn new(sandbox: Sandbox, place: Place) -> Self {
        sandbox.write("hello.hip", HELLO);
        Self { sandbox, place }
    }

    /// The same files, in a root of the lab.
    pub fn into_root(self, name: &'static str) -> Self {
        lab::as_root();
        lab::part(name);
        Self { place: Place::Root(name), ..self }
    }

    pub fn mounted(self, user: u32, mounts: &str) -> Self {
        lab::as_root();
        Self { place: Place::Mounted(user, mounts.to_owned()), ..self }
    }

    pub fn run(&self, script: &str) -> Run {
        let script = format!("{PRELUDE}\n{script}");
        match &self.place {
            Place::Here => self.sandbox.bash(&script),
            Place::Root(name) => self.sandbox.bash_in(name, 0, &script),
            Place::Mounted(user, mounts) => {
                let shell =
                    format!("setpriv --reuid {user} --regid {user} --clear-groups bash -euo pipefail -c \"$0\"");
                let outer = format!("{mounts}\nexec {shell}");
                Run::of(self.sandbox.command("unshare").args(["--mount", "bash", "-euc", &outer, &script]))
            }
        }
    }

    #[track_caller]
    pub fn doctor(&self, setup: &str, arguments: &str) -> Diagnosis {
        // After a last command, bash stays the parent and so is the shell that fixes are written for.
        let run = self.run(&format!("{setup}\nrocmenv doctor --json {arguments} || exit"));
        let findings = run.json()["findings"].as_array().unwrap().clone();
        let has_error = findings.iter().any(|finding| finding["severity"] == "error");
        Diagnosis { run: run.exits(has_error.into()), findings }
    }

    /// Runs `script`, which may call `library`.
    #[track_caller]
    pub fn build(self, script: &str) -> Self {
        lab::tool("gcc");
        self.run(&format!("{LIBRARY}\n{script}")).ok();
        self
    }

    /// The only finding after `setup` is `expected`, and its fix leaves none. Returns the script that ends in the fix.
    #[track_caller]
    pub fn cures(&self, setup: &str, arguments: &str, expected: &str, evidence: &[&str]) -> String {
        let cured = format!("{setup}\n{}", self.doctor(setup, arguments).only(expected, evidence).command());
        self.doctor(&cured, arguments).finds_nothing();
        cured
    }

    /// As [`Self::cures`]. Also, `probe` fails with `symptom`, `--log` gives the same fix, and then `probe` works.
    #[track_caller]
    pub fn shows_and_cures(&self, setup: &str, (probe, symptom): (&str, &str), expected: &str, evidence: &[&str]) {
        self.run(&format!("{setup}\nif {{ {probe}; }} >log 2>&1; then exit 3; fi; cat log")).ok().prints(symptom);
        let cured = self.cures(setup, "", expected, evidence);
        let from_log = self.doctor(setup, "--log log").only(expected, evidence).command();
        assert!(cured.ends_with(&from_log), "{from_log}");
        self.run(&format!("{cured}\n{probe}")).ok();
    }
}

impl Diagnosis {
    /// Each finding as `error stale-variable`.
    pub fn titles(&self) -> Vec<String> {
        let title = |finding: &Value| ["severity", "kind"].map(|key| finding[key].as_str().unwrap()).join(" ");
        self.findings.iter().map(title).collect()
    }

    #[track_caller]
    pub fn are(self, expected: &[&str]) -> Self {
        assert_eq!(self.titles(), expected, "{}", self.run);
        self
    }

    #[track_caller]
    pub fn finds_nothing(self) -> Self {
        self.are(&[])
    }

    #[track_caller]
    pub fn only(self, expected: &str, evidence: &[&str]) -> Self {
        self.are(&[expected]).names(evidence)
    }

    /// The first finding's message holds each piece of evidence.
    #[track_caller]
    pub fn names(self, evidence: &[&str]) -> Self {
        for text in evidence {
            assert!(
                self.findings[0]["message"].as_str().unwrap().contains(text),
                "`{text}` is not named: {}",
                self.run
            );
        }
        self
    }

    #[track_caller]
    pub fn by_rule(self, rule: &str) -> Self {
        assert_eq!(self.findings[0]["rule"], rule, "{}", self.run);
        self
    }

    #[track_caller]
    pub fn advises(self, text: &str) {
        assert_eq!(self.findings[0]["fix_is_command"], false, "{}", self.run);
        assert!(self.findings[0]["fix"].as_str().unwrap().contains(text), "{}", self.run);
    }

    #[track_caller]
    pub fn command(&self) -> String {
        assert_eq!(self.findings[0]["fix_is_command"], true, "{}", self.run);
        self.findings[0]["fix"].as_str().unwrap().to_owned()
    }
}
