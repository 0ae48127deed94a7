//! What a stack's own files hold.

pub mod damage;
pub mod libraries;
pub mod versions;

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::Evidence;
use super::gpu::tables::{LibraryLayout, Tables};
use crate::base::env::Env;
use damage::Damage;
use libraries::Library;

#[derive(Clone, Debug, Default)]
pub struct StackEvidence {
    pub damage: Vec<Damage>,
    /// Whether this user may change the damaged files.
    pub may_repair: bool,
    pub libraries: Vec<Library>,
    /// Those that the examined programs load, from whichever stack.
    pub loaded: Vec<Loaded>,
    /// The libraries of the other stacks, by id. They are read only when one here lacks a GPU in question.
    pub elsewhere: BTreeMap<String, Vec<Library>>,
}

#[derive(Clone, Debug)]
pub struct Loaded {
    pub library: Library,
    /// The program itself asks for it, and not only one of its other libraries.
    pub is_linked: bool,
}

impl StackEvidence {
    /// The programs, the log and the node are in `evidence` already.
    pub fn gather(evidence: &Evidence) -> Self {
        // A site's table that cannot be read is reported with the node.
        let layouts = Tables::load(evidence.settings).unwrap_or_else(|_| Tables::built_in()).libraries;
        let mut found = Self { loaded: loaded(evidence, &layouts), ..Self::default() };
        if let Some(stack) = evidence.stack {
            found.damage = damage::find(stack);
            found.may_repair = found.damage.iter().all(|damage| is_ours(&damage.path));
            found.libraries = libraries::of_stack(stack, &layouts, evidence.env);
        }
        if found.lacks_some_gpu(evidence) {
            for stack in evidence.others() {
                found.elsewhere.insert(stack.id.clone(), libraries::of_stack(stack, &layouts, &Env::default()));
            }
        }
        found
    }

    fn lacks_some_gpu(&self, evidence: &Evidence) -> bool {
        let on_node = evidence.node.iter().flat_map(|node| &node.hardware.gpus).filter_map(|gpu| gpu.target.as_ref());
        let activated = evidence.options().arch;
        let gpus = Vec::from_iter(on_node.chain(evidence.site_targets()).chain(&activated));
        let mut libraries = self.libraries.iter().chain(self.loaded.iter().map(|loaded| &loaded.library));
        libraries.any(|library| gpus.iter().any(|gpu| library.lacks(gpu)))
    }
}

fn loaded(evidence: &Evidence, layouts: &[LibraryLayout]) -> Vec<Loaded> {
    let mut all: Vec<Loaded> = Vec::new();
    for program in &evidence.programs {
        let real = program.file.canonicalize().ok();
        for needed in &program.loads.libraries {
            let Some(path) = needed.path().filter(|path| all.iter().all(|seen| seen.library.path != *path)) else {
                continue;
            };
            if let Some(library) =
                Library::at(path, layouts, evidence.env).or_else(|| Library::unlisted(path, evidence.env))
            {
                let is_linked = needed.needed_by.iter().any(|file| file.canonicalize().ok() == real);
                all.push(Loaded { library, is_linked });
            }
        }
    }
    all
}

/// A file that is missing has to be made in its folder.
fn is_ours(path: &Path) -> bool {
    let user = rustix::process::geteuid();
    let nearest = path.ancestors().find_map(|path| path.metadata().ok());
    user.is_root() || nearest.is_some_and(|file| file.uid() == user.as_raw())
}
