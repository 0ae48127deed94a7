//! Counts what the checks find, tells each finding once, and changes the exit status.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ffi::c_int;
use core::sync::atomic::{AtomicI32, Ordering::SeqCst};

use super::allocations::Callers;
use super::{Space, Who};
use crate::kernel::variable_at;
use crate::memory::SHARED_APERTURE;
use crate::protocol::STATUS_OF_A_FAULT;
use crate::source::{HOW_TO_GET_LINES, INLINED_AT, place_of, short_name};
use crate::sys::{self, Lock, process};
use crate::{driver, journal};

/// Beyond so many in a process, findings are only counted. Each costs a run of rocmenv to find its line.
pub const MOST_TOLD: usize = 100;
/// One unrolled kernel must not crowd out the others.
const MOST_OF_A_LAUNCH: usize = 10;

/// A library's kernel may have pages of template arguments.
const LONGEST_NAME: usize = 300;

static TOLD: Lock<Told> = Lock::new(Told { kinds: BTreeSet::new(), texts: BTreeSet::new(), times: 0 });
/// The process that has found something. A child of `fork` inherits the rest, but has found nothing.
static OWNER: AtomicI32 = AtomicI32::new(0);

/// What this process has found.
struct Told {
    /// With the kernel's name, and the calls that are to blame.
    kinds: BTreeSet<(String, Kind, Option<Callers>)>,
    /// The same by source lines, since one line may be many instructions.
    texts: BTreeSet<String>,
    times: u64,
}

/// One thread's access.
#[derive(Clone, Copy)]
pub struct Deed {
    pub who: Who,
    pub pc: u64,
    pub verb: &'static str,
}

/// A check, where, and the instructions that take part.
type Kind = (&'static str, Space, [u64; 2]);

struct Finding {
    address: u64,
    deeds: Vec<Deed>,
    times: u64,
}

/// Those of one launch. The first of each kind stands for the others.
#[derive(Default)]
pub struct Findings(BTreeMap<Kind, Finding>);

impl Findings {
    #[cold]
    pub fn add(&mut self, what: &'static str, address: u64, deeds: &[Deed]) {
        let (first, last) = (deeds[0].pc, deeds[deeds.len() - 1].pc);
        let kind = (what, Space::of(address), [first.min(last), first.max(last)]);
        self.0.entry(kind).or_insert_with(|| Finding { address, deeds: deeds.into(), times: 0 }).times += 1;
    }

    pub fn report(self, kernel: &str, name: &dyn Fn(Who) -> String) {
        let mut places = BTreeMap::new();
        let mut by_lines: BTreeMap<String, (Vec<String>, u64)> = BTreeMap::new();
        for (kind @ (what, space, _), finding) in self.0 {
            count(finding.times);
            // A race is the kernel's fault. Unwritten memory is often the host's, so each allocation counts apart.
            let (callers, is_a_race) = (Callers::of(finding.address), finding.deeds.len() > 1);
            let is_new = TOLD.with(|told| {
                told.kinds.insert((kernel.into(), kind, (!is_a_race).then(|| callers.clone())))
                    && told.texts.len() < MOST_TOLD
                    && by_lines.len() < MOST_OF_A_LAUNCH
            });
            if !is_new {
                continue;
            }
            let mut lines = Vec::from([format!("{what} in kernel {}, {}", readable(kernel), spell(finding.address))]);
            let (mut sites, mut has_lines) = (BTreeSet::new(), true);
            for deed in &finding.deeds {
                let place = places.entry(deed.pc).or_insert_with(|| place_of(deed.pc)).as_ref();
                let site = place.map_or_else(|| format!("{:#x}", deed.pc), |place| place.text.clone());
                lines.push(format!("{} {} at {site}", name(deed.who), deed.verb));
                has_lines &= place.is_some_and(|place| place.has_line);
                sites.insert(site);
            }
            if let (calls, true) = callers.spell() {
                sites.extend((!is_a_race).then(|| calls.concat()));
                lines.extend(calls);
            }
            if !has_lines {
                lines.push(HOW_TO_GET_LINES.into());
            }
            let text = format!("{what} {kernel} {} {sites:?}", space as u8);
            by_lines.entry(text).or_insert((lines, 0)).1 += finding.times;
        }
        let mut has_told = false;
        for (text, (mut lines, times)) in by_lines {
            lines[0] += &format!(" ({} in this launch)", how_often(times));
            has_told |= tell_once(text, &lines);
        }
        if has_told {
            process::stop_in_debugger();
        }
    }
}

pub fn count(times: u64) {
    TOLD.with(|told| told.times += times);
    OWNER.store(sys::getpid(), SeqCst);
}

fn readable(kernel: &str) -> String {
    if kernel.len() > LONGEST_NAME { format!("`{}`", short_name(kernel.trim_matches('`'))) } else { kernel.into() }
}

fn spell(address: u64) -> String {
    match (Space::of(address), driver::MEMORY.allocation_at(address)) {
        (Space::Shared, _) => format!("at offset {} of shared memory", address - SHARED_APERTURE),
        _ if driver::MEMORY.is_in_a_module(address) => match variable_at(address, &driver::MEMORY) {
            Some((name, offset)) => format!("at offset {offset} of {name}"),
            None => "in a `__device__` variable".into(),
        },
        (_, Some(allocation)) => {
            let (start, size) = (allocation.start, allocation.end - allocation.start);
            format!("at offset {} of the allocation of {size} bytes at {start:#x}", address - start)
        }
        (_, None) => format!("at {address:#x}"),
    }
}

fn how_often(times: u64) -> String {
    if times == 1 { "once".into() } else { format!("{times} times") }
}

/// `text` is what makes a finding distinct. If a test runner swallows this process's stderr, rocmenv says it again.
pub fn tell_once(text: String, lines: &[String]) -> bool {
    let is_new = TOLD.with(|told| told.texts.insert(text));
    if is_new {
        let lines = lines.join("\t").replace(INLINED_AT, "\t  inlined at ");
        process::say(&format!("rocmenv: {}\n", lines.replace('\t', "\n    ")));
        journal::note_finding(&lines);
    }
    is_new
}

pub fn sum_up() {
    if OWNER.load(SeqCst) != sys::getpid() {
        return;
    }
    let (told, times) = TOLD.with(|told| (told.texts.len(), told.times));
    let findings = match told {
        1 => "1 finding".into(),
        MOST_TOLD.. => format!("{told} findings or more"),
        _ => format!("{told} findings"),
    };
    process::say(&format!("rocmenv: the checks had {findings}, seen {} in all\n", how_often(times)));
}

pub fn status_in_place_of(status: c_int) -> c_int {
    if status & 0xff == 0 && OWNER.load(SeqCst) == sys::getpid() { STATUS_OF_A_FAULT } else { status }
}
