//! Dot products of the elements that are packed in a register.

use super::integer::saturate;
use crate::isa::float::{Float, flushed_halves, half_to_f64};
use crate::isa::operation::{Operation, Raw16, Raw32};

pub const DOT_PRODUCTS: &[Operation] = operations! { vectorised(_):
    0x3a3 v_dot2_f32_f16(a: Raw16, b: Raw16, c: Raw32) -> f32 = halves(a, b, c);
    0x3a6 v_dot2_i32_i16(a: i32, b: i32, c: i32) -> i32 = signed(a, b, c, 16) as i32;
    0x3a7 v_dot2_u32_u16(a: u32, b: u32, c: u32) -> u32 = unsigned(a, b, c, 16) as u32;
    0x3a8 v_dot4_i32_i8(a: i32, b: i32, c: i32) -> i32 = signed(a, b, c, 8) as i32;
    0x3a9 v_dot4_u32_u8(a: u32, b: u32, c: u32) -> u32 = unsigned(a, b, c, 8) as u32;
    0x3aa v_dot8_i32_i4(a: i32, b: i32, c: i32) -> i32 = signed(a, b, c, 4) as i32;
    0x3ab v_dot8_u32_u4(a: u32, b: u32, c: u32) -> u32 = unsigned(a, b, c, 4) as u32;
};

/// gfx90a takes denormal halves for zero here, whatever the mode.
pub const FLUSHING: &[Operation] = operations! { vectorised(_):
    0x3a3 v_dot2_f32_f16(a: Raw16, b: Raw16, c: Raw32) -> f32 = halves(flushed_halves(a), flushed_halves(b), c);
};

pub const SATURATING: &[Operation] = operations! { plain(_):
    0x3a6 v_dot2_i32_i16(a: i32, b: i32, c: i32) -> i32 = saturate(signed(a, b, c, 16));
    0x3a7 v_dot2_u32_u16(a: u32, b: u32, c: u32) -> u32 = unsigned(a, b, c, 16).try_into().unwrap_or(u32::MAX);
    0x3a8 v_dot4_i32_i8(a: i32, b: i32, c: i32) -> i32 = saturate(signed(a, b, c, 8));
    0x3a9 v_dot4_u32_u8(a: u32, b: u32, c: u32) -> u32 = unsigned(a, b, c, 8).try_into().unwrap_or(u32::MAX);
    0x3aa v_dot8_i32_i4(a: i32, b: i32, c: i32) -> i32 = saturate(signed(a, b, c, 4));
    0x3ab v_dot8_u32_u4(a: u32, b: u32, c: u32) -> u32 = unsigned(a, b, c, 4).try_into().unwrap_or(u32::MAX);
};

#[inline(always)]
fn halves(a: u32, b: u32, start: f32) -> f32 {
    let product = |shift: u32| half_to_f64((a >> shift) as u16) * half_to_f64((b >> shift) as u16);
    ((product(0) + product(16) + f64::from(start.flushed())) as f32).flushed()
}

#[inline(always)]
fn signed(a: i32, b: i32, start: i32, width: u32) -> i64 {
    let element = |word: i32, index: u32| i64::from(word << (index * width) >> (32 - width));
    (0..32 / width).map(|index| element(a, index) * element(b, index)).sum::<i64>() + i64::from(start)
}

#[inline(always)]
fn unsigned(a: u32, b: u32, start: u32, width: u32) -> u64 {
    let element = |word: u32, index: u32| u64::from(crate::field(word, index * width, width));
    (0..32 / width).map(|index| element(a, index) * element(b, index)).sum::<u64>() + u64::from(start)
}
