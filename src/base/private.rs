//! The one way to make a temporary folder.
//!
//! A process may keep such a folder's name in a variable after the folder is gone. So it is never made directly in
//! a folder like /tmp, where another account could then make it again.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{self, Path, PathBuf};

use rustix::fs::StatVfsMountFlags;
use tempfile::TempDir;

use super::error::{Error, Result};
use super::host::Host;

const OTHERS_WRITE: u32 = 0o022;
const EVERYONE_WRITES: u32 = 0o002;
const STICKY: u32 = 0o1000;

/// A new folder for this user alone, whatever the umask. It goes with the value.
pub fn folder_in(parent: &Path, prefix: &str) -> io::Result<TempDir> {
    let parent = path::absolute(parent)?;
    if let Some(open) = open_to_all(&parent) {
        return Err(io::Error::other(format!("any account may replace what is in {}", open.display())));
    }
    if parent.metadata()?.mode() & STICKY == 0 { create(&parent, prefix) } else { create(&own_in(&parent)?, prefix) }
}

/// This folder or one above it, if any account may rename what is in it.
pub fn open_to_all(folder: &Path) -> Option<PathBuf> {
    above(folder, |mode| mode & (EVERYONE_WRITES | STICKY) == EVERYONE_WRITES)
}

/// What `fill` makes of a new folder, in the first of `places` where both succeed.
pub fn first_of<T>(
    places: impl IntoIterator<Item = PathBuf>,
    prefix: &str,
    fill: impl Fn(TempDir) -> io::Result<T>,
) -> Result<T> {
    let mut refusals = Vec::new();
    for place in places {
        match folder_in(&place, prefix).and_then(&fill) {
            Ok(filled) => return Ok(filled),
            Err(cause) => refusals.push(format!("{}: {cause}", place.display())),
        }
    }
    Err(Error::new(format!("there is no place for a temporary folder ({})", refusals.join("; ")))
        .hint("set TMPDIR to a folder of your own"))
}

/// Where temporary folders may go, the best first. The best are those whose path no other account can make on any
/// node, even after the site has emptied /tmp.
pub fn places(host: &Host) -> impl Iterator<Item = PathBuf> {
    let named = |variable| host.env.path(variable).and_then(|folder| path::absolute(folder).ok());
    let is_closed = |place: &PathBuf| above(place, |mode| mode & OTHERS_WRITE != 0).is_none();
    let cache = host.user.iter().filter(|user| user.may_be_written()).map(|user| user.cache.clone());
    let cache = cache.filter(is_closed).filter(|cache| create_all(cache).is_ok());
    let (closed, open): (Vec<_>, Vec<_>) = named("TMPDIR").into_iter().partition(is_closed);
    let mut open = [open, vec!["/tmp".into(), "/var/tmp".into()]].concat();
    open.dedup();
    open.sort_by_key(|place| above(place, |mode| mode & OTHERS_WRITE != 0 && mode & STICKY == 0).is_some());
    closed.into_iter().chain(cache).chain(named("XDG_RUNTIME_DIR").filter(is_closed)).chain(open)
}

/// Fails if programs and libraries in the folder could not be run.
pub fn allows_programs(folder: &Path) -> io::Result<()> {
    let is_noexec = rustix::fs::statvfs(folder)?.f_flag.contains(StatVfsMountFlags::NOEXEC);
    if is_noexec { Err(io::Error::other("it is mounted noexec")) } else { Ok(()) }
}

/// Writes a file, and makes the folders above it, for this user alone.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    path.parent().map_or(Ok(()), create_all)?;
    let mut file = File::options().write(true).create(true).truncate(true).mode(0o600).open(path)?;
    file.set_permissions(Permissions::from_mode(0o600))?;
    file.write_all(bytes.as_ref())
}

/// Makes the folder, and any that are missing above it, for this user alone.
pub fn create_all(folder: &Path) -> io::Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    folder.parent().map_or(Ok(()), create_all)?;
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    fs::set_permissions(folder, Permissions::from_mode(0o700))
}

fn create(parent: &Path, prefix: &str) -> io::Result<TempDir> {
    let mode = Permissions::from_mode(0o700);
    let folder = tempfile::Builder::new().prefix(prefix).permissions(mode.clone()).tempdir_in(parent);
    // The crate's message would name the folder that it failed to make.
    let folder = folder.map_err(|cause| cause.kind())?;
    fs::set_permissions(folder.path(), mode)?;
    Ok(folder)
}

/// This user's folder in a sticky one. It is never removed, so that its name stays taken.
fn own_in(shared: &Path) -> io::Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let usual = shared.join(format!("rocmenv-{user}"));
    if DirBuilder::new().mode(0o700).create(&usual).is_ok() {
        fs::set_permissions(&usual, Permissions::from_mode(0o700))?;
    }
    match usual.symlink_metadata() {
        Ok(folder) if folder.is_dir() && folder.uid() == user && folder.mode() & OTHERS_WRITE == 0 => Ok(usual),
        _ => Ok(create(shared, &format!("rocmenv-{user}-"))?.keep()),
    }
}

/// The folder itself or one above it, by either its given or its real path, whose mode fits.
fn above(folder: &Path, fits: fn(u32) -> bool) -> Option<PathBuf> {
    let real = folder.ancestors().find_map(|existing| existing.canonicalize().ok())?;
    let mut all = folder.ancestors().chain(real.ancestors());
    all.find(|folder| folder.metadata().is_ok_and(|it| fits(it.mode()))).map(Path::to_owned)
}
