//! Decodes and runs the machine code of gfx90a and gfx942.
//!
//! Code is decoded once, a straight block at a time. `tables/` says what each operation computes, and the other
//! modules find its operands.

#[macro_use]
mod operation;

mod access;
mod code;
mod control;
mod cross_lane;
mod float;
mod fp8;
mod masking;
mod matrix;
mod observer;
mod place;
mod scalar;
mod tables;
#[cfg(test)]
pub mod tests;
mod vector;
mod waiting;
mod wave;

use alloc::boxed::Box;

pub use self::access::BUFFER_PER_LANE_BIT;
pub use self::masking::is_masked_first;
pub use self::observer::{Flow, GATHERED, Manner, Observer, Touch};
pub use self::waiting::is_waiting_for_a_flag;
pub use self::wave::{EXEC, Mode, Wave};

use self::access::{Access, Places, ScalarAccess};
use self::code::Code;
use self::control::Control;
use self::cross_lane::CrossLane;
use self::matrix::{Factors, Matrix};
use self::scalar::Scalar;
use self::vector::{Packed, Staging, Vector};
use crate::memory::{Local, Memory, Reach};
use crate::protocol::{Gpu, Stop};
use crate::stop::Result;
use crate::sys::Cpu;

/// A tag of its own is quicker to switch on than one that is packed into the fields.
#[repr(u8)]
enum Instruction {
    Scalar(Scalar),
    ScalarAccess(ScalarAccess),
    Control(Control),
    Vector(Vector),
    Packed(Box<Packed>),
    Matrix(Matrix),
    CrossLane(CrossLane),
    Access(Access),
    /// What could not be decoded is an error only once it is reached.
    Undecoded(Stop),
}

/// Why a wave gave up its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    Ended,
    Barrier,
    GridBarrier {
        others: u32,
    },
    Sleep,
    /// It asks which compute unit it is on, and has none yet.
    Unseated,
    OutOfTime,
}

/// What a wave reaches besides its own registers.
pub struct Surroundings<'a> {
    pub shared: &'a Local,
    pub observer: Option<&'a mut dyn Observer>,
}

/// What one thread of the host needs to run the waves of one launch.
pub struct Interpreter {
    code: Code,
    reach: Reach,
    staging: Staging,
    factors: Factors,
    places: Places,
    stopped_at: Option<u64>,
}

impl Interpreter {
    pub fn new(gpu: Gpu, memory: &'static Memory) -> Self {
        Self {
            code: Code::new(gpu),
            reach: Reach::new(memory),
            staging: Staging::new(),
            factors: Factors::new(),
            places: Places::new(),
            stopped_at: None,
        }
    }

    /// The address of the instruction that gave an error.
    pub fn stopped_at(&self) -> Option<u64> {
        self.stopped_at
    }

    /// Runs until the wave pauses, or has used up `budget` instructions.
    pub fn run(&mut self, wave: &mut Wave, around: &mut Surroundings, budget: &mut u64) -> Result<Pause> {
        self.reach.forget_what_changed();
        let mut pause = None;
        Cpu::with_vectors(
            &(),
            wave,
            #[inline(always)]
            |_, (), wave| pause = Some(self.run_blocks(wave, around, budget)),
        );
        pause.unwrap_or_else(|| self.run_blocks(wave, around, budget))
    }

    #[inline(always)]
    fn run_blocks(&mut self, wave: &mut Wave, around: &mut Surroundings, budget: &mut u64) -> Result<Pause> {
        while *budget > 0 {
            let block = self.code.block_at(wave.pc, &mut self.reach);
            *budget = budget.saturating_sub(block.instructions.len() as u64);
            wave.pc = block.end;
            for (pc, instruction) in &block.instructions {
                if let Some(observer) = &mut around.observer {
                    instruction.tell(wave, *observer);
                }
                let stopped = |_: &Stop| self.stopped_at = Some(*pc);
                match instruction {
                    Instruction::Scalar(scalar) => scalar.run(wave),
                    Instruction::ScalarAccess(access) => {
                        access.run(*pc, wave, around, &mut self.reach).inspect_err(stopped)?;
                    }
                    Instruction::Vector(vector) => vector.run(wave, &mut self.staging),
                    Instruction::Packed(packed) => packed.run(wave, &mut self.staging),
                    Instruction::Matrix(matrix) => matrix.run(wave, &mut self.factors),
                    Instruction::CrossLane(cross_lane) => cross_lane.run(wave),
                    Instruction::Access(access) => {
                        access.run(*pc, wave, around, &mut self.reach, &mut self.places).inspect_err(stopped)?
                    }
                    Instruction::Undecoded(stop) => return Err(stop.clone()),
                    Instruction::Control(control) => {
                        if let Some(pause) = control.run(wave).inspect_err(stopped)? {
                            return Ok(pause);
                        }
                    }
                }
            }
        }
        Ok(Pause::OutOfTime)
    }
}

fn unknown(encoding: &str, opcode: u32) -> Stop {
    unsupported!("{encoding} opcode {opcode:#x}")
}
