//! Applies profiles to a stack.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::placeholders::Expander;
use super::{Action, Asked, FlagList, Inputs, PathList, Plan, Step};
use crate::activation::catalogue;
use crate::base::env::VarName;
use crate::base::text::listed;
use crate::settings::profile::{Condition, Effect, Profile, Rule, Variable};
use crate::stack::{Stack, Template, system};

impl Plan {
    pub fn new(stack: &Stack, profiles: &[Profile], inputs: &Inputs) -> Self {
        let site_rules = stack.policy.variables.iter().map(|(variable, value)| Rule {
            variables: vec![Variable(variable.clone())],
            group: None,
            when: Condition::default(),
            effect: Effect::Set(value.clone()),
            file: None,
            warn: false,
            reason: "the settings ask for it with this stack".to_owned(),
        });
        let site_rules: Vec<Rule> = site_rules.collect();
        let warnings = profiles.iter().flat_map(|profile| profile.warnings.clone());
        let warnings = BTreeSet::from_iter(warnings).into_iter().collect();
        let plan = Self { stack: stack.id.clone(), root: stack.root.clone(), warnings, ..Self::default() };
        let seen = stack.components.values().map(|place| (place.dir.clone().into(), true)).collect();
        let mut resolver = Resolver { plan, stack, inputs, seen };
        for profile in profiles {
            profile.rules.iter().for_each(|rule| resolver.apply(rule, Some(&profile.name)));
        }
        site_rules.iter().for_each(|rule| resolver.apply(rule, None));
        resolver.plan
    }
}

struct Resolver<'a> {
    plan: Plan,
    stack: &'a Stack,
    inputs: &'a Inputs<'a>,
    /// Whether a path exists, so that none is asked about twice.
    seen: BTreeMap<OsString, bool>,
}

impl Resolver<'_> {
    fn apply(&mut self, rule: &Rule, profile: Option<&String>) {
        if !super::holds(&rule.when, self.stack, self.inputs.exists) {
            return;
        }
        let variables = catalogue::variables_of(rule);
        if matches!(rule.effect, Effect::Leave) {
            self.plan.steps.retain(|name, _| !variables.contains(name));
            return;
        }
        let mut expander = Expander::new(self.stack, self.inputs, rule.file.as_ref());
        let earlier_warnings = self.plan.warnings.len();
        let action = self.action(rule, &mut expander);
        if expander.lacked_support_dir {
            self.warn(rule, "it needs a generated file, and there is no folder to write it to (see `support_dir`)");
        }
        for asked in expander.option.take().into_iter().chain(profile.cloned().map(Asked::Profile)) {
            let left_out = &self.plan.warnings[earlier_warnings..];
            self.plan.unmet.extend(left_out.iter().map(|warning| (asked.clone(), warning.clone())));
        }
        let Some(action) = action else { return };
        if rule.warn {
            let verb = if action.writes() { "changed" } else { "left out" };
            self.plan.warnings.push(format!("{verb} {}: {}", listed(&variables), rule.reason));
        }
        for folder in expander.folders {
            if !self.plan.folders.contains(&folder) {
                self.plan.folders.push(folder);
            }
        }
        for variable in &variables {
            self.add(variable, &action, &rule.reason);
        }
    }

    fn action(&mut self, rule: &Rule, expander: &mut Expander) -> Option<Action> {
        Some(match &rule.effect {
            Effect::Leave => return None,
            Effect::Unset => Action::Unset,
            Effect::Set(template) => match self.values(template, expander).into_iter().next()? {
                value if value.is_empty() => Action::Unset,
                value => Action::Set(value),
            },
            Effect::Prepend { entries, keeps_defaults } => {
                let front = self.entries(rule, entries, expander);
                Action::Paths(PathList { front, back: Vec::new(), keeps_defaults: *keeps_defaults })
            }
            Effect::Append(entries) => {
                Action::Paths(PathList { back: self.entries(rule, entries, expander), ..PathList::default() })
            }
            Effect::LeadingFlags(flags) => {
                Action::Flags(FlagList { front: self.flags(rule, flags, expander)?, back: Vec::new() })
            }
            Effect::Flags(flags) => {
                Action::Flags(FlagList { front: Vec::new(), back: self.flags(rule, flags, expander)? })
            }
        })
    }

    fn values(&mut self, template: &Template, expander: &mut Expander) -> Vec<OsString> {
        let mut values = expander.expand(template);
        if template.is_unseen_path() {
            let exists = self.inputs.exists;
            values.retain(|path| !self.stack.prefixes.iter().any(|prefix| prefix.rules_out(Path::new(path))));
            values.retain(|path| *self.seen.entry(path.clone()).or_insert_with(|| exists(Path::new(path))));
        }
        values
    }

    fn entries(&mut self, rule: &Rule, templates: &[Template], expander: &mut Expander) -> Vec<OsString> {
        let mut entries: Vec<OsString> = templates.iter().flat_map(|entry| self.values(entry, expander)).collect();
        entries.retain(|entry| !entry.is_empty() && !system::is_searched_by_default(Path::new(entry)));
        for entry in entries.extract_if(.., |entry| entry.as_bytes().contains(&b':')) {
            self.warn(rule, &format!("a list cannot hold the colon in {}", entry.display()));
        }
        distinct(&entries)
    }

    /// A rule's flags belong together: when one cannot be given, none is.
    fn flags(&mut self, rule: &Rule, templates: &[Template], expander: &mut Expander) -> Option<Vec<OsString>> {
        let mut flags = Vec::new();
        for template in templates {
            let values = distinct(&self.values(template, expander));
            if values.is_empty() {
                return None;
            }
            flags.extend(values);
        }
        if let Some(flag) = flags.iter().find(|flag| !is_plain_flag(flag)) {
            self.warn(rule, &format!("its readers would split or interpret `{}`", flag.display()));
            return None;
        }
        Some(flags)
    }

    fn add(&mut self, name: &VarName, action: &Action, reason: &str) {
        let fresh = || Step { action: action.clone(), reason: reason.to_owned() };
        let step = self.plan.steps.entry(name.clone()).or_insert_with(fresh);
        let had_entries = step.action.writes();
        match (&mut step.action, action) {
            (Action::Paths(list), Action::Paths(more)) => {
                list.front = distinct(more.front.iter().chain(&list.front));
                list.back = distinct(list.back.iter().chain(&more.back).filter(|entry| !list.front.contains(entry)));
                list.keeps_defaults |= more.keeps_defaults;
            }
            (Action::Flags(list), Action::Flags(more)) => {
                for (words, more) in [(&mut list.front, &more.front), (&mut list.back, &more.back)] {
                    if !words.ends_with(more) {
                        // clang takes it for a request for silence only at the very start.
                        let is_said = |word: &&OsString| *word == "#" && words.contains(word);
                        let more: Vec<OsString> = more.iter().filter(|word| !is_said(word)).cloned().collect();
                        words.extend(more);
                    }
                }
            }
            _ => *step = fresh(),
        }
        if action.writes() && step.reason != reason {
            step.reason = if had_entries { format!("{}; {reason}", step.reason) } else { reason.to_owned() };
        }
    }

    fn warn(&mut self, rule: &Rule, cause: &str) {
        let names = listed(catalogue::variables_of(rule));
        self.plan.warnings.push(format!("rocmenv's value is left out of {names}: {cause}"));
    }
}

/// hipcc pastes flags into a shell command, and clang splits its own variable at spaces.
fn is_plain_flag(flag: &OsStr) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"#%+,-./:=@^_~".contains(byte);
    !flag.is_empty() && flag.as_bytes().iter().all(is_plain)
}

fn distinct<'a>(items: impl IntoIterator<Item = &'a OsString>) -> Vec<OsString> {
    let mut seen = BTreeSet::new();
    items.into_iter().filter(|item| seen.insert(*item)).cloned().collect()
}
