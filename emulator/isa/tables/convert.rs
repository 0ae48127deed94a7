//! Vector conversions. Like the GPU, Rust's `as` saturates and turns a NaN into zero.

use crate::isa::float::half_towards_zero;
use crate::isa::fp8::{BF8, FP8, narrow, widen};
use crate::isa::operation::{Half, Operation, Raw32};
use crate::isa::wave::Mode;
use crate::sys::maths::{floor, rint};

pub const COMMON: &[Operation] = operations! { vectorised(_):
    0x143 v_cvt_i32_f64(a: f64) -> i32 = a as i32;
    0x144 v_cvt_f64_i32(a: i32) -> f64 = a.into();
    0x145 v_cvt_f32_i32(a: i32) -> f32 = a as f32;
    0x146 v_cvt_f32_u32(a: u32) -> f32 = a as f32;
    0x147 v_cvt_u32_f32(a: f32) -> u32 = a as u32;
    0x148 v_cvt_i32_f32(a: f32) -> i32 = a as i32;
    0x14a v_cvt_f16_f32(a: f32) -> Half = a.into();
    0x14b v_cvt_f32_f16(a: Half) -> f32 = a as f32;
    0x14f v_cvt_f32_f64(a: f64) -> f32 = a as f32;
    0x150 v_cvt_f64_f32(a: f32) -> f64 = a.into();
    0x155 v_cvt_u32_f64(a: f64) -> u32 = a as u32;
    0x156 v_cvt_f64_u32(a: u32) -> f64 = a.into();
};

pub const RARE: &[Operation] = operations! { plain(_):
    0x14c v_cvt_rpi_i32_f32(a: f32) -> i32 = floor(f64::from(a) + 0.5) as i32;
    0x14d v_cvt_flr_i32_f32(a: f32) -> i32 = floor(a.into()) as i32;
    0x14e v_cvt_off_f32_i4(a: i32) -> f32 = (a << 28 >> 28) as f32 / 16.0;
    0x151 v_cvt_f32_ubyte0(a: u32) -> f32 = a.to_le_bytes()[0].into();
    0x152 v_cvt_f32_ubyte1(a: u32) -> f32 = a.to_le_bytes()[1].into();
    0x153 v_cvt_f32_ubyte2(a: u32) -> f32 = a.to_le_bytes()[2].into();
    0x154 v_cvt_f32_ubyte3(a: u32) -> f32 = a.to_le_bytes()[3].into();
    0x179 v_cvt_f16_u16(a: u16) -> Half = a.into();
    0x17a v_cvt_f16_i16(a: i16) -> Half = a.into();
    0x17b v_cvt_u16_f16(a: Half) -> u16 = a as u16;
    0x17c v_cvt_i16_f16(a: Half) -> i16 = a as i16;
    0x18d v_cvt_norm_i16_f16(a: Half) -> u16 = signed_norm(a);
    0x18e v_cvt_norm_u16_f16(a: Half) -> u16 = unsigned_norm(a);
    0x18f v_sat_pk_u8_i16(a: u32) -> u16 = u16::from_le_bytes([a, a >> 16].map(|half| (half as i16).clamp(0, 255) as u8));
    0x294 v_cvt_pknorm_i16_f32(a: f32, b: f32) -> u32 = pack([a, b].map(|value| signed_norm(value.into())));
    0x295 v_cvt_pknorm_u16_f32(a: f32, b: f32) -> u32 = pack([a, b].map(|value| unsigned_norm(value.into())));
    0x296 v_cvt_pkrtz_f16_f32(a: f32, b: f32) -> u32 = pack([a, b].map(|value| half_towards_zero(value.into())));
    0x297 v_cvt_pk_u16_u32(a: u32, b: u32) -> u32 = pack([a, b].map(|value| value.min(0xffff) as u16));
    0x298 v_cvt_pk_i16_i32(a: i32, b: i32) -> u32 = pack([a, b].map(|value| value.clamp(-0x8000, 0x7fff) as u16));
    0x299 v_cvt_pknorm_i16_f16(a: Half, b: Half) -> u32 = pack([a, b].map(signed_norm));
    0x29a v_cvt_pknorm_u16_f16(a: Half, b: Half) -> u32 = pack([a, b].map(unsigned_norm));
};

pub const EIGHT_BITS: &[Operation] = operations! { plain(_):
    0x194 v_cvt_f32_fp8(a: u32) -> f32 = widen::<FP8>(a);
    0x195 v_cvt_f32_bf8(a: u32) -> f32 = widen::<BF8>(a);
    0x196 v_cvt_pk_f32_fp8(a: u32) -> u64 = pack_floats([a, a >> 8].map(widen::<FP8>));
    0x197 v_cvt_pk_f32_bf8(a: u32) -> u64 = pack_floats([a, a >> 8].map(widen::<BF8>));
    0x2a2 v_cvt_pk_fp8_f32(a: Raw32, b: Raw32, mode: Mode) -> u16 =
        u16::from_le_bytes([a, b].map(|value| narrow::<FP8>(value, None, mode) as u8));
    0x2a3 v_cvt_pk_bf8_f32(a: Raw32, b: Raw32, mode: Mode) -> u16 =
        u16::from_le_bytes([a, b].map(|value| narrow::<BF8>(value, None, mode) as u8));
    0x2a4 v_cvt_sr_fp8_f32(a: Raw32, random: u32, mode: Mode) -> u32 = narrow::<FP8>(a, Some(random), mode);
    0x2a5 v_cvt_sr_bf8_f32(a: Raw32, random: u32, mode: Mode) -> u32 = narrow::<BF8>(a, Some(random), mode);
};

fn pack_floats([low, high]: [f32; 2]) -> u64 {
    u64::from(low.to_bits()) | u64::from(high.to_bits()) << 32
}

fn pack([low, high]: [u16; 2]) -> u32 {
    u32::from(low) | u32::from(high) << 16
}

fn signed_norm(value: f64) -> u16 {
    rint(value.clamp(-1.0, 1.0) * 32767.0) as i16 as u16
}

fn unsigned_norm(value: f64) -> u16 {
    rint(value * 65535.0) as u16
}
