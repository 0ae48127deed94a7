//! What each instruction computes: one file for each family. Vector operations go by their VOP3 opcodes.

mod atomic;
mod bits;
mod compare;
mod convert;
mod division;
mod dot;
mod float;
mod half;
mod integer;
pub mod matrix;
mod scalar;

use super::operation::Operation;

pub struct Table<const OPCODES: usize>([Option<&'static Operation>; OPCODES]);

pub static SCALAR: Table<0x220> = Table::of(&[scalar::TWO_SOURCES, scalar::ONE_SOURCE, scalar::COMPARISONS]);
pub static ATOMIC: Table<0x100> = Table::of(&[atomic::EVERYWHERE, atomic::SHARED_ONLY]);
/// The integer operations that have the `clamp` bit set.
pub static SATURATING: Table<0x400> = Table::of(&[integer::SATURATING, dot::SATURATING]);
/// What gfx90a does otherwise than `VECTOR` says.
pub static GFX90A: Table<0x400> = Table::of(&[dot::FLUSHING]);
pub static VECTOR: Table<0x400> = Table::of(&[
    bits::COMMON,
    bits::RARE,
    compare::COMPARISONS,
    convert::COMMON,
    convert::EIGHT_BITS,
    convert::RARE,
    division::DIVISION,
    division::HALF_DIVISION,
    dot::DOT_PRODUCTS,
    float::ARITHMETIC,
    float::RARE,
    half::HALF,
    integer::COMMON,
    integer::RARE,
]);

impl<const OPCODES: usize> Table<OPCODES> {
    const fn of(mut families: &[&'static [Operation]]) -> Self {
        let mut slots = [None; OPCODES];
        while let [family, others @ ..] = families {
            let mut rows = *family;
            while let [row, rest @ ..] = rows {
                assert!(slots[row.opcode as usize].is_none(), "two rows have one opcode");
                slots[row.opcode as usize] = Some(row);
                rows = rest;
            }
            families = others;
        }
        Self(slots)
    }

    pub fn get(&self, opcode: u32) -> Option<&'static Operation> {
        *self.0.get(opcode as usize)?
    }

    #[cfg(test)]
    pub fn rows(&self) -> impl Iterator<Item = &'static Operation> {
        self.0.iter().copied().flatten()
    }
}

/// The position of a bit that was searched for, or -1 when all `width` were passed.
#[inline(always)]
fn found(position: u32, width: u32) -> u32 {
    if position == width { u32::MAX } else { position }
}
