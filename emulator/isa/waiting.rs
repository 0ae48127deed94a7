//! Recognises a load that waits for a flag. An atomic load's own bits may be those of an ordinary one.

use alloc::vec::Vec;
use core::iter;
use core::ops::Range;

use super::access::Access;
use super::control::Control;
use super::place::Decoder;
use super::{Instruction, Pause};
use crate::memory::{Memory, Reach};
use crate::protocol::Gpu;

/// Without optimisation, such a loop has about a hundred instructions.
const LONGEST_LOOP: usize = 200;
const LONGEST_ENTRY: usize = 24;

/// Whether the load at `pc` is in a loop that reads one address over and over. A compiler would have moved an ordinary
/// load out of such a loop.
pub fn is_waiting_for_a_flag(gpu: Gpu, pc: u64, memory: &'static Memory) -> bool {
    let mut reach = Reach::new(memory);
    // The compiler may make the loop's first load ahead of it, and skip the loop if the flag is up.
    let onwards = decode(gpu, pc, &mut reach);
    let ahead = onwards.windows(2).take(LONGEST_ENTRY);
    let mut has_branched = false;
    let mut accesses = ahead.filter_map(|pair| {
        has_branched |= matches!(pair[1].0, Instruction::Control(Control::Branch { .. }));
        matches!(pair[1].0, Instruction::Access(_)).then_some((pair[0].1, has_branched))
    });
    let next = accesses.next().filter(|(_, has_branched)| *has_branched);
    is_in_such_a_loop(gpu, pc, &mut reach) || next.is_some_and(|(pc, _)| is_in_such_a_loop(gpu, pc, &mut reach))
}

fn is_in_such_a_loop(gpu: Gpu, pc: u64, reach: &mut Reach) -> bool {
    let onwards = decode(gpu, pc, reach);
    let Some((Instruction::Access(load), _)) = onwards.first() else { return false };
    if load.only_loads_into().is_none() {
        return false;
    }
    let back = onwards.iter().find_map(|(instruction, after)| match instruction {
        Instruction::Control(Control::Branch { target, .. }) if *target <= pc => Some((*target, *after)),
        _ => None,
    });
    let Some((start, end)) = back else { return false };
    let body = decode(gpu, start, reach);
    let Some(last) = body.iter().position(|(_, after)| *after == end) else { return false };
    let body = || body[..=last].iter().map(|(instruction, _)| instruction);
    body().all(|instruction| keeps_the_address(instruction, load)) || body().all(cannot_count)
}

/// Each instruction, with the address that follows it.
pub(super) fn decode(gpu: Gpu, mut address: u64, reach: &mut Reach) -> Vec<(Instruction, u64)> {
    let next = || {
        let mut decoder = Decoder::new(gpu, address, reach);
        let instruction = decoder.instruction().ok()?;
        address = decoder.pc;
        Some((instruction, address))
    };
    iter::from_fn(next).take(LONGEST_LOOP).collect()
}

fn stays_in_the_loop(control: &Control) -> bool {
    !matches!(control, Control::Pause(Pause::Barrier | Pause::Ended) | Control::Jump { .. })
}

fn keeps_the_address(instruction: &Instruction, load: &Access) -> bool {
    let (vectors, scalars) = load.address_registers();
    let are_apart = |a: &Range<usize>, b: Range<usize>| b.is_empty() || a.end <= b.start || b.end <= a.start;
    match instruction {
        Instruction::Access(access) => access.only_loads_into().is_some_and(|to| are_apart(&vectors, to)),
        Instruction::Vector(vector) => vector.is_constant() || are_apart(&vectors, vector.written()),
        Instruction::Scalar(scalar) => are_apart(&scalars, scalar.written()),
        Instruction::CrossLane(cross_lane) => !cross_lane.written().any(|register| vectors.contains(&register)),
        Instruction::Control(control) => stays_in_the_loop(control),
        _ => false,
    }
}

/// Code that is not optimised loads the address anew each time. But to step through an array, it would have to add.
fn cannot_count(instruction: &Instruction) -> bool {
    match instruction {
        Instruction::Access(_) | Instruction::CrossLane(_) => true,
        Instruction::Vector(vector) => vector.only_moves_or_tests(),
        Instruction::Packed(packed) => packed.only_moves(),
        Instruction::Scalar(scalar) => scalar.only_moves_or_tests(),
        Instruction::Control(control) => stays_in_the_loop(control),
        _ => false,
    }
}
