//! What any program needs. Nothing here knows about ROCm.

pub mod child;
pub mod digest;
pub mod env;
pub mod error;
pub mod escaped;
pub mod files;
pub mod flags;
pub mod host;
pub mod interrupt;
pub mod json;
pub mod private;
mod sys;
pub mod text;
pub mod trust;
