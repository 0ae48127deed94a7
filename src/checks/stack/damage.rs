//! `damaged-stack`: a file of the stack cannot do its job.

use std::collections::BTreeMap;
use std::path::Path;

use crate::checks::{Evidence, Finding, Fix, Origin, Rule, Severity, Stack, Subject, gpus, listed, title};
use crate::evidence::stack::damage::{Damage, Fault};
use crate::knowledge::names::{is_rocm_library, stem};

/// Files that one step mends share a finding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Repair {
    Reinstall,
    Link,
    Mode(&'static str),
    Remount,
}

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    let Some(stack) = evidence.stack else { return Vec::new() };
    let gpus = [gpus::wanted(evidence), gpus::present(evidence)].concat();
    let mut groups: BTreeMap<Repair, Vec<&Damage>> = BTreeMap::new();
    for damage in &evidence.stack_files.damage {
        // A program that is built already has no use for the compiler.
        let is_needed = evidence.programs.is_empty() || !damage.component.libraries().is_empty();
        if evidence.is_about_the_shell() || (is_needed && damage.breaks(&gpus)) {
            groups.entry(repair_of(damage)).or_default().push(damage);
        }
    }
    let mut findings = Vec::new();
    for (repair, mut files) in groups {
        files.sort_by_key(|damage| !damage.breaks(&gpus));
        let severity = Severity::error_if(files[0].breaks(&gpus));
        let message = format!("{} is damaged: {}", title(stack), listed(&files));
        let finding = Finding::new(Rule::DamagedFile, severity, message, fix(evidence, stack, repair, &files));
        let removed = files.iter().filter_map(|damage| removed_library(damage));
        findings.push(finding.about_files(files.iter().flat_map(|damage| damage.files())).about(removed));
    }
    findings
}

fn removed_library(damage: &Damage) -> Option<Subject> {
    let name = damage.path.file_name()?.to_str().filter(|name| is_rocm_library(name))?;
    matches!(damage.fault, Fault::Missing | Fault::Dangling { .. }).then(|| Subject::Library(stem(name).to_owned()))
}

fn repair_of(damage: &Damage) -> Repair {
    let is_program = damage.path.parent().is_some_and(|folder| folder.ends_with("bin"));
    match damage.fault {
        Fault::LostLink { .. } => Repair::Link,
        Fault::OnNoexecMount => Repair::Remount,
        Fault::NotExecutable => Repair::Mode("a+rx"),
        Fault::Unreadable | Fault::Private => Repair::Mode(if is_program { "a+rx" } else { "a+rX" }),
        _ => Repair::Reinstall,
    }
}

fn fix(evidence: &Evidence, stack: &Stack, repair: Repair, files: &[&Damage]) -> Fix {
    let command = match repair {
        Repair::Reinstall => return reinstall(stack, &files[0].path).into(),
        Repair::Remount => return "mount its file system without noexec, or move the stack to another".into(),
        Repair::Link => Vec::from_iter(files.iter().filter_map(|damage| link(damage))).join("; "),
        Repair::Mode(mode) => {
            format!("chmod {mode} {}", Vec::from_iter(files.iter().map(|damage| quoted(&damage.path))).join(" "))
        }
    };
    if evidence.stack_files.may_repair {
        Fix::Command(command)
    } else {
        format!("ask the stack's owner to run `{command}`").into()
    }
}

/// A relative link survives a move of the stack.
fn link(damage: &Damage) -> Option<String> {
    let Fault::LostLink { to } = &damage.fault else { return None };
    Some(format!("ln -sfn {} {}", quoted(damage.nearby(to)), quoted(&damage.path)))
}

fn reinstall(stack: &Stack, file: &Path) -> String {
    let how = match stack.origin {
        Origin::System => format!("`dpkg -S {0}` or `rpm -qf {0}` names the package", quoted(file)),
        Origin::Spack => "`spack install --overwrite` builds a package again".to_owned(),
        Origin::Conda => "use `conda install --force-reinstall`".to_owned(),
        Origin::Wheel => "use `pip install --force-reinstall`".to_owned(),
        Origin::EasyBuild => "`eb --rebuild` builds a package again".to_owned(),
        Origin::Nix => "use `nix-store --repair-path`".to_owned(),
        _ => "a full disk or a broken copy is the usual cause".to_owned(),
    };
    format!("restore what is named, or install its package again; {how}")
}

fn quoted(path: &Path) -> String {
    shell_words::quote(&path.to_string_lossy()).into_owned()
}
