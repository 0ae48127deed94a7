//! The faults that users report, each made with real stacks and shown by a real tool.

use super::{COMPILE, CONDA, Machine};
use crate::support::lab;

/// A shell that uses the distribution's stack with nothing activated.
const PLAIN: &str = "export HCC_AMDGPU_TARGET=gfx90a";
const GCC_99: &str = "for triple in /usr/lib/gcc/*-linux-gnu; do mkdir $triple/99; touch $triple/99/crtbegin.o; done";

#[test]
fn a_gcc_without_headers_is_named_for_an_old_clang() {
    let mounts = "mkdir -p upper; mount -t tmpfs tmpfs upper; mkdir upper/{files,work}
        mount -t overlay -o lowerdir=/usr/lib/gcc,upperdir=upper/files,workdir=upper/work overlay /usr/lib/gcc";
    let machine = Machine::real(&[]).mounted(0, &format!("{mounts}\n{GCC_99}"));
    let evidence = ["GCC 99", "libstdc++-99-dev", "GCC 12"];
    machine.shows_and_cures("use 5.2.3", (COMPILE, "'cmath' file not found"), "error host-cxx", &evidence);
}

#[test]
fn a_gcc_without_headers_is_named_for_a_new_clang() {
    let machine = Machine::root("forky");
    let setup = format!("{GCC_99}; use system");
    machine.shows_and_cures(&setup, (COMPILE, "cmath"), "error host-cxx", &["GCC 99", "libstdc++-99-dev"]);
}

#[test]
fn an_older_libstdcxx_is_named_with_the_version_and_who_needs_it() {
    let machine = Machine::root("forky");
    machine.sandbox.bash("mkdir old; cp /usr/lib/*-linux-gnu/libstdc++.so.6 old").ok();
    let setup = format!("{PLAIN} LD_LIBRARY_PATH=/mine:$PWD/old");
    let evidence = ["old/libstdc++.so.6", "GLIBCXX_3.4.", "libamdhip64"];
    machine.shows_and_cures(&setup, ("hipconfig --version", "not found"), "error host-cxx", &evidence);
}

#[test]
fn usr_include_ahead_of_the_cxx_headers() {
    let machine = Machine::real(&[]);
    let setup = format!("{PLAIN} CPLUS_INCLUDE_PATH=/usr/include");
    machine.shows_and_cures(&setup, (COMPILE, "'math.h' file not found"), "error host-cxx", &["CPLUS_INCLUDE_PATH"]);
}

#[test]
fn bitcode_from_an_empty_folder() {
    let machine = Machine::real(&[]);
    let setup = format!("mkdir -p empty; {PLAIN} DEVICE_LIB_PATH=$PWD/empty");
    let evidence = ["DEVICE_LIB_PATH", "/empty", "linux-gnu/amdgcn/bitcode"];
    machine.shows_and_cures(&setup, (COMPILE, "cannot find ROCm device library"), "error bitcode", &evidence);
}

#[test]
fn a_copy_of_the_bitcode_without_the_target() {
    let machine = Machine::real(&[]);
    machine.run("cp -rL $OPT/amdgcn/bitcode copy; rm copy/oclc_isa_version_90a.bc").ok();
    let setup = format!("{PLAIN} DEVICE_LIB_PATH=$PWD/copy");
    let evidence = ["DEVICE_LIB_PATH", "cannot build for gfx90a"];
    machine.shows_and_cures(&setup, (COMPILE, "device library for gfx90a"), "error bitcode", &evidence);
}

#[test]
fn a_stack_without_the_target_lists_those_with_it() {
    let machine = Machine::real(&[]);
    machine.run("cp -as $OPT clone").ok();
    // Activation refuses a target that the stack lacks, so the file goes afterwards.
    let setup =
        "file=amdgcn/bitcode/oclc_isa_version_90a.bc; ln -sf $OPT/$file clone/$file; use ./clone; rm clone/$file";
    let evidence = ["clone cannot build for gfx90a", "opt/rocm-5.2.3", "ROCm system in /usr can build"];
    let cured = machine.cures(setup, "", "error bitcode", &evidence);
    machine.run(&format!("{cured}; {COMPILE}")).ok();
}

#[test]
fn bitcode_from_a_newer_llvm() {
    let machine = Machine::real(&[CONDA]);
    let setup = format!("{PLAIN} DEVICE_LIB_PATH=$CONDA/lib/amdgcn/bitcode");
    let evidence = ["DEVICE_LIB_PATH", "another stack", "LLVM 19", "clang 15"];
    machine.shows_and_cures(&setup, (COMPILE, "Producer: 'LLVM19"), "error bitcode", &evidence);
}

#[test]
fn rocm_path_turns_off_a_distributions_search_for_bitcode() {
    let machine = Machine::root("trixie");
    let setup = format!("{PLAIN} ROCM_PATH=/usr");
    machine.shows_and_cures(&setup, (COMPILE, "cannot find ROCm device library"), "error bitcode", &["ROCM_PATH"]);
}

#[test]
fn another_stacks_hsa_on_the_library_path() {
    let machine = Machine::real(&[CONDA]);
    let hsa = "ldd $OPT/lib/libamdhip64.so | grep libhsa-runtime64";
    for setup in [
        "use 5.2.3",
        "export ROCM_PATH=$OPT PATH=$OPT/bin:$PATH HCC_AMDGPU_TARGET=gfx90a CPLUS_INCLUDE_PATH=$OPT/include",
    ] {
        let setup = format!("{setup}; export LD_LIBRARY_PATH=$CONDA/lib:$OPT/lib");
        machine.run(&format!("{setup}; {hsa}")).ok().prints("conda-6.3.3");
        let evidence = ["opt/rocm-5.2.3", "ROCm 6.3.3", "conda-6.3.3/lib` in LD_LIBRARY_PATH", "libhsa-runtime64.so.1"];
        let cured = machine.cures(&setup, "", "error mixed-stacks", &evidence);
        machine.run(&format!("{cured}; {hsa}")).ok().prints("opt/rocm-5.2.3");
    }
}

#[test]
fn a_distributions_headers_beside_a_stack_in_opt() {
    let machine = Machine::root("forky");
    let setup = format!("{PLAIN} ROCM_PATH=$OPT PATH=$OPT/bin:$PATH LD_LIBRARY_PATH=$OPT/lib");
    let header =
        "$OPT/llvm/bin/clang++ -x hip --offload-arch=gfx90a --cuda-host-only -M hello.hip | grep /hip_runtime.h";
    machine.run(&format!("{setup}; {header}")).ok().prints("/usr/include/hip/hip_runtime.h");
    let cured = machine.cures(&setup, "", "warning mixed-stacks", &["/usr/include/hip/hip_runtime.h"]);
    machine.run(&format!("{cured}; {header}")).ok().prints("/opt/rocm-").omits("/usr/include/hip");
}

#[test]
fn a_wheels_own_rocm_is_displaced() {
    let machine = Machine::real(&[]);
    lab::tool("gcc");
    let lib = "venv/lib/python3.11/site-packages/torch/lib";
    let link = "gcc -shared -o libtorch.so -Wl,--no-as-needed,--enable-new-dtags,-rpath,'$ORIGIN' libamdhip64.so.5";
    machine.run(&format!("mkdir -p {lib}; cd {lib}; cp $OPT/lib/libamdhip64.so.5 .; {link}")).ok();
    let runtime = format!("ldd {lib}/libtorch.so | grep libamdhip64");
    // Activation undoes only its own entry, so one that was there before needs more.
    for before in ["true", "export LD_LIBRARY_PATH=$OPT/lib:/mine"] {
        let setup = format!("{before}; use 5.2.3; export VIRTUAL_ENV=$PWD/venv");
        machine.run(&format!("{setup}; {runtime}")).ok().prints("opt/rocm-5.2.3");
        let cured = machine.cures(&setup, "", "warning mixed-stacks", &["opt/rocm-5.2.3/lib on LD_LIBRARY_PATH", lib]);
        assert!(cured.contains("--profile no-ld-library-path"));
        machine.run(&format!("{cured}; {runtime}")).ok().prints("torch/lib");
    }
}

#[test]
fn hip_path_in_the_old_layout() {
    let machine = Machine::root("forky");
    let setup = "use $OPT; export HIP_PATH=$OPT/hip";
    machine.shows_and_cures(setup, (COMPILE, "cannot find HIP runtime"), "error stale-variable", &["HIP_PATH", "5.5"]);
}

#[test]
fn a_removed_folder_is_blamed_on_the_variable() {
    let machine = Machine::real(&[]);
    let setup = format!("{PLAIN} ROCM_PATH=/gone/rocm");
    machine.shows_and_cures(&setup, (COMPILE, "Can't exec"), "error stale-variable", &["ROCM_PATH is /gone/rocm"]);
}

#[test]
fn a_new_hipcc_blames_nvcc_for_a_removed_folder() {
    let machine = Machine::root("forky");
    let setup = format!("{PLAIN} HIP_CLANG_PATH=/gone/bin");
    machine.shows_and_cures(&setup, (COMPILE, "not found"), "error stale-variable", &["HIP_CLANG_PATH is /gone/bin"]);
}

#[test]
fn empty_is_not_unset() {
    let machine = Machine::real(&[]);
    let setup = format!("{PLAIN} ROCM_PATH=");
    machine.shows_and_cures(
        &setup,
        (COMPILE, "cannot find HIP runtime"),
        "error stale-variable",
        &["ROCM_PATH", "empty"],
    );
}

#[test]
fn a_stacks_tool_needs_a_library_from_another_prefix() {
    let machine = Machine::real(&[]);
    lab::tool("gcc");
    let other = machine.sandbox.stack("5.7.1").display().to_string();
    let build = format!(
        "cp -as $OPT clone; gcc -shared -x c /dev/null -Wl,-soname,libroctx64.so.4 -o {other}/lib/libroctx64.so.4
        echo 'int main() {{}}' >tool.c; gcc tool.c -o clone/bin/MIOpenDriver -Wl,--no-as-needed {other}/lib/libroctx64.so.4"
    );
    machine.run(&build).ok();
    let setup = "ROCMENV_PATH+=:$PWD/opt; use ./clone";
    machine.run(&format!("{setup}; MIOpenDriver")).exits(127).says("libroctx64.so.4");
    let evidence = ["clone/bin/MIOpenDriver", "rocm-5.7.1/lib/libroctx64.so.4"];
    let cured = machine.cures(setup, "", "warning missing-library", &evidence);
    machine.run(&format!("{cured}; MIOpenDriver")).ok();
}

#[test]
fn an_icd_file_names_a_library_that_is_not_there() {
    let machine = Machine::real(&[]);
    lab::tool("clinfo");
    let setup = format!("{PLAIN} OCL_ICD_VENDORS=$PWD/vendors");
    for library in ["/gone/libamdocl64.so", "libamdocl64.so"] {
        machine.sandbox.write("vendors/amdocl64.icd", library);
        machine.run(&format!("{setup}; clinfo >log; tr -s ' ' <log")).prints("Number of platforms 0");
        for arguments in ["", "--log log"] {
            machine
                .doctor(&setup, arguments)
                .only("error opencl", &["vendors/amdocl64.icd", library])
                .advises("remove");
        }
    }
}

#[test]
fn a_stack_with_opencl_cures_a_broken_icd_file() {
    let machine = Machine::root("trixie");
    let setup = format!("echo /gone/libamdocl64.so >/etc/OpenCL/vendors/amdocl64.icd; {PLAIN}");
    let cured = machine.cures(&setup, "", "error opencl", &["/etc/OpenCL/vendors/amdocl64.icd"]);
    machine.run(&format!("{setup}; clinfo -l")).omits("AMD");
    machine.run(&format!("{cured}; clinfo -l")).prints("AMD");
}

#[test]
fn two_icd_files_for_one_library() {
    let machine = Machine::real(&[]);
    lab::tool("clinfo");
    machine.run("mkdir vendors; for name in a b; do cp /etc/OpenCL/vendors/pocl.icd vendors/$name.icd; done").ok();
    let setup = format!("{PLAIN} OCL_ICD_VENDORS=$PWD/vendors");
    machine.run(&format!("{setup}; clinfo -l")).prints("Platform #1");
    machine.doctor(&setup, "").only("warning opencl", &["vendors/a.icd", "vendors/b.icd"]);
}

#[test]
fn rocm_path_alone_does_not_lead_cmake_to_the_stack() {
    let machine = Machine::real(&[]);
    lab::tool("cmake");
    let project = "cmake_minimum_required(VERSION 3.21)\nproject(p CXX)\nfind_package(hip)\nmessage(\"in ${hip_DIR}\")";
    machine.sandbox.write("CMakeLists.txt", project);
    let (setup, find) = (
        format!("{PLAIN} ROCM_PATH=$OPT"),
        "rm -rf build; cmake -B build 2>&1 || true; grep ^hip_DIR build/CMakeCache.txt; rm -r build",
    );
    machine.run(&format!("{setup}; {find}")).prints("hip_DIR:PATH=/usr/lib");
    let cured = machine.cures(&setup, "", "warning cmake", &["ROCM_PATH", "CMAKE_PREFIX_PATH", "find_package(hip)"]);
    machine.run(&format!("{cured}; {find}")).prints("opt/rocm-5.2.3/lib/cmake/hip");
}

#[test]
fn tmpdir_is_missing() {
    let machine = Machine::real(&[]);
    let setup = format!("{PLAIN} TMPDIR=/gone/tmp");
    machine.shows_and_cures(
        &setup,
        (COMPILE, "unable to make temporary file"),
        "error tmpdir",
        &["TMPDIR is /gone/tmp"],
    );
}

#[test]
fn any_nvcc_makes_hipcc_guess_nvidia() {
    let machine = Machine::real(&[]);
    machine.sandbox.script("bin/nvcc", "#!/bin/sh\n");
    machine.shows_and_cures(
        PLAIN,
        (COMPILE, "/usr/local/cuda/bin/nvcc"),
        "error platform",
        &["HIP_PLATFORM", "bin/nvcc"],
    );
}
