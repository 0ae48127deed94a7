//! `uninit`: a thread reads device or shared memory that nothing has written.
//!
//! A load counts only if all its bytes are unwritten, since compilers widen loads. Right code also reads what it will
//! throw away: the end of a tile in shared memory or in a buffer, or the padding of a structure. Such a value is only a suspect. It is
//! followed through the registers, and reported if it reaches global memory.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Range;

use super::findings::{Deed, Findings};
use super::{Space, Who, lanes_by_space, wanted};
use crate::driver::MEMORY;
use crate::isa::{Flow, Manner, Touch};
use crate::memory::{LANES, SHARED_APERTURE, lanes_of};
use crate::sys::Lock;

const WHAT: &str = "read of unwritten memory";
const CHUNK_BYTES: u64 = 32 << 10;
/// No structure has more padding in one stretch.
const LONGEST_PADDING: u64 = 128;
/// A word of private memory is followed as if it were a register, numbered from here.
const FIRST_PRIVATE: usize = 1024;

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

pub struct Unwritten {
    /// Otherwise only the launch's writes matter.
    is_checked: bool,
}

#[derive(Default)]
pub struct Block {
    shared: Bytes,
    /// For each wave, by register.
    suspects: [BTreeMap<usize, Suspect>; 16],
}

/// A value that came from unwritten memory, in some lanes of a register.
#[derive(Clone)]
struct Suspect {
    lanes: u64,
    load: Arc<Load>,
    /// It may be padding, and has only been copied so far.
    may_be_padding: bool,
}

struct Load {
    pc: u64,
    addresses: Vec<u64>,
}

/// Of the lanes of a load.
#[derive(Default)]
struct Unset {
    lanes: u64,
    /// Those among them that may have read padding.
    padding: u64,
}

impl Unwritten {
    pub fn new(is_checked: bool) -> Self {
        Self { is_checked }
    }

    pub fn touches(&mut self, block: &mut Block, wave: Who, touch: &Touch, findings: &mut Findings) {
        let [global, shared, private] = lanes_by_space(touch);
        let is_load = matches!(touch.manner, Manner::Load | Manner::ScalarLoad);
        let mut unset = Unset::default();
        if self.is_checked && (is_load || matches!(touch.manner, Manner::Accumulate | Manner::Update)) {
            unset.find(touch, shared, SHARED_APERTURE..u64::MAX, &block.shared);
            ALLOCATIONS.with(|all| unset.find_in_allocations(touch, global, all));
        }
        if !is_load {
            ALLOCATIONS.with(|all| stretches(touch, global, |address, bytes| write(all, address, bytes)));
            stretches(touch, shared, |address, bytes| {
                block.shared.write(address - SHARED_APERTURE..address - SHARED_APERTURE + bytes);
            });
        }

        let mut report = |pc: u64, addresses: &[u64], lanes: u64| {
            for lane in lanes_of(lanes) {
                let who = Who { thread: wave.thread + lane, ..wave };
                findings.add(WHAT, addresses[lane], &[Deed { who, pc, verb: "read it" }]);
            }
        };
        let doubtful = match touch.manner {
            Manner::Load if touch.is_buffered => unset.lanes,
            Manner::Load => unset.lanes & shared | unset.padding,
            _ => 0,
        };
        report(touch.pc, touch.addresses, unset.lanes & !doubtful);

        let suspects = &mut block.suspects[wave.thread / LANES];
        if !suspects.is_empty() {
            follow_through_private_memory(suspects, touch, private);
            if !is_load {
                for suspect in suspects.range(touch.data.clone()).map(|(_, suspect)| suspect) {
                    let lanes = if suspect.may_be_padding { 0 } else { suspect.lanes & global };
                    report(suspect.load.pc, &suspect.load.addresses, lanes);
                }
            }
        }
        if doubtful != 0 {
            let load = Arc::new(Load { pc: touch.pc, addresses: touch.addresses.into() });
            let suspect = Suspect { lanes: doubtful, load, may_be_padding: unset.padding == doubtful };
            suspects.extend(touch.data.clone().map(|register| (register, suspect.clone())));
        }
    }
}

impl Unset {
    #[inline(always)]
    fn find_in_allocations(&mut self, touch: &Touch, mut lanes: u64, all: &BTreeMap<u64, Allocation>) {
        while let Some(lane) = lanes_of(lanes).next() {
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
            let within = (0..)
                .zip(touch.addresses)
                .fold(0, |all, (lane, address)| all | u64::from(range.contains(address)) << lane);
            if let Some((_, allocation)) = holder {
                self.find(touch, lanes & within, range, &allocation.bytes);
            }
            lanes &= !within;
        }
    }

    #[inline(always)]
    fn find(&mut self, touch: &Touch, lanes: u64, range: Range<u64>, written: &Bytes) {
        for lane in lanes_of(lanes) {
            let offset = touch.addresses[lane] - range.start;
            if written.has_any(offset..offset + touch.bytes as u64) || is_hosts(touch.addresses[lane], touch.bytes) {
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

/// Code that is not optimised keeps every variable there.
fn follow_through_private_memory(suspects: &mut BTreeMap<usize, Suspect>, touch: &Touch, mut private: u64) {
    let is_load = matches!(touch.manner, Manner::Load);
    if is_load {
        touch.data.clone().for_each(|register| acquit(suspects, register, touch.active & !private));
    }
    while let Some(lane) = lanes_of(private).next() {
        let address = touch.addresses[lane];
        let lanes =
            lanes_of(private).filter(|&other| touch.addresses[other] == address).fold(0, |all, lane| all | 1 << lane);
        for (word, register) in (FIRST_PRIVATE + address as u32 as usize / 4..).zip(touch.data.clone()) {
            let (from, to) = if is_load { (word, register) } else { (register, word) };
            let moved = if touch.bytes >= 4 { suspects.get(&from).cloned() } else { None };
            assign(suspects, to, lanes, moved);
        }
        private &= !lanes;
    }
}

fn acquit(suspects: &mut BTreeMap<usize, Suspect>, register: usize, lanes: u64) {
    if let Some(suspect) = suspects.get_mut(&register) {
        suspect.lanes &= !lanes;
        if suspect.lanes == 0 {
            suspects.remove(&register);
        }
    }
}

/// A register has one suspect, so a new one takes the place of any in its other lanes.
fn assign(suspects: &mut BTreeMap<usize, Suspect>, register: usize, lanes: u64, value: Option<Suspect>) {
    match value {
        Some(suspect) if suspect.lanes & lanes != 0 => {
            suspects.insert(register, Suspect { lanes: suspect.lanes & lanes, ..suspect });
        }
        _ => acquit(suspects, register, lanes),
    }
}

impl Block {
    #[inline(always)]
    pub fn has_suspects(&self, wave: Who) -> bool {
        !self.suspects[wave.thread / LANES].is_empty()
    }

    pub fn computes(&mut self, wave: Who, flow: &Flow) {
        let suspects = &mut self.suspects[wave.thread / LANES];
        let mut sources = flow.from.iter().filter_map(|(registers, lanes)| {
            let suspect = suspects.range(registers.clone()).next()?.1;
            let (lanes, may_be_padding) = (suspect.lanes & lanes & flow.lanes, suspect.may_be_padding && flow.is_copy);
            (lanes != 0).then(|| Suspect { lanes, load: suspect.load.clone(), may_be_padding })
        });
        let result = sources.next();
        for register in flow.to.clone() {
            assign(suspects, register, flow.lanes, result.clone());
        }
    }
}
