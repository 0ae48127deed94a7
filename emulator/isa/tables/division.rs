//! The three steps around the Newton iterations of an exact division.
//!
//! AMD's pseudocode has slips here that would make the compiler's sequence wrong. These follow what rocjitsu's authors
//! measured on GPUs.

use crate::isa::float::{Float, sum_rounded_to_odd};
use crate::isa::operation::{Condition, Half, Operation, Raw32, Raw64};
use crate::sys::Cpu;

pub const DIVISION: &[Operation] = operations! { vectorised(_cpu):
    0x1de v_div_fixup_f32(q: f32, d: f32, n: f32) -> f32 = fix_up(q, d, n);
    0x1df v_div_fixup_f64(q: f64, d: f64, n: f64) -> f64 = fix_up(q, d, n);
    0x1e0 v_div_scale_f32(a: f32, d: f32, n: f32) -> (f32, bool) = scale(a, d, n, 64, 96, 24);
    0x1e1 v_div_scale_f64(a: f64, d: f64, n: f64) -> (f64, bool) = scale(a, d, n, 128, 768, 53);
    0x1e2 v_div_fmas_f32(a: Raw32, b: Raw32, c: Raw32, scaled: Condition) -> f32 = finish_f32(a, b, c, scaled);
    0x1e3 v_div_fmas_f64(a: Raw64, b: Raw64, c: Raw64, scaled: Condition) -> f64 = finish_f64(_cpu, a, b, c, scaled);
};

pub const HALF_DIVISION: &[Operation] = operations! { plain(_):
    0x1ef v_div_fixup_legacy_f16(q: Half, d: Half, n: Half) -> Half = fix_up(q, d, n);
    0x207 v_div_fixup_f16(q: Half, d: Half, n: Half) -> Half = fix_up(q, d, n);
};

/// Scales `value`, which is the numerator or the denominator, away from the ends of the range. The flag says that
/// only one of the two is scaled, so that the quotient must be scaled back.
#[inline(always)]
fn scale<F: Float>(value: F, denominator: F, numerator: F, step: i32, huge_gap: i32, tiny: i32) -> (F, bool) {
    let (up, down) = (F::power_of_two(step), F::power_of_two(-step));
    let gap = numerator.exponent() - denominator.exponent();
    let is_denominator = value.bits() == denominator.bits();
    let (factor, is_one_sided) = if gap >= huge_gap {
        (is_denominator.then_some(up), true)
    } else if denominator.exponent() == 0 {
        (Some(up), false)
    } else if denominator.exponent() >= 2 * F::BIAS - 1 {
        ((is_denominator || gap > -huge_gap).then_some(down), gap <= -huge_gap)
    } else if gap <= -huge_gap {
        ((!is_denominator).then_some(up), true)
    } else {
        ((numerator.exponent() <= tiny).then_some(up), false)
    };
    let has_a_zero = numerator.magnitude() == 0 || denominator.magnitude() == 0;
    let scaled = value * factor.unwrap_or(F::power_of_two(0));
    (if has_a_zero { F::with_bits(F::SIGN | F::INFINITE).quieted() } else { scaled }, is_one_sided)
}

#[inline(always)]
fn finish_f32(a: f32, b: f32, quotient: f32, is_scaled: bool) -> f32 {
    let power = if quotient.abs() >= 2.0 { 64 } else { -64 };
    let factor = f64::power_of_two(if is_scaled { power } else { 0 });
    (sum_rounded_to_odd(f64::from(a) * f64::from(b), quotient.into()) * factor) as f32
}

#[inline(always)]
fn finish_f64(cpu: Cpu, a: f64, b: f64, quotient: f64, is_scaled: bool) -> f64 {
    let (up, down) = (f64::power_of_two(128), f64::power_of_two(-128));
    let sum = cpu.fma(a, b, quotient);
    if !is_scaled {
        return sum;
    }
    if quotient.abs() >= 2.0 {
        return sum * up;
    }
    // A sum that was rounded to halfway between two denormals must not be rounded a second time.
    let halfway = f64::power_of_two(128 - 1075);
    let lost = cpu.fma(a, b, quotient - sum);
    let is_false_tie = (sum - sum * down * up).abs() == halfway && lost != 0.0;
    (if is_false_tie { sum + halfway.copysign(lost) } else { sum }) * down
}

#[inline(always)]
fn fix_up<F: Float>(quotient: F, denominator: F, numerator: F) -> F {
    let signed = |magnitude: u64| F::with_bits(magnitude | (numerator.bits() ^ denominator.bits()) & F::SIGN);
    let (above, below) = (numerator.magnitude(), denominator.magnitude());
    let vanishes = numerator.exponent() - denominator.exponent() < -F::BIAS - F::FRACTION_BITS as i32;
    if numerator.nan() {
        numerator.quieted()
    } else if denominator.nan() {
        denominator.quieted()
    } else if above == below && (above == 0 || above == F::INFINITE) {
        F::with_bits(F::SIGN | F::INFINITE).quieted()
    } else if below == 0 || above == F::INFINITE {
        signed(F::INFINITE)
    } else if above == 0 || below == F::INFINITE || vanishes {
        signed(0)
    } else {
        signed(quotient.magnitude().min(F::INFINITE))
    }
}
