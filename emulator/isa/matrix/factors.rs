//! Unpacks A and B. An `f32` holds every narrower format exactly, so one kind of product serves them all.

use core::array;

use crate::isa::float::{Float, flushed_halves, half_to_f32};
use crate::isa::fp8::{self, BF8, FP8};
use crate::isa::operation::pair;
use crate::isa::tables::matrix::{Format, Shape};
use crate::isa::wave::{LANES, Row};
use crate::protocol::Gpu;
use crate::stop::Result;

const MOST_ELEMENTS: usize = 8;

/// For A and for B: each lane's first element, then each lane's second, and so on.
#[repr(align(64))]
pub struct Factors(pub(super) [[[f32; LANES]; MOST_ELEMENTS]; 2]);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flushing {
    Nothing,
    Denormals,
}

impl Factors {
    pub const fn new() -> Self {
        Self([[[0.0; LANES]; MOST_ELEMENTS]; 2])
    }

    #[inline(always)]
    pub(super) fn unpack(&mut self, shape: &Shape, registers: [[&Row; 2]; 2], flushing: Flushing) {
        let flushes = flushing == Flushing::Denormals;
        for (factor, elements) in self.0.iter_mut().enumerate() {
            let (elements, rows) = (&mut elements[..shape.elements()], registers[factor]);
            match shape.formats[factor] {
                Format::F32 if flushes => each::<32>(elements, rows, |bits| f32::from_bits(bits).flushed()),
                Format::F32 | Format::F64 => each::<32>(elements, rows, f32::from_bits),
                Format::Xf32 => each::<32>(elements, rows, |bits| f32::from_bits(bits & !0x1fff)),
                Format::F16 if flushes => each::<16>(elements, rows, |bits| half_to_f32(flushed_halves(bits))),
                Format::F16 => each::<16>(elements, rows, half_to_f32),
                Format::Bf16 if flushes => each::<16>(elements, rows, |bits| f32::from_bits(bits << 16).flushed()),
                Format::Bf16 => each::<16>(elements, rows, |bits| f32::from_bits(bits << 16)),
                Format::Fp8 => each::<8>(elements, rows, fp8::widen::<FP8>),
                Format::Bf8 => each::<8>(elements, rows, fp8::widen::<BF8>),
                Format::I8 => each::<8>(elements, rows, |bits| ((bits << 24) as i32 >> 24) as f32),
            }
        }
    }
}

/// `widen` finds its element in the lowest bits.
#[inline(always)]
fn each<const BITS: usize>(elements: &mut [[f32; LANES]], rows: [&Row; 2], widen: impl Fn(u32) -> f32) {
    for (index, element) in elements.iter_mut().enumerate() {
        let (row, shift) = (rows[index * BITS / 32 % 2], index * BITS % 32);
        for (value, word) in element.iter_mut().zip(row) {
            *value = widen(word >> shift);
        }
    }
}

#[inline(always)]
pub(super) fn doubles(rows: [&Row; 2], is_negated: bool) -> [f64; LANES] {
    let mut values = [0.0; LANES];
    for (lane, value) in values.iter_mut().enumerate() {
        *value = f64::from_bits(pair(rows, lane) ^ u64::from(is_negated) << 63);
    }
    values
}

/// For A and for B, the lane from which each lane takes its elements.
pub(super) struct Routes([[u8; LANES]; 2]);

impl Routes {
    /// In each run of `2^broadcast` blocks, all use the A of the `chosen` one. `pattern` rearranges B.
    pub fn new(gpu: Gpu, shape: &Shape, broadcast: u32, chosen: u32, pattern: u32) -> Result<Self> {
        let (run, chosen) = (1 << broadcast, chosen as usize);
        let has_patterns = gpu == Gpu::Gfx90a || shape.blocks > 1 || shape.formats[0] == Format::F32;
        if run > shape.blocks || chosen >= run || pattern != 0 && !has_patterns || shape.formats[0] == Format::F64 {
            return Err(unsupported!("a matrix instruction with a CBSZ, ABID or BLGP that its shape does not have"));
        }
        let for_a = |lane: usize| (lane / shape.side / run * run + chosen) * shape.side + lane % shape.side;
        let for_b = |lane: usize| match pattern as usize {
            0 => lane,
            half @ (1 | 2) => lane % 32 + 32 * (half - 1),
            3 => (lane + 16) % LANES,
            quarter => lane % 16 + 16 * (quarter - 4),
        };
        Ok(Self([array::from_fn(|lane| for_a(lane) as u8), array::from_fn(|lane| for_b(lane) as u8)]))
    }

    #[inline(never)]
    pub fn apply(&self, factors: &mut Factors) {
        for (elements, sources) in factors.0.iter_mut().zip(&self.0) {
            for element in elements {
                *element = sources.map(|source| element[usize::from(source)]);
            }
        }
    }
}
