//! The code of one launch, decoded as it is first reached.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Instruction;
use super::control::Control;
use super::place::Decoder;
use crate::field;
use crate::memory::Reach;
use crate::protocol::{Gpu, Stop};
use crate::stop::Result;

const RECENT_BLOCKS: usize = 256;
/// Keeps a turn short, and the decoding of something that is not code cheap.
const LONGEST_BLOCK: usize = 1024;

/// Instructions that run one after the other. Only the last may branch or pause.
pub struct Block {
    start: u64,
    pub end: u64,
    /// Each with its address.
    pub instructions: Vec<(u64, Instruction)>,
}

pub struct Code {
    gpu: Gpu,
    blocks: Vec<Block>,
    by_address: BTreeMap<u64, usize>,
    /// A guess at the index of a block, by the low bits of its address.
    recent: [usize; RECENT_BLOCKS],
}

impl Code {
    pub fn new(gpu: Gpu) -> Self {
        Self { gpu, blocks: Vec::new(), by_address: BTreeMap::new(), recent: [0; RECENT_BLOCKS] }
    }

    #[inline(always)]
    pub fn block_at(&mut self, address: u64, reach: &mut Reach) -> &Block {
        let slot = (address / 4) as usize % RECENT_BLOCKS;
        if self.blocks.get(self.recent[slot]).is_none_or(|block| block.start != address) {
            self.recent[slot] = self.find_or_decode(address, reach);
        }
        &self.blocks[self.recent[slot]]
    }

    #[inline(never)]
    fn find_or_decode(&mut self, address: u64, reach: &mut Reach) -> usize {
        *self.by_address.entry(address).or_insert_with(|| {
            self.blocks.push(decode_block(self.gpu, address, reach));
            self.blocks.len() - 1
        })
    }
}

fn decode_block(gpu: Gpu, start: u64, reach: &mut Reach) -> Block {
    let mut block = Block { start, end: start, instructions: Vec::new() };
    let mut is_whole = false;
    while !is_whole && block.instructions.len() < LONGEST_BLOCK {
        let mut decoder = Decoder::new(gpu, block.end, reach);
        let (decoded, next) = (decoder.instruction(), decoder.pc);
        let instruction = match decoded {
            Ok(instruction) => instruction,
            Err(Stop::Unsupported(what)) => {
                Instruction::Undecoded(unsupported!("{what} (code {})", spell(block.end, reach)))
            }
            Err(Stop::Fault(_)) => {
                Instruction::Undecoded(fault!("it jumped to {:#x}, where there is no code", block.end))
            }
        };
        is_whole = match &instruction {
            Instruction::Control(control) => control.ends_block(),
            other => matches!(other, Instruction::Undecoded(_)),
        };
        if !matches!(instruction, Instruction::Control(Control::Nothing)) {
            block.instructions.push((block.end, instruction));
        }
        block.end = next;
    }
    block
}

impl Decoder<'_> {
    /// The top nine bits tell the encodings apart.
    pub(super) fn instruction(&mut self) -> Result<Instruction> {
        let word = self.word()?;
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
            0x1a0..=0x1a6 => self.vop3(word),
            0x1a7 => self.vop3p(word),
            0x1b0..=0x1b7 => self.ds(word),
            0x1b8..=0x1bf => self.flat(word),
            0x1c0..=0x1c7 => self.mubuf(word),
            0x1d0..=0x1d7 | 0x1e0..=0x1e7 => Err(unsupported!("an image or texture instruction")),
            _ => Err(unsupported!("an unknown encoding")),
        }
    }
}

/// The two words at `address`, as `llvm-mc -disassemble` takes them.
fn spell(address: u64, reach: &mut Reach) -> String {
    let mut words = [0; 2];
    let count = (0..2).take_while(|&n| reach.read_words(address + 4 * n as u64, &mut words[n..=n]).is_ok()).count();
    let bytes = words[..count].iter().flat_map(|word| word.to_le_bytes());
    bytes.map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(",")
}
