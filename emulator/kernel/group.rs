//! Runs one workgroup: its waves take turns, and meet at barriers.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::Grid;
use super::launch::{Launch, Point, waves_in};
use super::seats::Seat;
use crate::isa::{Interpreter, Observer, Pause, Surroundings, Wave};
use crate::memory::{LANES, Local};
use crate::protocol::Stop;
use crate::sanitize::{Checks, Who};
use crate::stop::Result;
use crate::sys::Lock;

/// A turn must end, because a wave may be spinning until another one writes.
const INSTRUCTIONS_IN_A_TURN: u64 = 10_000;

/// Waves and shared memory that are not in use. The last to be put back is still in the processor's cache.
#[derive(Default)]
pub struct Spares {
    waves: Vec<Box<Wave>>,
    shared: Vec<Local>,
}

pub struct Group {
    number: u64,
    id: Point,
    size: Point,
    shared: Local,
    members: Vec<Member>,
    seat: Option<Seat>,
}

/// A wave has registers only from its first turn until it ends.
struct Member {
    wave: Option<Box<Wave>>,
    state: State,
    executed: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Ready,
    Sleeping,
    AtBarrier,
    /// Until this opening of the grid's barrier is past.
    AtGridBarrier(u64),
    Ended,
}

#[derive(PartialEq)]
pub enum Progress {
    Ended,
    Working,
    /// For the host, or for another workgroup.
    Waiting,
}

/// How many waves have arrived, and how often it has opened.
pub struct GridBarrier(Lock<(u32, u64)>);

impl GridBarrier {
    pub const fn new() -> Self {
        Self(Lock::new((0, 0)))
    }

    fn arrive(&self, others: u32) -> State {
        self.0.with(|(arrived, openings)| {
            let state = State::AtGridBarrier(*openings);
            (*arrived, *openings) = if *arrived >= others { (0, *openings + 1) } else { (*arrived + 1, *openings) };
            state
        })
    }

    fn is_past(&self, opening: u64) -> bool {
        self.0.with(|(_, openings)| *openings > opening)
    }
}

impl Group {
    pub fn new(number: u64, launch: &Launch, spares: &mut Spares) -> Self {
        let (id, size) = launch.group(number);
        let mut shared = spares.shared.pop().unwrap_or(Local::new());
        shared.make_shared(launch.shared_bytes);
        let members = (0..waves_in(size)).map(|_| Member { wave: None, state: State::Ready, executed: 0 }).collect();
        Self { number, id, size, shared, members, seat: None }
    }

    pub fn retire(self, spares: &mut Spares, grid: &Grid) {
        spares.shared.push(self.shared);
        if let Some(seat) = self.seat {
            grid.seats.leave(seat);
        }
    }

    /// Gives each wave a turn, which lasts through barriers for as long as all reach them.
    pub fn run(
        &mut self,
        interpreter: &mut Interpreter,
        spares: &mut Spares,
        grid: &Grid,
        checks: &mut Option<Checks>,
    ) -> Result<Progress> {
        let Grid { launch, barrier, seats, .. } = grid;
        let mut remaining = INSTRUCTIONS_IN_A_TURN;
        while remaining > 0 {
            let budget = remaining;
            for (index, member) in self.members.iter_mut().enumerate() {
                match member.state {
                    State::Ready | State::Sleeping => {}
                    State::AtGridBarrier(opening) if barrier.is_past(opening) => {}
                    _ => continue,
                }
                let wave = member.wave.get_or_insert_with(|| {
                    let mut wave = spares.waves.pop().unwrap_or_else(new_wave);
                    launch.start(&mut wave, self.id, self.size, index);
                    wave
                });
                let mut left = budget;
                let who = Who { block: self.number, thread: index * LANES };
                let after_grid_barrier = matches!(member.state, State::AtGridBarrier(_));
                let mut turn = checks.as_mut().map(|checks| checks.turn(who, after_grid_barrier)).transpose()?;
                let observer = turn.as_mut().map(|turn| turn as &mut dyn Observer);
                let outcome = interpreter.run(wave, &mut Surroundings { shared: &self.shared, observer }, &mut left);
                let pause = outcome.map_err(|stop| locate(stop, launch, who, wave.culprit))?;
                remaining = remaining.min(left);
                // How long a wave waits depends on the machine, so waiting does not count.
                member.executed += if matches!(pause, Pause::Sleep | Pause::Unseated) { 0 } else { budget - left };
                member.state = match pause {
                    Pause::Ended => State::Ended,
                    _ if member.executed >= launch.instruction_limit => {
                        return Err(fault!("a wave was still running after {} instructions", launch.instruction_limit));
                    }
                    Pause::OutOfTime => State::Ready,
                    Pause::Sleep => State::Sleeping,
                    Pause::Unseated => {
                        self.seat = self.seat.or_else(|| seats.take(launch));
                        wave.hardware_id = self.seat.map(|seat| seat.hardware_id(launch, index));
                        if self.seat.is_some() { State::Ready } else { State::Sleeping }
                    }
                    Pause::Barrier => State::AtBarrier,
                    Pause::GridBarrier { others } => barrier.arrive(others),
                };
                spares.waves.extend(member.wave.take_if(|_| pause == Pause::Ended));
            }
            if self.members.iter().all(|member| member.state == State::Ended) {
                if let Some(checks) = checks {
                    checks.block_ended(self.number);
                }
                return Ok(Progress::Ended);
            }
            if !self.open_barrier() {
                break;
            }
            if let Some(checks) = checks {
                checks.barrier_opened(self.number);
            }
        }
        let is_working = self.members.iter().any(|member| member.state == State::Ready);
        Ok(if is_working { Progress::Working } else { Progress::Waiting })
    }

    /// As on a GPU, a barrier does not wait for waves that have ended.
    fn open_barrier(&mut self) -> bool {
        let opens = self.members.iter().all(|member| matches!(member.state, State::AtBarrier | State::Ended));
        for member in self.members.iter_mut().filter(|member| opens && member.state == State::AtBarrier) {
            member.state = State::Ready;
        }
        opens
    }
}

/// Apart, so that its caller needs no room for a wave on the stack.
#[inline(never)]
fn new_wave() -> Box<Wave> {
    Box::new(Wave::new())
}

fn locate(stop: Stop, launch: &Launch, wave: Who, lane: Option<usize>) -> Stop {
    let Stop::Fault(what) = stop else { return stop };
    fault!("{}: {what}", launch.name(Who { thread: wave.thread + lane.unwrap_or(0), ..wave }))
}
