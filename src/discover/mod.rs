//! Finds stacks by reading files. It runs nothing, walks no tree and writes nothing into a stack.
//!
//! It works in two steps, because roots are on file systems where each call is a round trip:
//! a scan learns each candidate's version, and only a candidate that is wanted is assembled.

mod assemble;
mod candidate;
mod doubts;
pub mod folder;
mod inventory;
mod layout;
mod llvm;
pub mod origins;
mod owners;
mod parts;
mod places;
pub mod python;
mod ranking;
mod reader;
mod release;
mod resolver;
mod scan;
pub mod select;
mod sharing;
mod skipped;
mod spack;
#[cfg(test)]
mod tests;

pub use candidate::Candidate;
pub use inventory::Inventory;
pub use layout::{BITCODE_DIRS, CLANG_DIRS};
pub use llvm::RESOURCE_BITCODE_DIRS;
pub use owners::Owners;
pub use places::{ROOT_VARIABLES, named_roots};
pub use release::stated_around;
pub use sharing::{SHARED_IN_HOME, SHARED_PREFIXES, SIGNS_OF_SHARING};
pub use skipped::Skipped;
