//! The packets of the copy engine.

use super::Queue;
use crate::memory::{Memory, Width, double};
use crate::stop::Result;
use crate::{field, flag, interrupt, sanitize, sys};

/// The low half of a header: the operation, and above it the sub-operation.
const NOP: u32 = 0;
const COPY_LINEAR: u32 = 1;
const COPY_BOX: u32 = 4 << 8 | 1;
const FENCE: u32 = 5;
const TRAP: u32 = 6;
const POLL: u32 = 8;
const ATOMIC: u32 = 10;
const FILL: u32 = 11;
const GLOBAL_TIMESTAMP: u32 = 2 << 8 | 13;

const POLL_MEMORY_BIT: u32 = 31;
const POLL_EQUAL: u32 = 3;
const ATOMIC_ADD_64: u32 = 47;
const FILL_WORDS: u32 = 2;
const CHUNK_BYTES: usize = 16384;

pub fn step(queue: &Queue, position: u64, memory: &Memory) -> Result<bool> {
    let address = queue.address(position);
    let [header] = memory.words(address)?;
    let length_in_words = match field(header, 0, 16) {
        NOP => 1 + field(header, 16, 14) as usize,
        TRAP => {
            interrupt::raise();
            2
        }
        COPY_LINEAR => {
            let packet: [u32; 7] = memory.words(address)?;
            let (length, source, destination) = (field(packet[1], 0, 30) + 1, double(&packet, 3), double(&packet, 5));
            copy(memory, source, destination, length)?;
            packet.len()
        }
        COPY_BOX => {
            let packet = memory.words(address)?;
            copy_box(memory, &packet)?;
            packet.len()
        }
        FILL if field(header, 30, 2) == FILL_WORDS => {
            let packet: [u32; 5] = memory.words(address)?;
            let (pattern, length) = (packet[3].to_le_bytes(), (field(packet[4], 0, 30) | 3) + 1);
            write_in_chunks(memory, double(&packet, 1), length, |_, chunk| {
                chunk.as_chunks_mut().0.fill(pattern);
                Ok(())
            })?;
            packet.len()
        }
        FENCE => {
            let packet: [u32; 4] = memory.words(address)?;
            memory.store(double(&packet, 1), Width::Word, packet[3].into())?;
            packet.len()
        }
        // Polling a register is how the runtime flushes the host data path.
        POLL if !flag(header, POLL_MEMORY_BIT) => 6,
        POLL if field(header, 28, 3) == POLL_EQUAL => {
            let packet: [u32; 6] = memory.words(address)?;
            let (reference, mask) = (packet[3], packet[4]);
            if memory.load(double(&packet, 1), Width::Word)? as u32 & mask != reference {
                return Ok(false);
            }
            packet.len()
        }
        ATOMIC if field(header, 25, 7) == ATOMIC_ADD_64 => {
            let packet: [u32; 8] = memory.words(address)?;
            memory.update(double(&packet, 1), Width::Double, |value| value.wrapping_add(double(&packet, 3)))?;
            packet.len()
        }
        GLOBAL_TIMESTAMP => {
            let packet: [u32; 3] = memory.words(address)?;
            memory.store(double(&packet, 1), Width::Double, sys::nanoseconds())?;
            packet.len()
        }
        _ => return Err(unsupported!("the SDMA packet with header {header:#010x}")),
    };
    memory.store(queue.read_pointer, Width::Double, position + 4 * length_in_words as u64)?;
    Ok(true)
}

fn copy(memory: &Memory, source: u64, destination: u64, length: u32) -> Result<()> {
    write_in_chunks(memory, destination, length, |offset, chunk| memory.read(source + offset, chunk))
}

/// A copy in two or three dimensions. Positions and pitches count elements, whose size the header gives.
fn copy_box(memory: &Memory, packet: &[u32; 13]) -> Result<()> {
    let element_shift = field(packet[0], 29, 3);
    let start_of_row = |side: &[u32], row: u32, slice: u32| {
        let (x, y, z) = (field(side[2], 0, 14), field(side[2], 16, 14) + row, field(side[3], 0, 11) + slice);
        let (row_pitch, slice_pitch) = (u64::from(field(side[3], 13, 19)) + 1, u64::from(field(side[4], 0, 28)) + 1);
        double(side, 0) + ((u64::from(x) + u64::from(y) * row_pitch + u64::from(z) * slice_pitch) << element_shift)
    };
    let length = (field(packet[11], 0, 14) + 1) << element_shift;
    for slice in 0..=field(packet[12], 0, 11) {
        for row in 0..=field(packet[11], 16, 14) {
            copy(memory, start_of_row(&packet[1..], row, slice), start_of_row(&packet[6..], row, slice), length)?;
        }
    }
    Ok(())
}

fn write_in_chunks(
    memory: &Memory,
    start: u64,
    length: u32,
    produce: impl Fn(u64, &mut [u8]) -> Result<()>,
) -> Result<()> {
    let mut buffer = [0; CHUNK_BYTES];
    for offset in (0..length as usize).step_by(CHUNK_BYTES) {
        let chunk = &mut buffer[..CHUNK_BYTES.min(length as usize - offset)];
        produce(offset as u64, chunk)?;
        memory.write(start + offset as u64, chunk)?;
    }
    sanitize::written(start, length.into());
    Ok(())
}
