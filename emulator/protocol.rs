//! What rocmenv and the emulator agree on. Both compile this file.

extern crate alloc;
use alloc::string::String;

/// Names the folder that holds [`TOPOLOGY`] and [`REPORT`].
pub const FOLDER_VARIABLE: &str = "ROCMENV_EMULATOR";
pub const TOPOLOGY: &str = "topology";
/// Lines of `kind: reason`. The first one counts.
pub const REPORT: &str = "stop";
/// The kind of a [`Stop::Fault`].
pub const FAULT: &str = "fault";

pub const GPU_ID: u32 = 9010;
pub const RENDER_MINOR: u32 = 128;

/// Why the emulator ended the program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The emulator lacks something. This says nothing about the stack.
    Unsupported(String),
    /// The program did what would crash or hang a real GPU.
    Fault(String),
}
