//! Runs vector arithmetic: gathers the sources as rows, calls the operation, and writes the active lanes.

mod decode;
mod flow;
mod modifiers;
mod packed;

use alloc::boxed::Box;
use core::array;

pub use self::modifiers::Part;
use self::modifiers::{clamp, flush, quieten, saturate};
pub use self::packed::Packed;
use super::cross_lane::Dpp;
use super::operation::{Inputs, Kind, MAX_SOURCES, Operation, Output};
use super::place::Uniform;
use super::wave::{EXEC, LANES, LAST_VECTOR, M0, ModeBits, Row, Wave, spread};
use crate::{field, flag};

#[derive(Clone, Copy)]
#[repr(u8)]
enum Place {
    Register(usize),
    Uniform(Uniform),
    /// Each lane takes its own bit.
    Mask(Uniform),
    LaneNumber,
}

#[derive(Clone, Copy)]
struct Source {
    place: Place,
    kind: Kind,
    part: Part,
    /// The register holds a half, and the operation wants single precision.
    widens: bool,
    absolute: bool,
    negated: bool,
}

impl Source {
    const ABSENT: Self = Self::new(Place::Register(0), Kind::Absent);

    const fn new(place: Place, kind: Kind) -> Self {
        Self { place, kind, part: Part::WHOLE, widens: false, absolute: false, negated: false }
    }

    fn is_modified(&self) -> bool {
        self.part != Part::WHOLE || self.widens || self.absolute || self.negated
    }

    /// The registers themselves, or else `staged`, filled in.
    #[inline(always)]
    fn rows<'a>(&self, wave: &'a Wave, staged: &'a mut [Row; 2]) -> [&'a Row; 2] {
        if let Place::Register(register) = self.place {
            return wave.rows(register);
        }
        self.copy_to(staged, wave);
        [&staged[0], &staged[1]]
    }

    #[inline(always)]
    fn copy_to(&self, rows: &mut [Row; 2], wave: &Wave) {
        match self.place {
            Place::Register(register) => *rows = [wave.vectors[register], wave.vectors[register + 1]],
            Place::Uniform(uniform) => {
                let value = wave.uniform(uniform);
                rows[0] = [value as u32; LANES];
                if self.kind.is_wide() {
                    rows[1] = [(value >> 32) as u32; LANES];
                }
            }
            Place::Mask(mask) => spread(wave.uniform(mask), &mut rows[0]),
            Place::LaneNumber => rows[0] = array::from_fn(|lane| lane as u32),
        }
    }
}

#[derive(Clone)]
struct Calculation {
    operation: &'static Operation,
    sources: [Source; MAX_SOURCES],
    dpp: Option<Box<Dpp>>,
    clamps: bool,
    /// Nothing is done to any source or to the result, which is the common case.
    is_plain: bool,
    mode_bits: ModeBits,
}

#[derive(Clone)]
pub struct Vector {
    calculation: Calculation,
    destination: usize,
    part: Part,
    /// What lies outside `part` stays as it was.
    preserves: bool,
    /// The scalar pair for the result of a comparison, or the carries.
    flags: usize,
    sets_exec: bool,
}

/// Room for the sources that are not simply a register, and for results on their way to one.
#[repr(C, align(64))]
pub struct Staging {
    sources: [[Row; 2]; MAX_SOURCES],
    outputs: [Output; 2],
}

impl Staging {
    pub const fn new() -> Self {
        Self { sources: [[[0; LANES]; 2]; MAX_SOURCES], outputs: [Output::new(), Output::new()] }
    }
}

impl Calculation {
    fn new(operation: &'static Operation, sources: [Source; MAX_SOURCES], dpp: Option<Box<Dpp>>, clamps: bool) -> Self {
        let is_plain = !clamps && dpp.is_none() && !sources.iter().any(Source::is_modified);
        Self { operation, sources, dpp, clamps, is_plain, mode_bits: ModeBits::of(operation) }
    }

    /// Gives the lanes that are to be written.
    #[inline(always)]
    fn run(&self, wave: &Wave, staged: &mut [[Row; 2]; MAX_SOURCES], output: &mut Output) -> u64 {
        if !(self.is_plain && wave.mode.leaves_alone(self.mode_bits)) {
            return self.run_with_modifiers(wave, staged, output);
        }
        let ([a, b, c, d], [first, second, third, fourth]) = (&self.sources, staged);
        let inputs = [a.rows(wave, first), b.rows(wave, second), c.rows(wave, third), d.rows(wave, fourth)];
        self.operation.run(&inputs, output);
        wave.exec()
    }

    #[inline(always)]
    fn run_with_modifiers(&self, wave: &Wave, staged: &mut [[Row; 2]; MAX_SOURCES], output: &mut Output) -> u64 {
        let mut lanes = wave.exec();
        let quietens = !wave.mode.is_ieee() && self.operation.chooses_a_float();
        let mut inputs: Inputs = [wave.rows(0); MAX_SOURCES];
        for (index, rows) in staged.iter_mut().enumerate() {
            let (source, dpp) = (&self.sources[index], if index == 0 { self.dpp.as_deref() } else { None });
            if dpp.is_none() && !quietens && !source.is_modified() && !wave.mode.flushes_source(source.kind) {
                inputs[index] = source.rows(wave, rows);
                continue;
            }
            source.copy_to(rows, wave);
            if let Some(dpp) = dpp {
                for row in &mut rows[..source.kind.registers()] {
                    lanes = dpp.apply(row, wave.exec());
                }
            }
            source.modify(rows, wave.mode);
            if quietens {
                quieten(rows, source.kind);
            }
            inputs[index] = [&rows[0], &rows[1]];
        }
        if self.operation.result == Kind::F16 && wave.mode.saturates() {
            self.operation.run_lane_by_lane(&inputs, output);
            saturate(output);
        } else {
            self.operation.run(&inputs, output);
        }
        if self.clamps {
            clamp(&mut output.rows, self.operation.result, wave.mode);
        }
        if wave.mode.flushes_result(self.operation.result) {
            flush(&mut output.rows, self.operation.result);
        }
        lanes
    }
}

impl Vector {
    #[inline(always)]
    pub fn run(&self, wave: &mut Wave, staging: &mut Staging) {
        if wave.is_indexing { self.run_indexed(wave, staging) } else { self.run_as_written(wave, staging) }
    }

    #[inline(always)]
    fn run_as_written(&self, wave: &mut Wave, staging: &mut Staging) {
        let (operation, output) = (self.calculation.operation, &mut staging.outputs[0]);
        let lanes = self.calculation.run(wave, &mut staging.sources, output);
        if self.part != Part::WHOLE {
            self.part.insert(&mut output.rows[0], self.preserves.then_some(&wave.vectors[self.destination]));
        }
        if operation.result != Kind::Absent {
            wave.set_row(self.destination, &output.rows[0], lanes);
        }
        if operation.result.is_wide() {
            wave.set_row(self.destination + 1, &output.rows[1], lanes);
        }
        if operation.has_flag {
            let mask = output.mask() & lanes;
            wave.set_pair(self.flags, mask);
            if self.sets_exec {
                wave.set_pair(EXEC, mask);
            }
        }
    }

    /// This is how the compiler indexes an array that it keeps in registers.
    #[inline(never)]
    fn run_indexed(&self, wave: &mut Wave, staging: &mut Staging) {
        let (index, operands) = (field(wave.scalars[M0], 0, 8) as usize, field(wave.scalars[M0], 12, 4));
        let moved =
            |register: usize, bit| if flag(operands, bit) { LAST_VECTOR.min(register + index) } else { register };
        let mut indexed = self.clone();
        for (bit, source) in (0..3).zip(&mut indexed.calculation.sources) {
            if let Place::Register(register) = &mut source.place {
                *register = moved(*register, bit);
            }
        }
        indexed.destination = moved(self.destination, 3);
        indexed.run_as_written(wave, staging);
    }
}
