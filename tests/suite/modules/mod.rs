//! Modulefiles, under the real Lmod and the real Environment Modules.

mod admins;
mod companions;
mod containers;
mod export;
mod fitness;
mod loading;
mod names;
mod proof;
mod publishing;
mod sharing;
mod upgrades;
mod values;

use std::fs;
use std::path::PathBuf;

use crate::support::dialect::{Dialect, Snapshot, Step};
use crate::support::{Run, Sandbox, lab};

const PAGE: &str = "docs/hpc-sites.md";

/// Where a tree keeps what no module system should walk.
const SKIPPED: &str = "tree/.rocmenv/__skipped/.sos";

const SHELLS: [Dialect; 4] = [Dialect::Bash, Dialect::Zsh, Dialect::Fish, Dialect::Tcsh];

/// How the lines start in which module systems report what they were asked to do.
const REPORTS: [&str; 12] = [
    "The following have been reloaded with a version change",
    "Due to MODULEPATH changes, the following have been reloaded",
    "Inactive Modules:",
    "1) ",
    "Lmod is automatically replacing",
    "Saved current collection",
    "Restoring modules from",
    "Switching from",
    "Loading ",
    "Unloading ",
    "Reloading dependent:",
    "Restore collection",
];

/// A module system, and the language that it is given. Debian 12 has Lmod 8.6 and Environment Modules 5.2, and the new
/// ones are 8.7 and 5.7.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum System {
    LmodLua,
    LmodTcl,
    Modules,
    NewLmodLua,
    NewLmodTcl,
    NewModules,
}

impl System {
    fn is_lua(self) -> bool {
        matches!(self, Self::LmodLua | Self::NewLmodLua)
    }

    fn is_lmod(self) -> bool {
        !matches!(self, Self::Modules | Self::NewModules)
    }

    fn format(self) -> &'static str {
        if self.is_lua() { "lua" } else { "tcl" }
    }

    fn suffix(self) -> &'static str {
        if self.is_lua() { ".lua" } else { "" }
    }

    /// Writes the tree `tree`.
    #[track_caller]
    fn publish(self, sandbox: &Sandbox, options: &str) -> Run {
        sandbox.rocmenv(&format!("modulefile --all --format {} --output tree {options}", self.format()))
    }

    fn init(self, shell: Dialect) -> PathBuf {
        let folder = match self {
            Self::Modules => lab::part("tools/modules/init"),
            Self::NewModules => lab::part("tools/modules-new/init"),
            Self::LmodLua | Self::LmodTcl => lab::part("/usr/share/lmod/lmod/init"),
            Self::NewLmodLua | Self::NewLmodTcl => lab::part("tools/lmod-new/init"),
        };
        folder.join(format!("{shell:?}").to_lowercase())
    }

    /// As `run_aloud`, but any output on stderr fails the test, unless it is the module system's usual report.
    #[track_caller]
    fn run(self, shell: Dialect, sandbox: &Sandbox, steps: &[Step]) -> (Run, Vec<Snapshot>) {
        let (run, snapshots) = self.run_aloud(shell, sandbox, steps);
        let is_usual = |line: &str| line.is_empty() || REPORTS.iter().any(|report| line.starts_with(report));
        assert!(run.stderr.lines().map(str::trim).all(is_usual), "a user would not expect this in {shell:?}: {run}");
        (run, snapshots)
    }

    /// Runs the steps with `module` defined and the tree in use. The snapshots lack the system's bookkeeping.
    fn run_aloud(self, shell: Dialect, sandbox: &Sandbox, steps: &[Step]) -> (Run, Vec<Snapshot>) {
        // Neither system's start-up files bear `set -u`.
        let relaxed = if matches!(shell, Dialect::Bash | Dialect::Zsh) { "set +eu" } else { "true" };
        let strict = relaxed.replace("+eu", "-e");
        let (init, tree) = (format!("source {}; true", self.init(shell).display()), sandbox.text("tree"));
        let start = [Step::Plain(relaxed), Step::Plain(&init), Step::Set("MODULEPATH", &tree), Step::Plain(&strict)];
        let (run, mut snapshots) = shell.run(sandbox, &[&start, steps].concat());
        let own = ["__LMOD", "LMOD_", "_Module", "__MODULES", "MODULES_", "_LMFILES_", "LOADEDMODULES", "ROCMENV_"];
        for snapshot in &mut snapshots {
            snapshot.retain(|name, _| !own.iter().any(|prefix| name.starts_with(prefix)));
        }
        (run, snapshots)
    }

    fn bash_aloud(self, sandbox: &Sandbox, script: &str) -> Run {
        self.run_aloud(Dialect::Bash, sandbox, &[Step::Plain(script)]).0
    }

    #[track_caller]
    fn bash(self, sandbox: &Sandbox, script: &str) -> Run {
        self.run(Dialect::Bash, sandbox, &[Step::Plain(script)]).0
    }

    /// The root that loading each name gives, within the sandbox.
    #[track_caller]
    fn roots(self, sandbox: &Sandbox, names: &str) -> Vec<String> {
        let script = format!("for name in {names}; do (module load $name; echo $ROCM_PATH); done");
        let run = self.bash_aloud(sandbox, &script);
        sandbox.shortened(&run.ok().stdout).lines().map(str::to_owned).collect()
    }
}

/// A stack with OpenCL, so that its module needs a generated file.
fn stack_with_opencl(sandbox: &Sandbox, version: &str) -> PathBuf {
    sandbox.tree(sandbox.stack(version), &["lib/libamdocl64.so"])
}

fn names_in(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let names = rocmenv::base::files::names(&sandbox.path(folder)).into_iter().map(|name| name.into_string().unwrap());
    names.filter(|name| ![".modulerc", "former", "settings"].contains(&name.as_str())).collect()
}

fn read(sandbox: &Sandbox, file: &str) -> String {
    fs::read_to_string(sandbox.path(file)).unwrap()
}

/// A loaded module's snapshot, without the variables that an activation has no use for.
#[track_caller]
fn as_if_activated(loaded: &Snapshot) -> Snapshot {
    let mut snapshot = loaded.clone();
    assert!(snapshot.remove("ROCM_VERSION").is_some());
    snapshot.retain(|name, _| !name.starts_with("__ROCMENV_"));
    snapshot
}

#[track_caller]
fn assert_same(found: &Snapshot, expected: &Snapshot, when: &str) {
    let differing = found.keys().chain(expected.keys()).filter(|name| found.get(*name) != expected.get(*name));
    let lines: Vec<_> =
        differing.map(|name| format!("{name}: {:?}, not {:?}", found.get(name), expected.get(name))).collect();
    assert!(lines.is_empty(), "{when}:\n{}", lines.join("\n"));
}

/// Makes a module of tests from each `fn scenario(System)`. A `@slow` one gets one version of each.
macro_rules! under_every_system {
    ($($scenario:ident),* $(,)?) => {$(
        mod $scenario {
            crate::modules::under_every_system!(
                @each $scenario: lmod_lua LmodLua, lmod_tcl LmodTcl, modules Modules,
                new_lmod_lua NewLmodLua, new_lmod_tcl NewLmodTcl, new_modules NewModules
            );
        }
    )*};
    (@slow $scenario:ident) => {
        mod $scenario {
            crate::modules::under_every_system!(
                @each $scenario: new_lmod_lua NewLmodLua, lmod_tcl LmodTcl, new_modules NewModules
            );
        }
    };
    (@each $scenario:ident: $($test:ident $system:ident),*) => {$(
        #[test]
        fn $test() {
            super::$scenario(crate::modules::System::$system);
        }
    )*};
}
use under_every_system;
