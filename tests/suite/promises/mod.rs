//! What releases 0.1 and 0.2 wrote or accepted still works. The files in `released*/` are their own: never edit them.
//!
//! Their modulefiles are tested beside the other modules, and a prebuilt folder beside the selftest.

use std::collections::BTreeSet;

use crate::support::{Sandbox, lab};

/// A file of each release.
macro_rules! released {
    ($name:literal) => {
        [include_str!(concat!("released/", $name)), include_str!(concat!("released-0.2/", $name))]
    };
}

fn with_released_settings() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    sandbox.stack("7.1.0");
    sandbox.stack_at("more/rocm-5.7.1", "5.7.1");
    sandbox.tree("work/clr", &["include/hip/hip_runtime.h", "lib/libamdhip64.so"]);
    sandbox.tree("gcc", &["lib/gcc/x86_64-linux-gnu/12/crtbegin.o", "include/c++/12/cmath"]);
    sandbox.write("config.toml", include_str!("released/config.toml"));
    sandbox.write("profiles/site.toml", include_str!("released/site.toml"));
    sandbox
}

#[test]
fn every_key_of_the_settings_keeps_its_effect() {
    let sandbox = with_released_settings();
    let variables = sandbox.under("");
    variables.has("ROCM_PATH", "opt/rocm-6.2.4").has("HCC_AMDGPU_TARGET", "gfx90a").has("HSA_NO_SCRATCH_RECLAIM", "1");
    variables.has("HIPCC_COMPILE_FLAGS_APPEND", "--gcc-install-dir=gcc/lib/gcc/x86_64-linux-gnu/12");
    assert!(variables.get("ROCM_TARGET_LST").unwrap().starts_with("support/"));
    sandbox.under("6.4").has("ROCM_PATH", "work/clr").has("HIP_CLANG_PATH", "opt/rocm-6.2.4/lib/llvm/bin");
    sandbox.rocmenv("activate 5").ok().says("retired: use 6.2");

    sandbox.rocmenv("selftest --json").exits(77).prints("scratch (from the settings)");
    sandbox.folder("scratch");
    assert_eq!(sandbox.rocmenv("complete -- selftest --launcher ''").ok().stdout, "dev\n");
    sandbox.script("opt/rocm-6.2.4/bin/hipcc", "#!/bin/sh\nexec sleep 60");
    sandbox.write("config.toml", include_str!("released/config.toml").replace("timeout = 7", "timeout = 1"));
    sandbox.rocmenv("selftest").exits(1).prints("1 s");
}

#[test]
fn every_key_for_modules_keeps_its_effect() {
    let sandbox = with_released_settings();
    for (format, line) in [("lua", "add_property('arch', 'gpu')"), ("tcl", "setenv SITE 1")] {
        let run = sandbox
            .bash(&format!("rocmenv modulefile 6.2 --format {format} --output {format}; cat {format}/amd-rocm/6*"));
        let mut run = run.ok().prints(line);
        for text in ["GPUSDK", "craype", "cuda", "amd/6.2.4", "nvhpc", "from the profile"] {
            run = run.prints(text);
        }
    }
}

#[test]
fn every_key_of_a_profile_keeps_its_effect() {
    let sandbox = with_released_settings();
    let variables = sandbox.under("");
    variables.has("SET", "6.2.4 gfx90a").lacks("LANG").lacks("MANPATH").has("FLAGS", "-a -b");
    variables.has("LIST", "opt/rocm-6.2.4/bin:opt/rocm-6.2.4/lib:");
    assert_eq!(sandbox.bash("rocmenv exec -- sh -c 'cat $FILE'").ok().stdout, "6.2.4");
}

#[test]
fn a_sites_copy_of_the_default_profile_still_applies() {
    let mut sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    sandbox.var("HIP_ROCCLR_HOME", "/stale");
    for (profile, hipcxx) in
        released!("default.toml").into_iter().zip([Some("opt/rocm-6.2.4/lib/llvm/bin/clang++"), None])
    {
        sandbox.write("profiles/default.toml", profile);
        let variables = sandbox.under("");
        assert_eq!(
            variables.has("ROCM_PATH", "opt/rocm-6.2.4").lacks("HIP_ROCCLR_HOME").get("HIPCXX").as_deref(),
            hipcxx
        );
    }
}

#[test]
fn every_key_of_a_sites_tables_and_messages_is_accepted_and_they_apply() {
    let sandbox = Sandbox::new();
    sandbox.tree(sandbox.stack("6.2.4"), &["lib/libsolver.so", "lib/solver/k_gfx942.co"]);
    sandbox.stack("5.7.1");
    sandbox.write("drivers.toml", include_str!("released-0.2/drivers.toml"));
    sandbox.write("libraries.toml", include_str!("released-0.2/libraries.toml"));
    sandbox.write("gpus.toml", include_str!("released-0.2/gpus.toml"));
    sandbox.write("messages.toml", include_str!("released-0.2/messages.toml"));
    let shown = sandbox.rocmenv("show").ok().says_nothing().stdout;
    assert!(shown.lines().any(|line| line.starts_with("Solver") && line.ends_with("gfx942")), "{shown}");

    let diagnosed = |setup: &str, line: &str| {
        sandbox.bash(&format!("eval \"$(rocmenv activate)\"; {setup}; echo '{line}' | rocmenv doctor --log -"))
    };
    diagnosed("true", "miopen: Disk quota exceeded").ok().prints("warning[tmpdir]").prints("filled the home");
    diagnosed("true", "miopen: Disk quota exceeded, ignored").omits("filled the home");
    diagnosed("true", "site plugin is absent").exits(1).prints("libsiteplugin.so");
    diagnosed("true", "site launcher gave up").exits(1).prints("the launcher could not start");
    diagnosed("export CXX=$PWD/opt/rocm-5.7.1/bin/hipcc", "site launcher gave up").prints("CXX is");
}

#[test]
fn every_form_of_a_pin_still_chooses() {
    let sandbox = with_released_settings();
    for (pin, root) in
        [("5.7", "more/rocm-5.7.1"), ("# why\r\nrocm/7.1.0 # hidden\r\n", "opt/rocm-7.1.0"), ("dev", "work/clr")]
    {
        sandbox.write(".rocm-version", pin);
        sandbox.under("").has("ROCM_PATH", root);
    }
}

#[test]
fn a_shell_that_it_activated_is_undone_exactly() {
    for (activated, before) in released!("activated.env").into_iter().zip(released!("before.env")) {
        is_undone_exactly(activated, before);
    }
}

fn is_undone_exactly(activated: &str, before: &str) {
    let mut sandbox = Sandbox::new();
    let activated = activated.lines().map(|line| line.split_once('=').unwrap());
    for (name, value) in activated.clone() {
        sandbox.var(name, value);
    }
    assert_eq!(sandbox.rocmenv("current").ok().says_nothing().stdout, "6.2.4\n");
    let after = sandbox.bash("eval \"$(bin/rocmenv deactivate)\"; env").ok().says_nothing().stdout;
    let names = BTreeSet::from_iter(
        activated.map(|(name, _)| name).chain(before.lines().flat_map(|line| line.split('=').next())),
    );
    let left = after.lines().filter(|line| names.contains(line.split('=').next().unwrap()));
    assert_eq!(BTreeSet::from_iter(left), before.lines().collect());
}

#[test]
fn every_command_has_its_flags() {
    let sandbox = Sandbox::new();
    for line in released!("flags.txt").into_iter().flat_map(str::lines) {
        let (verb, flags) = line.split_once(' ').unwrap();
        let help = sandbox.rocmenv(&format!("{verb} -h")).ok().stdout;
        let offered = BTreeSet::from_iter(help.split([' ', ',', '\n', '[']));
        for flag in flags.split(' ') {
            assert!(offered.contains(flag), "{verb} has lost {flag}");
        }
    }
}

#[test]
fn every_json_output_has_its_fields() {
    let sandbox = Sandbox::with_real_stacks(&["opt"]);
    lab::tool("jq");
    let printed = sandbox.bash(include_str!("released/outputs.sh")).ok().stdout;
    let printed = BTreeSet::from_iter(printed.lines());
    let fields = released!("fields.txt").into_iter().flat_map(str::lines);
    let lost = Vec::from_iter(fields.filter(|field| !printed.contains(field)));
    assert!(lost.is_empty(), "{lost:#?}");
}
