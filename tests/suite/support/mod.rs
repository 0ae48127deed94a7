//! What the tests share.

pub mod fake;
pub mod lab;
mod run;
mod sandbox;

pub use run::Run;
pub use sandbox::Sandbox;
