//! Vector arithmetic in half precision.

use crate::isa::float::{fraction, half_from_f64, half_to_f64, max, median, min, radians, scale_narrow, split};
use crate::isa::operation::{Half, Operation, Raw16};
use crate::sys::maths::{ceil, cos, exp2f, floor, log2f, rint, sin, sqrt, trunc};

const EPSILON: f64 = 1.0 / 1024.0;

pub const HALF: &[Operation] = operations! { plain(_):
    0x11f v_add_f16(a: Half, b: Half) -> Half = a + b;
    0x120 v_sub_f16(a: Half, b: Half) -> Half = a - b;
    0x121 v_subrev_f16(a: Half, b: Half) -> Half = b - a;
    0x122 v_mul_f16(a: Half, b: Half) -> Half = a * b;
    0x12d v_max_f16(a: Half, b: Half) -> Half = max(a, b);
    0x12e v_min_f16(a: Half, b: Half) -> Half = min(a, b);
    0x133 v_ldexp_f16(a: Half, power: i16) -> Half = scale_narrow(a, power.into());
    0x17d v_rcp_f16(a: Half) -> Half = 1.0 / a;
    0x17e v_sqrt_f16(a: Half) -> Half = sqrt(a);
    0x17f v_rsq_f16(a: Half) -> Half = 1.0 / sqrt(a);
    0x180 v_log_f16(a: Half) -> Half = log2f(a as f32).into();
    0x181 v_exp_f16(a: Half) -> Half = if a.is_finite() { exp2f(a.min(100.0) as f32) } else { exp2f(a as f32) }.into();
    0x182 v_frexp_mant_f16(a: Half) -> Half = split(a).0;
    0x183 v_frexp_exp_i16_f16(a: Half) -> i16 = split(a).1 as i16;
    0x184 v_floor_f16(a: Half) -> Half = floor(a);
    0x185 v_ceil_f16(a: Half) -> Half = ceil(a);
    0x186 v_trunc_f16(a: Half) -> Half = trunc(a);
    0x187 v_rndne_f16(a: Half) -> Half = rint(a);
    0x188 v_fract_f16(a: Half) -> Half = fraction(a, EPSILON);
    0x189 v_sin_f16(turns: Half) -> Half = sin(radians(turns));
    0x18a v_cos_f16(turns: Half) -> Half = cos(radians(turns));
    0x1ea v_mad_legacy_f16(a: Half, b: Half, c: Half) -> Half = half_to_f64(half_from_f64(a * b)) + c;
    0x1ee v_fma_legacy_f16(a: Half, b: Half, c: Half) -> Half = a * b + c;
    0x1f4 v_min3_f16(a: Half, b: Half, c: Half) -> Half = min(min(a, b), c);
    0x1f7 v_max3_f16(a: Half, b: Half, c: Half) -> Half = max(max(a, b), c);
    0x1fa v_med3_f16(a: Half, b: Half, c: Half) -> Half = median(a, b, c);
    0x203 v_mad_f16(a: Half, b: Half, c: Half) -> Half = half_to_f64(half_from_f64(a * b)) + c;
    0x206 v_fma_f16(a: Half, b: Half, c: Half) -> Half = a * b + c;
    0x2a0 v_pack_b32_f16(low: Raw16, high: Raw16) -> u32 = low & 0xffff | high << 16;
};
