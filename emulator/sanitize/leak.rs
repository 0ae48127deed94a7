//! `leak`: device memory that the program allocated is still there when it exits.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::RangeInclusive;
use core::sync::atomic::{AtomicI32, Ordering::Relaxed};

use super::{findings, wanted};
use crate::source::{HOW_TO_GET_LINES, Place, place_of_call};
use crate::sys::{self, Lock, process};

const CALLERS: usize = 6;

/// By their starts.
static ALLOCATIONS: Lock<BTreeMap<u64, Allocation>> = Lock::new(BTreeMap::new());
/// The process that made them. A child of `fork` has none to free.
static OWNER: AtomicI32 = AtomicI32::new(0);

struct Allocation {
    bytes: u64,
    /// Return addresses, the innermost first.
    callers: Vec<u64>,
}

pub fn allocated(start: u64, bytes: u64) {
    if wanted().leak {
        let callers = process::callers(CALLERS);
        ALLOCATIONS.with(|all| all.insert(start, Allocation { bytes, callers }));
        OWNER.store(sys::getpid(), Relaxed);
    }
}

pub fn freed(starts: RangeInclusive<u64>) {
    ALLOCATIONS.with(|all| {
        while let Some((&start, _)) = all.range(starts.clone()).next() {
            all.remove(&start);
        }
    });
}

pub fn report() {
    if OWNER.load(Relaxed) != sys::getpid() {
        return;
    }
    let mut by_callers: BTreeMap<Vec<u64>, (u64, u64)> = BTreeMap::new();
    for allocation in ALLOCATIONS.with(core::mem::take).into_values() {
        let (count, bytes) = by_callers.entry(allocation.callers).or_default();
        (*count, *bytes) = (*count + 1, *bytes + allocation.bytes);
    }
    let mut places = BTreeMap::new();
    // An unrolled loop makes several calls out of one line.
    let mut by_lines: BTreeMap<Vec<String>, (u64, u64)> = BTreeMap::new();
    for (callers, (count, bytes)) in by_callers {
        findings::count(count);
        if by_lines.len() < findings::MOST_TOLD {
            let place = |&caller: &u64| places.entry(caller).or_insert_with(|| place_of_call(caller)).clone();
            let sum = by_lines.entry(spell(callers.iter().filter_map(place).collect())).or_default();
            *sum = (sum.0 + count, sum.1 + bytes);
        }
    }
    for (mut lines, (count, bytes)) in by_lines {
        let plural = if count == 1 { "" } else { "s" };
        lines.insert(0, format!("leak of {bytes} bytes of device memory, in {count} allocation{plural}"));
        findings::tell_once(lines.concat(), &lines);
    }
}

/// The callers after the last one with a line are the C library's.
fn spell(mut places: Vec<Place>) -> Vec<String> {
    let last_with_a_line = places.iter().rposition(|place| place.has_line);
    places.truncate(last_with_a_line.unwrap_or(0) + 1);
    let verbs = core::iter::once("allocated at").chain(core::iter::repeat("called at"));
    let lines = verbs.zip(places).map(|(verb, place)| format!("{verb} {}", place.text));
    lines.chain(last_with_a_line.is_none().then(|| HOW_TO_GET_LINES.into())).collect()
}
