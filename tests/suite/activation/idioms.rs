//! Small projects in each common idiom build and run with the activated stack, for the activated target.

use std::path::{Path, PathBuf};

use crate::support::{Run, Sandbox, lab};

/// No compiler's default.
const TARGET: &str = "gfx90a";

pub const PROGRAM: &str = r#"#include <hip/hip_runtime.h>
#include <stdio.h>
__global__ void answer(int *x) { *x = 42; }
int main() {
  int *x, runtime;
  if (hipRuntimeGetVersion(&runtime) != hipSuccess || runtime / 100000 != HIP_VERSION / 100000) return 1;
  if (hipHostMalloc(&x, sizeof *x) != hipSuccess) return 2;
  answer<<<1, 1>>>(x);
  if (hipDeviceSynchronize() != hipSuccess) return 3;
  printf("answer %d\n", *x);
}
"#;

const CMAKE: &str = "cmake_minimum_required(VERSION 3.21)\n";

/// Each makes `app` in a folder of its own, from its one file and with its command.
fn idioms() -> [(&'static str, &'static str, String, &'static str); 7] {
    let two_steps = |compiler: &str| {
        format!("app: app.o\n\t{compiler} app.o -o app\napp.o:\n\t{compiler} $(HIPFLAGS) -c ../app.cpp\n")
    };
    let default_flags = "HIPFLAGS ?= -DPROJECT_FLAGS\n";
    let language = format!("{CMAKE}project(p HIP)\nadd_executable(app ../app.hip)");
    let package = format!(
        "{CMAKE}project(p CXX)\nfind_package(hip REQUIRED)\nadd_executable(app ../app.cpp)
        target_link_libraries(app hip::device)"
    );
    [
        (
            "hipcxx",
            "Makefile",
            format!("HIPCXX ?= $(ROCM_PATH)/bin/hipcc\n{default_flags}{}", two_steps("$(HIPCXX)")),
            "make",
        ),
        ("hipcc", "Makefile", "HIPCC ?= hipcc\napp:\n\t$(HIPCC) ../app.cpp -o app\n".into(), "make"),
        (
            "rocm-path",
            "Makefile",
            "ROCM_PATH ?= /opt/rocm\napp:\n\t$(ROCM_PATH)/bin/hipcc ../app.hip -o app\n".into(),
            "make",
        ),
        ("cxx", "Makefile", "VPATH = ..\n".into(), "CXX=hipcc make app"),
        ("script", "build", "\"${HIPCXX:-hipcc}\" -x hip ../app.cpp -o app".into(), "sh build"),
        ("language", "CMakeLists.txt", language, "$CMAKE . && make"),
        // hip-config.cmake reads its targets from no variable of the environment.
        ("package", "CMakeLists.txt", package, "CXX=hipcc cmake . -DAMDGPU_TARGETS=$HCC_AMDGPU_TARGET && make"),
    ]
}

struct Machine {
    sandbox: Sandbox,
    /// A root of the lab, or the host.
    root: Option<&'static str>,
    stack: PathBuf,
}

impl Machine {
    fn debian_12() -> Self {
        let mut sandbox = Sandbox::with_real_stacks(&["opt"]);
        sandbox.var("CMAKE", lab::tool("new-cmake"));
        Self { sandbox, root: None, stack: "/usr".into() }
    }

    fn in_root(root: &'static str, stack: impl Into<PathBuf>) -> Self {
        let mut sandbox = Sandbox::new();
        sandbox.var("CMAKE", "cmake");
        Self { sandbox, root: Some(root), stack: stack.into() }
    }

    fn bash(&self, script: &str) -> Run {
        self.root.map_or_else(|| self.sandbox.bash(script), |root| self.sandbox.bash_in(root, 0, script))
    }

    fn activated(&self) {
        self.builds_every_idiom(&format!("eval \"$(rocmenv activate {} --arch {TARGET})\"", self.stack.display()));
    }

    /// The roots have no Lmod, so the host's writes the shell code.
    fn under_a_module(&self) {
        let lmod = lab::part("/usr/share/lmod/lmod/libexec/lmod");
        self.bash(&format!("rocmenv modulefile {} --arch {TARGET} --format lua --output tree", self.stack.display()))
            .ok();
        self.sandbox.bash(&format!("MODULEPATH=$PWD/tree {} bash load rocm >load.sh", lmod.display())).ok();
        self.builds_every_idiom("set +u; . ./load.sh");
    }

    fn builds_every_idiom(&self, setup: &str) {
        self.sandbox.write("app.cpp", PROGRAM);
        self.sandbox.write("app.hip", PROGRAM);
        for (name, file, text, command) in idioms() {
            self.sandbox.write(format!("{name}/{file}"), text);
            let run = self.bash(&format!(
                "{setup}; cd {name}; ({command}) >&2
                # A colleague can read neither the home, nor what a module tree has yet to prune.
                grep -rIE '/\\.?rocmenv/[^ ]*clang' CMakeCache.txt CMakeFiles --exclude=*.log --exclude=*.yaml 2>/dev/null |
                    grep -v IMPLICIT_LINK_DIRECTORIES || true
                grep -ao 'amdhsa--gfx[0-9a-z]*' app | sort -u
                realpath $(LD_TRACE_LOADED_OBJECTS=1 ./app | grep -o '/[^ ]*libamdhip64[^ ]*')
                rocmenv exec --emulate -- ./app"
            ));
            let run = run.ok();
            let [target, runtime, "answer 42"] = run.stdout.lines().collect::<Vec<_>>()[..] else {
                panic!("{name}: {run}")
            };
            assert_eq!(target, format!("amdhsa--{TARGET}"), "{name}: {run}");
            assert!(Path::new(runtime).starts_with(&self.stack), "{name}: {run}");
            assert!(name != "hipcxx" || run.stderr.contains("-DPROJECT_FLAGS"), "{run}");
        }
    }
}

/// Each release is tried one way in every full run, and the other way in a long one.
macro_rules! both_ways {
    ($($release:ident: $machine:expr, $always:ident, $long:ident;)*) => {$(
        mod $release {
            use super::*;

            #[test]
            fn $always() {
                $machine.$always();
            }

            #[test]
            fn $long() {
                lab::long_run_only("it builds the same projects another way");
                $machine.$long();
            }
        }
    )*};
}

both_ways!(
    rocm_5_2: Machine::debian_12(), activated, under_a_module;
    rocm_5_7: Machine::in_root("trixie", "/usr"), under_a_module, activated;
    rocm_6_4: Machine::in_root("forky", lab::forky_opt()), under_a_module, activated;
    rocm_7_2: Machine::in_root("latest", "/usr"), activated, under_a_module;
);
