//! Decides what a tree should hold: under which names, with which default, and which modules may go.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use super::author::{Address, Rendered};
use super::fitness::{Fitness, Readers};
use super::modulerc::{self, Published, Resolver, Symbols};
use super::presence::{Presence, Survey};
use super::stamp::{Identity, Ownership};
use super::tree::{self, Files, Found, Tree, module_of};
use super::{Author, Language, Styles, Update, editions, marks, prune};
use crate::base::error::{Error, Result};
use crate::discover::Skipped;
use crate::settings::is_plain_word;
use crate::stack::Stack;
use crate::stack::version::Version;

/// Ways in which a site may have chosen the default by hand.
const DEFAULT_MARKERS: [&str; 3] = ["default", ".version", ".modulerc.lua"];

pub struct Scope<'a> {
    /// The stacks to publish.
    pub stacks: &'a [&'a Stack],
    pub styles: &'a Styles,
    /// What this run has learnt of stacks, published or not, by their hash.
    pub fitness: &'a HashMap<String, Fitness>,
    pub readers: &'a Readers,
    /// Whether the tree is to remember `--verify`.
    pub verify: bool,
    /// The options ask for other variables than the modules have.
    pub may_drop_variables: bool,
    /// With `--all`, everything that discovery found and skipped.
    pub everything: Option<(&'a [Stack], &'a [Skipped])>,
    pub prune: bool,
    /// Modules whose stacks are gone count as a difference, even without `prune`.
    pub check: bool,
    pub force: bool,
}

struct Publisher<'a> {
    tree: &'a Tree,
    author: &'a Author<'a>,
    scope: &'a Scope<'a>,
    /// The modules' folder as it will be.
    files: Files,
    /// The names of rocmenv's modules in it, by the hash of their stack. An upgrade in place leaves a hash several.
    names: HashMap<String, Vec<(String, Identity)>>,
    /// The module that gets the default back once it is fit.
    yielded: Option<String>,
    update: Update,
}

/// Reads the tree, and changes nothing.
pub fn publish(tree: &Tree, author: &Author, scope: &Scope) -> Result<Update> {
    let update = Update { may_overwrite: scope.force, ..Update::default() };
    let files = tree.read()?;
    let old_rc = files.get(modulerc::FILE_NAME).map(|rc| rc.text.clone()).unwrap_or_default();
    let yielded = modulerc::yielded_in(&old_rc);
    let mut publisher = Publisher { tree, author, scope, files, names: HashMap::new(), yielded, update };
    for (name, module) in publisher.published(&BTreeSet::new()) {
        publisher.names.entry(module.hash.clone()).or_default().push((name, module));
    }
    let previous = Symbols::read(&old_rc);
    let highest = highest_listed(&publisher.files);

    marks::remember_settings(tree, author, scope.force, &mut publisher.update)?;
    marks::remember_verify(tree, scope.verify, &mut publisher.update);
    for stack in scope.stacks {
        if let Err(error) = publisher.add(stack) {
            let message = format!("ROCm {} is not published: {}", stack.id, error.message);
            publisher.update.problems.push(Error { message, ..error });
        }
    }
    let gone = publisher.gone();
    let unfit = publisher.unfit(&modulerc::unfit_in(&old_rc), &gone);
    let default = publisher.default(&previous, &unfit, highest.as_deref());
    let gone = publisher.removable(gone, default.as_deref());
    publisher.write_modulerc(&previous, &unfit, default, &gone);
    for file in &gone {
        publisher.remove(file);
    }
    let Publisher { files, mut update, .. } = publisher;
    if scope.prune {
        prune::generated_files(tree, &files, author.settings.modules.keep_days(), &mut update);
    }
    prune::hide_older_links(tree, &mut update);
    // Many modules may have the same thing to say.
    let mut said = HashSet::new();
    update.warnings.retain(|warning| said.insert(warning.clone()));
    Ok(update)
}

impl Publisher<'_> {
    fn add(&mut self, stack: &Stack) -> Result<()> {
        let (version, language) = (self.name_for(stack)?, self.author.language);
        let (file, style) = (language.file_name(&version), self.scope.styles.of(stack));
        let old = self.files.get(&file).cloned();
        let address = Address {
            version: &version,
            support_dir: Some(&self.tree.support_dir),
            tree: Some(self.tree),
            old: old.as_ref().filter(|old| old.identity().is_some()).map_or("", |old| &old.text),
        };
        let rendered = self.author.render(stack, style, &address)?;
        if !self.scope.force {
            self.refuse_harm(stack, &version, &rendered)?;
        }

        let changes_before = self.update.changes.len();
        for folder in &rendered.folders {
            self.update.generate(folder);
        }
        if old.as_ref().is_none_or(|old| self.update.may_change(old)) {
            self.write_companions(&version, language, &rendered.companions);
        }
        let unmarked = editions::unmarked(self.author.settings.modules.name(), &file);
        if !self.replace(self.tree.modules_dir.join(&file), old.as_ref(), &rendered.text, &unmarked) {
            return Ok(());
        }
        self.files.insert(file, Found { text: rendered.text, ownership: Ownership::Ours, is_public: true });
        // Said when the module changes, and not in every night's mail.
        if self.update.changes.len() > changes_before {
            self.update.warnings.extend(rendered.warnings);
        }
        Ok(())
    }

    /// Writes a module, and keeps the one that shells may have loaded. Returns whether the file will hold `text`.
    fn replace(&mut self, path: PathBuf, old: Option<&Found>, text: &str, unmarked: &str) -> bool {
        let is_written = self.update.write(path, old, text);
        if let Some(old) = old.filter(|old| old.is_public && editions::of(&old.text) != editions::of(text))
            && is_written
            && self.author.settings.modules.keep_days() > 0
        {
            let name = editions::of(&old.text).unwrap_or(unmarked);
            self.update.former.push((self.tree.former_dir.join(name), old.text.clone()));
        }
        is_written
    }

    /// Also removes those of rocmenv's, in that language, that are not wanted any more.
    fn write_companions(&mut self, version: &str, language: Language, wanted: &BTreeMap<String, String>) {
        let folder = self.tree.companions_dir.join(version);
        let found = tree::files_in(&folder);
        for (file, text) in wanted {
            let unmarked = editions::unmarked(module_of(file).unwrap_or(file), &language.file_name(version));
            self.replace(folder.join(file), found.get(file), text, &unmarked);
        }
        for (file, found) in &found {
            let is_rocmenvs = found.ownership != Ownership::Foreign && Language::of_file(file) == language;
            if is_rocmenvs && !wanted.contains_key(file) {
                self.update.remove(folder.join(file), found);
            }
        }
    }

    fn remove(&mut self, file: &str) {
        if self.update.remove(self.tree.modules_dir.join(file), &self.files[file]) {
            self.files.remove(file);
            self.write_companions(module_of(file).unwrap_or(file), Language::of_file(file), &BTreeMap::new());
        }
    }

    fn refuse_harm(&self, stack: &Stack, version: &str, new: &Rendered) -> Result<()> {
        let twin = self.author.language.other().file_name(version);
        if self.files.get(&twin).is_some_and(|twin| twin.ownership == Ownership::Foreign) {
            let path = self.tree.modules_dir.join(twin);
            return Err(Error::new(format!("{} has its name, and rocmenv did not write it", path.display()))
                .hint("remove that file, or write beside it with --force; Lmod then takes the Lua one"));
        }
        let file = self.author.language.file_name(version);
        let Some(old) = self.files.get(&file) else {
            let sites_rc = self.files.get(modulerc::FILE_NAME).filter(|rc| rc.ownership != Ownership::Ours);
            if sites_rc.is_some_and(|rc| !rc.text.contains("default")) && self.default_marker().is_none() {
                return Err(Error::new("it could become the default, since .modulerc names none")
                    .hint("name a default there, or let rocmenv replace that file with --force"));
            }
            if let (Some(_), Some(Fitness::Unfit(why))) = (sites_rc, self.scope.fitness.get(&stack.hash)) {
                return Err(Error::new(format!("{why}, and the site's .modulerc would let it take a short name"))
                    .hint("mend the stack, or let rocmenv replace that file with --force"));
            }
            return Ok(());
        };
        // Such as when the store that a Spack build depends on cannot be read tonight.
        if let Some(note) = stack.notes.first()
            && old.text != new.text
            && !stack.missing().is_empty()
        {
            return Err(Error::new(format!("a part of it is out of reach: {note}"))
                .hint("its module stays as it is; --force writes one for what is left"));
        }
        if old.ownership != Ownership::Ours || old.text == new.text || self.scope.may_drop_variables {
            return Ok(());
        }
        let emptied = editions::emptied_variables(&old.text, &new.text);
        if !stack.is_complete() && !emptied.is_empty() {
            return Err(Error::new(format!(
                "its stack has lost a part, so its module would lose {}",
                emptied.join(", ")
            ))
            .hint("its module stays as it is; --force writes one for what is left"));
        }
        let dropped = editions::dropped_variables(&old.text, &new.text, &new.planned);
        if dropped.is_empty()
            || editions::is_older_than_settings(&self.tree.modules_dir.join(file), self.author.settings)
        {
            return Ok(());
        }
        Err(Error::new(format!("its module would lose {}, which nothing asks for", dropped.join(", "))).hint(
            "give the settings and options that it was published with (--personal, if they were your own); \
             --force drops the variables",
        ))
    }

    fn default_marker(&self) -> Option<&'static str> {
        let chooses = |name, found: &Found| name != ".modulerc.lua" || found.text.contains("default");
        DEFAULT_MARKERS.into_iter().find(|name| self.files.get(*name).is_some_and(|found| chooses(*name, found)))
    }

    /// A published name stays, and a newcomer yields to it.
    fn name_for(&self, stack: &Stack) -> Result<String> {
        let mut known = self.names.get(&stack.hash).into_iter().flatten();
        if let Some((name, _)) = known.find(|(_, module)| module.is(stack)) {
            return Ok(name.clone());
        }
        let mut name = Identity::preferred_name(stack);
        let is_rocmenvs = |found: &Found| found.identity().is_some();
        if name == stack.version.to_string() && self.files_of(&name).any(is_rocmenvs) && !self.is_vacated(&name) {
            name = Identity::of(stack).long_name();
        }
        if !is_plain_word(&name) {
            return Err(Error::new(format!("`{}` cannot be part of a module's name", name.escape_debug()))
                .hint("declare it as a [[stack]] with a `name` in the settings"));
        }
        Ok(name)
    }

    /// Whether the stack that had this name is gone, as when it was moved from where it was staged.
    fn is_vacated(&self, name: &str) -> bool {
        let holder = self.files.get(&self.author.language.file_name(name)).and_then(Found::identity);
        let Some(((stacks, skipped), holder)) = self.scope.everything.zip(holder) else { return false };
        self.files_of(name).count() == 1 && Survey::new(stacks, skipped).presence(name, &holder) == Presence::Gone
    }

    /// In either language.
    fn files_of(&self, module: &str) -> impl Iterator<Item = &Found> {
        [Language::Lua, Language::Tcl].into_iter().filter_map(|language| self.files.get(&language.file_name(module)))
    }

    /// rocmenv's modules, without the files that are `leaving`.
    fn published(&self, leaving: &BTreeSet<String>) -> Published {
        let mut published = Published::new();
        for (file, found) in self.files.iter().filter(|(file, _)| !leaving.contains(*file)) {
            let (Some(name), Some(module)) = (module_of(file), found.identity()) else { continue };
            // Of a module in both languages, the one that this run writes is up to date.
            if Language::of_file(file) == self.author.language || !published.contains_key(name) {
                published.insert(name.to_owned(), module);
            }
        }
        published
    }

    /// With no default on record, the module systems have been taking `highest`.
    fn default(&mut self, previous: &Symbols, unfit: &BTreeSet<String>, highest: Option<&str>) -> Option<String> {
        let settings = self.author.settings;
        if let Some(marker) = self.default_marker() {
            let path = self.tree.modules_dir.join(marker);
            let warning = format!("{} chooses the default, so `default` in the settings does not", path.display());
            if settings.default.is_some() {
                self.update.warnings.push(warning);
            }
            return None;
        }
        let current = previous.default_module().filter(|name| self.files_of(name).next().is_some()).or(highest);
        let published = self.published(&BTreeSet::new());
        let resolver = Resolver { published: &published, unfit, previous, settings };
        let (default, problem) = match self.yielded.take_if(|name| resolver.may_return(name)) {
            Some(returned) => (Some(returned), None),
            None => resolver.default(current, self.scope.force),
        };
        if default.as_deref() != current {
            let stood_in_for = self.yielded.take();
            let unfit_one = current.filter(|name| unfit.contains(*name));
            self.yielded = unfit_one.map(|name| stood_in_for.unwrap_or(name.to_owned()));
        }
        match problem {
            Some(problem) if self.scope.everything.is_none() => self.update.warnings.push(problem.message),
            problem => self.update.problems.extend(problem),
        }
        if let (Some(old), Some(new)) = (previous.default_module(), &default)
            && old != new
        {
            self.update.warnings.push(format!("the default becomes {}/{new}", settings.modules.name()));
        }
        default
    }

    /// The files of the modules whose stacks are gone.
    fn gone(&mut self) -> BTreeSet<String> {
        let mut gone = BTreeSet::new();
        let Some((stacks, skipped)) = self.scope.everything else { return gone };
        let survey = Survey::new(stacks, skipped);
        for (file, found) in &self.files {
            let (Some(name), Some(module)) = (module_of(file), found.identity()) else { continue };
            match survey.presence(name, &module) {
                Presence::Found => {}
                Presence::Unknown(doubt) => {
                    self.update.warnings.push(format!("{} stays: {doubt}", self.tree.modules_dir.join(file).display()));
                }
                Presence::Gone => {
                    gone.insert(file.clone());
                }
            }
        }
        gone
    }

    /// Those of `gone` that this run removes.
    fn removable(&mut self, mut gone: BTreeSet<String>, default: Option<&str>) -> BTreeSet<String> {
        gone.retain(|file| {
            let path = self.tree.modules_dir.join(file);
            if !self.scope.prune && !self.scope.check {
                self.update.warnings.push(format!("the stack of {} is gone; --prune removes it", path.display()));
                return false;
            }
            if module_of(file) == default {
                let error = Error::at("remove", &path, "its stack is gone, but it is the default");
                self.update.problems.push(error.hint("name another module as `default` in the settings"));
                return false;
            }
            true
        });
        gone
    }

    /// A module of whose stack this run has learnt nothing stays as it was `before`.
    fn unfit(&mut self, before: &BTreeSet<String>, gone: &BTreeSet<String>) -> BTreeSet<String> {
        let mut unfit = BTreeSet::from_iter(gone.iter().filter_map(|file| module_of(file)).map(str::to_owned));
        for (name, module) in self.published(gone) {
            let fitness = self.scope.fitness.get(&module.hash).cloned();
            match fitness.or_else(|| self.scope.readers.of_root(&module.root)) {
                Some(Fitness::Unfit(why)) if !before.contains(&name) => {
                    let family = self.author.settings.modules.name();
                    self.update.warnings.push(format!("{family}/{name} yields the default and short names: {why}"));
                }
                Some(Fitness::OutOfReach) if self.scope.force || !self.names.contains_key(&module.hash) => {}
                Some(Fitness::Fit) => continue,
                _ if !before.contains(&name) => continue,
                _ => {}
            }
            unfit.insert(name);
        }
        unfit
    }

    fn write_modulerc(
        &mut self,
        previous: &Symbols,
        unfit: &BTreeSet<String>,
        default: Option<String>,
        gone: &BTreeSet<String>,
    ) {
        let mut leaving = gone.clone();
        leaving.retain(|file| self.update.may_change(&self.files[file]));
        let (published, found) = (self.published(&leaving), self.files.get(modulerc::FILE_NAME));
        if published.is_empty() && found.is_none_or(|found| found.ownership == Ownership::Foreign) {
            return;
        }
        let staying = self.files.keys().filter(|file| !leaving.contains(*file));
        let taken = staying.filter_map(|file| module_of(file)).collect();
        let resolver = Resolver { published: &published, unfit, previous, settings: self.author.settings };
        let (text, warnings) = resolver.render(default, &taken, self.yielded.as_deref());
        self.update.warnings.extend(warnings);
        self.update.write(self.tree.modules_dir.join(modulerc::FILE_NAME), found, &text);
        // Until there is one, each module that arrives could become the default, so it is written first.
        if found.is_none() {
            self.update.changes.rotate_right(1);
        }
    }
}

/// The module with the highest version that is not hidden, whoever wrote it.
fn highest_listed(files: &Files) -> Option<String> {
    let listed = files.iter().filter(|(_, found)| found.identity().is_none_or(|module| !module.is_hidden));
    listed.filter_map(|(file, _)| module_of(file)).max_by_key(|name| Version::leading(name)).map(str::to_owned)
}
