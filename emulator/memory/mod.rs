//! The GPU's address space. Like a real GPU, ours reaches only what the driver was asked to allocate.

mod lanes;
mod reach;

use alloc::collections::{BTreeMap, VecDeque};
use alloc::format;
use alloc::string::String;
use core::ops::Range;
use core::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};
use core::{mem, ptr};

pub use self::lanes::{LANES, LaneResult, Pointers, Request, Row, lanes_of};
pub use self::reach::{Local, PRIVATE_APERTURE, Reach, SHARED_APERTURE, Spaces};
use crate::stop::Result;
use crate::sys::Lock;

const PAGE_BYTES: u64 = 4096;
const REMEMBERED_FREES: usize = 64;

#[derive(Clone, Copy)]
struct Region {
    start: u64,
    /// Whole pages.
    mapped: u64,
    /// The bytes that were asked for, where that is known. Kernels are held to it.
    size: u64,
    host_address: u64,
    /// A kernel in it has been launched.
    is_code: bool,
}

/// The size of an atomic access, in bytes.
#[derive(Clone, Copy)]
pub enum Width {
    Word = 4,
    Double = 8,
}

pub struct Memory {
    regions: Lock<BTreeMap<u64, Region>>,
    freed: Lock<VecDeque<Region>>,
    /// Counts what would make a copy of a region wrong.
    changes: AtomicU64,
}

impl Memory {
    pub const fn new() -> Self {
        Self { regions: Lock::new(BTreeMap::new()), freed: Lock::new(VecDeque::new()), changes: AtomicU64::new(0) }
    }

    /// # Safety
    /// The `size` bytes at `host_address` must stay mapped until `unmap` and the end of any kernel that uses them,
    /// and be aligned like `start`.
    pub unsafe fn map(&self, start: u64, size: u64, host_address: u64) {
        self.regions
            .with(|regions| regions.insert(start, Region { start, mapped: size, size, host_address, is_code: false }));
    }

    /// Records that only the first `size` bytes of the region at `start` were asked for.
    pub fn trim(&self, start: u64, size: u64) {
        self.regions.with(|regions| regions.get_mut(&start).map(|region| region.size = size.min(region.mapped)));
        self.changes.fetch_add(1, SeqCst);
    }

    /// The start of the region that holds a kernel, the first time that it is asked for.
    pub fn newly_run_code(&self, kernel: u64) -> Option<u64> {
        self.regions.with(|regions| {
            let region = regions.range_mut(..=kernel).next_back()?.1;
            (kernel - region.start < region.mapped && !mem::replace(&mut region.is_code, true)).then_some(region.start)
        })
    }

    /// Like `trim`, unless that would cut off so much that something else may lie there.
    pub fn trim_last_page(&self, start: u64, size: u64) {
        if self.region_at(start).is_some_and(|region| region.mapped.saturating_sub(size) <= PAGE_BYTES) {
            self.trim(start, size);
        }
    }

    pub fn unmap(&self, start: u64) {
        let region = self.regions.with(|regions| regions.remove(&start));
        self.changes.fetch_add(1, SeqCst);
        self.freed.with(|freed| {
            freed.truncate(REMEMBERED_FREES - 1);
            region.map(|region| freed.push_front(region))
        });
    }

    /// As on a real node, registered memory can be reached by the host's address too. `__managed__` variables need that.
    fn region_at(&self, address: u64) -> Option<Region> {
        let holds_it = |region: &Region| address.wrapping_sub(region.start) < region.mapped;
        self.regions.with(|regions| {
            let before = regions.range(..=address).next_back().map(|(_, region)| *region);
            let mut by_host_address = regions.values().map(|region| Region { start: region.host_address, ..*region });
            before.filter(holds_it).or_else(|| by_host_address.find(holds_it))
        })
    }

    /// The bytes that were asked for.
    pub fn allocation_at(&self, address: u64) -> Option<Range<u64>> {
        self.region_at(address).map(|region| region.start..region.start + region.size)
    }

    pub fn is_in_a_module(&self, address: u64) -> bool {
        self.region_at(address).is_some_and(|region| region.is_code)
    }

    /// Where a stray address lies, as seen from the nearest allocation.
    fn describe(&self, address: u64) -> String {
        let name = |&Region { start, size, is_code, .. }: &Region| match is_code {
            true => format!("the `__device__` variables of the module at {start:#x}"),
            false => format!("the allocation of {size} bytes at {start:#x}"),
        };
        let holds_it = |region: &Region| address.wrapping_sub(region.start) < region.size;
        let freed = self.freed.with(|freed| freed.iter().copied().find(holds_it));
        let (before, after) = self.regions.with(|regions| {
            let copy = |(_, region): (_, &Region)| *region;
            (regions.range(..=address).next_back().map(copy), regions.range(address..).next().map(copy))
        });
        let past = before.map(|region| (address.saturating_sub(region.start + region.size), "past the end of", region));
        let ahead = after.map(|region| (region.start - address, "before", region));
        match (freed, past.into_iter().chain(ahead).min_by_key(|&(distance, ..)| distance)) {
            (_, Some((0, _, region))) if holds_it(&region) => format!("across the end of {}", name(&region)),
            (_, Some((0, _, region))) => format!("just past the end of {}", name(&region)),
            (Some(region), _) if self.region_at(address).is_none() => format!("in {}, which was freed", name(&region)),
            _ if address < 1 << 20 => "through a null pointer".into(),
            (_, Some((distance @ ..0x10_0000, side, region))) => format!("{distance} bytes {side} {}", name(&region)),
            (_, Some((_, _, region))) => {
                format!("far from GPU memory, as a host pointer is; the nearest is {}", name(&region))
            }
            (_, None) => "where nothing is allocated".into(),
        }
    }

    /// Calls `access` with a host pointer, the bytes done so far and a length, for each region that the range crosses.
    fn visit(
        &self,
        verb: &str,
        start: u64,
        length: usize,
        mut access: impl FnMut(*mut u8, usize, usize),
    ) -> Result<()> {
        let mut done = 0;
        while done < length {
            let address = start.wrapping_add(done as u64);
            let Some(region) = self.region_at(address) else {
                return Err(fault!("the GPU {verb} address {address:#x}, {}", self.describe(address)));
            };
            let offset = address - region.start;
            let part = (length - done).min((region.mapped - offset) as usize);
            access((region.host_address + offset) as *mut u8, done, part);
            done += part;
        }
        Ok(())
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: `visit` stays within `bytes` and within a region.
        self.visit("read", address, bytes.len(), |host, done, part| unsafe {
            ptr::copy(host, bytes[done..].as_mut_ptr(), part);
        })
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: as in `read`.
        self.visit("wrote to", address, bytes.len(), |host, done, part| unsafe {
            ptr::copy(bytes[done..].as_ptr(), host, part);
        })
    }

    pub fn words<const COUNT: usize>(&self, address: u64) -> Result<[u32; COUNT]> {
        let mut words = [[0; 4]; COUNT];
        self.read(address, words.as_flattened_mut())?;
        Ok(words.map(u32::from_le_bytes))
    }

    /// Atomically replaces a value, unless `change` gives `None`. Returns the old one.
    fn exchange(&self, address: u64, width: Width, change: impl Fn(u64) -> Option<u64>) -> Result<u64> {
        let mut old = None;
        // SAFETY: regions end on page boundaries, so an aligned value is whole.
        self.visit("accessed", address, 1, |host, _, _| old = unsafe { exchange(host, width, &change) })?;
        old.ok_or_else(|| fault!("the GPU made an atomic access to the misaligned address {address:#x}"))
    }

    pub fn update(&self, address: u64, width: Width, change: impl Fn(u64) -> u64) -> Result<u64> {
        self.exchange(address, width, |old| Some(change(old)))
    }

    pub fn load(&self, address: u64, width: Width) -> Result<u64> {
        self.exchange(address, width, |_| None)
    }

    pub fn store(&self, address: u64, width: Width, value: u64) -> Result<()> {
        self.update(address, width, |_| value).map(drop)
    }
}

/// Gives the old value, or nothing when `host` is not aligned.
///
/// # Safety
/// If it is aligned, the value at `host` must be mapped.
unsafe fn exchange(host: *mut u8, width: Width, change: &dyn Fn(u64) -> Option<u64>) -> Option<u64> {
    let narrow = |old: u32| change(old.into()).map(|new| new as u32);
    // SAFETY: the value is aligned, and the caller vouches for the rest.
    host.addr().is_multiple_of(width as usize).then(|| unsafe {
        match width {
            Width::Double => {
                AtomicU64::from_ptr(host.cast()).fetch_update(SeqCst, SeqCst, change).unwrap_or_else(|old| old)
            }
            Width::Word => {
                AtomicU32::from_ptr(host.cast()).fetch_update(SeqCst, SeqCst, narrow).unwrap_or_else(|old| old).into()
            }
        }
    })
}

/// The 64-bit value in `words[index]` and the word after it.
pub fn double(words: &[u32], index: usize) -> u64 {
    u64::from(words[index]) | u64::from(words[index + 1]) << 32
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::protocol::Stop;

    impl Memory {
        /// Zeros from 0x1000 up to 0x4000, as three regions.
        pub fn for_test() -> &'static Self {
            let memory = Box::leak(Box::new(Self::new()));
            for address in [0x1000, 0x2000, 0x3000] {
                // SAFETY: the page is leaked, so it stays mapped.
                unsafe { memory.map(address, 0x1000, vec![0_u64; 0x200].leak().as_mut_ptr() as u64) };
            }
            memory
        }

        pub fn put(&self, address: u64, words: &[u32]) {
            self.write(address, &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>()).unwrap();
        }
    }

    #[test]
    fn an_access_may_cross_regions_but_not_leave_them() {
        let memory = Memory::for_test();
        memory.put(0x1ffc, &[1, 2]);
        assert_eq!(memory.words(0x1ffc), Ok([1, 2]));
        assert_eq!(memory.load(0x2000, Width::Word), Ok(2));
        memory.unmap(0x2000);
        for address in [0, 0xfff, 0x1ffd, 0x2000, 0x3ffd, u64::MAX] {
            assert!(matches!(memory.write(address, &[0; 4]), Err(Stop::Fault(_))), "{address:#x}");
        }
        assert!(matches!(memory.load(0x1004, Width::Double), Err(Stop::Fault(_))));
    }

    #[test]
    fn a_stray_address_is_told_from_the_nearest_allocation() {
        let memory = Memory::new();
        for start in [0x100_0000, 0x101_0000, 0x102_0000] {
            // SAFETY: nothing is read or written.
            unsafe { memory.map(start, 0x1000, start) };
            memory.trim(start, 400);
        }
        memory.unmap(0x102_0000);
        let places = [
            (8, "through a null pointer"),
            (0x100_018e, "across the end of the allocation of 400 bytes at 0x1000000"),
            (0x100_0190, "just past the end of the allocation of 400 bytes at 0x1000000"),
            (0x100_0198, "8 bytes past the end of the allocation of 400 bytes at 0x1000000"),
            (0x100_fffc, "4 bytes before the allocation of 400 bytes at 0x1010000"),
            (0x102_0004, "in the allocation of 400 bytes at 0x1020000, which was freed"),
            (
                1 << 40,
                "far from GPU memory, as a host pointer is; the nearest is the allocation of 400 bytes at 0x1010000",
            ),
        ];
        for (address, place) in places {
            assert_eq!(memory.describe(address), place);
        }
    }
}
