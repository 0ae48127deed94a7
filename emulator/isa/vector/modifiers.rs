//! What an instruction may do to its sources and its result, besides the operation itself.

use super::Source;
use crate::isa::float::{half_from_f64, half_to_f32, half_to_f64};
use crate::isa::operation::{Half, Kind, Output, Product};
use crate::isa::wave::{LANES, Mode, Row};

/// A byte or a half of a register, or all of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Part {
    first: u8,
    width: u8,
    is_signed: bool,
}

impl Part {
    pub const WHOLE: Self = Self::new(0, 32, false);

    pub const fn new(first: u32, width: u32, is_signed: bool) -> Self {
        Self { first: first as u8, width: width as u8, is_signed: is_signed && width < 32 }
    }

    pub const fn half(is_high: bool) -> Self {
        Self::new(16 * is_high as u32, 16, false)
    }

    /// The lowest `width` bits, widened to 32.
    #[inline(always)]
    fn extend(self, value: u32) -> u32 {
        let above = 32 - self.width;
        if self.is_signed { ((value << above) as i32 >> above) as u32 } else { value << above >> above }
    }

    #[inline(always)]
    pub fn extract(self, row: &mut Row) {
        for value in row {
            *value = self.extend(*value >> self.first);
        }
    }

    /// Moves each value into this part. The rest of the register comes from `old`, if that is given.
    #[inline(always)]
    pub fn insert(self, row: &mut Row, old: Option<&Row>) {
        for value in row.iter_mut() {
            *value = self.extend(*value) << self.first;
        }
        let mask = u32::MAX >> (32 - self.width) << self.first;
        for (value, old) in row.iter_mut().zip(old.into_iter().flatten()) {
            *value = *value & mask | old & !mask;
        }
    }
}

impl Source {
    #[inline(always)]
    pub(super) fn modify(&self, rows: &mut [Row; 2], mode: Mode) {
        if self.part != Part::WHOLE {
            self.part.extract(&mut rows[0]);
        }
        if self.widens {
            widen(&mut rows[0]);
        }
        let sign = |is_set: bool| if is_set { self.kind.sign_bit() } else { 0 };
        let (cleared, flipped) = (sign(self.absolute), sign(self.negated));
        for value in &mut rows[usize::from(self.kind.is_wide())] {
            *value = *value & !cleared ^ flipped;
        }
        if mode.flushes_source(self.kind) {
            flush(rows, self.kind);
        }
    }
}

#[inline(always)]
fn widen(halves: &mut Row) {
    for value in halves {
        *value = half_to_f32(*value).to_bits();
    }
}

#[inline(always)]
pub fn narrow(floats: &mut Row, mode: Mode) {
    for value in floats {
        let (half, overflowed) = Half::write(f32::from_bits(*value).into());
        *value = half as u32 - u32::from(overflowed && mode.saturates());
    }
}

/// The largest finite half lies just below infinity.
pub fn saturate(output: &mut Output) {
    for (half, overflowed) in output.rows[0].iter_mut().zip(output.flags) {
        *half -= u32::from(overflowed);
    }
}

pub fn quieten([low, high]: &mut [Row; 2], kind: Kind) {
    for (low, high) in low.iter_mut().zip(high) {
        match kind {
            Kind::F16 if half_to_f64(*low as u16).is_nan() => *low |= 1 << 9,
            Kind::F32 if f32::from_bits(*low).is_nan() => *low |= 1 << 22,
            Kind::F64 if f64::from_bits(u64::from(*high) << 32 | u64::from(*low)).is_nan() => *high |= 1 << 19,
            _ => {}
        }
    }
}

/// Turns denormals into zeros.
#[inline(always)]
pub fn flush([low, high]: &mut [Row; 2], kind: Kind) {
    if kind == Kind::F64 {
        for lane in (0..LANES).filter(|&lane| high[lane] & 0x7ff0_0000 == 0) {
            low[lane] = 0;
        }
    }
    let (top, exponent) = match kind {
        Kind::F16 => (low, 0x7c00),
        Kind::F64 => (high, 0x7ff0_0000),
        _ => (low, 0x7f80_0000),
    };
    for value in top {
        *value &= if *value & exponent == 0 { kind.sign_bit() } else { u32::MAX };
    }
}

/// Confines floats to the range from 0 to 1.
pub fn clamp([low, high]: &mut [Row; 2], kind: Kind, mode: Mode) {
    let confine = |value: f64| {
        if value <= 0.0 || value.is_nan() && mode.clamps_nan_to_zero() { 0.0 } else { value.clamp(0.0, 1.0) }
    };
    for (low, high) in low.iter_mut().zip(high) {
        let bits = match kind {
            Kind::F16 => half_from_f64(confine(half_to_f64(*low as u16))).into(),
            Kind::F64 => confine(f64::from_bits(u64::from(*high) << 32 | u64::from(*low))).to_bits(),
            _ => (confine(f32::from_bits(*low).into()) as f32).to_bits().into(),
        };
        (*low, *high) = (bits as u32, (bits >> 32) as u32);
    }
}
