//! The memory that a kernel can reach: allocations, its workgroup's shared memory, and each thread's private memory.

use alloc::vec::Vec;
use core::cell::Cell;
use core::ptr;
use core::sync::atomic::Ordering::SeqCst;

use super::{LANES, Memory, Region, Width, exchange};
use crate::protocol::Stop;
use crate::stop::Result;

/// Where shared and private memory appear among the addresses of a flat access.
pub const SHARED_APERTURE: u64 = 1 << 48;
pub const PRIVATE_APERTURE: u64 = 2 << 48;
/// Tensile's `ldsOOB`.
const FAR_FROM_SHARED_MEMORY: u64 = 0xf0_0000;
const RECENT_REGIONS: usize = 16;
const NO_REGION: Region = Region { start: 0, mapped: 0, size: 0, host_address: 0, is_code: false };

/// Outside shared memory, a GPU reads zero and writes nothing. The libraries ask for that with an offset this far out.
/// Anything nearer is taken for an overrun.
pub(super) fn is_far_from_shared_memory(address: u64) -> bool {
    (FAR_FROM_SHARED_MEMORY..=1 << 32).contains(&address.abs_diff(SHARED_APERTURE))
}

/// Shared or private memory. Like the real thing, it starts with whatever was left in it.
pub struct Local {
    cells: Vec<Cell<u128>>,
    size: u64,
    /// From one lane's copy to the next. Zero if they share one.
    lane_stride: u64,
}

impl Local {
    pub const fn new() -> Self {
        Self { cells: Vec::new(), size: 0, lane_stride: 0 }
    }

    pub fn make_shared(&mut self, size: u32) {
        self.resize(size, size.div_ceil(16) as usize, 0);
    }

    pub fn make_private(&mut self, size: u32) {
        // An odd stride keeps the lanes out of each other's cache sets.
        let cells = size.div_ceil(16) as usize | 1;
        self.resize(size, cells * LANES, 16 * cells as u64);
    }

    fn resize(&mut self, size: u32, cells: usize, lane_stride: u64) {
        self.cells.resize(cells, Cell::new(0));
        (self.size, self.lane_stride) = (size.into(), lane_stride);
    }

    fn window(&self, start: u64) -> Window {
        let (size, host_address) = (self.size, self.cells.as_ptr() as u64);
        let region = Region { start, mapped: size.next_multiple_of(16), size, host_address, is_code: false };
        Window { region, lane_stride: self.lane_stride }
    }
}

/// A stretch of addresses, and where it lies in the host's memory.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub region: Region,
    pub lane_stride: u64,
}

impl Region {
    /// An access that may have been widened need only start within what was asked for.
    #[inline(always)]
    pub(super) fn allows(&self, address: u64, bytes: usize, may_be_widened: bool) -> bool {
        let offset = address.wrapping_sub(self.start);
        offset < self.size && offset + bytes as u64 <= if may_be_widened { self.mapped } else { self.size }
    }
}

/// One thread's way into global memory. It remembers regions, so as to need no lock.
pub struct Reach {
    memory: &'static Memory,
    changes: u64,
    recent: [Region; RECENT_REGIONS],
    oldest: usize,
}

impl Reach {
    pub fn new(memory: &'static Memory) -> Self {
        Self { memory, changes: memory.changes.load(SeqCst), recent: [NO_REGION; RECENT_REGIONS], oldest: 0 }
    }

    pub fn forget_what_changed(&mut self) {
        if self.memory.changes.load(SeqCst) != self.changes {
            *self = Self::new(self.memory);
        }
    }

    #[inline(always)]
    fn region_at(&mut self, address: u64) -> Region {
        match self.recent.iter().find(|region| address.wrapping_sub(region.start) < region.mapped) {
            Some(region) => *region,
            None => self.look_up(address),
        }
    }

    #[inline(never)]
    fn look_up(&mut self, address: u64) -> Region {
        let region = self.memory.region_at(address).unwrap_or(NO_REGION);
        self.recent[self.oldest] = region;
        self.oldest = (self.oldest + 1) % RECENT_REGIONS;
        region
    }

    /// `address` is a multiple of four.
    #[inline(always)]
    pub fn read_words(&mut self, address: u64, words: &mut [u32]) -> Result<()> {
        let (region, bytes) = (self.region_at(address), size_of_val(words));
        if !address.is_multiple_of(4) || !region.allows(address, bytes, true) {
            return Err(self.stray(address, bytes, false));
        }
        let host = (region.host_address + (address - region.start)) as *const u32;
        for (index, word) in words.iter_mut().enumerate() {
            // SAFETY: the words are aligned, and within the region.
            *word = unsafe { ptr::read_volatile(host.add(index)) };
        }
        Ok(())
    }

    /// Atomically replaces a value, and gives the old one.
    pub fn update(&mut self, address: u64, width: Width, change: &dyn Fn(u64) -> u64) -> Result<u64> {
        let (region, bytes) = (self.region_at(address), width as usize);
        if !region.allows(address, bytes, false) {
            return Err(self.stray(address, bytes, true));
        }
        let host = (region.host_address + (address - region.start)) as *mut u8;
        // SAFETY: the value is within the region.
        let old = unsafe { exchange(host, width, &|old| Some(change(old))) };
        old.ok_or_else(|| fault!("it made an atomic access of {bytes} bytes to a misaligned address"))
    }

    #[cold]
    fn stray(&self, address: u64, bytes: usize, writes: bool) -> Stop {
        fault!("it {} {bytes} bytes at {address:#x}, {}", verb(writes), self.memory.describe(address))
    }
}

pub struct Spaces<'a> {
    pub global: &'a mut Reach,
    pub shared: &'a Local,
    pub private: &'a Local,
}

impl Spaces<'_> {
    #[inline(always)]
    pub(super) fn window_at(&mut self, address: u64) -> Window {
        match address >> 48 << 48 {
            SHARED_APERTURE => self.shared.window(SHARED_APERTURE),
            PRIVATE_APERTURE => self.private.window(PRIVATE_APERTURE),
            _ => Window { region: self.global.region_at(address), lane_stride: 0 },
        }
    }

    #[cold]
    pub(super) fn stray(&self, address: u64, bytes: usize, writes: bool) -> Stop {
        let locals = [
            (SHARED_APERTURE, self.shared, "the block's shared memory", ""),
            (PRIVATE_APERTURE, self.private, "its private memory", "; deep calls need a larger hipLimitStackSize"),
        ];
        for (aperture, Local { size, .. }, name, advice) in locals {
            if let Ok(offset) = i32::try_from(address.wrapping_sub(aperture) as i64) {
                return fault!(
                    "it {} {bytes} bytes at offset {offset} of {name}, which has {size}{advice}",
                    verb(writes)
                );
            }
        }
        self.global.stray(address, bytes, writes)
    }
}

fn verb(writes: bool) -> &'static str {
    if writes { "wrote" } else { "read" }
}
