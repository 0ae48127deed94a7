//! The device memory that the program holds, and the calls that allocated it.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::RangeInclusive;
use core::sync::atomic::{AtomicI32, Ordering::Relaxed};

use super::wanted;
use crate::source::{Place, place_of_call};
use crate::sys::{self, Lock, process};

const CALLERS: usize = 6;

/// By their starts.
static ALLOCATIONS: Lock<BTreeMap<u64, Allocation>> = Lock::new(BTreeMap::new());
/// The process that made them. A child of `fork` has none to free.
static OWNER: AtomicI32 = AtomicI32::new(0);
/// By return address. Each costs a run of rocmenv.
static PLACES: Lock<BTreeMap<u64, Option<Place>>> = Lock::new(BTreeMap::new());

pub struct Allocation {
    pub bytes: u64,
    pub callers: Callers,
}

/// Return addresses, the innermost first.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Callers(Vec<u64>);

pub fn allocated(start: u64, bytes: u64) {
    let wanted = wanted();
    if wanted.race || wanted.uninit || wanted.leak {
        let callers = Callers(process::callers(CALLERS));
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

/// Whether this very process has allocated any, with a check on.
pub fn is_owner() -> bool {
    OWNER.load(Relaxed) == sys::getpid()
}

/// Those that this process has not freed.
pub fn take_all() -> impl Iterator<Item = Allocation> {
    if is_owner() { ALLOCATIONS.with(core::mem::take) } else { BTreeMap::new() }.into_values()
}

impl Callers {
    /// None if the address is not in memory that the program holds.
    pub fn of(address: u64) -> Self {
        ALLOCATIONS.with(|all| {
            let holder = all.range(..=address).next_back().filter(|(start, it)| address - **start < it.bytes);
            holder.map(|(_, allocation)| allocation.callers.clone()).unwrap_or_default()
        })
    }

    /// A line for each, and whether they give source lines. The callers after the last that does are the C library's.
    pub fn spell(&self) -> (Vec<String>, bool) {
        let mut places = Vec::from_iter(self.0.iter().filter_map(|&caller| place(caller)));
        let last_with_a_line = places.iter().rposition(|place| place.has_line);
        places.truncate(last_with_a_line.unwrap_or(0) + 1);
        let verbs = core::iter::once("allocated at").chain(core::iter::repeat("called at"));
        (verbs.zip(places).map(|(verb, place)| format!("{verb} {}", place.text)).collect(), last_with_a_line.is_some())
    }
}

fn place(caller: u64) -> Option<Place> {
    PLACES.with(|known| known.get(&caller).cloned()).unwrap_or_else(|| {
        let place = place_of_call(caller);
        PLACES.with(|known| known.insert(caller, place.clone()));
        place
    })
}
