//! `ld.so.cache`, the index of libraries that `ldconfig` writes.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::base::files;

const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
const HEADER_SIZE: usize = 48;
const ENTRY_SIZE: usize = 24;
/// Before glibc 2.32, a table in this older format comes first.
const OLD_MAGIC: &[u8] = b"ld.so-1.7.0\0";
const OLD_HEADER_SIZE: usize = 16;
const OLD_ENTRY_SIZE: usize = 12;
const SIZE_LIMIT: u64 = 16 << 20;
const PATH_LIMIT: usize = 4096;

/// The file from its header on. One that is absent or damaged is empty, as it is to the loader.
pub struct LdCache(Vec<u8>);

impl LdCache {
    pub fn read(path: &Path) -> Self {
        Self::parse(&files::read(path, SIZE_LIMIT).unwrap_or_default())
    }

    fn parse(bytes: &[u8]) -> Self {
        let old_entries = if bytes.starts_with(OLD_MAGIC) { number(bytes, OLD_MAGIC.len()) } else { None };
        let start = old_entries.map_or(0, |count| (OLD_HEADER_SIZE + count * OLD_ENTRY_SIZE).next_multiple_of(8));
        Self(bytes.get(start..).filter(|rest| rest.starts_with(MAGIC)).unwrap_or_default().to_vec())
    }

    /// The files listed for `name`, for any architecture, best first. `hwcaps` are the levels that the CPU has.
    pub fn find(&self, name: &str, hwcaps: &[String]) -> Vec<&Path> {
        let key = [name.as_bytes(), b"\0"].concat();
        let count = number(&self.0, MAGIC.len()).unwrap_or(0);
        let entries = self.0.get(HEADER_SIZE..HEADER_SIZE + count * ENTRY_SIZE).unwrap_or_default();
        let ranked = entries.chunks_exact(ENTRY_SIZE).filter_map(|entry| {
            self.0.get(number(entry, 4)?..).filter(|text| text.starts_with(&key))?;
            let text = self.0.get(number(entry, 8)?..)?;
            let text = CStr::from_bytes_until_nul(&text[..text.len().min(PATH_LIMIT)]).ok()?;
            let path = Path::new(OsStr::from_bytes(text.to_bytes()));
            if entry[16..] == [0; 8] {
                return Some((hwcaps.len(), path));
            }
            let level = path.parent()?.file_name()?;
            Some((hwcaps.iter().position(|supported| level == supported.as_str())?, path))
        });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_by_key(|&(rank, _)| rank);
        ranked.into_iter().map(|(_, path)| path).collect()
    }
}

fn number(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_ne_bytes(*bytes.get(offset..)?.first_chunk()?) as usize)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn cache(paths: &[String], old_entries: Option<usize>) -> Vec<u8> {
        let word = |number: usize| (number as u32).to_ne_bytes();
        let mut bytes = [MAGIC, &word(paths.len()), &[0; 24]].concat();
        let mut offset = HEADER_SIZE + paths.len() * ENTRY_SIZE;
        for path in paths {
            let name = offset + path.rfind('/').unwrap() + 1;
            bytes.extend([0x303, name, offset, 0, 0, usize::from(path.contains("hwcaps")) << 30].map(word).concat());
            offset += path.len() + 1;
        }
        bytes.extend(paths.iter().flat_map(|path| path.bytes().chain([0])));
        let old = old_entries
            .map(|count| [OLD_MAGIC, &word(count), &vec![0; (count * OLD_ENTRY_SIZE).next_multiple_of(8)]].concat());
        [old.unwrap_or_default(), bytes].concat()
    }

    #[test]
    fn the_best_level_that_the_cpu_has_comes_first() {
        let paths = ["/glibc-hwcaps/v2/a", "/glibc-hwcaps/v3/a", "/glibc-hwcaps/v4/a", "/a"].map(String::from);
        let cache = LdCache::parse(&cache(&paths, None));
        assert_eq!(cache.find("a", &["v3".into(), "v2".into()]), [&paths[1], &paths[0], &paths[3]]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn both_formats_are_read_back(paths in prop::collection::vec("/[x-z]/a{1,3}", 0..9), old in prop::option::of(0..5usize)) {
            let expected: Vec<_> = paths.iter().filter(|path| path.ends_with("/aa")).map(Path::new).collect();
            let cache = LdCache::parse(&cache(&paths, old));
            prop_assert_eq!(cache.find("aa", &[]), expected);
        }

        #[test]
        fn a_damaged_cache_invents_no_entries(
            old in prop::option::of(0..5usize),
            changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..5),
            cut in 0..200usize,
        ) {
            let mut bytes = cache(&["/x/a".into(), "/y/a".into()], old);
            changes.into_iter().for_each(|(index, byte)| *index.get_mut(&mut bytes) = byte);
            bytes.truncate(cut);
            prop_assert!(LdCache::parse(&bytes).find("a", &[]).len() <= 2);
        }
    }
}
