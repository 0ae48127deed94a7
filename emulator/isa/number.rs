//! Operands are widened to `i128` by their type. Arithmetic is then exact, one formula serves every
//! width and sign, and a carry or overflow is simply a result that does not fit its type.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    U8,
    I8,
    U16,
    I16,
    U24,
    I24,
    U32,
    I32,
    U64,
    I64,
}

use Type::*;

impl Type {
    pub const fn bits(self) -> u32 {
        match self {
            U8 | I8 => 8,
            U16 | I16 => 16,
            U24 | I24 => 24,
            U32 | I32 => 32,
            U64 | I64 => 64,
        }
    }

    pub const fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I24 | I32 | I64)
    }

    pub const fn registers(self) -> usize {
        self.bits().div_ceil(32) as usize
    }

    /// What the low bits of `value` mean in this type.
    pub const fn wrap(self, value: i128) -> i128 {
        extract(value, 0, self.bits() as i128, self.is_signed())
    }

    pub fn saturate(self, value: i128) -> i128 {
        let lowest = if self.is_signed() { -1 << (self.bits() - 1) } else { 0 };
        value.clamp(lowest, lowest + ones(self.bits().into()))
    }
}

#[derive(Clone, Copy, Default)]
pub struct Inputs {
    pub a: i128,
    pub b: i128,
    /// The third source. For a scalar instruction, the destination's old value.
    pub c: i128,
    /// SCC, or this lane's bit of the carry or selection mask.
    pub flag: i128,
    pub lane: i128,
}

pub type Formula = fn(Inputs) -> i128;

pub const fn ones(count: i128) -> i128 {
    (1_i128 << count).wrapping_sub(1)
}

pub const fn extract(value: i128, first: i128, width: i128, signed: bool) -> i128 {
    let bits = value >> first & ones(width);
    if signed && width > 0 && bits >> (width - 1) == 1 { bits | !ones(width) } else { bits }
}

/// The position of the lowest set bit, or -1.
pub fn first_one(value: i128) -> i128 {
    if value == 0 { -1 } else { value.trailing_zeros().into() }
}

/// How many of the top bits equal the sign (zero, for an unsigned value), or -1 if all `bits` do.
pub fn leading_run(value: i128, bits: u32) -> i128 {
    let differing = if value < 0 { !value } else { value };
    if differing == 0 { -1 } else { (differing.leading_zeros() + bits - i128::BITS).into() }
}
