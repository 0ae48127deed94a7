//! The vector encodings. All are decoded into one form, that of VOP3 with SDWA's part selection.

use super::number::Type::{self, *};
use super::number::{Inputs, extract, ones};
use super::unknown;
use super::vector_table::{Form, OPERATIONS, Operation, VOP1, VOP2};
use super::wave::{EXEC, FIRST_VECTOR, LANES, Source, VCC, Wave};
use crate::stop::Result;
use crate::{field, flag};

/// The first source's code when a word of sub-dword addressing follows.
const SDWA: u32 = 249;

const FIRST_INTEGER_COMPARISON: u32 = 0xa0;
const V_READFIRSTLANE: u32 = VOP1 + 2;
const V_SWAP: u32 = VOP1 + 81;
const V_READLANE: u32 = 649;
const V_WRITELANE: u32 = 650;
const V_PK_MOV: u32 = 0x3b3;

/// A byte or half of a register, or all of it.
#[derive(Clone, Copy)]
struct Part {
    first: i128,
    width: i128,
    sign_extended: bool,
}

impl Part {
    fn decode(selector: u32, sign_extended: bool) -> Result<Self> {
        let parts = [(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32)];
        let &(first, width) = parts.get(selector as usize).ok_or_else(|| unsupported!("SDWA selector {selector}"))?;
        Ok(Self { first, width, sign_extended })
    }
}

#[derive(Default)]
struct Instruction {
    opcode: u32,
    destination: u32,
    sources: [u32; 3],
    mask_in: u32,
    mask_out: u32,
    clamp: bool,
    source_parts: [Option<Part>; 3],
    destination_part: Option<Part>,
    preserves_rest: bool,
}

/// A source, its type, and the part of it that counts.
type Operand = (Source, Type, Option<Part>);

fn find(opcode: u32) -> Option<&'static Operation> {
    OPERATIONS.iter().find(|operation| operation.0 == opcode)
}

impl Wave<'_> {
    pub(super) fn vop1(&mut self, word: u32) -> Result<()> {
        self.short_encoding(VOP1 + field(word, 9, 8), word)
    }

    pub(super) fn vop2(&mut self, word: u32) -> Result<()> {
        self.short_encoding(VOP2 + field(word, 25, 6), word)
    }

    pub(super) fn vopc(&mut self, word: u32) -> Result<()> {
        self.short_encoding(field(word, 17, 8), word)
    }

    fn short_encoding(&mut self, opcode: u32, word: u32) -> Result<()> {
        let (destination, sources) = (field(word, 17, 8), [field(word, 0, 9), FIRST_VECTOR + field(word, 9, 8), 0]);
        let mut instruction =
            Instruction { opcode, destination, sources, mask_in: VCC, mask_out: VCC, ..Default::default() };
        if sources[0] == SDWA {
            self.add_sdwa(&mut instruction)?;
        }
        self.perform(&instruction)
    }

    fn add_sdwa(&mut self, instruction: &mut Instruction) -> Result<()> {
        let word = self.fetch()?;
        instruction.sources[0] = FIRST_VECTOR + field(word, 0, 8);
        for (index, byte) in [field(word, 16, 8), field(word, 24, 8)].into_iter().enumerate() {
            refuse_modifiers(field(byte, 4, 2))?;
            instruction.source_parts[index] = Some(Part::decode(field(byte, 0, 3), flag(byte, 3))?);
            let is_scalar = flag(byte, 7);
            if is_scalar {
                instruction.sources[index] -= FIRST_VECTOR;
            }
        }
        if instruction.opcode >= VOP2 {
            refuse_modifiers(field(word, 14, 2))?;
            instruction.destination_part = Some(Part::decode(field(word, 8, 3), flag(word, 11))?);
            (instruction.preserves_rest, instruction.clamp) = (flag(word, 12), flag(word, 13));
        } else if flag(word, 15) {
            instruction.mask_out = field(word, 8, 7);
        }
        Ok(())
    }

    pub(super) fn vop3(&mut self, word: u32) -> Result<()> {
        let second = self.fetch()?;
        let (opcode, destination, clamp) = (field(word, 16, 10), field(word, 0, 8), flag(word, 15));
        let sources = [field(second, 0, 9), field(second, 9, 9), field(second, 18, 9)];
        if opcode == V_PK_MOV {
            return self.move_pair(destination, sources, [flag(word, 11), flag(word, 12)]);
        }
        // An instruction that carries has its mask where the others have modifiers.
        let carries = find(opcode).is_some_and(|operation| matches!(operation.4, Form::CarryOut | Form::CarryInOut));
        let (mask_out, modifiers) = if carries { (field(word, 8, 7), 0) } else { (destination, field(word, 8, 7)) };
        refuse_modifiers(modifiers | field(second, 27, 5))?;
        self.perform(&Instruction {
            opcode,
            destination,
            sources,
            mask_in: sources[2],
            mask_out,
            clamp,
            ..Default::default()
        })
    }

    fn perform(&mut self, instruction: &Instruction) -> Result<()> {
        let &Instruction { opcode, destination, sources: [first, second, _], .. } = instruction;
        match opcode {
            FIRST_INTEGER_COMPARISON..VOP2 => self.compare_lanes(instruction)?,
            V_READFIRSTLANE | V_READLANE => {
                let lane =
                    if opcode == V_READLANE { self.lane(second)? } else { self.active_lanes().next().unwrap_or(0) };
                let source = self.source(first, U32)?;
                self.set_scalar(destination, U32, self.value(source, lane))?;
            }
            V_WRITELANE => {
                let (value, lane) = (self.scalar(first, U32)?, self.lane(second)?);
                self.set_vector(destination, 1, lane, value);
            }
            V_SWAP if first >= FIRST_VECTOR => {
                for lane in self.active_lanes() {
                    let (old, new) = (self.vector(destination, 1, lane), self.vector(first - FIRST_VECTOR, 1, lane));
                    self.set_vector(destination, 1, lane, new);
                    self.set_vector(first - FIRST_VECTOR, 1, lane, old);
                }
            }
            _ => self.compute_lanes(instruction, find(opcode).ok_or_else(|| unknown("VOP3", opcode))?)?,
        }
        Ok(())
    }

    fn lane(&mut self, code: u32) -> Result<usize> {
        Ok(self.scalar(code, U32)? as usize % LANES)
    }

    fn operands(&mut self, instruction: &Instruction, types: &[Type]) -> Result<[Operand; 3]> {
        let mut operands = [(Source::Uniform(0), U32, None); 3];
        for (index, &kind) in types.iter().enumerate() {
            let part = instruction.source_parts[index];
            let source = self.source(instruction.sources[index], if part.is_some() { U32 } else { kind })?;
            operands[index] = (source, kind, part);
        }
        Ok(operands)
    }

    fn read(&self, (source, kind, part): Operand, lane: usize) -> i128 {
        let value = self.value(source, lane);
        part.map_or(value, |part| kind.wrap(extract(value, part.first, part.width, part.sign_extended)))
    }

    fn compute_lanes(&mut self, instruction: &Instruction, operation: &Operation) -> Result<()> {
        let &Operation(_, mnemonic, kind, types, form, formula) = operation;
        if instruction.clamp && matches!(form, Form::Plain | Form::Selects) {
            return Err(unsupported!("clamping {mnemonic}"));
        }
        let operands = self.operands(instruction, types)?;
        let reads_mask = matches!(form, Form::Selects | Form::CarryInOut);
        let mask = if reads_mask { self.scalar(instruction.mask_in, U64)? } else { 0 };
        let mut carries = 0;
        for lane in self.active_lanes() {
            let [a, b, c] = operands.map(|operand| self.read(operand, lane));
            let exact = formula(Inputs { a, b, c, flag: mask >> lane & 1, lane: lane as i128 });
            // The signed multiply-add gives bit 64 of its result instead.
            let carry = if kind == I64 { exact < 0 } else { kind.wrap(exact) != exact };
            carries |= u64::from(carry) << lane;

            let mut result = if instruction.clamp { kind.saturate(exact) } else { exact } & ones(kind.bits().into());
            if let Some(Part { first, width, sign_extended }) = instruction.destination_part {
                let rest = if instruction.preserves_rest { self.vector(instruction.destination, 1, lane) } else { 0 };
                result = extract(result, 0, width, sign_extended) << first | rest & !(ones(width) << first);
            }
            self.set_vector(instruction.destination, kind.registers(), lane, result);
        }
        match form {
            Form::CarryOut | Form::CarryInOut => self.set_mask(instruction.mask_out, carries),
            _ => Ok(()),
        }
    }

    /// The opcode is made of fields: the orders that give true, the sign, whether EXEC is set too, and the width.
    fn compare_lanes(&mut self, instruction: &Instruction) -> Result<()> {
        let opcode = instruction.opcode;
        let widths = [[I16, U16], [I32, U32], [I64, U64]];
        let kind = widths[(opcode - FIRST_INTEGER_COMPARISON) as usize >> 5][field(opcode, 3, 1) as usize];
        let [a, b, _] = self.operands(instruction, &[kind, kind])?;
        let holds = |&lane: &usize| flag(opcode, (self.read(a, lane).cmp(&self.read(b, lane)) as i32 + 1) as u32);
        let mask = self.active_lanes().filter(holds).map(|lane| 1 << lane).sum();
        if flag(opcode, 4) {
            self.set_mask(EXEC, mask)?;
        }
        self.set_mask(instruction.mask_out, mask)
    }

    fn move_pair(&mut self, destination: u32, sources: [u32; 3], takes_high_half: [bool; 2]) -> Result<()> {
        let sources = [self.source(sources[0], U64)?, self.source(sources[1], U64)?];
        for lane in self.active_lanes() {
            let half =
                |index: usize| U32.wrap(self.value(sources[index], lane) >> (32 * u32::from(takes_high_half[index])));
            self.set_vector(destination, 2, lane, half(0) | half(1) << 32);
        }
        Ok(())
    }
}

fn refuse_modifiers(bits: u32) -> Result<()> {
    if bits == 0 { Ok(()) } else { Err(unsupported!("a floating-point or packed modifier")) }
}
