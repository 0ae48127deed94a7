//! The GPU code in a HIP program or library: clang's offload bundles, plain or compressed.

mod labels;

use std::collections::BTreeSet;
use std::io::{self, BufReader, Read};
use std::path::Path;

use elf::abi::{EM_AMDGPU, SHT_NOBITS};

use super::ReadError;
use super::archive::{self, Member};
use super::code_object::{CodeObject, Contents};
use super::elf::{HEADER_SIZE, Reader, open};
use super::kpack::Pack;
use super::span::{Span, check_fit};
use crate::base::error::Error;
use crate::stack::target::Target;
pub use labels::first_targets;

const SECTION: &str = ".hip_fatbin";
const PLAIN: &[u8; 24] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED: &[u8; 4] = b"CCOB";
const ZLIB: u64 = 0;
const ZSTD: u64 = 1;

const ENTRY_LIMIT: u64 = 4096;
const ID_LIMIT: u64 = 256;
const OBJECT_LIMIT: usize = 500_000;
/// A file may unpack to this much, plus `RATIO_LIMIT` times its size. That bounds the time a bomb takes.
const UNPACKED_ALLOWANCE: u64 = 256 << 20;
const RATIO_LIMIT: u64 = 500;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GpuCode {
    /// Empty for a program with no GPU code.
    pub objects: Vec<CodeObject>,
}

impl GpuCode {
    /// Reads a program, library, object file or archive, a bundle file, or a bare code object.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let file = open(path)?;
        let failed = |cause| ReadError::parsing(path, &cause);
        let whole = Span::whole(&file).map_err(failed)?;
        let start = whole.peek(HEADER_SIZE).map_err(failed)?;
        if start.starts_with(PLAIN) || start.starts_with(COMPRESSED) {
            return Self::from_bundles(whole).map_err(failed);
        }
        if let Some(members) = archive::objects(whole).map_err(failed)? {
            return Self::from_members(&members).map_err(failed);
        }
        let elf = Reader::new(path, &file)?;
        let stripped = |cause| {
            let error = Error::at("read the GPU code of", path, cause);
            ReadError::Unreadable(error.hint("name the file as the linker wrote it"))
        };
        match elf.section(SECTION).map_err(failed)? {
            _ if elf.header.e_machine == EM_AMDGPU => {
                let contents = Contents::of(&start);
                Ok(Self {
                    objects: vec![CodeObject { bundle: 0, id: None, offset: Some(0), size: whole.len(), contents }],
                })
            }
            None if elf.header.e_shoff == 0 => Err(stripped("its table of sections was removed")),
            None => Ok(Self::default()),
            // A file of debugging symbols keeps no code at all.
            Some(section) if section.sh_type == SHT_NOBITS => match elf.section(".text").map_err(failed)? {
                Some(text) if text.sh_type == SHT_NOBITS => Err(stripped("it was moved out of this file")),
                _ => Ok(Self::from_pack(path)),
            },
            Some(section) => {
                whole.part(SECTION, section.sh_offset, section.sh_size).and_then(Self::from_bundles).map_err(failed)
            }
        }
    }

    /// Every target that some bundle has code for, sorted.
    pub fn targets(&self) -> Vec<Target> {
        Vec::from_iter(BTreeSet::from_iter(self.objects.iter().filter_map(CodeObject::target)))
    }

    /// The code of each source file. A GPU needs a match in every one.
    pub fn bundles(&self) -> impl Iterator<Item = &[CodeObject]> {
        self.objects.chunk_by(|a, b| a.bundle == b.bundle)
    }

    fn from_pack(path: &Path) -> Self {
        let object = |target| {
            let contents = Contents::MachineCode { target: Some(target), version: 0 };
            CodeObject { bundle: 0, id: None, offset: None, size: 0, contents }
        };
        Self { objects: Pack::of(path).into_iter().flat_map(|pack| pack.targets).map(object).collect() }
    }

    fn from_members(members: &[Member]) -> io::Result<Self> {
        let mut objects: Vec<CodeObject> = Vec::new();
        for Member { contents, .. } in members {
            let Some(section) = Reader::of(*contents)?.section(SECTION)? else { continue };
            let code = Self::from_bundles(contents.part(SECTION, section.sh_offset, section.sh_size)?)?;
            let first = objects.last().map_or(0, |object| object.bundle + 1);
            objects
                .extend(code.objects.into_iter().map(|object| CodeObject { bundle: first + object.bundle, ..object }));
        }
        Ok(Self { objects })
    }

    fn from_bundles(mut rest: Span) -> io::Result<Self> {
        let mut allowance = rest.len().saturating_mul(RATIO_LIMIT).saturating_add(UNPACKED_ALLOWANCE);
        let mut objects = Vec::new();
        for bundle in 0.. {
            skip_padding(&mut rest)?;
            if rest.len() == 0 {
                break;
            }
            let start = rest.position();
            let found = if rest.peek(COMPRESSED.len() as u64)? == COMPRESSED {
                read_compressed(&mut rest, &mut allowance)
            } else {
                read_plain(&mut rest)
            };
            let found = found.map_err(|cause| match cause.kind() {
                io::ErrorKind::UnexpectedEof => io::Error::other(format!("the bundle at byte {start} ends too early")),
                _ => io::Error::other(format!("in the bundle at byte {start}, {cause}")),
            })?;
            objects.extend(found.into_iter().map(|object| CodeObject { bundle, ..object }));
            if objects.len() > OBJECT_LIMIT {
                return Err(io::Error::other(format!("it claims more than {OBJECT_LIMIT} code objects")));
            }
        }
        Ok(Self { objects })
    }
}

fn skip_padding(rest: &mut Span) -> io::Result<()> {
    loop {
        let block = rest.peek(4096)?;
        let zeros = block.iter().take_while(|&&byte| byte == 0).count();
        rest.skip(zeros as u64);
        if block.is_empty() || zeros < block.len() {
            return Ok(());
        }
    }
}

struct Entry {
    offset: u64,
    size: u64,
    id: String,
}

impl Entry {
    fn is_for_gpu(&self) -> bool {
        !self.id.starts_with("host-")
    }

    fn into_object(self, start: &[u8], offset: Option<u64>) -> CodeObject {
        CodeObject { bundle: 0, id: Some(self.id), offset, size: self.size, contents: Contents::of(start) }
    }
}

/// The list at the head of a bundle of at most `available` bytes, in the order of the contents.
fn read_entries(input: &mut impl Read, available: u64) -> io::Result<Vec<Entry>> {
    if read_bytes(input, PLAIN.len() as u64)? != PLAIN {
        return Err(io::Error::other("the mark that starts an offload bundle is missing"));
    }
    let at_most = |value: u64, limit: u64, what: &str| {
        if value <= limit { Ok(value) } else { Err(io::Error::other(format!("{what} is an impossible {value}"))) }
    };
    let mut entries = Vec::new();
    for _ in 0..at_most(read_number(input, 8)?, ENTRY_LIMIT, "the number of entries")? {
        let (offset, size) = (read_number(input, 8)?, read_number(input, 8)?);
        let id_length = at_most(read_number(input, 8)?, ID_LIMIT, "the length of a label")?;
        let id = String::from_utf8_lossy(&read_bytes(input, id_length)?).into_owned();
        check_fit(&format!("`{}`", id.escape_debug()), offset, size, available)?;
        entries.push(Entry { offset, size, id });
    }
    entries.sort_by_key(|entry| (entry.offset, entry.size));
    Ok(entries)
}

fn read_plain(rest: &mut Span) -> io::Result<Vec<CodeObject>> {
    let bundle = *rest;
    let mut objects = Vec::new();
    for entry in read_entries(rest, bundle.len())? {
        rest.skip(gap_before(&entry, rest.position() - bundle.position())?);
        let code = rest.part("an entry", 0, entry.size)?;
        rest.skip(entry.size);
        if entry.is_for_gpu() {
            objects.push(entry.into_object(&code.peek(HEADER_SIZE)?, Some(code.position())));
        }
    }
    Ok(objects)
}

fn gap_before(entry: &Entry, position: u64) -> io::Result<u64> {
    let gap = entry.offset.checked_sub(position).or((entry.size == 0).then_some(0));
    gap.ok_or_else(|| io::Error::other(format!("`{}` overlaps what comes before it", entry.id.escape_debug())))
}

/// The head of a compressed bundle.
struct Compression {
    method: u64,
    packed: Option<u64>,
    unpacked: u64,
}

impl Compression {
    fn read(rest: &mut Span) -> io::Result<Self> {
        rest.skip(COMPRESSED.len() as u64);
        let (version, method) = (read_number(rest, 2)?, read_number(rest, 2)?);
        let (packed, unpacked) = match version {
            1 => (None, read_number(rest, 4)?),
            2 => (Some(read_number(rest, 4)?), read_number(rest, 4)?),
            3 => (Some(read_number(rest, 8)?), read_number(rest, 8)?),
            _ => return Err(io::Error::other(format!("compression format {version} is not one that rocmenv knows"))),
        };
        let _hash = read_number(rest, 8)?;
        Ok(Self { method, packed, unpacked })
    }
}

fn read_compressed(rest: &mut Span, allowance: &mut u64) -> io::Result<Vec<CodeObject>> {
    let bundle = *rest;
    let Compression { method, packed, unpacked } = Compression::read(rest)?;
    *allowance = allowance
        .checked_sub(unpacked)
        .ok_or_else(|| io::Error::other(format!("the unpacked size is an impossible {unpacked} bytes")))?;

    let mut payload = bundle.part("the compressed data", 0, packed.unwrap_or(bundle.len()))?;
    payload.skip(rest.position() - bundle.position());
    let mut input = BufReader::new(payload);
    let objects = match method {
        ZLIB => read_unpacked(flate2::bufread::ZlibDecoder::new(&mut input), unpacked),
        ZSTD => read_unpacked(ruzstd::decoding::StreamingDecoder::new(&mut input).map_err(io::Error::other)?, unpacked),
        _ => Err(io::Error::other(format!("compression method {method} is not one that rocmenv knows"))),
    }?;
    // Version 1 does not record its size: it ends where the decoder stopped.
    let end = input.get_ref().position() - input.buffer().len() as u64;
    let used = end - bundle.position();
    if let Some(packed) = packed.filter(|&packed| packed != used) {
        return Err(io::Error::other(format!("the compressed data claims {packed} bytes, but takes {used}")));
    }
    rest.skip(end - rest.position());
    Ok(objects)
}

/// Reads a bundle in one pass, keeping only the first bytes of each entry.
fn read_unpacked(decoder: impl Read, size: u64) -> io::Result<Vec<CodeObject>> {
    let mut input = decoder.take(size);
    let mut objects = Vec::new();
    let mut end = 0;
    for entry in read_entries(&mut input, size)? {
        let position = size - input.limit();
        gap_before(&entry, end)?;
        io::copy(&mut input.by_ref().take(gap_before(&entry, position)?), &mut io::sink())?;
        let start = read_bytes(&mut input, entry.size.min(HEADER_SIZE))?;
        end = end.max(entry.offset + entry.size);
        if entry.is_for_gpu() {
            objects.push(entry.into_object(&start, None));
        }
    }
    io::copy(&mut input, &mut io::sink())?;
    if input.limit() > 0 || input.into_inner().read(&mut [0])? > 0 {
        return Err(io::Error::other(format!("the data does not unpack to the {size} bytes that it claims")));
    }
    Ok(objects)
}

fn read_bytes(input: &mut impl Read, count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; count as usize];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn read_number(input: &mut impl Read, width: usize) -> io::Result<u64> {
    let mut bytes = [0; 8];
    input.read_exact(&mut bytes[..width])?;
    Ok(u64::from_le_bytes(bytes))
}

#[cfg(test)]
mod tests;
