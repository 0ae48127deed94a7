//! Reading and writing files that other people control: nothing here blocks on a FIFO, reads
//! without a limit, or leaves half a file.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufRead, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, FileType, Mode, OFlags, RawDir, ResolveFlags};
use tempfile::NamedTempFile;

use super::env;

/// How many bytes [`read_start`] reads.
pub const START: usize = 2048;

/// How the name of a file starts until it is whole.
pub const TEMPORARY: &str = ".rocmenv-";

/// For one line of a file that is read as a stream. The longest real ones link thousands of objects.
pub const LINE_LIMIT: u64 = 16 << 20;
/// Linux's.
const PATH_LIMIT: usize = 4096;
const DEPTH_LIMIT: usize = 64;

const FOR_LISTING: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);

/// Opens a regular file, and refuses anything else without waiting for it.
pub fn open(path: &Path) -> io::Result<File> {
    Ok(open_with_metadata(path)?.0)
}

pub fn open_with_metadata(path: &Path) -> io::Result<(File, Metadata)> {
    let file = open_without_blocking(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() { Ok((file, metadata)) } else { Err(io::Error::other("not a regular file")) }
}

pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, metadata) = open_with_metadata(path)?;
    read_opened(file, &metadata, limit)
}

pub fn read_opened(file: File, metadata: &Metadata, limit: u64) -> io::Result<Vec<u8>> {
    // Files in /proc and /sys do not tell their size.
    let mut bytes = Vec::with_capacity(metadata.len().min(limit) as usize + 4096);
    file.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(io::Error::other(format!("larger than the limit of {} KiB", limit >> 10)));
    }
    Ok(bytes)
}

/// A file that a person wrote, without the byte-order mark that some editors add.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    let text = String::from_utf8(read(path, limit)?).map_err(|_| io::Error::other("it is not UTF-8 text"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// The lines of a stream, without their ends. An error is the last item.
pub fn lines(stream: impl BufRead) -> impl Iterator<Item = io::Result<String>> {
    let mut unread = Some(stream);
    std::iter::from_fn(move || {
        let (mut stream, mut line) = (unread.take()?, Vec::new());
        match stream.by_ref().take(LINE_LIMIT + 1).read_until(b'\n', &mut line) {
            Ok(0) => return None,
            Ok(_) => line.pop_if(|last| *last == b'\n'),
            Err(cause) => return Some(Err(cause)),
        };
        if line.len() as u64 > LINE_LIMIT {
            return Some(Err(io::Error::other(format!("a line is longer than the limit of {} MiB", LINE_LIMIT >> 20))));
        }
        unread = Some(stream);
        Some(Ok(String::from_utf8_lossy(&line).into_owned()))
    })
}

/// Whether text could be a real path. Asking about every folder above a longer one takes quadratic time and memory.
pub fn is_within_path_limits(path: &Path) -> bool {
    path.as_os_str().len() <= PATH_LIMIT && path.components().nth(DEPTH_LIMIT).is_none()
}

/// The start of a small file in one `read`: on a shared file system each call is a round trip.
pub fn read_start(path: &Path) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&read_start_exactly(path)?).into_owned())
}

/// As [`read_start`], for a file that holds a path.
pub fn read_start_exactly(path: &Path) -> io::Result<Vec<u8>> {
    let mut buffer = [0; START];
    let length = open_without_blocking(path)?.read(&mut buffer)?;
    Ok(buffer[..length].to_vec())
}

/// A folder's entries, sorted by name, in the fewest calls. Their type may be unknown.
pub fn entries(folder: &Path) -> io::Result<Vec<(OsString, FileType)>> {
    read_entries(rustix::fs::open(folder, FOR_LISTING, Mode::empty())?)
}

/// As [`entries`], but it fails if any part of the path is a link, and on Linux before 5.6.
pub fn entries_without_links(folder: &Path) -> io::Result<Vec<(OsString, FileType)>> {
    read_entries(rustix::fs::openat2(CWD, folder, FOR_LISTING, Mode::empty(), ResolveFlags::NO_SYMLINKS)?)
}

fn read_entries(folder: OwnedFd) -> io::Result<Vec<(OsString, FileType)>> {
    let mut buffer = Vec::with_capacity(32 << 10);
    let mut listing = RawDir::new(folder, buffer.spare_capacity_mut());
    let mut entries = Vec::new();
    while let Some(entry) = listing.next().transpose()? {
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        if name != "." && name != ".." {
            entries.push((name.to_owned(), entry.file_type()));
        }
    }
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(entries)
}

/// The names in a folder, sorted; none when it cannot be listed.
pub fn names(folder: &Path) -> Vec<OsString> {
    entries(folder).into_iter().flatten().map(|(name, _)| name).collect()
}

/// As [`names`], each joined to the folder.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    names(folder).into_iter().map(|name| folder.join(name)).collect()
}

/// The first program of that name on a value of PATH, as `execvp` finds it.
pub fn find_program(name: impl AsRef<OsStr>, search_path: Option<&OsStr>) -> Option<PathBuf> {
    find_program_from(Path::new("."), name, search_path)
}

/// As [`find_program`], for a process that runs in `working_dir`.
pub fn find_program_from(working_dir: &Path, name: impl AsRef<OsStr>, search_path: Option<&OsStr>) -> Option<PathBuf> {
    // `which` would expand a leading `~` through the C library's name service, which crashes a static binary.
    let plain =
        |entry: &OsStr| if Path::new(entry).starts_with("~") { Path::new(".").join(entry) } else { entry.into() };
    let folders = Vec::from_iter(env::entries(search_path).into_iter().map(plain));
    which::which_in(name, (!folders.is_empty()).then(|| env::join(&folders, ":")), working_dir).ok()
}

/// Whether the error only says that nothing is there.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Replaces `path` in one step, with a file that everyone may read. A crash leaves the old file or the new, whole.
/// The group may write to it if the group may replace it anyway, so that several admins can keep one tree.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_for_all(path, bytes, 0o644)
}

/// As [`write_atomically`], for a file that everyone may run.
pub fn write_program(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_for_all(path, bytes, 0o755)
}

/// Replaces `path` in one step, with a file for this user alone. A crash may damage it.
pub fn write_cache(path: &Path, bytes: &[u8]) -> io::Result<()> {
    temporary_beside(path, bytes)?.persist(path)?;
    Ok(())
}

/// Whether no one but this user can have written the file.
pub fn is_users_own(file: &Metadata) -> bool {
    let others_write = Mode::WGRP | Mode::WOTH;
    file.uid() == rustix::process::geteuid().as_raw() && !Mode::from_raw_mode(file.mode()).intersects(others_write)
}

fn write_for_all(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let file = temporary_beside(path, bytes)?;
    let group_write = if joins_group(file.as_file(), &fs::metadata(folder_of(path))?) { 0o020 } else { 0 };
    file.as_file().set_permissions(Permissions::from_mode(mode | group_write))?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// Gives the file to the folder's group, if that may replace it. In a sticky folder such as /tmp it may not.
fn joins_group(file: &File, folder: &Metadata) -> bool {
    let mode = Mode::from_raw_mode(folder.mode());
    mode.contains(Mode::WGRP) && !mode.contains(Mode::SVTX) && fchown(file, None, Some(folder.gid())).is_ok()
}

fn temporary_beside(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = tempfile::Builder::new().prefix(TEMPORARY).tempfile_in(folder_of(path))?;
    file.write_all(bytes)?;
    Ok(file)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Whether it is a name that [`write_atomically`] writes under, and that a killed process leaves behind.
pub fn is_temporary(name: &str) -> bool {
    name.strip_prefix(TEMPORARY).is_some_and(|rest| rest.len() == 6 && rest.bytes().all(|b| b.is_ascii_alphanumeric()))
}

fn open_without_blocking(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn lines_lose_nothing_wherever_the_buffer_ends(text in "[aé\r\n]{0,40}", buffer in 1..9_usize) {
            let read = lines(io::BufReader::with_capacity(buffer, text.as_bytes())).map(Result::unwrap);
            prop_assert!(read.eq(text.split_terminator('\n')));
        }
    }

    #[test]
    fn an_endless_line_is_refused_and_ends_the_stream() {
        let longest = io::repeat(b'a').take(LINE_LIMIT).chain(&b"\n"[..]);
        let read = lines(io::BufReader::new(longest.chain(io::repeat(b'a'))));
        assert_eq!(Vec::from_iter(read.map(|line| line.ok().map(|line| line.len() as u64))), [Some(LINE_LIMIT), None]);
    }

    fn set_mode(path: &Path, mode: u32) {
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }

    #[test]
    fn the_group_may_write_a_file_only_where_it_could_replace_it() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("file");
        let mode = || file.metadata().unwrap().mode() & 0o777;
        for (of_folder, of_file) in [(0o755, 0o644), (0o2775, 0o664), (0o1777, 0o644)] {
            set_mode(folder.path(), of_folder);
            write_atomically(&file, b"text").unwrap();
            assert_eq!(mode(), of_file, "{of_folder:o}");
            assert_eq!(is_users_own(&file.metadata().unwrap()), of_file == 0o644);
            write_program(&file, b"text").unwrap();
            assert_eq!(mode(), of_file | 0o111);
            write_cache(&file, b"text").unwrap();
            assert_eq!(mode(), 0o600);
        }
        assert_eq!(names(folder.path()), ["file"]);
    }

    #[test]
    fn a_program_is_the_first_file_of_its_name_that_may_be_run() {
        let top = tempfile::tempdir().unwrap();
        for folder in ["folder/cc", "text", "~", "later"] {
            fs::create_dir_all(top.path().join(folder)).unwrap();
        }
        write_atomically(&top.path().join("text/cc"), b"").unwrap();
        write_program(&top.path().join("~/cc"), b"").unwrap();
        write_program(&top.path().join("later/cc"), b"").unwrap();
        let find = |name: &str, path: Option<&str>| find_program_from(top.path(), name, path.map(OsStr::new));
        assert_eq!(find("cc", Some("absent:folder:text:~:later")), Some(top.path().join("~/cc")));
        assert_eq!(find("later/cc", None), Some(top.path().join("later/cc")));
        assert_eq!((find("cc", None), find("text/cc", Some("."))), (None, None));
    }
}
