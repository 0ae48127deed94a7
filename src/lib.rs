//! rocmenv finds ROCm stacks, activates one, and proves that it works.
//!
//! The product is the command. This library exists for its tests, and is no public API.
//! `docs/architecture.md` has the layers.

pub mod activation;
pub mod base;
mod checks;
mod cli;
pub mod commands;
mod discover;
pub mod emulation;
pub mod evidence;
mod export;
pub mod knowledge;
mod modulefile;
mod selftest;
mod settings;
mod shell;
pub mod stack;
mod ui;
