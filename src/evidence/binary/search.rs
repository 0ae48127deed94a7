//! The places that the loader looks in, and what it finds there. The file system is asked once for each.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs::File;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::ReadError;
use super::elf::{Class, Elf, Reader, open};
use super::ld_so::{LdSo, PLATFORM};

/// Why a library comes from where it does. An `entry` is as it was written, before `$ORIGIN` is replaced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Rpath {
        of: PathBuf,
        entry: OsString,
    },
    LibraryPath {
        entry: OsString,
    },
    Runpath {
        of: PathBuf,
        entry: OsString,
    },
    Cache,
    DefaultFolder,
    /// The name has a slash in it, so there was no search.
    Path,
    Interpreter,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rpath { of, entry } => write!(f, "`{}` in the RPATH of {}", entry.display(), of.display()),
            Self::LibraryPath { entry } if entry.is_empty() => f.write_str("an empty entry in LD_LIBRARY_PATH"),
            Self::LibraryPath { entry } => write!(f, "`{}` in LD_LIBRARY_PATH", entry.display()),
            Self::Runpath { of, entry } => write!(f, "`{}` in the RUNPATH of {}", entry.display(), of.display()),
            Self::Cache => f.write_str("the loader's cache"),
            Self::DefaultFolder => f.write_str("the loader's default folders"),
            Self::Path => f.write_str("its path"),
            Self::Interpreter => f.write_str("the program's interpreter"),
        }
    }
}

#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
    pub source: Source,
}

/// Device and inode: the loader takes a file once, by whatever names it is reached.
pub type Identity = (u64, u64);

#[derive(Clone)]
pub struct Parsed {
    pub identity: Identity,
    pub elf: Rc<Elf>,
}

#[derive(Clone)]
pub struct Candidate {
    /// Class and machine, if the header is whole. They are checked before the rest is looked at.
    pub kind: Option<(Class, u16)>,
    pub parsed: Result<Parsed, ReadError>,
}

#[derive(Default)]
pub struct Disk {
    files: HashMap<OsString, Candidate>,
    folders: HashMap<OsString, bool>,
    loaders: HashMap<Option<PathBuf>, Rc<LdSo>>,
}

impl Disk {
    pub fn file(&mut self, path: &Path) -> Candidate {
        let read = || match open(path) {
            Ok(file) => read_candidate(path, &file),
            Err(error) => Candidate { kind: None, parsed: Err(error) },
        };
        self.files.entry(path.into()).or_insert_with(read).clone()
    }

    pub fn ld_so(&mut self, path: Option<&Path>) -> Rc<LdSo> {
        self.loaders.entry(path.map(Path::to_owned)).or_insert_with(|| Rc::new(LdSo::read(path))).clone()
    }

    /// Those of `folders` that exist, once each, and each after its subfolders for the CPU's `hwcaps`.
    pub fn existing(&mut self, folders: impl Iterator<Item = Folder>, hwcaps: &[String]) -> Rc<[Folder]> {
        let mut seen = HashSet::new();
        let mut existing = Vec::new();
        for folder in folders {
            if self.is_folder(&folder.path) && seen.insert(folder.path.clone()) {
                let levels = hwcaps.iter().map(|level| folder.path.join("glibc-hwcaps").join(level));
                let levels = levels.filter(|path| self.is_folder(path));
                existing.extend(levels.map(|path| Folder { path, source: folder.source.clone() }));
                existing.push(folder);
            }
        }
        existing.into()
    }

    fn is_folder(&mut self, path: &Path) -> bool {
        *self.folders.entry(path.into()).or_insert_with(|| path.is_dir())
    }
}

fn read_candidate(path: &Path, file: &File) -> Candidate {
    let reader = Reader::new(path, file);
    let kind = reader.as_ref().ok().map(|reader| (reader.header.class, reader.header.e_machine));
    let parse = |reader: Reader| {
        let metadata = file.metadata()?;
        Ok(Parsed { identity: (metadata.dev(), metadata.ino()), elf: Rc::new(reader.parse()?) })
    };
    Candidate {
        kind,
        parsed: reader.and_then(|reader| parse(reader).map_err(|cause| ReadError::parsing(path, &cause))),
    }
}

/// An empty list has no entries, but an empty entry in a longer one means the working directory.
pub fn entries<'a>(list: Option<&'a OsStr>, separators: &'a [u8]) -> impl Iterator<Item = &'a OsStr> {
    let list = list.filter(|list| !list.is_empty()).into_iter();
    list.flat_map(|list| list.as_bytes().split(|byte| separators.contains(byte))).map(OsStr::from_bytes)
}

/// The folders of a file's own search path that move with the file, which is in `origin`.
pub fn folders_beside(elf: &Elf, origin: &Path) -> Vec<PathBuf> {
    let own = entries(elf.runpath.as_deref().or(elf.rpath.as_deref()), b":");
    let relative = own.filter(|entry| entry.as_bytes().starts_with(b"$"));
    relative.map(|entry| expand(entry, origin, &LdSo::read(None))).collect()
}

/// Replaces `$ORIGIN`, `$LIB` and `$PLATFORM`, with or without braces. Any other `$` stands for itself.
pub fn expand(text: &OsStr, origin: &Path, loader: &LdSo) -> PathBuf {
    let mut pieces = text.as_bytes().split(|&byte| byte == b'$');
    let mut expanded = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let parts = if let Some(rest) = after_token(piece, b"ORIGIN") {
            [origin.as_os_str().as_bytes(), rest].concat()
        } else if let Some(rest) = after_token(piece, b"LIB") {
            [loader.lib().as_bytes(), rest].concat()
        } else if let Some(rest) = after_token(piece, b"PLATFORM") {
            [PLATFORM.as_bytes(), rest].concat()
        } else {
            [b"$", piece].concat()
        };
        expanded.extend(parts);
    }
    OsString::from_vec(expanded).into()
}

fn after_token<'a>(text: &'a [u8], token: &[u8]) -> Option<&'a [u8]> {
    match text.strip_prefix(b"{") {
        Some(braced) => braced.strip_prefix(token)?.strip_prefix(b"}"),
        None => text
            .strip_prefix(token)
            .filter(|rest| !matches!(rest, [b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'_', ..])),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn only_whole_tokens_are_replaced(parts in prop::collection::vec(prop::sample::select(&[
            ("$ORIGIN/", "/o$LIB/"), ("${ORIGIN}x", "/o$LIBx"), ("$LIB.", "lib64."), ("$ORIGINAL", "$ORIGINAL"),
            ("${LIB/", "${LIB/"), ("$LIB_", "$LIB_"), ("$", "$"), ("é", "é"),
        ][..]), 0..6)) {
            let (text, expected): (String, String) = parts.into_iter().unzip();
            let expanded = expand(text.as_ref(), Path::new("/o$LIB"), &LdSo::read(None));
            prop_assert_eq!(expanded.as_os_str(), expected.as_str());
        }
    }
}
