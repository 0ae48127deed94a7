//! One module, in no language yet, with only values that every module system and shell can carry.

use std::ffi::{OsStr, OsString};

use super::Language;
use crate::base::error::{Error, Result};
use crate::discover::{ROOT_VARIABLES, SHARED_IN_HOME, SHARED_PREFIXES, SIGNS_OF_SHARING};

/// What some module system, in some shell, changes or runs. One file serves them all.
const UNSAFE_CHARACTERS: &str = "\"\\!*?[]{}";

/// What loading over an activation says.
const OVER_ACTIVATION: &str =
    "warning: rocmenv has a stack active in this shell; deactivate it before loading a ROCm module";

#[derive(Default)]
pub struct Module {
    pub name: String,
    pub family: Option<String>,
    pub whatis: Vec<String>,
    pub help: Vec<String>,
    /// Shown on loading.
    pub notice: Option<String>,
    pub prerequisites: Vec<String>,
    pub conflicts: Vec<String>,
    /// A plain module and a companion have none.
    pub cleaning: Option<Cleaning>,
    pub statements: Vec<Statement>,
    pub hierarchy: Hierarchy,
    pub site_lines: Vec<String>,
    /// Only a module in a tree has one.
    pub edition: Option<Edition>,
}

/// What a module puts on MODULEPATH. Lmod refuses a saved collection once that changes. It finds out by evaluating the
/// loaded module again, and the module then gives the answer that it always gave.
#[derive(Default)]
pub struct Hierarchy {
    pub folders: Vec<String>,
    pub for_collections: Vec<String>,
    /// Patterns that match `folders`, and their like under any other stack.
    pub of_any_stack: Vec<String>,
}

/// Which text of a module this is, so that a later text can leave the unloading to it.
pub struct Edition {
    pub digest: String,
    /// Holds the digest while the module is loaded.
    pub variable: String,
    /// Of the texts that were replaced, ending in a slash.
    pub folder: String,
    /// The name there of one that had no edition.
    pub unmarked: String,
}

/// How a module takes other stacks out of the shell.
#[derive(Default)]
pub struct Cleaning {
    /// The prefixes that are not another stack's.
    pub own: Vec<String>,
    /// These lose what points into another stack.
    pub search_paths: Vec<String>,
    /// These are only named if they do, since a module could not put them back.
    pub flags_and_compilers: Vec<String>,
}

pub struct Statement {
    pub variable: String,
    pub reason: String,
    pub edit: Edit,
}

#[derive(PartialEq, Eq)]
pub enum Edit {
    Set(String),
    Unset,
    Paths { front: Vec<String>, back: Vec<String>, keeps_defaults: bool },
    Flags { front: String, back: String },
}

impl Module {
    pub fn push(&mut self, variable: &str, edit: Edit, reason: &str) {
        // In Tcl, a backslash would carry a comment on to the next line.
        let reason = prose(reason).replace('\\', "/");
        self.statements.push(Statement { variable: variable.to_owned(), reason, edit });
    }

    /// The value that it gives a variable.
    pub fn value_of(&self, variable: &str) -> Option<&str> {
        self.statements.iter().find_map(|statement| match &statement.edit {
            Edit::Set(value) if statement.variable == variable => Some(value.as_str()),
            _ => None,
        })
    }

    /// Whether it sets a variable to `value`, or puts that entry into it.
    pub fn gives(&self, variable: &str, value: &String) -> bool {
        self.statements.iter().filter(|statement| statement.variable == variable).any(|own| match &own.edit {
            Edit::Set(own) => own == value,
            Edit::Paths { front, back, .. } => front.contains(value) || back.contains(value),
            Edit::Unset | Edit::Flags { .. } => false,
        })
    }

    pub fn has_flags(&self) -> bool {
        self.statements.iter().any(|statement| matches!(statement.edit, Edit::Flags { .. }))
    }

    /// A text of `code/` with each `@name@` replaced by its value. It may have no other `@`.
    pub fn fill(&self, code: &str, quoted: fn(&str) -> String) -> String {
        let mut values = vec![("root", self.value_of("ROCM_PATH").unwrap_or_default().to_owned())];
        if let Some(cleaning) = &self.cleaning {
            let in_home = SHARED_IN_HOME.map(|folder| format!("~/{folder}").trim_end_matches('/').to_owned());
            values.extend([
                ("own_prefixes", cleaning.own.join(":")),
                ("root_variables", ROOT_VARIABLES.join(":")),
                ("shared_prefixes", format!("{}:{}", SHARED_PREFIXES.join(":"), in_home.join(":"))),
                ("signs_of_sharing", SIGNS_OF_SHARING.join(":")),
                ("search_paths", cleaning.search_paths.join(":")),
                ("flags_and_compilers", cleaning.flags_and_compilers.join(":")),
                ("over_activation", OVER_ACTIVATION.to_owned()),
            ]);
        }
        let value = |piece: &str| values.iter().find(|(name, _)| *name == piece).map(|(_, value)| quoted(value));
        code.split('@').map(|piece| value(piece).unwrap_or_else(|| piece.to_owned())).collect()
    }

    /// The variable in which Lmod names the loaded module of its family.
    pub fn family_variable(&self) -> Option<String> {
        self.family.as_ref().map(|family| format!("LMOD_FAMILY_{}", family.to_ascii_uppercase()))
    }

    /// A line for each reason. `code` gives the commands of the statements that share it.
    pub fn body(&self, language: Language, code: impl Fn(&[Statement]) -> Vec<String>) -> String {
        let mut text = "\n".to_owned();
        for group in self.statements.chunk_by(|a, b| a.reason == b.reason) {
            let commands = code(group);
            text += &match (&self.cleaning, language) {
                (None, _) => commands.join("\n"),
                (Some(_), Language::Lua) => format!("{} -- {}", commands.join("; "), group[0].reason),
                (Some(_), Language::Tcl) => format!("{} ;# {}", commands.join("; "), group[0].reason),
            };
            text += "\n";
        }
        text
    }
}

impl Edit {
    pub fn prepend(front: Vec<String>) -> Self {
        Self::Paths { front, back: Vec::new(), keeps_defaults: false }
    }
}

/// `value` as text, unless some module system would change it.
pub fn carried(what: &str, value: &OsStr) -> Result<String> {
    let refuse = |cause: &str| {
        Error::new(format!("a modulefile cannot hold {what}, `{}`: {cause}", value.to_string_lossy().escape_debug()))
            .hint("module systems would change it on the way to some shell; use a plainer path or value")
    };
    let text = value.to_str().ok_or_else(|| refuse("it is not UTF-8"))?;
    if let Some(c) = text.chars().find(|&c| c.is_control() || UNSAFE_CHARACTERS.contains(c)) {
        return Err(refuse(&format!("it has {c:?} in it")));
    }
    let would_expand = text.starts_with(['~', '%']) || text.contains(":~");
    let has_spare_spaces = text.starts_with(' ') || text.ends_with(' ') || text.contains("  ");
    if would_expand || has_spare_spaces {
        return Err(refuse("a leading `~` or `%` would be expanded, and spare spaces lost"));
    }
    Ok(text.to_owned())
}

pub fn all_carried(what: &str, values: &[OsString]) -> Result<Vec<String>> {
    values.iter().map(|value| carried(what, value)).collect()
}

/// Text for people, as one line. Lmod puts a Tcl file's messages between `[===[` and `]===]`.
pub fn prose(text: &str) -> String {
    text.replace(char::is_control, " ").replace("]=", "] =")
}
