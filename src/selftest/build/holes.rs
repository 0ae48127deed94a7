//! Pages of zeros in the runtime's code, as a lost stripe or a broken copy leaves them. Only the programs that reach
//! one crash.

use std::os::unix::fs::FileExt;
use std::path::Path;

use elf::ElfStream;
use elf::endian::AnyEndian;

use crate::base::files;
use crate::checks::{Finding, Rule};
use crate::stack::{Component, Stack};

const PAGE: usize = 4096;

pub fn in_runtime(stack: &Stack) -> Option<Finding> {
    let mut libraries =
        [Component::HipRuntime, Component::Hsa, Component::Comgr].into_iter().filter_map(|it| stack.place(it));
    let (path, offset) = libraries.find_map(|library| Some((library.path.display(), first_in(&library.path)?)))?;
    let message = format!("{path} is spoilt within: its code has a page of zeros at byte {offset}");
    Some(Finding::error(Rule::DamagedFile, message, "restore the file, or install its package again"))
}

fn first_in(library: &Path) -> Option<u64> {
    let file = files::open(library).ok()?;
    let code = *ElfStream::<AnyEndian, _>::open_stream(&file).ok()?.section_header_by_name(".text").ok()??;
    let end = code.sh_offset.checked_add(code.sh_size)?.checked_sub(PAGE as u64)?;
    let mut page = [0; PAGE];
    for offset in (code.sh_offset.checked_next_multiple_of(PAGE as u64)?..=end).step_by(PAGE) {
        file.read_exact_at(&mut page, offset).ok()?;
        if page == [0; PAGE] {
            return Some(offset);
        }
    }
    None
}
