//! Runs the cases in `cases/`, whose machine code comes from LLVM's assembler.
//!
//! A case is `code | state before | what changes`. Values are hexadecimal. `s2`, `v2` and `m2000` are words of
//! registers and memory, and in capitals they are pairs. `v2@5` is lane 5, and `a2` an accumulation register. At the
//! start all is zero, and only lane 0 is active. Whatever a case does not list as changed must stay as it was.
//! A case runs on gfx90a, unless it starts with `gfx942:`.

use std::fs;
use std::process::Command;

use super::operation::Output;
use super::wave::{ACCUMULATORS, LANES, M0, SPARE_VECTOR, VCC};
use super::*;

const CASES: [&str; 7] = [
    include_str!("cases/scalar.txt"),
    include_str!("cases/vector.txt"),
    include_str!("cases/float.txt"),
    include_str!("cases/lanes.txt"),
    include_str!("cases/memory.txt"),
    include_str!("cases/shared.txt"),
    include_str!("cases/matrix.txt"),
];
const CODE: u64 = 0x1000;
const S_ENDPGM: u32 = 0xbf81_0000;

fn llvm_mc(arguments: &[&str], input: String) -> std::process::Output {
    let program = ["llvm-mc-15", "llvm-mc"].iter().find_map(|name| which::which(name).ok());
    let source = tempfile::NamedTempFile::new().unwrap();
    fs::write(&source, input).unwrap();
    let mut command = Command::new(program.expect("llvm-mc is not installed"));
    command.arg("-triple=amdgcn-amd-amdhsa").args(arguments).arg(source.path()).output().unwrap()
}

pub fn assemble(programs: &[&str]) -> Vec<Vec<u8>> {
    assemble_for(Gpu::Gfx90a, programs)
}

/// LLVM 15 knows gfx942's instructions under the name of its forerunner.
fn llvm_target(gpu: Gpu) -> &'static str {
    if gpu == Gpu::Gfx942 { "-mcpu=gfx940" } else { "-mcpu=gfx90a" }
}

/// The machine code of each program, with an `s_endpgm` added. Programs have `;` between instructions.
pub fn assemble_for(gpu: Gpu, programs: &[&str]) -> Vec<Vec<u8>> {
    let source = programs.iter().map(|code| code.replace(';', "\n") + "\ns_endpgm\n").collect();
    let output = llvm_mc(&[llvm_target(gpu), "-show-encoding"], source);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let bytes_of = |line: &str| {
        let list = line.split_once("encoding: [").map_or("", |(_, list)| list.trim_end_matches(']'));
        list.split_terminator(',').map(|byte| u8::from_str_radix(&byte[2..], 16).unwrap()).collect::<Vec<_>>()
    };
    let lines: Vec<_> =
        String::from_utf8(output.stdout).unwrap().lines().map(bytes_of).filter(|bytes| !bytes.is_empty()).collect();
    let code: Vec<_> = lines.split_inclusive(|bytes| *bytes == S_ENDPGM.to_le_bytes()).map(<[_]>::concat).collect();
    assert_eq!(code.len(), programs.len());
    code
}

/// The name of each instruction. One that the GPU lacks has none, or that of its second word.
pub fn disassemble(gpu: Gpu, instructions: &[Vec<u32>]) -> Vec<String> {
    let spell = |words: &[u32]| format!("{:?}\n", words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>());
    let input = instructions.iter().map(|words| spell(words) + &spell(&[S_ENDPGM])).collect();
    let listing = String::from_utf8(llvm_mc(&[llvm_target(gpu), "-disassemble"], input).stdout).unwrap();
    let name = |text: &str| text.split_whitespace().next().unwrap_or("").replace("_e64", "");
    let names: Vec<_> = listing.replace(".text", "").split("s_endpgm").map(name).collect();
    assert_eq!(names.len(), instructions.len() + 1);
    names
}

fn cases(gpu: Gpu) -> Vec<[&'static str; 3]> {
    let lines = CASES.iter().flat_map(|file| file.lines()).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let lines = lines.filter(|line| line.starts_with("gfx942:") == (gpu == Gpu::Gfx942));
    lines
        .map(|line| {
            line.trim_start_matches("gfx942:").split('|').map(str::trim).collect::<Vec<_>>().try_into().unwrap()
        })
        .collect()
}

/// One wave, with 1,024 bytes of shared memory and 64 of private.
struct Bench {
    memory: &'static Memory,
    wave: Box<Wave>,
}

impl Bench {
    fn new(code: &[u8], settings: &str) -> Self {
        let (memory, mut wave) = (Memory::for_test(), Box::new(Wave::new()));
        memory.write(CODE, code).unwrap();
        wave.private.make_private(64);
        wave.set_pair(EXEC, 1);
        wave.pc = CODE;
        for (name, value) in settings.split_whitespace().map(|setting| setting.split_once('=').unwrap()) {
            let value = u64::from_str_radix(value, 16).unwrap();
            let words =
                &[value as u32, (value >> 32) as u32][..if name.starts_with(char::is_uppercase) { 2 } else { 1 }];
            let (number, lane) = name[1..].split_once('@').unwrap_or((&name[1..], "0"));
            match name.to_lowercase().as_bytes() {
                b"scc" => wave.scc = value == 1,
                b"vcc" => wave.set_pair(VCC, value),
                b"exec" => wave.set_pair(EXEC, value),
                b"m0" => wave.scalars[M0] = value as u32,
                b"mode" => wave.mode = Mode::new(value as u32).unwrap(),
                [b's', ..] => wave.scalars[number.parse().unwrap()..][..words.len()].copy_from_slice(words),
                [file @ (b'v' | b'a'), ..] => {
                    let first = number.parse::<usize>().unwrap() + if *file == b'a' { ACCUMULATORS } else { 0 };
                    for (row, word) in wave.vectors[first..].iter_mut().zip(words) {
                        row[lane.parse::<usize>().unwrap()] = *word;
                    }
                }
                _ => memory.put(u64::from_str_radix(number, 16).unwrap(), words),
            }
        }
        Self { memory, wave }
    }

    fn run(&mut self, gpu: Gpu, mut budget: u64) -> Result<Pause> {
        let mut shared = Local::new();
        shared.make_shared(1024);
        Interpreter::new(gpu, self.memory).run(
            &mut self.wave,
            &mut Surroundings { shared: &shared, observer: None },
            &mut budget,
        )
    }

    /// All that is not zero.
    fn describe(&self) -> String {
        let scalars = self.wave.scalars.iter().enumerate().filter(|(_, word)| **word != 0);
        let scalars = scalars.map(|(n, word)| format!("s{n}={word:x} "));
        let lanes = self.wave.vectors[..SPARE_VECTOR].as_flattened().iter().enumerate().filter(|(_, word)| **word != 0);
        let vectors = lanes.map(|(n, word)| format!("v{}@{}={word:x} ", n / LANES, n % LANES));
        let data = self.memory.words::<16>(0x2000).unwrap();
        format!("{}scc={} {data:x?}", scalars.chain(vectors).collect::<String>(), self.wave.scc)
    }
}

#[test]
#[ignore = "it needs llvm-mc"]
fn every_case_changes_exactly_what_it_lists() {
    Gpu::ALL.into_iter().for_each(run_cases);
}

fn run_cases(gpu: Gpu) {
    let cases = cases(gpu);
    let programs = assemble_for(gpu, &cases.iter().map(|case| case[0]).collect::<Vec<_>>());
    let mut failures = Vec::new();
    for ([source, before, changes], code) in cases.into_iter().zip(programs) {
        let mut bench = Bench::new(&code, before);
        let actual = bench.run(gpu, 1000).map(|pause| (pause, bench.describe()));
        let expected = Bench::new(&code, &format!("{before} {changes}")).describe();
        if actual != Ok((Pause::Ended, expected.clone())) {
            failures.push(format!("{source}\n  expected {expected}\n  got {actual:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// `s_load_dword s0, s[2:3], s4 offset:4` as LLVM 21 encodes it. LLVM 15 has no syntax for it.
#[test]
fn a_scalar_load_adds_both_a_register_and_a_constant() {
    let code = [[0x01, 0x40, 0x02, 0xc0], [0x04, 0x00, 0x00, 0x08], S_ENDPGM.to_le_bytes()].concat();
    let mut bench = Bench::new(&code, "S2=2000 s4=8 m200c=7");
    assert_eq!((bench.run(Gpu::Gfx90a, 10), bench.wave.scalars[0]), (Ok(Pause::Ended), 7));
}

#[test]
#[ignore = "it needs llvm-mc"]
fn every_row_has_the_opcode_that_llvm_gives_its_name() {
    let scalar = tables::SCALAR.rows().map(|row| {
        let (start, shift) = [(0x8000_0000, 23), (0xbe80_0000, 8), (0xbf00_0000, 16)][row.opcode as usize >> 8];
        (row.name, vec![start | (row.opcode & 0xff) << shift])
    });
    let vector = tables::VECTOR.rows().chain(tables::SATURATING.rows()).chain(tables::GFX90A.rows());
    let vector = vector.map(|row| (row.name, vec![0xd000_0000 | row.opcode << 16, 0x100]));
    let atomic = tables::ATOMIC.rows().map(|row| match row.opcode.checked_sub(0x80) {
        Some(opcode) => (row.name, vec![0xd800_0000 | opcode << 17, 0]),
        None => (row.name, vec![0xdc00_8000 | row.opcode << 18, 0x7f_0000]),
    });
    let (names, code): (Vec<&str>, Vec<Vec<u32>>) = scalar.chain(vector).chain(atomic).unzip();
    let listings = Gpu::ALL.map(|gpu| disassemble(gpu, &code));
    let misnamed = names.iter().enumerate().filter(|(index, name)| listings.iter().all(|all| all[*index] != **name));
    assert_eq!(misnamed.map(|(_, name)| *name).collect::<Vec<_>>(), [""; 0]);
}

pub fn random(index: usize) -> u32 {
    xxhash_rust::xxh64::xxh64(&index.to_le_bytes(), 0) as u32
}

/// A processor without AVX2 takes the second way.
#[test]
fn a_whole_wave_at_once_gives_what_one_lane_at_a_time_does() {
    let rows: Vec<[u32; LANES]> =
        (0..8).map(|row| core::array::from_fn(|lane| random(row * LANES + lane) >> (lane % 4 * 9))).collect();
    let inputs = core::array::from_fn(|source| [&rows[2 * source], &rows[2 * source + 1]]);
    for operation in tables::VECTOR.rows() {
        let (mut whole, mut single) = (Output::new(), Output::new());
        operation.run(&inputs, &mut whole);
        operation.run_lane_by_lane(&inputs, &mut single);
        assert_eq!(whole.rows, single.rows, "{}", operation.name);
        assert!(!operation.has_flag || whole.flags == single.flags, "{}", operation.name);
    }
}

fn assert_stops(programs: &[(&str, &str)], kind: fn(String) -> Stop) {
    let code = assemble(&programs.iter().map(|program| program.0).collect::<Vec<_>>());
    for (code, (source, expected)) in code.iter().zip(programs) {
        let stop = Bench::new(code, "").run(Gpu::Gfx90a, 1000).expect_err(source);
        let (Stop::Fault(reason) | Stop::Unsupported(reason)) = &stop;
        assert!(reason.contains(expected) && stop == kind(reason.clone()), "{source}: {stop:?}");
    }
}

#[test]
#[ignore = "it needs llvm-mc"]
fn what_is_not_emulated_is_unsupported() {
    let programs = [
        ("v_cubeid_f32 v0, v1, v2, v3", "VOP3 opcode 0x1c4 (code 0x00,0x00,0xc4,0xd1,"),
        ("v_mfma_f32_16x16x4f32 a[0:3], v0, v1, a[0:3] cbsz:1", "CBSZ"),
        ("image_load v0, v[0:1], s[0:7] dmask:1", "image"),
        ("buffer_load_format_x v0, off, s[0:3], 0", "texture"),
        ("v_mul_f32_e64 v0, v1, v2 mul:2", "output modifier"),
        ("v_mul_u32_u24_e64 v0, v1, v2 clamp", "clamping"),
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 3", "rounding"),
        ("s_getreg_b32 s0, hwreg(HW_REG_TRAPSTS)", "hardware register"),
    ];
    assert_stops(&programs, Stop::Unsupported);
}

#[test]
#[ignore = "it needs llvm-mc"]
fn what_would_crash_or_corrupt_a_gpu_is_a_fault() {
    let programs = [
        ("global_store_dword v[0:1], v2, off offset:16", "wrote 4 bytes at 0x10,"),
        ("s_load_dword s0, s[0:1], 8", "read 4 bytes at 0x8,"),
        ("v_mov_b32 v0, 0x2002; global_atomic_add v[0:1], v2, off", "misaligned"),
        (
            "ds_write_b64 v0, v[2:3] offset:1020",
            "wrote 8 bytes at offset 1020 of the block's shared memory, which has 1024",
        ),
        ("v_mov_b32 v0, -4; ds_read_b32 v1, v0", "read 4 bytes at offset -4 of the block's shared memory"),
        ("v_mov_b32 v0, 0x40000; ds_read_b32 v1, v0", "read 4 bytes at offset 262144 of the block's shared memory"),
        ("s_store_dword s0, s[0:1], 8", "wrote 4 bytes at 0x8,"),
        ("scratch_load_dword v0, v1, off offset:64", "offset 64 of its private memory"),
        ("s_setpc_b64 s[0:1]", "jumped to 0x0,"),
        ("s_trap 2", "trap 2"),
    ];
    assert_stops(&programs, Stop::Fault);
}

#[test]
fn no_bits_make_it_panic() {
    let mut bench = Bench::new(&[], "");
    let executed = (0..100_000).filter(|index| {
        bench.memory.put(CODE, &[random(2 * index), random(2 * index + 1), S_ENDPGM, S_ENDPGM]);
        bench.wave.pc = CODE;
        bench.wave.set_pair(EXEC, 1 << (index % LANES));
        bench.run(Gpu::ALL[index % 2], 1).is_ok()
    });
    assert!(executed.count() > 20_000);
}
