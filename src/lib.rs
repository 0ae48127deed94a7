//! rocmenv finds ROCm stacks, activates one, and proves that it works.

pub mod emulator;
pub mod error;
pub mod files;
pub mod target;
