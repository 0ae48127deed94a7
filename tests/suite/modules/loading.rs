//! What loading, switching and unloading do to a shell.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::{SHELLS, SKIPPED, System, as_if_activated, assert_same, read, stack_with_opencl, under_every_system};
use crate::support::dialect::Dialect;
use crate::support::dialect::Step::{Eval, Plain, Set, Snap};
use crate::support::{Run, Sandbox, lab};

under_every_system!(
    loading_gives_what_activate_gives_and_leaves_nothing_behind,
    another_stacks_paths_go_as_with_activate,
    flags_and_compilers_of_another_stack_are_named_and_left,
    an_entry_that_is_there_already_comes_first_and_stays,
    two_rocm_modules_are_never_loaded_together,
    the_systems_man_pages_stay_visible,
    help_and_listings_are_clean,
    awkward_paths_come_through_as_text,
    a_site_adds_prerequisites_conflicts_and_lines,
    activate_and_modules_warn_of_each_other,
);

fn loading_gives_what_activate_gives_and_leaves_nothing_behind(system: System) {
    let mut sandbox = Sandbox::with_real_stacks(&["opt", "spack"]);
    sandbox.var("HIPCC_COMPILE_FLAGS_APPEND", "--offload-arch=gfx90a -mllvm -a -mllvm -b");
    sandbox.settings(&format!("support_dir = '{SKIPPED}'\narch = ['gfx90a']\ngcc = '12'"));
    system.publish(&sandbox, "").ok();
    let spack = sandbox.column("id")[0].replace('/', "-");
    let (activate, switch) = (format!("activate {spack}"), format!("module switch rocm/5.2.3 rocm/{spack}"));
    let onwards = format!("module switch rocm/{spack} rocm/system");
    for shell in SHELLS {
        let by_rocmenv = [Eval("activate 5.2.3"), Snap, Eval(&activate), Snap, Eval("activate system"), Snap];
        let by_module = [Plain("module load rocm/5.2.3"), Snap, Plain(&switch), Snap, Plain(&onwards), Snap];
        let steps = [&by_rocmenv[..], &[Eval("deactivate"), Snap], &by_module, &[Plain("module unload rocm"), Snap]];
        let (run, snapshots) = system.run(shell, &sandbox, &steps.concat());
        run.ok();
        for (index, when) in ["loaded", "switched to Spack's", "switched to /usr"].iter().enumerate() {
            assert_same(&as_if_activated(&snapshots[index + 4]), &snapshots[index], &format!("{when} in {shell:?}"));
        }
        assert_same(&snapshots[7], &snapshots[3], &format!("unloaded in {shell:?}"));
    }
}

fn another_stacks_paths_go_as_with_activate(system: System) {
    let mut sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    let [named, unnamed] =
        [sandbox.stack_at("vendor", "5.7.1"), sandbox.stack("6.0.0")].map(|p| p.display().to_string());
    sandbox.settings(&format!("support_dir = '{SKIPPED}'"));
    sandbox.folder("rocm-env/conda-meta");
    let conda = sandbox.stack_at("rocm-env", "6.1.0").display().to_string();
    sandbox.var("ROCM_PATH", &named).var("HSA_PATH", &named).var("HIP_PLATFORM", "nvidia");
    sandbox.var("PATH", format!("{named}/bin:{conda}/bin:{}:/usr/bin", sandbox.text("bin")));
    sandbox.var("LD_LIBRARY_PATH", format!("/mine:{unnamed}/lib")).var("CPATH", format!("{named}/include"));
    sandbox.var("OCL_ICD_VENDORS", sandbox.path("home/.local/share/rocmenv/opencl-0123456789abcdef/"));
    system.publish(&sandbox, "").ok();
    let steps = [Eval("activate 6.2"), Snap, Eval("deactivate"), Plain("module load rocm/6.2.4"), Snap];
    let (run, snapshots) = system.run_aloud(Dialect::Bash, &sandbox, &steps);
    run.ok();
    assert_same(&as_if_activated(&snapshots[1]), &snapshots[0], "loaded");
    let run = system.bash(&sandbox, "module load rocm; module unload rocm; echo $HSA_PATH $HIP_PLATFORM").ok();
    assert_eq!(run.stdout, format!("{named} nvidia\n"));
}

fn flags_and_compilers_of_another_stack_are_named_and_left(system: System) {
    let mut sandbox = Sandbox::new();
    let [old, own] = ["6.0.0", "6.2.4"].map(|version| sandbox.stack(version).display().to_string());
    let values = [
        ("CXXFLAGS", format!("-O2 -isystem {old}/include -DA='b  c'")),
        ("LDFLAGS", format!("-Wl,-rpath,/mine:{old}/lib")),
        ("CXX", format!("ccache {old}/bin/hipcc")),
        ("CFLAGS", format!("-I{own}/include -I/usr/include")),
    ];
    for (name, value) in &values {
        sandbox.var(name, value);
    }
    system.publish(&sandbox, "").ok();
    let (run, snapshots) = system.run_aloud(Dialect::Bash, &sandbox, &[Plain("module load rocm"), Snap]);
    for (name, value) in &values {
        assert_eq!(snapshots[0][*name], **value);
        let is_named = run.stderr.replace('\n', " ").contains(&format!("{name} leads into another ROCm: {old}/"));
        assert_eq!(is_named, value.contains(&old), "{name}: {run}");
    }
}

#[test]
fn a_module_has_fewer_than_a_hundred_lines() {
    let sandbox = Sandbox::new();
    sandbox.tree(stack_with_opencl(&sandbox, "6.2.4"), &["lib/pkgconfig/x.pc"]);
    sandbox.write("profiles/p.toml", "[[rule]]\nvariables = ['HIPFLAGS']\nflags = ['-O2']\nreason = 'a test'");
    for system in [System::LmodLua, System::Modules] {
        let lines = |options| {
            system.publish(&sandbox, options).ok();
            read(&sandbox, &format!("tree/rocm/6.2.4{}", system.suffix())).lines().count()
        };
        let (usual, plain) = (lines("--profile p"), lines("--plain"));
        assert!(usual < 100 && plain + 20 < usual, "{system:?}: {usual}, {plain}");
    }
}

fn an_entry_that_is_there_already_comes_first_and_stays(system: System) {
    let mut sandbox = Sandbox::new();
    let own = format!("{}/lib", sandbox.stack("6.2.4").display());
    sandbox.var("LIBRARY_PATH", format!("/mine:{own}"));
    system.publish(&sandbox, "").ok();
    let script = "module load rocm; echo ${LIBRARY_PATH%%:*}; module unload rocm; tr : '\n' <<< $LIBRARY_PATH | sort";
    assert_eq!(system.bash(&sandbox, script).ok().stdout, format!("{own}\n/mine\n{own}\n"));
}

/// Lmod swaps, and Environment Modules refuses.
fn two_rocm_modules_are_never_loaded_together(system: System) {
    let sandbox = Sandbox::new();
    sandbox.stack("6.0.0");
    sandbox.stack("6.2.4");
    system.publish(&sandbox, "").ok();
    sandbox.settings("[modules]\nname = 'hip-sdk'");
    system.publish(&sandbox, "").ok();
    for shell in SHELLS {
        let loads = ["rocm/6.0.0", "rocm/6.2.4", "hip-sdk/6.2.4"];
        let loads = loads.map(|name| format!("module load {name}; printenv LOADEDMODULES; printenv LIBRARY_PATH"));
        let lenient = if matches!(shell, Dialect::Bash | Dialect::Zsh) { "set +e" } else { "true" };
        let steps = [Plain(lenient), Plain(&loads[0]), Plain(&loads[1]), Plain(&loads[2])];
        let run = system.run_aloud(shell, &sandbox, &steps).0.ok();
        assert!(run.stdout.lines().count() == 6 && !run.stdout.contains(':'), "{run}");
    }
}

fn the_systems_man_pages_stay_visible(system: System) {
    lab::tool("manpath");
    let sandbox = Sandbox::new();
    let own = sandbox.stack("6.2.4").join("share/man");
    sandbox.stack("5.7.1");
    system.publish(&sandbox, "").ok();
    for shell in SHELLS {
        let unset = match shell {
            Dialect::Fish => "set -e MANPATH; true",
            Dialect::Tcsh => "unsetenv MANPATH",
            _ => "unset MANPATH",
        };
        let switch = "module load rocm/5.7.1; module switch rocm rocm/6.2.4";
        let steps = [Plain(unset), Plain(switch), Plain("manpath -q"), Plain("module purge"), Snap];
        let (run, snapshots) = system.run(shell, &sandbox, &steps);
        run.ok().prints(format!("{}:", own.display())).prints("/usr/share/man").omits("5.7.1/share");
        assert_eq!(snapshots[0].get("MANPATH"), None, "{shell:?}");
    }
}

fn help_and_listings_are_clean(system: System) {
    let sandbox = Sandbox::new();
    stack_with_opencl(&sandbox, "6.2.4");
    sandbox.settings("modules.companions = ['amdclang']");
    system.publish(&sandbox, "--gcc 12 --arch gfx90a --profile cray").ok();
    let commands: &[&str] = if system.is_lmod() {
        &["--show_hidden avail", "--show_hidden spider", "spider rocm/6.2.4", "--checkSyntax load rocm; echo rocm"]
    } else {
        &["avail --all", "search rocm"]
    };
    for command in commands.iter().chain(&["help rocm", "whatis rocm", "show rocm"]) {
        let mut run = system.bash(&sandbox, &format!("exec 2>&1; module {command}")).ok().prints("rocm");
        for complaint in ["ERROR", "rror:", "WARNING", "arning"] {
            run = run.omits(complaint);
        }
        match *command {
            "help rocm" | "spider rocm/6.2.4" => run.prints("use ROCm 6.2.4").prints("gfx90a"),
            "whatis rocm" => run.prints("Version: 6.2.4"),
            "show rocm" => run.prints("ROCM_PATH").prints("HIPCC_LINK_FLAGS_APPEND"),
            _ => run.omits(".rocmenv"),
        };
    }
}

/// In place of `module lint`, which works only with Nagelfar. Paths make lines long.
#[test]
fn a_tcl_linter_finds_nothing() {
    let linter = lab::tool("tclint");
    let sandbox = Sandbox::new();
    stack_with_opencl(&sandbox, "6.2.4");
    System::Modules.publish(&sandbox, "--gcc 12").ok();
    let lint = format!("{} --ignore line-length tree/rocm/{{6.2.4,.modulerc}}", linter.display());
    assert_eq!(sandbox.bash(&lint).ok().says_nothing().stdout, "");
    let broken = sandbox.bash(&format!("echo 'if {{' >> tree/rocm/6.2.4; {lint}")).prints("syntax error");
    assert_ne!(broken.code, Some(0));
}

fn awkward_paths_come_through_as_text(system: System) {
    let mut sandbox = Sandbox::new();
    let root = sandbox.stack_at("opt/it's $(touch ran) `touch ran` #%&+,<=>@^|~ é漢", "6.2.4");
    sandbox.settings(r#"policy = [{ stack = "6", retired = "]===] ]] [exec touch ran] \"$x\"\n{ é \\" }]"#);
    system.publish(&sandbox, "").ok();
    for (shell, locale) in SHELLS.map(|shell| (shell, "C.UTF-8")).into_iter().chain([(Dialect::Bash, "C")]) {
        sandbox.var("LANG", locale);
        let steps =
            [Set("LIBRARY_PATH", "/mine"), Snap, Plain("module load rocm"), Snap, Plain("module unload rocm"), Snap];
        let (run, snapshots) = system.run_aloud(shell, &sandbox, &steps);
        run.ok().says("[exec touch ran] \"$x\"");
        assert_eq!(snapshots[1]["ROCM_PATH"], root, "{shell:?}");
        assert_eq!(snapshots[1]["LIBRARY_PATH"], *format!("{}/lib:/mine", root.display()), "{shell:?}");
        assert_same(&snapshots[2], &snapshots[0], &format!("unloaded in {shell:?}"));
    }
    system.bash_aloud(&sandbox, "module help rocm").ok();
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn what_a_module_cannot_carry_is_refused_by_name() {
    let sandbox = Sandbox::new();
    for name in [&b"a\nb"[..], b"a\tb", b"a\"b", b"a\\b", b"a!b", b"a[b]", b"a{b}", b"a*b", b"a\xffb", b"a "] {
        let root = sandbox.stack_at(OsStr::from_bytes(name), "6.2.4");
        let run = Run::of(sandbox.command(sandbox.path("bin/rocmenv")).args(["modulefile", "--format=lua"]).arg(root));
        assert_eq!(run.exits(1).says("cannot hold the stack's root").says("hint:").stdout, "");
    }
    sandbox.stack("6.2.4");
    sandbox.stack("6.3.0");
    sandbox.settings("policy = [{ stack = '6.3', variables = { SCRATCH = '~/x' } }]");
    System::Modules.publish(&sandbox, "").exits(1).says("ROCm 6.3.0 is not published").says("SCRATCH").prints("6.2.4");
}

fn a_site_adds_prerequisites_conflicts_and_lines(system: System) {
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    sandbox.settings(
        "[modules]\nfamily = 'GPUSDK'\nconflicts = ['cuda']\nlua = ['setenv(\"SITE\", \"yes\")']\ntcl = ['setenv SITE yes']",
    );
    let module = |from, name| format!("[[module]]\nwhen = {{ from = '{from}' }}\nprerequisites = ['{name}']\n");
    sandbox.write("profiles/site.toml", module("6", "amd/{version}") + &module("7", "missing"));
    system.publish(&sandbox, "--profile site").ok();
    sandbox.write("tree/amd/6.2.4", "#%Module\n");
    sandbox.write("tree/cuda/12", "#%Module\n");
    let script = r#"
        export MODULES_AUTO_HANDLING=0
        module load rocm || echo needs amd
        module load amd cuda; module load rocm || echo minds cuda
        module unload cuda; module load rocm; echo "$SITE"; env | grep _FAMILY_GPUSDK="#;
    system.bash_aloud(&sandbox, script).ok().prints("needs amd\nminds cuda\nyes\n").prints("GPUSDK=rocm");
}

fn activate_and_modules_warn_of_each_other(system: System) {
    let sandbox = Sandbox::new();
    sandbox.stack("6.0.0");
    let wanted = sandbox.stack("6.2.4");
    system.publish(&sandbox, "").ok();
    let script = r#"module load rocm/6.0.0; eval "$(rocmenv activate 6.2)"; echo "$LIBRARY_PATH""#;
    let run = system.bash_aloud(&sandbox, script).ok().says("`module unload rocm/6.0.0`");
    assert_eq!(run.stdout, format!("{}/lib\n", wanted.display()));
    system.bash_aloud(&sandbox, r#"eval "$(rocmenv activate 6.2)"; module load rocm"#).ok().says("deactivate it");
    system.bash(&sandbox, r#"module load rocm; module unload rocm; rocmenv activate 6.2"#).ok().says_nothing();
}

#[test]
fn the_cray_profile_gives_the_wrappers_their_variables_and_their_pc_file() {
    let mut sandbox = Sandbox::new();
    lab::tool("pkg-config");
    sandbox.stack("6.2.4");
    sandbox.var("PE_PRODUCT_LIST", "CRAYPE").var("PE_PKGCONFIG_LIBS", "mpich");
    System::LmodLua.publish(&sandbox, "--profile cray").ok();
    let script = "module load rocm; env | grep -E '^(CRAY|PE)_' | LC_ALL=C sort
                  env -u LIBRARY_PATH -u C_INCLUDE_PATH -u CPLUS_INCLUDE_PATH pkg-config --cflags --libs rocm-6.2.4";
    let run = System::LmodLua.bash(&sandbox, script);
    assert_eq!(
        sandbox.shortened(run.ok().stdout.trim()).replace("opt/rocm-6.2.4", "R"),
        "CRAY_AMD_COMPILER_PREFIX=R\nCRAY_AMD_COMPILER_VERSION=6.2.4\n\
         CRAY_ROCM_DIR=R\nCRAY_ROCM_INCLUDE_OPTS=-IR/include -D__HIP_PLATFORM_AMD__\n\
         CRAY_ROCM_POST_LINK_OPTS=-LR/lib -lamdhip64\nCRAY_ROCM_PREFIX=R\nCRAY_ROCM_VERSION=6.2.4\n\
         PE_PKGCONFIG_LIBS=rocm-6.2.4:mpich\nPE_PRODUCT_LIST=CRAYPE:CRAY_ROCM\n\
         -IR/include -D__HIP_PLATFORM_AMD__ -LR/lib -lamdhip64"
    );
}
