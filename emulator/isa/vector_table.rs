//! What each vector arithmetic instruction computes in one lane.

use super::number::Type::{self, *};
use super::number::{Formula, Inputs, extract, first_one, leading_run, ones};

/// Opcodes are those of the VOP3 encoding, where the shorter encodings start at these offsets.
pub const VOP2: u32 = 0x100;
pub const VOP1: u32 = 0x140;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Plain,
    /// The clamp bit makes it saturate.
    Clamps,
    /// Reads a lane mask.
    Selects,
    /// Writes a lane mask of the results that do not fit.
    CarryOut,
    CarryInOut,
}

use Form::*;

/// Opcode, mnemonic, type of the result, types of the sources, form, formula.
pub struct Operation(pub u32, pub &'static str, pub Type, pub &'static [Type], pub Form, pub Formula);

fn median(i: Inputs) -> i128 {
    i.c.clamp(i.a.min(i.b), i.a.max(i.b))
}

fn permute(i: Inputs) -> i128 {
    let bytes = i.a << 32 | i.b;
    let choose = |selector| match selector {
        0..8 => bytes >> (8 * selector) & 0xff,
        8..12 => (bytes >> (16 * (selector - 8) + 15) & 1) * 0xff,
        12 => 0,
        _ => 0xff,
    };
    (0..4).map(|byte| choose(i.c >> (8 * byte) & 0xff) << (8 * byte)).sum()
}

fn set_bits(value: i128) -> i128 {
    value.count_ones().into()
}

fn float(bits: i128) -> f32 {
    f32::from_bits(bits as u32)
}

#[rustfmt::skip]
pub const OPERATIONS: &[Operation] = &[
    Operation(VOP2, "v_cndmask_b32", U32, &[U32, U32], Selects, |i| if i.flag == 1 { i.b } else { i.a }),
    Operation(VOP2 + 6, "v_mul_i32_i24", I32, &[I24, I24], Plain, |i| i.a * i.b),
    Operation(VOP2 + 7, "v_mul_hi_i32_i24", I32, &[I24, I24], Plain, |i| (i.a * i.b) >> 32),
    Operation(VOP2 + 8, "v_mul_u32_u24", U32, &[U24, U24], Plain, |i| i.a * i.b),
    Operation(VOP2 + 9, "v_mul_hi_u32_u24", U32, &[U24, U24], Plain, |i| (i.a * i.b) >> 32),
    Operation(VOP2 + 12, "v_min_i32", I32, &[I32, I32], Plain, |i| i.a.min(i.b)),
    Operation(VOP2 + 13, "v_max_i32", I32, &[I32, I32], Plain, |i| i.a.max(i.b)),
    Operation(VOP2 + 14, "v_min_u32", U32, &[U32, U32], Plain, |i| i.a.min(i.b)),
    Operation(VOP2 + 15, "v_max_u32", U32, &[U32, U32], Plain, |i| i.a.max(i.b)),
    Operation(VOP2 + 16, "v_lshrrev_b32", U32, &[U32, U32], Plain, |i| i.b >> (i.a & 31)),
    Operation(VOP2 + 17, "v_ashrrev_i32", I32, &[I32, I32], Plain, |i| i.b >> (i.a & 31)),
    Operation(VOP2 + 18, "v_lshlrev_b32", U32, &[U32, U32], Plain, |i| i.b << (i.a & 31)),
    Operation(VOP2 + 19, "v_and_b32", U32, &[U32, U32], Plain, |i| i.a & i.b),
    Operation(VOP2 + 20, "v_or_b32", U32, &[U32, U32], Plain, |i| i.a | i.b),
    Operation(VOP2 + 21, "v_xor_b32", U32, &[U32, U32], Plain, |i| i.a ^ i.b),
    Operation(VOP2 + 25, "v_add_co_u32", U32, &[U32, U32], CarryOut, |i| i.a + i.b),
    Operation(VOP2 + 26, "v_sub_co_u32", U32, &[U32, U32], CarryOut, |i| i.a - i.b),
    Operation(VOP2 + 27, "v_subrev_co_u32", U32, &[U32, U32], CarryOut, |i| i.b - i.a),
    Operation(VOP2 + 28, "v_addc_co_u32", U32, &[U32, U32], CarryInOut, |i| i.a + i.b + i.flag),
    Operation(VOP2 + 29, "v_subb_co_u32", U32, &[U32, U32], CarryInOut, |i| i.a - i.b - i.flag),
    Operation(VOP2 + 30, "v_subbrev_co_u32", U32, &[U32, U32], CarryInOut, |i| i.b - i.a - i.flag),
    Operation(VOP2 + 38, "v_add_u16", U16, &[U16, U16], Clamps, |i| i.a + i.b),
    Operation(VOP2 + 39, "v_sub_u16", U16, &[U16, U16], Clamps, |i| i.a - i.b),
    Operation(VOP2 + 40, "v_subrev_u16", U16, &[U16, U16], Clamps, |i| i.b - i.a),
    Operation(VOP2 + 41, "v_mul_lo_u16", U16, &[U16, U16], Plain, |i| i.a * i.b),
    Operation(VOP2 + 42, "v_lshlrev_b16", U16, &[U16, U16], Plain, |i| i.b << (i.a & 15)),
    Operation(VOP2 + 43, "v_lshrrev_b16", U16, &[U16, U16], Plain, |i| i.b >> (i.a & 15)),
    Operation(VOP2 + 44, "v_ashrrev_i16", I16, &[I16, I16], Plain, |i| i.b >> (i.a & 15)),
    Operation(VOP2 + 47, "v_max_u16", U16, &[U16, U16], Plain, |i| i.a.max(i.b)),
    Operation(VOP2 + 48, "v_max_i16", I16, &[I16, I16], Plain, |i| i.a.max(i.b)),
    Operation(VOP2 + 49, "v_min_u16", U16, &[U16, U16], Plain, |i| i.a.min(i.b)),
    Operation(VOP2 + 50, "v_min_i16", I16, &[I16, I16], Plain, |i| i.a.min(i.b)),
    Operation(VOP2 + 52, "v_add_u32", U32, &[U32, U32], Clamps, |i| i.a + i.b),
    Operation(VOP2 + 53, "v_sub_u32", U32, &[U32, U32], Clamps, |i| i.a - i.b),
    Operation(VOP2 + 54, "v_subrev_u32", U32, &[U32, U32], Clamps, |i| i.b - i.a),
    Operation(VOP2 + 61, "v_xnor_b32", U32, &[U32, U32], Plain, |i| !(i.a ^ i.b)),
    Operation(VOP1 + 1, "v_mov_b32", U32, &[U32], Plain, |i| i.a),
    Operation(VOP1 + 43, "v_not_b32", U32, &[U32], Plain, |i| !i.a),
    Operation(VOP1 + 44, "v_bfrev_b32", U32, &[U32], Plain, |i| (i.a as u32).reverse_bits().into()),
    Operation(VOP1 + 45, "v_ffbh_u32", U32, &[U32], Plain, |i| leading_run(i.a, 32)),
    Operation(VOP1 + 46, "v_ffbl_b32", U32, &[U32], Plain, |i| first_one(i.a)),
    Operation(VOP1 + 47, "v_ffbh_i32", I32, &[I32], Plain, |i| leading_run(i.a, 32)),
    Operation(450, "v_mad_i32_i24", I32, &[I24, I24, I32], Plain, |i| i.a * i.b + i.c),
    Operation(451, "v_mad_u32_u24", U32, &[U24, U24, U32], Plain, |i| i.a * i.b + i.c),
    Operation(456, "v_bfe_u32", U32, &[U32, U32, U32], Plain, |i| extract(i.a, i.b & 31, i.c & 31, false)),
    Operation(457, "v_bfe_i32", I32, &[I32, I32, I32], Plain, |i| extract(i.a, i.b & 31, i.c & 31, true)),
    Operation(458, "v_bfi_b32", U32, &[U32, U32, U32], Plain, |i| i.a & i.b | !i.a & i.c),
    Operation(462, "v_alignbit_b32", U32, &[U32, U32, U32], Plain, |i| (i.a << 32 | i.b) >> (i.c & 31)),
    Operation(463, "v_alignbyte_b32", U32, &[U32, U32, U32], Plain, |i| (i.a << 32 | i.b) >> (8 * (i.c & 3))),
    Operation(465, "v_min3_i32", I32, &[I32, I32, I32], Plain, |i| i.a.min(i.b).min(i.c)),
    Operation(466, "v_min3_u32", U32, &[U32, U32, U32], Plain, |i| i.a.min(i.b).min(i.c)),
    Operation(468, "v_max3_i32", I32, &[I32, I32, I32], Plain, |i| i.a.max(i.b).max(i.c)),
    Operation(469, "v_max3_u32", U32, &[U32, U32, U32], Plain, |i| i.a.max(i.b).max(i.c)),
    Operation(471, "v_med3_i32", I32, &[I32, I32, I32], Plain, median),
    Operation(472, "v_med3_u32", U32, &[U32, U32, U32], Plain, median),
    Operation(476, "v_sad_u32", U32, &[U32, U32, U32], Plain, |i| (i.a - i.b).abs() + i.c),
    Operation(488, "v_mad_u64_u32", U64, &[U32, U32, U64], CarryOut, |i| i.a * i.b + i.c),
    Operation(489, "v_mad_i64_i32", I64, &[I32, I32, I64], CarryOut, |i| i.a * i.b + i.c),
    Operation(491, "v_mad_legacy_u16", U16, &[U16, U16, U16], Plain, |i| i.a * i.b + i.c),
    Operation(492, "v_mad_legacy_i16", I16, &[I16, I16, I16], Plain, |i| i.a * i.b + i.c),
    Operation(493, "v_perm_b32", U32, &[U32, U32, U32], Plain, permute),
    Operation(499, "v_xad_u32", U32, &[U32, U32, U32], Plain, |i| (i.a ^ i.b) + i.c),
    Operation(509, "v_lshl_add_u32", U32, &[U32, U32, U32], Plain, |i| (i.a << (i.b & 31)) + i.c),
    Operation(510, "v_add_lshl_u32", U32, &[U32, U32, U32], Plain, |i| (i.a + i.b) << (i.c & 31)),
    Operation(511, "v_add3_u32", U32, &[U32, U32, U32], Plain, |i| i.a + i.b + i.c),
    Operation(512, "v_lshl_or_b32", U32, &[U32, U32, U32], Plain, |i| i.a << (i.b & 31) | i.c),
    Operation(513, "v_and_or_b32", U32, &[U32, U32, U32], Plain, |i| i.a & i.b | i.c),
    Operation(514, "v_or3_b32", U32, &[U32, U32, U32], Plain, |i| i.a | i.b | i.c),
    Operation(645, "v_mul_lo_u32", U32, &[U32, U32], Plain, |i| i.a * i.b),
    Operation(646, "v_mul_hi_u32", U32, &[U32, U32], Plain, |i| (i.a * i.b) >> 32),
    Operation(647, "v_mul_hi_i32", I32, &[I32, I32], Plain, |i| (i.a * i.b) >> 32),
    Operation(651, "v_bcnt_u32_b32", U32, &[U32, U32], Plain, |i| set_bits(i.a) + i.b),
    Operation(652, "v_mbcnt_lo_u32_b32", U32, &[U32, U32], Plain, |i| set_bits(i.a & ones(i.lane)) + i.b),
    Operation(653, "v_mbcnt_hi_u32_b32", U32, &[U32, U32], Plain, |i| set_bits(i.a << 32 & ones(i.lane)) + i.b),
    Operation(655, "v_lshlrev_b64", U64, &[U32, U64], Plain, |i| i.b << (i.a & 63)),
    Operation(656, "v_lshrrev_b64", U64, &[U32, U64], Plain, |i| i.b >> (i.a & 63)),
    Operation(657, "v_ashrrev_i64", I64, &[U32, I64], Plain, |i| i.b >> (i.a & 63)),
    Operation(659, "v_bfm_b32", U32, &[U32, U32], Plain, |i| ones(i.a & 31) << (i.b & 31)),
    Operation(668, "v_add_i32", I32, &[I32, I32], Clamps, |i| i.a + i.b),
    Operation(669, "v_sub_i32", I32, &[I32, I32], Clamps, |i| i.a - i.b),
    // Compilers build 32-bit integer division from these.
    Operation(VOP1 + 6, "v_cvt_f32_u32", U32, &[U32], Plain, |i| (i.a as f32).to_bits().into()),
    Operation(VOP1 + 7, "v_cvt_u32_f32", U32, &[U32], Plain, |i| (float(i.a) as u32).into()),
    Operation(VOP1 + 35, "v_rcp_iflag_f32", U32, &[U32], Plain, |i| float(i.a).recip().to_bits().into()),
    Operation(VOP2 + 5, "v_mul_f32", U32, &[U32, U32], Plain, |i| (float(i.a) * float(i.b)).to_bits().into()),
];
