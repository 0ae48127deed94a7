//! Ending the program, and telling rocmenv why.

use alloc::format;

use crate::protocol::{FAULT, REPORT, Stop};
use crate::sys;

pub type Result<T> = core::result::Result<T, Stop>;

/// `EX_SOFTWARE`. rocmenv goes by the report, since any program may exit with any status.
const EXIT_STATUS: i32 = 70;

macro_rules! unsupported {
    ($($reason:tt)*) => { $crate::protocol::Stop::Unsupported(alloc::format!($($reason)*)) };
}

macro_rules! fault {
    ($($reason:tt)*) => { $crate::protocol::Stop::Fault(alloc::format!($($reason)*)) };
}

pub fn end_process(stop: Stop) -> ! {
    let line = match stop {
        Stop::Unsupported(reason) => format!("unsupported: {reason}\n"),
        Stop::Fault(reason) => format!("{FAULT}: {reason}\n"),
    };
    if let Some(report) = sys::installed_path(REPORT, b"") {
        sys::append(&report, &line);
    }
    sys::exit_saying(EXIT_STATUS, &format!("emulated GPU: {line}"))
}
