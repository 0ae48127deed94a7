//! The nodes that KFD, the computing side of the amdgpu driver, lists in sysfs.

use std::io::ErrorKind;
use std::path::Path;

use super::{Access, Device, pci};
use crate::base::files;
use crate::stack::target::Target;

const NODES: &str = "sys/class/kfd/kfd/topology/nodes";
const PROPERTIES_LIMIT: u64 = 64 << 10;

/// What HIP counts as one device: a whole card, or a partition of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gpu {
    /// Its number in the topology, which counts CPUs too.
    pub node: u32,
    /// Its number to the runtime, which leaves out the GPUs that it may not open. `None` for one of those.
    pub runtime_node: Option<u32>,
    /// `None` when an old kernel does not say, and the device id is not a known one.
    pub target: Option<Target>,
    pub device_id: u64,
    pub unique_id: Option<u64>,
    /// The versions of the command processor's firmware and of the copy engines'.
    pub firmware: Option<u64>,
    pub sdma_firmware: Option<u64>,
    pub render: Device,
}

impl Gpu {
    /// As `rocminfo` prints it and the masks accept it.
    pub fn uuid(&self) -> Option<String> {
        self.unique_id.map(|id| format!("GPU-{id:016x}"))
    }

    fn parse(root: &Path, node: u32, runtime_node: u32, properties: &str) -> Option<Self> {
        let get = |key: &str| {
            properties.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(' ')?.trim().parse::<u64>().ok())
        };
        let is_cpu = get("simd_count").unwrap_or(0) == 0;
        let is_other_vendors = get("vendor_id").is_some_and(|vendor| vendor != 0 && vendor != u64::from(pci::AMD));
        if is_cpu || is_other_vendors {
            return None;
        }
        let device_id = get("device_id").unwrap_or(0);
        let version = get("gfx_target_version").filter(|&version| version > 0).or(version_of_device(device_id));
        let render = Device::check(root, &format!("dev/dri/renderD{}", get("drm_render_minor").unwrap_or(0)));
        Some(Self {
            node,
            runtime_node: (render.access == Access::Granted).then_some(runtime_node),
            target: version.and_then(|version| target(version / 10_000, version / 100 % 100, version % 100)),
            device_id,
            unique_id: get("unique_id").filter(|&id| id != 0),
            firmware: get("fw_version"),
            sdma_firmware: get("sdma_fw_version"),
            render,
        })
    }
}

/// The GPUs that can be read, and the number of nodes that cannot. Only a GPU's node is ever refused.
pub fn read(root: &Path) -> (Vec<Gpu>, usize) {
    let folder = root.join(NODES);
    let mut nodes: Vec<u32> = files::names(&folder).iter().filter_map(|name| name.to_str()?.parse().ok()).collect();
    nodes.sort_unstable();
    let (mut gpus, mut withheld, mut runtime_node) = (Vec::new(), 0, 0);
    for node in nodes {
        match files::read(&folder.join(format!("{node}/properties")), PROPERTIES_LIMIT) {
            Ok(bytes) => {
                let gpu = Gpu::parse(root, node, runtime_node, &String::from_utf8_lossy(&bytes));
                runtime_node += u32::from(gpu.as_ref().is_none_or(|gpu| gpu.runtime_node.is_some()));
                gpus.extend(gpu);
            }
            Err(error) => withheld += usize::from(error.kind() == ErrorKind::PermissionDenied),
        }
    }
    (gpus, withheld)
}

/// The last two parts are one hexadecimal digit each: 9.0.10 is gfx90a.
pub fn target(major: u64, minor: u64, stepping: u64) -> Option<Target> {
    if major > 0 && minor < 16 && stepping < 16 {
        format!("gfx{major}{minor:x}{stepping:x}").parse().ok()
    } else {
        None
    }
}

/// For GPUs that were in use before kernels began to publish `gfx_target_version`.
fn version_of_device(id: u64) -> Option<u64> {
    Some(match id {
        0x7300 | 0x67c0..=0x67df => 80003,
        0x6860..=0x687f => 90000,
        0x66a0..=0x66af => 90006,
        0x7388..=0x738e => 90008,
        0x7408..=0x740f => 90010,
        0x73a0..=0x73bf => 100300,
        0x73c0..=0x73df => 100301,
        _ => return None,
    })
}
