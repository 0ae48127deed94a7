//! Input of any size or shape gets a result or a refusal, in bounded memory.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rocmenv::evidence::build::BuildFolder;

use crate::support::{Run, Sandbox};

/// Runs rocmenv with 500 MB of addresses and 20 s of CPU time, beside a build folder and a stack.
fn bounded(setup: &str, arguments: &str) -> Run {
    let sandbox = Sandbox::new();
    sandbox.stack("6.4.0");
    sandbox.write("build/CMakeCache.txt", "A=b\n");
    let run = sandbox.bash(&format!(
        r#"times() {{ printf "$2%.0s" $(seq $1); }}; {setup}; ulimit -v 500000 -t 20 -c 0; exec rocmenv {arguments}"#
    ));
    assert!(matches!(run.code, Some(0..=2)), "{run}");
    run
}

#[test]
fn a_file_past_its_limit_is_refused_by_name() {
    let endless = [
        ("CMakeCache.txt", ""),
        ("build.ninja", ""),
        ("CMakeFiles/TargetDirectories.txt", ""),
        ("CMakeFiles/flags.make", "echo $PWD/build/CMakeFiles >build/CMakeFiles/TargetDirectories.txt;"),
    ];
    for (file, setup) in endless {
        let setup = format!("mkdir build/CMakeFiles; {setup} truncate -s 3G build/{file}");
        bounded(&setup, "doctor --build build").exits(1).says(file).says("the limit of").says("hint:");
    }
    let entry = r#"{ printf '[{"command": "'; head -c 17M /dev/zero | tr '\0' a; } >build/compile_commands.json"#;
    bounded(entry, "doctor --build build").exits(1).says("an entry is longer than the limit of 16 MiB");
}

#[test]
fn a_long_path_hides_nothing_beside_it() {
    let stale = "B_DIR:PATH=/opt/rocm-5.0.0/lib";
    for entry in ["A_DIR:PATH", "CMAKE_HIP_COMPILER:FILEPATH", "CMAKE_HOME_DIRECTORY:INTERNAL"] {
        let setup = format!("printf '%s\\n' {entry}=$(times 50000 /a) {stale} >build/CMakeCache.txt");
        bounded(&setup, "doctor 6.4 --build build").prints("/opt/rocm-5.0.0");
    }
    let many =
        format!("{{ seq -f \"A%g=/%%$(times 60 /$(times 50 a))\" 300 | awk '{{ sub(/%/, NR) }} 1'; echo {stale}; }}");
    bounded(&format!("{many} >build/CMakeCache.txt"), "doctor 6.4 --build build").prints("/opt/rocm-5.0.0");
}

#[test]
fn a_long_path_in_a_variable_is_left_alone() {
    for variable in [
        "LD_LIBRARY_PATH=",
        "LD_LIBRARY_PATH=$PWD/opt/rocm-6.4.0",
        "CXXFLAGS=-I",
        "ROCM_PATH=",
        "HIP_CLANG_PATH=",
        "CXX=",
        "PYTHONPATH=",
    ] {
        for arguments in ["activate 6.4 --shell bash", "doctor", "doctor 6.4"] {
            bounded(&format!("export {variable}$(times 30000 /a)"), arguments);
        }
    }
}

#[test]
fn a_long_host_pattern_is_refused_before_it_is_expanded() {
    for pattern in ["n[1-199999]$(times 20000 a)", "n[1-199999]$(times 20000 a)[1]"] {
        let arguments = format!("selftest 6.4 --launcher true --expect-nodes \"{pattern}\"");
        bounded(":", &arguments).exits(2).says("is no list of hosts");
    }
}

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

#[test]
fn a_cache_entry_and_a_rule_are_found_among_any_lines() {
    let sandbox = Sandbox::new();
    let junk = || prop::collection::vec(prop_oneof![any::<u8>(), Just(b'\n'), Just(b'='), Just(b':')], 0..300);
    proptest!(seeded(), |(before in junk(), after in junk())| {
        let among = |lines: &str| [&before, lines.as_bytes(), &after].concat();
        sandbox.write("build/CMakeCache.txt", among("\nCMAKE_CXX_COMPILER:FILEPATH=/no/g++\n"));
        sandbox.write("build/build.ninja", among("\nbuild a.o: CXX_COMPILER__a a.cpp\n  FLAGS = -x hip\n"));
        let folder = BuildFolder::read(&sandbox.path("build")).unwrap();
        prop_assert!(folder.commands.gpu_compilers.iter().eq(["/no/g++"]));
    });
}

#[test]
fn commands_are_read_whatever_they_hold_and_refused_when_cut_short() {
    let sandbox = Sandbox::new();
    proptest!(seeded(), |(others in prop::collection::vec(".{0,40}", 0..5), cut: prop::sample::Index)| {
        let commands = others.iter().map(String::as_str).chain(["/no/hipcc --offload-arch=gfx90a a.hip"]);
        let json = serde_json::Value::from_iter(commands.map(|it| serde_json::json!({"command": it}))).to_string();
        let read = |bytes: &[u8]| BuildFolder::read(&sandbox.write("build/compile_commands.json", bytes));
        prop_assert!(read(json.as_bytes()).unwrap().commands.gpu_compilers.iter().eq(["/no/hipcc"]));
        prop_assert!(read(&json.as_bytes()[..cut.index(json.len())]).is_err());
    });
}
