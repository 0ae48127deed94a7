//! The encodings that load and store.

use super::number::Type::{self, *};
use super::number::{Formula, Inputs, extract, ones};
use super::unknown;
use super::wave::Wave;
use crate::memory::Width;
use crate::stop::Result;
use crate::{field, flag};

const S_LOAD_DWORDX16: u32 = 4;
const S_DCACHE_INV: u32 = 32;
const S_DCACHE_WB_VOL: u32 = 35;
/// `buffer_wbl2`, `buffer_invl2`, `buffer_wbinvl1` and `buffer_wbinvl1_vol`.
const CACHE_MAINTENANCE: [u32; 4] = [40, 41, 62, 63];

const SEGMENT_FLAT: u32 = 0;
const SEGMENT_GLOBAL: u32 = 2;
const NO_SCALAR_BASE: u32 = 0x7f;

/// In the order of their opcodes. `a` is in memory, `b` is the data and `c` what a swap compares with.
const ATOMICS: [(bool, Formula); 13] = [
    (UNSIGNED, |i| i.b),
    (UNSIGNED, |i| if i.a == i.c { i.b } else { i.a }),
    (UNSIGNED, |i| i.a + i.b),
    (UNSIGNED, |i| i.a - i.b),
    (SIGNED, |i| i.a.min(i.b)),
    (UNSIGNED, |i| i.a.min(i.b)),
    (SIGNED, |i| i.a.max(i.b)),
    (UNSIGNED, |i| i.a.max(i.b)),
    (UNSIGNED, |i| i.a & i.b),
    (UNSIGNED, |i| i.a | i.b),
    (UNSIGNED, |i| i.a ^ i.b),
    (UNSIGNED, |i| if i.a >= i.b { 0 } else { i.a + 1 }),
    (UNSIGNED, |i| if i.a == 0 || i.a > i.b { i.b } else { i.a - 1 }),
];
const SIGNED: bool = true;
const UNSIGNED: bool = false;

#[derive(Clone, Copy)]
enum Access {
    LoadNarrow(Type),
    /// Into the half of a register that starts at `shift`, keeping the other half.
    LoadHalf {
        kind: Type,
        shift: u32,
    },
    LoadWords(usize),
    Store {
        bytes: usize,
        shift: u32,
    },
    Atomic(Width, (bool, Formula)),
}

impl Access {
    fn decode(opcode: u32) -> Result<Self> {
        let (index, shift) = (opcode as usize, 16 * (opcode & 1));
        Ok(match opcode {
            16..=19 => Self::LoadNarrow([U8, I8, U16, I16][index - 16]),
            20..=23 => Self::LoadWords(index - 19),
            24..=27 => Self::Store { bytes: (index - 22) / 2, shift },
            28..=31 => Self::Store { bytes: 4 * (index - 27), shift: 0 },
            32..=37 => Self::LoadHalf { kind: [U8, I8, U16][(index - 32) / 2], shift },
            64..=76 => Self::Atomic(Width::Word, ATOMICS[index - 64]),
            96..=108 => Self::Atomic(Width::Double, ATOMICS[index - 96]),
            _ => return Err(unknown("FLAT", opcode)),
        })
    }
}

impl Wave<'_> {
    pub(super) fn smem(&mut self, word: u32) -> Result<()> {
        let second = self.fetch()?;
        let count = match field(word, 18, 8) {
            opcode @ ..=S_LOAD_DWORDX16 => 1 << opcode,
            S_DCACHE_INV..=S_DCACHE_WB_VOL => return Ok(()),
            opcode => return Err(unknown("SMEM", opcode)),
        };
        let (has_constant, has_second_register) = (flag(word, 17), flag(word, 14));
        let mut address = self.scalar(2 * field(word, 0, 6), U64)?;
        if has_constant {
            address += extract(second.into(), 0, 21, true);
        }
        if has_second_register || !has_constant {
            address += self.scalar(field(second, if has_second_register { 25 } else { 0 }, 7), U32)?;
        }
        for index in 0..count {
            let value = self.load((address as u64 & !3).wrapping_add((4 * index).into()), 4)?;
            self.set_scalar(field(word, 6, 7) + index, U32, value)?;
        }
        Ok(())
    }

    pub(super) fn mubuf(&mut self, word: u32) -> Result<()> {
        self.fetch()?;
        let opcode = field(word, 18, 7);
        if CACHE_MAINTENANCE.contains(&opcode) { Ok(()) } else { Err(unknown("MUBUF", opcode)) }
    }

    pub(super) fn flat(&mut self, word: u32) -> Result<()> {
        let second = self.fetch()?;
        let access = Access::decode(field(word, 18, 7))?;
        let (pointer, data, base, destination) =
            (field(second, 0, 8), field(second, 8, 8), field(second, 16, 7), second >> 24);
        let (returns_old, to_shared_memory, uses_accumulators) = (flag(word, 16), flag(word, 13), flag(second, 23));
        if to_shared_memory || uses_accumulators {
            return Err(unsupported!("shared memory or an accumulation register"));
        }
        let signed_offset = extract(word.into(), 0, 13, true);
        let (offset, pointer_registers) = match (field(word, 14, 2), base) {
            (SEGMENT_FLAT, _) => (field(word, 0, 12).into(), 2),
            (SEGMENT_GLOBAL, NO_SCALAR_BASE) => (signed_offset, 2),
            (SEGMENT_GLOBAL, _) => (self.scalar(base, U64)? + signed_offset, 1),
            _ => return Err(unsupported!("scratch memory")),
        };

        for lane in self.active_lanes() {
            let address = (self.vector(pointer, pointer_registers, lane) + offset) as u64;
            let load_as = |kind: Type| self.load(address, kind.bits() as usize / 8).map(|value| kind.wrap(value));
            let (registers, value) = match access {
                Access::LoadNarrow(kind) => (1, load_as(kind)?),
                Access::LoadWords(count) => (count, self.load(address, 4 * count)?),
                Access::LoadHalf { kind, shift } => {
                    (1, U16.wrap(load_as(kind)?) << shift | self.vector(destination, 1, lane) & !(ones(16) << shift))
                }
                Access::Store { bytes, shift } => {
                    let value = self.vector(data, bytes.div_ceil(4), lane) >> shift;
                    self.memory.write(address, &value.to_le_bytes()[..bytes])?;
                    continue;
                }
                Access::Atomic(width, (signed, formula)) => {
                    let count = width as usize / 4;
                    let typed = |value| extract(value, 0, 8 * width as i128, signed);
                    let [b, c] = [data, data + count as u32].map(|first| typed(self.vector(first, count, lane)));
                    let change = |old: u64| formula(Inputs { a: typed(old.into()), b, c, ..Inputs::default() }) as u64;
                    (if returns_old { count } else { 0 }, self.memory.update(address, width, change)?.into())
                }
            };
            self.set_vector(destination, registers, lane, value);
        }
        Ok(())
    }

    fn load(&self, address: u64, length: usize) -> Result<i128> {
        let mut bytes = [0; 16];
        self.memory.read(address, &mut bytes[..length])?;
        Ok(i128::from_le_bytes(bytes))
    }
}
