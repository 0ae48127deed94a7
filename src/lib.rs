//! rocmenv finds ROCm stacks, activates one, and proves that it works.
//!
//! The product is the command. This library exists for its tests, and is no public API.
//! `docs/architecture.md` has the map.

mod activation;
pub mod binary;
mod checks;
mod cli;
pub mod commands;
mod deactivation;
mod digest;
mod discover;
pub mod emulator;
pub mod env;
pub mod error;
pub mod files;
mod gcc;
mod gpu;
pub mod host;
mod json;
mod modulefile;
mod opencl;
pub mod plan;
pub mod profile;
mod request;
mod select;
mod selftest;
mod settings;
mod shell;
mod stack;
mod support;
pub mod target;
mod ui;
mod version;
