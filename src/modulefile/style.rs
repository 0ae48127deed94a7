//! The options that a module was published with. It records them in a comment, so that they need not be typed again:
//!
//! ```text
//! # rocmenv-options plain profile=cray arch=gfx90a gcc=12     only those that were given; values are percent-encoded
//! ```

use std::collections::HashMap;
use std::ffi::OsString;

use super::tree::Tree;
use super::{Language, stamp};
use crate::activation::Options;
use crate::base::error::{Error, Result};
use crate::settings::Settings;
use crate::stack::Stack;

const KEYWORD: &str = "rocmenv-options";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub is_plain: bool,
    pub options: Options,
}

/// The style of each stack's module in one run.
#[derive(Debug, Default)]
pub struct Styles {
    by_hash: HashMap<String, Style>,
    for_newcomers: Style,
}

impl Style {
    /// As on the command line.
    pub fn spelled(&self) -> String {
        let mut words = self.options.arguments();
        words.extend(self.is_plain.then(|| OsString::from("--plain")));
        shell_words::join(words.iter().map(|word| word.to_string_lossy()))
    }

    /// Each of `typed` replaces only itself.
    fn overlaid(mut self, typed: &Self) -> Self {
        let Options { profiles, arch, gcc } = typed.options.clone();
        self.is_plain |= typed.is_plain;
        if !profiles.is_empty() {
            self.options.profiles = profiles;
        }
        if !arch.is_empty() {
            self.options.arch = arch;
        }
        self.options.gcc = gcc.or(self.options.gcc);
        self
    }

    /// With the options in `[modules]`, which a module does not record.
    #[must_use]
    pub fn with_settings(&self, settings: &Settings) -> Self {
        let mut style = self.clone();
        style.is_plain |= settings.modules.is_plain();
        style.options.profiles.retain(|name| !settings.modules.profiles().contains(name));
        style.options.profiles.splice(..0, settings.modules.profiles().iter().cloned());
        style
    }

    /// No line at all for the usual style.
    pub(super) fn line(&self, language: Language) -> String {
        let options = self.options.anchored();
        let mut words = Vec::from_iter(self.is_plain.then(|| "plain".to_owned()));
        words.extend(options.profiles.iter().map(|name| format!("profile={}", stamp::encoded(name))));
        words.extend(options.arch.iter().map(|target| format!("arch={}", stamp::encoded(target.as_str()))));
        words.extend(options.gcc.iter().map(|gcc| format!("gcc={}", stamp::encoded(gcc))));
        if words.is_empty() { String::new() } else { format!("{} {KEYWORD} {}\n", language.comment(), words.join(" ")) }
    }

    pub(super) fn read(text: &str) -> Self {
        let mut style = Self::default();
        for word in stamp::words_of(text, KEYWORD).unwrap_or_default() {
            let (key, value) = word.split_once('=').unwrap_or((word, ""));
            let value = stamp::decoded(value);
            match key {
                "plain" => style.is_plain = true,
                "profile" => style.options.profiles.push(value.to_string_lossy().into_owned()),
                "arch" => style.options.arch.extend(value.to_string_lossy().parse()),
                "gcc" => style.options.gcc = Some(value.into()),
                _ => {}
            }
        }
        style
    }
}

impl Styles {
    pub fn all_alike(style: Style) -> Self {
        Self { for_newcomers: style, ..Self::default() }
    }

    /// Each module keeps its own, and a new one takes that of the module with the highest version. `typed` goes on top.
    pub fn remembered_by(tree: &Tree, language: Language, typed: &Style) -> Result<Self> {
        let mut modules = Vec::new();
        for (name, found) in tree.read()? {
            if Language::of_file(&name) == language
                && let Some(identity) = found.identity()
            {
                modules.push((identity, Style::read(&found.text).overlaid(typed)));
            }
        }
        modules.sort_by(|(a, _), (b, _)| a.version.cmp(&b.version));
        let for_newcomers = modules.last().map_or(typed, |(_, style)| style).clone();
        let by_hash = modules.into_iter().map(|(identity, style)| (identity.hash, style)).collect();
        Ok(Self { by_hash, for_newcomers })
    }

    pub fn of(&self, stack: &Stack) -> &Style {
        self.by_hash.get(&stack.hash).unwrap_or(&self.for_newcomers)
    }
}

impl Language {
    /// The one language of rocmenv's modules in the tree.
    pub fn remembered_by(tree: &Tree) -> Result<Self> {
        let mut languages = Vec::new();
        for (name, found) in tree.read()? {
            if found.identity().is_some() && !languages.contains(&Self::of_file(&name)) {
                languages.push(Self::of_file(&name));
            }
        }
        let holds = match languages[..] {
            [language] => return Ok(language),
            [] => "no module of rocmenv's yet",
            _ => "modules in both languages",
        };
        Err(Error::usage(format!("--format is needed, since {} holds {holds}", tree.root.display()))
            .hint("give --format lua for Lmod, or --format tcl for Environment Modules"))
    }
}
