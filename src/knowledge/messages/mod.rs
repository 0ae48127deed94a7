//! The known messages of other tools. Each only says where to look. `docs/contributing/doctor.md` has the keys.

use std::rc::Rc;

use aho_corasick::AhoCorasick;
use serde::Deserialize;

use super::{Kind, Rule, Severity};
use crate::base::error::{Error, Result};
use crate::settings::{Settings, document};
use crate::stack::Component;
use crate::stack::target::Target;

/// The first entry that fits a line wins.
const BUILT_IN: [&str; 6] = [
    include_str!("gpus.toml"),
    include_str!("python.toml"),
    include_str!("compiling.toml"),
    include_str!("cmake.toml"),
    include_str!("loading.toml"),
    include_str!("running.toml"),
];
/// Beside each settings file.
const SITE_FILE: &str = "messages.toml";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Message {
    text: Vec<String>,
    #[serde(default)]
    with: Vec<String>,
    #[serde(default)]
    without: Vec<String>,
    pub kind: Kind,
    pub severity: Option<Severity>,
    pub cause: String,
    pub fix: String,
    pub about: Option<About>,
    /// The subject, where the line does not name it.
    name: Option<String>,
    /// It counts only for a library that a stack has, or that a Python package for ROCm needs.
    #[serde(default)]
    pub if_rocms: bool,
    /// A stack without this component gives the message.
    pub needs: Option<Component>,
    #[serde(default)]
    pub shell: Vec<Kind>,
    #[serde(default, alias = "narrow")]
    pub rules: Vec<Rule>,
    #[serde(default)]
    pub hides: Vec<Kind>,
    /// Activation cures it, so `fix` is for a shell that is activated already.
    #[serde(default)]
    pub activate: bool,
    /// It is what a program says on a node with no GPU.
    #[serde(default)]
    pub no_gpu: bool,
    /// It comes of the process's account, devices or limits, which need not be this shell's.
    #[serde(default)]
    pub elsewhere: bool,
    #[serde(default)]
    #[cfg_attr(not(test), expect(dead_code, reason = "a test proves each entry by its examples"))]
    examples: Vec<String>,
}

/// What a message names, and can be looked up in the stacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum About {
    Library,
    /// A linker's `-lNAME`.
    Link,
    Header,
    /// One of CMake's.
    Package,
    Program,
    Target,
    Symbol,
}

pub struct Messages {
    all: Vec<Rc<Message>>,
    texts: AhoCorasick,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    message: Vec<Message>,
}

impl Messages {
    /// The user's, then the site's, then the built-in ones.
    pub fn load(settings: &Settings) -> Result<Self> {
        let mut own = Vec::new();
        for path in settings.files.iter().rev().map(|file| file.with_file_name(SITE_FILE)) {
            let messages = document::read::<File>(&path)?.map(|file| file.message).unwrap_or_default();
            if messages.iter().any(|message| message.text.iter().any(String::is_empty)) {
                return Err(Error::at("use", &path, "a `text` is empty").hint("give words that the line holds"));
            }
            own.extend(messages);
        }
        Ok(Self::after(own))
    }

    pub fn built_in() -> Self {
        Self::after(Vec::new())
    }

    fn after(own: Vec<Message>) -> Self {
        let built_in = BUILT_IN.iter().flat_map(|text| toml::from_str::<File>(text).expect("a test reads it").message);
        let all = Vec::from_iter(own.into_iter().chain(built_in).map(Rc::new));
        let texts = AhoCorasick::new(all.iter().flat_map(|message| &message.text)).expect("the tables are small");
        Self { all, texts }
    }

    /// Where the next text that may be a known message starts.
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        self.texts.find(text).map(|found| found.start())
    }

    pub fn in_line(&self, line: &str) -> Option<&Rc<Message>> {
        let has_any = |texts: &[String]| texts.iter().any(|text| line.contains(text));
        self.all.iter().find(|message| {
            has_any(&message.text) && (message.with.is_empty() || has_any(&message.with)) && !has_any(&message.without)
        })
    }
}

impl Message {
    pub fn subject_in<'l>(&'l self, line: &'l str) -> Option<&'l str> {
        if self.name.is_some() {
            return self.name.as_deref();
        }
        let words = |text: &'l str| text.split(|c: char| !c.is_ascii_alphanumeric() && !"._+-".contains(c));
        let (start, text) = self.text.iter().find_map(|text| Some((line.find(text)?, text)))?;
        let (before, after) = (&line[..start], &line[start + text.len()..]);
        match self.about? {
            // The file that asks for it is named too, further from the complaint.
            About::Library => {
                words(before).rev().chain(words(after)).find(|word| word.starts_with("lib") && word.contains(".so"))
            }
            About::Link => words(&line[start..]).find_map(|word| word.strip_prefix("-l")),
            About::Header => line.rsplit_once("error: ")?.1.split(['\'', ':', ' ']).find(|word| !word.is_empty()),
            About::Package => Some(words(after).find(|word| !word.is_empty())?.trim_end_matches(".cmake")),
            About::Program => words(&line[start..]).find(|word| !word.is_empty()),
            About::Symbol => {
                let rest = ["symbol: ", "reference to `"].iter().find_map(|lead| line.split_once(lead))?.1;
                rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()
            }
            About::Target => words(line).find(|word| word.parse::<Target>().is_ok()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_example_is_claimed_by_its_own_entry() {
        let messages = Messages::built_in();
        for message in &messages.all {
            assert!(!message.examples.is_empty(), "{message:?}");
            for example in &message.examples {
                assert!(messages.in_line(example).is_some_and(|found| Rc::ptr_eq(found, message)), "{example}");
            }
            let has_subject = message.examples.iter().any(|example| message.subject_in(example).is_some());
            assert_eq!(message.about.is_some(), has_subject, "{message:?}");
        }
    }

    #[test]
    fn the_subject_is_what_is_missing_and_not_what_asks_for_it() {
        let messages = Messages::built_in();
        for (line, subject) in [
            ("Failed to open /x/libplugin.so: librccl.so.1: cannot open shared object file", "librccl.so.1"),
            ("ld: warning: libLLVM-14.so, needed by /opt/rocm/lib/libamd_comgr.so.2, not found", "libLLVM-14.so"),
            ("/usr/bin/ld: cannot find -lrocblas: No such file or directory", "rocblas"),
            ("a.cc:1:10: fatal error: 'rocrand/rocrand.h' file not found", "rocrand/rocrand.h"),
            ("a.cc:1:10: fatal error: hip/hip_runtime.h: No such file or directory", "hip/hip_runtime.h"),
            ("  Could not find a package configuration file provided by \"hipblas\" with any", "hipblas"),
            ("make: /usr/bin/hipcc: No such file or directory", "hipcc"),
        ] {
            assert_eq!(messages.in_line(line).unwrap().subject_in(line), Some(subject), "{line}");
        }
    }
}
