//! One cause of trouble, with its evidence and its cure. Logic reads the rule and the subjects, and never the words.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::fix::Fix;
use crate::base::error::Error;
use crate::knowledge::names::stem;
use crate::knowledge::{Kind, Rule, Severity};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Worded", into = "Worded")]
pub struct Finding {
    pub rule: Rule,
    pub kind: Kind,
    pub severity: Severity,
    pub subjects: Vec<Subject>,
    /// The cause, in one short sentence.
    pub message: String,
    /// What else shows it, or follows from it: a line each.
    pub evidence: Vec<String>,
    pub fix: Fix,
}

/// What a finding is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Path(PathBuf),
    Variable(&'static str),
    /// By its id.
    Stack(String),
    /// A library, header, package, program or target, as it was asked for.
    Name(String),
    /// Every version of a library, by its stem.
    Library(String),
    /// Of the log.
    Line(u64),
}

/// A finding as JSON holds it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Worded {
    pub rule: Rule,
    pub kind: Kind,
    pub severity: Severity,
    /// The cause and its evidence together.
    pub message: String,
    #[serde(skip_deserializing)]
    pub evidence: Vec<String>,
    pub fix: String,
    pub fix_is_command: bool,
}

impl Finding {
    pub fn new(rule: Rule, severity: Severity, message: impl Into<String>, fix: impl Into<Fix>) -> Self {
        let (message, fix) = (message.into(), fix.into());
        Self { rule, kind: rule.kind(), severity, subjects: Vec::new(), evidence: Vec::new(), message, fix }
    }

    pub fn error(rule: Rule, message: impl Into<String>, fix: impl Into<Fix>) -> Self {
        Self::new(rule, Severity::Error, message, fix)
    }

    pub fn warning(rule: Rule, message: impl Into<String>, fix: impl Into<Fix>) -> Self {
        Self::new(rule, Severity::Warning, message, fix)
    }

    /// The error's hint is the fix.
    pub fn of_error(rule: Rule, error: Error) -> Self {
        Self::error(rule, error.message, error.hint.unwrap_or_default())
    }

    pub fn about(mut self, subjects: impl IntoIterator<Item = Subject>) -> Self {
        self.subjects.extend(subjects);
        self
    }

    pub fn about_files(self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.about(paths.into_iter().map(|path| Subject::Path(path.into())))
    }

    pub fn with(mut self, line: impl Into<String>) -> Self {
        self.evidence.push(line.into());
        self
    }

    /// The first lines of the evidence, and a count of the rest.
    pub fn shown_evidence(&self) -> Vec<String> {
        const MOST: usize = 5;
        match self.evidence.split_at_checked(MOST - 1) {
            Some((first, rest)) if rest.len() > 1 => [first, &[format!("and {} more", rest.len())]].concat(),
            _ => self.evidence.clone(),
        }
    }

    /// With the evidence as a part of the message.
    pub fn flattened(self) -> Self {
        let message = [vec![self.message.clone()], self.shown_evidence()].concat().join("; ");
        Self { message, evidence: Vec::new(), ..self }
    }

    /// Puts `words` before the message.
    pub fn after(self, words: &str) -> Self {
        Self { message: format!("{words}{}", self.message), ..self }
    }

    pub fn into_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.subjects.iter().filter_map(|subject| if let Subject::Path(path) = subject { Some(&**path) } else { None })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.subjects.iter().filter_map(|subject| if let Subject::Name(name) = subject { Some(&**name) } else { None })
    }

    /// A library's file may have more numbers than the name that it is asked for by.
    pub fn is_about_library(&self, name: &str) -> bool {
        self.subjects.iter().any(|subject| match subject {
            Subject::Name(own) => own.rsplit('/').next() == Some(name),
            Subject::Library(own) => own == stem(name),
            Subject::Path(path) => path.file_name().is_some_and(|own| own.to_string_lossy().starts_with(name)),
            _ => false,
        })
    }
}

impl From<Finding> for Worded {
    fn from(finding: Finding) -> Self {
        let evidence = finding.shown_evidence();
        let Finding { rule, kind, severity, message, fix, .. } = finding.flattened();
        Self { rule, kind, severity, message, evidence, fix: fix.to_string(), fix_is_command: fix.is_command() }
    }
}

impl From<Worded> for Finding {
    fn from(Worded { rule, kind, severity, message, fix, fix_is_command, .. }: Worded) -> Self {
        let fix = if fix_is_command { Fix::Command(fix) } else { Fix::Advice(fix) };
        Self { kind, ..Self::new(rule, severity, message, fix) }
    }
}
