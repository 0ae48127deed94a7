//! One access by all the lanes of a wave.

use core::{array, iter, mem, ptr};

use super::reach::is_far_from_shared_memory;
use super::{Spaces, Width, exchange};
use crate::protocol::Stop;
use crate::sys::Quad;

pub const LANES: usize = 64;
/// A register: one word for each lane.
pub type Row = [u32; LANES];
/// An error comes with the lane that caused it.
pub type LaneResult<T> = Result<T, (usize, Stop)>;

/// The numbers of the bits that are set.
#[inline(always)]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize % LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

pub struct Request<'a> {
    pub addresses: &'a [u64; LANES],
    pub offset: i64,
    pub lanes: u64,
    /// For each lane: 1, 2, 4, 8, 12 or 16.
    pub bytes: usize,
    pub writes: bool,
    /// The compiler widens loads up to their alignment, and atomics of one or two bytes to a word.
    pub may_be_widened: bool,
}

impl Request<'_> {
    #[inline(always)]
    pub fn address(&self, lane: usize) -> u64 {
        self.addresses[lane].wrapping_add_signed(self.offset)
    }
}

/// For each of `lanes`, a place in the host's memory where `bytes` may be reached. It lasts for one instruction,
/// during which no shared or private memory is resized.
pub struct Pointers {
    hosts: [u64; LANES],
    lanes: u64,
    bytes: usize,
    /// All lanes reach one word each, one after the other.
    is_a_row: bool,
}

impl Pointers {
    #[inline(always)]
    pub const fn new() -> Self {
        Self { hosts: [0; LANES], lanes: 0, bytes: 0, is_a_row: false }
    }

    #[inline(always)]
    pub fn locate(&mut self, request: &Request, mut spaces: Spaces) -> LaneResult<()> {
        let Request { mut lanes, bytes, writes, may_be_widened, .. } = *request;
        (self.lanes, self.bytes, self.is_a_row) = (0, bytes, false);
        let Some(first) = lanes_of(lanes).next() else { return Ok(()) };
        let mut window = spaces.window_at(request.address(first));

        // Mostly all lanes stay within one window. Any that does not sets the top bit of `strays`.
        let (last, mut strays, mut host) =
            (window.region.size.wrapping_sub(bytes as u64), 0, window.region.host_address);
        for (lane, pointer) in self.hosts.iter_mut().enumerate() {
            let position = request.address(lane).wrapping_sub(window.region.start);
            strays |= position | last.wrapping_sub(position);
            *pointer = host.wrapping_add(position);
            host = host.wrapping_add(window.lane_stride);
        }
        if (strays | last) >> 63 == 1 {
            for lane in lanes_of(lanes) {
                let address = request.address(lane);
                if !window.region.allows(address, bytes, may_be_widened) {
                    window = spaces.window_at(address);
                    if is_far_from_shared_memory(address) {
                        lanes &= !(1 << lane);
                        continue;
                    }
                    if !window.region.allows(address, bytes, may_be_widened) {
                        return Err((lane, spaces.stray(address, bytes, writes)));
                    }
                }
                let position = address - window.region.start + lane as u64 * window.lane_stride;
                self.hosts[lane] = window.region.host_address + position;
            }
        }
        self.lanes = lanes;
        let gap = |lane: usize| self.hosts[lane] ^ self.hosts[0].wrapping_add(4 * lane as u64);
        self.is_a_row = bytes == 4
            && lanes == u64::MAX
            && gap(LANES - 1) == 0
            && (0..LANES).fold(0, |gaps, lane| gaps | gap(lane)) == 0;
        Ok(())
    }

    /// Those that were located.
    pub fn lanes(&self) -> u64 {
        self.lanes
    }

    pub fn is_a_row(&self) -> bool {
        self.is_a_row
    }

    /// Fills the lanes that were located, with zeros above a byte or a half.
    #[inline(always)]
    pub fn load(&self, rows: &mut [Row]) {
        // SAFETY: `locate` checked as many bytes as are read at each pointer, and any bits are a valid value.
        unsafe {
            match self.bytes {
                1 => self.gather(rows, |host| [read::<u8>(host).into()]),
                2 => self.gather(rows, |host| [read::<u16>(host).into()]),
                4 if self.is_a_row => rows[0] = ptr::read_unaligned(self.hosts[0] as *const Row),
                4 => self.gather(rows, |host| [read::<u32>(host)]),
                8 => self.gather(rows, |host| mem::transmute::<u64, [u32; 2]>(read(host))),
                12 => self.gather(rows, |host| read::<[u32; 3]>(host)),
                16 => self.gather(rows, |host| mem::transmute::<Quad, [u32; 4]>(read(host))),
                _ => {}
            }
        }
    }

    #[inline(always)]
    pub fn store(&self, rows: &[Row]) {
        // SAFETY: as in `load`.
        unsafe {
            match self.bytes {
                1 => self.scatter(rows, |host, [word]| write(host, word as u8)),
                2 => self.scatter(rows, |host, [word]| write(host, word as u16)),
                4 if self.is_a_row => ptr::write_unaligned(self.hosts[0] as *mut Row, rows[0]),
                4 => self.scatter(rows, |host, [word]| write(host, word)),
                8 => self.scatter(rows, |host, words| write(host, mem::transmute::<[u32; 2], u64>(words))),
                12 => self.scatter::<3>(rows, |host, words| write(host, words)),
                16 => self.scatter(rows, |host, words| write(host, mem::transmute::<[u32; 4], Quad>(words))),
                _ => {}
            }
        }
    }

    /// Atomically replaces one lane's value, and gives the old one. A lane that was not located gets zero.
    pub fn update(&self, lane: usize, width: Width, change: &dyn Fn(u64) -> u64) -> LaneResult<u64> {
        if self.lanes >> lane & 1 == 0 || width as usize > self.bytes {
            return Ok(0);
        }
        // SAFETY: `locate` checked these bytes.
        let old = unsafe { exchange(self.hosts[lane] as *mut u8, width, &|old| Some(change(old))) };
        old.ok_or_else(|| (lane, fault!("it made an atomic access of {} bytes to a misaligned address", self.bytes)))
    }

    #[inline(always)]
    fn gather<const WORDS: usize>(&self, rows: &mut [Row], read: impl Fn(u64) -> [u32; WORDS]) {
        let rows = &mut rows[..WORDS];
        // Apart, the loads overlap and the words are sorted into rows by vector instructions.
        if WORDS > 1 && self.lanes == u64::MAX {
            let mut values = [[0; WORDS]; LANES];
            for (value, &host) in values.iter_mut().zip(&self.hosts) {
                *value = read(host);
            }
            for (lane, value) in values.iter().enumerate() {
                for word in 0..WORDS {
                    rows[word][lane] = value[word];
                }
            }
            return;
        }
        self.each(|lane, host| {
            for (row, word) in rows.iter_mut().zip(read(host)) {
                row[lane] = word;
            }
        });
    }

    #[inline(always)]
    fn scatter<const WORDS: usize>(&self, rows: &[Row], write: impl Fn(u64, [u32; WORDS])) {
        let rows = &rows[..WORDS];
        self.each(|lane, host| write(host, array::from_fn(|word| rows[word][lane])));
    }

    #[inline(always)]
    fn each(&self, mut visit: impl FnMut(usize, u64)) {
        if self.lanes == u64::MAX {
            (0..LANES).for_each(|lane| visit(lane, self.hosts[lane]));
        } else {
            lanes_of(self.lanes).for_each(|lane| visit(lane, self.hosts[lane]));
        }
    }
}

/// An aligned value is read in one piece: kernels pass a flag and its data to each other that way.
#[inline(always)]
unsafe fn read<T>(host: u64) -> T {
    let pointer = host as *const T;
    // SAFETY: the caller vouches for the place, and the alignment is checked.
    unsafe {
        if size_of::<T>() > 4 && pointer.is_aligned() {
            ptr::read_volatile(pointer)
        } else {
            ptr::read_unaligned(pointer)
        }
    }
}

#[inline(always)]
unsafe fn write<T>(host: u64, value: T) {
    let pointer = host as *mut T;
    // SAFETY: as in `read`.
    unsafe {
        if size_of::<T>() > 4 && pointer.is_aligned() {
            ptr::write_volatile(pointer, value)
        } else {
            ptr::write_unaligned(pointer, value)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::{Local, Memory, Reach};

    /// As when all lanes lie beyond a buffer's end.
    #[test]
    fn an_access_by_no_lane_may_follow_a_wider_one() {
        let (mut reach, local, mut pointers) = (Reach::new(Memory::for_test()), Local::new(), Pointers::new());
        let mut rows = [[7; LANES]; 4];
        for (lanes, bytes) in [(1, 16), (0, 8)] {
            let addresses = &[0x1000; LANES];
            let request = Request { addresses, offset: 0, lanes, bytes, writes: false, may_be_widened: true };
            pointers.locate(&request, Spaces { global: &mut reach, shared: &local, private: &local }).unwrap();
            pointers.load(&mut rows[..bytes / 4]);
        }
        assert_eq!(rows[3][..2], [0, 7]);
    }
}
