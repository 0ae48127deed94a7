//! `race`: two waves reach one byte, one of them writes, and nothing orders them. Or two lanes write it at once.
//!
//! Time passes with each turn and each atomic. An earlier access is ordered before a wave's own if it was the same
//! wave's, if a barrier of their block lies between, or if the wave has read a flag or a counter that was written since.
//! Machine code does not tell which store was a release, so a flag orders all that any wave did before it was written.
//! That hides some races, and makes up none.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::array;

use super::findings::{Deed, Findings};
use super::shadow::{Cell, MOST_BYTES, MOST_EVENTS, PAGE_BYTES, Pages, ROW_GRAIN, Record, Shadow, WORD_GRAIN};
use super::{Space, Who};
use crate::isa::{Manner, Touch, is_waiting_for_a_flag};
use crate::memory::{LANES, Memory, Row, lanes_of};
use crate::protocol::Gpu;
use crate::stop::Result;

/// In the names of rocBLAS's and hipBLASLt's matrix products.
const TENSILES_MARK: &str = "Cijk_";
const WAVES_IN_A_BLOCK: usize = 16;
/// With room for its atomics.
const LAST_TURN: u32 = u32::MAX - (1 << 20);

pub struct Races {
    gpu: Gpu,
    memory: &'static Memory,
    /// Tensile's kernels load past the edge of a matrix and drop the excess, which other blocks may be writing.
    loads_whole_tiles: bool,
    now: u32,
    global: Shadow<Event>,
    /// Until a wave does, no block can count on seeing another's ordinary writes.
    has_fenced: bool,
    /// Who made the latest atomic or signal, and when; then the latest of any other wave.
    signals: [(Who, u32); 2],
    sites: Vec<Site>,
    site_numbers: BTreeMap<u64, u32>,
}

#[derive(Default)]
pub struct Block {
    shared: Shadow<Event>,
    /// The time of the latest barrier.
    barrier: u32,
    /// For each wave, the last time that is ordered before it through a flag.
    horizons: [u32; WAVES_IN_A_BLOCK],
    has_written_global: bool,
    /// The waves that have made a fence since then, and no store to global memory after it.
    is_releasing: [bool; WAVES_IN_A_BLOCK],
}

/// An instruction.
struct Site {
    pc: u64,
    bytes: usize,
    is_waiting: bool,
    /// When it last ran, and its events then, by space and kind.
    time: u32,
    events: [[u32; 5]; 2],
}

#[derive(Clone, Copy)]
struct Event {
    block: u32,
    time: u32,
    site: u32,
    wave: u8,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Read,
    Write,
    /// A write of the value that the launch had put there. No reader can tell whether it came first.
    Rewrite,
    /// An atomic sum, minimum or the like.
    Accumulate,
    /// A write that may be meant for a wave that is waiting. It races with nothing.
    Signal,
}

/// How an earlier event stands to the access at hand.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Ordered,
    /// Not ordered, but the two do no harm to each other.
    Harmless,
    Racing,
}

impl Races {
    pub fn new(gpu: Gpu, memory: &'static Memory, kernel: &str) -> Self {
        let (sites, site_numbers) = (Vec::new(), BTreeMap::new());
        Self {
            gpu,
            memory,
            loads_whole_tiles: kernel.contains(TENSILES_MARK),
            now: 0,
            global: Shadow::default(),
            has_fenced: false,
            signals: Default::default(),
            sites,
            site_numbers,
        }
    }

    pub fn start_turn(&mut self, block: &mut Block, wave: Who, after_grid_barrier: bool) -> Result<()> {
        self.global.sweep_if_due();
        block.shared.sweep_if_due();
        let is_full = self.global.events.len() >= MOST_EVENTS || self.global.pages.bytes > MOST_BYTES;
        if is_full || self.now >= LAST_TURN || wave.block > u32::MAX.into() {
            return Err(unsupported!(
                "checking so large a launch for races; give it a smaller input, or use --sanitize=uninit"
            ));
        }
        if after_grid_barrier {
            (block.horizons[wave.thread / LANES], self.has_fenced) = (self.now, true);
        }
        self.now += 1;
        Ok(())
    }

    pub fn barrier_opened(&self, block: &mut Block) {
        block.barrier = self.now;
        block.horizons = [block.horizons.into_iter().max().unwrap_or(0); WAVES_IN_A_BLOCK];
    }

    pub fn fences(&mut self, block: &mut Block, wave: Who) {
        block.is_releasing[wave.thread / LANES] = block.has_written_global;
        self.has_fenced = true;
    }

    pub fn touches(&mut self, block: &mut Block, wave: Who, touch: &Touch, findings: &mut Findings) {
        if self.loads_whole_tiles && touch.is_buffered && matches!(touch.manner, Manner::Load) {
            return;
        }
        let site = self.site_of(touch);
        let is_signal = block.publishes(wave, touch) || touch.is_coherent || self.sites[site as usize].is_waiting;
        // What it records, and whether it reads a flag.
        let (kind, listens) = match touch.manner {
            Manner::Load | Manner::ScalarLoad if is_signal => (None, true),
            Manner::Load | Manner::ScalarLoad => (Some(Kind::Read), false),
            Manner::Store { new, .. } if is_signal || raises_a_flag(touch, new) => (Some(Kind::Signal), false),
            Manner::Store { .. } => (Some(Kind::Write), false),
            Manner::Accumulate { returns_old } => (Some(Kind::Accumulate), returns_old),
            Manner::Update => (Some(Kind::Signal), true),
            Manner::Replace { returns_old } => (Some(Kind::Signal), returns_old),
        };
        let index = wave.thread / LANES;
        let others_signal = self.signals[usize::from(self.signals[0].0 == wave)].1;
        for (space, lanes) in lanes_by_space(touch) {
            let shadow = if space == Space::Shared { &mut block.shared } else { &mut self.global };
            let mut visit = Visit {
                touch,
                space,
                event: Event { block: wave.block as u32, time: self.now, site, wave: index as u8, kind: Kind::Read },
                barrier: block.barrier,
                horizon: block.horizons[index],
                has_fenced: self.has_fenced,
                sites: &mut self.sites,
                events: &mut shadow.events,
                findings,
                judged: [(0, Standing::Ordered); 2],
                reported_lane: LANES,
                has_read_a_signal: false,
            };
            let pages = &mut shadow.pages;
            let horizon = &mut block.horizons[index];
            match kind {
                Some(kind @ (Kind::Read | Kind::Write)) if visit.takes_as_a_row(pages, kind) => {}
                Some(Kind::Read) => each_cell(pages, touch, lanes, |cell, piece| visit.reads(cell, piece)),
                Some(Kind::Write) => {
                    each_cell(pages, touch, lanes, |cell, piece| visit.writes(cell, piece, Kind::Write))
                }
                _ => each_cell(pages, touch, lanes, |cell, piece| {
                    if listens {
                        *horizon = visit.heard_in(cell, others_signal).max(*horizon);
                    }
                    match kind {
                        Some(Kind::Accumulate) => visit.writes(cell, piece, Kind::Accumulate),
                        Some(kind) => cell.write = visit.record(kind, piece.lane),
                        None => {}
                    }
                }),
            }
            if visit.has_read_a_signal {
                *horizon = others_signal.max(*horizon);
            }
        }
        if matches!(kind, Some(Kind::Accumulate | Kind::Signal)) {
            self.signals = [(wave, self.now), self.signals[usize::from(self.signals[0].0 == wave)]];
        }
        // One lane's ordinary store may be an unlock, which does not cover what follows.
        if matches!(kind, Some(Kind::Accumulate | Kind::Signal))
            || kind == Some(Kind::Write) && touch.lanes.is_power_of_two()
        {
            self.now += 1;
        }
    }

    fn site_of(&mut self, touch: &Touch) -> u32 {
        let number = *self.site_numbers.entry(touch.pc).or_insert_with(|| {
            let is_waiting =
                matches!(touch.manner, Manner::Load) && is_waiting_for_a_flag(self.gpu, touch.pc, self.memory);
            self.sites.push(Site { pc: touch.pc, bytes: touch.bytes, is_waiting, time: 0, events: [[0; 5]; 2] });
            self.sites.len() as u32 - 1
        });
        let site = &mut self.sites[number as usize];
        if site.time != self.now {
            (site.time, site.events) = (self.now, [[0; 5]; 2]);
        }
        number
    }
}

impl Block {
    /// Whether this is the last step of: write the data, make a fence, and let one thread set an ordinary variable.
    fn publishes(&mut self, wave: Who, touch: &Touch) -> bool {
        let first = lanes_of(touch.lanes).next().map(|lane| Space::of(touch.addresses[lane]));
        if first != Some(Space::Global) || matches!(touch.manner, Manner::Load | Manner::ScalarLoad) {
            return false;
        }
        self.has_written_global = true;
        core::mem::take(&mut self.is_releasing[wave.thread / LANES]) && touch.lanes.is_power_of_two()
    }
}

/// As in `if (!*found) *found = true`, which is right in whatever order the threads come.
fn raises_a_flag(touch: &Touch, new: &[Row]) -> bool {
    let Some(first) = lanes_of(touch.lanes).next().map(|lane| touch.addresses[lane]) else { return false };
    let sets_it = |lane: usize| touch.addresses[lane] == first && new[0][lane] as u8 == 1;
    touch.bytes == 1 && Space::of(first) == Space::Global && lanes_of(touch.lanes).all(sets_it)
}

/// A flat access may reach both.
fn lanes_by_space(touch: &Touch) -> impl Iterator<Item = (Space, u64)> {
    let lanes = super::lanes_by_space(touch);
    [Space::Global, Space::Shared].into_iter().zip(lanes).filter(|(_, lanes)| *lanes != 0)
}

/// One cell's share of a lane's access.
#[derive(Clone, Copy)]
struct Piece {
    lane: usize,
    /// From the start of the access.
    offset: usize,
    bytes: usize,
}

#[inline(always)]
fn each_cell(pages: &mut Pages, touch: &Touch, lanes: u64, mut visit: impl FnMut(&mut Cell, Piece)) {
    let (bytes, is_load) = match touch.manner {
        // The rest may have been added by the compiler.
        Manner::ScalarLoad => (touch.bytes.min(touch.bytes / 2 + 4), true),
        manner => (touch.bytes, matches!(manner, Manner::Load)),
    };
    let (mut remaining, mut previous) = (lanes, u64::MAX);
    while remaining != 0 {
        let mut lane = remaining.trailing_zeros() as usize;
        let mut at = touch.addresses[lane];
        if is_load && at == previous {
            remaining &= remaining - 1;
            continue;
        }
        // The lanes that follow without a gap are taken together.
        let following = &touch.addresses[lane..][..(remaining >> lane).trailing_ones() as usize];
        let count = (0..).zip(following).take_while(|&(index, address)| *address == at + index * bytes as u64).count();
        let (end, alignment, mut offset) = (at + (count * bytes) as u64, (at | bytes as u64).trailing_zeros(), 0);
        (remaining, previous) = (remaining & !(u64::MAX >> (LANES - count) << lane), end - bytes as u64);
        while at < end {
            let page = pages.page(at / PAGE_BYTES, alignment.min(WORD_GRAIN));
            let (grain, length) = (page.grain, (end - at).min(PAGE_BYTES - at % PAGE_BYTES));
            for cell in &mut page.cells[(at % PAGE_BYTES) as usize >> grain..][..length as usize >> grain] {
                visit(cell, Piece { lane, offset, bytes: 1 << grain });
                offset += 1 << grain;
                if offset == bytes {
                    (lane, offset) = (lane + 1, 0);
                }
            }
            at += length;
        }
    }
}

/// One access, as it meets the cells of one space.
struct Visit<'a> {
    touch: &'a Touch<'a>,
    space: Space,
    event: Event,
    barrier: u32,
    horizon: u32,
    has_fenced: bool,
    sites: &'a mut [Site],
    events: &'a mut Vec<Event>,
    findings: &'a mut Findings,
    /// The last write and the last read that were judged. Neighbouring cells mostly hold the same.
    judged: [(u32, Standing); 2],
    reported_lane: usize,
    has_read_a_signal: bool,
}

impl Visit<'_> {
    /// What `reads` or `writes` would do for each lane, if that is the same for all and needs no report.
    #[inline(always)]
    fn takes_as_a_row(&mut self, pages: &mut Pages, kind: Kind) -> bool {
        let start = self.touch.addresses[0];
        if !self.touch.is_a_row || !start.is_multiple_of(4) {
            return false;
        }
        let page = pages.page(start / PAGE_BYTES, start.trailing_zeros());
        let first = (start % PAGE_BYTES) as usize >> page.grain;
        match page.grain {
            ROW_GRAIN => self.takes_cells(array::from_mut(&mut page.cells[first]), kind),
            WORD_GRAIN => page.cells[first..].first_chunk_mut::<LANES>().is_some_and(|row| self.takes_cells(row, kind)),
            _ => false,
        }
    }

    #[inline(always)]
    fn takes_cells<const COUNT: usize>(&mut self, cells: &mut [Cell; COUNT], kind: Kind) -> bool {
        let Cell { write, read } = cells[0];
        let difference = |cell: &Cell| cell.write.event() ^ write.event() | cell.read.event() ^ read.event();
        if cells.iter().fold(0, |all, cell| all | difference(cell)) != 0 {
            return false;
        }
        match (kind, self.standing(0, write, kind), self.standing(1, read, kind)) {
            (Kind::Read, Standing::Racing, _) => return false,
            (Kind::Read, _, Standing::Ordered) => {
                let event = self.record(kind, 0).event();
                cells.iter_mut().enumerate().for_each(|(lane, cell)| cell.read = Record::new(event, lane));
            }
            (Kind::Read, ..) => {}
            (_, _, Standing::Ordered) if write == Record::NONE => {
                let event = self.record(kind, 0).event();
                cells.iter_mut().enumerate().for_each(|(lane, cell)| cell.write = Record::new(event, lane));
            }
            _ => return false,
        }
        true
    }

    /// The time up to which a wave that reads this flag knows what the others did. A cell keeps only one atomic of many.
    fn heard_in(&self, cell: &Cell, others_signal: u32) -> u32 {
        match self.event_of(cell.write.event()) {
            Some(Event { kind: Kind::Accumulate | Kind::Signal, .. }) => others_signal,
            Some(write) if (write.block, write.wave) != (self.event.block, self.event.wave) => write.time,
            _ => 0,
        }
    }

    #[inline(always)]
    fn event_of(&self, number: u32) -> Option<Event> {
        self.events.get((number as usize).wrapping_sub(1)).copied()
    }

    /// Of two reads that nothing orders, the first is kept: the wave that made the second may go on to write.
    #[inline(always)]
    fn reads(&mut self, cell: &mut Cell, piece: Piece) {
        match self.standing(0, cell.write, Kind::Read) {
            Standing::Racing => self.report(cell.write, piece, Kind::Read),
            Standing::Harmless => {
                self.has_read_a_signal |= self.event_of(cell.write.event()).is_some_and(|it| it.kind == Kind::Signal);
            }
            Standing::Ordered => {}
        }
        if self.standing(1, cell.read, Kind::Read) == Standing::Ordered {
            cell.read = self.record(Kind::Read, piece.lane);
        }
    }

    #[inline(always)]
    fn writes(&mut self, cell: &mut Cell, piece: Piece, kind: Kind) {
        let standing = self.standing(0, cell.write, kind);
        if let Manner::Store { old, new } = self.touch.manner {
            if cell.write != Record::NONE && self.clashes_within_the_wave(cell.write, piece, new) {
                return self.report(cell.write, piece, kind);
            }
            // A value from before the launch does not count: that the test's data repeats it mends no race.
            if cell.write != Record::NONE && bits_of(old, piece.lane, piece) == bits_of(new, piece.lane, piece) {
                return self.rewrites(cell, piece, standing);
            }
        }
        if standing == Standing::Racing {
            self.report(cell.write, piece, kind);
        } else if self.standing(1, cell.read, kind) == Standing::Racing {
            self.report(cell.read, piece, kind);
        }
        // A write that clears a sum or a flag must be ordered before all that set it, so it takes an older read's place.
        if let Some(Event { kind: Kind::Write | Kind::Rewrite, time, .. }) = self.event_of(cell.write.event())
            && !self.is_own_site(cell.write)
            && self.event_of(cell.read.event()).is_none_or(|read| read.time <= time)
        {
            cell.read = cell.write;
        }
        // As with reads, the first of those that nothing orders is kept.
        if kind == Kind::Write || standing != Standing::Harmless {
            cell.write = self.record(kind, piece.lane);
        }
    }

    /// Threads may all write one value, and then read it. But a tile that is written anew while another wave still reads
    /// it lacks a barrier, even if the test's data is the same each time.
    fn rewrites(&mut self, cell: &mut Cell, piece: Piece, standing: Standing) {
        if standing == Standing::Ordered {
            if self.events[cell.write.event() as usize - 1].time == self.event.time {
                return;
            }
            if self.space == Space::Shared && self.standing(1, cell.read, Kind::Write) == Standing::Racing {
                self.report(cell.read, piece, Kind::Write);
            }
        } else if self.event_of(cell.read.event()).is_some_and(|kept| kept.kind != Kind::Read)
            && self.standing(1, cell.read, Kind::Write) == Standing::Racing
        {
            self.report(cell.read, piece, Kind::Write);
        }
        cell.write = self.record(Kind::Rewrite, piece.lane);
    }

    /// Whether this instruction made the record, at this time.
    #[inline(always)]
    fn is_own_site(&self, record: Record) -> bool {
        self.sites[self.event.site as usize].events[self.space as usize].contains(&record.event())
    }

    /// Whether an earlier lane of this very access writes another value there.
    #[inline(always)]
    fn clashes_within_the_wave(&self, earlier: Record, piece: Piece, new: &[Row]) -> bool {
        let (other, addresses) = (earlier.lane(), self.touch.addresses);
        other < piece.lane
            && self.touch.lanes >> other & 1 == 1
            && addresses[other] == addresses[piece.lane]
            && self.is_own_site(earlier)
            && bits_of(new, other, piece) != bits_of(new, piece.lane, piece)
    }

    #[inline(always)]
    fn standing(&mut self, slot: usize, earlier: Record, kind: Kind) -> Standing {
        if earlier.event() != self.judged[slot].0 {
            self.judged[slot] = (earlier.event(), self.judge(earlier.event(), kind));
        }
        self.judged[slot].1
    }

    fn judge(&self, number: u32, kind: Kind) -> Standing {
        let Some(earlier) = self.event_of(number) else { return Standing::Ordered };
        let is_ordered = if earlier.block == self.event.block {
            earlier.wave == self.event.wave || earlier.time <= self.barrier.max(self.horizon)
        } else {
            earlier.time <= self.horizon && (self.has_fenced || !matches!(earlier.kind, Kind::Write | Kind::Rewrite))
        };
        match (earlier.kind, kind) {
            _ if is_ordered => Standing::Ordered,
            (Kind::Signal, _) | (Kind::Read | Kind::Rewrite, Kind::Read) => Standing::Harmless,
            (Kind::Accumulate, Kind::Accumulate) => Standing::Harmless,
            _ => Standing::Racing,
        }
    }

    #[inline(always)]
    fn record(&mut self, kind: Kind, lane: usize) -> Record {
        let number = &mut self.sites[self.event.site as usize].events[self.space as usize][kind as usize];
        if *number == 0 {
            self.events.push(Event { kind, ..self.event });
            *number = self.events.len() as u32;
        }
        Record::new(*number, lane)
    }

    #[cold]
    fn report(&mut self, earlier: Record, piece: Piece, kind: Kind) {
        let (first, second) = (self.events[earlier.event() as usize - 1], Event { kind, ..self.event });
        let address = self.touch.addresses[piece.lane] + piece.offset as u64;
        // A compiler may widen a narrow load upwards, and a narrow atomic either way, and so take in its neighbours.
        let is_widened = |wide: Event, narrow: Event| {
            self.sites[narrow.site as usize].bytes < self.sites[wide.site as usize].bytes.min(4)
                && (wide.kind == Kind::Accumulate || wide.kind == Kind::Read && !address.is_multiple_of(4))
        };
        if is_widened(first, second) || is_widened(second, first) {
            return;
        }
        // A lane's access counts once, however many cells it has.
        if core::mem::replace(&mut self.reported_lane, piece.lane) == piece.lane {
            return;
        }
        let deed = |event: Event, lane: usize| Deed {
            who: Who { block: event.block.into(), thread: usize::from(event.wave) * LANES + lane },
            pc: self.sites[event.site as usize].pc,
            verb: match event.kind {
                Kind::Read => "read it",
                Kind::Accumulate => "changed it atomically",
                _ => "wrote it",
            },
        };
        self.findings.add("race", address, &[deed(first, earlier.lane()), deed(second, piece.lane)]);
    }
}

/// The bytes of a lane's data that go to one cell. A cell never spans two registers.
#[inline(always)]
fn bits_of(rows: &[Row], lane: usize, piece: Piece) -> u32 {
    rows[piece.offset / 4][lane] >> (piece.offset % 4 * 8) << (32 - 8 * piece.bytes)
}
