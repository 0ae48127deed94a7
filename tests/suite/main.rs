//! Tests of the built command. They are one program, so that they link once and share the cores.

#[macro_use]
extern crate test_attribute;

mod activation;
mod discovery;
mod doctor;
mod emulation;
mod layers;
mod limits;
mod manual;
mod modules;
mod node;
mod packaging;
mod processes;
mod promises;
mod selftest;
mod support;

fn main() -> std::process::ExitCode {
    support::harness::run()
}
