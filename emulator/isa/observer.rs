//! What the interpreter tells of a running wave. It knows nothing of what is made of it.

use core::ops::Range;

use super::Instruction;
use super::control::Control;
use super::wave::{LANES, LAST_VECTOR, Row, Wave};

pub trait Observer {
    fn touches(&mut self, touch: &Touch);
    /// It flushes or invalidates a cache.
    fn fences(&mut self);
    /// Whether to tell it of each `Flow`.
    fn follows_values(&self) -> bool;
    fn computes(&mut self, flow: &Flow);
}

/// One access by the lanes of a wave. A scalar instruction's is lane 0's.
pub struct Touch<'a> {
    pub pc: u64,
    pub manner: Manner<'a>,
    /// It bypasses a cache, as volatile and most atomic accesses do.
    pub is_coherent: bool,
    /// It goes through a buffer's descriptor, as libraries do to load whole tiles.
    pub is_buffered: bool,
    pub lanes: u64,
    /// Those, and the active lanes that reach no memory. A load gives these zero.
    pub active: u64,
    /// Those of shared and private memory lie in their apertures.
    pub addresses: &'a [u64],
    pub bytes: usize,
    /// All lanes reach one word each, one after the other. Most accesses do.
    pub is_a_row: bool,
    /// The vector registers that hold a store's or an atomic's data, or get a load's.
    pub data: Range<usize>,
}

#[derive(Clone, Copy)]
pub enum Manner<'a> {
    Load,
    /// The compiler rounds these up to a power of two of words.
    ScalarLoad,
    /// What memory holds, and what it is about to.
    Store {
        old: &'a [Row],
        new: &'a [Row],
    },
    /// It combines a value with the one in memory.
    Accumulate {
        returns_old: bool,
    },
    /// A compare-and-swap, or a look at a flag in the manner of `atomicAdd(flag, 0)`.
    Update,
    /// An atomic or scalar write that does not depend on the old value.
    Replace {
        returns_old: bool,
    },
}

/// Stands in a `Flow` for the scalar registers, as a loop reads one lane after another into them.
pub const GATHERED: usize = LAST_VECTOR + 1;

/// The vector registers that an instruction writes.
pub struct Flow {
    pub to: Range<usize>,
    pub lanes: u64,
    /// For the first two, the registers that it depends on, each with the lanes in which it does. It may depend on more.
    pub from: [[(usize, u64); 3]; 2],
    /// The lane that each one reads, if that is not its own.
    pub shuffle: Option<[u8; LANES]>,
    /// The result is one of them, unchanged.
    pub is_copy: bool,
}

impl Flow {
    pub(super) fn opaque(to: Range<usize>, lanes: u64) -> Self {
        Self { to, lanes, from: [[(0, 0); 3]; 2], shuffle: None, is_copy: false }
    }
}

impl Instruction {
    /// Before it runs. An access tells of itself, once its addresses are known.
    #[inline(never)]
    pub(super) fn tell(&self, wave: &Wave, observer: &mut dyn Observer) {
        match self {
            Self::Control(Control::Fence) => observer.fences(),
            _ if !observer.follows_values() => {}
            Self::Vector(_) if wave.is_indexing => observer.computes(&Flow::opaque(0..LAST_VECTOR + 1, wave.exec())),
            Self::Vector(vector) => observer.computes(&vector.flow(wave)),
            Self::Packed(packed) => observer.computes(&packed.flow(wave)),
            Self::Matrix(matrix) => observer.computes(&Flow::opaque(matrix.written(), u64::MAX)),
            Self::CrossLane(cross_lane) => {
                cross_lane.written().for_each(|register| observer.computes(&cross_lane.flow(register, wave)));
            }
            _ => {}
        }
    }
}
