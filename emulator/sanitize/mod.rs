//! The checks of `--sanitize`. Each is one file, and hears of a launch through the interpreter's events.
//!
//! A checked launch runs on one thread of the host, so its events have one order.

pub mod allocations;
mod findings;
mod leak;
mod race;
mod shadow;
mod suspects;
mod uninit;

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicPtr, Ordering::SeqCst};

use self::findings::Findings;
pub use self::findings::status_in_place_of;
use self::race::Races;
use self::uninit::Unwritten;
pub use self::uninit::{allocated, freed, written};
use crate::isa::{Flow, Observer, Touch};
use crate::memory::{LANES, Memory, PRIVATE_APERTURE, SHARED_APERTURE, lanes_of};
use crate::protocol::{CHECKS, Gpu};
use crate::stop::{Result, end_process};
use crate::{driver, journal, sys};

/// The kernels with which HIP copies and fills memory.
const RUNTIMES_PREFIX: &str = "`__amd_rocclr_";

const LAST_WORK_NANOSECONDS: u64 = 60_000_000_000;
const ROW_BYTES: u64 = 4 * LANES as u64;

/// What the user asked for.
#[derive(Default)]
struct Wanted {
    race: bool,
    uninit: bool,
    leak: bool,
    /// Parts of the names of the kernels to check. With none, all are checked.
    kernels: Vec<String>,
    skipped: Vec<String>,
}

fn wanted() -> &'static Wanted {
    static KNOWN: AtomicPtr<Wanted> = AtomicPtr::new(core::ptr::null_mut());
    if KNOWN.load(SeqCst).is_null() {
        let text = sys::installed_path(CHECKS, b"").and_then(|path| sys::process::read_file(&path)).unwrap_or_default();
        let mut wanted = Wanted::default();
        for (key, value) in text.lines().filter_map(|line| line.split_once(' ')) {
            match (key, value) {
                ("check", "race") => wanted.race = true,
                ("check", "uninit") => wanted.uninit = true,
                ("check", "leak") => wanted.leak = true,
                ("skip", _) => wanted.skipped.push(value.into()),
                _ => wanted.kernels.push(value.into()),
            }
        }
        KNOWN.store(alloc::boxed::Box::leak(wanted.into()), SeqCst);
    }
    // SAFETY: it points to a value that is never freed or changed.
    unsafe { &*KNOWN.load(SeqCst) }
}

/// As the process exits.
pub fn sum_up() {
    // HIP 5.2 does not wait for the last kernels, whose findings would be lost.
    if allocations::is_owner() && !driver::wait_for_work(LAST_WORK_NANOSECONDS) {
        end_process(unsupported!("checking work that outlasts the program by a minute; call hipDeviceSynchronize"));
    }
    if wanted().leak {
        leak::report();
    }
    findings::sum_up();
}

/// A thread of the GPU.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Who {
    pub block: u64,
    /// Its number in the block.
    pub thread: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Space {
    Global,
    Shared,
    Private,
}

impl Space {
    #[inline(always)]
    fn of(address: u64) -> Self {
        match address >> 48 << 48 {
            SHARED_APERTURE => Self::Shared,
            PRIVATE_APERTURE => Self::Private,
            _ => Self::Global,
        }
    }
}

/// The lanes that reach global, shared and private memory.
#[inline(always)]
fn lanes_by_space(touch: &Touch) -> [u64; 3] {
    let mut lanes = [0; 3];
    let first = touch.addresses[0];
    if touch.is_a_row || touch.addresses.iter().fold(0, |differences, address| differences | address ^ first) >> 48 == 0
    {
        lanes[Space::of(first) as usize] = touch.lanes;
    } else {
        lanes_of(touch.lanes).for_each(|lane| lanes[Space::of(touch.addresses[lane]) as usize] |= 1 << lane);
    }
    lanes
}

/// The checks of one launch.
pub struct Checks {
    kernel: String,
    races: Option<Races>,
    unwritten: Option<Unwritten>,
    findings: Findings,
    /// The blocks that have started and not ended, by their numbers.
    blocks: BTreeMap<u64, Block>,
}

#[derive(Default)]
struct Block {
    races: race::Block,
    unwritten: uninit::Block,
}

/// One wave's turn.
pub struct Turn<'a> {
    /// Its first thread.
    wave: Who,
    block: &'a mut Block,
    races: Option<&'a mut Races>,
    unwritten: Option<&'a mut Unwritten>,
    findings: &'a mut Findings,
}

impl Checks {
    /// Nothing if the launch need not be watched. One that is not checked may still write what another reads.
    pub fn of_launch(gpu: Gpu, memory: &'static Memory, kernel: impl FnOnce() -> String) -> Option<Self> {
        let wanted = wanted();
        if !wanted.race && !wanted.uninit {
            return None;
        }
        let kernel = kernel();
        let is_named = wanted.kernels.is_empty() || wanted.kernels.iter().any(|part| kernel.contains(part));
        let is_skipped = wanted.skipped.iter().any(|part| kernel.contains(part));
        let is_checked = is_named && !is_skipped && kernel.starts_with('`') && !kernel.starts_with(RUNTIMES_PREFIX);
        if is_checked && !wanted.kernels.is_empty() {
            journal::note_chosen_kernel();
        }
        let races = (wanted.race && is_checked).then(|| Races::new(gpu, memory, &kernel));
        let unwritten = wanted.uninit.then(|| Unwritten::new(gpu, is_checked));
        let is_watched = races.is_some() || unwritten.is_some();
        is_watched.then(|| Self { kernel, races, unwritten, findings: Findings::default(), blocks: BTreeMap::new() })
    }

    /// `after_grid_barrier` says that the wave has just come through one.
    pub fn turn(&mut self, wave: Who, after_grid_barrier: bool) -> Result<Turn<'_>> {
        self.end_turn();
        let block = self.blocks.entry(wave.block).or_default();
        if let Some(races) = &mut self.races {
            races.start_turn(&mut block.races, wave, after_grid_barrier)?;
        }
        Ok(Turn {
            wave,
            block,
            races: self.races.as_mut(),
            unwritten: self.unwritten.as_mut(),
            findings: &mut self.findings,
        })
    }

    fn end_turn(&mut self) {
        if let Some(unwritten) = &mut self.unwritten {
            unwritten.end_turn(&mut self.findings);
        }
    }

    pub fn barrier_opened(&mut self, block: u64) {
        if let (Some(races), Some(block)) = (&self.races, self.blocks.get_mut(&block)) {
            races.barrier_opened(&mut block.races);
        }
    }

    pub fn block_ended(&mut self, block: u64) {
        self.blocks.remove(&block);
    }

    /// `name` says who a thread is, in HIP's terms.
    pub fn report(mut self, name: &dyn Fn(Who) -> String) {
        self.end_turn();
        self.findings.report(&self.kernel, name);
    }
}

impl Observer for Turn<'_> {
    fn touches(&mut self, touch: &Touch) {
        if let Some(unwritten) = &mut self.unwritten {
            unwritten.touches(&mut self.block.unwritten, self.wave, touch, self.findings);
        }
        if let Some(races) = &mut self.races {
            races.touches(&mut self.block.races, self.wave, touch, self.findings);
        }
    }

    fn fences(&mut self) {
        self.block.unwritten.synchronises(self.wave);
        if let Some(races) = &mut self.races {
            races.fences(&mut self.block.races, self.wave);
        }
    }

    fn follows_values(&self) -> bool {
        self.block.unwritten.has_suspects(self.wave)
    }

    fn computes(&mut self, flow: &Flow) {
        self.block.unwritten.computes(self.wave, flow);
    }
}
