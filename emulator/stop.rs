//! Ending the program, and telling rocmenv why.

use alloc::format;

use crate::protocol::{FAULT, STATUS_OF_A_FAULT, Stop};
use crate::{journal, sys};

pub type Result<T> = core::result::Result<T, Stop>;

/// `EX_UNAVAILABLE`. Test runners would count 77 as skipped, even after a case had failed.
const STATUS_WHEN_UNSUPPORTED: i32 = 69;

macro_rules! unsupported {
    ($($reason:tt)*) => { $crate::protocol::Stop::Unsupported(alloc::format!($($reason)*)) };
}

macro_rules! fault {
    ($($reason:tt)*) => { $crate::protocol::Stop::Fault(alloc::format!($($reason)*)) };
}

pub fn end_process(stop: Stop) -> ! {
    let (kind, status, reason) = match &stop {
        Stop::Unsupported(reason) => ("unsupported", STATUS_WHEN_UNSUPPORTED, reason),
        Stop::Fault(reason) => (FAULT, STATUS_OF_A_FAULT, reason),
    };
    journal::note_stop(kind, reason);
    sys::exit_saying(status, &format!("rocmenv: {stop}\n"))
}
