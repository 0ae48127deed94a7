//! Decodes and runs gfx90a machine code, one wave at a time.

mod access;
mod number;
mod scalar;
mod scalar_table;
#[cfg(test)]
pub mod tests;
mod vector;
mod vector_table;
mod wave;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

pub use wave::{EXEC, LANES, Wave};

use crate::field;
use crate::protocol::Stop;
use crate::stop::Result;

/// Counted, not timed, so that a busy machine cannot change the verdict.
const INSTRUCTION_LIMIT: u32 = 500_000;
const S_ENDPGM: u32 = 0xbf81_0000;

impl Wave<'_> {
    pub fn run(&mut self) -> Result<()> {
        for _ in 0..INSTRUCTION_LIMIT {
            let address = self.pc;
            let word = self.fetch()?;
            if word == S_ENDPGM {
                return Ok(());
            }
            self.execute(word).map_err(|stop| match stop {
                Stop::Unsupported(what) => unsupported!("{what} in the code {}", self.spell(address)),
                fault => fault,
            })?;
        }
        Err(fault!("a wave was still running after {INSTRUCTION_LIMIT} instructions"))
    }

    /// The top nine bits tell the encodings apart.
    fn execute(&mut self, word: u32) -> Result<()> {
        self.literal = None;
        match field(word, 23, 9) {
            0x000..=0x0f7 => self.vop2(word),
            0x0f8..=0x0fb => self.vopc(word),
            0x0fc..=0x0ff => self.vop1(word),
            0x100..=0x15f => self.sop2(word),
            0x160..=0x17c => self.sopk(word),
            0x17d => self.sop1(word),
            0x17e => self.sopc(word),
            0x17f => self.sopp(word),
            0x180..=0x187 => self.smem(word),
            0x1a0..=0x1a7 => self.vop3(word),
            0x1b0..=0x1b7 => Err(unsupported!("shared memory")),
            0x1b8..=0x1bf => self.flat(word),
            0x1c0..=0x1c7 => self.mubuf(word),
            _ => Err(unsupported!("an unknown encoding")),
        }
    }

    /// The bytes at `address`, as `llvm-mc -disassemble` takes them.
    fn spell(&self, address: u64) -> String {
        let mut bytes = [0; 8];
        let length = if self.memory.read(address, &mut bytes).is_ok() { 8 } else { 4 };
        bytes[..length].iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(",")
    }
}

fn unknown(encoding: &str, opcode: u32) -> Stop {
    unsupported!("{encoding} opcode {opcode}")
}
