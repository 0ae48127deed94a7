//! The GPU's address space. Like a real GPU, ours reaches only what the driver was asked to allocate.

use alloc::collections::BTreeMap;
use core::ptr;
use core::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

use crate::stop::Result;
use crate::sys::Lock;

struct Region {
    size: u64,
    host_address: u64,
}

/// The size of an atomic access, in bytes.
#[derive(Clone, Copy)]
pub enum Width {
    Word = 4,
    Double = 8,
}

pub struct Memory {
    regions: Lock<BTreeMap<u64, Region>>,
}

impl Memory {
    pub const fn new() -> Self {
        Self { regions: Lock::new(BTreeMap::new()) }
    }

    /// # Safety
    /// The `size` bytes at `host_address` must stay mapped until `unmap`, and be aligned like `address`.
    pub unsafe fn map(&self, address: u64, size: u64, host_address: u64) {
        self.regions.with(|regions| regions.insert(address, Region { size, host_address }));
    }

    pub fn unmap(&self, address: u64) {
        self.regions.with(|regions| regions.remove(&address));
    }

    /// Calls `access` with a host pointer, the bytes done so far and a length, for each region that the range crosses.
    fn visit(
        &self,
        verb: &str,
        start: u64,
        length: usize,
        mut access: impl FnMut(*mut u8, usize, usize),
    ) -> Result<()> {
        self.regions.with(|regions| {
            let mut done = 0;
            while done < length {
                let address = start.wrapping_add(done as u64);
                let nearest = regions.range(..=address).next_back().map(|(base, region)| (address - base, region));
                let Some((offset, region)) = nearest.filter(|(offset, region)| *offset < region.size) else {
                    return Err(fault!("the GPU {verb} address {address:#x}, which is not allocated"));
                };
                let part = (length - done).min((region.size - offset) as usize);
                access((region.host_address + offset) as *mut u8, done, part);
                done += part;
            }
            Ok(())
        })
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: `visit` stays within `bytes` and within a region, which its lock keeps mapped.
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
        if !address.is_multiple_of(width as u64) {
            return Err(fault!("the GPU made an atomic access to the misaligned address {address:#x}"));
        }
        let mut old = 0;
        // SAFETY: the address is mapped and aligned, and regions end on page boundaries, so the value is whole.
        self.visit("accessed", address, 1, |host, _, _| unsafe {
            old = match width {
                Width::Double => {
                    AtomicU64::from_ptr(host.cast()).fetch_update(SeqCst, SeqCst, &change).unwrap_or_else(|old| old)
                }
                Width::Word => {
                    let change = |old: u32| change(old.into()).map(|new| new as u32);
                    AtomicU32::from_ptr(host.cast())
                        .fetch_update(SeqCst, SeqCst, change)
                        .unwrap_or_else(|old| old)
                        .into()
                }
            }
        })?;
        Ok(old)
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
        pub fn for_test() -> Self {
            let memory = Self::new();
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
}
