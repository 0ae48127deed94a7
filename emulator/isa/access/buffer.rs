//! Buffers: memory that is reached through a descriptor of four scalar registers, which also bounds it.
//!
//! Past the end, a load gives zero and a store does nothing. The libraries rely on that at the edges of a matrix.

use core::array;

use crate::isa::place::Uniform;
use crate::isa::wave::{LANES, Wave};
use crate::{field, flag};

/// In the last word of a descriptor: the lane's number is added to the index.
pub const BUFFER_PER_LANE_BIT: u32 = 23;
const SWIZZLE_BIT: u32 = 31;

/// The numbers are registers.
#[derive(Clone, Copy)]
pub struct Buffer {
    pub descriptor: usize,
    pub scalar: Uniform,
    pub index: Option<usize>,
    pub vector: Option<usize>,
}

/// Which parts of an access lie within the buffer.
pub struct Bounds {
    /// For each word of the access, the lanes in which it does.
    pub lanes: [u64; 4],
    /// From one word of a lane to its next.
    pub step: i64,
}

pub fn base_of(wave: &Wave, descriptor: usize) -> u64 {
    wave.pair(descriptor) & 0xffff_ffff_ffff
}

pub fn stride_of(wave: &Wave, descriptor: usize) -> u32 {
    field(wave.scalars[descriptor + 1], 16, 14)
}

impl Buffer {
    /// The descriptor that a launch gives for private memory has no address and no stride.
    #[inline(always)]
    pub fn is_private(&self, wave: &Wave) -> bool {
        let has_no_address = matches!(wave.scalars[self.descriptor + 1], 0 | u32::MAX);
        self.index.is_none() && has_no_address && flag(wave.scalars[self.descriptor + 3], BUFFER_PER_LANE_BIT)
    }

    /// Gives each lane's address. An access is `count` pieces of `piece` bytes, and each is checked by itself.
    #[inline(always)]
    pub fn locate(&self, wave: &Wave, offset: u32, piece: u64, count: usize, addresses: &mut [u64; LANES]) -> Bounds {
        let [_, _, records, format] = array::from_fn(|word| wave.scalars[self.descriptor + word]);
        let start = wave.uniform(self.scalar) as u32;
        let base = base_of(wave, self.descriptor) + u64::from(start);
        let row = |register: Option<usize>| register.map_or(&[0; LANES], |register| &wave.vectors[register]);
        // Only this sum wraps.
        let mut offsets = *row(self.vector);
        for (address, position) in addresses.iter_mut().zip(&mut offsets) {
            *position = position.wrapping_add(offset);
            *address = base + u64::from(*position);
        }

        let mut bounds = Bounds { lanes: [wave.exec(); 4], step: 4 };
        let adds_lane = flag(format, BUFFER_PER_LANE_BIT);
        if adds_lane || self.index.is_some() {
            bounds.step = self.add_indices(wave, base, row(self.index), &offsets, addresses);
        }
        match self.index {
            None if adds_lane => {}
            Some(index) if stride_of(wave, self.descriptor) != 0 => {
                bounds.lanes = [wave.exec() & below(&wave.vectors[index], records); 4];
            }
            _ => {
                let limit = |pieces: usize| {
                    (u64::from(records) + 1).saturating_sub(u64::from(start) + pieces as u64 * piece) as u32
                };
                if offsets.iter().fold(0, |highest, &position| position.max(highest)) >= limit(count) {
                    for (word, lanes) in bounds.lanes[..count].iter_mut().enumerate() {
                        *lanes &= below(&offsets, limit(word + 1));
                    }
                }
            }
        }
        bounds
    }

    /// Moves each address to its record, and gives the distance between a record's words.
    #[inline(never)]
    fn add_indices(
        &self,
        wave: &Wave,
        base: u64,
        indices: &[u32; LANES],
        offsets: &[u32; LANES],
        addresses: &mut [u64; LANES],
    ) -> i64 {
        let (layout, format) = (wave.scalars[self.descriptor + 1], wave.scalars[self.descriptor + 3]);
        let is_swizzled = flag(format, BUFFER_PER_LANE_BIT) && flag(layout, SWIZZLE_BIT);
        let adds_lane = flag(format, BUFFER_PER_LANE_BIT) && (is_swizzled || self.index.is_none());
        // The bits of the data format then extend the stride.
        let stride = stride_of(wave, self.descriptor) | if adds_lane { field(format, 15, 4) << 14 } else { 0 };
        // A swizzle interleaves the words of this many records.
        let group: u64 = if is_swizzled { 8 << field(format, 21, 2) } else { 1 };
        for (lane, address) in addresses.iter_mut().enumerate() {
            let index = u64::from(indices[lane].wrapping_add(if adds_lane { lane as u32 } else { 0 }));
            let offset = u64::from(offsets[lane]);
            *address =
                base + (index / group * u64::from(stride) + (offset & !3)) * group + index % group * 4 + offset % 4;
        }
        4 * group as i64
    }
}

#[inline(always)]
fn below(values: &[u32; LANES], limit: u32) -> u64 {
    (0..LANES).fold(0, |lanes, lane| lanes | u64::from(values[lane] < limit) << lane)
}
