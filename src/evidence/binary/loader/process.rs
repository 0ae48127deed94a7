//! One imagined process, loaded breadth first as glibc does it.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::iter::successors;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Library, Loader, MissingVersion, Outcome, Resolution, Source};
use crate::base::error::Error;
use crate::evidence::binary::ReadError;
use crate::evidence::binary::elf::Class;
use crate::evidence::binary::ld_so::{self, LdSo};
use crate::evidence::binary::search::{Folder, Parsed, entries, expand};

const PROGRAM: usize = 0;

/// A file in the process.
struct Object {
    path: PathBuf,
    file: Parsed,
    origin: PathBuf,
    /// The object that first asked for it, and whose RPATH it inherits.
    parent: Option<usize>,
    /// Its place in `libraries`. The program has none.
    library: Option<usize>,
    rpath: Rc<[Folder]>,
    runpath: Rc<[Folder]>,
}

struct Hit {
    path: PathBuf,
    source: Source,
    file: Result<Parsed, Error>,
}

pub struct Process<'a> {
    loader: &'a mut Loader,
    kind: (Class, u16),
    ld_so: Rc<LdSo>,
    hwcaps: Vec<String>,
    default_folders: Rc<[Folder]>,
    objects: Vec<Object>,
    /// Every name that an object was asked for by, and its SONAME.
    names: HashMap<String, usize>,
    /// How many objects have had their own needs met.
    done: usize,
    libraries: Vec<Library>,
}

impl<'a> Process<'a> {
    pub fn start(loader: &'a mut Loader, path: &Path) -> Result<Self, ReadError> {
        let path = loader.setting.working_directory.join(path);
        let file = loader.disk.file(&path).parsed?;
        let elf = file.elf.clone();
        let interpreter = elf.interpreter.as_deref().or(ld_so::usual_path(elf.machine));
        let ld_so = loader.disk.ld_so(interpreter);
        let hwcaps = if ld_so.knows_hwcaps { loader.setting.hwcaps.clone() } else { Vec::new() };
        let defaults =
            ld_so.default_folders.iter().map(|path| Folder { path: path.clone(), source: Source::DefaultFolder });
        let default_folders = loader.disk.existing(defaults, &hwcaps);
        let mut process = Self {
            loader,
            kind: (elf.class, elf.machine),
            ld_so,
            hwcaps,
            default_folders,
            objects: Vec::new(),
            names: HashMap::new(),
            done: 0,
            libraries: Vec::new(),
        };

        // The kernel follows links to a program. A library's origin is the folder that it was found in.
        let real = if elf.is_library { None } else { path.canonicalize().ok() };
        let origin = folder_of(real.as_ref().unwrap_or(&path));
        process.add(path, origin, file, None, None);

        let is_static = elf.interpreter.is_none() && elf.needed.is_empty();
        if !is_static {
            if let Some(interpreter) = interpreter {
                let hit = process.try_file(interpreter, &Source::Interpreter);
                let library = process.record(&interpreter.to_string_lossy(), PROGRAM, hit);
                if let (Some(library), Some(_)) = (library, &elf.interpreter) {
                    process.note_need(library, PROGRAM);
                }
            }
            for name in process.loader.preloads.clone() {
                if let Some(library) = process.load(&name, PROGRAM) {
                    process.libraries[library].preloaded = true;
                }
            }
        }
        process.load_needs();
        Ok(process)
    }

    pub fn dlopen(&mut self, caller: &Path, name: &str) -> Result<Library, ReadError> {
        let path = self.loader.setting.working_directory.join(caller);
        let file = self.loader.disk.file(&path).parsed?;
        let caller = self.object_of(&file).unwrap_or_else(|| {
            let library =
                self.list(&path.to_string_lossy(), Outcome::Found { path: path.clone(), source: Source::Path });
            self.note_need(library, PROGRAM);
            self.add(path.clone(), folder_of(&path), file, Some(PROGRAM), Some(library))
        });
        self.load_needs();
        let Some(library) = self.load(name, caller) else {
            let outcome = Outcome::Found { path: self.objects[PROGRAM].path.clone(), source: Source::Path };
            return Ok(Library { name: name.to_owned(), needed_by: vec![path], preloaded: false, outcome });
        };
        self.note_need(library, caller);
        self.load_needs();
        Ok(self.libraries[library].clone())
    }

    pub fn finish(self) -> Resolution {
        let mut missing_versions = Vec::new();
        for object in &self.objects {
            for need in object.file.elf.versions_needed.iter().filter(|need| !need.weak) {
                let Some(provider) = self.names.get(&need.library).map(|&index| &self.objects[index]) else { continue };
                let defined = &provider.file.elf.versions_defined;
                if !defined.is_empty() && !defined.contains(&need.version) {
                    missing_versions.push(MissingVersion {
                        library: provider.path.clone(),
                        version: need.version.clone(),
                        needed_by: object.path.clone(),
                    });
                }
            }
        }
        Resolution { libraries: self.libraries, missing_versions, missing_symbols: Vec::new() }
    }

    fn load_needs(&mut self) {
        while let Some(object) = self.objects.get(self.done) {
            for name in &object.file.elf.clone().needed {
                if let Some(library) = self.load(name, self.done) {
                    self.note_need(library, self.done);
                }
            }
            self.done += 1;
        }
    }

    /// The place in `libraries` of what `name` means to `asker`; `None` when that is the program itself.
    fn load(&mut self, name: &str, asker: usize) -> Option<usize> {
        let expanded = expand(name.as_ref(), &self.objects[asker].origin, &self.ld_so);
        let name = expanded.to_string_lossy();
        if let Some(&object) = self.names.get(name.as_ref()) {
            return self.objects[object].library;
        }
        let hit = if name.contains('/') { self.try_file(&expanded, &Source::Path) } else { self.search(&name, asker) };
        self.record(&name, asker, hit)
    }

    fn search(&mut self, name: &str, asker: usize) -> Option<Hit> {
        let elf = self.objects[asker].file.elf.clone();
        let lineage = successors(elf.runpath.is_none().then_some(asker), |&object| self.objects[object].parent);
        let mut lists: Vec<_> = lineage.map(|object| self.objects[object].rpath.clone()).collect();
        let (listed, origin) = (self.loader.library_path.entries_for([name]), self.objects[PROGRAM].origin.clone());
        let library_path =
            self.folders(listed.iter().map(OsString::as_os_str), &origin, |entry| Source::LibraryPath { entry });
        lists.extend([library_path, self.objects[asker].runpath.clone()]);
        if let Some(hit) = lists.iter().find_map(|folders| self.try_folders(folders, name)) {
            return Some(hit);
        }

        let cached: Vec<_> = self.loader.cache.find(name, &self.hwcaps).into_iter().map(Path::to_owned).collect();
        let hit = cached.iter().find_map(|path| self.try_file(path, &Source::Cache));
        if elf.no_default_folders {
            return hit.filter(|hit| !self.ld_so.default_folders.iter().any(|folder| hit.path.starts_with(folder)));
        }
        hit.or_else(|| self.try_folders(&self.default_folders.clone(), name))
    }

    fn try_folders(&mut self, folders: &[Folder], name: &str) -> Option<Hit> {
        folders.iter().find_map(|folder| self.try_file(&folder.path.join(name), &folder.source))
    }

    /// `None` lets the search go on: nothing can be opened there, or it is for another kind of machine.
    fn try_file(&mut self, path: &Path, source: &Source) -> Option<Hit> {
        let path = self.loader.setting.working_directory.join(path);
        let candidate = self.loader.disk.file(&path);
        let file = match candidate.parsed {
            _ if candidate.kind.is_some_and(|kind| kind != self.kind) => return None,
            Err(ReadError::Unreadable(_)) => return None,
            Err(error) => Err(Error::from(error).hint("remove this file, or replace it with the real library")),
            Ok(file) if file.elf.is_library || *source == Source::Interpreter => Ok(file),
            Ok(_) => {
                Err(Error::at("load", &path, "it is not a shared library").hint("replace it with the real library"))
            }
        };
        Some(Hit { path, source: source.clone(), file })
    }

    fn record(&mut self, name: &str, asker: usize, hit: Option<Hit>) -> Option<usize> {
        match hit {
            None => Some(self.list(name, Outcome::Missing)),
            Some(Hit { path, source, file: Err(error) }) => {
                Some(self.list(name, Outcome::Unloadable { path, source, error }))
            }
            Some(Hit { path, source, file: Ok(file) }) => {
                let object = self.object_of(&file).unwrap_or_else(|| {
                    let library = self.list(name, Outcome::Found { path: path.clone(), source });
                    self.add(path.clone(), folder_of(&path), file, Some(asker), Some(library))
                });
                self.names.entry(name.to_owned()).or_insert(object);
                self.objects[object].library
            }
        }
    }

    /// The same failure is listed once, however many files meet it.
    fn list(&mut self, name: &str, outcome: Outcome) -> usize {
        let listed = self.libraries.iter().position(|library| library.name == name && library.outcome == outcome);
        listed.unwrap_or_else(|| {
            self.libraries.push(Library { name: name.to_owned(), needed_by: Vec::new(), preloaded: false, outcome });
            self.libraries.len() - 1
        })
    }

    fn note_need(&mut self, library: usize, asker: usize) {
        let (needed_by, path) = (&mut self.libraries[library].needed_by, &self.objects[asker].path);
        if !needed_by.iter().any(|known| known.as_os_str() == path.as_os_str()) {
            needed_by.push(path.clone());
        }
    }

    fn object_of(&self, file: &Parsed) -> Option<usize> {
        self.objects.iter().position(|object| object.file.identity == file.identity)
    }

    fn add(
        &mut self,
        path: PathBuf,
        origin: PathBuf,
        file: Parsed,
        parent: Option<usize>,
        library: Option<usize>,
    ) -> usize {
        let elf = &file.elf;
        let rpath = if elf.runpath.is_none() { elf.rpath.as_deref() } else { None };
        let rpath = self.folders(entries(rpath, b":"), &origin, |entry| Source::Rpath { of: path.clone(), entry });
        let runpath = self.folders(entries(elf.runpath.as_deref(), b":"), &origin, |entry| Source::Runpath {
            of: path.clone(),
            entry,
        });
        let index = self.objects.len();
        if let Some(soname) = &elf.soname {
            self.names.entry(soname.clone()).or_insert(index);
        }
        self.objects.push(Object { path, file, origin, parent, library, rpath, runpath });
        index
    }

    fn folders<'e>(
        &mut self,
        entries: impl Iterator<Item = &'e OsStr>,
        origin: &Path,
        source: impl Fn(OsString) -> Source,
    ) -> Rc<[Folder]> {
        let folders = entries.map(|entry| Folder {
            path: self.loader.setting.working_directory.join(expand(entry, origin, &self.ld_so)),
            source: source(entry.to_owned()),
        });
        self.loader.disk.existing(folders, &self.hwcaps)
    }
}

fn folder_of(file: &Path) -> PathBuf {
    file.parent().unwrap_or(file).to_owned()
}
