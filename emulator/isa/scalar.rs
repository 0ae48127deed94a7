//! Scalar arithmetic: the encodings SOP1, SOP2, SOPK and SOPC.

use core::ops::Range;

use super::operation::{Kind, Operation};
use super::place::{Decoder, Uniform};
use super::tables::SCALAR;
use super::wave::{EXEC, M0, Wave};
use super::{Instruction, unknown};
use crate::field;
use crate::stop::Result;

const ADD_I32: u32 = 0x02;
const AND_B64: u32 = 0x0d;
const ANDN2_B64: u32 = 0x13;
const ORN2_B64: u32 = 0x15;
const MUL_I32: u32 = 0x24;
const MOV_B32: u32 = 0x100;
const MOV_B64: u32 = 0x101;
const CMOV_B32: u32 = 0x102;
const SOP1: u32 = 0x100;
const SOPC: u32 = 0x200;

pub struct Scalar {
    operation: &'static Operation,
    sources: [Uniform; 2],
    destination: usize,
    form: Form,
}

#[derive(Clone, Copy)]
enum Form {
    Plain,
    /// The result goes to EXEC, and the destination gets what EXEC was.
    SaveExec,
    /// The result goes to both.
    WriteExec,
    /// M0 is added to the number of the source, or of the destination.
    RelativeSource,
    RelativeDestination,
}

impl Decoder<'_> {
    pub fn sop2(&mut self, word: u32) -> Result<Instruction> {
        self.scalar(field(word, 23, 7), [field(word, 0, 8), field(word, 8, 8)], field(word, 16, 7), Form::Plain)
    }

    pub fn sopc(&mut self, word: u32) -> Result<Instruction> {
        match field(word, 16, 7) {
            0x11 => self.start_indexing(word),
            opcode => self.scalar(SOPC + opcode, [field(word, 0, 8), field(word, 8, 8)], 0, Form::Plain),
        }
    }

    pub fn sop1(&mut self, word: u32) -> Result<Instruction> {
        let (source, opcode, destination) = (field(word, 0, 8), field(word, 8, 8), field(word, 16, 7));
        let exec = EXEC as u32;
        let (opcode, sources, form) = match opcode {
            0x1c..=0x1e | 0x32 => return self.control_in_sop1(opcode, source, destination as usize),
            0x20..=0x27 => (AND_B64 + 2 * (opcode - 0x20), [source, exec], Form::SaveExec),
            0x2a | 0x2b => (MOV_B32 + opcode % 2, [source, 0], Form::RelativeSource),
            0x2c => (MOV_B32, [source, 0], Form::RelativeDestination),
            0x2d => (MOV_B64, [source, 0], Form::RelativeDestination),
            0x33 => (ANDN2_B64, [exec, source], Form::SaveExec),
            0x34 => (ORN2_B64, [exec, source], Form::SaveExec),
            0x35 => (ANDN2_B64, [exec, source], Form::WriteExec),
            0x36 => (ANDN2_B64, [source, exec], Form::WriteExec),
            _ => (SOP1 + opcode, [source, destination], Form::Plain),
        };
        self.scalar(opcode, sources, destination, form)
    }

    /// These are other encodings' operations, with a 16-bit constant.
    pub fn sopk(&mut self, word: u32) -> Result<Instruction> {
        let destination = field(word, 16, 7) as usize;
        let (old, signed) = (Uniform::Register(destination), Uniform::Constant(word as i16 as u64));
        let (opcode, sources) = match field(word, 23, 5) {
            0x00 => (MOV_B32, [signed, old]),
            0x01 => (CMOV_B32, [signed, old]),
            opcode @ 0x02..=0x07 => (SOPC + opcode - 2, [old, signed]),
            opcode @ 0x08..=0x0d => (SOPC + opcode - 2, [old, Uniform::Constant(field(word, 0, 16).into())]),
            0x0e => (ADD_I32, [old, signed]),
            0x0f => (MUL_I32, [old, signed]),
            opcode => return self.control_in_sopk(opcode, word, destination),
        };
        Ok(Instruction::Scalar(Scalar { operation: find(opcode)?, sources, destination, form: Form::Plain }))
    }

    fn scalar(&mut self, opcode: u32, codes: [u32; 2], destination: u32, form: Form) -> Result<Instruction> {
        let operation = find(opcode)?;
        let mut sources = [Uniform::Constant(0); 2];
        for ((source, code), &kind) in sources.iter_mut().zip(codes).zip(operation.sources) {
            *source = self.uniform(code, kind)?;
        }
        Ok(Instruction::Scalar(Scalar { operation, sources, destination: destination as usize, form }))
    }
}

fn find(opcode: u32) -> Result<&'static Operation> {
    SCALAR.get(opcode).ok_or_else(|| unknown(["SOP2", "SOP1", "SOPC"][opcode as usize >> 8], opcode & 0xff))
}

impl Scalar {
    /// A move, a choice, a comparison or logic.
    pub fn only_moves_or_tests(&self) -> bool {
        matches!(self.operation.opcode, 0x0a..=0x1b | SOP1..)
    }

    /// `and`, `or` or `andn2`.
    pub fn is_logic(&self) -> bool {
        matches!(self.operation.opcode, 0x0c..=0x0f | 0x12 | ANDN2_B64)
    }

    pub fn reads_any(&self, registers: &Range<usize>) -> bool {
        let mut sources = self.sources.iter().zip(self.operation.sources);
        sources.any(|(source, _)| matches!(source, Uniform::Register(register) if registers.contains(register)))
    }

    pub fn written(&self) -> Range<usize> {
        self.destination..self.destination + self.operation.result.registers()
    }

    #[inline(always)]
    pub fn run(&self, wave: &mut Wave) {
        let ([mut first, second], mut destination) = (self.sources, self.destination);
        let relative = |register: usize| (register + wave.scalars[M0] as usize) % 128;
        match (self.form, first) {
            (Form::RelativeSource, Uniform::Register(register)) => first = Uniform::Register(relative(register)),
            (Form::RelativeDestination, _) => destination = relative(destination),
            _ => {}
        }
        let (mut value, flag) =
            (self.operation.one_lane)([wave.uniform(first), wave.uniform(second), wave.scc.into(), 0]);
        if self.operation.has_flag {
            wave.scc = flag;
        }
        if let Form::SaveExec | Form::WriteExec = self.form {
            let old = wave.exec();
            wave.set_pair(EXEC, value);
            if let Form::SaveExec = self.form {
                value = old;
            }
        }
        if self.operation.result.is_wide() {
            wave.set_pair(destination, value);
        } else if self.operation.result != Kind::Absent {
            wave.scalars[destination] = value as u32;
        }
    }
}
