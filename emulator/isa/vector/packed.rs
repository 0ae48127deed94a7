//! The VOP3P encoding. A packed instruction is an ordinary operation that runs twice, once for each half.

use alloc::boxed::Box;
use core::ops::Range;

use super::decode::{FMA_F32, Fields, MOV_B32, find};
use super::modifiers::narrow;
use super::{Calculation, Part, Source, Staging};
use crate::isa::observer::Flow;
use crate::isa::operation::{Kind, MAX_SOURCES};
use crate::isa::place::{Decoder, FIRST_VECTOR};
use crate::isa::wave::{ACCUMULATORS, Wave};
use crate::isa::{Instruction, unknown};
use crate::stop::Result;
use crate::{field, flag};

const VOP3P: u32 = 0x380;
const FMA_F16: u32 = 0x206;
/// The operations of the packed opcodes from 0 up, which work on 16 bits.
const NARROW: [u32; 19] = [
    0x205, 0x129, 0x29e, 0x29f, 0x12a, 0x12b, 0x12c, 0x130, 0x132, 0x204, 0x126, 0x127, 0x12f, 0x131, FMA_F16, 0x11f,
    0x122, 0x12e, 0x12d,
];
/// Those from 0x30 up, which work on two registers.
const WIDE: [u32; 3] = [FMA_F32, 0x105, 0x101];

pub struct Packed {
    destination: usize,
    shape: Shape,
}

enum Shape {
    Both([Calculation; 2]),
    /// A single-precision result, from sources of either precision. It may be narrowed into half of the register.
    Mixed(Calculation, Option<Part>),
}

/// For one half of the result, a bit for each source.
#[derive(Clone, Copy)]
struct Choices {
    high: u32,
    negated: u32,
}

impl Decoder<'_> {
    pub fn vop3p(&mut self, word: u32) -> Result<Instruction> {
        let (opcode, second) = (field(word, 16, 7), self.word()?);
        let codes = [0, 9, 18].map(|first| field(second, first, 9));
        let mut fields = Fields::new(VOP3P + opcode, codes, field(word, 0, 8));
        fields.clamps = flag(word, 15);
        let low = Choices { high: field(word, 11, 3), negated: second >> 29 };
        let high = Choices { high: field(second, 27, 2) | field(word, 14, 1) << 2, negated: field(word, 8, 3) };
        let shape = match opcode {
            0x00..=0x12 => self.both(NARROW[opcode as usize], &fields, [low, high])?,
            0x30..=0x32 => self.both(WIDE[opcode as usize - 0x30], &fields, [low, high])?,
            0x20 => Shape::Mixed(self.mixed(&fields, low, high)?, None),
            0x21 | 0x22 => Shape::Mixed(self.mixed(&fields, low, high)?, Some(Part::half(opcode == 0x22))),
            0x23..=0x2b if low.high | low.negated | high.negated == 0 && high.high & 3 == 3 => {
                return self.vector(fields);
            }
            // A move takes its low word from the first source, and its high word from the second.
            0x33 => {
                let first = self.one_half(MOV_B32, &fields, low)?;
                fields.codes[0] = codes[1];
                Shape::Both([first, self.one_half(MOV_B32, &fields, Choices { high: low.high >> 1, negated: 0 })?])
            }
            0x58 | 0x59 => {
                fields.opcode = MOV_B32;
                match opcode {
                    0x58 => fields.codes[0] = FIRST_VECTOR + ACCUMULATORS as u32 + field(second, 0, 8),
                    _ => fields.destination += ACCUMULATORS,
                }
                return self.vector(fields);
            }
            0x3e.. => return self.matrix(word, second),
            _ => return Err(unknown("VOP3P", opcode)),
        };
        Ok(Instruction::Packed(Box::new(Packed { destination: fields.destination, shape })))
    }

    pub(super) fn packed_multiply_accumulate(&mut self, mut fields: Fields) -> Result<Instruction> {
        fields.codes[2] = FIRST_VECTOR + fields.destination as u32;
        let shape = self.both(FMA_F16, &fields, [0, 7].map(|high| Choices { high, negated: 0 }))?;
        Ok(Instruction::Packed(Box::new(Packed { destination: fields.destination, shape })))
    }

    fn both(&mut self, opcode: u32, fields: &Fields, [low, high]: [Choices; 2]) -> Result<Shape> {
        Ok(Shape::Both([self.one_half(opcode, fields, low)?, self.one_half(opcode, fields, high)?]))
    }

    fn one_half(&mut self, opcode: u32, fields: &Fields, choices: Choices) -> Result<Calculation> {
        let (operation, clamps) = find(self.gpu, opcode, fields.clamps)?;
        let mut sources = [Source::ABSENT; MAX_SOURCES];
        for (index, &kind) in operation.sources.iter().enumerate() {
            let source = self.source(fields.codes[index], kind)?;
            sources[index] = match flag(choices.high, index as u32) {
                true if kind.is_narrow() => Source { part: Part::half(true), ..source },
                true => source.second_word(),
                false => source,
            };
            sources[index].negated = flag(choices.negated, index as u32);
        }
        Ok(Calculation::new(operation, sources, None, clamps))
    }

    /// Here the bits for the high half say which sources are halves, and which lose their sign.
    fn mixed(&mut self, fields: &Fields, low: Choices, high: Choices) -> Result<Calculation> {
        let mut sources = [Source::ABSENT; MAX_SOURCES];
        for ((bit, source), code) in (0..).zip(&mut sources).zip(fields.codes) {
            let widens = flag(high.high, bit);
            *source = Source {
                place: self.source(code, if widens { Kind::F16 } else { Kind::F32 })?.place,
                kind: Kind::F32,
                part: if widens { Part::half(flag(low.high, bit)) } else { Part::WHOLE },
                widens,
                absolute: flag(high.negated, bit),
                negated: flag(low.negated, bit),
            };
        }
        let (operation, clamps) = find(self.gpu, FMA_F32, fields.clamps)?;
        Ok(Calculation::new(operation, sources, None, clamps))
    }
}

impl Packed {
    pub fn only_moves(&self) -> bool {
        matches!(&self.shape, Shape::Both([half, _]) if half.operation.opcode == MOV_B32)
    }

    pub fn flow(&self, wave: &Wave) -> Flow {
        let mut flow = Flow { is_copy: self.only_moves(), ..Flow::opaque(self.written(), wave.exec()) };
        match &self.shape {
            Shape::Both([low, high]) => flow.from = [low.depends_on(0, wave), high.depends_on(0, wave)],
            Shape::Mixed(calculation, None) => flow.from[0] = calculation.depends_on(0, wave),
            Shape::Mixed(_, Some(_)) => {}
        }
        flow
    }

    fn written(&self) -> Range<usize> {
        let is_wide = matches!(&self.shape, Shape::Both([half, _]) if !half.operation.result.is_narrow());
        self.destination..self.destination + 1 + usize::from(is_wide)
    }

    #[inline(always)]
    pub fn run(&self, wave: &mut Wave, staging: &mut Staging) {
        let calculations = match &self.shape {
            Shape::Both(halves) => &halves[..],
            Shape::Mixed(calculation, _) => core::slice::from_ref(calculation),
        };
        for (calculation, output) in calculations.iter().zip(&mut staging.outputs) {
            calculation.run(wave, &mut staging.sources, output);
        }
        let [first, second] = &mut staging.outputs;
        let (low, high) = (&mut first.rows[0], &second.rows[0]);
        match &self.shape {
            Shape::Both([half, _]) if half.operation.result.is_narrow() => {
                for (low, high) in low.iter_mut().zip(high) {
                    *low |= high << 16;
                }
            }
            Shape::Both(_) => wave.set_row(self.destination + 1, high, wave.exec()),
            Shape::Mixed(_, Some(part)) => {
                narrow(low, wave.mode);
                part.insert(low, Some(&wave.vectors[self.destination]));
            }
            Shape::Mixed(_, None) => {}
        }
        wave.set_row(self.destination, low, wave.exec());
    }
}
