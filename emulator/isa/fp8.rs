//! gfx942's 8-bit floats, in the FNUZ formats: there is no infinity, and the place of minus zero is the only NaN.

use super::float::Float;
use super::wave::Mode;
use crate::sys::maths::{floor, rint};

/// How many bits of fraction E4M3 and E5M2 have.
pub const FP8: u32 = 3;
pub const BF8: u32 = 2;
const NAN: u32 = 0x80;
const LARGEST: u32 = 0x7f;

/// The exponent of the smallest normal number.
const fn lowest_power(fraction_bits: u32) -> i32 {
    1 - (1 << (6 - fraction_bits))
}

/// From the lowest byte.
#[inline(always)]
pub fn widen<const FRACTION_BITS: u32>(bits: u32) -> f32 {
    let (lowest, magnitude) = (lowest_power(FRACTION_BITS), bits & LARGEST);
    let normal = (magnitude << (23 - FRACTION_BITS)) + (((lowest + 126) as u32) << 23);
    let denormal = magnitude as i32 as f32 * f32::power_of_two(lowest - FRACTION_BITS as i32);
    let unsigned = if magnitude >> FRACTION_BITS == 0 { denormal.to_bits() } else { normal };
    f32::from_bits(if bits & 0xff == NAN { 0xffc0_0000 } else { unsigned | (bits & 0x80) << 24 })
}

/// Rounds to the nearest, or by chance if random bits are given.
pub fn narrow<const FRACTION_BITS: u32>(value: f32, random: Option<u32>, mode: Mode) -> u32 {
    let lowest = lowest_power(FRACTION_BITS);
    let power = (value.exponent() - f32::BIAS).max(lowest);
    let steps = f64::from(value.abs()) * f64::power_of_two(FRACTION_BITS as i32 - power);
    let rounded = random.map_or(rint(steps), |random| floor(steps + f64::from(random) * f64::power_of_two(-32)));
    // A carry out of the fraction goes into the exponent by itself.
    match (rounded as u32).saturating_add(((power - lowest) as u32) << FRACTION_BITS) {
        _ if value.is_nan() => NAN,
        0 => 0,
        magnitude if magnitude > LARGEST && !mode.saturates() => NAN,
        magnitude => magnitude.min(LARGEST) | value.to_bits() >> 24 & 0x80,
    }
}
