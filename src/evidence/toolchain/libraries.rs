//! What the loader would make of the stack's own programs and libraries.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::PLAIN_PROGRAM;
use crate::base::files;
use crate::evidence::binary::loader::{Library, Loader, Resolution};
use crate::evidence::binary::symbols;
use crate::stack::{Component, Contents, HSA_SONAME, Stack, is_optional_program};

const RUNTIMES: [Component; 3] = [Component::HipRuntime, Component::Hsa, Component::Comgr];
/// clang starts these in every HIP build.
const HELPERS: [&str; 2] = ["lld", "clang-offload-bundler"];

#[derive(Default)]
pub struct Libraries {
    /// Those that every build or program needs.
    pub core: Vec<Resolution>,
    /// The other programs of the prefixes that hold nothing but ROCm.
    pub tools: Vec<Resolution>,
    /// What a program gets when it asks for each of the stack's runtimes by its soname.
    pub runtimes: BTreeMap<Component, Library>,
}

impl Libraries {
    pub fn gather(stack: &Stack, loader: &mut Loader) -> Self {
        let core = RUNTIMES.into_iter().chain([Component::Clang, Component::Hipcc]);
        let core = core.filter_map(|component| Some(stack.place(component)?.path.clone()));
        let helpers =
            stack.place(Component::Clang).into_iter().flat_map(|clang| HELPERS.map(|name| clang.dir.join(name)));
        let resolve = |file: PathBuf| {
            let mut loads = loader.resolve(&file).ok()?;
            symbols::add_missing(&file, &mut loads);
            Some(loads)
        };
        Self {
            core: core.chain(helpers).filter_map(resolve).collect(),
            tools: tools(stack).iter().filter_map(|file| loader.resolve(file).ok()).collect(),
            runtimes: RUNTIMES.into_iter().filter_map(|part| Some((part, runtime(stack, part, loader)?))).collect(),
        }
    }
}

fn tools(stack: &Stack) -> Vec<PathBuf> {
    let prefixes = stack.prefixes.iter().filter(|prefix| prefix.contents == Contents::Rocm);
    prefixes
        .flat_map(|prefix| files::children(&prefix.path.join("bin")))
        .filter(|tool| !is_optional_program(tool))
        .collect()
}

/// A program asks for HIP, and HIP asks for the others.
fn runtime(stack: &Stack, component: Component, loader: &mut Loader) -> Option<Library> {
    let soname = loader.elf(&stack.place(component)?.path).ok().and_then(|elf| elf.soname.clone());
    let soname = soname.or_else(|| (component == Component::Hsa).then(|| HSA_SONAME.to_owned()))?;
    let caller = match stack.place(Component::HipRuntime) {
        Some(hip) if component != Component::HipRuntime && loader.elf(&hip.path).is_ok() => &hip.path,
        _ => Path::new(PLAIN_PROGRAM),
    };
    let library = loader.dlopen(caller, caller, &soname).ok()?.library;
    Some(Library { name: if library.preloaded { library.name } else { soname }, ..library })
}
