//! Whether one file is whole, as far as its own format can tell.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use elf::abi::EM_X86_64;
use rustix::fs::{Access, StatVfsMountFlags};

use super::Fault;
use crate::base::files;
use crate::evidence::binary::ReadError;
use crate::evidence::binary::elf::Elf;

const TEXT_LIMIT: u64 = 4 << 20;
/// The largest real file is under 1 MiB.
const BITCODE_LIMIT: u64 = 64 << 20;
/// The kernel follows no more than this.
const LINK_LIMIT: usize = 40;
const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
/// Identification, module, strings and symbols make four.
const BITCODE_BLOCK_LIMIT: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// An ELF file or a script.
    Program,
    Library,
    Bitcode,
    /// Perl that another script loads, and that needs no mode of its own.
    Perl,
    Header,
}

pub enum Content {
    Elf(Box<Elf>),
    Text(String),
    Bitcode(Vec<u8>),
}

/// The real path, or for a dangling link, the path at which its chain ends.
pub fn end_of_links(path: &Path) -> PathBuf {
    let mut end = path.to_owned();
    for _ in 0..LINK_LIMIT {
        let Ok(target) = end.read_link() else { break };
        end = end.with_file_name(target);
    }
    match (end.parent().and_then(|folder| folder.canonicalize().ok()), end.file_name()) {
        (Some(folder), Some(name)) => folder.join(name),
        _ => end,
    }
}

pub fn examine(path: &Path, format: Format) -> Result<Content, Fault> {
    let (file, metadata) = files::open_with_metadata(path).map_err(fault_of)?;
    if metadata.len() == 0 {
        return Err(Fault::Empty);
    }
    let content = match format {
        Format::Bitcode => bitcode(&file)?,
        Format::Header => whole_text(&file, header_is_cut)?,
        Format::Perl => whole_text(&file, perl_is_cut)?,
        Format::Library | Format::Program => match Elf::read(path) {
            Ok(elf) if cfg!(target_arch = "x86_64") && elf.machine != EM_X86_64 => return Err(Fault::OtherProcessor),
            Ok(elf) => Content::Elf(Box::new(elf)),
            Err(ReadError::Damaged(_)) => return Err(Fault::CutShort),
            Err(ReadError::Unreadable(error)) => return Err(Fault::Failed(error.message)),
            Err(ReadError::NotElf(_)) if format == Format::Program => script(&file)?,
            Err(ReadError::NotElf(_)) => return Err(Fault::Garbled),
        },
    };
    if format == Format::Program && rustix::fs::access(path, Access::EXEC_OK).is_err() {
        let is_noexec = rustix::fs::statvfs(path).is_ok_and(|mount| mount.f_flag.contains(StatVfsMountFlags::NOEXEC));
        return Err(if is_noexec { Fault::OnNoexecMount } else { Fault::NotExecutable });
    }
    if is_private(path, &metadata) { Err(Fault::Private) } else { Ok(content) }
}

fn fault_of(error: io::Error) -> Fault {
    match error.kind() {
        _ if files::is_absent(&error) => Fault::Missing,
        ErrorKind::PermissionDenied => Fault::Unreadable,
        _ => Fault::Failed(error.to_string()),
    }
}

/// Root reads every file, so an administrator would never meet what stops the users.
fn is_private(path: &Path, file: &Metadata) -> bool {
    let is_open_to_all = |folder: &Path| folder.metadata().is_ok_and(|folder| folder.mode() & 0o001 != 0);
    file.mode() & 0o044 == 0 && rustix::process::geteuid().is_root() && path.parent().is_some_and(is_open_to_all)
}

/// After the magic number come blocks, each with its length in words, up to the end of the file.
fn bitcode(file: &File) -> Result<Content, Fault> {
    let mut bytes = Vec::new();
    file.take(BITCODE_LIMIT).read_to_end(&mut bytes).map_err(fault_of)?;
    let word_at = |offset: usize| bytes.get(offset..).and_then(<[u8]>::first_chunk::<4>).ok_or(Fault::CutShort);
    if word_at(0)? != BITCODE_MAGIC {
        return Err(Fault::Garbled);
    }
    let mut offset = 4;
    for _ in 0..BITCODE_BLOCK_LIMIT {
        offset += 8 + 4 * u32::from_le_bytes(*word_at(offset + 4)?) as usize;
        if offset >= bytes.len() {
            return if offset == bytes.len() { Ok(Content::Bitcode(bytes)) } else { Err(Fault::CutShort) };
        }
    }
    Err(Fault::Garbled)
}

fn whole_text(file: &File, is_cut: fn(&str) -> bool) -> Result<Content, Fault> {
    let mut bytes = Vec::new();
    file.take(TEXT_LIMIT).read_to_end(&mut bytes).map_err(fault_of)?;
    if bytes.contains(&0) {
        return Err(Fault::Garbled);
    }
    let text = String::from_utf8_lossy(&bytes).into_owned();
    if (bytes.len() as u64) < TEXT_LIMIT && is_cut(&text) { Err(Fault::CutShort) } else { Ok(Content::Text(text)) }
}

/// Only Perl, the language of hipcc, shows where it should end.
fn script(file: &File) -> Result<Content, Fault> {
    let content =
        whole_text(file, |text| text.lines().next().is_some_and(|line| line.contains("perl")) && perl_is_cut(text))?;
    // The kernel takes a carriage return as part of the name.
    if let Content::Text(text) = &content
        && let Some(line) = text.strip_prefix("#!")
        && let Some(program) = line.split([' ', '\t', '\n']).find(|word| !word.is_empty())
        && !Path::new(program).exists()
    {
        return Err(Fault::NoInterpreter(program.to_owned()));
    }
    Ok(content)
}

/// It stops in the middle of a line, and not at the end of a statement.
fn perl_is_cut(text: &str) -> bool {
    !text.ends_with(['\n', ';', '}'])
}

/// It leaves a condition open, or ends within its opening comments. A last `#endif` is trusted, whatever comments hold.
fn header_is_cut(text: &str) -> bool {
    if text.trim_end().lines().next_back().and_then(directive).is_some_and(|last| last.starts_with("endif")) {
        return false;
    }
    let directives = Vec::from_iter(text.lines().filter_map(directive));
    let count = |word| directives.iter().filter(|line| line.starts_with(word)).count();
    count("if") > count("endif") || (directives.is_empty() && !text.contains(';'))
}

/// What follows the `#` of a preprocessor's line.
pub fn directive(line: &str) -> Option<&str> {
    Some(line.trim_ascii_start().strip_prefix('#')?.trim_ascii_start())
}
