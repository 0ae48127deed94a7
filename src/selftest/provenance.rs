//! Whether the files that were used are the stack's own.
//!
//! HIP, HSA, comgr, the bitcode, clang and its tools must be, and so must any other library that the stack has.
//! The rest may come from the system, but not from another stack.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::build::{Inputs, Role};
use super::setup::Setup;
use crate::checks::home::{Home, Standing, is_of_another_stack, is_own_part};
use crate::checks::{Finding, Rule, past_rpath};
use crate::evidence::Evidence;
use crate::evidence::binary::loader::{Library, Resolution};
use crate::evidence::toolchain::scripts::Scripts;
use crate::stack::SYSTEM;

const SEARCH_PATHS: [&str; 4] = ["LD_LIBRARY_PATH", "COMPILER_PATH", "PATH", "LIBRARY_PATH"];

pub struct Provenance<'a> {
    evidence: Evidence<'a>,
    setup: &'a Setup<'a>,
}

impl<'a> Provenance<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        Self { evidence: setup.evidence(), setup }
    }

    /// A wrapper that belongs to no stack, such as a site's or ccache's, is judged by what it runs.
    pub fn of_hipcc(&self, hipcc: &Path) -> Option<Finding> {
        let real = self.real(hipcc);
        let is_a_stacks =
            is_of_another_stack(&self.evidence, &real) || real.parent() == Some(&Path::new(SYSTEM).join("bin"));
        (is_a_stacks && !self.is_own(hipcc)).then(|| self.mixed("hipcc on PATH is", &real))
    }

    /// One finding for each tool, and for each other kind of file.
    pub fn of_inputs(&self, inputs: &Inputs) -> Vec<Finding> {
        let mut first_of_each = BTreeMap::new();
        let lies_in_stack = |path: &Path| self.setup.stack().contains(&self.real(path));
        // A stack may be made of links to a compiler elsewhere. One that holds its clang holds that clang's tools too.
        let holds_clang = inputs.0.iter().any(|(path, role)| *role == Role::Clang && lies_in_stack(path));
        for (path, role) in &inputs.0 {
            let real = self.real(path);
            let is_allowed = if *role == Role::ClangTool && holds_clang && !lies_in_stack(path) {
                false
            } else if role.must_be_the_stacks() {
                is_own_part(&self.evidence, &self.setup.dir.join(path))
            } else {
                !is_of_another_stack(&self.evidence, &real)
            };
            // A build that failed has also named what it could not find.
            if !is_allowed && real.exists() {
                first_of_each.entry((*role, role.describe(path))).or_insert(real);
            }
        }
        first_of_each.iter().map(|((_, what), real)| self.mixed(&format!("the build took {what} from"), real)).collect()
    }

    pub fn of_libraries<P: AsRef<Path>>(&self, libraries: impl IntoIterator<Item = P>) -> Vec<Finding> {
        libraries.into_iter().filter_map(|library| self.of_library(library.as_ref())).collect()
    }

    fn of_library(&self, library: &Path) -> Option<Finding> {
        let (library, home) = (self.setup.dir.join(library), Home::Installed(self.setup.stack()));
        let what = format!("{} is loaded from", library.file_name()?.display());
        (home.standing(&self.evidence, &library) != Standing::Fits).then(|| self.mixed(&what, &self.real(&library)))
    }

    pub fn of_process(&self, process: &Resolution) -> Vec<Finding> {
        let finding = |library: &Library| {
            let (path, source) = library.place()?;
            let mut finding = self.of_library(path)?;
            if let Some(fix) = past_rpath(library) {
                (finding.message, finding.fix) = (format!("{}, through {source}", finding.message), fix);
            }
            Some(finding)
        };
        process.libraries.iter().filter_map(finding).collect()
    }

    pub fn of_folder(&self, what: &str, folder: &Path) -> Option<Finding> {
        let real = self.real(folder);
        (!self.is_own(folder)).then(|| self.mixed(what, &real))
    }

    fn is_own(&self, path: &Path) -> bool {
        self.evidence.is_own(&self.setup.dir.join(path))
    }

    fn real(&self, path: &Path) -> PathBuf {
        let path = self.setup.dir.join(path);
        path.canonicalize().unwrap_or(path)
    }

    fn mixed(&self, what: &str, real: &Path) -> Finding {
        let id = &self.setup.stack().id;
        let message = format!("{what} {}, which is no part of ROCm {id}", real.display());
        if let Some((script, path)) = self.script_behind(real) {
            let message = format!("{message}; {} names {path}", script.display());
            return Finding::error(Rule::ForeignFile, message, "take that path out of the file, or restore the file");
        }
        let fix = match self.entry_behind(real) {
            Some((name, entry)) => format!("take {} off {name}", entry.display()),
            None if self.setup.selection.is_as_it_stands => format!("run  eval \"$(rocmenv activate {id})\""),
            None => format!(
                "if the stack's own is missing or is a link, install it again; else look for a flag, preload or run \
                 path that names this one, which `rocmenv show {id}` helps with"
            ),
        };
        Finding::error(Rule::ForeignFile, message, fix)
    }

    /// A file of the stack that names this one, or its folder.
    fn script_behind(&self, real: &Path) -> Option<(PathBuf, String)> {
        let leads_there = |word: &str| {
            let word = word.trim_start_matches("-I").trim_start_matches("-L");
            let named = self.real(Path::new(word));
            // Scripts name /usr/bin and /opt/rocm for reasons of their own.
            Path::new(word).components().count() > 3 && real.starts_with(&named) && !self.is_own(&named)
        };
        Scripts::of(self.setup.stack()).find(leads_there).map(|(file, word)| (file.clone(), word.clone()))
    }

    /// The variable, and its entry, through which a tool finds this file.
    fn entry_behind(&self, real: &Path) -> Option<(&'static str, &Path)> {
        if real.starts_with(SYSTEM) {
            return None;
        }
        let name = real.file_name()?;
        for variable in SEARCH_PATHS {
            let leads_there = |entry: &&Path| !self.is_own(entry) && self.real(&entry.join(name)) == real;
            if let Some(entry) = self.setup.env.paths(variable).find(leads_there) {
                return Some((variable, entry));
            }
        }
        None
    }
}
