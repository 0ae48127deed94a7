//! Decides what each search root is: a stack, a folder of stacks, or something that leads to some.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::candidate::{Candidate, Source};
use super::folder::{Child, Folder};
use super::inventory::Inventory;
use super::origins::distribution::{self, Found};
use super::origins::{self, installer::Leads};
use super::places::{self, Expected, SearchRoot, Subfolders};
use super::reader::Reader;
use super::skipped::Skipped;
use super::{release, spack};
use crate::base::host::Host;
use crate::base::{files, trust};
use crate::settings::{DeclaredStack, Settings};
use crate::stack::SYSTEM;
use crate::stack::version::Version;

impl Inventory {
    pub fn discover(host: &Host, settings: &Settings) -> Self {
        let mut inventory = Self::new(host, settings);
        for declared in &settings.stacks {
            inventory.declare(declared);
        }
        inventory.scan_everywhere(host, settings);
        inventory
    }

    /// Only what `path` stands for, so that a dead mount among the other roots does no harm.
    pub fn discover_at(path: &Path, host: &Host, settings: &Settings) -> Self {
        let mut inventory = Self::new(host, settings);
        for declared in settings.stacks.iter().filter(|declared| declared.root == path) {
            inventory.declare(declared);
        }
        inventory.scan(host, &[SearchRoot::stack(path)]);
        if inventory.spack.lacks_dependencies() {
            inventory.scan_everywhere(host, settings);
        }
        inventory
    }

    fn scan_everywhere(&mut self, host: &Host, settings: &Settings) {
        let reader = Reader::default();
        let places = places::all(host, settings, &reader);
        for failure in reader.failures() {
            self.skip_unread(failure, None);
        }
        self.scan(host, &places);
    }

    fn declare(&mut self, declared: &DeclaredStack) {
        let version = declared.version.clone();
        match std::fs::canonicalize(&declared.root) {
            Ok(root) => {
                self.link(&declared.root, &root);
                self.add(Candidate::new(version, root, 0, Source::Declared(declared.clone())));
            }
            Err(error) => self.skip_unread(Skipped::new(&declared.root, error), Some(version)),
        }
    }

    fn scan(&mut self, host: &Host, places: &[SearchRoot]) {
        let searched = self.searched.iter().cloned().collect();
        let mut scanner = Scanner { inventory: self, host, searched, visited: HashSet::new(), externals: Vec::new() };
        for place in places {
            scanner.search(place);
        }
        // A Spack external is some other stack, whatever version it declares.
        for external in std::mem::take(&mut scanner.externals) {
            scanner.search(&SearchRoot::stack(places::root_of(&external)));
        }
    }
}

struct Scanner<'a> {
    inventory: &'a mut Inventory,
    host: &'a Host,
    searched: HashSet<PathBuf>,
    /// The real folders that have been examined, so that no link leads in a circle.
    visited: HashSet<(PathBuf, Subfolders)>,
    externals: Vec<PathBuf>,
}

impl Scanner<'_> {
    fn search(&mut self, place: &SearchRoot) {
        if self.inventory.at(&place.path).is_none() && self.searched.insert(place.path.clone()) {
            self.inventory.searched.push(place.path.clone());
            self.visit(place);
        }
    }

    fn visit(&mut self, place: &SearchRoot) {
        // A known stack is still looked into if a link leads to it: TheRock's packages install through /opt/rocm.
        if self.inventory.by_root.contains_key(&place.path) {
            return;
        }
        if place.path == Path::new(SYSTEM) {
            return self.visit_system(place);
        }
        let listing = match Folder::list_if_real(&place.path) {
            Some(folder) => Ok(folder),
            None => match self.follow_links(place) {
                Some(real) if real == Path::new(SYSTEM) => return self.visit_system(place),
                Some(real) => Folder::list(&real),
                None => return,
            },
        };
        match listing {
            Ok(folder) if self.visited.insert((folder.path.clone(), place.subfolders)) => {
                let is_found = self.examine(&folder, place.subfolders);
                self.report(place, is_found, &folder.reader);
            }
            Ok(_) => {}
            // A link among stacks may lead to a plain file.
            Err(error) if files::is_absent(&error) => self.skip(&place.path, format!("cannot list it: {error}")),
            Err(error) => self.skip_unread(&place.path, format!("cannot list it: {error}")),
        }
    }

    fn visit_system(&mut self, place: &SearchRoot) {
        let reader = Reader::default();
        let found = distribution::find(&reader);
        self.report(place, found.is_some(), &reader);
        if let Some(Found { version, is_runtime_only }) = found {
            self.add(
                version,
                Path::new(SYSTEM),
                if is_runtime_only { Source::SystemLibraries } else { Source::Folder },
            );
        }
    }

    fn follow_links(&mut self, place: &SearchRoot) -> Option<PathBuf> {
        match fs::canonicalize(&place.path) {
            Ok(real) => {
                self.inventory.link(&place.path, &real);
                return Some(real);
            }
            Err(error) if !files::is_absent(&error) || place.expected == Expected::Surely => {
                self.skip_unread(&place.path, error.to_string());
            }
            Err(error) if place.expected == Expected::Probably => self.skip(&place.path, error.to_string()),
            Err(_) => {}
        }
        None
    }

    fn report(&mut self, place: &SearchRoot, is_found: bool, reader: &Reader) {
        if is_found {
            for failure in reader.failures() {
                self.inventory.skip_unread(failure, places::version_in_name(&place.path));
            }
        } else if let Some(failure) = reader.first_failure() {
            self.skip_unread(&place.path, failure);
        } else if place.expected != Expected::Perhaps {
            self.skip(&place.path, "it holds no ROCm".to_owned());
        }
    }

    /// Returns whether the real folder is or holds anything that could be a stack.
    fn examine(&mut self, folder: &Folder, subfolders: Subfolders) -> bool {
        if self.follow_spack(folder) {
            return true;
        }
        let version = origins::of(folder).release(folder);
        let mut is_found = version.is_some();
        if let Some(version) = version {
            self.add(version, &folder.path, Source::Folder);
        }
        for leads in origins::ALL.iter().filter_map(|installer| installer.leads(folder)) {
            self.follow(leads);
            is_found = true;
        }
        is_found || self.follow_children(folder, subfolders)
    }

    fn follow(&mut self, leads: Leads) {
        for (version, root) in leads.stacks {
            self.add(version, &root, Source::Folder);
        }
        for place in &leads.places {
            self.visit(&SearchRoot::stack(place));
        }
        for (path, root) in leads.links {
            if self.inventory.at(&path).is_none() {
                self.inventory.link(&path, &root);
            }
        }
        self.inventory.environments.extend(leads.environment);
    }

    fn follow_children(&mut self, folder: &Folder, subfolders: Subfolders) -> bool {
        let is_wanted = |child: &Child| match subfolders {
            Subfolders::None => false,
            Subfolders::NamedRocm => child.name.starts_with("rocm"),
            Subfolders::All => !child.name.starts_with('.') && child.name != "lost+found",
        };
        let before = self.records();
        let children = Vec::from_iter(folder.children().filter(is_wanted));
        let is_open_to_all = !children.is_empty() && trust::is_open_to_all(&folder.path);
        for child in children {
            if is_open_to_all && let Err(planted) = trust::look_at(&child.path) {
                self.skip(&child.path, planted.reason());
            } else {
                self.visit_child(&child);
            }
        }
        self.records() > before
    }

    fn records(&self) -> usize {
        self.inventory.candidates.len() + self.inventory.links.len() + self.inventory.skipped.len()
    }

    /// Most children are plain folders with a version file, and cost only the reading of that.
    fn visit_child(&mut self, child: &Child) {
        let reader = Reader::default();
        if !child.is_link
            && let Some(version) = release::from_info_file(&child.path, &reader)
            && reader.failures().is_empty()
        {
            return self.add(version, &child.path, Source::Folder);
        }
        let is_named_as_stack = places::is_named_rocm(&child.path) || places::version_in_name(&child.path).is_some();
        let expected = if is_named_as_stack { Expected::Surely } else { Expected::Perhaps };
        self.visit(&SearchRoot { expected, ..SearchRoot::stack(&child.path) });
    }

    fn follow_spack(&mut self, folder: &Folder) -> bool {
        let location = spack::locate(folder);
        for store in &location.stores {
            self.read_store(store);
        }
        if let Some(view) = &location.view {
            self.visit(&SearchRoot::optional(view));
            self.inventory.link(&folder.path, view);
        }
        if let Some(hip) = &location.hip {
            self.inventory.link(&folder.path, hip);
        }
        !location.stores.is_empty() || location.view.is_some()
    }

    fn read_store(&mut self, store: &Path) {
        let report = match self.inventory.spack.read(store, self.host) {
            Ok(report) => report,
            Err(reason) => return self.inventory.skip_unread(Skipped::new(store, reason), None),
        };
        self.inventory.warnings.extend(report.warning);
        self.inventory.skipped.extend(report.skipped);
        for damaged in report.damaged {
            self.inventory.skip_unread(damaged, None);
        }
        self.externals.extend(report.externals);
        for (hash, version, root) in report.hips {
            if self.inventory.at(&root).is_none() {
                let search_order = self.inventory.searched.len();
                self.inventory.add(Candidate { version, root, hash, search_order, source: Source::Spack });
            }
        }
    }

    fn add(&mut self, version: Version, root: &Path, source: Source) {
        if !self.inventory.by_root.contains_key(root) {
            self.inventory.add(Candidate::new(version, root.to_owned(), self.inventory.searched.len(), source));
        }
    }

    fn skip(&mut self, path: &Path, reason: String) {
        self.inventory.skipped.push(Skipped::new(path, reason));
    }

    fn skip_unread(&mut self, path: &Path, reason: String) {
        self.inventory.skip_unread(Skipped::new(path, reason), places::version_in_name(path));
    }
}
