//! `.rocm-version`, and the command that writes it.

use std::fs;

use super::two_stacks;
use crate::support::{Sandbox, lab};

fn pin(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.path(".rocm-version")).unwrap()
}

#[test]
fn pin_writes_one_line_that_every_command_obeys() {
    lab::tool("g++-12");
    let sandbox = two_stacks();
    sandbox.settings("arch = ['gfx942']");
    sandbox.rocmenv("pin rocm/5.7 --gcc 12 --arch gfx90a --profile clang").ok().prints("ROCm 5.7.1 in").says_nothing();
    assert_eq!(pin(&sandbox), "5.7 --arch gfx90a --profile clang --gcc 12\n");
    let variables = sandbox.under("");
    variables.has("ROCM_PATH", "opt/rocm-5.7.1").has("HCC_AMDGPU_TARGET", "gfx90a");
    assert!(variables.get("HIPCC_LINK_FLAGS_APPEND").unwrap().ends_with("/12"));
    assert!(variables.get("PATH").unwrap().starts_with("opt/rocm-5.7.1/lib/llvm/bin:"));
    sandbox.rocmenv("activate").ok().prints("HCC_AMDGPU_TARGET='gfx90a'");
    sandbox.rocmenv("show").ok().prints("set HCC_AMDGPU_TARGET gfx90a");
    sandbox.under("--arch gfx942").has("HCC_AMDGPU_TARGET", "gfx942");
    sandbox.under("5.7").has("HCC_AMDGPU_TARGET", "gfx942");
}

#[test]
fn the_selftest_builds_for_the_pinned_target() {
    let sandbox = Sandbox::with_real_stacks(&["opt"]);
    sandbox.rocmenv("pin 5.2 --arch gfx908").ok();
    sandbox.rocmenv("selftest --device none").omits("gfx90a").prints("built for gfx908");
}

#[test]
fn pinning_again_replaces_only_what_is_given() {
    let sandbox = two_stacks();
    sandbox.write(".rocm-version", "# Why\r\n\r\n  5.7 --arch gfx90a  # and how\r\n# End");
    for (words, line) in [
        ("6.2", "6.2 --arch gfx90a"),
        ("--profile clang", "6.2 --arch gfx90a --profile clang"),
        ("'>= 5, < 7' --profile cray", ">=5,<7 --arch gfx90a --profile cray"),
        ("5.7 --reset", "5.7"),
    ] {
        sandbox.rocmenv(&format!("pin {words}")).ok();
        assert_eq!(pin(&sandbox), format!("# Why\r\n\r\n  {line}  # and how\r\n# End"));
    }
    sandbox.write(".rocm-version", "# Only a comment");
    sandbox.rocmenv("pin 6.2 --reset").ok();
    assert_eq!(pin(&sandbox), "# Only a comment\n6.2\n");
}

#[test]
fn pinning_loses_neither_options_nor_permissions() {
    let sandbox = two_stacks();
    sandbox.write(".rocm-version", "5.7 --arch gfx90a --profle clang");
    sandbox.rocmenv("pin 6.2").exits(1).says("`--profle`").says("--reset");
    sandbox.write(".rocm-version", "5.7 --arch gfx90a");
    sandbox.bash("chmod 660 .rocm-version; rocmenv pin 6.2; stat -c %a .rocm-version").ok().prints("660");
    sandbox.bash("chmod 444 .rocm-version; rocmenv pin 5.7").exits(1).says("permission denied");
    let inner = sandbox.bash("mkdir src; cd src; rocmenv pin 5.7").ok().prints("`5.7 --arch gfx90a`");
    inner.says("takes the place of");
    assert_eq!(pin(&sandbox), "6.2 --arch gfx90a");
}

#[test]
fn with_no_stack_the_active_one_is_pinned() {
    let sandbox = two_stacks();
    sandbox.rocmenv("pin").exits(1).says("none is active");
    sandbox.bash("eval \"$(rocmenv activate 5.7 --arch gfx90a)\"; rocmenv pin").ok();
    assert_eq!(pin(&sandbox), "5.7.1 --arch gfx90a\n");
    // A new shell would not find this one.
    sandbox.stack_at("elsewhere", "6.0.0");
    sandbox.bash("eval \"$(rocmenv activate ./elsewhere)\"; rocmenv pin").exits(1).says("6.0.0");
}

#[test]
fn a_request_that_fails_changes_nothing() {
    let sandbox = two_stacks();
    sandbox.write(".rocm-version", "5.7\n");
    for (words, cause) in [
        ("9", "no ROCm stack matches"),
        ("./opt/rocm-6.2.4", "names a path"),
        ("6.2 --gcc /usr/bin/g++", "more than its version"),
        ("6.2 --gcc 99", "names no GCC"),
        ("6.2 --arch gfx1100", "no bitcode"),
        ("6.2 --profile none", "no profile"),
        ("6.2 --arch amdgcnspirv", "cannot build for amdgcnspirv"),
        ("6.2 --arch gfx90a,gfx90a:xnack+", "cannot build for both"),
    ] {
        sandbox.rocmenv(&format!("pin {words}")).exits(1).says(cause).says("hint:");
        assert_eq!(pin(&sandbox), "5.7\n");
    }
    sandbox.write(".rocm-version", "5.7\n6.2\n");
    sandbox.rocmenv("pin 6.2 --reset").exits(1).says("several lines");
    assert_eq!(pin(&sandbox), "5.7\n6.2\n");
}

#[test]
fn a_pin_reads_the_same_however_it_was_saved() {
    let sandbox = two_stacks();
    for text in [
        "\u{feff}5.7 --arch gfx90a\r\n\r\n",
        "# old Mac\r5.7 --arch=gfx90a\r",
        "\n\t\"5.7\"\t--arch 'gfx90a'  # why\n",
        "'>=5,<6' --arch gfx90a",
        ">= 5, < 6 --arch gfx90a",
    ] {
        sandbox.write(".rocm-version", text);
        sandbox.under("").has("ROCM_PATH", "opt/rocm-5.7.1").has("HCC_AMDGPU_TARGET", "gfx90a");
    }
}

#[test]
fn a_pin_that_cannot_be_obeyed_is_named_with_the_cause() {
    let sandbox = two_stacks();
    sandbox.script("evil/g++", "#!/bin/sh");
    for (text, cause) in [
        ("5.7 --gcc ./evil/g++", "more than its version"),
        ("5.7 --gcc g++", "more than its version"),
        ("5.7 --profile ../evil", "names a path"),
        ("./opt/rocm-5.7.1 --arch gfx90a", "names a path"),
        ("--arch gfx90a", "names no stack"),
        ("5.7\n--arch gfx90a", "on a line of their own"),
        ("5.7 --arch", "--arch has no value"),
        ("5.7 --arch gfx90a gfx942", "`gfx942` is none of"),
        ("5.7 --arch gfx90a, gfx942", "may hold no space"),
        ("5.7 --emulate", "`--emulate` is none of"),
        ("5.7 --arch mi250", "not a GPU target"),
        ("5.7 --arch gfx1100", "no bitcode"),
        ("5.7 --profile none", "no profile"),
        ("\"5.7", "missing closing quote"),
        ("5.7 –arch gfx90a", "no plain quote, hyphen or space"),
        ("5.7\u{a0}--arch gfx90a", "<U+00A0>"),
    ] {
        sandbox.write(".rocm-version", text);
        sandbox.rocmenv("exec -- true").exits(1).says(cause).says(sandbox.text(".rocm-version")).says("hint:");
    }
}

#[test]
fn a_build_that_another_stack_configured_draws_one_line_whose_fix_works() {
    let sandbox = Sandbox::with_real_stacks(&["opt"]);
    let project = "cmake_minimum_required(VERSION 3.21)\nproject(p NONE)\nfind_program(TOOL hipcc REQUIRED)";
    sandbox.write("CMakeLists.txt", project);
    sandbox.bash("rocmenv pin 5.2.3; rocmenv exec -- cmake -B build; rocmenv exec -- true").ok().says_nothing();
    let run = sandbox.bash("rocmenv pin system; mkdir src; cd src; rocmenv exec -- true").ok().says("rocm-5.2.3");
    let [line] = run.stderr.lines().collect::<Vec<_>>()[..] else { panic!("{run}") };
    sandbox.bash(&format!("rocmenv exec -- {}", &line[line.find("cmake --fresh").unwrap()..])).ok();
    sandbox.rocmenv("exec -- true").ok().says_nothing();
}
