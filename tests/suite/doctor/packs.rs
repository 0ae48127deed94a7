//! Files whose GPU code TheRock's kpack has moved into packs. The marker and the packs are laid out as kpack's are.

use super::Machine;

/// `split FILE`: a library with an empty `.hip_fatbin`, and a marker that names `../.kpack/lib_TARGET.kpack`.
const SPLIT: &str = r#"split() {
    printf '\x81\xb2kpack_search_paths\x91\xbd../.kpack/lib_@GFXARCH@.kpack' >marker
    library "$1" 'asm(".section .hip_fatbin,\"aw\",@nobits\n.zero 64\n.text");'
    objcopy --add-section .rocm_kpack_ref=marker "$1"
}"#;

fn add_pack(machine: &Machine, root: &str, target: &str) {
    let start = b"KPAK\x01\0\0\0\x10\0\0\0\0\0\0\0\x81\xaagfx_arches\x91";
    let pack = [start, &[0xa0 | target.len() as u8][..], target.as_bytes()].concat();
    machine.sandbox.write(format!("{root}/.kpack/lib_{target}.kpack"), pack);
}

#[test]
fn a_programs_targets_are_those_of_its_packs() {
    let machine = Machine::fake(&["6.2.4"]).build(&format!("{SPLIT}; split app/lib/libapp.so"));
    let doctor = || machine.doctor("use 6.2", "--binary app/lib/libapp.so");
    doctor().only("error library-target", &["lib_@GFXARCH@.kpack", "missing"]).by_rule("missing-pack");
    add_pack(&machine, "app", "gfx942");
    doctor().only("error gpu-target", &["has code for gfx942", "none for gfx90a"]);
    add_pack(&machine, "app", "gfx90a");
    assert_eq!(doctor().finds_nothing().run.json()["binary"]["targets"].as_array().unwrap().len(), 2);
}

#[test]
fn a_stacks_library_needs_the_pack_for_the_gpu() {
    let machine = Machine::fake(&["6.2.4"]).build(&format!("{SPLIT}; split opt/rocm-6.2.4/lib/librocrand.so"));
    let diagnosis = machine.doctor("use 6.2", "");
    diagnosis.only("warning library-target", &["rocRAND", "is missing"]).advises("rocm-sdk-device-gfx90a");
    add_pack(&machine, "opt/rocm-6.2.4", "gfx90a");
    machine.doctor("use 6.2", "").finds_nothing();
}
