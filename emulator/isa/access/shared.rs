//! The DS encoding: shared memory, and the shuffles and grid barrier that borrow its hardware.

use super::decode::data_register;
use super::{Access, Action, Address, Then, Transfer};
use crate::isa::control::Control;
use crate::isa::cross_lane::CrossLane;
use crate::isa::operation::Operation;
use crate::isa::place::Decoder;
use crate::isa::tables::ATOMIC;
use crate::isa::vector::Part;
use crate::isa::{Instruction, unknown};
use crate::stop::Result;
use crate::{field, flag};

/// Bits of an opcode.
const RETURNS_OLD: u32 = 0x20;
const WIDE: u32 = 0x40;

impl Decoder<'_> {
    pub fn ds(&mut self, word: u32) -> Result<Instruction> {
        let (opcode, offset, second) = (field(word, 17, 8), field(word, 0, 16), self.word()?);
        let address = field(second, 0, 8) as usize;
        let [from, other, to] = [8, 16, 24].map(|first| data_register(field(second, first, 8), flag(word, 25)));
        let size = if opcode & WIDE == 0 { 4 } else { 8 };

        let load = |to| Action::Load { to, is_signed: false, half: None };
        let store = |from| Action::Store { from, is_high_half: false };
        let into_half = |is_signed| Action::Load { to, is_signed, half: Some(Part::half(flag(opcode, 0))) };
        let one = |bytes, action| (Transfer { offset: offset.into(), bytes, action }, Then::Nothing);
        let two = |stride: usize, [first, second]: [Action; 2]| {
            let at = |index: u32, action| Transfer {
                offset: i64::from(index) * (stride * size) as i64,
                bytes: size,
                action,
            };
            (at(offset % 256, first), Then::Second(at(offset / 256, second)))
        };
        let (first, then) = match opcode {
            // The barrier counts arrivals by itself, so needs no setting up.
            0x14 | 0x99 => return Ok(Instruction::Control(Control::Nothing)),
            0x9d => {
                return Ok(Instruction::Control(Control::GridBarrier(data_register(address as u32, flag(word, 25)))));
            }
            _ if flag(word, 16) => return Err(unsupported!("the global data share")),
            0x3d => return Ok(Instruction::CrossLane(CrossLane::Swizzle { to, from: address, pattern: offset })),
            0x3e => return Ok(Instruction::CrossLane(CrossLane::Push { to, from, address, offset })),
            0x3f => return Ok(Instruction::CrossLane(CrossLane::Pull { to, from, address, offset })),
            0x0d | 0x4d => one(size, store(from)),
            0x1d => one(4, store(from)),
            0xb6 => one(4, load(to)),
            0x0e | 0x4e => two(1, [store(from), store(other)]),
            0x0f | 0x4f => two(64, [store(from), store(other)]),
            0x1e | 0x1f => one(1 << (opcode % 2), store(from)),
            0x54 | 0x55 => one(1 << (opcode % 2), Action::Store { from, is_high_half: true }),
            0xde => one(12, store(from)),
            0xdf => one(16, store(from)),
            0x36 | 0x76 => one(size, load(to)),
            0x37 | 0x77 => two(1, [load(to), load(to + size / 4)]),
            0x38 | 0x78 => two(64, [load(to), load(to + size / 4)]),
            0x39 | 0x3a => one(1, Action::Load { to, is_signed: flag(opcode, 0), half: None }),
            0x3b | 0x3c => one(2, Action::Load { to, is_signed: flag(opcode, 0), half: None }),
            0x56..=0x59 => one(1, into_half(opcode >= 0x58)),
            0x5a | 0x5b => one(2, into_half(false)),
            0xfe => one(12, load(to)),
            0xff => one(16, load(to)),
            _ => {
                let operation = atomic(opcode).ok_or_else(|| unknown("DS", opcode))?;
                let old_to = (opcode & RETURNS_OLD != 0).then_some(to);
                one(size, Action::Atomic { operation, data: [from, other], old_to, flushes_in_global: false })
            }
        };
        let address = if matches!(opcode, 0x1d | 0xb6) { Address::SharedRow } else { Address::Shared(address) };
        Ok(Instruction::Access(Access { address, first, then, is_coherent: false }))
    }
}

/// Most are also operations of global memory, under another opcode.
fn atomic(opcode: u32) -> Option<&'static Operation> {
    ATOMIC.get(match opcode & !RETURNS_OLD {
        0x15 => 0x4d,
        0x17 | 0x97 => 0x4e,
        0x18 | 0x98 => 0x52,
        0x52 => 0x50,
        0x53 => 0x51,
        0x5c => 0x4f,
        0x80.. => return None,
        plain => {
            let widened = |narrow: u32| narrow + (plain & WIDE) / 2;
            match plain & !WIDE {
                0x00 => widened(0x42),
                0x01 => widened(0x43),
                0x03 => widened(0x4b),
                0x04 => widened(0x4c),
                0x05 => widened(0x44),
                0x06 => widened(0x46),
                0x07 => widened(0x45),
                0x08 => widened(0x47),
                logic @ 0x09..=0x0b => widened(0x48 + logic - 0x09),
                0x0d => widened(0x40),
                _ => 0x80 + plain,
            }
        }
    })
}
