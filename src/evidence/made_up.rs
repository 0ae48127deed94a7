//! A machine in memory, on which the checks are tested.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::binary::loader::Resolution;
use super::{Evidence, Machine};
use crate::activation::Options;
use crate::activation::plan::{Inputs, Plan};
use crate::activation::undo::transition::Transition;
use crate::base::env::Env;
use crate::settings::{Settings, profile};
use crate::stack::target::Target;
use crate::stack::version::Version;
use crate::stack::{Component, Contents, Layout, Origin, Place, Prefix, SitePolicy, Stack};

const BUILDABLE: [&str; 2] = ["gfx906", "gfx90a"];

#[derive(Default)]
pub struct MadeUp {
    pub env: Env,
    pub settings: Settings,
    pub stacks: Vec<Stack>,
    /// The position in `stacks` of the one in use.
    in_use: Option<usize>,
    files: BTreeSet<PathBuf>,
}

impl MadeUp {
    /// With a complete stack in `/opt/rocm-VERSION` for each version, and none of them in use.
    pub fn with(versions: &[&str]) -> Self {
        let mut machine = Self::default().set("PATH", "/usr/bin").file("/usr/bin/sh");
        machine.stacks = versions.iter().map(|version| stack(version)).collect();
        for stack in &machine.stacks {
            machine.files.extend(stack.components.values().map(|place| place.path.clone()));
            let bitcode = &stack.components[&Component::Bitcode].dir;
            machine.files.extend(BUILDABLE.map(|gpu| bitcode.join(format!("oclc_isa_version_{}.bc", &gpu[3..]))));
        }
        machine
    }

    /// As after `rocmenv activate VERSION`.
    pub fn activated(mut self, version: &str) -> Self {
        let position = self.stacks.iter().position(|stack| stack.id == version).unwrap();
        self.env = Machine::activated(&&self, &self.env, &self.stacks[position], &Options::default()).unwrap();
        self.in_use = Some(position);
        self
    }

    pub fn set(mut self, name: &str, value: &str) -> Self {
        self.env.put(name, Some(value.into()));
        self
    }

    pub fn file(mut self, path: &str) -> Self {
        self.files.insert(path.into());
        self
    }

    /// Takes a component out of every stack.
    pub fn without(mut self, component: Component) -> Self {
        for place in self.stacks.iter_mut().filter_map(|stack| stack.components.remove(&component)) {
            self.files.remove(&place.path);
        }
        self
    }

    /// With no part gathered: a test fills in the one that its check reads.
    pub fn evidence(&self) -> Evidence<'_> {
        Evidence::on(Box::new(self), &self.env, self.stack(), &self.settings)
    }

    fn stack(&self) -> Option<&Stack> {
        self.in_use.map(|position| &self.stacks[position])
    }
}

fn stack(version: &str) -> Stack {
    let root = PathBuf::from(format!("/opt/rocm-{version}"));
    let place = |dir: &str, file: &str| Place::new(&root, root.join(dir), file);
    let components = [
        (Component::HipHeaders, place("include", "hip/hip_runtime.h")),
        (Component::HipRuntime, place("lib", "libamdhip64.so")),
        (Component::Hipcc, place("bin", "hipcc")),
        (Component::Clang, Place::new(&root.join("llvm"), root.join("llvm/bin"), "clang++")),
        (Component::Bitcode, place("amdgcn/bitcode", "ocml.bc")),
        (Component::Hsa, place("lib", "libhsa-runtime64.so.1")),
        (Component::Comgr, place("lib", "libamd_comgr.so")),
    ];
    Stack {
        id: version.to_owned(),
        hash: version.replace('.', ""),
        version: version.parse().unwrap(),
        origin: Origin::Prefix,
        layout: Layout::Single,
        components: components.into(),
        prefixes: vec![Prefix { path: root.clone(), contents: Contents::Rocm, names: None }],
        root,
        policy: SitePolicy::default(),
        notes: Vec::new(),
    }
}

impl Machine for &MadeUp {
    fn installed(&self) -> &[Stack] {
        &self.stacks
    }

    fn release_at(&self, root: &Path) -> Option<&Version> {
        self.stacks.iter().find(|stack| stack.root == root).map(|stack| &stack.version)
    }

    fn buildable_targets(&self, _: &Stack) -> Vec<Target> {
        BUILDABLE.iter().map(|gpu| gpu.parse().unwrap()).collect()
    }

    fn clang_major(&self, stack: &Stack) -> Option<u32> {
        Some(stack.version.numbers()[0] + 12)
    }

    fn owner(&self, path: &Path) -> Option<&Stack> {
        self.stacks.iter().find(|stack| stack.contains(path))
    }

    fn is_own(&self, path: &Path) -> bool {
        self.stack().is_some_and(|stack| stack.contains(path))
    }

    fn lies_in(&self, stack: &Stack, path: &Path) -> bool {
        stack.contains(path)
    }

    fn other_release_behind(&self, _: &Path) -> Option<&Stack> {
        None
    }

    fn is_foreign(&self, path: &Path) -> bool {
        self.in_use.is_some() && self.owner(path).is_some() && !self.is_own(path)
    }

    fn exists(&self, path: &Path) -> bool {
        self.files.iter().any(|file| file.starts_with(path))
    }

    fn release_around(&self, _: &Path) -> Option<Version> {
        None
    }

    fn hides_names(&self, _: &Path) -> bool {
        false
    }

    fn is_gone(&self, path: &Path) -> bool {
        !self.exists(path)
    }

    fn names(&self, folder: &Path) -> Vec<OsString> {
        let names = self.files.iter().filter_map(|file| file.strip_prefix(folder).ok()?.iter().next());
        BTreeSet::from_iter(names.map(OsString::from)).into_iter().collect()
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.exists(path).then(|| path.to_owned())
    }

    fn behind(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    fn on_path(&self, program: &str) -> Option<PathBuf> {
        self.env.paths("PATH").map(|folder| folder.join(program)).find(|file| self.exists(file))
    }

    fn loads(&self, _: &Path) -> Resolution {
        Resolution::default()
    }

    fn defines(&self, _: &Path, _: &str) -> Option<bool> {
        None
    }

    fn plan(&self, stack: &Stack, options: &Options) -> Option<Plan> {
        let exists = |path: &Path| self.exists(path);
        let inputs =
            Inputs { arch: &options.arch, gcc: None, other_platforms: &[], support_dir: None, exists: &exists };
        Some(Plan::new(stack, &profile::load(&self.settings, &options.profiles).ok()?, &inputs))
    }

    fn activated(&self, env: &Env, stack: &Stack, options: &Options) -> Option<Env> {
        let is_foreign = |path: &Path| self.owner(path).is_some() && !stack.contains(path);
        let changes = Transition::new(env).ok()?.activate(&self.plan(stack, options)?, &is_foreign).ok()?;
        Some(env.with(&changes))
    }
}
