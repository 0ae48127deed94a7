//! What is known before any machine is examined: the rules, other tools' messages, Python's frameworks, ROCm's names.

pub mod frameworks;
pub mod messages;
pub mod names;
mod rule;

pub use rule::{Kind, Rule, Severity};
