//! Everything between a chosen stack and the changes to an environment. `activate`, `exec`, the
//! selftest and `doctor` all come through here, so what they prove is what users get.

mod apply;
pub mod catalogue;
pub mod compiler;
pub mod current;
pub mod deactivation;
pub mod direnv;
pub mod gcc;
pub mod generated;
mod leftovers;
pub mod opencl;
pub mod plan;
mod planner;
pub mod project;
mod redirect;
pub mod undo;
pub mod venv;
mod warnings;
pub mod wheels;

pub use apply::{Activation, support_dir};
pub use planner::Planner;
pub use warnings::{about_modules, about_the_stack};

pub use crate::settings::Options;
