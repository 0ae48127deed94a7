//! Other processes: starting them, bounding them, and the limits that they run under.

mod cgroup;
pub mod child;
mod finished;
pub mod limits;
pub mod threads;

pub use finished::{End, Finished, first_error, shortened};
