//! Whether this process may use a device file, and if not, why.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::Access as Mode;
use rustix::io::Errno;

use crate::base::files;

const GROUP_FILE_LIMIT: u64 = 16 << 20;
const GROUP_READ_WRITE: u32 = 0o060;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Device {
    /// As the node names it, such as `/dev/kfd`.
    pub path: PathBuf,
    pub access: Access,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Access {
    Granted,
    Missing,
    /// Refused by a device cgroup, whatever the file's mode says.
    Withheld,
    /// Joining the group helps only if `group_may_use`.
    Denied {
        group: Group,
        group_may_use: bool,
    },
    Failed(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    pub id: u32,
    /// Its number, if `/etc/group` has no name for it.
    pub name: String,
    /// A user namespace shows every group that it does not map as one and the same, mostly 65534.
    pub is_mapped: bool,
}

impl Device {
    /// `access` obeys device cgroups as `open` does, and wakes no GPU.
    pub(super) fn check(root: &Path, name: &str) -> Self {
        let path = root.join(name);
        let access = match rustix::fs::access(&path, Mode::READ_OK | Mode::WRITE_OK) {
            Ok(()) => Access::Granted,
            Err(Errno::NOENT | Errno::NOTDIR) => Access::Missing,
            Err(Errno::PERM) => Access::Withheld,
            Err(error) => match path.metadata() {
                Ok(file) if error == Errno::ACCESS => Access::Denied {
                    group: Group {
                        id: file.gid(),
                        name: group_name(root, file.gid()),
                        is_mapped: is_mapped(root, file.gid()),
                    },
                    group_may_use: file.mode() & GROUP_READ_WRITE == GROUP_READ_WRITE,
                },
                _ => Access::Failed(error.to_string()),
            },
        };
        Self { path: Path::new("/").join(name), access }
    }
}

/// Read as a file, since a static binary cannot load the name service's modules.
pub fn group_name(root: &Path, id: u32) -> String {
    let bytes = files::read(&root.join("etc/group"), GROUP_FILE_LIMIT).unwrap_or_default();
    let (text, id) = (String::from_utf8_lossy(&bytes), id.to_string());
    let line = text.lines().find(|line| line.split(':').nth(2) == Some(&id));
    line.and_then(|line| line.split(':').next()).unwrap_or(&id).to_owned()
}

/// Containers often map a range that takes in the stand-in's own number, so the number is the test.
fn is_mapped(root: &Path, id: u32) -> bool {
    let text = |name| files::read_start(&root.join(name)).ok();
    let maps_all = text("proc/self/gid_map").is_none_or(|map| map.split_whitespace().eq(["0", "0", "4294967295"]));
    maps_all || text("proc/sys/kernel/overflowgid").and_then(|text| text.trim().parse().ok()).unwrap_or(65534) != id
}
