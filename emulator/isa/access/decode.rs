//! The encodings that reach global and private memory: FLAT and MUBUF.

use super::{Access, Action, Address, Buffer, Then, Transfer};
use crate::isa::control::Control;
use crate::isa::operation::Kind;
use crate::isa::place::Decoder;
use crate::isa::tables::ATOMIC;
use crate::isa::vector::Part;
use crate::isa::wave::{ACCUMULATORS, SPARE_VECTOR};
use crate::isa::{Instruction, unknown};
use crate::protocol::Gpu;
use crate::stop::Result;
use crate::{field, flag};

const NO_SCALAR: usize = 0x7f;
const SEGMENT_FLAT: u32 = 0;
const SEGMENT_PRIVATE: u32 = 1;

/// What an instruction says of its data.
#[derive(Clone, Copy)]
struct Data {
    from: usize,
    to: usize,
    returns_old: bool,
    /// A load goes to shared memory, and not to `to`.
    into_shared: bool,
    is_coherent: bool,
}

impl Decoder<'_> {
    pub fn flat(&mut self, word: u32) -> Result<Instruction> {
        let second = self.word()?;
        let (segment, vector, scalar) =
            (field(word, 14, 2), field(second, 0, 8) as usize, field(second, 16, 7) as usize);
        let scalar = (scalar != NO_SCALAR).then_some(scalar);
        let address = match (segment, scalar) {
            (SEGMENT_PRIVATE, _) if self.gpu == Gpu::Gfx942 => {
                Address::Private { scalar, vector: flag(word, 13).then_some(vector) }
            }
            (SEGMENT_PRIVATE, _) => Address::Private { scalar, vector: scalar.is_none().then_some(vector) },
            (SEGMENT_FLAT, _) | (_, None) => Address::Whole(vector),
            (_, Some(base)) => Address::Relative { base, offset: vector },
        };
        let offset = if segment == SEGMENT_FLAT { field(word, 0, 12).into() } else { signed(word, 13) };
        let register = |first| data_register(field(second, first, 8), flag(second, 23));
        // gfx90a has a bit for loading into shared memory, and gfx942 has opcodes.
        let (opcode, into_shared) = match (self.gpu, field(word, 18, 7)) {
            (Gpu::Gfx942, opcode @ 0x26..=0x2a) => (opcode - 0x16, true),
            (gpu, opcode) => (opcode, gpu == Gpu::Gfx90a && flag(word, 13)),
        };
        let data = Data {
            from: register(8),
            to: register(24),
            returns_old: flag(word, 16),
            into_shared,
            is_coherent: flag(word, 16) || flag(word, 25),
        };
        self.access("FLAT", opcode, address, offset, data)
    }

    pub fn mubuf(&mut self, word: u32) -> Result<Instruction> {
        let (opcode, second) = (field(word, 18, 7), self.word()?);
        match opcode {
            0x28 | 0x29 | 0x3e | 0x3f => return Ok(Instruction::Control(Control::Fence)),
            0x00..0x10 | 0x26 | 0x27 => return Err(unsupported!("a texture instruction")),
            _ => {}
        }
        let (first, has_offset, has_index) = (field(second, 0, 8) as usize, flag(word, 12), flag(word, 13));
        let address = Address::Buffer(Buffer {
            descriptor: 4 * field(second, 16, 5) as usize,
            scalar: self.uniform(field(second, 24, 8), Kind::Int32)?,
            index: has_index.then_some(first),
            vector: has_offset.then_some(first + usize::from(has_index)),
        });
        let register = data_register(field(second, 8, 8), flag(second, 23));
        let data = Data {
            from: register,
            to: register,
            returns_old: flag(word, 14),
            into_shared: flag(word, 16),
            is_coherent: flag(word, 14) || flag(word, 15),
        };
        self.access("MUBUF", opcode, address, field(word, 0, 12).into(), data)
    }

    /// FLAT and MUBUF number their operations alike.
    fn access(&self, encoding: &str, opcode: u32, address: Address, offset: i64, data: Data) -> Result<Instruction> {
        let Data { from, to, returns_old, into_shared, is_coherent } = data;
        if into_shared && !(0x10..=0x14).contains(&opcode) {
            return Err(unsupported!("{encoding} opcode {opcode:#x} with shared memory for its data"));
        }
        let (to, then) = if into_shared { (SPARE_VECTOR, Then::IntoShared) } else { (to, Then::Nothing) };
        let (is_odd, words) = (flag(opcode, 0), opcode as usize % 4 + 1);
        let into_half = |is_signed| Action::Load { to, is_signed, half: Some(Part::half(is_odd)) };
        let (bytes, action) = match opcode {
            0x10..=0x13 => (1 << field(opcode, 1, 1), Action::Load { to, is_signed: is_odd, half: None }),
            0x14..=0x17 => (4 * words, Action::Load { to, is_signed: false, half: None }),
            0x18..=0x1b => (1 << field(opcode, 1, 1), Action::Store { from, is_high_half: is_odd }),
            0x1c..=0x1f => (4 * words, Action::Store { from, is_high_half: false }),
            0x20..=0x23 => (1, into_half(flag(opcode, 1))),
            0x24 | 0x25 => (2, into_half(false)),
            _ => {
                let operation = ATOMIC.get(opcode).ok_or_else(|| unknown(encoding, opcode))?;
                let (words, old_to) = (operation.result.registers(), returns_old.then_some(to));
                let flushes_in_global = self.gpu == Gpu::Gfx90a;
                (4 * words, Action::Atomic { operation, data: [from, from + words], old_to, flushes_in_global })
            }
        };
        Ok(Instruction::Access(Access { address, first: Transfer { offset, bytes, action }, then, is_coherent }))
    }
}

pub fn data_register(number: u32, is_accumulator: bool) -> usize {
    number as usize + if is_accumulator { ACCUMULATORS } else { 0 }
}

/// The lowest `width` bits, with their sign.
pub fn signed(word: u32, width: u32) -> i64 {
    ((word << (32 - width)) as i32 >> (32 - width)).into()
}
