//! Activation beside Python: wheels that bundle ROCm, and virtual environments.

use super::two_stacks;
use crate::support::dialect::Dialect;
use crate::support::dialect::Step::{Eval, Plain, Snap};
use crate::support::{Sandbox, lab};

/// Gives the stack a runtime, and defines `wheel FOLDER`, which puts another there with a `program` that tells whose loads.
const RUNTIMES: &str = r#"
    runtime() { echo "char *whose() { return \"$1\"; }" | gcc -shared -fPIC -xc - -o "$2/libamdhip64.so.6" -Wl,-soname,libamdhip64.so.6; }
    runtime stack opt/rocm-6.2.4/lib
    wheel() {
        mkdir -p "$1"; runtime wheel "$1"
        echo 'char *whose(); int puts(); int main() { puts(whose()); }' |
            gcc -w -xc - -xnone "$1/libamdhip64.so.6" -Wl,--enable-new-dtags,-rpath,"$(realpath "$1")" -o program
    }
    site() { "$1" -c "import site; print(site.$2)"; }"#;

fn whose_runtime(sandbox: &Sandbox, setup: &str, command: &str) -> String {
    lab::tool("gcc");
    lab::part("/usr/bin/python3");
    sandbox.bash(&format!("{RUNTIMES}\n{setup}; rocmenv exec 6.2 {command}")).ok().stdout.trim().to_owned()
}

#[test]
fn a_wheel_keeps_its_runtime_wherever_python_would_find_it() {
    let venv = "python3 -m venv --without-pip v";
    let (in_venv, in_home) = ("$(site v/bin/python 'getsitepackages()[0]')", "$(site python3 'getusersitepackages()')");
    for (setup, whose) in [
        (format!("{venv}; . v/bin/activate; wheel {in_venv}/torch/lib"), "wheel"),
        (format!("{venv}; PATH=$PWD/v/bin:$PATH; wheel {in_venv}/rocm/lib"), "wheel"),
        (format!("wheel {in_home}/cupy.libs"), "wheel"),
        (format!("export PYTHONUSERBASE=$PWD/base; wheel {in_home}/_rocm_sdk_core/lib"), "wheel"),
        (format!("wheel {in_home}/torch/lib; {venv} --system-site-packages; . v/bin/activate"), "wheel"),
        ("export PYTHONPATH=$PWD/target; wheel target/torch/lib".to_owned(), "wheel"),
        (format!("{venv} --copies; . v/bin/activate; wheel {in_venv}/torch/lib"), "wheel"),
        (format!("wheel {in_home}/torch/lib; install -D /bin/true shims/python3; PATH=$PWD/shims:$PATH"), "wheel"),
        (format!("{venv}; . v/bin/activate; wheel site/torch/lib; echo $PWD/site >{in_venv}/site.pth"), "wheel"),
        // Python would import none of these.
        (format!("wheel {in_home}/torch/lib; {venv}; . v/bin/activate"), "stack"),
        (format!("wheel {in_home}/torch/lib; export PYTHONNOUSERSITE=1"), "stack"),
        ("wheel home/.local/lib/python3.6/site-packages/torch/lib".to_owned(), "stack"),
    ] {
        assert_eq!(whose_runtime(&two_stacks(), &setup, "-- ./program"), whose, "{setup}");
    }
}

#[test]
fn the_python_that_exec_starts_counts_although_it_is_not_on_path() {
    let setup = "python3 -m venv --without-pip v; wheel $(site v/bin/python 'getsitepackages()[0]')/torch/lib";
    let script = "echo -e \"#!$PWD/v/bin/python\\nimport os; os.system('./program')\" >train; chmod +x train";
    for command in ["v/bin/python train", "env A=1 v/bin/python train", "./train"] {
        assert_eq!(whose_runtime(&two_stacks(), &format!("{setup}; {script}"), &format!("-- {command}")), "wheel");
    }
}

#[test]
fn a_wheel_of_the_systems_python_counts() {
    lab::as_root();
    let setup = "mount -t tmpfs none /usr/local/lib; wheel $(site python3 'getsitepackages()[0]')/torch/lib";
    let sandbox = two_stacks();
    sandbox.write("script", format!("{RUNTIMES}\n{setup}; rocmenv exec 6.2 -- ./program"));
    sandbox.bash("unshare -m bash -e script").ok().prints("wheel");
}

#[test]
fn keeping_away_from_a_wheel_is_said_and_can_be_overruled() {
    let mut sandbox = two_stacks();
    sandbox.tree("site", &["torch/lib/libamd_comgr.so"]);
    sandbox.var("PYTHONPATH", sandbox.path("site")).var("HIP_DEVICE_LIB_PATH", "/stale");
    sandbox.var("LD_LIBRARY_PATH", format!("{}:/mine", sandbox.text("opt/rocm-5.7.1/lib")));
    sandbox.under("6.2").has("LD_LIBRARY_PATH", "/mine").lacks("HIP_DEVICE_LIB_PATH");
    let run = sandbox.rocmenv("activate 6.2").ok().says("site/torch/lib").says("stays off LD_LIBRARY_PATH");
    assert_eq!(run.stderr.lines().count(), 1, "{run}");
    sandbox.under("6.2 --profile ld-library-path").has("LD_LIBRARY_PATH", "opt/rocm-6.2.4/lib:/mine");
}

#[test]
fn a_venv_and_a_stack_may_be_left_in_either_order() {
    let python = lab::part("/usr/bin/python3");
    for (shell, enter) in [
        (Dialect::Bash, ". v/bin/activate"),
        (Dialect::Zsh, ". v/bin/activate"),
        (Dialect::Fish, "source v/bin/activate.fish"),
        (Dialect::Tcsh, "set prompt = x; source v/bin/activate.csh"),
    ] {
        let sandbox = two_stacks();
        sandbox.bash(&format!("{} -m venv --without-pip v", python.display())).ok();
        let (enter, leave) = (Plain(enter), Plain("deactivate; true"));
        let (old, new, off) = (Eval("activate 5.7"), Eval("activate 6.2"), Eval("deactivate"));
        let steps = [Snap, new, Snap, enter, off, leave, Snap, enter, new, leave, Snap, old, enter, new, leave, Snap];
        let (run, env) = shell.run(&sandbox, &steps);
        run.ok();
        let [clean, active, neither, only_the_stack, switched] = &env[..] else { panic!("{shell:?}: {env:?}") };
        assert_eq!(neither["PATH"], clean["PATH"], "{shell:?}");
        assert_eq!([&only_the_stack["PATH"], &switched["PATH"]], [&active["PATH"]; 2], "{shell:?}");
    }
}

#[test]
fn exec_says_once_that_it_keeps_away_from_a_wheel_and_only_if_it_does() {
    let setup = "python3 -m venv --without-pip v; wheel $(site v/bin/python 'getsitepackages()[0]')/torch/lib";
    for (enter, options, times) in [(":", "", 1), (". v/bin/activate", "", 1), (":", "--profile ld-library-path", 0)] {
        let said =
            whose_runtime(&two_stacks(), &format!("{setup}; {enter}"), &format!("{options} -- v/bin/python -V 2>&1"));
        assert_eq!(said.matches("stays off LD_LIBRARY_PATH").count(), times, "{said}");
    }
}
