//! The scalar encodings: arithmetic, comparisons and control flow.

use super::number::Inputs;
use super::number::Type::{self, *};
use super::scalar_table::{self as table, Operation, Scc};
use super::unknown;
use super::wave::{EXEC, VCC, Wave};
use crate::field;
use crate::stop::Result;

const S_GETPC: u32 = 28;
const S_SETPC: u32 = 29;
const S_SWAPPC: u32 = 30;

const S_CMPK_I32: u32 = 2;
const S_CMPK_U32: u32 = 8;
const S_CMPK_LE_U32: u32 = 13;
const S_CMP_I32: u32 = 0;
const S_CMP_U32: u32 = 6;
const S_BITCMP: u32 = 12;
const S_BITCMP1_B64: u32 = 15;
const S_CMP_U64: u32 = 18;
const S_CMP_LG_U64: u32 = 19;

const S_NOP: u32 = 0;
const S_BRANCH: u32 = 2;
const S_CBRANCH_SCC0: u32 = 4;
const S_CBRANCH_SCC1: u32 = 5;
const S_CBRANCH_VCCZ: u32 = 6;
const S_CBRANCH_VCCNZ: u32 = 7;
const S_CBRANCH_EXECZ: u32 = 8;
const S_CBRANCH_EXECNZ: u32 = 9;
const S_WAITCNT: u32 = 12;
const S_SLEEP: u32 = 14;
const S_SETPRIO: u32 = 15;
const S_TRAP: u32 = 18;
const S_ICACHE_INV: u32 = 19;

fn find(table: &'static [Operation], encoding: &str, opcode: u32) -> Result<&'static Operation> {
    table.iter().find(|operation| operation.0 == opcode).ok_or_else(|| unknown(encoding, opcode))
}

/// Each family of comparisons has its opcodes in this order.
fn compare(index: u32, a: i128, b: i128) -> bool {
    [a == b, a != b, a > b, a >= b, a < b, a <= b][index as usize]
}

impl Wave<'_> {
    pub(super) fn sop2(&mut self, word: u32) -> Result<()> {
        let operation = find(table::SOP2, "SOP2", field(word, 23, 7))?;
        let (a, b) = self.scalar_sources(word, operation.3[0], operation.3[1])?;
        self.compute(operation, field(word, 16, 7), a, b)
    }

    pub(super) fn sop1(&mut self, word: u32) -> Result<()> {
        let (source, opcode, destination) = (field(word, 0, 8), field(word, 8, 8), field(word, 16, 7));
        if let Some(operation) = table::SAVE_EXEC.iter().find(|operation| operation.0 == opcode) {
            let (a, exec) = (self.scalar(source, U64)?, self.mask(EXEC));
            self.set_mask(destination, exec)?;
            return self.compute(operation, EXEC, a, exec.into());
        }
        match opcode {
            S_GETPC => self.set_mask(destination, self.pc),
            S_SETPC => self.scalar(source, U64).map(|target| self.pc = target as u64),
            S_SWAPPC => {
                let target = self.scalar(source, U64)? as u64;
                let after = core::mem::replace(&mut self.pc, target);
                self.set_mask(destination, after)
            }
            _ => {
                let operation = find(table::SOP1, "SOP1", opcode)?;
                let a = self.scalar(source, operation.3[0])?;
                self.compute(operation, destination, a, 0)
            }
        }
    }

    pub(super) fn sopk(&mut self, word: u32) -> Result<()> {
        let (register, opcode, constant) = (field(word, 16, 7), field(word, 23, 5), i128::from(word));
        self.scc = match opcode {
            S_CMPK_I32..S_CMPK_U32 => compare(opcode - S_CMPK_I32, self.scalar(register, I32)?, I16.wrap(constant)),
            S_CMPK_U32..=S_CMPK_LE_U32 => compare(opcode - S_CMPK_U32, self.scalar(register, U32)?, U16.wrap(constant)),
            _ => return self.compute(find(table::SOPK, "SOPK", opcode)?, register, I16.wrap(constant), 0),
        };
        Ok(())
    }

    pub(super) fn sopc(&mut self, word: u32) -> Result<()> {
        let opcode = field(word, 16, 7);
        let (family, kind) = match opcode {
            S_CMP_I32..S_CMP_U32 => (S_CMP_I32, I32),
            S_CMP_U32..S_BITCMP => (S_CMP_U32, U32),
            S_CMP_U64..=S_CMP_LG_U64 => (S_CMP_U64, U64),
            S_BITCMP..=S_BITCMP1_B64 => {
                let (kind, wanted) = (if opcode & 2 == 0 { U32 } else { U64 }, i128::from(opcode & 1));
                let (value, bit) = self.scalar_sources(word, kind, U32)?;
                self.scc = value >> (bit as u32 % kind.bits()) & 1 == wanted;
                return Ok(());
            }
            _ => return Err(unknown("SOPC", opcode)),
        };
        let (a, b) = self.scalar_sources(word, kind, kind)?;
        self.scc = compare(opcode - family, a, b);
        Ok(())
    }

    pub(super) fn sopp(&mut self, word: u32) -> Result<()> {
        let jumps = match field(word, 16, 7) {
            // Each instruction finishes before the next starts, so there is nothing to wait for.
            S_NOP | S_WAITCNT | S_SLEEP | S_SETPRIO | S_ICACHE_INV => false,
            S_BRANCH => true,
            S_CBRANCH_SCC0 => !self.scc,
            S_CBRANCH_SCC1 => self.scc,
            S_CBRANCH_VCCZ => self.mask(VCC) == 0,
            S_CBRANCH_VCCNZ => self.mask(VCC) != 0,
            S_CBRANCH_EXECZ => self.mask(EXEC) == 0,
            S_CBRANCH_EXECNZ => self.mask(EXEC) != 0,
            S_TRAP => return Err(fault!("the kernel raised trap {}", field(word, 0, 8))),
            opcode => return Err(unknown("SOPP", opcode)),
        };
        if jumps {
            self.pc = self.pc.wrapping_add_signed(4 * i64::from(word as i16));
        }
        Ok(())
    }

    fn scalar_sources(&mut self, word: u32, first: Type, second: Type) -> Result<(i128, i128)> {
        Ok((self.scalar(field(word, 0, 8), first)?, self.scalar(field(word, 8, 8), second)?))
    }

    fn compute(&mut self, operation: &Operation, destination: u32, a: i128, b: i128) -> Result<()> {
        let &Operation(_, mnemonic, kind, _, scc, formula) = operation;
        let c = self.scalar(destination, kind).map_err(|_| unsupported!("this destination of {mnemonic}"))?;
        let exact = formula(Inputs { a, b, c, flag: self.scc.into(), lane: 0 });
        self.scc = match scc {
            Scc::Kept => self.scc,
            Scc::NonZero => kind.wrap(exact) != 0,
            Scc::DoesNotFit => kind.wrap(exact) != exact,
            Scc::Less => a < b,
            Scc::Greater => a > b,
        };
        self.set_scalar(destination, kind, exact)
    }
}
