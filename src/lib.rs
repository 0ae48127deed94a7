//! rocmenv finds ROCm stacks, activates one, and proves that it works.

pub mod binary;
pub mod error;
pub mod files;
pub mod gpu;
pub mod target;
