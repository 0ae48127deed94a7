//! rocmenv finds ROCm stacks, activates one, and proves that it works.
//!
//! The product is the command. This library exists for its tests, and is no public API.
//! `docs/architecture.md` has the map.

pub mod activation;
pub mod binary;
pub mod checks;
pub mod cli;
pub mod commands;
pub mod deactivation;
pub mod digest;
pub mod discover;
pub mod emulator;
pub mod env;
pub mod error;
pub mod files;
pub mod gcc;
pub mod gpu;
pub mod host;
pub mod json;
pub mod modulefile;
pub mod opencl;
pub mod plan;
pub mod profile;
pub mod request;
pub mod select;
pub mod settings;
pub mod shell;
pub mod stack;
pub mod support;
pub mod target;
pub mod ui;
pub mod version;
