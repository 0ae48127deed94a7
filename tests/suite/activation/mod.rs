//! Activation, in real shells and with real builds.

mod accounts;
mod builds;
mod choice;
mod cluster;
mod following;
mod harm;
mod idioms;
mod leftovers;
mod opencl;
mod pins;
mod profiles;
mod properties;
mod python;
mod recipes;
mod settings;
mod shells;
mod undo;
mod wrappers;

use crate::support::Sandbox;

fn two_stacks() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.stack("5.7.1");
    sandbox.stack("6.2.4");
    sandbox
}
