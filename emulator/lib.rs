//! An emulated gfx90a or gfx942, loaded into a HIP program with `LD_PRELOAD`. See `docs/emulator.md`.
//!
//! Calls flow one way: `preload` (C entry points), `driver` (ioctls), `queue` (packets), `kernel` (launches),
//! `isa` (machine code), `memory`.

// The copy that ships has no `std`, which would tie it to the glibc that it was built with.
#![cfg_attr(preload, no_std)]
#![allow(unsafe_code)]

extern crate alloc;

#[macro_use]
mod stop;

mod driver;
mod interrupt;
mod isa;
mod journal;
mod kernel;
mod memory;
pub mod preload;
mod protocol;
mod queue;
mod sanitize;
mod settings;
mod source;
mod sys;

#[cfg_attr(preload, global_allocator)]
pub static ALLOCATOR: sys::Malloc = sys::Malloc;

#[cfg_attr(preload, panic_handler)]
pub fn report_panic(panic: &core::panic::PanicInfo) -> ! {
    stop::end_process(unsupported!("a bug in the emulator: {}", alloc::format!("{panic}").replace('\n', " ")))
}

#[cfg_attr(preload, unsafe(no_mangle))]
pub extern "C" fn rocmenv_no_unwinding() -> ! {
    stop::end_process(unsupported!("unwinding through the emulator"))
}

/// `width` bits of `word`, from bit `first` up.
const fn field(word: u32, first: u32, width: u32) -> u32 {
    word >> first & ((1 << width) - 1)
}

const fn flag(word: u32, bit: u32) -> bool {
    field(word, bit, 1) == 1
}
