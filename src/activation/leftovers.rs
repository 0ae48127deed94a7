//! What in a shell belongs to a stack other than the one being activated.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::catalogue::{self, Content};
use super::plan::{Action, PathList, Plan, Step};
use super::{current, generated};
use crate::base::env::{Env, join};
use crate::base::text::listed;
use crate::base::{files, flags};
use crate::discover::{self, Inventory, Owners};
use crate::settings::Settings;
use crate::stack::Stack;
use crate::stack::version::Version;

/// How the names of the programs in ROCm's own `bin` start.
const ROCM_PROGRAMS: [&str; 16] = [
    ".", "amd", "aomp", "clang", "clinfo", "flang", "hip", "hsa", "ld.lld", "lld", "migraphx", "miopen", "offload-",
    "rdc", "roc", "rvs",
];

pub struct Leftovers<'a> {
    pub owners: Owners<'a>,
    pub inventory: &'a Inventory,
    pub stack: &'a Stack,
    /// The shell was set up for a stack that is gone, or for the host's and is now inside an image.
    pub are_from_elsewhere: bool,
    env: &'a Env,
    support_dir: Option<&'a Path>,
}

impl<'a> Leftovers<'a> {
    /// `env` holds no activation.
    pub fn new(inventory: &'a Inventory, stack: &'a Stack, env: &'a Env, settings: &'a Settings) -> Self {
        let root = env.path("ROCM_PATH").filter(|root| root.is_absolute() && *root != stack.root);
        Self {
            owners: Owners::new(inventory, Some(stack), env),
            are_from_elsewhere: root.is_some_and(|root| current::is_in_image(env) || is_missing(root)),
            support_dir: settings.support_dir.as_deref(),
            inventory,
            stack,
            env,
        }
    }

    /// `entry` is from a search path or a flag.
    pub fn include(&self, entry: &Path) -> bool {
        self.other_root(entry).is_some() || generated::is_ours(entry, self.support_dir) || self.is_stale(entry)
    }

    /// The prefix of the other stack that `entry` lies in. A missing `rocm-6.2` is a removed stack only where stacks
    /// are kept: anywhere else it may be a folder that the user's build has yet to make.
    pub fn other_root(&self, entry: &Path) -> Option<PathBuf> {
        self.owners.other_root(entry).filter(|root| {
            let usual = ["/opt", "/opt/rocm"].map(Path::new).into_iter();
            let mut places = usual.chain(self.inventory.searched.iter().map(PathBuf::as_path));
            discover::named_roots(self.env).any(|named| named == root)
                || places.any(|place| root == place || root.parent() == Some(place))
                || !is_missing(root)
        })
    }

    /// Adds the steps that only this shell needs.
    pub fn add_to(&self, plan: &mut Plan) {
        if self.are_from_elsewhere {
            self.drop_descriptions(plan);
        } else if self.env.get("ROCM_VERSION").is_some()
            && self.env.path("ROCM_PATH").is_some_and(|it| self.include(it))
        {
            let action = Action::Set(self.stack.version.to_string().into());
            let name = "ROCM_VERSION".to_owned().try_into().expect("it is a name");
            plan.steps.entry(name).or_insert(Step { action, reason: "it described another stack".into() });
        }
        // The loader splits this list at spaces too.
        let preloaded = self.env.get("LD_PRELOAD");
        let (words, step) = (flags::words(preloaded), plan.steps.get_mut("LD_PRELOAD"));
        if let Some(step) = step.filter(|step| words.len() > 1 && !step.action.writes()) {
            let all = Vec::from_iter(words.iter().flat_map(std::env::split_paths));
            let kept = Vec::from_iter(all.iter().filter(|library| !self.include(library)));
            step.action = match preloaded {
                _ if kept.is_empty() => Action::Unset,
                Some(unchanged) if kept.len() == all.len() => Action::Set(unchanged.into()),
                _ => Action::Set(join(&kept, " ")),
            };
        }
    }

    /// One line for each other stack whose folders have left the search paths and took other software with them.
    pub fn lost_software(&self, after: &Env) -> Vec<String> {
        let mut removed: BTreeMap<PathBuf, BTreeSet<&Path>> = BTreeMap::new();
        for list in catalogue::VARIABLES.iter().filter(|entry| matches!(entry.content, Content::Paths { .. })) {
            let kept = BTreeSet::from_iter(after.paths(list.name));
            for entry in self.env.paths(list.name).filter(|entry| !kept.contains(entry)) {
                self.other_root(entry).map(|root| removed.entry(root).or_default().insert(entry));
            }
        }
        let line = |(root, entries): (PathBuf, BTreeSet<&Path>)| {
            let on_path = entries.iter().filter(|entry| entry.ends_with("bin")).map(|entry| entry.to_path_buf());
            let folders = BTreeSet::from_iter(on_path.chain([root.join("bin")]));
            let programs = BTreeSet::from_iter(folders.iter().flat_map(|folder| self.other_programs(folder)));
            let (entries, root) = (listed(entries.iter().map(|entry| entry.display())), root.display());
            (!programs.is_empty())
                .then(|| format!("took out {entries}: {root} holds another ROCm, and also {}", listed(&programs)))
        };
        removed.into_iter().filter_map(line).collect()
    }

    /// Those in `folder` that are not ROCm's or LLVM's, and that the new stack does not have either.
    fn other_programs(&self, folder: &Path) -> Vec<String> {
        let mut names = Vec::from_iter(files::names(folder).iter().map(|name| name.display().to_string()));
        let is_llvm = names.iter().any(|name| name == "llvm-ar");
        let is_rocms = |name: &String| ROCM_PROGRAMS.iter().any(|start| name.to_lowercase().starts_with(start));
        let is_replaced =
            |name: &String| self.stack.layout.is_dedicated() && self.stack.root.join("bin").join(name).exists();
        names.retain(|name| !is_llvm && !is_rocms(name) && !is_replaced(name));
        names
    }

    /// On the stack's own machine they are replaced instead, as Cray's wrappers cannot do without them.
    fn drop_descriptions(&self, plan: &mut Plan) {
        for name in self.env.iter().filter_map(|(name, _)| name.to_str()) {
            let action = if catalogue::DESCRIPTIONS.iter().any(|start| name.starts_with(start)) {
                Action::Unset
            } else if catalogue::CRAY_PRODUCT_LISTS.contains(&name) {
                Action::Paths(PathList::default())
            } else {
                continue;
            };
            if let Ok(name) = name.to_owned().try_into() {
                plan.steps
                    .entry(name)
                    .or_insert(Step { action, reason: "it describes a stack that is not here".into() });
            }
        }
    }

    /// Another stack's name in Cray's lists, or what the host's activation added and leads nowhere here.
    fn is_stale(&self, entry: &Path) -> bool {
        if !self.are_from_elsewhere && self.env.get("CRAY_ROCM_DIR").is_none() {
            return false;
        }
        let is_cray_product = entry.to_str().is_some_and(|word| {
            word == "CRAY_ROCM" || word.strip_prefix("rocm-").is_some_and(|rest| rest.parse::<Version>().is_ok())
        });
        let is_gcc = entry.ancestors().nth(2).is_some_and(|folder| folder.ends_with("gcc"));
        is_cray_product || (self.are_from_elsewhere && (is_gcc || generated::contains(entry)) && is_missing(entry))
    }
}

fn is_missing(path: &Path) -> bool {
    path.metadata().is_err_and(|error| files::is_absent(&error))
}
