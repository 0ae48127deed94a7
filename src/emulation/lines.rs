//! Finds the source lines of an instruction in a code object's DWARF. The emulator asks, as `rocmenv source-lines`.

use std::borrow::Cow;
use std::error::Error;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian};
use elf::ElfBytes;
use elf::abi::ELFCOMPRESS_ZLIB;
use elf::endian::AnyEndian;

use crate::base::files;

/// For a code object, and for each of its sections once unpacked.
const SIZE_LIMIT: u64 = 1 << 30;

/// How far back to look for an instruction that has a line.
const NEAR_BYTES: u64 = 256;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A call that was inlined at an instruction, or the function that holds it.
pub struct Frame {
    /// It may be mangled, or empty.
    pub function: String,
    pub file: String,
    pub line: u32,
    /// Otherwise it is that of an instruction shortly before.
    pub is_exact: bool,
}

/// The innermost first. The code object lies in `file` from `start`, and `address` is within it.
pub fn frames(file: &Path, start: u64, size: Option<u64>, address: u64) -> Result<Vec<Frame>> {
    let (mut file, mut bytes) = (files::open(file)?, Vec::new());
    file.seek(SeekFrom::Start(start))?;
    file.take(size.unwrap_or(SIZE_LIMIT).min(SIZE_LIMIT)).read_to_end(&mut bytes)?;
    let elf = ElfBytes::<AnyEndian>::minimal_parse(&bytes)?;
    let sections = addr2line::gimli::DwarfSections::load(|id| section(&elf, id.name()))?;
    let dwarf: Dwarf<_> = sections.borrow(|bytes| EndianSlice::new(bytes, LittleEndian));
    let context = addr2line::Context::from_dwarf(dwarf)?;

    // An instruction that the compiler made out of several lines has none.
    let mut frames = Vec::new();
    for back in (0..=NEAR_BYTES.min(address)).step_by(4) {
        let mut found = context.find_frames(address - back).skip_all_loads()?;
        while let Some(frame) = found.next()? {
            let function =
                frame.function.and_then(|name| name.raw_name().ok().map(Cow::into_owned)).unwrap_or_default();
            if let Some((file, line)) = frame.location.and_then(|place| place.file.zip(place.line)) {
                frames.push(Frame { function, file: file.to_owned(), line, is_exact: back == 0 });
            }
        }
        if !frames.is_empty() || context.find_dwarf_and_unit(address).skip_all_loads().is_none() {
            break;
        }
    }
    Ok(frames)
}

fn section<'a>(elf: &ElfBytes<'a, AnyEndian>, name: &str) -> Result<Cow<'a, [u8]>> {
    let Some(header) = elf.section_header_by_name(name)? else { return Ok(Cow::Borrowed(&[])) };
    let (bytes, Some(packing)) = elf.section_data(&header)? else { return Ok(elf.section_data(&header)?.0.into()) };
    let unpacker: Box<dyn Read> = match packing.ch_type {
        ELFCOMPRESS_ZLIB => Box::new(flate2::read::ZlibDecoder::new(bytes)),
        _ => Box::new(ruzstd::decoding::StreamingDecoder::new(bytes)?),
    };
    let mut unpacked = Vec::new();
    unpacker.take(SIZE_LIMIT).read_to_end(&mut unpacked)?;
    Ok(unpacked.into())
}
