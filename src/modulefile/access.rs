//! Who may read and write a tree: everyone reads it, and a group that may write its top may write all of it.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};
use std::path::Path;

use rustix::fs::Mode;

const LIST: u32 = 0o444;

/// The group of admins that keeps a tree, if there is one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Access {
    group: Option<u32>,
}

/// Whatever the author's umask, users must reach what is published.
pub fn open_new_folders_to_all() {
    rustix::process::umask(Mode::WGRP | Mode::WOTH);
}

/// Whether no one may list the folder. Paths through it still work, but no module system walks it.
pub fn is_unlisted(folder: &Path) -> bool {
    folder.symlink_metadata().is_ok_and(|metadata| metadata.mode() & LIST == 0)
}

pub fn set_listed(folder: &Path, is_listed: bool) -> io::Result<()> {
    let mode = folder.metadata()?.mode();
    fs::set_permissions(folder, Permissions::from_mode(if is_listed { mode | LIST } else { mode & !LIST }))
}

pub fn may_change_mode(path: &Path) -> bool {
    let user = rustix::process::geteuid();
    user.is_root() || path.symlink_metadata().is_ok_and(|metadata| metadata.uid() == user.as_raw())
}

impl Access {
    /// A tree that does not exist yet takes after the folder that it is made in, if that hands down its group.
    pub fn of(root: &Path, modules_dir: &Path) -> Self {
        let group = if root.exists() {
            group_with(modules_dir, Mode::WGRP).or_else(|| group_with(root, Mode::WGRP))
        } else {
            root.ancestors().find(|folder| folder.exists()).and_then(|above| group_with(above, Mode::WGRP | Mode::SGID))
        };
        Self { group }
    }

    /// Makes the folder, and those that lead to it.
    pub fn make_folder(self, folder: &Path) -> io::Result<()> {
        let missing: Vec<&Path> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
        fs::create_dir_all(folder)?;
        missing.into_iter().for_each(|folder| self.share(folder));
        Ok(())
    }

    /// Lets the group write it. Only its owner can, so another admin's is left for that admin's next run.
    pub fn share(self, path: &Path) {
        let (Some(group), Ok(metadata)) = (self.group, path.symlink_metadata()) else { return };
        let added = if metadata.is_dir() { Mode::RWXG | Mode::SGID } else { Mode::RGRP | Mode::WGRP };
        let is_shared = metadata.gid() == group && Mode::from_raw_mode(metadata.mode()).contains(added);
        if !is_shared && !metadata.is_symlink() && lchown(path, None, Some(group)).is_ok() {
            let _ = fs::set_permissions(path, Permissions::from_mode(metadata.mode() | added.bits()));
        }
    }
}

/// In a sticky folder such as /tmp, the group may not replace its members' files.
fn group_with(folder: &Path, wanted: Mode) -> Option<u32> {
    let metadata = folder.metadata().ok()?;
    let mode = Mode::from_raw_mode(metadata.mode());
    (mode.contains(wanted) && !mode.contains(Mode::SVTX)).then_some(metadata.gid())
}

pub fn is_open_to_all(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|real| real.ancestors().all(|step| closed_to_others(step).is_none()))
}

/// With the group that may use it, if one may. A folder must be searchable, a file readable, and a program both.
pub fn closed_to_others(path: &Path) -> Option<(&Path, Option<u32>)> {
    let metadata = path.metadata().ok()?;
    let mode = metadata.mode();
    let needed = if metadata.is_dir() { 0o1 } else { 0o4 | (mode >> 6 & 0o1) };
    if mode & needed == needed {
        return None;
    }
    // No user is in root's group.
    let is_open_to_group = mode >> 3 & needed == needed && metadata.gid() != 0;
    Some((path, is_open_to_group.then(|| metadata.gid())))
}
