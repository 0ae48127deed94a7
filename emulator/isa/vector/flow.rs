//! Which registers a vector instruction's result depends on.

use core::array;
use core::ops::Range;

use super::decode::MOV_B32;
use super::{Calculation, Part, Place, Vector};
use crate::isa::observer::Flow;
use crate::isa::operation::Kind;
use crate::isa::place::Uniform;
use crate::isa::wave::Wave;

const CNDMASK_B32: u32 = 0x100;
const MOV_B64: u32 = 0x178;
/// Sums, products, left shifts, conversions, minima and maxima of integers. Other logic may drop a source's bits.
const INTEGER_ARITHMETIC: [Range<u32>; 14] = [
    0x106..0x10a,
    0x10c..0x110,
    0x112..0x113,
    0x119..0x11f,
    0x134..0x137,
    0x144..0x147,
    0x156..0x157,
    0x1c2..0x1c4,
    0x1d1..0x1d9,
    0x1e8..0x1ea,
    0x1fd..0x200,
    0x208..0x209,
    0x285..0x288,
    0x29c..0x29e,
];

impl Vector {
    pub fn written(&self) -> Range<usize> {
        self.destination..self.destination + self.calculation.operation.result.registers()
    }

    /// A move, a choice, a comparison or logic.
    pub fn only_moves_or_tests(&self) -> bool {
        matches!(self.calculation.operation.opcode, 0..=CNDMASK_B32 | 0x113..=0x115 | MOV_B32 | MOV_B64)
    }

    /// `and`, `or`, `bfi`, `perm` or a fusion of them.
    pub fn is_logic(&self) -> bool {
        matches!(self.calculation.operation.opcode, 0x113 | 0x114 | 0x1ca | 0x1ed | 0x200..=0x202)
    }

    pub fn reads_any(&self, vectors: &Range<usize>, scalars: &Range<usize>) -> bool {
        self.calculation.sources.iter().filter(|source| source.kind != Kind::Absent).any(|source| match source.place {
            Place::Register(register) => vectors.contains(&register),
            Place::Uniform(Uniform::Register(register)) => scalars.contains(&register),
            _ => false,
        })
    }

    /// It sets a register to a constant.
    pub fn is_constant(&self) -> bool {
        let is_move = matches!(self.calculation.operation.opcode, MOV_B32 | MOV_B64);
        is_move && matches!(self.calculation.sources[0].place, Place::Uniform(Uniform::Constant(_)))
    }

    pub fn flow(&self, wave: &Wave) -> Flow {
        let mut flow = Flow::opaque(self.written(), wave.exec());
        flow.is_copy = self.calculation.is_copy();
        if self.calculation.dpp.is_none() && self.part == Part::WHOLE {
            flow.from = [0, 1].map(|word| self.calculation.depends_on(word, wave));
        }
        flow
    }
}

impl Calculation {
    fn is_copy(&self) -> bool {
        matches!(self.operation.opcode, MOV_B32 | MOV_B64 | CNDMASK_B32)
    }

    /// For one word of the result. The compiler leaves the high word of an integer undefined if it wants only the low.
    pub(super) fn depends_on(&self, word: usize, wave: &Wave) -> [(usize, u64); 3] {
        let is_arithmetic = self.operation.sources.iter().any(|kind| kind.is_float())
            || INTEGER_ARITHMETIC.iter().any(|opcodes| opcodes.contains(&self.operation.opcode));
        let lanes = match self.sources[2].place {
            Place::Mask(mask) if self.operation.opcode == CNDMASK_B32 => [!wave.uniform(mask), wave.uniform(mask), 0],
            _ => [if self.is_copy() || is_arithmetic { u64::MAX } else { 0 }; 3],
        };
        array::from_fn(|index| match (self.sources[index].place, self.sources[index].kind) {
            (_, Kind::Absent) => (0, 0),
            (Place::Register(first), Kind::F64) => (first + 1, lanes[index]),
            (Place::Register(first), kind) => (first + word.min(kind.registers() - 1), lanes[index]),
            _ => (0, 0),
        })
    }
}
