//! Reads a loaded code object. The runtime loads the ELF header and the dynamic symbols with the code.

use alloc::ffi::CString;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::memory::{Memory, double};
use crate::{field, sys};

const ELF_MAGIC: u32 = u32::from_le_bytes(*b"\x7fELF");
const PAGE_BYTES: u64 = 4096;
const PROGRAM_HEADER_BYTES: u64 = 56;
const SYMBOL_BYTES: u64 = 24;
const PT_LOAD: u32 = 1;
const PT_DYNAMIC: u32 = 2;
const PF_W: u32 = 2;
const DT_HASH: u32 = 4;
const DT_STRTAB: u32 = 5;
const DT_SYMTAB: u32 = 6;
/// clang adds this byte to each file's variables. No code uses it.
const MARKER_PREFIX: &[u8] = b"__hip_cuid_";

struct CodeObject<'a> {
    memory: &'a Memory,
    base: u64,
}

struct Symbol {
    name: u32,
    offset: u64,
    size: u64,
}

/// `descriptor` is the address of the kernel's descriptor.
pub fn name_of_kernel(descriptor: u64, memory: &Memory) -> String {
    let symbol = CodeObject::around(descriptor, memory).and_then(|object| {
        let symbol = object.symbols()?.find(|symbol| symbol.offset == descriptor - object.base)?;
        CString::new(object.name_of(&symbol)?.strip_suffix(b".kd")?).ok()
    });
    symbol.map_or_else(|| format!("at {descriptor:#x}"), quoted)
}

/// The name of the `__device__` variable that holds an address, and the offset in it. A `static` one has no name.
pub fn variable_at(address: u64, memory: &Memory) -> Option<(String, u64)> {
    let object = CodeObject::around(address, memory)?;
    let offset_in = |symbol: &Symbol| (address - object.base).wrapping_sub(symbol.offset);
    let symbol = object.symbols()?.find(|symbol| offset_in(symbol) < symbol.size)?;
    Some((quoted(CString::new(object.name_of(&symbol)?).ok()?), offset_in(&symbol)))
}

fn quoted(symbol: CString) -> String {
    let demangled = symbol.to_bytes().starts_with(b"_Z").then(|| sys::demangle(&symbol)).flatten();
    format!("`{}`", demangled.unwrap_or_else(|| symbol.to_string_lossy().into_owned()))
}

/// Ends the kernel's code object where its last variable ends, so that an overrun of that is a fault.
pub fn bound_variables(descriptor: u64, memory: &Memory) {
    let Some(start) = memory.newly_run_code(descriptor) else { return };
    let object = CodeObject::around(descriptor, memory).filter(|object| object.base == start);
    if let Some(end) = object.and_then(|object| object.end_of_variables()) {
        memory.trim_last_page(start, end);
    }
}

impl<'a> CodeObject<'a> {
    fn around(address: u64, memory: &'a Memory) -> Option<Self> {
        let first = memory.allocation_at(address)?.start;
        let mut pages = (first / PAGE_BYTES..=address / PAGE_BYTES).map(|page| page * PAGE_BYTES);
        Some(Self { memory, base: pages.rfind(|&page| memory.words(page) == Ok([ELF_MAGIC]))? })
    }

    /// The first words of each record of a table, until memory ends.
    fn records<const WORDS: usize>(&self, offset: u64, size: u64) -> impl Iterator<Item = [u32; WORDS]> {
        let start = self.base.wrapping_add(offset);
        (0..).map_while(move |index: u64| self.memory.words(start.wrapping_add(index * size)).ok())
    }

    fn segments(&self) -> Option<impl Iterator<Item = [u32; 12]>> {
        let header: [u32; 16] = self.memory.words(self.base).ok()?;
        Some(self.records(double(&header, 8), PROGRAM_HEADER_BYTES).take(field(header[14], 0, 16) as usize))
    }

    fn table(&self, tag: u32) -> Option<u64> {
        let dynamic = self.segments()?.find(|segment| segment[0] == PT_DYNAMIC)?;
        let mut entries = self.records::<4>(double(&dynamic, 4), 16).take_while(|entry| entry[0] != 0);
        entries.find(|entry| entry[0] == tag).map(|entry| double(&entry, 2))
    }

    fn symbols(&self) -> Option<impl Iterator<Item = Symbol>> {
        let hash = self.table(DT_HASH).and_then(|table| self.records::<2>(table, 8).next());
        let symbols = self.records::<6>(self.table(DT_SYMTAB)?, SYMBOL_BYTES);
        let symbol = |words: [u32; 6]| Symbol { name: words[0], offset: double(&words, 2), size: double(&words, 4) };
        Some(symbols.take(hash.map_or(usize::MAX, |[_, count]| count as usize)).map(symbol))
    }

    fn name_of(&self, symbol: &Symbol) -> Option<Vec<u8>> {
        let letters = self.records::<1>(self.table(DT_STRTAB)?.wrapping_add(symbol.name.into()), 1);
        Some(letters.map(|[word]| word as u8).take_while(|&letter| letter != 0).collect())
    }

    /// A `static` variable has no dynamic symbol, so a gap between two symbols proves nothing. Only the end is sure.
    fn end_of_variables(&self) -> Option<u64> {
        let last = self.segments()?.filter(|segment| segment[0] == PT_LOAD).last()?;
        let end = double(&last, 4).checked_add(double(&last, 10))?;
        let is_marker = |symbol: &Symbol| self.name_of(symbol).is_some_and(|name| name.starts_with(MARKER_PREFIX));
        let ends_with_marker =
            self.symbols()?.any(|symbol| symbol.size == 1 && symbol.offset == end - 1 && is_marker(&symbol));
        (last[1] & PF_W != 0).then_some(end - u64::from(ends_with_marker))
    }
}
