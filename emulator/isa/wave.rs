//! The registers of one wave, and the operand codes that name them.

use alloc::vec;
use alloc::vec::Vec;

use super::number::Type;
use crate::memory::{Memory, double};
use crate::stop::Result;

pub const LANES: usize = 64;

pub const VCC: u32 = 106;
pub const EXEC: u32 = 126;
const EXEC_HIGH: u32 = 127;
const ZERO: u32 = 128;
const SIXTY_FOUR: u32 = 192;
const MINUS_ONE: u32 = 193;
const MINUS_SIXTEEN: u32 = 208;
const FIRST_FLOAT: u32 = 240;
const LAST_FLOAT: u32 = 248;
const VCC_IS_ZERO: u32 = 251;
const EXEC_IS_ZERO: u32 = 252;
const SCC: u32 = 253;
const LITERAL: u32 = 255;
pub const FIRST_VECTOR: u32 = 256;

/// Compilers also use these for integers that happen to have the same bits. The last is 1/2π.
const FLOATS: [f64; 9] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, f64::from_bits(0x3fc4_5f30_6dc9_c882)];

pub struct Wave<'a> {
    pub memory: &'a Memory,
    pub pc: u64,
    pub scc: bool,
    /// Indexed by operand code, so VCC and EXEC are among them.
    pub scalars: [u32; 128],
    pub vectors: Vec<[u32; LANES]>,
    /// The constant that follows the current instruction, once fetched.
    pub(super) literal: Option<u32>,
}

/// A decoded source operand.
#[derive(Clone, Copy)]
pub enum Source {
    Uniform(i128),
    PerLane(u32, Type),
}

impl<'a> Wave<'a> {
    pub fn new(memory: &'a Memory, pc: u64) -> Self {
        Self { memory, pc, scc: false, scalars: [0; 128], vectors: vec![[0; LANES]; 256], literal: None }
    }

    pub(super) fn fetch(&mut self) -> Result<u32> {
        let [word] = self.memory.words(self.pc)?;
        self.pc += 4;
        Ok(word)
    }

    pub(super) fn mask(&self, register: u32) -> u64 {
        double(&self.scalars, register as usize)
    }

    pub fn set_mask(&mut self, register: u32, mask: u64) -> Result<()> {
        self.set_scalar(register, Type::U64, mask.into())
    }

    pub(super) fn active_lanes(&self) -> impl Iterator<Item = usize> + use<> {
        let exec = self.mask(EXEC);
        (0..LANES).filter(move |lane| exec >> lane & 1 == 1)
    }

    pub(super) fn scalar(&mut self, code: u32, kind: Type) -> Result<i128> {
        let value = match (code, kind.bits()) {
            (..EXEC_HIGH, 64) => self.mask(code).into(),
            (..ZERO, ..64) => self.scalars[code as usize].into(),
            (ZERO..=SIXTY_FOUR, _) => (code - ZERO).into(),
            (MINUS_ONE..=MINUS_SIXTEEN, _) => -i128::from(code - SIXTY_FOUR),
            (FIRST_FLOAT..=LAST_FLOAT, 64) => FLOATS[(code - FIRST_FLOAT) as usize].to_bits().into(),
            (FIRST_FLOAT..=LAST_FLOAT, 24 | 32) => (FLOATS[(code - FIRST_FLOAT) as usize] as f32).to_bits().into(),
            (VCC_IS_ZERO, _) => (self.mask(VCC) == 0).into(),
            (EXEC_IS_ZERO, _) => (self.mask(EXEC) == 0).into(),
            (SCC, _) => self.scc.into(),
            (LITERAL, _) => {
                let word = self.literal.map_or_else(|| self.fetch(), Ok)?;
                self.literal = Some(word);
                if kind.is_signed() { (word as i32).into() } else { word.into() }
            }
            _ => return Err(unsupported!("operand {code}")),
        };
        Ok(kind.wrap(value))
    }

    pub(super) fn set_scalar(&mut self, register: u32, kind: Type, value: i128) -> Result<()> {
        let registers = self.scalars.get_mut(register as usize..register as usize + kind.registers());
        for (index, word) in registers.ok_or_else(|| unsupported!("destination {register}"))?.iter_mut().enumerate() {
            *word = (value >> (32 * index)) as u32;
        }
        Ok(())
    }

    pub(super) fn source(&mut self, code: u32, kind: Type) -> Result<Source> {
        match code.checked_sub(FIRST_VECTOR) {
            Some(register) => Ok(Source::PerLane(register, kind)),
            None => self.scalar(code, kind).map(Source::Uniform),
        }
    }

    pub(super) fn value(&self, source: Source, lane: usize) -> i128 {
        match source {
            Source::Uniform(value) => value,
            Source::PerLane(register, kind) => kind.wrap(self.vector(register, kind.registers(), lane)),
        }
    }

    /// Up to four registers as one number. As on the hardware, those past the last read as `v0`.
    pub(super) fn vector(&self, first: u32, count: usize, lane: usize) -> i128 {
        let word = |index| self.vectors.get(first as usize + index).unwrap_or(&self.vectors[0])[lane];
        (0..count).fold(0, |value, index| value | i128::from(word(index)) << (32 * index))
    }

    pub(super) fn set_vector(&mut self, first: u32, count: usize, lane: usize, value: i128) {
        for (index, register) in self.vectors[first as usize..].iter_mut().take(count).enumerate() {
            register[lane] = (value >> (32 * index)) as u32;
        }
    }
}
