//! Moves between lanes, and between a lane and a scalar register.

use core::array;

use super::observer::{Flow, GATHERED};
use super::place::Uniform;
use super::wave::{LANES, Row, Wave};
use crate::memory::lanes_of;
use crate::{field, flag};

/// The numbers are registers, but for `offset` and `pattern`.
pub enum CrossLane {
    /// With no lane, the first active one.
    Read {
        to: usize,
        from: usize,
        lane: Option<Uniform>,
    },
    Write {
        to: usize,
        value: Uniform,
        lane: Uniform,
    },
    Swap(usize, usize),
    /// Each lane takes the value of the lane that it addresses.
    Pull {
        to: usize,
        from: usize,
        address: usize,
        offset: u32,
    },
    /// Each lane gives its value to the lane that it addresses.
    Push {
        to: usize,
        from: usize,
        address: usize,
        offset: u32,
    },
    Swizzle {
        to: usize,
        from: usize,
        pattern: u32,
    },
}

impl CrossLane {
    /// Of the vector registers, and `GATHERED`.
    pub fn written(&self) -> impl Iterator<Item = usize> {
        let registers = match *self {
            Self::Read { lane: Some(Uniform::Register(_)), .. } => [Some(GATHERED), None],
            Self::Read { .. } => [None; 2],
            Self::Swap(a, b) => [Some(a), Some(b)],
            Self::Write { to, .. } | Self::Pull { to, .. } | Self::Push { to, .. } | Self::Swizzle { to, .. } => {
                [Some(to), None]
            }
        };
        registers.into_iter().flatten()
    }

    /// Into one of the registers that it writes. HIP's shuffles all pull.
    pub fn flow(&self, to: usize, wave: &Wave) -> Flow {
        if let Self::Read { from, lane: Some(lane), .. } = *self {
            let shuffle = Some([wave.uniform(lane) as u8 % LANES as u8; LANES]);
            let from = [[(from, u64::MAX), (to, u64::MAX), (0, 0)], [(0, 0); 3]];
            return Flow { shuffle, from, ..Flow::opaque(to..to + 1, u64::MAX) };
        }
        let Self::Pull { from, address, offset, .. } = *self else { return Flow::opaque(to..to + 1, u64::MAX) };
        let shuffle = Some(wave.vectors[address].map(|address| addressed(address, offset) as u8));
        let mut flow = Flow { shuffle, is_copy: true, ..Flow::opaque(to..to + 1, wave.exec()) };
        flow.from[0][0] = (from, wave.exec());
        flow
    }

    pub fn run(&self, wave: &mut Wave) {
        let exec = wave.exec();
        match *self {
            Self::Read { to, from, lane } => {
                let lane = lane.map_or(wave.first_lane(), |lane| wave.uniform(lane) as usize % LANES);
                wave.scalars[to] = wave.vectors[from][lane];
            }
            Self::Write { to, value, lane } => {
                wave.vectors[to][wave.uniform(lane) as usize % LANES] = wave.uniform(value) as u32;
            }
            Self::Swap(a, b) => {
                let (first, second) = (wave.vectors[a], wave.vectors[b]);
                wave.set_row(a, &second, exec);
                wave.set_row(b, &first, exec);
            }
            Self::Pull { to, from, address, offset } => {
                let row = gather(&wave.vectors[from], exec, |lane| addressed(wave.vectors[address][lane], offset));
                wave.set_row(to, &row, exec);
            }
            Self::Push { to, from, address, offset } => {
                let mut row = [0; LANES];
                for lane in lanes_of(exec) {
                    row[addressed(wave.vectors[address][lane], offset)] = wave.vectors[from][lane];
                }
                wave.set_row(to, &row, exec);
            }
            Self::Swizzle { to, from, pattern } => {
                let row = gather(&wave.vectors[from], exec, |lane| swizzled(lane as u32, pattern) as usize);
                wave.set_row(to, &row, exec);
            }
        }
    }
}

fn addressed(address: u32, offset: u32) -> usize {
    (address.wrapping_add(offset) / 4) as usize % LANES
}

/// An inactive lane gives zero.
fn gather(row: &Row, exec: u64, source_of: impl Fn(usize) -> usize) -> Row {
    array::from_fn(|lane| if exec >> source_of(lane) & 1 == 1 { row[source_of(lane)] } else { 0 })
}

fn swizzled(lane: u32, pattern: u32) -> u32 {
    let (mask, middle, top) = (field(pattern, 0, 5), field(pattern, 5, 5), field(pattern, 10, 5));
    let within_half = match pattern {
        ..0x8000 => (lane & mask | middle) ^ top,
        0x8000..0xc000 => within_quad(lane, pattern),
        0xc000..0xe000 => lane & mask | (if flag(pattern, 10) { lane + 32 - middle } else { lane + middle }) & !mask,
        // The order of an FFT.
        _ => lane & mask | lane.reverse_bits() >> 27 >> mask.count_ones(),
    };
    lane & 32 | within_half & 31
}

fn within_quad(lane: u32, pattern: u32) -> u32 {
    lane & !3 | field(pattern, lane % 4 * 2, 2)
}

/// Data-parallel primitives: the first source of a vector instruction comes from another lane.
#[derive(Clone)]
pub struct Dpp {
    sources: [Option<u8>; LANES],
    /// The rows and banks that are written.
    enabled: u64,
    /// A lane with no source gets zero. Otherwise it is not written.
    fills_with_zero: bool,
}

impl Dpp {
    pub fn new(word: u32) -> Option<Self> {
        let control = field(word, 8, 9);
        let count = control % 16;
        let mut dpp = Self { sources: [None; LANES], enabled: 0, fills_with_zero: flag(word, 19) };
        for lane in 0..LANES as u32 {
            let (row, column) = (lane & !15, lane % 16);
            let source = match control {
                0x000..=0x0ff => Some(within_quad(lane, control)),
                0x101..=0x10f => (column + count < 16).then_some(lane + count),
                0x111..=0x11f => column.checked_sub(count).map(|column| row + column),
                0x121..=0x12f => Some(row + (column + 16 - count) % 16),
                0x130 => (lane < 63).then_some(lane + 1),
                0x134 => Some((lane + 1) % 64),
                0x138 => lane.checked_sub(1),
                0x13c => Some((lane + 63) % 64),
                0x140 => Some(lane ^ 15),
                0x141 => Some(lane ^ 7),
                // The rows that get no broadcast read their own lanes.
                0x142 => row.checked_sub(1).or(Some(lane)),
                0x143 => Some(lane.min(31)),
                0x150..=0x15f => Some(row + count),
                _ => return None,
            };
            dpp.sources[lane as usize] = source.map(|lane| lane as u8);
            dpp.enabled |= u64::from(flag(word, 28 + lane / 16) && flag(word, 24 + column / 4)) << lane;
        }
        Some(dpp)
    }

    /// Rearranges `row`, and gives the lanes that are to be written.
    pub fn apply(&self, row: &mut Row, exec: u64) -> u64 {
        let (old, mut served) = (*row, 0);
        for (lane, source) in self.sources.iter().enumerate() {
            let source = source.filter(|source| exec >> source & 1 == 1);
            row[lane] = source.map_or(0, |source| old[usize::from(source)]);
            served |= u64::from(source.is_some() || self.fills_with_zero) << lane;
        }
        exec & self.enabled & served
    }
}
