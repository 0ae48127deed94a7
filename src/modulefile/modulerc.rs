//! `.modulerc`: the default, the other names of modules, and which are hidden. It is Tcl, which both
//! module systems read. It follows from the tree and the settings, so a stack that is out of reach
//! for a night changes nothing in it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::Language;
use super::stamp::{self, Identity};
use crate::base::error::Error;
use crate::settings::{Settings, is_plain_word};
use crate::stack::ranking::{Description, Preference};
use crate::stack::request::Request;
use crate::stack::version::Version;

pub const FILE_NAME: &str = ".modulerc";
const DEFAULT: &str = "default";
/// Starts the comment that lists the modules that were last found unfit for users.
const UNFIT: &str = "rocmenv-unfit";
/// Starts the one that names the module which gave up the default only because it was unfit or gone.
const YIELDED: &str = "rocmenv-yielded";

/// The tree's modules, by the second part of their names.
pub type Published = BTreeMap<String, Identity>;

/// One of them.
type Entry<'a> = (&'a String, &'a Identity);

/// Each further name, `default` among them, with the module that it stands for.
#[derive(Clone, Debug, Default)]
pub struct Symbols(BTreeMap<String, String>);

pub struct Resolver<'a> {
    pub published: &'a Published,
    /// No further name leads to one of these while another fits it.
    pub unfit: &'a BTreeSet<String>,
    pub previous: &'a Symbols,
    pub settings: &'a Settings,
}

pub fn unfit_in(text: &str) -> BTreeSet<String> {
    stamp::words_of(text, UNFIT).into_iter().flatten().map(str::to_owned).collect()
}

pub fn yielded_in(text: &str) -> Option<String> {
    Some((*stamp::words_of(text, YIELDED)?.first()?).to_owned())
}

impl Symbols {
    pub fn read(text: &str) -> Self {
        let mut symbols = BTreeMap::new();
        for line in text.lines() {
            let mut words = line.strip_prefix("module-version ").unwrap_or_default().split_whitespace();
            let module = words.next().and_then(|full_name| full_name.rsplit('/').next());
            if let Some(module) = module.filter(|module| is_plain_word(module)) {
                symbols.extend(words.map(|symbol| (symbol.to_owned(), module.to_owned())));
            }
        }
        Self(symbols)
    }

    pub fn default_module(&self) -> Option<&str> {
        self.0.get(DEFAULT).map(String::as_str)
    }
}

impl Resolver<'_> {
    /// The default stays where it is until the settings name one that it does not fit, or it becomes unfit. `current`
    /// is the module that users get now.
    pub fn default(&self, current: Option<&str>, force: bool) -> (Option<String>, Option<Error>) {
        let all = Vec::from_iter(self.published);
        let Some(request) = &self.settings.default else { return (self.fit_or_nearest(current), None) };
        let request = self.settings.without_alias(request);
        let best = self.best(request, &all);
        let is_fit = |name: &str| !self.unfit.contains(name);
        let may_stay = |name: &str| {
            self.published.get(name).is_some_and(|module| fits(request, name, module))
                && (is_fit(name) || !best.iter().any(|(other, _)| is_fit(other)))
        };
        if *request != Request::Latest && self.previous.default_module().is_some_and(may_stay) {
            return (current.map(str::to_owned), None);
        }
        let kept = self.fit_or_nearest(current);
        let cause = match self.resolve(DEFAULT, request, &all) {
            Ok(module) if is_fit(&module) || force || !kept.as_deref().is_some_and(is_fit) => {
                return (Some(module), None);
            }
            Ok(module) => format!("fits only {module}, which is unfit for users; --force takes it all the same"),
            Err(cause) => cause,
        };
        let error = Error::new(format!("the default in the settings, `{request}`, {cause}"));
        (kept, Some(error.hint("the default has not moved; set `default` to the name of one module")))
    }

    /// Whether a module that has yielded the default is fit again, and still one that the settings allow.
    pub fn may_return(&self, name: &str) -> bool {
        let request = self.settings.default.as_ref().map(|request| self.settings.without_alias(request));
        let is_allowed =
            |module| request.is_none_or(|request| *request != Request::Latest && fits(request, name, module));
        !self.unfit.contains(name) && self.published.get(name).is_some_and(is_allowed)
    }

    /// In place of an unfit module, the best of its series, else of its major release, else of all.
    fn fit_or_nearest(&self, current: Option<&str>) -> Option<String> {
        if current.is_some_and(|name| !self.unfit.contains(name)) {
            return current.map(str::to_owned);
        }
        let all = Vec::from_iter(self.published);
        let numbers = current.and_then(|name| self.published.get(name)).map_or(&[][..], |old| old.version.numbers());
        let series = (1..=numbers.len()).rev().map(|length| Request::Version(Version::release(&numbers[..length])));
        let mut nearest = series.chain([Request::Latest]).flat_map(|request| self.best(&request, &all));
        let fit = nearest.find(|(name, _)| !self.unfit.contains(*name)).map(|(name, _)| name.as_str());
        fit.or(current).or_else(|| Some(self.best(&Request::Latest, &all).first()?.0)).map(str::to_owned)
    }

    /// The file, and warnings about aliases. `taken` has the names that some file has already.
    pub fn render(
        &self,
        default: Option<String>,
        taken: &HashSet<&str>,
        yielded: Option<&str>,
    ) -> (String, Vec<String>) {
        let mut warnings = Vec::new();
        let mut symbols = BTreeMap::from_iter(default.map(|module| (DEFAULT.to_owned(), module)));
        for (symbol, candidates) in self.candidates() {
            let module = if symbol == DEFAULT || !is_plain_word(&symbol) {
                Err("cannot be part of a module's name".to_owned())
            } else if taken.contains(symbol.as_str()) {
                Err("is the name of a module".to_owned())
            } else {
                self.resolve(&symbol, self.settings.without_alias(&Request::from(symbol.clone())), &candidates)
            };
            match module {
                Ok(module) => {
                    symbols.insert(symbol, module);
                }
                Err(cause) if self.settings.aliases.contains_key(&symbol) => {
                    warnings.push(format!("the alias `{symbol}` is left out: it {cause}"));
                }
                Err(_) => {}
            }
        }

        let name = self.settings.modules.name();
        let mut text = yielded.map(|module| format!("# {YIELDED} {module}\n")).unwrap_or_default();
        let unfit = Vec::from_iter(self.published.keys().filter(|module| self.unfit.contains(*module)).cloned());
        if !unfit.is_empty() {
            text += &format!("# {UNFIT} {}\n", unfit.join(" "));
        }
        for (symbol, module) in &symbols {
            text += &format!("module-version {name}/{module} {symbol}\n");
        }
        for (module, _) in self.published.iter().filter(|(_, module)| module.is_hidden) {
            text += &format!(
                "if {{[llength [info commands module-hide]]}} {{module-hide {name}/{module}}} \
                 else {{hide-version {name}/{module}}}\n"
            );
        }
        (stamp::stamped(Language::Tcl, &text), warnings)
    }

    /// Each further name, with the modules that it could stand for.
    fn candidates(&self) -> BTreeMap<String, Vec<Entry<'_>>> {
        let mut candidates: BTreeMap<String, Vec<Entry>> = BTreeMap::new();
        // Left to themselves, the module systems take `6.2` for whatever sorts last, retired or not.
        for (name, module) in self.published {
            let numbers = module.version.numbers();
            for length in 1..=numbers.len() {
                candidates.entry(Version::release(&numbers[..length]).to_string()).or_default().push((name, module));
            }
        }
        for alias in self.settings.aliases.keys() {
            // The alias `v6` redefines `6` too.
            let as_version = Request::from(alias.clone()).to_string();
            if let Some(modules) = candidates.get_mut(&as_version) {
                *modules = Vec::from_iter(self.published);
            }
            candidates.insert(alias.clone(), Vec::from_iter(self.published));
        }
        candidates
    }

    /// Between equal builds: the one with the bare version for a name, else the one that `symbol` meant before.
    fn resolve(&self, symbol: &str, request: &Request, candidates: &[Entry]) -> Result<String, String> {
        let best = self.best(request, candidates);
        let bare = best.iter().find(|(name, module)| module.version.to_string() == **name);
        let as_before = best.iter().find(|(name, _)| self.previous.0.get(symbol) == Some(name));
        match (&best[..], bare.or(as_before)) {
            ([], _) => Err("fits no published module".to_owned()),
            ([(name, _)], _) | (_, Some((name, _))) => Ok((*name).clone()),
            // The module system's own choice could be an unfit one.
            ([(name, _), ..], _)
                if symbol != DEFAULT && candidates.iter().any(|(one, _)| self.unfit.contains(*one)) =>
            {
                Ok((*name).clone())
            }
            _ => {
                let names = Vec::from_iter(best.iter().map(|(name, _)| name.as_str()));
                Err(format!("fits several modules equally: {}", names.join(", ")))
            }
        }
    }

    /// The modules that fit best, by the rules by which `activate` ranks stacks.
    fn best<'a>(&self, request: &Request, candidates: &[Entry<'a>]) -> Vec<Entry<'a>> {
        let rank = |(name, module): &Entry<'a>| (self.unfit.contains(*name), preference(module));
        let mut fitting = candidates.to_vec();
        fitting.retain(|(name, module)| fits(request, name, module));
        let best = fitting.iter().map(rank).min();
        fitting.retain(|entry| Some(rank(entry)) == best);
        fitting
    }
}

fn preference(module: &Identity) -> Preference<'_> {
    Preference::new(&module.version, module.is_hidden, module.is_retired)
}

fn fits(request: &Request, name: &str, module: &Identity) -> bool {
    let name = (name != "system").then_some(name);
    let stack = Description { version: &module.version, hash: &module.hash, name, root: &module.root };
    match request {
        Request::Path(path) => module.root == *path.canonicalize().as_ref().unwrap_or(path),
        _ => request.may_select(stack, module.is_hidden),
    }
}
