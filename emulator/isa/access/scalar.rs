//! The SMEM encoding: loads, stores and atomics that a wave makes once, with scalar registers.

use core::ops::Range;

use super::buffer::{base_of, stride_of};
use super::decode::signed;
use super::tell::manner_of;
use crate::isa::control::Control;
use crate::isa::operation::Operation;
use crate::isa::place::Decoder;
use crate::isa::tables::ATOMIC;
use crate::isa::wave::Wave;
use crate::isa::{Instruction, Manner, Surroundings, Touch, unknown};
use crate::memory::{Reach, Width};
use crate::stop::Result;
use crate::{field, flag};

/// The numbers are registers, but for `words` and `offset`.
pub struct ScalarAccess {
    action: Action,
    data: usize,
    words: usize,
    base: usize,
    /// `base` is a buffer's descriptor, and no plain address.
    is_buffer: bool,
    is_coherent: bool,
    offset: i64,
    offset_register: Option<usize>,
}

#[derive(Clone, Copy)]
enum Action {
    Load,
    Store,
    Atomic { operation: &'static Operation, returns_old: bool },
}

impl Decoder<'_> {
    pub fn smem(&mut self, word: u32) -> Result<Instruction> {
        let (opcode, data, second) = (field(word, 18, 8), field(word, 6, 7) as usize, self.word()?);
        let (action, words, is_buffer) = match opcode {
            0x00..=0x04 | 0x08..=0x0c => (Action::Load, 1 << (opcode % 8), flag(opcode, 3)),
            0x10..=0x12 | 0x18..=0x1a => (Action::Store, 1 << (opcode % 8), flag(opcode, 3)),
            0x20..=0x23 => return Ok(Instruction::Control(Control::Fence)),
            0x24 | 0x25 => return Ok(Instruction::Control(Control::Clock(data))),
            // Hints for the caches.
            0x26..=0x29 => return Ok(Instruction::Control(Control::Nothing)),
            0x40..=0x4c | 0x60..=0x6c | 0x80..=0x8c | 0xa0..=0xac => {
                let operation = ATOMIC.get(0x40 + opcode % 0x40).ok_or_else(|| unknown("SMEM", opcode))?;
                (Action::Atomic { operation, returns_old: flag(word, 16) }, operation.result.registers(), opcode < 0x80)
            }
            _ => return Err(unknown("SMEM", opcode)),
        };
        let (has_constant, has_register) = (flag(word, 17), flag(word, 14));
        Ok(Instruction::ScalarAccess(ScalarAccess {
            action,
            data,
            words,
            base: 2 * field(word, 0, 6) as usize,
            is_buffer,
            is_coherent: flag(word, 16),
            offset: if has_constant { signed(second, 21) & !3 } else { 0 },
            offset_register: match (has_register, has_constant) {
                (true, _) => Some(field(second, 25, 7) as usize),
                (false, true) => None,
                (false, false) => Some(field(second, 0, 7) as usize),
            },
        }))
    }
}

impl ScalarAccess {
    pub fn data_registers(&self) -> Range<usize> {
        self.data..self.data + self.words
    }

    #[inline(always)]
    pub fn run(&self, pc: u64, wave: &mut Wave, around: &mut Surroundings, reach: &mut Reach) -> Result<()> {
        // Each part of the address loses its two lowest bits before they are added.
        let offset = self.offset + self.offset_register.map_or(0, |register| i64::from(wave.scalars[register] & !3));
        let result = if matches!(self.action, Action::Load) && !self.is_buffer && around.observer.is_none() {
            let address = (wave.pair(self.base) & !3).wrapping_add_signed(offset);
            reach.read_words(address, &mut wave.scalars[self.data..][..self.words])
        } else {
            self.run_rare(pc, offset, wave, around, reach)
        };
        result.inspect_err(|_| wave.culprit = Some(wave.first_lane()))
    }

    #[inline(never)]
    fn run_rare(
        &self,
        pc: u64,
        offset: i64,
        wave: &mut Wave,
        around: &mut Surroundings,
        reach: &mut Reach,
    ) -> Result<()> {
        let (mut base, mut words) = (wave.pair(self.base), self.words);
        if self.is_buffer {
            let size = u64::from(wave.scalars[self.base + 2]) * u64::from(stride_of(wave, self.base).max(1));
            (base, words) = (base_of(wave, self.base), words.min((size.saturating_sub(offset as u64) / 4) as usize));
        }
        let address = (base & !3).wrapping_add_signed(offset);
        match self.action {
            Action::Load => {
                let (within, beyond) = wave.scalars[self.data..][..self.words].split_at_mut(words);
                beyond.fill(0);
                if words > 0 {
                    reach.read_words(address, within)?;
                }
            }
            Action::Store => {
                for (word, &value) in (0..).zip(&wave.scalars[self.data..][..words]) {
                    reach.update(address.wrapping_add(4 * word), Width::Word, &|_| value.into())?;
                }
            }
            Action::Atomic { operation, returns_old } => {
                let (a, b) = (wave.pair(self.data), wave.pair(self.data + self.words));
                let width = if self.words == 2 { Width::Double } else { Width::Word };
                let change = |old| (operation.one_lane)([old, a, b, 0]).0;
                let old = if words == self.words { reach.update(address, width, &change)? } else { 0 };
                if returns_old {
                    wave.scalars[self.data..][..self.words]
                        .copy_from_slice(&[old as u32, (old >> 32) as u32][..self.words]);
                }
            }
        }
        if let (Some(observer), 1..) = (&mut around.observer, words) {
            let manner = match self.action {
                Action::Load => Manner::ScalarLoad,
                Action::Store => Manner::Replace { returns_old: false },
                Action::Atomic { operation, returns_old } => manner_of(operation, returns_old, true),
            };
            let (addresses, bytes, is_coherent) = (&[address], 4 * words, self.is_coherent);
            observer.touches(&Touch {
                pc,
                manner,
                is_coherent,
                is_buffered: false,
                lanes: 1,
                active: 1,
                addresses,
                bytes,
                is_a_row: false,
                data: 0..0,
            });
        }
        Ok(())
    }
}
