//! Launches a kernel: splits its grid into workgroups, and shares them among the host's threads.

mod code_object;
mod group;
mod launch;
mod seats;

use alloc::vec::Vec;
use core::ops::Range;
use core::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub use self::code_object::variable_at;
use self::code_object::{bound_variables, name_of_kernel};
use self::group::{GridBarrier, Group, Progress, Spares};
pub use self::launch::Dispatch;
use self::launch::Launch;
use self::seats::Seats;
use crate::isa::Interpreter;
use crate::journal::Running;
use crate::memory::Memory;
use crate::protocol::{Settings, Stop};
use crate::sanitize::Checks;
use crate::source::{HOW_TO_GET_LINES, place_of};
use crate::stop::Result;
use crate::sys::{self, Lock};

/// A launch that ends sooner than this is not worth starting threads for.
const ALONE_NANOSECONDS: u64 = 200_000;
/// After so many turns in which no workgroup ended, they may be waiting for one that has not started.
const PATIENCE_TURNS: u32 = 32;
/// A thread claims this share of a large grid at a time, up to a limit. One by one, threads would fight over the
/// counter and over neighbouring memory. A grid small enough for a grid barrier is still claimed singly.
const CLAIMS_IN_A_GRID: u64 = 512;
const LARGEST_CLAIM: u64 = 32;
const NAP_MICROSECONDS: u32 = 20;

/// The host's threads, as one queue uses them.
pub struct Cores {
    settings: Settings,
    /// For each, what it keeps from one launch to the next.
    spares: Vec<Spares>,
}

/// What the threads of one launch share.
struct Grid {
    launch: Launch,
    next_group: AtomicU64,
    barrier: GridBarrier,
    seats: Seats,
    has_failed: AtomicBool,
    /// With the address of the instruction, if one is to blame.
    failure: Lock<Option<(Stop, Option<u64>)>>,
}

/// One thread's part in a launch.
struct Core<'a> {
    interpreter: Interpreter,
    spares: &'a mut Spares,
    groups: Vec<Group>,
    /// The numbers of the workgroups that it has claimed and not yet started.
    claimed: Range<u64>,
    fruitless_turns: u32,
    checks: Option<Checks>,
}

impl Cores {
    pub fn new(settings: Settings) -> Self {
        Self { settings, spares: (0..settings.threads.max(1)).map(|_| Spares::default()).collect() }
    }

    pub fn run(&mut self, dispatch: &Dispatch, memory: &'static Memory) -> Result<()> {
        self.run_unnamed(dispatch, memory).map_err(|stop| {
            let kernel = name_of_kernel(dispatch.kernel, memory);
            match stop {
                Stop::Unsupported(what) => unsupported!("{what}, in kernel {kernel}"),
                Stop::Fault(what) => fault!("in kernel {kernel}, {what}"),
            }
        })
    }

    fn run_unnamed(&mut self, dispatch: &Dispatch, memory: &'static Memory) -> Result<()> {
        bound_variables(dispatch.kernel, memory);
        let name = || name_of_kernel(dispatch.kernel, memory);
        let grid = Grid {
            launch: Launch::new(dispatch, &self.settings, memory)?,
            next_group: AtomicU64::new(0),
            barrier: GridBarrier::new(),
            seats: Seats::new(),
            has_failed: AtomicBool::new(false),
            failure: Lock::new(None),
        };
        let mut idle = self.spares.iter_mut().map(|spares| Core {
            interpreter: Interpreter::new(self.settings.gpu, memory),
            spares,
            groups: Vec::new(),
            claimed: 0..0,
            fruitless_turns: 0,
            checks: None,
        });
        let mut cores: Vec<Core> = idle.by_ref().take(1).collect();
        cores[0].checks = Checks::of_launch(self.settings.gpu, memory, name);
        let deadline = sys::nanoseconds() + ALONE_NANOSECONDS;
        while sys::nanoseconds() < deadline && cores[0].take_turn(&grid) {}

        let unstarted = grid.launch.group_count.saturating_sub(grid.next_group.load(Relaxed));
        if cores[0].checks.is_none() {
            cores.extend(idle.take(unstarted as usize));
        }
        let running = Running::new();
        sys::in_parallel(&mut cores, |core| {
            while core.take_turn(&grid) {
                running.note_if_long(name);
            }
        });
        if let Some(checks) = cores[0].checks.take() {
            checks.report(&|who| grid.launch.name(who));
        }
        grid.failure.with(Option::take).map_or(Ok(()), |(stop, pc)| Err(with_place(stop, pc)))
    }
}

fn with_place(stop: Stop, pc: Option<u64>) -> Stop {
    let Stop::Fault(what) = &stop else { return stop };
    match pc.and_then(place_of) {
        Some(place) if place.has_line => fault!("{what}; at {}", place.text),
        Some(place) => fault!("{what}; at {} ({HOW_TO_GET_LINES})", place.text),
        None => stop,
    }
}

impl Core<'_> {
    /// Runs each of its workgroups for a while. False when there is nothing more to do.
    fn take_turn(&mut self, grid: &Grid) -> bool {
        self.start_groups(grid);
        let (before, mut all_wait) = (self.groups.len(), true);
        let mut index = 0;
        while let Some(group) = self.groups.get_mut(index) {
            match group.run(&mut self.interpreter, self.spares, grid, &mut self.checks) {
                Ok(Progress::Ended) => self.groups.remove(index).retire(self.spares, grid),
                Ok(progress) => (index, all_wait) = (index + 1, all_wait && progress == Progress::Waiting),
                Err(stop) => {
                    grid.failure.with(|first| _ = first.get_or_insert((stop, self.interpreter.stopped_at())));
                    grid.has_failed.store(true, Relaxed);
                    return false;
                }
            }
        }
        if self.groups.len() < before {
            self.fruitless_turns = 0;
        } else if before > 0 {
            self.fruitless_turns += 1;
            if all_wait {
                sys::usleep(NAP_MICROSECONDS);
            }
        }
        before > 0 && !grid.has_failed.load(Relaxed)
    }

    /// One workgroup at a time is fastest. Their number doubles only while none ends.
    fn start_groups(&mut self, grid: &Grid) {
        let mut wanted = 1;
        if self.fruitless_turns >= PATIENCE_TURNS {
            wanted = (2 * self.groups.len()).min(seats::RESIDENT_WAVES.div_ceil(grid.launch.waves_in_a_group()));
            self.fruitless_turns = 0;
        }
        while self.groups.len() < wanted {
            if self.claimed.is_empty() {
                self.claimed = grid.claim();
            }
            let Some(number) = self.claimed.next() else { break };
            self.groups.push(Group::new(number, &grid.launch, self.spares));
        }
    }
}

impl Grid {
    /// Empty once every workgroup is claimed.
    fn claim(&self) -> Range<u64> {
        let count = (self.launch.group_count / CLAIMS_IN_A_GRID).clamp(1, LARGEST_CLAIM);
        let first = self.next_group.fetch_add(count, Relaxed);
        first..self.launch.group_count.min(first + count)
    }
}
