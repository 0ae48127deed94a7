//! What the tests share.

pub mod dialect;
pub mod fake;
pub mod lab;
mod queries;
mod run;
mod sandbox;

pub use run::Run;
pub use sandbox::Sandbox;
