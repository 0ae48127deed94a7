//! Scalar operations. The opcodes of SOP1 have 0x100 added, and those of SOPC 0x200.

use super::found;
use crate::isa::operation::{Condition, NonZero, Operation};

pub const TWO_SOURCES: &[Operation] = operations! { plain(_):
    0x00 s_add_u32(a: u32, b: u32) -> (u32, bool) = a.overflowing_add(b);
    0x01 s_sub_u32(a: u32, b: u32) -> (u32, bool) = a.overflowing_sub(b);
    0x02 s_add_i32(a: i32, b: i32) -> (i32, bool) = a.overflowing_add(b);
    0x03 s_sub_i32(a: i32, b: i32) -> (i32, bool) = a.overflowing_sub(b);
    0x04 s_addc_u32(a: u32, b: u32, carry: Condition) -> (u32, bool) = super::integer::add_with_carry(a, b, carry);
    0x05 s_subb_u32(a: u32, b: u32, borrow: Condition) -> (u32, bool) = super::integer::subtract_with_borrow(a, b, borrow);
    0x06 s_min_i32(a: i32, b: i32) -> (i32, bool) = (a.min(b), a < b);
    0x07 s_min_u32(a: u32, b: u32) -> (u32, bool) = (a.min(b), a < b);
    0x08 s_max_i32(a: i32, b: i32) -> (i32, bool) = (a.max(b), a >= b);
    0x09 s_max_u32(a: u32, b: u32) -> (u32, bool) = (a.max(b), a >= b);
    0x0a s_cselect_b32(a: u32, b: u32, scc: Condition) -> u32 = if scc { a } else { b };
    0x0b s_cselect_b64(a: u64, b: u64, scc: Condition) -> u64 = if scc { a } else { b };
    0x0c s_and_b32(a: u32, b: u32) -> NonZero<u32> = a & b;
    0x0d s_and_b64(a: u64, b: u64) -> NonZero<u64> = a & b;
    0x0e s_or_b32(a: u32, b: u32) -> NonZero<u32> = a | b;
    0x0f s_or_b64(a: u64, b: u64) -> NonZero<u64> = a | b;
    0x10 s_xor_b32(a: u32, b: u32) -> NonZero<u32> = a ^ b;
    0x11 s_xor_b64(a: u64, b: u64) -> NonZero<u64> = a ^ b;
    0x12 s_andn2_b32(a: u32, b: u32) -> NonZero<u32> = a & !b;
    0x13 s_andn2_b64(a: u64, b: u64) -> NonZero<u64> = a & !b;
    0x14 s_orn2_b32(a: u32, b: u32) -> NonZero<u32> = a | !b;
    0x15 s_orn2_b64(a: u64, b: u64) -> NonZero<u64> = a | !b;
    0x16 s_nand_b32(a: u32, b: u32) -> NonZero<u32> = !(a & b);
    0x17 s_nand_b64(a: u64, b: u64) -> NonZero<u64> = !(a & b);
    0x18 s_nor_b32(a: u32, b: u32) -> NonZero<u32> = !(a | b);
    0x19 s_nor_b64(a: u64, b: u64) -> NonZero<u64> = !(a | b);
    0x1a s_xnor_b32(a: u32, b: u32) -> NonZero<u32> = !(a ^ b);
    0x1b s_xnor_b64(a: u64, b: u64) -> NonZero<u64> = !(a ^ b);
    0x1c s_lshl_b32(a: u32, b: u32) -> NonZero<u32> = a.wrapping_shl(b);
    0x1d s_lshl_b64(a: u64, b: u32) -> NonZero<u64> = a.wrapping_shl(b);
    0x1e s_lshr_b32(a: u32, b: u32) -> NonZero<u32> = a.wrapping_shr(b);
    0x1f s_lshr_b64(a: u64, b: u32) -> NonZero<u64> = a.wrapping_shr(b);
    0x20 s_ashr_i32(a: i32, b: u32) -> NonZero<i32> = a.wrapping_shr(b);
    0x21 s_ashr_i64(a: i64, b: u32) -> NonZero<i64> = a.wrapping_shr(b);
    0x22 s_bfm_b32(width: u32, first: u32) -> u32 = (1_u32.wrapping_shl(width) - 1).wrapping_shl(first);
    0x23 s_bfm_b64(width: u32, first: u32) -> u64 = (1_u64.wrapping_shl(width) - 1).wrapping_shl(first);
    0x24 s_mul_i32(a: u32, b: u32) -> u32 = a.wrapping_mul(b);
    0x25 s_bfe_u32(a: u32, field: u32) -> NonZero<u32> = lowest(a.wrapping_shr(field).into(), field) as u32;
    0x26 s_bfe_i32(a: i32, field: u32) -> NonZero<i32> = lowest_signed(a.wrapping_shr(field).into(), field) as i32;
    0x27 s_bfe_u64(a: u64, field: u32) -> NonZero<u64> = lowest(a.wrapping_shr(field), field);
    0x28 s_bfe_i64(a: i64, field: u32) -> NonZero<i64> = lowest_signed(a.wrapping_shr(field), field);
    0x2a s_absdiff_i32(a: i32, b: i32) -> NonZero<i32> = a.wrapping_sub(b).wrapping_abs();
    0x2c s_mul_hi_u32(a: u32, b: u32) -> u32 = ((u64::from(a) * u64::from(b)) >> 32) as u32;
    0x2d s_mul_hi_i32(a: i32, b: i32) -> i32 = ((i64::from(a) * i64::from(b)) >> 32) as i32;
    0x2e s_lshl1_add_u32(a: u32, b: u32) -> (u32, bool) = shift_and_add(a, 1, b);
    0x2f s_lshl2_add_u32(a: u32, b: u32) -> (u32, bool) = shift_and_add(a, 2, b);
    0x30 s_lshl3_add_u32(a: u32, b: u32) -> (u32, bool) = shift_and_add(a, 3, b);
    0x31 s_lshl4_add_u32(a: u32, b: u32) -> (u32, bool) = shift_and_add(a, 4, b);
    0x32 s_pack_ll_b32_b16(a: u32, b: u32) -> u32 = a & 0xffff | b << 16;
    0x33 s_pack_lh_b32_b16(a: u32, b: u32) -> u32 = a & 0xffff | b & 0xffff_0000;
    0x34 s_pack_hh_b32_b16(a: u32, b: u32) -> u32 = a >> 16 | b & 0xffff_0000;
};

/// A second operand is what the destination held.
pub const ONE_SOURCE: &[Operation] = operations! { plain(_):
    0x100 s_mov_b32(a: u32) -> u32 = a;
    0x101 s_mov_b64(a: u64) -> u64 = a;
    0x102 s_cmov_b32(a: u32, old: u32, scc: Condition) -> u32 = if scc { a } else { old };
    0x103 s_cmov_b64(a: u64, old: u64, scc: Condition) -> u64 = if scc { a } else { old };
    0x104 s_not_b32(a: u32) -> NonZero<u32> = !a;
    0x105 s_not_b64(a: u64) -> NonZero<u64> = !a;
    0x106 s_wqm_b32(a: u32) -> NonZero<u32> = whole_quads(a.into()) as u32;
    0x107 s_wqm_b64(a: u64) -> NonZero<u64> = whole_quads(a);
    0x108 s_brev_b32(a: u32) -> u32 = a.reverse_bits();
    0x109 s_brev_b64(a: u64) -> u64 = a.reverse_bits();
    0x10a s_bcnt0_i32_b32(a: u32) -> NonZero<u32> = a.count_zeros();
    0x10b s_bcnt0_i32_b64(a: u64) -> NonZero<u32> = a.count_zeros();
    0x10c s_bcnt1_i32_b32(a: u32) -> NonZero<u32> = a.count_ones();
    0x10d s_bcnt1_i32_b64(a: u64) -> NonZero<u32> = a.count_ones();
    0x10e s_ff0_i32_b32(a: u32) -> u32 = found(a.trailing_ones(), 32);
    0x10f s_ff0_i32_b64(a: u64) -> u32 = found(a.trailing_ones(), 64);
    0x110 s_ff1_i32_b32(a: u32) -> u32 = found(a.trailing_zeros(), 32);
    0x111 s_ff1_i32_b64(a: u64) -> u32 = found(a.trailing_zeros(), 64);
    0x112 s_flbit_i32_b32(a: u32) -> u32 = found(a.leading_zeros(), 32);
    0x113 s_flbit_i32_b64(a: u64) -> u32 = found(a.leading_zeros(), 64);
    0x114 s_flbit_i32(a: i32) -> u32 = found((a ^ a >> 31).leading_zeros(), 32);
    0x115 s_flbit_i32_i64(a: i64) -> u32 = found((a ^ a >> 63).leading_zeros(), 64);
    0x116 s_sext_i32_i8(a: u32) -> i32 = (a as i8).into();
    0x117 s_sext_i32_i16(a: u32) -> i32 = (a as i16).into();
    0x118 s_bitset0_b32(bit: u32, old: u32) -> u32 = old & !1_u32.wrapping_shl(bit);
    0x119 s_bitset0_b64(bit: u32, old: u64) -> u64 = old & !1_u64.wrapping_shl(bit);
    0x11a s_bitset1_b32(bit: u32, old: u32) -> u32 = old | 1_u32.wrapping_shl(bit);
    0x11b s_bitset1_b64(bit: u32, old: u64) -> u64 = old | 1_u64.wrapping_shl(bit);
    0x130 s_abs_i32(a: i32) -> NonZero<i32> = a.wrapping_abs();
    0x137 s_bitreplicate_b64_b32(a: u32) -> u64 = (0..32).map(|bit| (u64::from(a >> bit & 1) * 3) << (2 * bit)).sum();
};

pub const COMPARISONS: &[Operation] = operations! { plain(_):
    0x200 s_cmp_eq_i32(a: i32, b: i32) -> bool = a == b;
    0x201 s_cmp_lg_i32(a: i32, b: i32) -> bool = a != b;
    0x202 s_cmp_gt_i32(a: i32, b: i32) -> bool = a > b;
    0x203 s_cmp_ge_i32(a: i32, b: i32) -> bool = a >= b;
    0x204 s_cmp_lt_i32(a: i32, b: i32) -> bool = a < b;
    0x205 s_cmp_le_i32(a: i32, b: i32) -> bool = a <= b;
    0x206 s_cmp_eq_u32(a: u32, b: u32) -> bool = a == b;
    0x207 s_cmp_lg_u32(a: u32, b: u32) -> bool = a != b;
    0x208 s_cmp_gt_u32(a: u32, b: u32) -> bool = a > b;
    0x209 s_cmp_ge_u32(a: u32, b: u32) -> bool = a >= b;
    0x20a s_cmp_lt_u32(a: u32, b: u32) -> bool = a < b;
    0x20b s_cmp_le_u32(a: u32, b: u32) -> bool = a <= b;
    0x20c s_bitcmp0_b32(a: u32, bit: u32) -> bool = a.wrapping_shr(bit) & 1 == 0;
    0x20d s_bitcmp1_b32(a: u32, bit: u32) -> bool = a.wrapping_shr(bit) & 1 == 1;
    0x20e s_bitcmp0_b64(a: u64, bit: u32) -> bool = a.wrapping_shr(bit) & 1 == 0;
    0x20f s_bitcmp1_b64(a: u64, bit: u32) -> bool = a.wrapping_shr(bit) & 1 == 1;
    0x212 s_cmp_eq_u64(a: u64, b: u64) -> bool = a == b;
    0x213 s_cmp_lg_u64(a: u64, b: u64) -> bool = a != b;
};

/// How many of 64 bits lie above a field, whose width is in bits 16 to 22 of its description.
fn bits_above(field: u32) -> u32 {
    64 - crate::field(field, 16, 7).min(64)
}

fn lowest(value: u64, field: u32) -> u64 {
    value & u64::MAX.unbounded_shr(bits_above(field))
}

fn lowest_signed(value: i64, field: u32) -> i64 {
    value.unbounded_shl(bits_above(field)).unbounded_shr(bits_above(field))
}

fn shift_and_add(a: u32, shift: u32, b: u32) -> (u32, bool) {
    let sum = (u64::from(a) << shift) + u64::from(b);
    (sum as u32, sum >> 32 != 0)
}

fn whole_quads(mask: u64) -> u64 {
    ((mask | mask >> 1 | mask >> 2 | mask >> 3) & 0x1111_1111_1111_1111) * 0xf
}
