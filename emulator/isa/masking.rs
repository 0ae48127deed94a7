//! Recognises a load whose value is first masked or merged, as when a bit-field is set.

use super::Instruction;
use super::waiting::decode;
use crate::memory::{Memory, Reach};
use crate::protocol::Gpu;

pub fn is_masked_first(gpu: Gpu, pc: u64, memory: &'static Memory) -> bool {
    let code = decode(gpu, pc, &mut Reach::new(memory));
    let (vectors, scalars) = match code.first() {
        Some((Instruction::Access(load), _)) => (load.only_loads_into().unwrap_or(0..0), 0..0),
        Some((Instruction::ScalarAccess(load), _)) => (0..0, load.data_registers()),
        _ => return false,
    };
    let first_use = code.iter().find_map(|(instruction, _)| match instruction {
        Instruction::Vector(vector) => vector.reads_any(&vectors, &scalars).then(|| vector.is_logic()),
        Instruction::Scalar(scalar) => scalar.reads_any(&scalars).then(|| scalar.is_logic()),
        Instruction::Control(control) => control.ends_block().then_some(false),
        _ => None,
    });
    first_use.unwrap_or(false)
}
