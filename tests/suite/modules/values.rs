//! A user's values survive loading, swapping and unloading, in every shell.

use super::{SHELLS, System, assert_same, under_every_system};
use crate::support::Sandbox;
use crate::support::dialect::Dialect;
use crate::support::dialect::Step::{Plain, Set, Snap};

under_every_system!(
    values_from_before_come_back_and_those_set_since_stay,
    a_second_round_gives_back_the_second_value,
    a_swap_of_compilers_leaves_neither_behind,
);

fn site(system: System, options: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for version in ["5.7.1", "6.2.4"] {
        sandbox.tree(sandbox.stack(version), &["lib/llvm/bin/clang"]);
    }
    let rule = |effect| format!("[[rule]]\nvariables = ['HIPFLAGS']\n{effect}\nreason = 'a test'\n");
    sandbox.write("profiles/p.toml", rule("flags = ['-g', '-L{root}']") + &rule("leading_flags = ['#']"));
    sandbox.settings("modules.companions = ['amdclang']");
    system.publish(&sandbox, &format!("--profile p --arch gfx90a --gcc 12 {options}")).ok();
    sandbox
}

fn values_from_before_come_back_and_those_set_since_stay(system: System) {
    const FLAGS: &str = "-ggdb -mllvm -a -mllvm -b -I../../é";
    let (usual, plain) = (site(system, ""), site(system, "--plain"));
    for (shell, sandbox) in SHELLS.map(|shell| (shell, &usual)).into_iter().chain([(Dialect::Bash, &plain)]) {
        let [old, new] = ["5.7.1", "6.2.4"].map(|version| sandbox.text(&format!("opt/rocm-{version}")));
        let changed = format!("# {FLAGS} -g -L{old} -DMINE");
        let steps = [
            Set("HIPFLAGS", FLAGS),
            Set("HCC_AMDGPU_TARGET", "gfx942:xnack-"),
            Set("HIP_COMPILER", "mine"),
            Set("CC", "mpicc"),
            Snap,
            Plain("module load rocm/5.7.1 amdclang"),
            Snap,
            Set("HIPFLAGS", &changed),
            Set("HIPCC_LINK_FLAGS_APPEND", "-Xlinker a -Xlinker b"),
            Plain("module switch rocm rocm/6.2.4"),
            Snap,
            Set("CXX", "mpicxx"),
            Plain("module purge"),
            Snap,
        ];
        let (run, snapshots) = system.run(shell, sandbox, &steps);
        run.ok();
        let [before, loaded, swapped, purged] = &snapshots[..] else { panic!() };
        assert_eq!(loaded["HIPFLAGS"], *format!("# {FLAGS} -g -L{old}"), "{shell:?}");
        assert_eq!(swapped["HIPFLAGS"], *format!("# {FLAGS} -DMINE -g -L{new}"), "{shell:?}");
        assert_eq!(swapped["CC"], *format!("{new}/lib/llvm/bin/clang"), "{shell:?}");
        assert_eq!(swapped["HCC_AMDGPU_TARGET"], "gfx90a", "{shell:?}");
        let mut expected = before.clone();
        expected.insert("HIPFLAGS".into(), format!("{FLAGS} -DMINE").into());
        expected.insert("HIPCC_LINK_FLAGS_APPEND".into(), "-Xlinker a -Xlinker b".into());
        expected.insert("CXX".into(), "mpicxx".into());
        assert_same(purged, &expected, &format!("purged in {shell:?}"));
    }
}

/// Lmod 8.6 would give back the value that its `pushenv` saw first.
fn a_second_round_gives_back_the_second_value(system: System) {
    let script = r#"
        round() { module load rocm amdclang; module unload amdclang rocm; echo "${CC-unset} ${HIPFLAGS-unset}"; }
        export CC=first HIPFLAGS="-DA='\$(touch ran)  b'"; round; export CC=second; round; unset CC HIPFLAGS; round"#;
    let flags = "-DA='$(touch ran)  b'";
    let run = system.bash(&site(system, ""), script).ok();
    assert_eq!(run.stdout, format!("first {flags}\nsecond {flags}\nunset unset\n"));
}

fn a_swap_of_compilers_leaves_neither_behind(system: System) {
    let sandbox = site(system, "");
    sandbox.write("tree/gcc/13", "#%Module\nfamily compiler\nsetenv CC gcc-13\n");
    let swap = if system.is_lmod() { "module load" } else { "module switch $from" };
    for (from, to, compiler) in [("gcc", "amdclang", "clang"), ("amdclang", "gcc", "gcc-13")] {
        let script = format!(
            "from={from}; module load rocm $from; {swap} {to}; basename $CC; module unload {to}; echo ${{CC-unset}}"
        );
        assert_eq!(system.bash(&sandbox, &script).ok().stdout, format!("{compiler}\nunset\n"));
    }
}
