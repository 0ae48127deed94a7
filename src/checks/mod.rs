//! The one engine behind `doctor` and the selftest's explanations.

mod finding;

pub use finding::{Finding, Kind, Severity};
