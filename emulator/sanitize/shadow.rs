//! For each piece of memory that a launch has touched, a write and a read of it.
//!
//! A piece is a row, which has a word for each lane in their order, until an access to its page parts one. A record is
//! four bytes, so the shadow of a page is at most eight times its size. What many records share is kept once, as an event.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

use crate::memory::LANES;
use crate::sys::Lock;

pub const PAGE_BYTES: u64 = 4096;
pub const ROW_GRAIN: u32 = 8;
pub const WORD_GRAIN: u32 = 2;
const RECENT_PAGES: usize = 64;
const LANE_BITS: u32 = 6;
/// With room for those of one turn.
pub const MOST_EVENTS: usize = (1 << (32 - LANE_BITS)) - (1 << 20);
/// A larger shadow would get the program killed on a small machine.
pub const MOST_BYTES: usize = 4 << 30;
const FEWEST_TO_SWEEP: usize = 1 << 12;

/// The cells of pages that are no longer used. New memory from the system takes longer to get than to check.
static SPARE: Lock<Vec<Vec<Cell>>> = Lock::new(Vec::new());

/// An event's number and a lane. Event 0 stands for none.
#[derive(Clone, Copy, PartialEq)]
pub struct Record(u32);

impl Record {
    pub const NONE: Self = Self(0);

    #[inline(always)]
    pub fn new(event: u32, lane: usize) -> Self {
        Self(event << LANE_BITS | lane as u32)
    }

    #[inline(always)]
    pub fn event(self) -> u32 {
        self.0 >> LANE_BITS
    }

    /// One word's share of a row's record.
    #[inline(always)]
    fn of_lane(self, lane: usize) -> Self {
        if self == Self::NONE { self } else { Self::new(self.event(), lane) }
    }

    pub fn lane(self) -> usize {
        (self.0 % (1 << LANE_BITS)) as usize
    }
}

#[derive(Clone, Copy)]
pub struct Cell {
    pub write: Record,
    pub read: Record,
}

pub struct Page {
    /// A cell stands for two to this power of bytes.
    pub grain: u32,
    pub cells: Vec<Cell>,
}

pub struct Pages {
    pages: Vec<Page>,
    /// Of all their cells.
    pub bytes: usize,
    by_number: BTreeMap<u64, usize>,
    /// Guesses, by the low bits of a page's number.
    recent: [(u64, usize); RECENT_PAGES],
}

pub struct Shadow<Event> {
    pub pages: Pages,
    /// Event 1 is the first.
    pub events: Vec<Event>,
    next_sweep: usize,
}

impl<Event> Default for Shadow<Event> {
    fn default() -> Self {
        let pages =
            Pages { pages: Vec::new(), bytes: 0, by_number: BTreeMap::new(), recent: [(u64::MAX, 0); RECENT_PAGES] };
        Self { pages, events: Vec::new(), next_sweep: FEWEST_TO_SWEEP }
    }
}

impl Pages {
    /// Its cells are no larger than `grain`.
    #[inline(always)]
    pub fn page(&mut self, number: u64, grain: u32) -> &mut Page {
        let slot = (number ^ number >> 6 ^ number >> 12) as usize % RECENT_PAGES;
        if self.recent[slot].0 != number {
            self.recent[slot] = (number, self.find_or_add(number));
        }
        let page = &mut self.pages[self.recent[slot].1];
        if page.grain > grain {
            self.bytes -= size_of_val(&*page.cells);
            page.refine(grain);
            self.bytes += size_of_val(&*page.cells);
        }
        page
    }

    #[inline(never)]
    fn find_or_add(&mut self, number: u64) -> usize {
        *self.by_number.entry(number).or_insert_with(|| {
            let cells = vec![Cell { write: Record::NONE, read: Record::NONE }; PAGE_BYTES as usize >> ROW_GRAIN];
            self.bytes += size_of_val(&*cells);
            self.pages.push(Page { grain: ROW_GRAIN, cells });
            self.pages.len() - 1
        })
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        let whole_words = self.pages.drain(..).filter(|page| page.grain == WORD_GRAIN);
        SPARE.with(|spare| spare.extend(whole_words.map(|page| page.cells)));
    }
}

impl Page {
    #[inline(never)]
    fn refine(&mut self, grain: u32) {
        if self.grain == ROW_GRAIN {
            let mut words = SPARE.with(Vec::pop).unwrap_or_default();
            words.clear();
            words.reserve_exact(self.cells.len() * LANES);
            for Cell { write, read } in &self.cells {
                words.extend((0..LANES).map(|lane| Cell { write: write.of_lane(lane), read: read.of_lane(lane) }));
            }
            (self.cells, self.grain) = (words, WORD_GRAIN);
        }
        if let shift @ 1.. = self.grain.saturating_sub(grain) {
            self.cells = (0..self.cells.len() << shift).map(|index| self.cells[index >> shift]).collect();
            self.grain = grain;
        }
    }
}

impl<Event: Copy> Shadow<Event> {
    /// Drops the events that no record names, so that a long kernel needs no more memory than a short one.
    pub fn sweep_if_due(&mut self) {
        let cells = self.pages.bytes / size_of::<Cell>();
        if self.events.len() < (self.next_sweep + cells / 8).min(MOST_EVENTS) {
            return;
        }
        let (mut numbers, mut kept) = (vec![0; self.events.len() + 1], Vec::new());
        let cells = self.pages.pages.iter_mut().flat_map(|page| &mut page.cells);
        for record in cells.flat_map(|cell| [&mut cell.write, &mut cell.read]).filter(|record| record.event() != 0) {
            let number = &mut numbers[record.event() as usize];
            if *number == 0 {
                kept.push(self.events[record.event() as usize - 1]);
                *number = kept.len() as u32;
            }
            *record = Record::new(*number, record.lane());
        }
        (self.next_sweep, self.events) = (FEWEST_TO_SWEEP + kept.len() * 3 / 2, kept);
    }
}
