//! What the installed stacks have to offer, and how findings name them.

use std::path::{Path, PathBuf};

use super::{Component, Evidence, Stack, Target, Version, listed};
use crate::evidence::binary::origin::Clang;

impl Evidence<'_> {
    /// Each stack that has the library `name`, with the file; the environment's own first.
    pub(super) fn providers(&self, name: &str) -> Vec<(&Stack, PathBuf)> {
        self.own_then_others().filter_map(|stack| Some((stack, self.library_in(stack, name)?))).collect()
    }

    /// The stacks that have a compiler and the bitcode for `processor`.
    pub(super) fn builders(&self, processor: &str) -> Vec<&Stack> {
        let can_build = |stack: &&Stack| {
            [Component::Clang, Component::HipHeaders].iter().all(|needed| stack.place(*needed).is_some())
                && self.machine.buildable_targets(stack).iter().any(|target| target.as_str() == processor)
        };
        self.machine.installed().iter().filter(can_build).collect()
    }

    /// True for a stack with no bitcode at all, which has a finding of its own.
    pub(super) fn can_build(&self, target: &Target) -> bool {
        let own = self.stack.and_then(|stack| stack.place(Component::Bitcode));
        own.is_none_or(|own| self.has_bitcode(&own.dir, target))
    }

    pub(super) fn has_bitcode(&self, folder: &Path, target: &Target) -> bool {
        let stem = bitcode_for(target);
        let names = [format!("{stem}.bc"), format!("{stem}.amdgcn.bc"), format!("{}.bc", stem.replace('-', "_"))];
        target.is_spirv() || names.iter().any(|name| self.machine.exists(&folder.join(name)))
    }
}

pub fn bitcode_for(target: &Target) -> String {
    format!("oclc_isa_version_{}", target.processor().trim_start_matches("gfx"))
}

/// `ROCm 6.2.4 in /opt/rocm-6.2.4`.
pub fn title(stack: &Stack) -> String {
    format!("ROCm {} in {}", stack.id, stack.root.display())
}

pub fn titles<'s>(stacks: impl IntoIterator<Item = &'s Stack>) -> String {
    listed(stacks.into_iter().map(title))
}

/// The installed stacks that have this compiler, the shell's first.
pub fn stacks_with<'e>(evidence: &'e Evidence, clang: &Clang) -> Vec<&'e Stack> {
    let has_it = |stack: &&Stack| match &clang.rocm {
        Some(release) => minor_of(release) == minor_of(&stack.version),
        None => evidence.machine.clang_major(stack) == Some(clang.major),
    };
    let mut stacks = Vec::from_iter(evidence.own_then_others().filter(has_it));
    stacks.sort_by_key(|stack| clang.rocm.as_ref().is_some_and(|release| *release != stack.version));
    stacks
}

pub fn minor_of(version: &Version) -> &[u32] {
    let numbers = version.numbers();
    &numbers[..numbers.len().min(2)]
}

/// `it is in ROCm 6.2.4 (/opt/rocm-6.2.4/lib/x)`, for the first few.
pub fn whereabouts(files: &[(&Stack, PathBuf)]) -> String {
    let places = few(files.iter().map(|(stack, file)| format!("ROCm {} ({})", stack.id, file.display())));
    if files.is_empty() { "no installed stack has it".to_owned() } else { format!("it is in {places}") }
}

/// As `listed`, for items as long as paths.
pub fn few(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items = Vec::from_iter(items.into_iter().map(|item| item.to_string()));
    if items.len() > 3 {
        let rest = items.split_off(2);
        items.push(format!("{} more", rest.len()));
    }
    listed(items)
}
