//! `uninit`: a thread reads device or shared memory that nothing has written.
//!
//! Right code also reads what it will throw away: the end of a tile in shared memory or in a buffer, the padding of a
//! structure, the rest of a widened load, or a slot whose flag says that it is empty, as rocPRIM's scans do.
//! Such a value is only a suspect, and is reported if it reaches global memory.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ops::Range;

use super::findings::{Deed, Findings};
use super::suspects::{Registers, Suspect, Words};
use super::{ROW_BYTES, Space, Who, lanes_by_space, wanted};
use crate::driver::MEMORY;
use crate::isa::{Flow, Manner, Touch, is_masked_first};
use crate::memory::{LANES, SHARED_APERTURE, lanes_of};
use crate::protocol::Gpu;
use crate::sys::Lock;

const WHAT: &str = "read of unwritten memory";
const CHUNK_BYTES: u64 = 32 << 10;
/// No structure has more padding in one stretch.
const LONGEST_PADDING: u64 = 128;

/// By their starts. One that is wholly written is dropped.
static ALLOCATIONS: Lock<BTreeMap<u64, Allocation>> = Lock::new(BTreeMap::new());

struct Allocation {
    size: u64,
    unwritten: u64,
    bytes: Bytes,
}

/// A bit for each byte that was written.
#[derive(Default)]
struct Bytes(Vec<Option<Box<[u64; CHUNK_BYTES as usize / 64]>>>);

impl Bytes {
    /// Gives how many were not written before.
    #[inline(always)]
    fn write(&mut self, range: Range<u64>) -> u64 {
        let mut fresh = 0;
        for (chunk, word, mask) in words_of(range) {
            if chunk >= self.0.len() {
                self.0.resize_with(chunk + 1, || None);
            }
            let bits = &mut self.0[chunk].get_or_insert_with(|| Box::new([0; CHUNK_BYTES as usize / 64]))[word];
            fresh += u64::from((mask & !*bits).count_ones());
            *bits |= mask;
        }
        fresh
    }

    #[inline(always)]
    fn has_any(&self, range: Range<u64>) -> bool {
        words_of(range)
            .any(|(chunk, word, mask)| matches!(self.0.get(chunk), Some(Some(bits)) if bits[word] & mask != 0))
    }

    #[inline(always)]
    fn has_all(&self, range: Range<u64>) -> bool {
        words_of(range)
            .all(|(chunk, word, mask)| matches!(self.0.get(chunk), Some(Some(bits)) if bits[word] & mask == mask))
    }

    /// Whether a structure that was written may have padding here.
    fn has_any_near(&self, offset: u64, stride: u64) -> bool {
        self.has_any(offset.saturating_sub(stride.min(LONGEST_PADDING) - 1)..offset)
    }
}

#[inline(always)]
fn words_of(Range { start, end }: Range<u64>) -> impl Iterator<Item = (usize, usize, u64)> {
    (start / 64..end.div_ceil(64)).map(move |word| {
        let (low, high) = (start.max(64 * word) - 64 * word, end.min(64 * word + 64) - 64 * word);
        let mask = u64::MAX << low & u64::MAX >> (64 - high);
        ((word * 64 / CHUNK_BYTES) as usize, (word % (CHUNK_BYTES / 64)) as usize, mask)
    })
}

/// Device memory, which the host reaches only through copies.
pub fn allocated(start: u64, size: u64) {
    if wanted().uninit {
        ALLOCATIONS.with(|all| all.insert(start, Allocation { size, unwritten: size, bytes: Bytes::default() }));
    }
}

pub fn freed(start: u64) {
    ALLOCATIONS.with(|all| all.remove(&start));
}

/// By a copy or a fill.
pub fn written(address: u64, bytes: u64) {
    ALLOCATIONS.with(|all| write(all, address, bytes));
}

fn write(all: &mut BTreeMap<u64, Allocation>, address: u64, bytes: u64) {
    let Some((&start, allocation)) = all.range_mut(..=address).next_back() else { return };
    let offset = address - start;
    if offset < allocation.size {
        allocation.unwritten -= allocation.bytes.write(offset..allocation.size.min(offset + bytes));
        if allocation.unwritten == 0 {
            all.remove(&start);
        }
    }
}

fn is_unwritten(address: u64) -> bool {
    ALLOCATIONS.with(|all| {
        let holder = all.range(..=address).next_back().map(|(start, allocation)| (address - start, allocation));
        holder.is_some_and(|(offset, allocation)| {
            offset < allocation.size && !allocation.bytes.has_any(offset..offset + 1)
        })
    })
}

pub struct Unwritten {
    /// Otherwise only the launch's writes matter.
    is_checked: bool,
    gpu: Gpu,
    /// Reads in this turn that are harmless if the same place is then written: a bit-field is set that way.
    masked: Vec<(u64, Deed)>,
}

#[derive(Default)]
pub struct Block {
    shared: Bytes,
    /// For each wave.
    suspects: [Registers; 16],
    shared_suspects: Words,
    /// A bit for each wave that has made a fence or an atomic load, and so may know a flag.
    may_know_flags: u16,
}

/// Of the lanes of a load.
#[derive(Default)]
struct Unset {
    /// Those that read nothing that was written.
    lanes: u64,
    /// Those among them that may have read padding.
    padding: u64,
    /// For each word of the load, the other lanes in which it was not written.
    words: [u64; 4],
}

impl Unwritten {
    pub fn new(gpu: Gpu, is_checked: bool) -> Self {
        Self { is_checked, gpu, masked: Vec::new() }
    }

    pub fn end_turn(&mut self, findings: &mut Findings) {
        for (address, deed) in self.masked.drain(..).filter(|(address, _)| is_unwritten(*address)) {
            findings.add(WHAT, address, &[deed]);
        }
    }

    pub fn touches(&mut self, block: &mut Block, wave: Who, touch: &Touch, findings: &mut Findings) {
        let [global, shared, private] = lanes_by_space(touch);
        let is_load = matches!(touch.manner, Manner::Load | Manner::ScalarLoad);
        let mut unset = Unset::default();
        if self.is_checked && !matches!(touch.manner, Manner::Store { .. } | Manner::Replace { .. }) {
            unset.find(touch, shared, SHARED_APERTURE..u64::MAX, &block.shared);
            ALLOCATIONS.with(|all| unset.find_in_allocations(touch, global, all));
        }
        if !is_load {
            ALLOCATIONS.with(|all| stretches(touch, global, |address, bytes| write(all, address, bytes)));
            stretches(touch, shared, |address, bytes| {
                block.shared.write(address - SHARED_APERTURE..address - SHARED_APERTURE + bytes);
            });
        }

        let suspect = |lane: usize, offset: u64, may_be_padding: bool| {
            let (address, thread) = (touch.addresses[lane] + offset, (wave.thread + lane) as u16);
            Suspect { pc: touch.pc, address, thread, may_be_padding }
        };
        let deed =
            |Suspect { pc, thread, .. }| Deed { who: Who { thread: thread.into(), ..wave }, pc, verb: "read it" };
        let mut report = |suspect: Suspect| findings.add(WHAT, suspect.address, &[deed(suspect)]);
        let doubtful = match touch.manner {
            Manner::Load if touch.is_buffered || block.may_know_flags >> (wave.thread / LANES) & 1 == 1 => unset.lanes,
            Manner::Load => unset.lanes & shared | unset.padding,
            _ => 0,
        };
        let certain = lanes_of(unset.lanes & !doubtful).map(|lane| suspect(lane, 0, false));
        if unset.lanes != doubtful && is_load && is_masked_first(self.gpu, touch.pc, &MEMORY) {
            self.masked.extend(certain.map(|suspect| (suspect.address, deed(suspect))));
        } else {
            certain.for_each(&mut report);
        }

        if is_load && touch.is_coherent {
            block.synchronises(wave);
        }

        let suspects = &mut block.suspects[wave.thread / LANES];
        if !suspects.is_empty() || !block.shared_suspects.is_empty() {
            suspects.follow_gathered(touch);
            if is_load {
                touch.data.clone().for_each(|register| suspects.acquit(register, touch.active));
            } else {
                let stored = touch.data.clone().flat_map(|register| suspects.among(register, global));
                stored.map(|(_, suspect)| suspect).filter(|suspect| !suspect.may_be_padding).for_each(report);
            }
            suspects.follow_through_private(touch, is_load, private);
            suspects.follow_through_shared(touch, is_load, shared, &mut block.shared_suspects);
        }
        if is_load && (doubtful != 0 || unset.words != [0; 4]) {
            for ((index, register), partly) in (0..).zip(touch.data.clone()).zip(unset.words) {
                let padding = unset.padding | partly;
                let new =
                    lanes_of(doubtful | partly).map(|lane| (lane, suspect(lane, 4 * index, padding >> lane & 1 == 1)));
                suspects.add(register, new);
            }
        }
    }
}

impl Unset {
    #[inline(always)]
    fn find_in_allocations(&mut self, touch: &Touch, mut lanes: u64, all: &BTreeMap<u64, Allocation>) {
        while let Some(lane) = lanes_of(lanes).next().filter(|_| !all.is_empty()) {
            // The lanes that lie in the same allocation as this one, or in the same gap between two.
            let address = touch.addresses[lane];
            let before = all.range(..=address).next_back();
            let holder = before.filter(|(start, allocation)| address - **start < allocation.size);
            let range = match (holder, before) {
                (Some((&start, allocation)), _) => start..start + allocation.size,
                (None, before) => {
                    let start = before.map_or(0, |(start, allocation)| start + allocation.size);
                    start..all.range(address..).next().map_or(u64::MAX, |(start, _)| *start)
                }
            };
            let within = match touch.is_a_row && range.contains(&(address + ROW_BYTES - 1)) {
                true => lanes,
                false => {
                    (0..).zip(touch.addresses).fold(0, |all, (lane, it)| all | u64::from(range.contains(it)) << lane)
                }
            };
            if let Some((_, allocation)) = holder {
                self.find(touch, lanes & within, range, &allocation.bytes);
            }
            lanes &= !within;
        }
    }

    #[inline(always)]
    fn find(&mut self, touch: &Touch, lanes: u64, range: Range<u64>, written: &Bytes) {
        let first = touch.addresses[0].wrapping_sub(range.start);
        if touch.is_a_row && lanes == u64::MAX && written.has_all(first..first + ROW_BYTES) {
            return;
        }
        for lane in lanes_of(lanes) {
            let offset = touch.addresses[lane] - range.start;
            let whole = offset..offset + touch.bytes as u64;
            if written.has_all(whole.clone()) {
                continue;
            }
            if written.has_any(whole.clone()) {
                for (lanes, start) in self.words.iter_mut().zip(whole.step_by(4)) {
                    *lanes |=
                        u64::from(!written.has_any(start..start + 4) && !is_hosts(range.start + start, 4)) << lane;
                }
                continue;
            }
            if is_hosts(touch.addresses[lane], touch.bytes) {
                continue;
            }
            self.lanes |= 1 << lane;
            // In an array of numbers, one thread's element touches the next thread's.
            let distances = lanes_of(lanes).map(|other| touch.addresses[other].abs_diff(touch.addresses[lane]));
            let stride = distances.filter(|&distance| distance != 0).min().unwrap_or(LONGEST_PADDING);
            self.padding |= u64::from(stride > touch.bytes as u64 && written.has_any_near(offset, stride)) << lane;
        }
    }
}

/// New device memory holds zeros. Anything else was stored by the host through a pointer, as some nodes allow.
#[cold]
fn is_hosts(address: u64, bytes: usize) -> bool {
    let mut held = [0; 64];
    Space::of(address) == Space::Global && MEMORY.read(address, &mut held[..bytes]).is_ok() && held != [0; 64]
}

/// Calls `visit` with the start and the length of each stretch that neighbouring lanes cover.
#[inline(always)]
fn stretches(touch: &Touch, lanes: u64, mut visit: impl FnMut(u64, u64)) {
    if touch.is_a_row && lanes != 0 {
        return visit(touch.addresses[0], ROW_BYTES);
    }
    let mut stretch = 0..0;
    for address in lanes_of(lanes).map(|lane| touch.addresses[lane]) {
        if address != stretch.end {
            if !stretch.is_empty() {
                visit(stretch.start, stretch.end - stretch.start);
            }
            stretch.start = address;
        }
        stretch.end = address + touch.bytes as u64;
    }
    if !stretch.is_empty() {
        visit(stretch.start, stretch.end - stretch.start);
    }
}

impl Block {
    #[inline(always)]
    pub fn has_suspects(&self, wave: Who) -> bool {
        !self.suspects[wave.thread / LANES].is_empty()
    }

    pub fn synchronises(&mut self, wave: Who) {
        self.may_know_flags |= 1 << (wave.thread / LANES);
    }

    pub fn computes(&mut self, wave: Who, flow: &Flow) {
        self.suspects[wave.thread / LANES].computes(flow);
    }
}
