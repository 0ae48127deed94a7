//! Adds A × B to the registers of D.
//!
//! A run of `SIDE` lanes of D is one row of a block. So it is a sum of B's rows, each times one value of A, and that
//! suits the host's vector units. The lanes of A and B are in runs of `SIDE` too: one for each block, and then the
//! same again for the next stretch of the depth.

use super::factors::Factors;
use crate::isa::float::Float;
use crate::isa::tables::matrix::Shape;
use crate::isa::wave::{LANES, Row};
use crate::sys::Cpu;

/// Its last place is 1, with room for a sum of 8-bit products on either side.
const INTEGER_ORIGIN: f32 = (3 << 22) as f32;

/// How the products are added to C.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sum {
    /// One fused multiply-add after another, as a GPU does it.
    Chained,
    /// Their sum, in one step. A GPU keeps other digits of it, so the last place may differ.
    Whole,
    /// The same, with zero for a denormal result.
    Flushed,
    Integer,
}

#[inline(always)]
pub(super) fn add_floats(cpu: Cpu, shape: &Shape, factors: &Factors, sum: Sum, rows: &mut [Row]) {
    let [a, b] = &factors.0;
    let (a, b) = (&a[..shape.elements()], &b[..shape.elements()]);
    match (shape.side, shape.blocks) {
        (32, 1) => floats::<32, 1>(cpu, a, b, sum, rows),
        (32, _) => floats::<32, 2>(cpu, a, b, sum, rows),
        (16, 1) => floats::<16, 1>(cpu, a, b, sum, rows),
        (16, _) => floats::<16, 4>(cpu, a, b, sum, rows),
        _ => floats::<4, 16>(cpu, a, b, sum, rows),
    }
}

#[inline(always)]
fn floats<const SIDE: usize, const BLOCKS: usize>(
    cpu: Cpu,
    a: &[[f32; LANES]],
    b: &[[f32; LANES]],
    sum: Sum,
    rows: &mut [Row],
) {
    // D takes the rows of a block in fours: each four lie in the same lanes of four registers.
    let runs = LANES / SIDE;
    let place = |register: usize, run: usize| match SIDE {
        4 => (run, register % 4),
        _ => (register / (SIDE / runs) % BLOCKS, (register / 4 * runs + run) * 4 % SIDE + register % 4),
    };
    for (register, row) in rows.iter_mut().enumerate() {
        let mut sums = [0.0; LANES];
        if sum == Sum::Chained {
            sums = row.map(f32::from_bits);
        }
        for stretch in (0..LANES).step_by(SIDE * BLOCKS) {
            for (a, b) in a.iter().zip(b) {
                for run in 0..runs {
                    let (block, i) = place(register, run);
                    let first = stretch + block * SIDE;
                    for j in 0..SIDE {
                        sums[run * SIDE + j] = cpu.fma_f32(a[first + i], b[first + j], sums[run * SIDE + j]);
                    }
                }
            }
        }
        match sum {
            Sum::Chained => finish(row, &sums, |_, sum| sum.to_bits()),
            Sum::Whole => finish(row, &sums, |c, sum| (f32::from_bits(c) + sum).to_bits()),
            Sum::Flushed => finish(row, &sums, |c, sum| (f32::from_bits(c) + sum).flushed().to_bits()),
            Sum::Integer => finish(row, &sums, |c, sum| {
                c.wrapping_add((sum + INTEGER_ORIGIN).to_bits()).wrapping_sub(INTEGER_ORIGIN.to_bits())
            }),
        }
    }
}

#[inline(always)]
fn finish(row: &mut Row, sums: &[f32; LANES], add: impl Fn(u32, f32) -> u32) {
    for (word, &sum) in row.iter_mut().zip(sums) {
        *word = add(*word, sum);
    }
}

#[inline(always)]
pub(super) fn add_doubles(cpu: Cpu, shape: &Shape, a: &[f64; LANES], b: &[f64; LANES], rows: &mut [Row]) {
    if shape.side == 16 { doubles::<16>(cpu, a, b, rows) } else { doubles::<4>(cpu, a, b, rows) }
}

/// Here 16 lanes of D hold one row of every block, and the next 16 the next row. The depth is always 4.
#[inline(always)]
fn doubles<const SIDE: usize>(cpu: Cpu, a: &[f64; LANES], b: &[f64; LANES], rows: &mut [Row]) {
    for (pair, [low, high]) in rows.as_chunks_mut().0.iter_mut().enumerate() {
        for run in 0..4 {
            let i = (4 * pair + run) % SIDE;
            for j in 0..16 {
                let lane = 16 * run + j;
                let mut sum = f64::from_bits(u64::from(low[lane]) | u64::from(high[lane]) << 32);
                for k in 0..4 {
                    sum = cpu.fma(a[16 * k + j / SIDE * SIDE + i], b[16 * k + j], sum);
                }
                (low[lane], high[lane]) = (sum.to_bits() as u32, (sum.to_bits() >> 32) as u32);
            }
        }
    }
}
