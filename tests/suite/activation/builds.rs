//! Real compilers after a real activation: what they build with is shown by path.

use std::path::Path;

use crate::support::{Run, Sandbox, lab};

const HELLO: &str = "#include <hip/hip_runtime.h>\n#include <cmath>
    __global__ void root(float *x) { *x = sqrtf(*x); }\nint main() { int v; return hipRuntimeGetVersion(&v); }\n";

/// Prints the real paths of the header, the linked runtime and the loaded runtimes, for each compiler.
const BUILD_BOTH_WAYS: &str = r#"
    report() {
        "$@" --offload-arch=gfx90a hello.hip -o hello -H -Wl,--trace -lamdhip64 > log 2>&1 || { cat log >&2; exit 1; }
        ./hello
        LD_TRACE_LOADED_OBJECTS=1 ./hello >> log
        for file in hip/hip_runtime.h libamdhip64.so libhsa-runtime64.so; do
            realpath $(grep -o "/[^ ()]*/$file[.0-9]*" log)
        done
    }
    report hipcc
    report "$HIP_CLANG_PATH/clang++" -x hip
    hipcc --offload-arch=gfx90a hello.hip"#;

/// A shell that another stack, at `$OTHER`, has left its mark on.
const STALE: &str = r#"
    export ROCM_PATH=$OTHER ROCM_HOME=$OTHER HIP_PATH=$OTHER/hip HIP_CLANG_PATH=$OTHER/llvm/bin HIPCXX=$OTHER/bin/hipcc
    export HIP_DEVICE_LIB_PATH=$OTHER/gone DEVICE_LIB_PATH=$OTHER/gone HIP_LIB_PATH=$OTHER/lib HIP_ROCCLR_HOME=$OTHER
    export HSA_PATH=$OTHER LLVM_PATH=$OTHER/llvm HIP_PLATFORM=nvidia PATH=$OTHER/bin:$PATH LD_LIBRARY_PATH=$OTHER/lib
    export CPATH=$OTHER/include CPLUS_INCLUDE_PATH=$OTHER/include LIBRARY_PATH=$OTHER/lib
    export HIPCC_COMPILE_FLAGS_APPEND="-I$OTHER/include --rocm-path=$OTHER" HIPCC_LINK_FLAGS_APPEND="-L $OTHER/lib""#;

/// With its own broken hipcc, header and runtime, any use of it fails the build.
fn poisoned_stack(sandbox: &mut Sandbox) {
    let root = sandbox.stack_at("poison", "6.0.0");
    sandbox.script("poison/bin/hipcc", "#!/bin/false");
    sandbox.write("poison/include/hip/hip_runtime.h", "#error the other stack's header");
    sandbox.write("poison/lib/libhsa-runtime64.so.1", "the other stack's library");
    sandbox.var("OTHER", root);
}

/// `run` runs a script where the stack is. `hip` and `hsa` are where its files must come from.
fn builds_with_its_own_files(
    mut sandbox: Sandbox,
    request: &str,
    [hip, hsa]: [&Path; 2],
    run: impl Fn(&Sandbox, &str) -> Run,
) {
    poisoned_stack(&mut sandbox);
    sandbox.write("hello.hip", HELLO);
    let activate = format!("eval \"$(rocmenv activate {request})\"");
    // The clean shell's variables must be the stale shell's, so that one build speaks for both.
    let script = format!(
        "({activate}; rocmenv activate {request} --format env | grep -v _STATE=) > clean\n{STALE}\n{activate}
        env | grep -v ^ROCMENV_STATE | grep -F \"$OTHER\" | grep -v ^OTHER= && exit 1
        test \"$(cat clean)\" = \"$(rocmenv activate {request} --format env | grep -v _STATE=)\"\n{BUILD_BOTH_WAYS}"
    );
    let run = run(&sandbox, &script);
    let run = run.ok();
    for path in run.stdout.lines() {
        let home = if path.contains("libhsa") { hsa } else { hip };
        assert!(Path::new(path).starts_with(home), "{path} is not under {}: {run}", home.display());
    }
    for file in ["hip_runtime.h", "libamdhip64", "libhsa-runtime64"] {
        assert!(run.stdout.matches(file).count() >= 2, "{file}: {run}");
    }
}

fn on_the_host(sandbox: &Sandbox, script: &str) -> Run {
    sandbox.bash(script)
}

#[test]
fn debian_12() {
    let sandbox = Sandbox::with_real_stacks(&["opt"]);
    builds_with_its_own_files(sandbox, "system", [Path::new("/usr"); 2], on_the_host);
}

#[test]
fn opt_5_2_3_beside_debians() {
    let sandbox = Sandbox::with_real_stacks(&["opt"]);
    let root = lab::part("opt/rocm-5.2.3");
    builds_with_its_own_files(sandbox, "5.2", [&root; 2], on_the_host);
}

#[test]
fn trixie() {
    builds_with_its_own_files(Sandbox::new(), "system", [Path::new("/usr"); 2], |at, script| {
        at.bash_in("trixie", 0, script)
    });
}

#[test]
fn forky() {
    builds_with_its_own_files(Sandbox::new(), "system", [Path::new("/usr"); 2], |at, script| {
        at.bash_in("forky", 0, script)
    });
}

#[test]
fn opt_with_a_recent_clang_beside_forkys() {
    let root = lab::forky_opt();
    let request = root.to_str().unwrap();
    builds_with_its_own_files(Sandbox::new(), request, [&root; 2], |at, script| at.bash_in("forky", 0, script));
}

#[test]
fn a_spack_build_with_its_compiler_upstream() {
    let sandbox = Sandbox::with_real_stacks(&["spack-downstream", "spack-upstream"]);
    let id = sandbox.column("id").swap_remove(0);
    let components = &sandbox.rocmenv(&format!("show {id} --json")).ok().json()["components"];
    let prefixes = ["hip-runtime", "hsa"].map(|component| Path::new(components[component]["prefix"].as_str().unwrap()));
    builds_with_its_own_files(sandbox, &id, prefixes, on_the_host);
}

#[test]
fn without_ld_library_path_a_new_program_still_loads_its_own_stack() {
    let sandbox = Sandbox::with_real_stacks(&["opt"]);
    let root = lab::part("opt/rocm-5.2.3");
    sandbox.write("hello.hip", HELLO);
    let script = r#"eval "$(rocmenv activate 5.2.3 --profile no-ld-library-path --arch gfx90a)"
        test -z "${LD_LIBRARY_PATH-}"; hipcc hello.hip; LD_TRACE_LOADED_OBJECTS=1 ./a.out; grep -ao 'amdhsa--gfx[0-9a-z]*' a.out"#;
    (sandbox.bash(script).ok().prints(format!("{}/lib/libamdhip64", root.display())))
        .prints(format!("{}/lib/libhsa-runtime64", root.display()))
        .prints("amdhsa--gfx90a")
        .omits("gfx803");
}

#[test]
fn cmake_builds_for_the_chosen_target_with_the_chosen_stack() {
    let root = lab::forky_opt();
    let sandbox = Sandbox::new();
    sandbox.write("hello.hip", HELLO);
    sandbox.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(p HIP)\nadd_executable(hello hello.hip)",
    );
    let script = format!(
        r#"eval "$(rocmenv activate {} --arch gfx942)"; cmake -B build -DCMAKE_HIP_FLAGS=-H >&2; make -C build >log 2>&1
        grep -ao 'amdhsa--gfx[0-9a-z]*' build/hello; grep hip/hip_runtime.h log"#,
        root.display()
    );
    let run = sandbox.bash_in("forky", 0, &script);
    let run = run.ok().prints("amdhsa--gfx942").prints(format!("{}/include/hip/", root.display()));
    assert!(!run.stdout.contains("gfx906") && !run.stdout.contains("/usr/include"), "{run}");
}

#[test]
fn cmake_gets_the_target_from_a_stack_with_no_rocminfo() {
    let sandbox = Sandbox::new();
    sandbox.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(p HIP)");
    let script = r#"rm /usr/bin/{rocminfo,rocm_agent_enumerator}; eval "$(rocmenv activate system --arch gfx90a,gfx942)"
        cmake -B build >&2; grep CMAKE_HIP_ARCHITECTURES build/CMakeCache.txt"#;
    sandbox.bash_in("forky", 0, script).ok().prints("=gfx90a;gfx942");
}

#[test]
fn conda_does_not_break_ssh_and_says_what_it_lacks() {
    let sandbox = Sandbox::with_real_stacks(&["conda-6.3.3"]);
    lab::tool("ssh");
    sandbox.bash("eval \"$(rocmenv activate 6.3.3)\"; ssh -V").ok().says("missing: HIP's headers").says("OpenSSH");
    let script = "eval \"$(rocmenv activate 6.3.3)\"; export LD_LIBRARY_PATH=$HIP_LIB_PATH; rocmenv activate system";
    sandbox.bash(script).exits(1).says("on LD_LIBRARY_PATH holds another libhsa-runtime64.so.1").says("6.3.3");
}

/// Gives the system a GCC 99 with no C++ headers, which clang then prefers.
const BREAK_THEN_PIN: &str = r#"
    real=$(dirname "$(g++ -print-file-name=crtbegin.o)")
    mkdir "${real%/*}/99"; cp "$real/crtbegin.o" "${real%/*}/99"
    eval "$(rocmenv activate system)"
    if hipcc --offload-arch=gfx90a -c hello.hip; then exit 1; fi
    if rocmenv activate system --gcc 99; then exit 1; fi
    export HIPCC_COMPILE_FLAGS_APPEND=--offload-arch=gfx90a
    eval "$(rocmenv activate system --gcc "${real##*/}")"
    hipcc hello.hip; grep -aq amdhsa--gfx90a a.out
    "$HIP_CLANG_PATH/clang++" -Werror -x hip --offload-arch=gfx90a -c hello.hip"#;

#[test]
fn gcc_cures_a_gcc_without_headers_for_an_old_clang() {
    let sandbox = Sandbox::with_real_stacks(&[]);
    lab::as_root();
    sandbox.write("hello.hip", HELLO);
    let overlay = "mount -t tmpfs none tmp; mkdir tmp/{upper,work}
        mount -t overlay -o lowerdir=/usr/lib/gcc,upperdir=tmp/upper,workdir=tmp/work overlay /usr/lib/gcc";
    let run = Run::of(sandbox.command("unshare").args(["-m", "bash", "-euc", &format!("{overlay}\n{BREAK_THEN_PIN}")]));
    run.ok().says("'cmath' file not found").says("99 has no C++ headers");
}

#[test]
fn gcc_cures_it_for_a_recent_clang_and_for_cmake() {
    let sandbox = Sandbox::new();
    sandbox.write("hello.hip", HELLO);
    sandbox.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(p HIP)\nadd_executable(hello hello.hip)",
    );
    let script = format!("{BREAK_THEN_PIN}\ncmake -B build; make -C build; echo $HIPCC_COMPILE_FLAGS_APPEND");
    let run = sandbox.bash_in("forky", 0, &script);
    run.ok().says("cmath").prints("--gcc-install-dir=/usr/lib/gcc/");
}

#[test]
fn gcc_may_be_named_in_several_ways() {
    lab::tool("g++");
    let sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    let dir = sandbox.bash("realpath \"$(dirname \"$(g++ -print-file-name=crtbegin.o)\")\"").ok().stdout;
    let flag = format!("--gcc-install-dir={}", dir.trim());
    for gcc in ["g++", "/usr/bin/g++", "/usr", dir.trim()] {
        sandbox.under(&format!("--gcc {gcc}")).has("HIPCC_LINK_FLAGS_APPEND", &flag);
    }
    sandbox.settings("gcc = 'g++'");
    sandbox.under("").has("HIPCC_COMPILE_FLAGS_APPEND", &flag).lacks("HIPFLAGS");
    sandbox.rocmenv("activate --gcc /nowhere").exits(1).says("names no GCC").says("hint:");
}
