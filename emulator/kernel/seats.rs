//! Which compute unit a workgroup is on. Kernels index scratch space by it, so no unit may hold more than fits.
//!
//! A workgroup takes a seat only when one of its waves asks. Other kernels are not held to the size of the GPU.

use super::launch::{Launch, MAX_SHARED_BYTES};
use crate::sys::Lock;

const COMPUTE_UNITS: usize = 4;
const SIMDS: usize = 4;
const WAVES_ON_A_SIMD: usize = 8;
const REGISTERS_OF_A_SIMD: usize = 512;
/// A real GPU of the size that we claim holds this many waves at once, so kernels may count on it.
pub const RESIDENT_WAVES: usize = COMPUTE_UNITS * SIMDS * WAVES_ON_A_SIMD;

/// A bit for each seat that is taken.
pub struct Seats(Lock<u128>);

/// Seats go round the compute units.
#[derive(Clone, Copy)]
pub struct Seat(usize);

impl Seats {
    pub const fn new() -> Self {
        Self(Lock::new(0))
    }

    pub fn take(&self, launch: &Launch) -> Option<Seat> {
        let waves = SIMDS * WAVES_ON_A_SIMD.min(REGISTERS_OF_A_SIMD / launch.vector_registers as usize);
        let by_memory = (MAX_SHARED_BYTES / launch.shared_bytes.max(1)) as usize;
        let count = COMPUTE_UNITS * (waves / launch.waves_in_a_group()).clamp(1, by_memory);
        self.0.with(|taken| {
            let free = taken.trailing_ones() as usize;
            if free >= count {
                return None;
            }
            *taken |= 1 << free;
            Some(Seat(free))
        })
    }

    pub fn leave(&self, seat: Seat) {
        self.0.with(|taken| *taken &= !(1 << seat.0));
    }
}

impl Seat {
    /// The register HW_ID of the workgroup's wave with this `index`.
    pub fn hardware_id(self, launch: &Launch, index: usize) -> u32 {
        let (unit, wave) = (self.0 % COMPUTE_UNITS, self.0 / COMPUTE_UNITS * launch.waves_in_a_group() + index);
        ((wave / SIMDS) | (wave % SIMDS) << 4 | unit << 8) as u32
    }
}
