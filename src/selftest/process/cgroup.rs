//! The limit on memory that a scheduler or systemd has put on this process.

use std::path::Path;

use crate::base::files;

/// Version 1 spells "no limit" as a number near 2^63.
const UNLIMITED: u64 = 1 << 60;

pub struct Memory {
    /// In bytes.
    pub limit: u64,
    /// Whether a process of this cgroup has been killed for want of memory.
    pub has_killed: bool,
}

impl Memory {
    /// `None` if there is no limit.
    pub fn read() -> Option<Self> {
        let text = |path: &Path| files::read_start(path).ok();
        let groups = text(Path::new("/proc/self/cgroup"))?;
        let group_after = |mark| groups.lines().find_map(|line| Some(line.split_once(mark)?.1));
        let (mount, group, limit_file, events_file) = match group_after(":memory:/") {
            Some(group) => ("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes", "memory.oom_control"),
            None => ("/sys/fs/cgroup", group_after("0::/")?, "memory.max", "memory.events"),
        };
        let file = |group: &Path, name| text(&Path::new(mount).join(group).join(name));
        let limits = Path::new(group).ancestors().filter_map(|group| file(group, limit_file)?.trim().parse().ok());
        let limit = limits.min().filter(|&limit| limit < UNLIMITED)?;
        let events = Path::new(group).ancestors().find_map(|group| file(group, events_file)).unwrap_or_default();
        let has_killed = events.lines().any(|line| line.strip_prefix("oom_kill ").is_some_and(|count| count != "0"));
        Some(Self { limit, has_killed })
    }
}
