//! The built-in profiles, a site's own, and what is taken out of an inherited environment.

use std::fs;

use crate::support::Sandbox;

fn with_stack() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.stack_at("opt/r", "6.2.4");
    sandbox
}

#[test]
fn other_stacks_are_taken_out_and_the_users_own_entries_stay() {
    let mut sandbox = with_stack();
    sandbox.stack_at("opt/known", "5.7.1");
    sandbox.stack_at("unlisted/rocm-5.4.0", "5.4.0");
    sandbox.stack_at("named", "5.3.0");
    sandbox.link("opt/link", "known");
    sandbox.tree("mine/rocm-6.2", &["lib/libmine.so"]);
    sandbox.tree("opt/conda", &["conda-meta/hip-runtime-amd-6.3.3-h0_0.json", "lib/libamdhip64.so"]);
    let others = ["opt/known/lib", "opt/link/lib", "unlisted/rocm-5.4.0/lib", "named/lib", "opt/rocm-4.5.0/lib"];
    let own = ["mine/rocm-6.2/lib", "opt/conda/lib", "opt/known-too/lib"];
    let list: Vec<String> = others.iter().chain(&own).map(|entry| sandbox.text(entry)).collect();
    sandbox.var("LD_LIBRARY_PATH", list.join(":"));
    sandbox.var("ROCM_PATH", sandbox.path("named")).var("CPATH", &list[0]);
    sandbox.var("HIPCC_COMPILE_FLAGS_APPEND", format!("--offload-arch=gfx90a --rocm-path={}", sandbox.text("named")));
    (sandbox.under("6.2").has("LD_LIBRARY_PATH", &format!("opt/r/lib:{}", own.join(":"))).lacks("CPATH"))
        .has("HIPCC_COMPILE_FLAGS_APPEND", "--offload-arch=gfx90a");
}

#[test]
fn a_careless_rocm_path_takes_nothing_of_the_users_with_it() {
    let mut sandbox = with_stack();
    sandbox.stack_at("home/.local", "5.7.1");
    let path = format!("{}:{}:/usr/local/bin:/usr/bin", sandbox.text("home/.local/bin"), sandbox.text("bin"));
    sandbox.var("PATH", path);
    for root in [sandbox.text("home/.local"), sandbox.text(""), "/usr".into(), "/usr/local".into(), "/".into()] {
        sandbox
            .var("ROCM_PATH", root)
            .under("6.2")
            .has("PATH", "opt/r/bin:home/.local/bin:bin:/usr/local/bin:/usr/bin");
    }
}

#[test]
fn arch_sets_the_default_target_of_each_build_system() {
    let sandbox = with_stack();
    sandbox.under("").lacks("HCC_AMDGPU_TARGET").lacks("ROCM_TARGET_LST");
    let variables = sandbox.under("--arch gfx90a:xnack+,gfx942");
    variables.has("HCC_AMDGPU_TARGET", "gfx90a:xnack+,gfx942").has("PYTORCH_ROCM_ARCH", "gfx90a:xnack+;gfx942");
    let list = sandbox.path(variables.get("ROCM_TARGET_LST").unwrap());
    assert_eq!(fs::read_to_string(list).unwrap(), "gfx90a:xnack+\ngfx942\n");
    fs::remove_file(sandbox.path("opt/r/bin/rocminfo")).unwrap();
    // It would displace a Makefile's `HIPFLAGS ?=`.
    sandbox.under("--arch gfx90a,gfx942").lacks("HIPFLAGS").lacks("ROCM_TARGET_LST");
}

#[test]
fn the_built_in_profiles_change_what_they_say() {
    let mut sandbox = with_stack();
    sandbox.var("LD_LIBRARY_PATH", "/opt/rocm-5.0.0/lib:/mine");
    sandbox.under("--profile no-ld-library-path").has("LD_LIBRARY_PATH", "/mine");
    sandbox.under("--profile clang").has("PATH", "opt/r/lib/llvm/bin:opt/r/bin:bin:/usr/bin:/bin");
    sandbox.rocmenv("activate --profile clangg").exits(1).says("no profile named `clangg`").says("no-ld-library-path");
}

/// Every key of the first release. Never edit this; add later keys in a test of their own.
const RELEASED: &str = r#"
description = "a site's"
rule = [
  { variables = ["NEW"], set = "{{{version}}}", reason = "r", when = { from = "6.2", before = "7", layout = ["single"] } },
  { variables = ["OLD"], set = "x", reason = "r", when = { before = "6.2" } },
  { variables = ["WITH"], set = "{hsa.prefix} {hsa.dir} {hsa.path}", reason = "r", when = { has = ["hsa"], lacks = ["roctx"] } },
  { variables = ["ABSENT"], set = "{root}/no/such/folder", reason = "r" },
  { variables = ["HIP_PLATFORM"], unset = true, reason = "r" },
  { variables = ["MANPATH"], leave = true, reason = "r" },
  { variables = ["LIST"], prepend = ["{rocm-prefixes}/lib", "{root}/no", "/usr/bin"], keep_defaults = true, reason = "r" },
  { variables = ["TAIL"], append = ["WORD", "{library-dirs}", "{prefixes}"], reason = "r" },
  { variables = ["FLAGS"], flags = ["-D{arch}"], reason = "r" },
  { variables = ["FLAGS"], leading_flags = ["-first"], reason = "r", when = { beside_system_hip = false } },
  { variables = ["FILE"], set = "{file.path}", file = { name = "{version}.pc", text = "{arch.commas}" }, reason = "r" },
]
"#;

#[test]
fn a_sites_profile_needs_no_rebuild() {
    let mut sandbox = with_stack();
    sandbox.write("profiles/site.toml", RELEASED);
    sandbox.var("FLAGS", "-mine").var("TAIL", "mine");
    let variables = sandbox.under("--profile site --arch gfx90a");
    (variables.has("NEW", "{6.2.4}").lacks("OLD").lacks("ABSENT").lacks("HIP_PLATFORM").lacks("MANPATH"))
        .has("WITH", "opt/r opt/r/lib opt/r/lib/libhsa-runtime64.so")
        .has("LIST", "opt/r/lib:")
        .has("TAIL", "mine:WORD:opt/r/lib:opt/r")
        .has("FLAGS", "-first -mine -Dgfx90a");
    let file = sandbox.path(variables.get("FILE").unwrap());
    assert!(file.ends_with("6.2.4.pc"));
    assert_eq!(fs::read_to_string(file).unwrap(), "gfx90a");

    sandbox.write("profiles/default.toml", "rule = [{ variables = ['ONLY'], set = '{root}', reason = 'r' }]");
    sandbox.under("").has("ONLY", "opt/r").lacks("ROCM_PATH");
}

#[test]
fn a_mistake_in_a_profile_is_named_with_its_file_and_line() {
    let sandbox = with_stack();
    let mistakes = [
        ("variables = ['A']\nset = '{rooot}'", "4: unknown placeholder `{rooot}`"),
        ("variables = ['A B']\nset = 'x'", "3: `A B` is not a variable name"),
        ("variables = ['ROCR_VISIBLE_DEVICES']\nunset = true", "3: ROCR_VISIBLE_DEVICES belongs to the scheduler"),
        ("variables = ['A']\nset = 'x'\nunset = true", "1: a rule has exactly one of"),
        ("variables = ['A']\nprepnd = []", "4: unknown field `prepnd`"),
    ];
    for (keys, message) in mistakes {
        sandbox.write("profiles/bad.toml", format!("[[rule]]\nreason = 'r'\n{keys}"));
        sandbox.rocmenv("activate --profile bad").exits(1).says(format!("profiles/bad.toml:{message}"));
    }
}

#[test]
fn a_path_that_hipcc_would_give_to_a_shell_is_kept_out_of_flags() {
    let sandbox = Sandbox::new();
    sandbox.stack_at("opt/$(id)", "6.2.4");
    sandbox.rocmenv("activate --profile no-ld-library-path").exits(1).says("left out of HIPCC_LINK_FLAGS_APPEND");
    sandbox.settings("profiles = ['no-ld-library-path']");
    sandbox.rocmenv("activate").ok().says("left out of HIPCC_LINK_FLAGS_APPEND");
    sandbox.under("").lacks("HIPCC_LINK_FLAGS_APPEND").has("LD_RUN_PATH", "opt/$(id)/lib");
}
