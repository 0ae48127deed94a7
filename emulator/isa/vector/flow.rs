//! Which registers a vector instruction's result depends on.

use core::ops::Range;

use super::decode::MOV_B32;
use super::{Part, Place, Vector};
use crate::isa::observer::Flow;
use crate::isa::place::Uniform;
use crate::isa::wave::Wave;

const CNDMASK_B32: u32 = 0x100;
const MOV_B64: u32 = 0x178;
/// Sums, products, conversions, minima and maxima of integers. Logic and shifts may drop a source's bits.
const INTEGER_ARITHMETIC: [Range<u32>; 9] = [
    0x106..0x10a,
    0x10c..0x110,
    0x119..0x11f,
    0x134..0x137,
    0x144..0x147,
    0x1c2..0x1c4,
    0x1e8..0x1ea,
    0x1ff..0x200,
    0x285..0x288,
];

impl Vector {
    pub fn written(&self) -> Range<usize> {
        self.destination..self.destination + self.calculation.operation.result.registers()
    }

    /// A move, a choice, a comparison or logic.
    pub fn only_moves_or_tests(&self) -> bool {
        matches!(self.calculation.operation.opcode, 0..=CNDMASK_B32 | 0x113..=0x115 | MOV_B32 | MOV_B64)
    }

    /// It sets a register to a constant.
    pub fn is_constant(&self) -> bool {
        let is_move = matches!(self.calculation.operation.opcode, MOV_B32 | MOV_B64);
        is_move && matches!(self.calculation.sources[0].place, Place::Uniform(Uniform::Constant(_)))
    }

    pub fn flow(&self, wave: &Wave) -> Flow {
        let (operation, sources) = (self.calculation.operation, &self.calculation.sources);
        let mut flow = Flow::opaque(self.written(), wave.exec());
        flow.is_copy = matches!(operation.opcode, MOV_B32 | MOV_B64 | CNDMASK_B32);
        let is_arithmetic = operation.sources.iter().any(|kind| kind.is_float())
            || INTEGER_ARITHMETIC.iter().any(|opcodes| opcodes.contains(&operation.opcode));
        if !(flow.is_copy || is_arithmetic) || self.calculation.dpp.is_some() || self.part != Part::WHOLE {
            return flow;
        }
        let lanes = match sources[2].place {
            Place::Mask(mask) if operation.opcode == CNDMASK_B32 => [!wave.uniform(mask), wave.uniform(mask), 0],
            _ => [u64::MAX; 3],
        };
        for ((from, source), lanes) in flow.from.iter_mut().zip(sources).zip(lanes) {
            if let Place::Register(register) = source.place {
                *from = (register..register + source.kind.registers(), lanes);
            }
        }
        flow
    }
}
