//! The state of one wave: 64 threads that run each instruction together.

use core::{array, iter};

use super::operation::{Kind, Operation};
use crate::memory::Local;
pub use crate::memory::{LANES, Row};
use crate::stop::Result;
use crate::{field, flag};

pub const VCC: usize = 106;
pub const M0: usize = 124;
pub const EXEC: usize = 126;
/// The accumulation registers follow the 256 ordinary ones.
pub const ACCUMULATORS: usize = 256;
pub const LAST_VECTOR: usize = 511;
/// No instruction can name it.
pub const SPARE_VECTOR: usize = LAST_VECTOR + 8;
pub const ALL_LANES: u64 = u64::MAX;

/// Each file has room for the widest operand to start at its last register.
#[repr(C, align(64))]
pub struct Wave {
    pub vectors: [Row; LAST_VECTOR + 9],
    pub scalars: [u32; 128 + 16],
    pub pc: u64,
    pub scc: bool,
    pub mode: Mode,
    /// Whether M0 is added to the numbers of vector registers.
    pub is_indexing: bool,
    pub private: Local,
    /// The register HW_ID, once the wave has asked for it.
    pub hardware_id: Option<u32>,
    /// The lane to name in an error, if one is to blame.
    pub culprit: Option<usize>,
}

impl Wave {
    pub const fn new() -> Self {
        Self {
            vectors: [[0; LANES]; LAST_VECTOR + 9],
            scalars: [0; 128 + 16],
            pc: 0,
            scc: false,
            mode: Mode::IEEE,
            is_indexing: false,
            private: Local::new(),
            hardware_id: None,
            culprit: None,
        }
    }

    pub fn pair(&self, register: usize) -> u64 {
        crate::memory::double(&self.scalars, register)
    }

    pub fn set_pair(&mut self, register: usize, value: u64) {
        (self.scalars[register], self.scalars[register + 1]) = (value as u32, (value >> 32) as u32);
    }

    pub fn exec(&self) -> u64 {
        self.pair(EXEC)
    }

    /// The lowest active lane, or lane 0.
    pub fn first_lane(&self) -> usize {
        self.exec().trailing_zeros() as usize % LANES
    }

    pub fn rows(&self, register: usize) -> [&Row; 2] {
        [&self.vectors[register], &self.vectors[register + 1]]
    }

    /// Writes the lanes of `mask`, and leaves the others.
    #[inline(always)]
    pub fn set_row(&mut self, register: usize, row: &Row, mask: u64) {
        let target = &mut self.vectors[register];
        if mask == ALL_LANES {
            *target = *row;
        } else {
            blend(target, row, mask);
        }
    }
}

/// For each byte of a mask, its eight lanes as all ones or zeros.
static SPREAD: [[u32; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut index = 0;
    while index < 256 * 8 {
        table[index / 8][index % 8] = if flag(index as u32 / 8, index as u32 % 8) { u32::MAX } else { 0 };
        index += 1;
    }
    table
};

#[inline(always)]
pub fn spread(mask: u64, row: &mut Row) {
    for (lanes, byte) in row.as_chunks_mut().0.iter_mut().zip(mask.to_le_bytes()) {
        *lanes = SPREAD[usize::from(byte)];
    }
}

#[inline(always)]
fn blend(target: &mut Row, row: &Row, mask: u64) {
    let eights = iter::zip(target.as_chunks_mut::<8>().0, row.as_chunks::<8>().0);
    for ((old, new), byte) in eights.zip(mask.to_le_bytes()) {
        let chosen = &SPREAD[usize::from(byte)];
        *old = array::from_fn(|lane| new[lane] & chosen[lane] | old[lane] & !chosen[lane]);
    }
}

/// The bits of MODE that matter to an operation.
#[derive(Clone, Copy)]
pub struct ModeBits(u32);

impl ModeBits {
    pub fn of(operation: &Operation) -> Self {
        let bits_of = |kind: &Kind| match kind {
            Kind::F32 => 0x30,
            Kind::F64 => 0xc0,
            Kind::F16 => 0xc0 | 1 << Mode::SATURATING_BIT,
            _ => 0,
        };
        let kinds = operation.sources.iter().chain([&operation.result]);
        Self(kinds.map(bits_of).fold(u32::from(operation.chooses_a_float()) << 9, |all, bits| all | bits))
    }
}

/// The MODE register.
#[derive(Clone, Copy)]
pub struct Mode(pub(super) u32);

impl Mode {
    pub const IEEE: Self = Self(0x3f0);
    pub const FLUSHING_SINGLE_SOURCES: Self = Self(0x3e0);
    /// FP16_OVFL.
    pub const SATURATING_BIT: u32 = 23;

    pub fn new(bits: u32) -> Result<Self> {
        if field(bits, 0, 4) != 0 {
            return Err(unsupported!("rounding other than to the nearest"));
        }
        if (bits & !(1 << Self::SATURATING_BIT)) >> 10 != 0 {
            return Err(unsupported!("the floating-point mode {bits:#x}"));
        }
        Ok(Self(bits))
    }

    pub fn bits(self) -> u32 {
        self.0
    }

    /// Whether sources and results of these kinds are left as IEEE has them.
    #[inline(always)]
    pub fn leaves_alone(self, kinds: ModeBits) -> bool {
        (self.0 ^ Self::IEEE.0) & kinds.0 == 0
    }

    /// A half or an 8-bit float that overflows becomes the largest finite one.
    pub fn saturates(self) -> bool {
        flag(self.0, Self::SATURATING_BIT)
    }

    /// Without it, the minimum and the maximum take a signalling NaN for a quiet one.
    pub fn is_ieee(self) -> bool {
        flag(self.0, 9)
    }

    pub fn flushes_source(self, kind: Kind) -> bool {
        kind.is_float() && !flag(self.0, if kind == Kind::F32 { 4 } else { 6 })
    }

    pub fn flushes_result(self, kind: Kind) -> bool {
        kind.is_float() && !flag(self.0, if kind == Kind::F32 { 5 } else { 7 })
    }

    pub fn clamps_nan_to_zero(self) -> bool {
        flag(self.0, 8)
    }
}
