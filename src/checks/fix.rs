//! What to do about a finding. Changes to the shell are data, and become its code only when they are printed.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fmt;

use crate::activation::plan::Action;
use crate::activation::{Options, generated};
use crate::base::env::{self, Env, VarName};
use crate::base::flags;
use crate::base::text::listed;
use crate::evidence::Evidence;
use crate::evidence::binary::loader::{Library, Source};
use crate::shell::Shell;
use crate::stack::{Layout, Stack};

/// One entry of a colon list, by the list's name.
pub type Entry<'e> = (&'static str, &'e OsStr);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fix {
    /// With the calling shell, and the command that starts rocmenv there.
    Steps {
        caller: Box<(Shell, String)>,
        steps: Vec<Step>,
    },
    /// It changes files, and reads the same in every shell.
    Command(String),
    Advice(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// The stack, by a name that selects it.
    Activate(String, Options),
    Deactivate,
    /// `None` unsets it.
    Set(VarName, Option<OsString>),
    Run(String),
}

impl Fix {
    /// Whether it can be pasted into the calling shell.
    pub fn is_command(&self) -> bool {
        !matches!(self, Self::Advice(_))
    }

    pub fn steps(&self) -> &[Step] {
        if let Self::Steps { steps, .. } = self { steps } else { &[] }
    }

    pub fn activation(&self) -> Option<&Step> {
        self.steps().iter().find(|step| matches!(step, Step::Activate(..)))
    }

    /// Both, if this one changes the shell and `next` is a command. Otherwise `next` alone.
    pub fn then(mut self, next: Self) -> Self {
        let Self::Steps { steps, .. } = &mut self else { return next };
        match next {
            Self::Steps { steps: more, .. } => steps.extend(more),
            Self::Command(command) => steps.push(Step::Run(command)),
            Self::Advice(_) => return next,
        }
        self
    }
}

impl<T: Into<String>> From<T> for Fix {
    fn from(advice: T) -> Self {
        Self::Advice(advice.into())
    }
}

impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((shell, rocmenv), steps) = match self {
            Self::Steps { caller, steps } => (&**caller, steps),
            Self::Command(text) | Self::Advice(text) => return f.write_str(text),
        };
        // With `--shell`, the wrapper from `init` passes the code on instead of evaluating it in a subshell.
        let evaluated = |words: &str| shell.evaluation(&format!("{rocmenv} {words} --shell {}", shell.name()));
        let code = steps.iter().map(|step| match step {
            Step::Activate(stack, options) => {
                let options = options.arguments().into_iter().map(|word| word.display().to_string());
                evaluated(&shell_words::join(["activate".to_owned(), stack.clone()].into_iter().chain(options)))
            }
            Step::Deactivate => evaluated("deactivate"),
            Step::Set(name, value) => shell.statement(name, value.as_deref()).unwrap_or_default(),
            Step::Run(command) => command.clone(),
        });
        f.write_str(&Vec::from_iter(code).join("; "))
    }
}

impl Evidence<'_> {
    pub(super) fn steps(&self, steps: Vec<Step>) -> Fix {
        Fix::Steps { caller: Box::new((self.shell, self.command.clone())), steps }
    }

    /// Sets each variable, or unsets it for `None`. A value that does not fit on one line gets advice instead.
    pub(super) fn set<'n>(&self, changes: impl IntoIterator<Item = (&'n str, Option<OsString>)>) -> Fix {
        let changes = Vec::from_iter(changes);
        let steps = changes.iter().map(|(name, value)| {
            let name = VarName::try_from((*name).to_owned()).ok()?;
            self.shell.statement(&name, value.as_deref()).map(|_| Step::Set(name, value.clone()))
        });
        match steps.collect() {
            Some(steps) => self.steps(steps),
            None => format!("correct {}", listed(changes.iter().map(|(name, _)| name))).into(),
        }
    }

    /// Gives each variable the value that the stack needs, which for many is none.
    pub(super) fn correct(&self, names: &[&str]) -> Fix {
        // Only an activation writes the files that some of the values name.
        if let Some(stack) = self.activated_stack()
            && let Some(after) = self.after_activation(stack, &self.options())
            && names.iter().any(|name| after.path(name).is_some_and(generated::contains))
        {
            return self.activate(stack);
        }
        // The distribution's tools find their parts unaided, unless ROCM_PATH turns their search off.
        let is_steered = |stack: &&Stack| {
            stack.layout != Layout::System || self.is_activated() || self.env.path("ROCM_PATH") == Some(&stack.root)
        };
        let plan = self.stack.filter(is_steered).and_then(|stack| self.machine.plan(stack, &self.options()));
        let value = |name: &str| match &plan.as_ref()?.steps.get(name)?.action {
            Action::Set(value) => Some(value.clone()),
            _ => None,
        };
        self.set(names.iter().map(|name| (*name, value(name))))
    }

    /// An entry that a process had, and that this shell lacks, was added by the command itself.
    pub(super) fn remove(&self, entries: &[Entry]) -> Fix {
        match entries.iter().find(|entry| without(self.env, &[**entry]).is_empty()) {
            Some((list, entry)) => in_the_command(&format!("puts {} on {list}", entry.display())),
            None => self.set(without(self.env, entries)),
        }
    }

    pub(super) fn activate(&self, stack: &Stack) -> Fix {
        self.activate_with(stack, &self.options(), &[])
    }

    /// Activation takes out only what lies in another stack or what it put there, so any of the
    /// `unwanted` entries that it would leave are removed after it.
    pub(super) fn activate_with(&self, stack: &Stack, options: &Options, unwanted: &[Entry]) -> Fix {
        let name = match &self.stack_name {
            Some(name) if self.stack.is_some_and(|own| own.root == stack.root) => name,
            _ => &stack.id,
        };
        let activation = self.steps(vec![Step::Activate(name.clone(), options.clone())]);
        match self.after_activation(stack, options) {
            Some(after) => activation.then(self.set(without(&after, unwanted))),
            None => format!("start a new shell, and there run {activation}").into(),
        }
    }
}

/// The new value of each list in `env` that holds one of `entries`.
fn without(env: &Env, entries: &[Entry]) -> Vec<(&'static str, Option<OsString>)> {
    let lists = BTreeSet::from_iter(entries.iter().map(|(list, _)| *list));
    let edit = |list: &'static str| {
        let mut before = env::entries(env.get(list));
        if list == "LD_PRELOAD" {
            before = before.into_iter().flat_map(|entry| flags::words(Some(entry))).collect();
        }
        let after = Vec::from_iter(before.iter().filter(|entry| !entries.contains(&(list, entry))));
        (after.len() < before.len()).then(|| (list, (!after.is_empty()).then(|| env::join(&after, ":"))))
    };
    lists.into_iter().filter_map(edit).collect()
}

/// The entry of a variable that decided where a library comes from.
pub fn entry_behind(library: &Library) -> Option<Entry<'_>> {
    match library.place()? {
        _ if library.preloaded => Some(("LD_PRELOAD", OsStr::new(&library.name))),
        (_, Source::LibraryPath { entry }) => Some(("LD_LIBRARY_PATH", entry)),
        _ => None,
    }
}

/// The fix for a library that an RPATH chose, which no change to the shell can replace.
pub fn past_rpath(library: &Library) -> Option<Fix> {
    let (_, Source::Rpath { of, entry }) = library.place()? else { return None };
    let (file, entry) = (of.display(), entry.display());
    Some(
        format!(
            "an RPATH outranks every variable: link {file} again without `{entry}`, or take that out with patchelf"
        )
        .into(),
    )
}

pub fn in_the_command(deed: &str) -> Fix {
    format!("the command itself {deed}, as a launcher script may: correct that there, and not in this shell").into()
}
