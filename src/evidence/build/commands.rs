//! `compile_commands.json`, summed up as it is read, so that memory does not grow with the number of source files.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::base::{files, flags};
use crate::stack::target::Target;

/// How many different paths, compilers or targets are kept.
const KEPT_LIMIT: usize = 10_000;
/// They stand before the compiler.
const LAUNCHERS: [&str; 3] = ["ccache", "sccache", "distcc"];

#[derive(Clone, Debug, Default)]
pub struct Commands {
    /// The compilers, and the paths in their flags.
    pub paths: BTreeSet<PathBuf>,
    /// The compilers that are given GPU code.
    pub gpu_compilers: BTreeSet<PathBuf>,
    pub targets: BTreeSet<Target>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    command: String,
    #[serde(default)]
    arguments: Vec<String>,
    #[serde(default)]
    file: String,
}

/// Fails once it has given the bytes that are left for one entry.
struct Metered<'a, R>(R, &'a Cell<u64>);

/// Sums up the list, and gives each entry its allowance.
struct Entries<'a>(&'a Cell<u64>);

impl Commands {
    pub fn read(file: &Path) -> io::Result<Self> {
        let left = &Cell::new(files::LINE_LIMIT);
        let mut json = serde_json::Deserializer::from_reader(BufReader::new(Metered(files::open(file)?, left)));
        Ok(json.deserialize_seq(Entries(left))?)
    }

    fn add(&mut self, Entry { command, arguments, file }: Entry) {
        let words = if arguments.is_empty() { shell_words::split(&command).unwrap_or_default() } else { arguments };
        let is_launcher = |word: &&String| LAUNCHERS.iter().any(|name| Path::new(word).ends_with(name));
        let Some(compiler) = words.iter().find(|word| !is_launcher(word)) else { return };
        let compiler = Path::new(compiler);
        let mut is_for_gpu = false;
        for word in words.iter().filter(|word| **word != file && !word.starts_with("-D")) {
            for path in flags::paths_in_flag(word.as_ref()) {
                if self.paths.len() < KEPT_LIMIT && !self.paths.contains(path) {
                    self.paths.insert(path.to_owned());
                }
            }
            if let Some(target) = word.strip_prefix("--offload-arch=").and_then(|name| name.parse().ok()) {
                is_for_gpu = true;
                if self.targets.len() < KEPT_LIMIT {
                    self.targets.insert(target);
                }
            }
        }
        if is_for_gpu && self.gpu_compilers.len() < KEPT_LIMIT && files::is_within_path_limits(compiler) {
            self.gpu_compilers.insert(compiler.into());
        }
    }
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        let too_long =
            || io::Error::other(format!("an entry is longer than the limit of {} MiB", files::LINE_LIMIT >> 20));
        self.1.set(self.1.get().checked_sub(count as u64).ok_or_else(too_long)?);
        Ok(count)
    }
}

impl<'de> Visitor<'de> for Entries<'_> {
    type Value = Commands;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of commands")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<Commands, A::Error> {
        let mut commands = Commands::default();
        while let Some(entry) = entries.next_element()? {
            commands.add(entry);
            self.0.set(files::LINE_LIMIT);
        }
        Ok(commands)
    }
}
