//! The node's AMD GPUs, from what the kernel publishes. No ROCm tool is run and no device is opened.

mod access;
pub mod masks;
mod pci;
pub mod tables;
mod topology;

use std::path::Path;

pub use access::{Access, Device, Group, group_name};
pub use pci::PciGpu;
pub use topology::Gpu;

use crate::base::files;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub driver: Driver,
    pub kfd: Device,
    /// Every GPU or partition that the driver shows to this process, usable or not, in the runtime's order.
    pub gpus: Vec<Gpu>,
    /// How many more the driver lists but does not let this process read.
    pub withheld: usize,
    /// The bus is read only when the driver lists no GPU.
    pub on_bus: Vec<PciGpu>,
    pub wsl: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Driver {
    NotLoaded,
    /// `coming` or `going`: the module is stuck or busy.
    Changing {
        state: String,
    },
    /// The version is the module's own, not ROCm's, and may be absent.
    Live {
        version: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Availability<'a> {
    NoGpu,
    /// Windows lends its GPUs through `/dev/dxg`, which does not say who made them.
    Wsl,
    /// The node has GPUs, and a scheduler or container gives this process none.
    Withheld,
    Unusable(Cause<'a>),
    /// Never empty. These are what the masks count.
    Usable(Vec<&'a Gpu>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause<'a> {
    /// amdgpu is not live.
    NoDriver(&'a PciGpu),
    /// Bound to another driver, such as `vfio-pci`.
    OtherDriver {
        gpu: &'a PciGpu,
        driver: &'a str,
    },
    /// amdgpu is live, but offers the GPU for no computing.
    NotOffered(&'a PciGpu),
    Device(&'a Device),
}

impl Node {
    /// `root` is `/`, or a tree with `sys`, `dev` and `etc` in it.
    pub fn read(root: &Path) -> Self {
        let (gpus, withheld) = topology::read(root);
        let on_bus = if gpus.is_empty() && withheld == 0 { pci::read(root) } else { Vec::new() };
        let wsl = root.join("dev/dxg").exists();
        Self { driver: Driver::read(root), kfd: Device::check(root, "dev/kfd"), gpus, withheld, on_bus, wsl }
    }

    pub fn availability(&self) -> Availability<'_> {
        let blocked_by = |device| Availability::Unusable(Cause::Device(device));
        if self.gpus.is_empty() && self.withheld == 0 {
            return match self.on_bus.first() {
                Some(gpu) => Availability::Unusable(self.why_unlisted(gpu)),
                None if self.wsl => Availability::Wsl,
                None => Availability::NoGpu,
            };
        }
        match self.kfd.access {
            Access::Missing => return blocked_by(&self.kfd),
            Access::Withheld => return Availability::Withheld,
            _ if self.gpus.is_empty() => return Availability::Withheld,
            Access::Denied { .. } | Access::Failed(_) => return blocked_by(&self.kfd),
            Access::Granted => {}
        }
        // The runtime passes over a render node that is missing or withheld. Any other failure stops it.
        let renders = || self.gpus.iter().map(|gpu| &gpu.render);
        if let Some(device) =
            renders().find(|device| matches!(device.access, Access::Denied { .. } | Access::Failed(_)))
        {
            return blocked_by(device);
        }
        let usable: Vec<_> = self.gpus.iter().filter(|gpu| gpu.render.access == Access::Granted).collect();
        if usable.is_empty() {
            return renders()
                .find(|device| device.access == Access::Missing)
                .map_or(Availability::Withheld, blocked_by);
        }
        Availability::Usable(usable)
    }

    fn why_unlisted<'a>(&self, gpu: &'a PciGpu) -> Cause<'a> {
        match (gpu.driver.as_deref(), &self.driver) {
            (Some(driver), _) if driver != "amdgpu" => Cause::OtherDriver { gpu, driver },
            (_, Driver::Live { .. }) => Cause::NotOffered(gpu),
            _ => Cause::NoDriver(gpu),
        }
    }
}

impl Driver {
    fn read(root: &Path) -> Self {
        let module = root.join("sys/module/amdgpu");
        if !module.is_dir() {
            return Self::NotLoaded;
        }
        let text = |name| files::read_start(&module.join(name)).ok().map(|text| text.trim().to_owned());
        // A driver that is built into the kernel has no state.
        match text("initstate").filter(|state| state != "live") {
            Some(state) => Self::Changing { state },
            None => Self::Live { version: text("version") },
        }
    }
}

#[cfg(test)]
mod tests;
