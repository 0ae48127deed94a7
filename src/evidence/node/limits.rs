//! The limits that stop programs which use several GPUs.

use std::path::Path;

use rustix::process::{Resource, geteuid, getrlimit};

use crate::base::files;

/// Sizes are in bytes, and `None` is no limit.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    pub locked_memory: Option<u64>,
    /// How far a user may raise that.
    pub locked_memory_ceiling: Option<u64>,
    /// A network card that works on locked memory, such as `mlx5_0`.
    pub rdma_device: Option<String>,
    pub shared_memory: Option<u64>,
}

impl Limits {
    pub fn read(is_in_container: bool) -> Self {
        let locked = getrlimit(Resource::Memlock);
        // Root locks what it likes, except in a container, which takes that right away.
        let is_bound = is_in_container || !geteuid().is_root();
        let shared = rustix::fs::statvfs("/dev/shm").ok().map(|mount| mount.f_blocks.saturating_mul(mount.f_frsize));
        // A container sees the host's cards in /sys even when it was given none.
        let has_rdma = Path::new("/dev/infiniband").exists();
        let card = if has_rdma { files::names(Path::new("/sys/class/infiniband")).into_iter().next() } else { None };
        Self {
            locked_memory: if is_bound { locked.current } else { None },
            locked_memory_ceiling: locked.maximum,
            rdma_device: card.map(|name| name.to_string_lossy().into_owned()),
            shared_memory: shared.filter(|&size| size > 0),
        }
    }
}
