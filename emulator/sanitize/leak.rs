//! `leak`: device memory that the program allocated is still there when it exits.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::allocations::{self, Callers};
use super::findings;
use crate::source::HOW_TO_GET_LINES;

pub fn report() {
    let mut by_callers: BTreeMap<Callers, (u64, u64)> = BTreeMap::new();
    for allocation in allocations::take_all() {
        let (count, bytes) = by_callers.entry(allocation.callers).or_default();
        (*count, *bytes) = (*count + 1, *bytes + allocation.bytes);
    }
    // An unrolled loop makes several calls out of one line.
    let mut by_lines: BTreeMap<Vec<String>, (u64, u64)> = BTreeMap::new();
    for (callers, (count, bytes)) in by_callers {
        findings::count(count);
        if by_lines.len() < findings::MOST_TOLD {
            let (mut lines, has_lines) = callers.spell();
            lines.extend((!has_lines).then(|| HOW_TO_GET_LINES.into()));
            let sum = by_lines.entry(lines).or_default();
            *sum = (sum.0 + count, sum.1 + bytes);
        }
    }
    for (mut lines, (count, bytes)) in by_lines {
        let plural = if count == 1 { "" } else { "s" };
        lines.insert(0, format!("leak of {bytes} bytes of device memory, in {count} allocation{plural}"));
        findings::tell_once(lines.concat(), &lines);
    }
}
