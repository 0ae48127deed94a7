//! The packs into which TheRock's kpack moves a file's GPU code. The formats are those of ROCm/rocm-kpack at e348328.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::elf::{Reader, open};
use super::span::Span;
use crate::base::files;
use crate::stack::target::Target;

/// With either, the runtime looks in other places.
pub const VARIABLES: [&str; 2] = ["ROCM_KPACK_PATH", "ROCM_KPACK_PATH_PREFIX"];
/// In a pack's name, it stands for the GPU's target.
const PLACEHOLDER: &str = "@GFXARCH@";
/// The list of targets comes before the list of kernels, which can take megabytes.
const START_OF_CONTENTS: u64 = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pack {
    /// The first place that the file names.
    pub path: PathBuf,
    /// Empty if no pack is there, or none can be read.
    pub targets: Vec<Target>,
}

impl Pack {
    /// `None` for a file that was not split.
    pub fn of(file: &Path) -> Option<Self> {
        let reference = Reader::new(file, &open(file).ok()?).ok()?.small_section(".rocm_kpack_ref");
        let places = strings_after("kpack_search_paths", &reference)?;
        let real = file.canonicalize().ok()?;
        let places = Vec::from_iter(places.into_iter().map(|place| real.with_file_name(place)));
        let targets = places.iter().flat_map(|place| packs_at(place)).filter_map(|pack| targets_in(&pack));
        Some(Self { targets: Vec::from_iter(BTreeSet::from_iter(targets.flatten())), path: places.first()?.clone() })
    }
}

fn packs_at(place: &Path) -> Vec<PathBuf> {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let pattern = name(place);
    let (Some((start, end)), Some(folder)) = (pattern.split_once(PLACEHOLDER), place.parent()) else {
        return vec![place.to_owned()];
    };
    let mut packs = files::children(folder);
    packs.retain(|pack| name(pack).starts_with(&format!("{start}gfx")) && name(pack).ends_with(end));
    packs
}

/// A pack starts with `KPAK`, a version, and the offset of its table of contents.
fn targets_in(pack: &Path) -> Option<Vec<Target>> {
    let file = open(pack).ok()?;
    let mut rest = Span::whole(&file).ok()?;
    rest.skip(u64::from_le_bytes(rest.peek(16).ok()?.strip_prefix(b"KPAK")?.get(4..)?.try_into().ok()?));
    let contents = rest.peek(START_OF_CONTENTS).ok()?;
    Some(strings_after("gfx_arches", &contents)?.iter().filter_map(|name| name.parse().ok()).collect())
}

/// The list of strings that a MessagePack map holds under `key`. The map need not be whole.
fn strings_after<'b>(key: &str, map: &'b [u8]) -> Option<Vec<&'b str>> {
    let key = [&[0xa0 | key.len() as u8], key.as_bytes()].concat();
    let (count, mut rest) = match &map[memchr::memmem::find(map, &key)? + key.len()..] {
        [short @ 0x90..=0x9f, rest @ ..] => (short & 15, rest),
        [0xdc, 0, count, rest @ ..] => (*count, rest),
        _ => return None,
    };
    let next = |_| {
        let (length, text) = match rest {
            [short @ 0xa0..=0xbf, text @ ..] => (usize::from(short & 31), text),
            [0xd9, length, text @ ..] => (usize::from(*length), text),
            [0xda, high, low, text @ ..] => (usize::from(u16::from_be_bytes([*high, *low])), text),
            _ => return None,
        };
        rest = text.get(length..)?;
        str::from_utf8(&text[..length]).ok()
    };
    (0..count).map(next).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_read_whole_or_not_at_all() {
        let map = b"\x82\xa1a\x01\xa4list\x92\xa3one\xd9\x03two";
        assert_eq!(strings_after("list", map), Some(vec!["one", "two"]));
        assert!((0..map.len()).all(|length| strings_after("list", &map[..length]).is_none()));
    }
}
