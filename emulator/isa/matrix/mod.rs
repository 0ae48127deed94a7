//! Runs the matrix instructions (MFMA): unpacks A and B, puts C in the place of D, and adds the products to it.
//!
//! They work on all 64 lanes, whatever EXEC says.

mod factors;
mod product;
#[cfg(test)]
mod tests;

use alloc::boxed::Box;
use core::ops::Range;

pub use self::factors::Factors;
use self::factors::{Flushing, Routes};
use self::product::Sum;
use super::operation::Kind;
use super::place::{Decoder, FIRST_VECTOR, Uniform};
use super::tables::matrix::{Format, SHAPES, Shape};
use super::wave::{ACCUMULATORS, LANES, LAST_VECTOR, Wave};
use super::{Instruction, unknown};
use crate::protocol::Gpu;
use crate::stop::Result;
use crate::sys::Cpu;
use crate::{field, flag};

/// The numbers are registers.
pub struct Matrix {
    shape: &'static Shape,
    factors: [usize; 2],
    addend: Addend,
    destination: usize,
    routes: Option<Box<Routes>>,
    /// For `f64`: which of A, B and C are negated.
    negated: u32,
    /// gfx90a takes denormal 16-bit factors for zero, and gives no denormal sum of them.
    flushes: bool,
}

#[derive(Clone, Copy)]
enum Addend {
    Registers(usize),
    Uniform(Uniform),
}

impl Shape {
    /// How many values of A, or of B, a lane holds.
    fn elements(&self) -> usize {
        self.side * self.depth * self.blocks / LANES
    }

    /// Those of C, or of D.
    fn registers(&self) -> usize {
        self.side * self.side * self.blocks / LANES * if self.formats[0] == Format::F64 { 2 } else { 1 }
    }
}

impl Decoder<'_> {
    pub fn matrix(&mut self, word: u32, second: u32) -> Result<Instruction> {
        let opcode = field(word, 16, 7);
        let shape = match SHAPES.iter().find(|shape| shape.opcode(self.gpu) == Some(opcode)) {
            Some(shape) => shape,
            None if self.gpu == Gpu::Gfx942 && matches!(opcode, 0x62 | 0x64 | 0x66 | 0x68 | 0x6a | 0x6c | 0x78..) => {
                return Err(unsupported!("a sparse matrix instruction (SMFMAC)"));
            }
            None => return Err(unknown("VOP3P", opcode)),
        };
        let register = |code: u32, is_accumulator: bool, count: usize| {
            let number = code.checked_sub(FIRST_VECTOR).map(|number| number as usize);
            let first = number.map(|number| number + if is_accumulator { ACCUMULATORS } else { 0 });
            first.filter(|first| first + count <= LAST_VECTOR + 1).ok_or_else(|| unsupported!("matrix operand {code}"))
        };
        let format = shape.formats[0];
        let addend = match field(second, 18, 9) {
            code @ FIRST_VECTOR.. => Addend::Registers(register(code, flag(word, 15), shape.registers())?),
            code => Addend::Uniform(self.uniform(code, if format == Format::F64 { Kind::F64 } else { Kind::F32 })?),
        };
        let (broadcast, chosen, pattern) = (field(word, 8, 3), field(word, 11, 4), second >> 29);
        let (routes, negated) = match format {
            Format::F64 if broadcast | chosen == 0 && (self.gpu == Gpu::Gfx942 || pattern == 0) => (None, pattern),
            _ if broadcast | chosen | pattern == 0 => (None, 0),
            _ => (Some(Box::new(Routes::new(self.gpu, shape, broadcast, chosen, pattern)?)), 0),
        };
        Ok(Instruction::Matrix(Matrix {
            shape,
            factors: [
                register(field(second, 0, 9), flag(second, 27), 1)?,
                register(field(second, 9, 9), flag(second, 28), 1)?,
            ],
            addend,
            destination: register(FIRST_VECTOR + field(word, 0, 8), flag(word, 15), shape.registers())?,
            routes,
            negated,
            flushes: self.gpu == Gpu::Gfx90a && matches!(format, Format::F16 | Format::Bf16),
        }))
    }
}

impl Matrix {
    pub fn written(&self) -> Range<usize> {
        self.destination..self.destination + self.shape.registers()
    }

    #[inline(never)]
    pub fn run(&self, wave: &mut Wave, factors: &mut Factors) {
        let is_done = Cpu::with_vectors(
            self,
            wave,
            #[inline(always)]
            |cpu, matrix, wave| matrix.run_on(cpu, wave, factors),
        );
        if !is_done {
            self.run_on(Cpu::ANY, wave, factors);
        }
    }

    #[inline(always)]
    fn run_on(&self, cpu: Cpu, wave: &mut Wave, factors: &mut Factors) {
        let (shape, format) = (self.shape, self.shape.formats[0]);
        if format == Format::F64 {
            let a = factors::doubles(wave.rows(self.factors[0]), flag(self.negated, 0));
            let b = factors::doubles(wave.rows(self.factors[1]), flag(self.negated, 1));
            self.place_addend(wave);
            return product::add_doubles(
                cpu,
                shape,
                &a,
                &b,
                &mut wave.vectors[self.destination..][..shape.registers()],
            );
        }

        let flushes = self.flushes || format == Format::F32 && wave.mode.flushes_source(Kind::F32);
        let flushing = if flushes { Flushing::Denormals } else { Flushing::Nothing };
        factors.unpack(shape, [wave.rows(self.factors[0]), wave.rows(self.factors[1])], flushing);
        if let Some(routes) = &self.routes {
            routes.apply(factors);
        }
        self.place_addend(wave);
        let sum = match format {
            Format::F32 => Sum::Chained,
            Format::I8 => Sum::Integer,
            _ if self.flushes => Sum::Flushed,
            _ => Sum::Whole,
        };
        product::add_floats(cpu, shape, factors, sum, &mut wave.vectors[self.destination..][..shape.registers()]);
    }

    #[inline(always)]
    fn place_addend(&self, wave: &mut Wave) {
        let (count, is_wide) = (self.shape.registers(), self.shape.formats[0] == Format::F64);
        match self.addend {
            Addend::Registers(first) if first == self.destination => {}
            Addend::Registers(first) => wave.vectors.copy_within(first..first + count, self.destination),
            Addend::Uniform(uniform) => {
                let value = wave.uniform(uniform);
                for (index, row) in wave.vectors[self.destination..][..count].iter_mut().enumerate() {
                    *row = [(if is_wide && index % 2 == 1 { value >> 32 } else { value }) as u32; LANES];
                }
            }
        }
        if flag(self.negated, 2) {
            for high in wave.vectors[self.destination..][..count].iter_mut().skip(1).step_by(2).flatten() {
                *high ^= 1 << 31;
            }
        }
    }
}
