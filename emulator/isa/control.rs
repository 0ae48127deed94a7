//! Instructions that steer a wave: branches, calls, barriers, traps and the hardware's own registers.

use core::sync::atomic::{self, Ordering};

use super::operation::Kind;
use super::place::{Decoder, LITERAL, Uniform};
use super::wave::{M0, Mode, Wave};
use super::{Instruction, Pause, unknown};
use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::stop::Result;
use crate::{field, interrupt, sys};

const MESSAGE_INTERRUPT: u32 = 1;
const TRAP_ABORT: u32 = 2;
const TRAP_DEBUG: u32 = 3;

const REGISTER_MODE: u32 = 1;
const REGISTER_HARDWARE_ID: u32 = 4;
const REGISTER_APERTURES: u32 = 15;
const REGISTER_CHIPLET_ID: u32 = 20;

/// Where M0 holds the index, and the operands that it applies to.
const INDEX: Bits = Bits { first: 0, width: 8 };
const INDEXED_OPERANDS: Bits = Bits { first: 12, width: 4 };

pub enum Control {
    Nothing,
    /// Earlier accesses complete before later ones start.
    Wait,
    /// What a GPU does by flushing its caches.
    Fence,
    Branch {
        test: Uniform,
        taken_if: bool,
        target: u64,
    },
    Jump {
        target: Uniform,
        link: Option<usize>,
    },
    Pause(Pause),
    /// A barrier for one wave of each workgroup. The register holds how many others take part.
    GridBarrier(usize),
    Trap(u32),
    Interrupt,
    SetPair(usize, u64),
    Clock(usize),
    GetRegister {
        id: u32,
        bits: Bits,
        destination: usize,
    },
    SetMode(Bits, Uniform),
    StartIndexing {
        index: Uniform,
        operands: u32,
    },
    ChangeIndexing(Bits, Uniform),
    StopIndexing,
}

#[derive(Clone, Copy)]
pub struct Bits {
    first: u32,
    width: u32,
}

impl Bits {
    fn mask(self) -> u32 {
        u32::MAX >> (32 - self.width) << self.first
    }

    fn replace(self, old: u32, value: u64) -> u32 {
        old & !self.mask() | (value as u32) << self.first & self.mask()
    }
}

impl Decoder<'_> {
    pub fn sopp(&mut self, word: u32) -> Result<Instruction> {
        let branch = |test, taken_if| Control::Branch { test, taken_if, target: self.target(word) };
        Ok(Instruction::Control(match (field(word, 16, 7), field(word, 0, 16)) {
            // No-ops, wake-ups, priorities, the instruction cache, tracing, and a breakpoint with no debugger.
            (0x00 | 0x03 | 0x0f | 0x13..=0x16, _) | (0x12, TRAP_DEBUG) => Control::Nothing,
            (0x01, _) => Control::Pause(Pause::Ended),
            (0x02, _) => branch(Uniform::Constant(1), true),
            (0x04, _) => branch(Uniform::Scc, false),
            (0x05, _) => branch(Uniform::Scc, true),
            (0x06, _) => branch(Uniform::VccIsZero, true),
            (0x07, _) => branch(Uniform::VccIsZero, false),
            (0x08, _) => branch(Uniform::ExecIsZero, true),
            (0x09, _) => branch(Uniform::ExecIsZero, false),
            (0x0a, _) => Control::Pause(Pause::Barrier),
            (0x0c, _) => Control::Wait,
            (0x0e, _) => Control::Pause(Pause::Sleep),
            (0x10, MESSAGE_INTERRUPT) => Control::Interrupt,
            (0x12, id) => Control::Trap(id),
            (0x1c, _) => Control::StopIndexing,
            (0x1d, operands) => Control::ChangeIndexing(INDEXED_OPERANDS, Uniform::Constant(operands.into())),
            (opcode, _) => return Err(unknown("SOPP", opcode)),
        }))
    }

    pub fn control_in_sop1(&mut self, opcode: u32, source: u32, destination: usize) -> Result<Instruction> {
        Ok(Instruction::Control(match opcode {
            0x1c => Control::SetPair(destination, self.pc),
            0x1d => Control::Jump { target: self.uniform(source, Kind::Int64)?, link: None },
            0x1e => Control::Jump { target: self.uniform(source, Kind::Int64)?, link: Some(destination) },
            _ => Control::ChangeIndexing(INDEX, self.uniform(source, Kind::Int32)?),
        }))
    }

    pub fn control_in_sopk(&mut self, opcode: u32, word: u32, register: usize) -> Result<Instruction> {
        let bits = Bits { first: field(word, 6, 5), width: field(word, 11, 5) + 1 };
        Ok(Instruction::Control(match (opcode, field(word, 0, 6)) {
            (0x11, id) => Control::GetRegister { id, bits, destination: register },
            (0x12, REGISTER_MODE) => Control::SetMode(bits, Uniform::Register(register)),
            (0x14, REGISTER_MODE) => Control::SetMode(bits, self.uniform(LITERAL, Kind::Int32)?),
            (0x15, _) => Control::Jump { target: Uniform::Constant(self.target(word)), link: Some(register) },
            _ => return Err(unknown("SOPK", opcode)),
        }))
    }

    pub fn start_indexing(&mut self, word: u32) -> Result<Instruction> {
        let index = self.uniform(field(word, 0, 8), Kind::Int32)?;
        Ok(Instruction::Control(Control::StartIndexing { index, operands: field(word, 8, 4) }))
    }

    fn target(&self, word: u32) -> u64 {
        self.pc.wrapping_add_signed(4 * i64::from(word as i16))
    }
}

impl Control {
    /// Whether the next instruction may be another than the one that follows.
    pub fn ends_block(&self) -> bool {
        matches!(self, Self::Branch { .. } | Self::Jump { .. } | Self::Pause(_) | Self::GridBarrier(_) | Self::Trap(_))
            || matches!(self, Self::GetRegister { id: REGISTER_HARDWARE_ID, .. })
    }

    #[inline(always)]
    pub fn run(&self, wave: &mut Wave) -> Result<Option<Pause>> {
        match *self {
            Self::Nothing => {}
            Self::Wait => atomic::fence(Ordering::AcqRel),
            Self::Fence => atomic::fence(Ordering::SeqCst),
            Self::Branch { test, taken_if, target } => {
                if (wave.uniform(test) != 0) == taken_if {
                    wave.pc = target;
                }
            }
            Self::Jump { target, link } => {
                let target = wave.uniform(target);
                if let Some(link) = link {
                    wave.set_pair(link, wave.pc);
                }
                wave.pc = target;
            }
            Self::Pause(pause) => return Ok(Some(pause)),
            Self::GridBarrier(register) => {
                return Ok(Some(Pause::GridBarrier { others: wave.vectors[register][wave.first_lane()] }));
            }
            Self::Trap(id) => {
                wave.culprit = Some(wave.first_lane());
                let cause = if id == TRAP_ABORT { ", as a failed assert or abort() does" } else { "" };
                return Err(fault!("the code raised trap {id}{cause}"));
            }
            Self::Interrupt => interrupt::raise(),
            Self::SetPair(register, value) => wave.set_pair(register, value),
            Self::Clock(register) => wave.set_pair(register, sys::nanoseconds()),
            Self::GetRegister { id: REGISTER_HARDWARE_ID, .. } if wave.hardware_id.is_none() => {
                wave.pc -= 4;
                return Ok(Some(Pause::Unseated));
            }
            Self::GetRegister { id, bits, destination } => {
                wave.scalars[destination] = (hardware_register(wave, id)? & bits.mask()) >> bits.first;
            }
            Self::SetMode(bits, value) => wave.mode = Mode::new(bits.replace(wave.mode.bits(), wave.uniform(value)))?,
            Self::StartIndexing { index, operands } => {
                let with_index = INDEX.replace(wave.scalars[M0], wave.uniform(index));
                (wave.scalars[M0], wave.is_indexing) = (INDEXED_OPERANDS.replace(with_index, operands.into()), true);
            }
            Self::ChangeIndexing(bits, value) => wave.scalars[M0] = bits.replace(wave.scalars[M0], wave.uniform(value)),
            Self::StopIndexing => wave.is_indexing = false,
        }
        Ok(None)
    }
}

fn hardware_register(wave: &Wave, id: u32) -> Result<u32> {
    match id {
        REGISTER_MODE => Ok(wave.mode.bits()),
        REGISTER_HARDWARE_ID => Ok(wave.hardware_id.unwrap_or(0)),
        REGISTER_CHIPLET_ID => Ok(0),
        REGISTER_APERTURES => Ok((SHARED_APERTURE >> 32 | PRIVATE_APERTURE >> 48) as u32),
        _ => Err(unsupported!("hardware register {id}")),
    }
}
