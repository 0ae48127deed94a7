//! Follows values that came from unwritten memory, through registers and through private and shared memory.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use crate::isa::{Flow, GATHERED, Manner, Touch};
use crate::memory::{LANES, lanes_of};

/// A word of private memory is followed as if it were a register, numbered from here.
const FIRST_PRIVATE: usize = 1024;

/// The load that a value came from.
#[derive(Clone, Copy, Default)]
pub struct Suspect {
    pub pc: u64,
    pub address: u64,
    pub thread: u16,
    /// It may be padding, and has only been copied so far.
    pub may_be_padding: bool,
}

/// Those of one wave, by register. Each has the lanes that hold one.
#[derive(Default)]
pub struct Registers(BTreeMap<usize, (u64, Box<[Suspect; LANES]>)>);

/// Those in a block's shared memory, by word.
pub type Words = BTreeMap<u64, Suspect>;

impl Registers {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each with its lane.
    pub fn among(&self, register: usize, lanes: u64) -> impl Iterator<Item = (usize, Suspect)> {
        let held = self.0.get(&register).into_iter();
        held.flat_map(move |(held, suspects)| lanes_of(held & lanes).map(|lane| (lane, suspects[lane])))
    }

    pub fn add(&mut self, register: usize, new: impl IntoIterator<Item = (usize, Suspect)>) {
        let mut new = new.into_iter().peekable();
        if new.peek().is_some() {
            let (held, suspects) = self.0.entry(register).or_insert_with(|| (0, [Suspect::default(); LANES].into()));
            new.for_each(|(lane, suspect)| (*held, suspects[lane]) = (*held | 1 << lane, suspect));
        }
    }

    pub fn acquit(&mut self, register: usize, lanes: u64) {
        if let Some((held, _)) = self.0.get_mut(&register) {
            *held &= !lanes;
            if *held == 0 {
                self.0.remove(&register);
            }
        }
    }

    pub fn computes(&mut self, flow: &Flow) {
        // A source may be a destination too, so all are read first.
        let results = flow.from.map(|sources| {
            let mut result = Vec::new();
            for (register, lanes) in sources.into_iter().filter(|(_, lanes)| *lanes != 0) {
                match &flow.shuffle {
                    None => result.extend(self.among(register, lanes & flow.lanes)),
                    Some(from) => result.extend(
                        lanes_of(flow.lanes)
                            .filter_map(|lane| Some((lane, self.among(register, lanes & 1 << from[lane]).next()?.1))),
                    ),
                }
            }
            result.iter_mut().for_each(|(_, suspect)| suspect.may_be_padding &= flow.is_copy);
            result
        });
        flow.to.clone().for_each(|register| self.acquit(register, flow.lanes));
        flow.to.clone().zip(results).for_each(|(register, result)| self.add(register, result));
    }

    /// Newer compilers turn an atomic to one address into a loop that sums the lanes, and then one lane's atomic.
    pub fn follow_gathered(&mut self, touch: &Touch) {
        if matches!(touch.manner, Manner::Accumulate { .. }) && touch.lanes.is_power_of_two() && !touch.data.is_empty()
        {
            self.add(touch.data.start, Vec::from_iter(self.among(GATHERED, touch.lanes)));
        }
        // The atomic's address may be loaded in between.
        if !matches!(touch.manner, Manner::ScalarLoad) {
            self.acquit(GATHERED, u64::MAX);
        }
    }

    /// Code that is not optimised keeps every variable there.
    pub fn follow_through_private(&mut self, touch: &Touch, is_load: bool, mut private: u64) {
        while let Some(lane) = lanes_of(private).next() {
            let address = touch.addresses[lane];
            let alike = lanes_of(private).filter(|&other| touch.addresses[other] == address);
            let lanes = alike.fold(0, |all, lane| all | 1 << lane);
            for (word, register) in (FIRST_PRIVATE + address as u32 as usize / 4..).zip(touch.data.clone()) {
                let (from, to) = if is_load { (word, register) } else { (register, word) };
                let moved = Vec::from_iter(self.among(from, if touch.bytes >= 4 { lanes } else { 0 }));
                self.acquit(to, lanes);
                self.add(to, moved);
            }
            private &= !lanes;
        }
    }

    /// Each step of a reduction goes through there.
    pub fn follow_through_shared(&mut self, touch: &Touch, is_load: bool, shared: u64, words: &mut Words) {
        for (index, register) in (0..).zip(touch.data.clone()) {
            let word = |lane: usize| touch.addresses[lane] / 4 + index;
            if is_load {
                self.add(register, lanes_of(shared).filter_map(|lane| Some((lane, *words.get(&word(lane))?))));
            } else {
                lanes_of(shared).for_each(|lane| _ = words.remove(&word(lane)));
                let whole = if touch.bytes >= 4 { shared } else { 0 };
                words.extend(self.among(register, whole).map(|(lane, suspect)| (word(lane), suspect)));
            }
        }
    }
}
