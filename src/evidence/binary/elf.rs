//! What the loader reads in an ELF file. Like the loader, this goes by segments, so a file whose
//! sections were stripped is understood too.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use elf::abi;
use elf::dynamic::DynamicTable;
use elf::endian::AnyEndian;
pub use elf::file::Class;
use elf::file::{FileHeader, parse_ident};
use elf::gnu_symver::{VerDefIterator, VerNeedIterator};
use elf::parse::ParseAt;
use elf::section::{SectionHeader, SectionHeaderTable};
use elf::segment::{ProgramHeader, SegmentTable};
use elf::string_table::StringTable;

use super::ReadError;
use super::span::Span;
use crate::base::files;

pub(super) const HEADER_SIZE: u64 = 64;
const VERSION_TABLE_LIMIT: u64 = 64 << 10;
/// Room for all of one file's names together. A Spack RPATH can take tens of KiB.
const NAMES_LIMIT: u64 = 1 << 20;
const NEEDED_LIMIT: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Elf {
    pub class: Class,
    /// One of `elf::abi::EM_*`.
    pub machine: u16,
    /// False for programs and object files, which the loader refuses as libraries.
    pub is_library: bool,
    /// The linker goes by sections, and so finds no symbol without them.
    pub has_sections: bool,
    pub interpreter: Option<PathBuf>,
    pub soname: Option<String>,
    pub needed: Vec<String>,
    pub rpath: Option<OsString>,
    pub runpath: Option<OsString>,
    /// `-z nodefaultlib`: its libraries may not come from the default folders.
    pub no_default_folders: bool,
    pub wants_executable_stack: bool,
    pub versions_needed: Vec<VersionNeed>,
    pub versions_defined: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VersionNeed {
    pub library: String,
    pub version: String,
    pub weak: bool,
}

impl Elf {
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let file = open(path)?;
        let parse = |reader: Reader| reader.section_table().and_then(|_| reader.parse());
        parse(Reader::new(path, &file)?).map_err(|cause| ReadError::parsing(path, &cause))
    }
}

pub(super) fn open(path: &Path) -> Result<File, ReadError> {
    files::open(path).map_err(|cause| ReadError::opening(path, &cause))
}

pub(super) fn parse_header(bytes: &[u8]) -> io::Result<FileHeader<AnyEndian>> {
    let (ident, tail) = bytes.split_at_checked(abi::EI_NIDENT).ok_or(io::ErrorKind::UnexpectedEof)?;
    let header = parse_ident(ident).and_then(|ident| FileHeader::parse_tail(ident, tail));
    header.map_err(|_| io::Error::other("its ELF header is incomplete or invalid"))
}

/// Stands in for `elf::ElfStream`, which allocates whatever a header claims, up to the file's size.
pub(super) struct Reader<'a> {
    file: Span<'a>,
    pub header: FileHeader<AnyEndian>,
}

impl<'a> Reader<'a> {
    pub fn new(path: &Path, file: &'a File) -> Result<Self, ReadError> {
        let failed = |cause| ReadError::parsing(path, &cause);
        let file = Span::whole(file).map_err(failed)?;
        let start = file.peek(HEADER_SIZE).map_err(failed)?;
        if !start.starts_with(&abi::ELFMAGIC) {
            return Err(ReadError::not_elf(path, "it is not an ELF file"));
        }
        Self::of(file).map_err(failed)
    }

    /// `file` may be a member of an archive.
    pub fn of(file: Span<'a>) -> io::Result<Self> {
        Ok(Self { file, header: parse_header(&file.peek(HEADER_SIZE)?)? })
    }

    /// The contents of a section that only adds to what is known: none if it is absent, damaged or huge.
    pub fn small_section(&self, name: &str) -> Vec<u8> {
        let section = self.section(name).ok().flatten();
        section.and_then(|section| self.file.table(name, section.sh_offset, section.sh_size).ok()).unwrap_or_default()
    }

    pub fn section(&self, name: &str) -> io::Result<Option<SectionHeader>> {
        let bytes = self.section_table()?;
        let sections = SectionHeaderTable::new(self.header.endianness, self.header.class, &bytes);
        let Ok(first) = sections.get(0) else { return Ok(None) };
        let index = match self.header.e_shstrndx {
            abi::SHN_XINDEX => first.sh_link as usize,
            index => index.into(),
        };
        let names = sections.get(index).map_err(|_| io::Error::other("its sections have no names"))?;
        let names = self.file.table("the table of section names", names.sh_offset, names.sh_size)?;
        let is_named = |section: &SectionHeader| {
            let text = names.get(section.sh_name as usize..).and_then(|rest| rest.get(..=name.len()));
            text.is_some_and(|text| StringTable::new(text).get(0).is_ok_and(|found| found == name))
        };
        Ok(sections.iter().find(is_named))
    }

    fn section_table(&self) -> io::Result<Vec<u8>> {
        let FileHeader { endianness, class, e_shoff, e_shnum, .. } = self.header;
        let size = SectionHeader::size_for(class) as u64;
        let read = |count: u64| self.file.table("the section table", e_shoff, count.saturating_mul(size));
        match (e_shoff, e_shnum) {
            (0, _) => Ok(Vec::new()),
            // A count too large for the header is kept in the first entry.
            (_, 0) => {
                read(SectionHeader::parse_at(endianness, class, &mut 0, &read(1)?).map_err(io::Error::other)?.sh_size)
            }
            (_, count) => read(count.into()),
        }
    }

    pub fn parse(&self) -> io::Result<Elf> {
        let FileHeader { endianness, class, e_phoff, e_phnum, e_machine, e_type, .. } = self.header;
        let size = u64::from(e_phnum) * ProgramHeader::size_for(class) as u64;
        let table = self.file.table("the segment table", e_phoff, size)?;
        let segments: Vec<_> = SegmentTable::new(endianness, class, &table).iter().filter(|s| s.p_filesz > 0).collect();
        let wants_executable_stack = SegmentTable::new(endianness, class, &table)
            .iter()
            .any(|segment| segment.p_type == abi::PT_GNU_STACK && segment.p_flags & abi::PF_X != 0);
        let of_type = |kind| segments.iter().filter(move |segment| segment.p_type == kind);
        let contents = |segment: &ProgramHeader| self.file.part("a segment", segment.p_offset, segment.p_filesz);
        let loaded: Vec<_> = of_type(abi::PT_LOAD)
            .map(|segment| Ok((segment.p_vaddr, contents(segment)?)))
            .collect::<io::Result<_>>()?;

        let dynamic = match of_type(abi::PT_DYNAMIC).next() {
            Some(segment) => self.file.table("the dynamic segment", segment.p_offset, segment.p_filesz)?,
            None => Vec::new(),
        };
        let entries = DynamicTable::new(endianness, class, &dynamic);
        let entries: Vec<_> = entries.iter().take_while(|entry| entry.d_tag != abi::DT_NULL).collect();
        let values = |tag| entries.iter().filter(move |entry| entry.d_tag == tag).map(|entry| entry.d_val());
        let value = |tag| values(tag).next_back();
        let pointed_at = |tag| value(tag).map(|address| at_address(&loaded, address)).transpose();
        if values(abi::DT_NEEDED).count() > NEEDED_LIMIT {
            return Err(io::Error::other(format!("it claims to need more than {NEEDED_LIMIT} libraries")));
        }

        let mut names = Names { table: pointed_at(abi::DT_STRTAB)?, room: NAMES_LIMIT };
        let mut versions_needed = Vec::new();
        if let Some(table) = pointed_at(abi::DT_VERNEED)? {
            let (table, count) = (table.peek(VERSION_TABLE_LIMIT)?, value(abi::DT_VERNEEDNUM).unwrap_or(u64::MAX));
            for (library, versions) in VerNeedIterator::new(endianness, class, count, 0, &table) {
                for version in versions {
                    versions_needed.push(VersionNeed {
                        library: names.text(library.vn_file.into())?,
                        version: names.text(version.vna_name.into())?,
                        weak: version.vna_flags & abi::VER_FLG_WEAK != 0,
                    });
                }
            }
        }
        let mut versions_defined = Vec::new();
        if let Some(table) = pointed_at(abi::DT_VERDEF)? {
            let (table, count) = (table.peek(VERSION_TABLE_LIMIT)?, value(abi::DT_VERDEFNUM).unwrap_or(u64::MAX));
            for (_, mut lineage) in VerDefIterator::new(endianness, class, count, 0, &table) {
                versions_defined.extend(lineage.next().map(|own| names.text(own.vda_name.into())).transpose()?);
            }
        }

        let has_flag = |flag: i64| value(abi::DT_FLAGS_1).is_some_and(|flags| flags & flag as u64 != 0);
        let interpreter = of_type(abi::PT_INTERP).next().map(|segment| names.read(contents(segment)?)).transpose()?;
        Ok(Elf {
            class,
            machine: e_machine,
            is_library: e_type == abi::ET_DYN && !entries.is_empty() && !has_flag(abi::DF_1_PIE),
            has_sections: self.header.e_shoff != 0,
            interpreter: interpreter.map(PathBuf::from),
            soname: value(abi::DT_SONAME).map(|offset| names.text(offset)).transpose()?,
            needed: values(abi::DT_NEEDED).map(|offset| names.text(offset)).collect::<io::Result<_>>()?,
            rpath: value(abi::DT_RPATH).map(|offset| names.get(offset)).transpose()?,
            runpath: value(abi::DT_RUNPATH).map(|offset| names.get(offset)).transpose()?,
            no_default_folders: has_flag(abi::DF_1_NODEFLIB),
            wants_executable_stack,
            versions_needed,
            versions_defined,
        })
    }
}

/// The file's bytes from a memory address to the end of the segment that holds it.
fn at_address<'a>(segments: &[(u64, Span<'a>)], address: u64) -> io::Result<Span<'a>> {
    let found = segments.iter().find_map(|&(start, mut span)| {
        span.skip(address.checked_sub(start)?);
        (span.len() > 0).then_some(span)
    });
    found.ok_or_else(|| io::Error::other(format!("address {address:#x} is in none of its segments")))
}

/// Reads names one by one: LLVM's string table takes megabytes, of which a few lines matter.
struct Names<'a> {
    table: Option<Span<'a>>,
    room: u64,
}

impl Names<'_> {
    fn text(&mut self, offset: u64) -> io::Result<String> {
        Ok(self.get(offset)?.to_string_lossy().into_owned())
    }

    fn get(&mut self, offset: u64) -> io::Result<OsString> {
        let mut span = self.table.ok_or_else(|| io::Error::other("it has no string table"))?;
        span.skip(offset);
        self.read(span)
    }

    fn read(&mut self, span: Span) -> io::Result<OsString> {
        let mut bytes = Vec::new();
        let length = BufReader::with_capacity(256, span.take(self.room)).read_until(0, &mut bytes)?;
        // Short names cost a minimum, which bounds their number too.
        self.room = self.room.saturating_sub(length.max(16) as u64);
        match bytes.pop() {
            Some(0) => Ok(OsString::from_vec(bytes)),
            _ => Err(io::Error::other("its names are too long or lie outside their table")),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::error::Error;
    use crate::evidence::binary::file_holding;

    const SECTION_TABLE_OFFSET: usize = 0x28;
    const SECTION_COUNT: usize = 0x3c;

    fn program() -> Vec<u8> {
        std::fs::read("/bin/sh").unwrap()
    }

    fn damage(path: &Path) -> String {
        match Elf::read(path) {
            Err(ReadError::Damaged(Error { message, hint: Some(_), .. })) => message,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn scripts_folders_and_fifos_are_not_elf() {
        let folder = tempfile::tempdir().unwrap();
        let fifo = folder.path().join("fifo");
        rustix::fs::mkfifoat(rustix::fs::CWD, &fifo, rustix::fs::Mode::RWXU).unwrap();
        for path in [folder.path(), &fifo, file_holding(b"#!/bin/sh\n").path(), file_holding(b"").path()] {
            assert!(matches!(Elf::read(path), Err(ReadError::NotElf(_))), "{path:?}");
        }
        assert!(matches!(Elf::read(&folder.path().join("absent")), Err(ReadError::Unreadable(_))));
    }

    #[test]
    fn a_huge_table_is_refused_even_when_the_file_is_as_large() {
        let mut bytes = program();
        let table = u64::from_le_bytes(bytes[SECTION_TABLE_OFFSET..][..8].try_into().unwrap()) as usize;
        bytes[SECTION_COUNT..][..2].fill(0);
        bytes[table + 32..][..8].copy_from_slice(&(1u64 << 26).to_le_bytes());
        let file = file_holding(&bytes);
        file.as_file().set_len(5 << 30).unwrap();
        assert!(damage(file.path()).contains("impossible size"));
    }

    #[test]
    fn sections_are_not_needed() {
        let mut bytes = program();
        bytes[SECTION_TABLE_OFFSET..][..8].fill(0);
        let whole = Elf::read(Path::new("/bin/sh")).unwrap();
        assert_eq!(Elf::read(file_holding(&bytes).path()).unwrap(), Elf { has_sections: false, ..whole });
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_cut_anywhere_is_damage(length in prop_oneof![4..100usize, 4..program().len()]) {
            prop_assert!(damage(file_holding(&program()[..length]).path()).starts_with("cannot read"));
        }

        #[test]
        fn changed_headers_are_read_or_called_damaged(
            changes in prop::collection::vec((prop_oneof![4..900usize, 4..8192usize], any::<u8>(), 1..9usize), 1..12),
        ) {
            let mut bytes = program();
            changes.into_iter().for_each(|(offset, byte, length)| bytes[offset..][..length].fill(byte));
            prop_assert!(matches!(Elf::read(file_holding(&bytes).path()), Ok(_) | Err(ReadError::Damaged(_))));
        }
    }
}
