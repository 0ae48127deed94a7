//! Runs the cases in `cases/`, whose machine code comes from LLVM's assembler.
//!
//! A case is `code | state before | what changes`. Values are hexadecimal. `s2`, `v2` and `m2000` are words of
//! registers and memory, and in capitals they are pairs. `v2@5` is lane 5. At the start all is zero, and only
//! lane 0 is active. Whatever a case does not list as changed must stay as it was.

use std::process::Command;
use std::{env, fs};

use super::wave::VCC;
use super::*;
use crate::memory::Memory;

const CASES: [&str; 3] =
    [include_str!("cases/scalar.txt"), include_str!("cases/vector.txt"), include_str!("cases/memory.txt")];
const CODE: u64 = 0x1000;

/// The machine code of each program, with an `s_endpgm` added. Programs have `;` between instructions.
pub fn assemble(programs: &[&str]) -> Option<Vec<Vec<u8>>> {
    let Some(assembler) = ["llvm-mc", "llvm-mc-15"].iter().find_map(|name| which::which(name).ok()) else {
        assert!(env::var_os("CI").is_none(), "llvm-mc is not installed");
        eprintln!("skipped: llvm-mc is not installed");
        return None;
    };
    let source = tempfile::NamedTempFile::new().unwrap();
    fs::write(&source, programs.iter().map(|code| code.replace(';', "\n") + "\ns_endpgm\n").collect::<String>())
        .unwrap();
    let arguments = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-show-encoding"];
    let output = Command::new(assembler).args(arguments).arg(source.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let bytes_of = |line: &str| {
        let list = line.split_once("encoding: [").map_or("", |(_, list)| list.trim_end_matches(']'));
        list.split_terminator(',').map(|byte| u8::from_str_radix(&byte[2..], 16).unwrap()).collect::<Vec<_>>()
    };
    let lines: Vec<_> =
        String::from_utf8(output.stdout).unwrap().lines().map(bytes_of).filter(|bytes| !bytes.is_empty()).collect();
    let code: Vec<_> = lines.split_inclusive(|bytes| *bytes == S_ENDPGM.to_le_bytes()).map(<[_]>::concat).collect();
    assert_eq!(code.len(), programs.len());
    Some(code)
}

fn cases() -> Vec<[&'static str; 3]> {
    let lines = CASES.iter().flat_map(|file| file.lines()).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| line.split('|').map(str::trim).collect::<Vec<_>>().try_into().unwrap()).collect()
}

fn prepare<'a>(memory: &'a Memory, code: &[u8], settings: &str) -> Wave<'a> {
    memory.write(CODE, code).unwrap();
    let mut wave = Wave::new(memory, CODE);
    wave.set_mask(EXEC, 1).unwrap();
    for (name, value) in settings.split_whitespace().map(|setting| setting.split_once('=').unwrap()) {
        let value = u64::from_str_radix(value, 16).unwrap();
        let words = &[value as u32, (value >> 32) as u32][..if name.starts_with(char::is_uppercase) { 2 } else { 1 }];
        let (number, lane) = name[1..].split_once('@').unwrap_or((&name[1..], "0"));
        match name.to_lowercase().as_bytes() {
            b"scc" => wave.scc = value == 1,
            b"vcc" => wave.set_mask(VCC, value).unwrap(),
            b"exec" => wave.set_mask(EXEC, value).unwrap(),
            [b's', ..] => wave.scalars[number.parse().unwrap()..][..words.len()].copy_from_slice(words),
            [b'v', ..] => wave.set_vector(number.parse().unwrap(), words.len(), lane.parse().unwrap(), value.into()),
            _ => memory.put(u64::from_str_radix(number, 16).unwrap(), words),
        }
    }
    wave
}

/// All that is not zero.
fn describe(wave: &Wave) -> String {
    let scalars =
        wave.scalars.iter().enumerate().filter(|(_, word)| **word != 0).map(|(n, word)| format!("s{n}={word:x} "));
    let lanes = wave.vectors.as_flattened().iter().enumerate().filter(|(_, word)| **word != 0);
    let vectors = lanes.map(|(n, word)| format!("v{}@{}={word:x} ", n / LANES, n % LANES));
    let data = wave.memory.words::<16>(0x2000).unwrap();
    format!("{}scc={} {data:x?}", scalars.chain(vectors).collect::<String>(), wave.scc)
}

#[test]
fn every_case_changes_exactly_what_it_lists() {
    let cases = cases();
    let Some(programs) = assemble(&cases.iter().map(|case| case[0]).collect::<Vec<_>>()) else { return };
    let mut failures = Vec::new();
    for ([source, before, changes], code) in cases.into_iter().zip(programs) {
        let memory = Memory::for_test();
        let mut wave = prepare(&memory, &code, before);
        let actual = wave.run().map(|()| describe(&wave));
        let expected = describe(&prepare(&Memory::for_test(), &code, &format!("{before} {changes}")));
        if actual.as_ref() != Ok(&expected) {
            failures.push(format!("{source}\n  expected {expected}\n  got {actual:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// `s_load_dword s0, s[2:3], s4 offset:4` as LLVM 21 encodes it. LLVM 15 has no syntax for it.
#[test]
fn a_scalar_load_adds_both_a_register_and_a_constant() {
    let memory = Memory::for_test();
    let code = [[0x01, 0x40, 0x02, 0xc0], [0x04, 0x00, 0x00, 0x08], S_ENDPGM.to_le_bytes()].concat();
    let mut wave = prepare(&memory, &code, "S2=2000 s4=8 m200c=7");
    assert_eq!((wave.run(), wave.scalars[0]), (Ok(()), 7));
}

#[test]
fn every_row_of_the_tables_has_a_case() {
    use scalar_table::{SAVE_EXEC, SOP1, SOP2, SOPK};
    let tested: Vec<_> = cases().iter().filter_map(|case| case[0].split(' ').next()).collect();
    let scalar = [SOP1, SOP2, SOPK, SAVE_EXEC].into_iter().flatten().map(|row| row.1);
    let mnemonics = scalar.chain(vector_table::OPERATIONS.iter().map(|row| row.1));
    assert_eq!(mnemonics.filter(|mnemonic| !tested.contains(mnemonic)).collect::<Vec<_>>(), [""; 0]);
}

fn assert_stops(programs: &[(&str, &str)], kind: fn(String) -> Stop) {
    let Some(code) = assemble(&programs.iter().map(|program| program.0).collect::<Vec<_>>()) else { return };
    for (code, (source, expected)) in code.iter().zip(programs) {
        let stop = prepare(&Memory::for_test(), code, "").run().expect_err(source);
        let (Stop::Fault(reason) | Stop::Unsupported(reason)) = &stop;
        assert!(reason.contains(expected) && stop == kind(reason.clone()), "{source}: {stop:?}");
    }
}

#[test]
fn what_is_not_emulated_is_unsupported() {
    let programs = [
        ("v_sqrt_f32 v0, v1", "VOP3 opcode 359 in the code 0x01,0x4f,0x00,0x7e,"),
        ("v_cmp_lt_f32 vcc, v0, v1", "opcode"),
        ("v_mul_f32_e64 v0, -v1, v2", "modifier"),
        ("v_mul_f32_e64 v0, v1, v2 clamp", "clamping"),
        ("v_mov_b32_dpp v0, v1 row_shl:1", "operand 250"),
        ("v_pk_add_u16 v0, v1, v2", "modifier"),
        ("s_mov_b64 s[0:1], src_shared_base", "operand 235"),
        ("s_barrier", "SOPP"),
        ("ds_read_b32 v0, v1", "shared memory"),
        ("scratch_load_dword v0, v1, off", "scratch"),
        ("buffer_load_dword v0, off, s[0:3], 0", "MUBUF"),
    ];
    assert_stops(&programs, Stop::Unsupported);
}

#[test]
fn what_would_crash_or_hang_a_gpu_is_a_fault() {
    let programs = [
        ("global_store_dword v[0:1], v2, off offset:16", "wrote to address 0x10,"),
        ("s_load_dword s0, s[0:1], 8", "read address 0x8,"),
        ("s_setpc_b64 s[0:1]", "read address 0x0,"),
        ("s_trap 2", "trap 2"),
        ("s_branch -1", "still running"),
    ];
    assert_stops(&programs, Stop::Fault);
}

#[test]
fn no_bits_make_it_panic() {
    let memory = Memory::for_test();
    let mut wave = prepare(&memory, &[], "");
    let random = |index: u64| xxhash_rust::xxh64::xxh64(&index.to_le_bytes(), 0) as u32;
    let executed = (0..100_000).filter(|index| {
        memory.put(CODE, &[random(2 * index + 1)]);
        (wave.pc, wave.scalars[EXEC as usize], wave.scalars[EXEC as usize + 1]) = (CODE, 1, 0);
        wave.execute(random(2 * index)).is_ok()
    });
    assert!(executed.count() > 20_000);
}
