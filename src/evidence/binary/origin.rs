//! What built a file: each compiler leaves its name in the `.comment` section, and the linker keeps them all.

use std::io;
use std::path::Path;

use memchr::memmem;

use super::elf::{Reader, open};
use super::span::Span;
use super::{ReadError, archive};
use crate::stack::version::Version;

/// More different compilers than this in one file are not told apart.
const COMPILER_LIMIT: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BuiltBy {
    /// Every clang that had a part in it. In an archive, only the members that call HIP count.
    pub compilers: Vec<Clang>,
    /// It fills `hipDeviceProp_t` both as it was up to ROCm 5 and as it is from ROCm 6 on.
    pub has_both_property_layouts: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clang {
    /// Such as `AMD clang version 18.0.0git`.
    pub name: String,
    pub major: u32,
    /// AMD's builds name their release.
    pub rocm: Option<Version>,
    /// The first member of an archive that it built.
    pub member: Option<String>,
}

impl BuiltBy {
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let file = open(path)?;
        Span::whole(&file).and_then(Self::of).map_err(|cause| ReadError::parsing(path, &cause))
    }

    fn of(file: Span) -> io::Result<Self> {
        let objects = match archive::objects(file)? {
            Some(members) => Vec::from_iter(members.into_iter().map(|member| (Some(member.name), member.contents))),
            None => vec![(None, file)],
        };
        let (mut compilers, mut has_old, mut has_new) = (Vec::<Clang>::new(), false, false);
        for (member, contents) in objects {
            let elf = Reader::of(contents)?;
            let names = elf.small_section(if elf.header.e_phnum == 0 { ".strtab" } else { ".dynstr" });
            let has = |name: &str| memmem::find(&names, name.as_bytes()).is_some();
            if member.is_some() && !has("hip") {
                continue;
            }
            has_old |= has("hipGetDeviceProperties\0");
            has_new |= has("hipGetDevicePropertiesR0600\0");
            let comments = String::from_utf8_lossy(&elf.small_section(".comment")).into_owned();
            for clang in comments.split('\0').filter_map(|text| Clang::named(text, member.as_deref())) {
                let is_new = compilers.iter().all(|seen| (&seen.name, &seen.rocm) != (&clang.name, &clang.rocm));
                if is_new && compilers.len() < COMPILER_LIMIT {
                    compilers.push(clang);
                }
            }
        }
        Ok(Self { compilers, has_both_property_layouts: has_old && has_new })
    }
}

impl Clang {
    /// From `AMD clang version 18.0.0git (https://github.com/RadeonOpenCompute/llvm-project roc-6.2.0 24292 ...)`.
    pub fn named(text: &str, member: Option<&str>) -> Option<Self> {
        let major = text.split_once("clang version ")?.1.split('.').next()?.parse().ok()?;
        let rocm = text.split(' ').find_map(|word| Version::leading(word.strip_prefix("roc-")?));
        let name = text.split(" (").next()?.trim().to_owned();
        Some(Self { name, major, rocm, member: member.map(str::to_owned) })
    }
}
