//! Tests of the built command. They are one program, so that they link once and share the cores.

mod builds;
mod cluster;
mod doctor;
mod install;
mod layouts;
mod loader;
mod manual;
mod modules;
mod opencl;
mod origins;
mod profiles;
mod properties;
mod selection;
mod selftest;
mod settings;
mod shells;
mod spack;
mod support;
mod undo;
mod wrappers;
