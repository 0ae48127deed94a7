//! AMD's `rocm` wheels in a Python environment. Their own commands unpack archives as a side
//! effect, so only the files are consulted.

use std::path::PathBuf;

use super::installer::{Installer, Leads};
use crate::discover::folder::Folder;
use crate::discover::parts::Parts;
use crate::discover::release;
use crate::stack::version::Version;
use crate::stack::{Origin, Stack};

const ANY_TREE: &str = "_rocm_sdk_";
const CORE: &str = "_rocm_sdk_core";
const LIBRARIES: &str = "_rocm_sdk_libraries";
const DEVEL: &str = "_rocm_sdk_devel";

pub struct Wheels;

impl Installer for Wheels {
    fn made(&self, folder: &Folder) -> bool {
        folder.path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(ANY_TREE))
    }

    fn parts(&self, root: &Folder) -> Parts {
        let mut parts = Parts::new(Origin::Wheel);
        let Some(site) = root.path.parent().and_then(|site| root.open(site)) else { return parts };
        if tree(&site, CORE).as_ref() == Some(&root.path) {
            parts.prefixes.extend(site.children_starting(LIBRARIES).map(|child| (child.path, &[][..])));
            if is_packed(&site) {
                parts.notes.push("its development files are still packed; `rocm-sdk init` unpacks them".to_owned());
            }
        } else {
            parts.linked = runtime_trees(&site);
        }
        parts
    }

    /// Which tree is the root depends on the trees beside it, so each only leads to the stack.
    fn release(&self, _folder: &Folder) -> Option<Version> {
        None
    }

    fn leads(&self, folder: &Folder) -> Option<Leads> {
        let mut leads = Leads::default();
        if self.made(folder) {
            add_stack(&folder.open(folder.path.parent()?)?, &mut leads);
        } else {
            add_stack(folder, &mut leads);
            // A stack's library folder is large, and holds no Python.
            let may_hold_python = !folder.has(".info") || folder.has("conda-meta");
            for site in if may_hold_python { site_packages(folder) } else { Vec::new() } {
                add_stack(&site, &mut leads);
            }
            leads.environment = Some(folder.path.clone());
        }
        let (_, root) = leads.stacks.first()?;
        leads.links.push((folder.path.clone(), root.clone()));
        Some(leads)
    }

    fn variables(&self) -> &'static [&'static str] {
        &["VIRTUAL_ENV"]
    }
}

/// Whether the stack is AMD's runtime wheels alone.
pub fn lacks_devel(stack: &Stack) -> bool {
    stack.root.file_name().is_some_and(|name| name.to_string_lossy().starts_with(CORE))
}

/// The folders of packages of each Python in a prefix. Debian's own Python calls them `dist-packages`.
pub fn site_packages(environment: &Folder) -> Vec<Folder> {
    let mut sites = Vec::new();
    let libs = environment.children_starting("lib");
    for lib in libs.filter(|child| child.name == "lib" || (child.name == "lib64" && !child.is_link)) {
        let Some(lib) = environment.open(&lib.path) else { continue };
        for python in lib.children_starting("python").filter(|child| !child.is_link) {
            sites
                .extend(["site-packages", "dist-packages"].iter().filter_map(|name| lib.open(&python.path.join(name))));
        }
    }
    sites
}

/// The devel tree links to everything, so once it is unpacked it is the root.
fn add_stack(site: &Folder, leads: &mut Leads) {
    let devel = if is_packed(site) { None } else { tree(site, DEVEL) };
    let Some(root) = devel.or_else(|| tree(site, CORE)) else { return };
    let version = recorded(site).or_else(|| release::from_info_file(&root, &site.reader));
    leads.links.extend(runtime_trees(site).into_iter().map(|tree| (tree, root.clone())));
    leads.stacks.push((version.unwrap_or(Version::UNKNOWN), root));
}

fn recorded(site: &Folder) -> Option<Version> {
    const RECORD: &str = "rocm_sdk_core-";
    let mut records = site.children_starting(RECORD);
    records.find_map(|record| Version::leading(record.name.strip_prefix(RECORD)?.strip_suffix(".dist-info")?))
}

fn runtime_trees(site: &Folder) -> Vec<PathBuf> {
    site.children_starting(CORE).chain(site.children_starting(LIBRARIES)).map(|child| child.path).collect()
}

fn tree(site: &Folder, start: &str) -> Option<PathBuf> {
    site.children_starting(start).next().map(|child| child.path)
}

/// The archive is removed last, so while it remains the devel tree is missing or incomplete.
fn is_packed(site: &Folder) -> bool {
    site.names_in("rocm_sdk_devel").iter().any(|name| name.starts_with("_devel.tar"))
}
