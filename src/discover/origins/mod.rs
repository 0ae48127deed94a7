//! What is particular to each way of installing ROCm, Spack apart.

pub mod conda;
pub mod declared;
pub mod distribution;
pub mod easybuild;
pub mod nix;
pub mod wheels;
