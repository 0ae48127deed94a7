//! What a site says about its modulefiles: the `[modules]` table, and a profile's `[[module]]` tables.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::rule::{Condition, Variable};
use crate::stack::Template;

const DEFAULT_NAME: &str = "rocm";

/// Longer than jobs wait in a queue and then run, at most sites.
const DEFAULT_KEEP_DAYS: u32 = 30;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Modules {
    name: Option<Word>,
    family: Option<Family>,
    keep_days: Option<u32>,
    verify: Option<bool>,
    plain: Option<bool>,
    profiles: Option<Vec<String>>,
    prerequisites: Vec<String>,
    conflicts: Vec<String>,
    module_paths: Vec<Template>,
    companions: Vec<String>,
    companion: BTreeMap<Word, Companion>,
    lua: Vec<String>,
    tcl: Vec<String>,
}

/// What a module holds besides variables.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Additions {
    pub when: Condition,
    /// Names of modules, in which `{version}` stands for ROCm's.
    pub prerequisites: Vec<String>,
    pub conflicts: Vec<String>,
    /// Folders of modules that were built on the stack, for MODULEPATH.
    pub module_paths: Vec<Template>,
    /// The built-in companions to publish, and the site's own.
    pub companions: Vec<String>,
    pub companion: BTreeMap<Word, Companion>,
    /// Lines that go into the file as they are.
    pub lua: Vec<String>,
    pub tcl: Vec<String>,
}

/// A small module that depends on a stack's module. A path that does not exist counts as no value.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Companion {
    pub description: Option<String>,
    family: Option<Family>,
    /// A stack has this companion if it has one of these.
    pub needs: Vec<Template>,
    /// Each variable takes the first of its values.
    pub set: BTreeMap<Variable, Vec<Template>>,
    pub prepend: BTreeMap<Variable, Vec<Template>>,
}

/// One part of a module's name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Word(String);

/// It becomes part of a variable's name.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct Family(String);

impl Modules {
    pub fn name(&self) -> &str {
        self.name.as_ref().map_or(DEFAULT_NAME, |name| &name.0)
    }

    pub fn family(&self) -> &str {
        self.family.as_ref().map_or(DEFAULT_NAME, |family| &family.0)
    }

    /// How long `--prune` keeps generated files that no module uses any more.
    pub fn keep_days(&self) -> u32 {
        self.keep_days.unwrap_or(DEFAULT_KEEP_DAYS)
    }

    pub fn verifies(&self) -> bool {
        self.verify.unwrap_or_default()
    }

    pub fn is_plain(&self) -> bool {
        self.plain.unwrap_or_default()
    }

    /// Those for modules alone.
    pub fn profiles(&self) -> &[String] {
        self.profiles.as_deref().unwrap_or_default()
    }

    pub fn additions(&self) -> Additions {
        let Self { prerequisites, conflicts, module_paths, companions, companion, lua, tcl, .. } = self.clone();
        Additions {
            when: Condition::default(),
            prerequisites,
            conflicts,
            module_paths,
            companions,
            companion,
            lua,
            tcl,
        }
    }

    /// Whether a loaded module such as `rocm/6.2.4` is a ROCm one, whoever wrote it.
    pub fn is_rocm(&self, module: &str) -> bool {
        module.split('/').next().is_some_and(|name| name == DEFAULT_NAME || name == self.name())
    }

    pub(super) fn absorb(&mut self, later: Self) {
        self.name = later.name.or(self.name.take());
        self.family = later.family.or(self.family.take());
        self.keep_days = later.keep_days.or(self.keep_days);
        self.verify = later.verify.or(self.verify);
        self.plain = later.plain.or(self.plain);
        self.profiles = later.profiles.or(self.profiles.take());
        self.module_paths.extend(later.module_paths);
        self.companions.extend(later.companions);
        self.companion.extend(later.companion);
        self.prerequisites.extend(later.prerequisites);
        self.conflicts.extend(later.conflicts);
        self.lua.extend(later.lua);
        self.tcl.extend(later.tcl);
    }
}

impl Companion {
    pub fn family(&self) -> Option<&str> {
        self.family.as_ref().map(|family| family.0.as_str())
    }
}

impl Word {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Whether it can be a file's name, a module's name or version, and a word of any shell.
pub fn is_plain_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b))
}

impl TryFrom<String> for Word {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if is_plain_word(&name) {
            return Ok(Self(name));
        }
        Err(format!("`{name}` cannot name a module: use letters, digits and `._-`"))
    }
}

impl TryFrom<String> for Family {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if name.starts_with(|c: char| c.is_ascii_alphabetic()) && is_plain_word(&name) && !name.contains(['.', '-']) {
            return Ok(Self(name));
        }
        Err(format!("`{name}` cannot name a family: use a letter, then letters, digits and `_`"))
    }
}
