//! Reads what glibc's loader writes under `LD_DEBUG=files,libs`.

use std::collections::HashMap;
use std::io::BufRead;
use std::path::{Path, PathBuf};

use crate::base::files;
use crate::evidence::binary::loader::{Library, MissingVersion, Outcome, Resolution, Source};

#[derive(Debug, Default)]
pub struct Process {
    /// Its `argv[0]`.
    pub name: String,
    pub loads: Resolution,
    /// What it asked `dlopen` for, and was not found.
    pub not_opened: Vec<Library>,
}

/// A library that has been asked for and is not loaded yet.
struct Search {
    asker: PathBuf,
    is_dlopen: bool,
    /// The last file that was tried, and why.
    tried: Option<(PathBuf, Source)>,
}

struct Reader<'a> {
    working_dir: &'a Path,
    process: Process,
    searches: HashMap<String, Search>,
    /// The heading of the folders that are being tried, such as `(LD_LIBRARY_PATH)`.
    heading: String,
    has_started: bool,
}

/// One file holds a process and each program that it became by `exec`.
pub fn processes(trace: impl BufRead, working_dir: &Path) -> Vec<Process> {
    let mut processes = Vec::new();
    let mut reader = Reader::new(working_dir);
    for line in files::lines(trace).map_while(Result::ok) {
        let Some((_pid, line)) = line.split_once(":\t") else { continue };
        if reader.is_of_next_program(line) {
            processes.push(std::mem::replace(&mut reader, Reader::new(working_dir)).finish());
        }
        reader.read(line.trim_start());
    }
    processes.push(reader.finish());
    processes.retain(|process| !process.name.is_empty());
    processes
}

impl<'a> Reader<'a> {
    fn new(working_dir: &'a Path) -> Self {
        let (process, searches, heading) = Default::default();
        Self { working_dir, process, searches, heading, has_started: false }
    }

    /// Once a program runs, only its libraries can need more.
    fn is_of_next_program(&self, line: &str) -> bool {
        let Some(asker) = event(line).and_then(|(_, what)| what.strip_prefix("needed by ")) else { return false };
        self.has_started && self.process.loads.at(&self.path(without_namespace(asker))).is_none()
    }

    fn read(&mut self, line: &str) {
        if let Some((name, what)) = event(line) {
            self.file(name, what);
        } else if line.starts_with("search ") {
            self.heading = line.rsplit('\t').next().unwrap_or_default().to_owned();
        } else if let Some(file) = line.strip_prefix("trying file=") {
            let path = self.path(file);
            let source = self.source(&path);
            if let Some(search) = self.searches.get_mut(file.rsplit('/').next().unwrap_or_default()) {
                search.tried = Some((path, source));
            }
        } else if line.starts_with("transferring control: ") {
            self.has_started = true;
        } else if let Some(missing) = self.missing_version(line) {
            self.process.loads.missing_versions.push(missing);
        }
    }

    fn file(&mut self, name: &str, what: &str) {
        let needer = what.strip_prefix("needed by ");
        if let Some(asker) = needer.or_else(|| what.strip_prefix("dynamically loaded by ")).map(without_namespace) {
            if self.process.name.is_empty() {
                self.process.name = asker.to_owned();
            }
            let tried = name.contains('/').then(|| (self.path(name), Source::Path));
            self.searches
                .insert(name.to_owned(), Search { asker: self.path(asker), is_dlopen: needer.is_none(), tried });
        } else if what == "generating link map" {
            if let Some(Search { asker, tried: Some((path, source)), .. }) = self.searches.remove(name) {
                self.process.loads.libraries.push(library(name, asker, Outcome::Found { path, source }));
            }
        } else if what == "destroying link map" {
            // The evidence of a failure stays, although the loader unloads what it had loaded on the way.
            let path = self.path(name);
            let is_too_old = self.process.loads.missing_versions.iter().any(|missing| missing.library == path);
            if !is_too_old
                && let Some(position) = self.process.loads.libraries.iter().position(|it| it.path() == Some(&path))
            {
                self.process.loads.libraries.remove(position);
            }
        }
    }

    fn source(&self, file: &Path) -> Source {
        let entry = file.parent().unwrap_or(file).as_os_str().to_owned();
        let file_after = |start| Some(self.path(self.heading.strip_prefix(start)?.strip_suffix(')')?));
        if let Some(of) = file_after("(RPATH from file ") {
            Source::Rpath { of, entry }
        } else if let Some(of) = file_after("(RUNPATH from file ") {
            Source::Runpath { of, entry }
        } else if self.heading == "(LD_LIBRARY_PATH)" {
            Source::LibraryPath { entry }
        } else if self.heading.starts_with("search cache=") {
            Source::Cache
        } else {
            Source::DefaultFolder
        }
    }

    fn missing_version(&self, line: &str) -> Option<MissingVersion> {
        let (library, rest) = line.split_once(": error: version lookup error: version `")?;
        let (version, rest) = rest.split_once("' not found (required by ")?;
        let needed_by = self.path(rest.rsplit_once(") (")?.0);
        Some(MissingVersion { library: self.path(library), version: version.to_owned(), needed_by })
    }

    fn finish(mut self) -> Process {
        let mut searches = Vec::from_iter(self.searches);
        searches.sort_by(|a, b| a.0.cmp(&b.0));
        for (name, Search { asker, is_dlopen, tried }) in searches {
            // A search also ends without a word at a file that is loaded already, under another name.
            if tried.is_none_or(|(path, _)| !path.exists()) {
                let list = if is_dlopen { &mut self.process.not_opened } else { &mut self.process.loads.libraries };
                list.push(library(&name, asker, Outcome::Missing));
            }
        }
        self.process
    }

    /// A bare name is that of a program on PATH.
    fn path(&self, text: &str) -> PathBuf {
        if text.contains('/') { PathBuf::from_iter(self.working_dir.join(text).components()) } else { text.into() }
    }
}

/// The name and the event in `file=NAME [0];  EVENT`.
fn event(line: &str) -> Option<(&str, &str)> {
    let (name, what) = line.strip_prefix("file=")?.split_once(";  ")?;
    Some((without_namespace(name), what))
}

fn without_namespace(text: &str) -> &str {
    text.rsplit_once(" [").map_or(text, |(name, _)| name)
}

fn library(name: &str, asker: PathBuf, outcome: Outcome) -> Library {
    Library { name: name.to_owned(), needed_by: vec![asker], preloaded: false, outcome }
}
