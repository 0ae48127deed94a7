//! Spack's externals, and both kinds of module under the real EasyBuild.

use yaml_rust2::{Yaml, YamlLoader};

use super::{System, under_every_system};
use crate::support::{Run, Sandbox, lab};

under_every_system!(@slow easybuild_builds_on_a_module_with_and_without_metadata);

fn packages(run: &Run) -> Yaml {
    YamlLoader::load_from_str(&run.stdout).unwrap()[0]["packages"].clone()
}

fn names(packages: &Yaml) -> String {
    Vec::from_iter(packages.as_hash().unwrap().keys().map(|name| name.as_str().unwrap())).join(" ")
}

#[test]
fn spack_gets_each_package_that_a_stack_really_holds() {
    let sandbox = Sandbox::new();
    let more =
        ["lib/librocblas.so.4", "lib/librocfft-device-0.so", "include/rocprim/rocprim.hpp", "lib/libhipblaslt.so"];
    let compilers = ["lib/llvm/bin/amdclang", "lib/llvm/bin/amdclang++", "lib/llvm/bin/amdflang"];
    let new = sandbox.tree(sandbox.tree("opt/a \"b\" #é", &more), &compilers);
    sandbox.stack_at(&new, "7.2.0");
    sandbox.link(new.join("lib/librccl.so"), "gone");
    let old = sandbox.stack("5.4.3");

    let all = packages(&sandbox.rocmenv("export --all --format spack").ok());
    let core = "hsa-rocr-dev llvm-amdgpu";
    assert_eq!(names(&all), format!("comgr hip hipblaslt hipcc {core} rocblas rocm-device-libs rocminfo rocprim"));
    assert_eq!(all["hip"]["buildable"], Yaml::Boolean(false));
    let externals = |name: &str| -> Vec<String> {
        let spelled = |one: &Yaml| format!("{} {}", one["spec"].as_str().unwrap(), one["prefix"].as_str().unwrap());
        all[name]["externals"].as_vec().unwrap().iter().map(spelled).collect()
    };
    let (new, old) = (new.display(), old.display());
    assert_eq!(externals("hip"), [format!("hip@7.2.0 {new}"), format!("hip@5.4.3 {old}")]);
    assert_eq!(externals("hipcc"), [format!("hipcc@7.2.0 {new}")]);
    assert_eq!(externals("llvm-amdgpu")[0], format!("llvm-amdgpu@7.2.0 {new}/lib/llvm"));
    let compilers = |index: usize| &all["llvm-amdgpu"]["externals"][index]["extra_attributes"]["compilers"];
    assert_eq!(compilers(0)["fortran"].as_str().unwrap(), format!("{new}/lib/llvm/bin/amdflang"));
    assert_eq!((&*names(compilers(0)), &*names(compilers(1))), ("c cxx fortran", "cxx"));
}

#[test]
fn each_external_is_tied_to_its_own_release_and_the_default_is_preferred() {
    let sandbox = Sandbox::new();
    for version in ["6.3.0", "7.1.0", "7.2.0"] {
        sandbox.tree(sandbox.stack(version), &["lib/librocblas.so", "include/thrust/sort.h"]);
    }
    sandbox.tree("opt/rocm-6.3.0", &["lib/rocblas/library/TensileLibrary_lazy_gfx90a.dat"]);
    sandbox.settings("default = '6.3'\npolicy = [{ stack = '7.2', hidden = true }]");
    let run = sandbox.rocmenv("export --all --format spack").ok().says("7.2.0 is left out");
    let all = packages(&run);
    assert!(!run.stdout.contains("7.2.0") && all["hip"]["prefer"][0].as_str() == Some("@=6.3.0"), "{run}");
    let ids = |list: &Yaml| -> Vec<String> {
        list.as_vec().into_iter().flatten().map(|one| one["id"].as_str().unwrap().to_owned()).collect()
    };
    for (index, version) in ["7.1.0", "6.3.0"].into_iter().enumerate() {
        let external = |name: &str| &all[name]["externals"][index];
        let needs = |name| ids(&external(name)["dependencies"]).join(" ").replace("rocmenv/", "").replace(version, "");
        assert_eq!(needs("hip"), "comgr@ hipcc@ hsa-rocr-dev@ llvm-amdgpu@ rocminfo@");
        assert_eq!([needs("rocblas"), needs("rocthrust"), needs("comgr")], ["hip@", "hip@", "llvm-amdgpu@"]);
        assert_eq!(external("hip")["id"].as_str().unwrap(), format!("rocmenv/hip@{version}"));
    }
    let specs = |run: &Run| {
        [0, 1].map(|index| packages(run)["rocthrust"]["externals"][index]["spec"].as_str().unwrap().to_owned())
    };
    assert_eq!(specs(&run), ["rocthrust@7.1.0 amdgpu_target=gfx90a,gfx942", "rocthrust@6.3.0 amdgpu_target=gfx90a"]);
    sandbox.settings("arch = ['gfx942:xnack+']\npolicy = [{ stack = '7.2', hidden = true }]");
    assert_eq!(
        specs(&sandbox.rocmenv("export --all --format spack").ok()),
        ["rocthrust@7.1.0 amdgpu_target=gfx942,gfx942:xnack+", "rocthrust@6.3.0 amdgpu_target=gfx90a"]
    );
}

#[test]
fn what_spack_could_not_take_is_named_and_the_rest_is_printed() {
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    sandbox.stack_at("opt/twin", "6.2.4");
    sandbox.stack_at("opt/$HOME", "6.0.0");
    sandbox.stack_at("opt/a\nb", "6.1.0");
    let run = sandbox.rocmenv("export --all --format spack").exits(1).says("would mix").says("'$'").says("'\\n'");
    assert_eq!(packages(&run)["hip"]["externals"].as_vec().unwrap().len(), 1);
    sandbox.rocmenv("export --format spack").exits(2);
    assert_eq!(sandbox.rocmenv("export 9 --format easybuild").exits(1).says("hint:").stdout, "");
}

#[test]
fn a_stack_that_would_get_no_module_is_not_exported() {
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    sandbox.bash(&format!("chmod 700 {}", sandbox.stack("6.4.0").display())).ok();
    for format in ["spack", "easybuild"] {
        let run = sandbox.rocmenv(&format!("export --all --format {format}"));
        run.ok().says("6.4.0 is left out: only its owner").prints("6.2.4").omits("@=6.4.0").omits("[rocm/6.4.0]");
    }
    sandbox.rocmenv("export --all --personal --format spack").ok().prints("@=6.4.0");

    sandbox.link("opt/real", lab::part("opt/rocm-5.2.3"));
    sandbox.settings("arch = ['gfx90a']\n[modules]\nverify = true");
    let run = sandbox.rocmenv("export --all --format spack").ok().says("6.2.4 is left out: the selftest");
    run.prints("hip@5.2.3").omits("@6.2.4");
}

#[test]
fn a_root_that_is_not_mounted_fails_the_export() {
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    sandbox.bash("mkdir nfs").ok();
    sandbox.settings("roots = ['nfs']");
    sandbox.rocmenv("export --all --format spack").exits(1).says("nfs is empty or out of reach").prints("hip@6.2.4");
}

#[test]
fn a_split_stack_gives_each_package_its_own_prefix_and_only_when_named() {
    let sandbox = Sandbox::with_real_stacks(&["opt", "spack"]);
    sandbox.rocmenv("export --all --format spack").ok().says("Spack installed it").prints("hip@5.2.3").omits("@5.4.3");
    let all = packages(&sandbox.rocmenv(&format!("export {} --format spack", sandbox.column("id")[0])).ok());
    for name in ["hip", "comgr", "hsa-rocr-dev", "llvm-amdgpu"] {
        assert!(all[name]["externals"][0]["prefix"].as_str().unwrap().contains(&format!("/{name}-5.4.3-")), "{name}");
    }
}

fn easybuild_builds_on_a_module_with_and_without_metadata(system: System) {
    let easybuild = lab::part("tools/easybuild/bin");
    let mut sandbox = Sandbox::new();
    let root = sandbox.stack("6.2.4").display().to_string();
    // For a module that it has probed, EasyBuild gives the name of the variable that holds the version.
    let easyconfig = r#"
easyblock = 'Bundle'
name, version, homepage, description, toolchain = 'probe', '1', 'none', 'A test', SYSTEM
dependencies = [('rocm/6.2.4', EXTERNAL_MODULE)]
postinstallcmds = ['echo $EBROOTROCM $(printenv $EBVERSIONROCM || echo $EBVERSIONROCM) $EBROOTHIP $EBVERSIONROCMMINLLVM >> "$SEEN"']
"#;
    sandbox.write("probe.eb", easyconfig);
    sandbox.var("SEEN", sandbox.path("seen")).var("EB_PYTHON", easybuild.join("python"));
    let tool = if system.is_lmod() { "Lmod" } else { "EnvironmentModules --module-syntax Tcl" };
    let build = format!(
        "{}/eb probe.eb --rebuild --prefix $PWD/eb --allow-use-as-root-and-accept-consequences --disable-rpath \
         --modules-tool {tool}",
        easybuild.display()
    );
    // Each run takes seconds, so the kinds of module are spread over the systems.
    let (options, script, seen) = match system {
        System::NewLmodLua => ("", build, format!("{root} 6.2.4\n")),
        System::NewModules => ("--plain", build, format!("{root} 6.2.4\n")),
        _ => (
            "",
            format!("rocmenv export --all --format easybuild > rocm.cfg; {build} --external-modules-metadata rocm.cfg"),
            format!("{root} 6.2.4 {root} 6.2.4\n"),
        ),
    };
    system.publish(&sandbox, options).ok();
    system.bash_aloud(&sandbox, &script).ok();
    assert_eq!(super::read(&sandbox, "seen"), seen);
}
