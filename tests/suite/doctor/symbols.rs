//! A symbol or a soname that is missing between real libraries, in stacks of stand-in files.

use super::Machine;

/// Only 6.4's HIP has `hipNewer`, and `app` calls it.
fn with_two_releases() -> Machine {
    Machine::fake(&["6.2.4", "6.4.1"]).build(
        "hip() { library opt/rocm-$1/lib/libamdhip64.so.6 \"$2\"; ln -sf libamdhip64.so.6 opt/rocm-$1/lib/libamdhip64.so; }
        hip 6.2.4 'int hipOlder() {}'; hip 6.4.1 'int hipOlder() {} int hipNewer() { return 0; }'
        gcc -xc - -xnone -o app opt/rocm-6.4.1/lib/libamdhip64.so <<<'int hipNewer(); int main() { return hipNewer(); }'",
    )
}

#[test]
fn the_needer_the_chosen_library_and_the_one_that_has_it_are_named() {
    let machine = with_two_releases();
    let named = ["app needs hipNewer", "rocm-6.2.4/lib/libamdhip64.so.6 lacks", "it is in ROCm 6.4.1"];
    let cured = machine.cures("use 6.2", "--binary app", "error mixed-stacks", &named);
    machine.run(&format!("{cured}; ./app")).ok();
    for arguments in ["--log log", "--run -- ./app"] {
        let diagnosis = machine.doctor("use 6.2; ! ./app 2>log", arguments);
        assert!(cured.ends_with(&diagnosis.only("error mixed-stacks", &named).by_rule("missing-symbol").command()));
    }
}

#[test]
fn a_wheel_that_needs_what_no_stack_has_is_for_another_release() {
    let machine = with_two_releases().build(
        "site=venv/lib/python3.12/site-packages; mkdir -p $site/tensorflow_rocm-2.8.0.dist-info
        library $site/tensorflow/python/_pywrap_tensorflow_internal.so \
            'extern char _ZN8hip_impl5magicE, rocblas_from_the_host; char *a = &_ZN8hip_impl5magicE, *b = &rocblas_from_the_host;' \
            opt/rocm-6.2.4/lib/libamdhip64.so",
    );
    let diagnosis = machine.doctor("use 6.2; export VIRTUAL_ENV=$PWD/venv", "");
    let named = ["tensorflow_rocm", "needs _ZN8hip_impl5magicE, which", "no installed stack has it"];
    diagnosis.only("error mixed-stacks", &named).advises("another release");
}

#[test]
fn a_stack_whose_own_libraries_do_not_fit_each_other_is_partly_upgraded() {
    let by_symbol = "lib=opt/rocm-6.2.4/lib; library $lib/libhsa-runtime64.so.1 'int hsa_init() {}'
        library $lib/libamdhip64.so 'int hipInit() { hsa_init(); hsa_newer(); }' $lib/libhsa-runtime64.so.1";
    let machine = Machine::fake(&["6.2.4"]).build(by_symbol);
    machine.doctor("use 6.2", "").only("error damaged-stack", &["partly upgraded", "hsa_newer"]).advises("one release");

    let by_soname = "lib=opt/rocm-6.2.4/lib; library tmp/librocblas.so.3 ''; library $lib/librocblas.so.4 ''
        library $lib/librocsolver.so.0 '' tmp/librocblas.so.3; library libuser.so/libuser.so '' $lib/librocsolver.so.0";
    let diagnosis = Machine::fake(&["6.2.4"]).build(by_soname).doctor("use 6.2", "--binary libuser.so/libuser.so");
    diagnosis.names(&["librocsolver.so.0 needs librocblas.so.3", "has librocblas.so.4"]).by_rule("partly-upgraded");
}

#[test]
fn a_link_that_takes_the_distributions_runtime_is_told_from_one_that_needs_a_newer_stack() {
    crate::support::lab::part("/usr/bin/hipcc");
    let machine = with_two_releases();
    let link = "gcc -xc - -xnone -lamdhip64 <<<'int hipNewer(); int main() { hipNewer(); }'";
    let by_hand = format!(
        "export ROCMENV_PATH=$PWD/opt:/usr ROCM_PATH=$PWD/opt/rocm-6.4.1; PATH=$ROCM_PATH/bin:$PATH; ! {link} 2>log"
    );
    let diagnosis = machine.doctor(&by_hand, "--log log --arch gfx90a");
    assert!(
        diagnosis.only("error missing-library", &["the linker takes /usr/lib", "hipNewer"]).command().contains("6.4.1")
    );
    machine.cures(&by_hand, "--arch gfx90a", "warning mixed-stacks", &["the linker would take /usr/lib"]);

    let diagnosis = machine.doctor("use 6.2", "--log log");
    assert!(diagnosis.only("error missing-library", &["6.2.4/lib/libamdhip64.so lacks"]).command().contains("6.4.1"));
}

#[test]
fn no_activation_is_offered_against_an_rpath() {
    let machine = with_two_releases().build(
        "gcc -xc - -xnone -o app opt/rocm-6.4.1/lib/libamdhip64.so -Wl,--disable-new-dtags,-rpath,$PWD/opt/rocm-6.2.4/lib \
            <<<'int hipNewer(); int main() { return hipNewer(); }'",
    );
    for arguments in ["--binary app", "--log log", "--run -- ./app"] {
        let diagnosis = machine.doctor("use 6.4; ! ./app 2>log", arguments);
        diagnosis.only("error mixed-stacks", &["hipNewer", "RPATH"]).advises("app again without");
    }
}

#[test]
fn a_symbol_version_in_a_log_is_traced_to_the_rpath() {
    let machine = with_two_releases().build(
        "hip() { echo \"$2 { *; };\" >map; library $1/libamdhip64.so.6 'int hipInit() {}' -Wl,--version-script,map; }
        hip old hip_6.0; hip opt/rocm-6.4.1/lib hip_6.4
        gcc -w -xc - -xnone -o app opt/rocm-6.4.1/lib/libamdhip64.so -Wl,--disable-new-dtags,-rpath,$PWD/old \
            <<<'int hipInit(); int main() { hipInit(); }'",
    );
    for arguments in ["--binary app", "--log log"] {
        let diagnosis = machine.doctor("use 6.4; ! ./app 2>log", arguments);
        diagnosis.only("error mixed-stacks", &["lacks hip_6.4"]).advises("app again without");
    }
}

#[test]
fn a_launcher_that_sets_the_library_path_is_told_of_and_the_shell_left_alone() {
    let machine = with_two_releases();
    for path in ["$PWD/opt/rocm-6.2.4/lib", "/nowhere"] {
        machine.sandbox.write("launch", format!("LD_LIBRARY_PATH={path} exec ./app\n"));
        let diagnosis = machine.doctor("use 6.4", "--run -- sh launch");
        assert_eq!(diagnosis.titles().len(), 1, "{}", diagnosis.run);
        diagnosis.advises("the command itself");
    }
}

#[test]
fn the_symbols_of_the_drivers_libraries_are_traced() {
    for (library, symbol) in [("libhsakmt.so.1", "hsaKmtOpenKFD"), ("libdrm_amdgpu.so.1", "amdgpu_query_gpu_info")] {
        let machine = Machine::fake(&["6.2.4"]).build(&format!(
            "lib=opt/rocm-6.2.4/lib; library $lib/{library} 'int {symbol}() {{ return 0; }}'; library old/{library} ''
            library $lib/libhsa-runtime64.so.1 'int hsa_init() {{ return {symbol}(); }}' $lib/{library}
            ln -sf libhsa-runtime64.so.1 $lib/libhsa-runtime64.so
            gcc -xc - -xnone -o app $lib/libhsa-runtime64.so.1 -Wl,-rpath-link,$lib <<<'int hsa_init(); int main() {{ hsa_init(); }}'"
        ));
        let setup = "use 6.2; LD_LIBRARY_PATH=$PWD/old:$LD_LIBRARY_PATH";
        machine.shows_and_cures(
            setup,
            ("./app", symbol),
            "error mixed-stacks",
            &[symbol, &format!("old/{library} lacks")],
        );
    }
}

#[test]
fn a_library_that_was_removed_is_not_taken_for_one_of_another_release() {
    let machine = Machine::fake(&["5.7.1", "6.2.4"]).build(
        "lib=opt/rocm-6.2.4/lib; library $lib/librocblas.so.4 ''; library opt/rocm-5.7.1/lib/librocblas.so.3 ''
        library $lib/librocsolver.so.0 '' $lib/librocblas.so.4; library user/libuser.so '' $lib/librocsolver.so.0",
    );
    for removal in ["ln -sf librocblas.so.4.2", "rm"] {
        let setup = format!("use 6.2; {removal} opt/rocm-6.2.4/lib/librocblas.so.4");
        let diagnosis = machine.doctor(&setup, "--binary user/libuser.so");
        diagnosis.only("error missing-library", &["librocblas.so.4"]).advises("install the ROCm package");
    }
}

#[test]
fn a_runtime_that_was_removed_is_one_finding() {
    let machine = with_two_releases();
    let setup = "use 6.4; rm -f opt/rocm-6.4.1/lib/libamdhip64*; ! ./app 2>log";
    for arguments in ["", "--binary app", "--log log", "--run -- ./app"] {
        machine.doctor(setup, arguments).only("error damaged-stack", &["libamdhip64.so is missing"]);
    }
}
