//! What the tests share.

pub mod dialect;
pub mod fake;
pub mod harness;
pub mod lab;
pub mod pages;
mod queries;
pub mod release;
mod run;
mod sandbox;
pub mod terminal;

pub use run::Run;
pub use sandbox::Sandbox;
