//! Runs loads, stores and atomics: finds each lane's address, checks the range, and moves the data.

mod buffer;
mod decode;
mod scalar;
mod shared;
mod tell;

use core::array;

pub use self::buffer::BUFFER_PER_LANE_BIT;
use self::buffer::{Bounds, Buffer};
pub use self::scalar::ScalarAccess;
use super::Surroundings;
use super::float::Float;
use super::operation::{Kind, Operation, pair};
use super::vector::Part;
use super::wave::{LANES, M0, Mode, SPARE_VECTOR, Wave};
use crate::field;
use crate::memory::{LaneResult, PRIVATE_APERTURE, Pointers, Reach, Request, SHARED_APERTURE, Spaces, Width, lanes_of};
use crate::protocol::Stop;
use crate::stop::Result;

pub struct Access {
    address: Address,
    first: Transfer,
    then: Then,
    /// It bypasses a cache.
    is_coherent: bool,
}

#[derive(Clone, Copy)]
enum Then {
    Nothing,
    /// Some instructions reach two places in shared memory.
    Second(Transfer),
    /// The load went to `SPARE_VECTOR`, and goes on to a word for each lane in shared memory.
    IntoShared,
}

/// The numbers are registers.
#[derive(Clone, Copy)]
enum Address {
    Whole(usize),
    Relative {
        base: usize,
        offset: usize,
    },
    Shared(usize),
    /// A word of shared memory for each lane, from where M0 says.
    SharedRow,
    Private {
        scalar: Option<usize>,
        vector: Option<usize>,
    },
    Buffer(Buffer),
}

#[derive(Clone, Copy)]
struct Transfer {
    offset: i64,
    bytes: usize,
    action: Action,
}

#[derive(Clone, Copy)]
enum Action {
    /// A load into a `half` clears the other half, as it does on any GPU whose registers have ECC.
    Load {
        to: usize,
        is_signed: bool,
        half: Option<Part>,
    },
    Store {
        from: usize,
        is_high_half: bool,
    },
    Atomic {
        operation: &'static Operation,
        data: [usize; 2],
        old_to: Option<usize>,
        /// The adder in gfx90a's global memory takes a denormal `float` for zero.
        flushes_in_global: bool,
    },
}

/// Room for the addresses of one access, so that it need not be cleared each time.
#[repr(align(64))]
pub struct Places {
    addresses: [u64; LANES],
    pointers: Pointers,
}

impl Places {
    pub const fn new() -> Self {
        Self { addresses: [0; LANES], pointers: Pointers::new() }
    }
}

impl Access {
    #[inline(always)]
    pub fn run(
        &self,
        pc: u64,
        wave: &mut Wave,
        around: &mut Surroundings,
        reach: &mut Reach,
        Places { addresses, pointers }: &mut Places,
    ) -> Result<()> {
        let exec = wave.exec();
        if exec == 0 {
            return Ok(());
        }
        // An instruction may be several transfers. An active lane that is not among a transfer's loads zero.
        let (mut count, mut bounds) = (if let Then::Second(_) = self.then { 2 } else { 1 }, None);
        match self.address {
            Address::Buffer(buffer) if !buffer.is_private(wave) => {
                let (parts, within) = self.first.within_buffer(buffer, wave, addresses);
                (count, bounds) = (parts, Some(within));
            }
            address => address.find(wave, addresses),
        }
        for index in 0..count + usize::from(matches!(self.then, Then::IntoShared)) {
            let (Transfer { offset, bytes, action }, lanes) = match (&self.then, &bounds) {
                // The instruction's offset counts in both addresses.
                _ if index == count => {
                    Address::SharedRow.find(wave, addresses);
                    let action = Action::Store { from: SPARE_VECTOR, is_high_half: false };
                    (Transfer { bytes: 4, action, ..self.first }, exec)
                }
                (_, Some(bounds)) if count == 1 => (Transfer { offset: 0, ..self.first }, bounds.lanes[0]),
                (_, Some(bounds)) => (self.first.word(index, bounds.step), bounds.lanes[index]),
                (Then::Second(second), None) if index == 1 => (*second, exec),
                (_, None) => (self.first, exec),
            };
            let writes = !matches!(action, Action::Load { .. });
            let may_be_widened = !writes || bytes == 4 && matches!(action, Action::Atomic { .. });
            let request = Request { addresses, offset, lanes, bytes, writes, may_be_widened };
            let spaces = Spaces { global: reach, shared: around.shared, private: &wave.private };
            pointers.locate(&request, spaces).map_err(|failure| blame(wave, failure))?;
            if let Some(observer) = &mut around.observer {
                self.tell(pc, &request, action, pointers, wave, *observer);
            }
            action.run(wave, pointers, &request).map_err(|failure| blame(wave, failure))?;
        }
        Ok(())
    }
}

impl Address {
    /// Shared and private memory get the addresses of their apertures.
    #[inline(always)]
    fn find(self, wave: &Wave, addresses: &mut [u64; LANES]) {
        match self {
            Self::Whole(register) => {
                for (lane, address) in addresses.iter_mut().enumerate() {
                    *address = pair(wave.rows(register), lane);
                }
            }
            Self::Relative { base, offset } => {
                let base = wave.pair(base);
                for (address, &offset) in addresses.iter_mut().zip(&wave.vectors[offset]) {
                    *address = base.wrapping_add(offset.into());
                }
            }
            Self::Shared(register) => within_aperture(SHARED_APERTURE, 0, Some(register), wave, addresses),
            Self::SharedRow => {
                let start = SHARED_APERTURE + u64::from(field(wave.scalars[M0], 0, 16));
                *addresses = array::from_fn(|lane| start + 4 * lane as u64);
            }
            Self::Private { scalar, vector } => {
                let start = scalar.map_or(0, |register| wave.scalars[register]);
                within_aperture(PRIVATE_APERTURE, start, vector, wave, addresses);
            }
            // Here the scalar offset counts the bytes of a whole wave.
            Self::Buffer(Buffer { descriptor, scalar, vector, .. }) => {
                let start = wave.scalars[descriptor].wrapping_add(wave.uniform(scalar) as u32) as i32 / LANES as i32;
                within_aperture(PRIVATE_APERTURE, start as u32, vector, wave, addresses);
            }
        }
    }
}

/// The offsets are signed, since the instruction's own may bring a negative one back into range.
#[inline(always)]
fn within_aperture(aperture: u64, start: u32, vector: Option<usize>, wave: &Wave, addresses: &mut [u64; LANES]) {
    let offsets = vector.map_or(&[0; LANES], |register| &wave.vectors[register]);
    for (address, offset) in addresses.iter_mut().zip(offsets) {
        *address = aperture.wrapping_add_signed((start.wrapping_add(*offset) as i32).into());
    }
}

impl Transfer {
    /// Also gives the number of transfers: one for each word, if the buffer's end or layout parts them.
    #[inline(always)]
    fn within_buffer(self, buffer: Buffer, wave: &Wave, addresses: &mut [u64; LANES]) -> (usize, Bounds) {
        let (piece, count) = match self.action {
            Action::Load { .. } | Action::Store { .. } if self.bytes > 4 => (4, self.bytes / 4),
            _ => (self.bytes as u64, 1),
        };
        let bounds = buffer.locate(wave, self.offset as u32, piece, count, addresses);
        let is_whole = bounds.step == 4 && bounds.lanes[0] == bounds.lanes[count - 1];
        (if is_whole { 1 } else { count }, bounds)
    }

    fn word(mut self, index: usize, step: i64) -> Self {
        if let Action::Load { to: register, .. } | Action::Store { from: register, .. } = &mut self.action {
            *register += index;
        }
        Self { offset: index as i64 * step, bytes: 4, ..self }
    }
}

fn blame(wave: &mut Wave, (lane, stop): (usize, Stop)) -> Stop {
    wave.culprit = Some(lane);
    stop
}

impl Action {
    #[inline(always)]
    fn run(self, wave: &mut Wave, pointers: &Pointers, request: &Request) -> LaneResult<()> {
        let registers = request.bytes.div_ceil(4);
        match self {
            Self::Load { to, is_signed: false, half: None } if pointers.lanes() == wave.exec() => {
                pointers.load(&mut wave.vectors[to..][..registers]);
            }
            Self::Load { to, is_signed, half } => {
                let mut rows = [[0; LANES]; 4];
                pointers.load(&mut rows[..registers]);
                Part::new(0, 8 * request.bytes.min(4) as u32, is_signed).extract(&mut rows[0]);
                if let Some(half) = half {
                    half.insert(&mut rows[0], None);
                }
                for (register, row) in (to..).zip(&rows[..registers]) {
                    wave.set_row(register, row, wave.exec());
                }
            }
            Self::Store { from, is_high_half: false } => pointers.store(&wave.vectors[from..][..registers]),
            Self::Store { from, is_high_half: true } => pointers.store(&[wave.vectors[from].map(|value| value >> 16)]),
            Self::Atomic { operation, data, old_to, flushes_in_global } => {
                let width = if request.bytes == 8 { Width::Double } else { Width::Word };
                for lane in lanes_of(wave.exec()) {
                    // Only shared memory heeds the wave's denormal mode.
                    let mode = match request.address(lane) >> 48 << 48 {
                        SHARED_APERTURE => wave.mode,
                        _ if flushes_in_global => Mode::FLUSHING_SINGLE_SOURCES,
                        _ => Mode::IEEE,
                    };
                    let flush = |bits: u64, flushes: bool| match operation.result {
                        Kind::F32 if flushes => f32::with_bits(bits).flushed().bits(),
                        _ => bits,
                    };
                    let source = |bits| flush(bits, mode.flushes_source(Kind::F32));
                    let [a, b] = data.map(|register| source(pair(wave.rows(register), lane)));
                    let change =
                        |old| flush((operation.one_lane)([source(old), a, b, 0]).0, mode.flushes_result(Kind::F32));
                    let old = pointers.update(lane, width, &change)?;
                    for (register, word) in old_to.into_iter().flat_map(|to| (to..to + registers).zip([old, old >> 32]))
                    {
                        wave.vectors[register][lane] = word as u32;
                    }
                }
            }
        }
        Ok(())
    }
}
