//! The vector encodings VOP1, VOP2, VOPC and VOP3, with their SDWA and DPP forms. Each is put in the terms of VOP3.

use alloc::boxed::Box;

use super::{Calculation, Part, Place, Source, Vector};
use crate::isa::control::Control;
use crate::isa::cross_lane::{CrossLane, Dpp};
use crate::isa::operation::{Kind, MAX_SOURCES, Operation};
use crate::isa::place::{Decoder, FIRST_VECTOR, LITERAL, Uniform};
use crate::isa::tables::{GFX90A, SATURATING, VECTOR};
use crate::isa::wave::{ACCUMULATORS, VCC};
use crate::isa::{Instruction, unknown};
use crate::protocol::Gpu;
use crate::stop::Result;
use crate::{field, flag};

const VOP2: u32 = 0x100;
const VOP1: u32 = 0x140;
const SDWA: u32 = 249;
const DPP: u32 = 250;
/// The operand code of the constant zero. Those of 1 to 64 follow it.
const ZERO: u32 = 128;

pub const MOV_B32: u32 = 0x141;
const MAD_F32: u32 = 0x1c1;
pub const FMA_F32: u32 = 0x1cb;
const FMA_F64: u32 = 0x1cc;
const MAD_F16: u32 = 0x203;
const PK_FMAC_F16: u32 = 0x13c;
/// From this opcode up, a 16-bit result leaves the other half of its register alone.
const FIRST_PRESERVING: u32 = 0x1f4;

/// An instruction's fields, whatever its encoding.
pub struct Fields {
    pub opcode: u32,
    pub codes: [u32; 3],
    pub destination: usize,
    flags: usize,
    /// One bit for each source.
    absolute: u32,
    negated: u32,
    high_halves: u32,
    pub clamps: bool,
    output_scale: u32,
    parts: [Part; 2],
    result_part: Option<(Part, bool)>,
    dpp: Option<Box<Dpp>>,
}

impl Fields {
    pub fn new(opcode: u32, codes: [u32; 3], destination: u32) -> Self {
        Self {
            opcode,
            codes,
            destination: destination as usize,
            flags: VCC,
            absolute: 0,
            negated: 0,
            high_halves: 0,
            clamps: false,
            output_scale: 0,
            parts: [Part::WHOLE; 2],
            result_part: None,
            dpp: None,
        }
    }

    fn add_sdwa(&mut self, word: u32) -> Result<()> {
        let part = |selector: u32, is_signed: bool| match selector {
            0..4 => Ok(Part::new(8 * selector, 8, is_signed)),
            4 | 5 => Ok(Part::new(16 * (selector - 4), 16, is_signed)),
            6 => Ok(Part::WHOLE),
            _ => Err(unsupported!("the SDWA selector {selector}")),
        };
        self.codes[0] = FIRST_VECTOR + field(word, 0, 8);
        for (index, bits) in [word >> 16, word >> 24].into_iter().enumerate() {
            self.parts[index] = part(field(bits, 0, 3), flag(bits, 3))?;
            self.negated |= field(bits, 4, 1) << index;
            self.absolute |= field(bits, 5, 1) << index;
            if flag(bits, 7) {
                self.codes[index] %= FIRST_VECTOR;
            }
        }
        if self.opcode >= VOP2 {
            self.result_part = Some((part(field(word, 8, 3), flag(word, 11))?, flag(word, 12)));
            (self.clamps, self.output_scale) = (flag(word, 13), field(word, 14, 2));
        } else if flag(word, 15) {
            self.flags = field(word, 8, 7) as usize;
        }
        Ok(())
    }

    fn add_dpp(&mut self, word: u32) -> Result<()> {
        self.codes[0] = FIRST_VECTOR + field(word, 0, 8);
        self.negated = field(word, 20, 1) | field(word, 22, 1) << 1;
        self.absolute = field(word, 21, 1) | field(word, 23, 1) << 1;
        let dpp = Dpp::new(word).ok_or_else(|| unsupported!("the DPP control {:#x}", field(word, 8, 9)))?;
        self.dpp = Some(Box::new(dpp));
        Ok(())
    }

    /// Many opcodes are another's operation with an operand implied. Gives whether the result goes to EXEC too.
    fn unfold(&mut self, gpu: Gpu) -> bool {
        let ([a, b, _], opcode) = (self.codes, self.opcode);
        let old = FIRST_VECTOR + self.destination as u32;
        let multiply_add = if gpu == Gpu::Gfx942 { FMA_F32 } else { MAD_F32 };
        (self.opcode, self.codes) = match opcode {
            0x10..0x20 => (opcode & !1, self.codes),
            0x20..0xa0 => (opcode & !0x1f, [a, b, ZERO + opcode % 16]),
            0xa0..VOP2 => (opcode & !0x17, [a, b, ZERO + opcode % 8]),
            0x104 => (FMA_F64, [a, b, old]),
            0x116 => (MAD_F32, [a, b, old]),
            0x117 => (multiply_add, [a, LITERAL, b]),
            0x118 => (multiply_add, [a, b, LITERAL]),
            0x123 => (MAD_F16, [a, b, old]),
            0x124 => (MAD_F16, [a, LITERAL, b]),
            0x125 => (MAD_F16, [a, b, LITERAL]),
            0x137 => (0x3a3, [a, b, old]),
            0x138..=0x13a => (0x3a6 + 2 * (opcode - 0x138), [a, b, old]),
            0x13b => (FMA_F32, [a, b, old]),
            _ => (opcode, self.codes),
        };
        opcode < VOP2 && flag(opcode, if opcode < 0x20 { 0 } else { 4 })
    }
}

impl Decoder<'_> {
    pub fn vop2(&mut self, word: u32) -> Result<Instruction> {
        self.short_form(VOP2 + field(word, 25, 6), word)
    }

    pub fn vop1(&mut self, word: u32) -> Result<Instruction> {
        match field(word, 9, 8) {
            opcode @ ..0x80 => self.short_form(VOP1 + opcode, word),
            opcode => Err(unknown("VOP1", opcode)),
        }
    }

    pub fn vopc(&mut self, word: u32) -> Result<Instruction> {
        self.short_form(field(word, 17, 8), word)
    }

    fn short_form(&mut self, opcode: u32, word: u32) -> Result<Instruction> {
        let codes = [field(word, 0, 9), FIRST_VECTOR + field(word, 9, 8), VCC as u32];
        let mut fields = Fields::new(opcode, codes, field(word, 17, 8));
        match codes[0] {
            SDWA => fields.add_sdwa(self.word()?)?,
            DPP => fields.add_dpp(self.word()?)?,
            _ if opcode == PK_FMAC_F16 => return self.packed_multiply_accumulate(fields),
            _ => {}
        }
        self.vector(fields)
    }

    pub fn vop3(&mut self, word: u32) -> Result<Instruction> {
        let (opcode, second) = (field(word, 16, 10), self.word()?);
        let mut fields = Fields::new(opcode, [0, 9, 18].map(|first| field(second, first, 9)), field(word, 0, 8));
        (fields.clamps, fields.output_scale, fields.negated) = (flag(word, 15), field(second, 27, 2), second >> 29);
        if opcode >= VOP2 && VECTOR.get(opcode).is_some_and(|operation| operation.has_flag) {
            fields.flags = field(word, 8, 7) as usize;
        } else {
            (fields.absolute, fields.high_halves) = (field(word, 8, 3), field(word, 11, 4));
            fields.flags = field(word, 0, 7) as usize;
        }
        self.vector(fields)
    }

    pub(super) fn vector(&mut self, mut fields: Fields) -> Result<Instruction> {
        let ([a, b, _], to) = (fields.codes, fields.destination);
        let register = a.checked_sub(FIRST_VECTOR).map(|register| register as usize);
        let cross_lane = match (fields.opcode, register) {
            (0x140 | 0x175, _) => return Ok(Instruction::Control(Control::Nothing)),
            // Rounding by chance gives one byte, in the place that two bits choose.
            (0x2a4 | 0x2a5, _) => {
                fields.result_part = Some((Part::new(8 * (fields.high_halves >> 2), 8, false), true));
                return self.arithmetic(fields);
            }
            (0x142, Some(from)) => CrossLane::Read { to: to % 128, from, lane: None },
            (0x191, Some(from)) => CrossLane::Swap(to, from),
            (0x289, Some(from)) => CrossLane::Read { to: to % 128, from, lane: Some(self.uniform(b, Kind::Int32)?) },
            (0x28a, None) => {
                CrossLane::Write { to, value: self.uniform(a, Kind::Int32)?, lane: self.uniform(b, Kind::Int32)? }
            }
            (0x192, Some(_)) => {
                (fields.opcode, fields.destination) = (MOV_B32, ACCUMULATORS + to);
                fields.codes[0] += ACCUMULATORS as u32;
                return self.arithmetic(fields);
            }
            _ => return self.arithmetic(fields),
        };
        Ok(Instruction::CrossLane(cross_lane))
    }

    fn arithmetic(&mut self, mut fields: Fields) -> Result<Instruction> {
        let sets_exec = fields.unfold(self.gpu);
        let (operation, clamps) = find(self.gpu, fields.opcode, fields.clamps)?;
        if fields.output_scale != 0 {
            return Err(unsupported!("an output modifier, which code without IEEE mode uses"));
        }
        let mut sources = [Source::ABSENT; MAX_SOURCES];
        for (index, &kind) in operation.sources.iter().enumerate() {
            let (source, bit) = (&mut sources[index], index as u32);
            *source = self.source(fields.codes.get(index).copied().unwrap_or(VCC as u32), kind)?;
            (source.absolute, source.negated) = (flag(fields.absolute, bit), flag(fields.negated, bit));
            source.part = match fields.parts.get(index) {
                _ if kind.is_narrow() && flag(fields.high_halves, bit) => Part::half(true),
                part => part.copied().unwrap_or(Part::WHOLE),
            };
        }
        let writes_high_half = flag(fields.high_halves, 3);
        let keeps_a_half = operation.result.is_narrow() && (writes_high_half || fields.opcode >= FIRST_PRESERVING);
        let by_default = if keeps_a_half { (Part::half(writes_high_half), true) } else { (Part::WHOLE, false) };
        let (part, preserves) = fields.result_part.unwrap_or(by_default);
        let Fields { destination, flags, dpp, .. } = fields;
        let calculation = Calculation::new(operation, sources, dpp, clamps);
        Ok(Instruction::Vector(Vector { calculation, destination, part, preserves, flags, sets_exec }))
    }

    pub(super) fn source(&mut self, code: u32, kind: Kind) -> Result<Source> {
        let place = match (kind, code.checked_sub(FIRST_VECTOR)) {
            (Kind::LaneNumber, _) => Place::LaneNumber,
            (Kind::Mode, _) => Place::Uniform(Uniform::Mode),
            (Kind::Condition, _) => Place::Mask(self.uniform(code, Kind::Int64)?),
            (_, Some(register)) => Place::Register(register as usize),
            (_, None) => Place::Uniform(self.uniform(code, kind)?),
        };
        Ok(Source::new(place, kind))
    }
}

/// The operation, and whether its result is still to be clamped. An integer's is a different operation.
pub fn find(gpu: Gpu, opcode: u32, clamps: bool) -> Result<(&'static Operation, bool)> {
    let its_own = if gpu == Gpu::Gfx90a { GFX90A.get(opcode) } else { None };
    let operation = its_own.or(VECTOR.get(opcode)).ok_or_else(|| unknown("VOP3", opcode))?;
    match operation.result {
        // For a comparison, the bit only asks for exceptions.
        Kind::Absent => Ok((operation, false)),
        result if result.is_float() || !clamps => Ok((operation, clamps)),
        _ => Ok((SATURATING.get(opcode).ok_or_else(|| unknown("clamping with VOP3", opcode))?, false)),
    }
}

impl Source {
    /// The second of the two single-precision values in a 64-bit operand.
    pub(super) fn second_word(self) -> Self {
        let place = match self.place {
            Place::Register(register) => Place::Register(register + 1),
            Place::Uniform(Uniform::Register(register)) => Place::Uniform(Uniform::Register(register + 1)),
            Place::Uniform(Uniform::Constant(value)) => Place::Uniform(Uniform::Constant(value >> 32)),
            _ => Place::Uniform(Uniform::Constant(0)),
        };
        Self { place, ..self }
    }
}
