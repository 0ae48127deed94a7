//! What each scalar arithmetic instruction computes.

use super::number::Type::{self, *};
use super::number::{Formula, Inputs, extract, first_one, leading_run, ones};

/// What becomes of the scalar condition code.
#[derive(Clone, Copy)]
pub enum Scc {
    Kept,
    NonZero,
    /// A carry, a borrow or a signed overflow.
    DoesNotFit,
    Less,
    Greater,
}

use Scc::*;

/// Opcode, mnemonic, type of the result, types of the sources, condition code, formula.
pub struct Operation(pub u32, pub &'static str, pub Type, pub &'static [Type], pub Scc, pub Formula);

fn select(i: Inputs, otherwise: i128) -> i128 {
    if i.flag == 1 { i.a } else { otherwise }
}

fn bit_field(i: Inputs, bits: i128, signed: bool) -> i128 {
    extract(i.a, i.b % bits, i.b >> 16 & 127, signed)
}

#[rustfmt::skip]
pub const SOP2: &[Operation] = &[
    Operation(0, "s_add_u32", U32, &[U32, U32], DoesNotFit, |i| i.a + i.b),
    Operation(1, "s_sub_u32", U32, &[U32, U32], DoesNotFit, |i| i.a - i.b),
    Operation(2, "s_add_i32", I32, &[I32, I32], DoesNotFit, |i| i.a + i.b),
    Operation(3, "s_sub_i32", I32, &[I32, I32], DoesNotFit, |i| i.a - i.b),
    Operation(4, "s_addc_u32", U32, &[U32, U32], DoesNotFit, |i| i.a + i.b + i.flag),
    Operation(5, "s_subb_u32", U32, &[U32, U32], DoesNotFit, |i| i.a - i.b - i.flag),
    Operation(6, "s_min_i32", I32, &[I32, I32], Less, |i| i.a.min(i.b)),
    Operation(7, "s_min_u32", U32, &[U32, U32], Less, |i| i.a.min(i.b)),
    Operation(8, "s_max_i32", I32, &[I32, I32], Greater, |i| i.a.max(i.b)),
    Operation(9, "s_max_u32", U32, &[U32, U32], Greater, |i| i.a.max(i.b)),
    Operation(10, "s_cselect_b32", U32, &[U32, U32], Kept, |i| select(i, i.b)),
    Operation(11, "s_cselect_b64", U64, &[U64, U64], Kept, |i| select(i, i.b)),
    Operation(12, "s_and_b32", U32, &[U32, U32], NonZero, |i| i.a & i.b),
    Operation(13, "s_and_b64", U64, &[U64, U64], NonZero, |i| i.a & i.b),
    Operation(14, "s_or_b32", U32, &[U32, U32], NonZero, |i| i.a | i.b),
    Operation(15, "s_or_b64", U64, &[U64, U64], NonZero, |i| i.a | i.b),
    Operation(16, "s_xor_b32", U32, &[U32, U32], NonZero, |i| i.a ^ i.b),
    Operation(17, "s_xor_b64", U64, &[U64, U64], NonZero, |i| i.a ^ i.b),
    Operation(18, "s_andn2_b32", U32, &[U32, U32], NonZero, |i| i.a & !i.b),
    Operation(19, "s_andn2_b64", U64, &[U64, U64], NonZero, |i| i.a & !i.b),
    Operation(20, "s_orn2_b32", U32, &[U32, U32], NonZero, |i| i.a | !i.b),
    Operation(21, "s_orn2_b64", U64, &[U64, U64], NonZero, |i| i.a | !i.b),
    Operation(22, "s_nand_b32", U32, &[U32, U32], NonZero, |i| !(i.a & i.b)),
    Operation(23, "s_nand_b64", U64, &[U64, U64], NonZero, |i| !(i.a & i.b)),
    Operation(24, "s_nor_b32", U32, &[U32, U32], NonZero, |i| !(i.a | i.b)),
    Operation(25, "s_nor_b64", U64, &[U64, U64], NonZero, |i| !(i.a | i.b)),
    Operation(26, "s_xnor_b32", U32, &[U32, U32], NonZero, |i| !(i.a ^ i.b)),
    Operation(27, "s_xnor_b64", U64, &[U64, U64], NonZero, |i| !(i.a ^ i.b)),
    Operation(28, "s_lshl_b32", U32, &[U32, U32], NonZero, |i| i.a << (i.b & 31)),
    Operation(29, "s_lshl_b64", U64, &[U64, U32], NonZero, |i| i.a << (i.b & 63)),
    Operation(30, "s_lshr_b32", U32, &[U32, U32], NonZero, |i| i.a >> (i.b & 31)),
    Operation(31, "s_lshr_b64", U64, &[U64, U32], NonZero, |i| i.a >> (i.b & 63)),
    Operation(32, "s_ashr_i32", I32, &[I32, U32], NonZero, |i| i.a >> (i.b & 31)),
    Operation(33, "s_ashr_i64", I64, &[I64, U32], NonZero, |i| i.a >> (i.b & 63)),
    Operation(34, "s_bfm_b32", U32, &[U32, U32], Kept, |i| ones(i.a & 31) << (i.b & 31)),
    Operation(35, "s_bfm_b64", U64, &[U32, U32], Kept, |i| ones(i.a & 63) << (i.b & 63)),
    Operation(36, "s_mul_i32", I32, &[I32, I32], Kept, |i| i.a * i.b),
    Operation(37, "s_bfe_u32", U32, &[U32, U32], NonZero, |i| bit_field(i, 32, false)),
    Operation(38, "s_bfe_i32", I32, &[I32, U32], NonZero, |i| bit_field(i, 32, true)),
    Operation(39, "s_bfe_u64", U64, &[U64, U32], NonZero, |i| bit_field(i, 64, false)),
    Operation(40, "s_bfe_i64", I64, &[I64, U32], NonZero, |i| bit_field(i, 64, true)),
    Operation(42, "s_absdiff_i32", I32, &[I32, I32], NonZero, |i| I32.wrap(i.a - i.b).abs()),
    Operation(44, "s_mul_hi_u32", U32, &[U32, U32], Kept, |i| (i.a * i.b) >> 32),
    Operation(45, "s_mul_hi_i32", I32, &[I32, I32], Kept, |i| (i.a * i.b) >> 32),
    Operation(46, "s_lshl1_add_u32", U32, &[U32, U32], DoesNotFit, |i| (i.a << 1) + i.b),
    Operation(47, "s_lshl2_add_u32", U32, &[U32, U32], DoesNotFit, |i| (i.a << 2) + i.b),
    Operation(48, "s_lshl3_add_u32", U32, &[U32, U32], DoesNotFit, |i| (i.a << 3) + i.b),
    Operation(49, "s_lshl4_add_u32", U32, &[U32, U32], DoesNotFit, |i| (i.a << 4) + i.b),
    Operation(50, "s_pack_ll_b32_b16", U32, &[U32, U32], Kept, |i| i.a & 0xffff | i.b << 16),
    Operation(51, "s_pack_lh_b32_b16", U32, &[U32, U32], Kept, |i| i.a & 0xffff | i.b & !0xffff),
    Operation(52, "s_pack_hh_b32_b16", U32, &[U32, U32], Kept, |i| i.a >> 16 | i.b & !0xffff),
];

#[rustfmt::skip]
pub const SOP1: &[Operation] = &[
    Operation(0, "s_mov_b32", U32, &[U32], Kept, |i| i.a),
    Operation(1, "s_mov_b64", U64, &[U64], Kept, |i| i.a),
    Operation(2, "s_cmov_b32", U32, &[U32], Kept, |i| select(i, i.c)),
    Operation(3, "s_cmov_b64", U64, &[U64], Kept, |i| select(i, i.c)),
    Operation(4, "s_not_b32", U32, &[U32], NonZero, |i| !i.a),
    Operation(5, "s_not_b64", U64, &[U64], NonZero, |i| !i.a),
    Operation(8, "s_brev_b32", U32, &[U32], Kept, |i| (i.a as u32).reverse_bits().into()),
    Operation(9, "s_brev_b64", U64, &[U64], Kept, |i| (i.a as u64).reverse_bits().into()),
    Operation(10, "s_bcnt0_i32_b32", U32, &[U32], NonZero, |i| (i.a as u32).count_zeros().into()),
    Operation(11, "s_bcnt0_i32_b64", U32, &[U64], NonZero, |i| (i.a as u64).count_zeros().into()),
    Operation(12, "s_bcnt1_i32_b32", U32, &[U32], NonZero, |i| i.a.count_ones().into()),
    Operation(13, "s_bcnt1_i32_b64", U32, &[U64], NonZero, |i| i.a.count_ones().into()),
    Operation(14, "s_ff0_i32_b32", I32, &[I32], Kept, |i| first_one(!i.a)),
    Operation(15, "s_ff0_i32_b64", I32, &[I64], Kept, |i| first_one(!i.a)),
    Operation(16, "s_ff1_i32_b32", I32, &[U32], Kept, |i| first_one(i.a)),
    Operation(17, "s_ff1_i32_b64", I32, &[U64], Kept, |i| first_one(i.a)),
    Operation(18, "s_flbit_i32_b32", I32, &[U32], Kept, |i| leading_run(i.a, 32)),
    Operation(19, "s_flbit_i32_b64", I32, &[U64], Kept, |i| leading_run(i.a, 64)),
    Operation(20, "s_flbit_i32", I32, &[I32], Kept, |i| leading_run(i.a, 32)),
    Operation(21, "s_flbit_i32_i64", I32, &[I64], Kept, |i| leading_run(i.a, 64)),
    Operation(22, "s_sext_i32_i8", I32, &[U32], Kept, |i| I8.wrap(i.a)),
    Operation(23, "s_sext_i32_i16", I32, &[U32], Kept, |i| I16.wrap(i.a)),
    Operation(24, "s_bitset0_b32", U32, &[U32], Kept, |i| i.c & !(1 << (i.a & 31))),
    Operation(25, "s_bitset0_b64", U64, &[U32], Kept, |i| i.c & !(1 << (i.a & 63))),
    Operation(26, "s_bitset1_b32", U32, &[U32], Kept, |i| i.c | 1 << (i.a & 31)),
    Operation(27, "s_bitset1_b64", U64, &[U32], Kept, |i| i.c | 1 << (i.a & 63)),
    Operation(48, "s_abs_i32", I32, &[I32], NonZero, |i| i.a.abs()),
];

/// The SOP1 instructions that save EXEC, which is `b`, and put the result in its place.
#[rustfmt::skip]
pub const SAVE_EXEC: &[Operation] = &[
    Operation(32, "s_and_saveexec_b64", U64, &[U64, U64], NonZero, |i| i.a & i.b),
    Operation(33, "s_or_saveexec_b64", U64, &[U64, U64], NonZero, |i| i.a | i.b),
    Operation(34, "s_xor_saveexec_b64", U64, &[U64, U64], NonZero, |i| i.a ^ i.b),
    Operation(35, "s_andn2_saveexec_b64", U64, &[U64, U64], NonZero, |i| i.a & !i.b),
    Operation(36, "s_orn2_saveexec_b64", U64, &[U64, U64], NonZero, |i| i.a | !i.b),
    Operation(37, "s_nand_saveexec_b64", U64, &[U64, U64], NonZero, |i| !(i.a & i.b)),
    Operation(38, "s_nor_saveexec_b64", U64, &[U64, U64], NonZero, |i| !(i.a | i.b)),
    Operation(39, "s_xnor_saveexec_b64", U64, &[U64, U64], NonZero, |i| !(i.a ^ i.b)),
    Operation(51, "s_andn1_saveexec_b64", U64, &[U64, U64], NonZero, |i| !i.a & i.b),
    Operation(52, "s_orn1_saveexec_b64", U64, &[U64, U64], NonZero, |i| !i.a | i.b),
];

/// `a` is the constant in the instruction.
#[rustfmt::skip]
pub const SOPK: &[Operation] = &[
    Operation(0, "s_movk_i32", I32, &[I16], Kept, |i| i.a),
    Operation(1, "s_cmovk_i32", I32, &[I16], Kept, |i| select(i, i.c)),
    Operation(14, "s_addk_i32", I32, &[I16], DoesNotFit, |i| i.c + i.a),
    Operation(15, "s_mulk_i32", I32, &[I16], Kept, |i| i.c * i.a),
];
