//! Launches a kernel: splits its grid into waves and gives each the registers that its descriptor asks for.

use alloc::vec::Vec;
use core::array;

use super::Queue;
use super::aql::Packet;
use crate::isa::{EXEC, LANES, Wave};
use crate::memory::{Memory, double};
use crate::stop::Result;
use crate::{field, flag};

/// The offset of the read pointer in `amd_queue_t`.
const QUEUE_READ_POINTER: u64 = 128;
const MAX_GROUP_SIZE: u64 = 1024;
/// Bits of the descriptor's second resource word.
const GROUP_ID_X_BIT: u32 = 7;
const GROUP_INFO_BIT: u32 = 10;

pub fn run(queue: &Queue, index: u64, packet: &Packet, memory: &Memory) -> Result<()> {
    let group_size = [field(packet[1], 0, 16), field(packet[1], 16, 16), field(packet[2], 0, 16)];
    let grid_size = [packet[3], packet[4], packet[5]];
    let (scratch_bytes, kernel, arguments) = (packet[6], double(packet, 8), double(packet, 10));
    let descriptor: [u32; 16] = memory.words(kernel)?;
    let (entry, resources, properties) = (kernel.wrapping_add(double(&descriptor, 4)), descriptor[13], descriptor[14]);
    if scratch_bytes > 0 {
        return Err(unsupported!("a kernel that uses scratch memory, as unoptimised ones do"));
    }
    if flag(resources, GROUP_INFO_BIT) {
        return Err(unsupported!("a kernel that asks for the workgroup information register"));
    }
    if !(1..=MAX_GROUP_SIZE).contains(&group_size.map(u64::from).iter().product()) {
        return Err(fault!("a kernel was launched with workgroups of size {group_size:?}"));
    }

    let pair = |value: u64| [value as u32, (value >> 32) as u32];
    // In the order of the bits of `properties`. The zeros describe scratch memory.
    let offered: [&[u32]; 7] = [
        &[0; 4],
        &pair(queue.address(index * size_of::<Packet>() as u64)),
        &pair(queue.read_pointer - QUEUE_READ_POINTER),
        &pair(arguments),
        &pair(index),
        &[0; 2],
        &[0],
    ];
    let wanted = (0..).zip(offered).filter(|&(bit, _)| flag(properties, bit));
    let mut user_registers: Vec<u32> = wanted.flat_map(|(_, words)| words).copied().collect();
    user_registers.resize(field(resources, 1, 5) as usize, 0);

    for group in points(array::from_fn(|axis| grid_size[axis].div_ceil(group_size[axis]))) {
        let group_ids = (GROUP_ID_X_BIT..).zip(group).filter(|&(bit, _)| flag(resources, bit)).map(|(_, id)| id);
        let registers: Vec<u32> = user_registers.iter().copied().chain(group_ids).collect();
        // The last group along an axis may be cut short.
        let size = array::from_fn(|axis| group_size[axis].min(grid_size[axis] - group[axis] * group_size[axis]));
        let packed_item_ids: Vec<u32> = points(size).map(|[x, y, z]| x | y << 10 | z << 20).collect();
        for items in packed_item_ids.chunks(LANES) {
            let mut wave = Wave::new(memory, entry);
            wave.scalars[..registers.len()].copy_from_slice(&registers);
            wave.vectors[0][..items.len()].copy_from_slice(items);
            wave.set_mask(EXEC, u64::MAX >> (LANES - items.len()))?;
            wave.run()?;
        }
    }
    Ok(())
}

fn points([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}
