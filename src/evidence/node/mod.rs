//! The machine around a stack.

pub mod container;
pub mod cray;
mod limits;
mod obstacle;
mod summary;

use std::path::Path;

use super::Evidence;
use super::gpu::tables::{DriverRange, Tables};
use super::gpu::{Driver, Gpu, Node};
use crate::base::error::Error;
use container::Container;
pub use limits::Limits;
pub use obstacle::Obstacle;
pub use summary::{GpuSummary, Summary};

#[derive(Clone, Debug)]
pub struct NodeEvidence {
    pub hardware: Node,
    /// Sought only when a GPU has no driver.
    pub obstacle: Option<Obstacle>,
    pub cray_transport: Option<cray::Transport>,
    pub container: Option<Container>,
    pub limits: Limits,
    pub tables: Tables,
    /// Why a site's table could not be read, so that only the built-in ones apply.
    pub bad_table: Option<Error>,
}

impl NodeEvidence {
    pub fn gather(evidence: &Evidence, hardware: Node) -> Self {
        let container = Container::read(evidence.env, &*evidence.machine);
        let (tables, bad_table) = match Tables::load(evidence.settings) {
            Ok(tables) => (tables, None),
            Err(error) => (Tables::built_in(), Some(error)),
        };
        let lacks_driver = hardware.driver == Driver::NotLoaded && !hardware.on_bus.is_empty();
        Self {
            hardware,
            obstacle: lacks_driver.then(|| Obstacle::find(Path::new("/"))).flatten(),
            cray_transport: cray::Transport::read(evidence.env),
            limits: Limits::read(container.is_some()),
            container,
            tables,
            bad_table,
        }
    }

    /// What the running driver supports. A login node's driver says nothing of the nodes that have the GPUs.
    pub fn driver_range(&self) -> Option<&DriverRange> {
        let Driver::Live { version: Some(version) } = &self.hardware.driver else { return None };
        if self.hardware.gpus.is_empty() { None } else { self.tables.driver(version) }
    }

    pub fn is_integrated(&self, gpu: &Gpu) -> bool {
        gpu.target.as_ref().is_some_and(|target| self.tables.integrated.contains(target))
    }
}
