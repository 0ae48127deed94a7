//! ROCm's functions and variables that a file needs or offers, from its table of dynamic symbols.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use elf::abi::STB_WEAK;
use elf::string_table::StringTable;
use elf::symbol::SymbolTable;

use super::elf::{Elf, Reader, open};
use super::loader::{Library, MissingSymbol, Resolution};
use crate::knowledge::names::{has_known_symbols, library_of, stem};

#[derive(Default)]
struct Symbols {
    defined: HashSet<String>,
    needed: BTreeSet<String>,
}

impl Symbols {
    /// `None` if the table is stripped, damaged or over 16 MiB.
    fn read(path: &Path) -> Option<Self> {
        let file = open(path).ok()?;
        let elf = Reader::new(path, &file).ok()?;
        let (table, names) = (elf.small_section(".dynsym"), elf.small_section(".dynstr"));
        let mut symbols = Self::default();
        // Names may overlap in the table, so only this bounds the time and memory that a forged one takes.
        let name_at = |start: usize| {
            let rest = names.get(start..)?;
            StringTable::new(&rest[..rest.len().min(NAME_LIMIT)]).get(0).ok()
        };
        for symbol in SymbolTable::new(elf.header.endianness, elf.header.class, &table) {
            let Some(name) = name_at(symbol.st_name as usize).filter(|name| library_of(name).is_some()) else {
                continue;
            };
            if !symbol.is_undefined() {
                symbols.defined.insert(name.to_owned());
            } else if symbol.st_bind() != STB_WEAK {
                symbols.needed.insert(name.to_owned());
            }
        }
        (!table.is_empty() && !names.is_empty()).then_some(symbols)
    }
}

/// Longer names are C++ templates, which no program takes from ROCm's libraries.
const NAME_LIMIT: usize = 256;

/// Whether `library` has this symbol of ROCm's, or a symbol version of this name. `None` if it cannot be read.
pub fn defines(library: &Path, name: &str) -> Option<bool> {
    let is_a_version = Elf::read(library).ok()?.versions_defined.iter().any(|version| version == name);
    Some(is_a_version || Symbols::read(library)?.defined.contains(name))
}

/// Adds what `file` and its ROCm libraries need of a ROCm library that is loaded, and that nothing loaded has.
/// A symbol of a library that is not loaded may come from the program that opens `file`.
pub fn add_missing(file: &Path, loads: &mut Resolution) {
    let (rocms, others): (Vec<_>, Vec<_>) = loads.libraries.iter().partition(|it| has_known_symbols(it.file_name()));
    if rocms.is_empty() || !loads.would_load() {
        return;
    }
    let files = [file].into_iter().chain(rocms.iter().filter_map(|library| library.path()).filter(|it| *it != file));
    let tables = Vec::from_iter(files.filter_map(|path| Some((path, Symbols::read(path)?))));
    let is_read = |library: &&&Library| tables.iter().any(|(path, _)| library.path() == Some(path));
    let mut missing = Vec::new();
    for (path, symbols) in &tables {
        for symbol in symbols.needed.iter().filter(|name| tables.iter().all(|(_, it)| !it.defined.contains(*name))) {
            let expected = library_of(symbol).unwrap_or_default();
            let library = rocms.iter().filter(is_read).find(|library| stem(library.file_name()) == expected);
            missing.extend(library.and_then(|library| library.path()).map(|library| MissingSymbol {
                symbol: symbol.clone(),
                library: library.to_owned(),
                needed_by: path.to_path_buf(),
            }));
        }
    }
    for other in others.iter().filter_map(|library| library.path()) {
        if !missing.is_empty() {
            let defined = Symbols::read(other).unwrap_or_default().defined;
            missing.retain(|missing| !defined.contains(&missing.symbol));
        }
    }
    loads.missing_symbols = missing;
}
