//! Tells an observer of an access.

use core::array;
use core::ops::Range;

use super::{Access, Action, Address, Then};
use crate::isa::observer::{Flow, Manner, Observer, Touch};
use crate::isa::operation::Operation;
use crate::isa::wave::{LANES, Row, Wave};
use crate::memory::{Pointers, Request, lanes_of};

impl Access {
    #[inline(never)]
    pub(super) fn tell(
        &self,
        pc: u64,
        request: &Request,
        action: Action,
        pointers: &Pointers,
        wave: &Wave,
        observer: &mut dyn Observer,
    ) {
        let addresses: [u64; LANES] = array::from_fn(|lane| request.address(lane));
        let (bytes, count) = (request.bytes, request.bytes.div_ceil(4));
        let (lanes, is_coherent) = (pointers.lanes(), self.is_coherent);
        let (mut old, high_half);
        let (manner, first) = match action {
            Action::Load { to, .. } => (Manner::Load, to),
            Action::Store { from, is_high_half } => {
                old = [[0; LANES]; 4];
                pointers.load(&mut old[..count]);
                high_half = is_high_half.then(|| [wave.vectors[from].map(|value| value >> 16)]);
                let new = high_half.as_ref().map_or(&wave.vectors[from..][..count], |row| row);
                (Manner::Store { old: &old, new }, from)
            }
            Action::Atomic { operation, data, old_to, .. } => {
                let is_zero = |row: &Row| lanes_of(lanes).all(|lane| row[lane] == 0);
                (manner_of(operation, old_to.is_some(), wave.vectors[data[0]..][..count].iter().all(is_zero)), data[0])
            }
        };
        let data = first..first + count;
        observer.touches(&Touch {
            pc,
            manner,
            is_coherent,
            is_buffered: matches!(self.address, Address::Buffer(_)),
            lanes,
            active: wave.exec(),
            addresses: &addresses,
            bytes,
            is_a_row: pointers.is_a_row() && addresses[LANES - 1].wrapping_sub(addresses[0]) == 4 * (LANES as u64 - 1),
            data,
        });
        if let Action::Atomic { old_to: Some(to), .. } = action {
            observer.computes(&Flow::opaque(to..to + count, wave.exec()));
        }
    }

    /// The vector and the scalar registers that its address comes from.
    pub fn address_registers(&self) -> (Range<usize>, Range<usize>) {
        match self.address {
            Address::Whole(register) => (register..register + 2, 0..0),
            Address::Relative { base, offset } => (offset..offset + 1, base..base + 2),
            Address::Shared(register) => (register..register + 1, 0..0),
            // Any may be, for all that this tells.
            _ => (0..usize::MAX, 0..usize::MAX),
        }
    }

    /// The registers that it writes, if it is one plain load.
    pub fn only_loads_into(&self) -> Option<Range<usize>> {
        match (self.first.action, self.then) {
            (Action::Load { to, .. }, Then::Nothing) => Some(to..to + self.first.bytes.div_ceil(4)),
            _ => None,
        }
    }
}

pub(super) fn manner_of(operation: &Operation, returns_old: bool, may_be_zero: bool) -> Manner<'static> {
    match operation.opcode {
        0x40 | 0x60 => Manner::Replace { returns_old },
        // A compare-and-swap.
        0x41 | 0x61 | 0x90 | 0x91 | 0xd0 | 0xd1 => Manner::Update,
        _ if returns_old && may_be_zero => Manner::Update,
        _ => Manner::Accumulate { returns_old },
    }
}
