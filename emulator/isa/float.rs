//! Floating point as the GPU defines it, where that differs from the host's or the host has none.

use core::ops::{Div, Mul, Neg};

use crate::sys::maths;

pub trait Float: Copy + PartialOrd + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self> {
    const FRACTION_BITS: u32;
    const EXPONENT_BITS: u32;
    const MAX_EXPONENT: i32 = (1 << Self::EXPONENT_BITS) - 1;
    const BIAS: i32 = Self::MAX_EXPONENT / 2;
    const SIGN: u64 = 1 << (Self::FRACTION_BITS + Self::EXPONENT_BITS);
    const QUIET: u64 = 1 << (Self::FRACTION_BITS - 1);
    const INFINITE: u64 = (Self::MAX_EXPONENT as u64) << Self::FRACTION_BITS;

    fn bits(self) -> u64;
    fn with_bits(bits: u64) -> Self;
    fn nan(self) -> bool;

    #[inline(always)]
    fn magnitude(self) -> u64 {
        self.bits() & !Self::SIGN
    }

    /// The biased exponent.
    #[inline(always)]
    fn exponent(self) -> i32 {
        (self.magnitude() >> Self::FRACTION_BITS) as i32
    }

    #[inline(always)]
    fn power_of_two(power: i32) -> Self {
        Self::with_bits(((power + Self::BIAS) as u64) << Self::FRACTION_BITS)
    }

    #[inline(always)]
    fn is_signalling(self) -> bool {
        self.nan() & (self.bits() & Self::QUIET == 0)
    }

    #[inline(always)]
    fn quieted(self) -> Self {
        Self::with_bits(self.bits() | Self::QUIET)
    }

    /// Zero in place of a denormal.
    #[inline(always)]
    fn flushed(self) -> Self {
        if self.exponent() == 0 { Self::with_bits(self.bits() & Self::SIGN) } else { self }
    }
}

macro_rules! floats {
    ($($type:ty: $fraction:literal, $exponent:literal;)*) => {$(
        impl Float for $type {
            const FRACTION_BITS: u32 = $fraction;
            const EXPONENT_BITS: u32 = $exponent;
            #[inline(always)]
            fn bits(self) -> u64 {
                self.to_bits() as _
            }
            #[inline(always)]
            fn with_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }
            #[inline(always)]
            fn nan(self) -> bool {
                self.is_nan()
            }
        }
    )*};
}

floats! {
    f32: 23, 8;
    f64: 52, 11;
}

/// How many more bits of fraction an `f64` has than a half, and the difference of their biases.
const HALF_SHIFT: u32 = 42;
const HALF_REBIAS: u64 = (1023 - 15) << 10;
pub const HALF_INFINITY: u16 = 0x7c00;

/// From the low half of `bits`. It has no branch, so that a loop of it is vectorised.
#[inline(always)]
pub fn half_to_f32(bits: u32) -> f32 {
    let magnitude = bits & 0x7fff;
    let rebias = if magnitude >= HALF_INFINITY.into() { 255 - 31 } else { 127 - 15 };
    let denormal = magnitude as i32 as f32 * f32::power_of_two(-24);
    let unsigned = if magnitude < 0x400 { denormal.to_bits() } else { (magnitude << 13) + (rebias << 23) };
    f32::from_bits(unsigned | (bits & 0x8000) << 16)
}

/// A signalling NaN stays one.
#[inline(always)]
pub fn half_to_f64(half: u16) -> f64 {
    let quiet = if half & 0x7e00 == HALF_INFINITY { f64::QUIET } else { 0 };
    f64::from_bits(f64::from(half_to_f32(half.into())).to_bits() & !quiet)
}

/// Rounds to the nearest, and to even in a tie.
#[inline(always)]
pub fn half_from_f64(value: f64) -> u16 {
    let bits = value.magnitude();
    let magnitude = if value.is_nan() {
        0x7e00 | (bits >> HALF_SHIFT) as u16 & 0x3ff
    } else if value.abs() >= 65520.0 {
        HALF_INFINITY
    } else if value.abs() < f64::power_of_two(-14) {
        // The last place of this sum is a half's smallest denormal, so the addition does the rounding.
        (value.abs() + f64::power_of_two(28)).to_bits() as u16
    } else {
        let rounded = bits + (1 << (HALF_SHIFT - 1)) - 1 + (bits >> HALF_SHIFT & 1);
        ((rounded >> HALF_SHIFT) - HALF_REBIAS) as u16
    };
    magnitude | u16::from(value.is_sign_negative()) << 15
}

/// Zero in place of either half of `pair` that is a denormal.
#[inline(always)]
pub fn flushed_halves(pair: u32) -> u32 {
    let kept = |shift: u32| (if pair >> shift & u32::from(HALF_INFINITY) == 0 { 0x8000 } else { 0xffff }) << shift;
    pair & (kept(0) | kept(16))
}

pub fn half_towards_zero(value: f64) -> u16 {
    let nearest = half_from_f64(value);
    nearest - u16::from(half_to_f64(nearest).abs() > value.abs())
}

/// A quiet NaN loses to a number, and a signalling one wins.
#[inline(always)]
fn choose<F: Float>(a: F, b: F, takes_first: bool) -> F {
    if a.is_signalling() {
        a.quieted()
    } else if b.is_signalling() {
        b.quieted()
    } else if takes_first | b.nan() {
        a
    } else {
        b
    }
}

#[inline(always)]
pub fn min<F: Float>(a: F, b: F) -> F {
    choose(a, b, (a < b) | (a == b) & (a.bits() & F::SIGN != 0))
}

#[inline(always)]
pub fn max<F: Float>(a: F, b: F) -> F {
    choose(a, b, (a > b) | (a == b) & (a.bits() & F::SIGN == 0))
}

pub fn median<F: Float>(a: F, b: F, c: F) -> F {
    if a.nan() || b.nan() || c.nan() { min(min(a, b), c) } else { max(min(a, b), min(max(a, b), c)) }
}

/// The fraction stays below 1, even for a negative number that is next to nothing.
#[inline(always)]
pub fn fraction(value: f64, epsilon: f64) -> f64 {
    let (fraction, largest) = (value - maths::floor(value), 1.0 - epsilon / 2.0);
    if fraction > largest { largest } else { fraction }
}

/// As C's `frexp`.
#[inline(always)]
pub fn split(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let (normal, scale) = if value.exponent() == 0 { (value * f64::power_of_two(64), 64) } else { (value, 0) };
    (f64::from_bits(normal.to_bits() & !f64::INFINITE | 0.5_f64.to_bits()), normal.exponent() - 1022 - scale)
}

/// As C's `ldexp`, and exact, for a value that came from fewer bits.
#[inline(always)]
pub fn scale_narrow(value: f64, power: i32) -> f64 {
    value * f64::power_of_two(power.clamp(-400, 400))
}

#[inline(always)]
pub fn scale(value: f64, power: i32) -> f64 {
    if power.unsigned_abs() < 1023 { value * f64::power_of_two(power) } else { maths::ldexp(value, power) }
}

/// `a + b`, with an odd last bit if it is not exact. Rounding that to fewer bits is like rounding the true sum.
#[inline(always)]
pub fn sum_rounded_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let part_of_b = sum - a;
    let lost = (a - (sum - part_of_b)) + (b - part_of_b);
    let towards_zero = sum.to_bits().wrapping_sub((lost.to_bits() ^ sum.to_bits()) >> 63);
    if lost != 0.0 && sum.is_finite() { f64::from_bits(towards_zero | 1) } else { sum }
}

/// The GPU's sine and cosine take an angle in turns.
pub fn radians(turns: f64) -> f64 {
    (turns - maths::trunc(turns)) * core::f64::consts::TAU
}

/// Whether `classes` has the bit of this float's class. From bit 0: signalling and quiet NaN, then from minus
/// infinity through normal, denormal and zero up to infinity.
#[inline(always)]
pub fn is_in_class(bits: u64, fraction_bits: u32, exponent_bits: u32, classes: u32) -> bool {
    let sign = 1 << (fraction_bits + exponent_bits);
    let (magnitude, smallest_normal) = (bits & (sign - 1), 1 << fraction_bits);
    let infinity = sign - smallest_normal;
    let rank = u32::from(magnitude > 0) + u32::from(magnitude >= smallest_normal) + u32::from(magnitude == infinity);
    let class = if magnitude > infinity {
        (bits >> (fraction_bits - 1) & 1) as u32
    } else if bits & sign != 0 {
        5 - rank
    } else {
        6 + rank
    };
    classes >> class & 1 == 1
}

/// The first 1,201 bits of 2/π.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000,
];

/// A 53-bit segment of 2/π, from the first bit that matters when `angle` is reduced.
pub fn two_over_pi(angle: f64, segment: u32) -> f64 {
    let skipped = segment % 32 * 53 + (angle.exponent() - 1077).max(0) as u32;
    let word = |index: u32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
    let digits = (word(skipped / 64) << 64 | word(skipped / 64 + 1)) << (skipped % 64) >> (128 - 53);
    let boost = if angle.exponent() >= 1968 { 128 } else { 0 };
    scale(digits as u64 as f64, boost - 53 - skipped as i32)
}
