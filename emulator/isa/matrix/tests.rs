//! Holds every shape to LLVM's name for it, and to the layouts of AMD's matrix instruction calculator.

use super::*;
use crate::isa::float::half_from_f64;
use crate::isa::fp8::{BF8, FP8, narrow};
use crate::isa::tests::{disassemble, random};
use crate::isa::wave::Mode;
use crate::memory::{Memory, Reach};

/// D is at v0, C at v32, A at v64 and B at v66.
fn encode(opcode: u32) -> [u32; 2] {
    [0xd380_0000 | opcode << 16, 320 | 322 << 9 | 288 << 18]
}

#[test]
#[ignore = "it needs llvm-mc"]
fn the_shapes_are_all_those_that_llvm_knows() {
    for gpu in Gpu::ALL {
        let programs: Vec<_> = (0x3e..0x80).map(|opcode| encode(opcode).to_vec()).collect();
        for (opcode, name) in (0x3e..).zip(disassemble(gpu, &programs)) {
            let shape = SHAPES.iter().find(|shape| shape.opcode(gpu) == Some(opcode));
            assert_eq!(shape.is_some(), name.starts_with("v_mfma"), "{name}");
            let Some(Shape { side, depth, blocks, formats: [a, b], .. }) = shape else { continue };
            let formats = if matches!(a, Format::Fp8 | Format::Bf8) { format!("{a:?}{b:?}") } else { format!("{a:?}") };
            let expected = format!("{side}x{side}x{depth}{formats}").to_lowercase();
            // Only newer names hold the number of blocks.
            let plain = name.replace(&format!("_{blocks}b_"), "").replace('_', "");
            assert!(plain.contains(&expected), "{name} is not {expected}");
        }
    }
}

fn bits_of(value: f32, format: Format) -> (u64, usize) {
    match format {
        Format::F64 => (f64::from(value).to_bits(), 64),
        Format::F32 | Format::Xf32 => (value.to_bits().into(), 32),
        Format::F16 => (half_from_f64(value.into()).into(), 16),
        Format::Bf16 => ((value.to_bits() >> 16).into(), 16),
        Format::Fp8 => (narrow::<FP8>(value, None, Mode::IEEE).into(), 8),
        Format::Bf8 => (narrow::<BF8>(value, None, Mode::IEEE).into(), 8),
        Format::I8 => ((value as i8 as u8).into(), 8),
    }
}

fn put(wave: &mut Wave, register: usize, (element, lane): (usize, usize), (bits, width): (u64, usize)) {
    let first = element * width;
    wave.vectors[register + first / 32][lane] |= (bits << (first % 32)) as u32;
    wave.vectors[register + first / 32 + 1][lane] |= (bits >> 32) as u32;
}

fn input_place(shape: &Shape, block: usize, i: usize, k: usize) -> (usize, usize) {
    let together = shape.depth / (LANES / (shape.side * shape.blocks));
    (k % together, block * shape.side + k / together * shape.side * shape.blocks + i)
}

fn output_place(&Shape { side, formats, .. }: &Shape, block: usize, i: usize, j: usize) -> (usize, usize) {
    let (stacked, height) = (LANES / side, if formats[0] == Format::F64 { 1 } else { 4 });
    let abreast = LANES.div_ceil(side * side / height);
    let element = block * (side * side / LANES) + i / (height * stacked) * height + i % height;
    (element, (block % abreast + i / height % stacked * abreast) * side + j)
}

#[test]
fn every_shape_multiplies_with_and_without_the_hosts_vectors() {
    for (gpu, shape) in Gpu::ALL.into_iter().flat_map(|gpu| SHAPES.iter().map(move |shape| (gpu, shape))) {
        let Some(opcode) = shape.opcode(gpu) else { continue };
        let small = |matrix: usize, block, i, j| (random(((matrix * 16 + block) * 32 + i) * 32 + j) % 15) as f32 - 7.0;
        let as_sum = |value: f32| match shape.formats[0] {
            Format::F64 => bits_of(value, Format::F64),
            Format::I8 => ((value as i32 as u32).into(), 32),
            _ => bits_of(value, Format::F32),
        };
        let (mut before, mut after) = (Box::new(Wave::new()), Box::new(Wave::new()));
        for (block, i) in (0..shape.blocks).flat_map(|block| (0..shape.side).map(move |i| (block, i))) {
            for (k, factor) in (0..shape.depth).flat_map(|k| [(k, 0), (k, 1)]) {
                let bits = bits_of(small(factor, block, i, k), shape.formats[factor]);
                put(&mut before, 64 + 2 * factor, input_place(shape, block, i, k), bits);
            }
            for j in 0..shape.side {
                let (c, place) = (small(2, block, i, j), output_place(shape, block, i, j));
                let d = (0..shape.depth).fold(c, |sum, k| sum + small(0, block, i, k) * small(1, block, j, k));
                put(&mut before, 32, place, as_sum(c));
                put(&mut after, 0, place, as_sum(d));
            }
        }

        let ([word, second], mut reach) = (encode(opcode), Reach::new(Memory::for_test()));
        let Ok(Instruction::Matrix(matrix)) = Decoder::new(gpu, 0, &mut reach).matrix(word, second) else { panic!() };
        matrix.run(&mut before, &mut Factors::new());
        assert!(before.vectors[..32] == after.vectors[..32], "{gpu:?} {opcode:#x}");
        before.vectors[..32].fill([0; LANES]);
        matrix.run_on(Cpu::ANY, &mut before, &mut Factors::new());
        assert!(before.vectors[..32] == after.vectors[..32], "{gpu:?} {opcode:#x}, with no vectors");
    }
}
