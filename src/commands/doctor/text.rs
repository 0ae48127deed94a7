//! The report for people. Nothing is wrapped, so that a fix can be copied as one line.

use super::Report;
use super::facts::{BuildFacts, Facts, PackageFacts};
use super::program::{ProgramFacts, RunFacts};
use super::scope::Scope;
use crate::base::text::listed;
use crate::checks::Finding;
use crate::stack::target::Target;
use crate::ui;

pub fn report(report: &Report, is_as_activated: bool) -> String {
    let mut sections = vec![machine(&report.facts, is_as_activated), variables(&report.facts)];
    sections.push(rows(&Vec::from_iter(report.facts.python.iter().map(|package| ("Python", framework(package))))));
    sections.extend(report.builds.iter().map(build));
    sections.extend(report.run.iter().map(run));
    let programs = report.binary.iter().chain(report.run.iter().flat_map(|run| &run.programs));
    sections.extend(programs.flat_map(|program| [code(program, report.run.is_some()), libraries(program)]));
    sections.extend(report.findings.iter().map(finding));
    let errors = report.findings.iter().filter(|finding| finding.is_error()).count();
    let has_failed = report.run.as_ref().is_some_and(|run| run.exit_status != Some(0));
    if !report.findings.is_empty() {
        sections.push(format!(
            "{}, {}\n",
            counted(errors, "error"),
            counted(report.findings.len() - errors, "warning")
        ));
    }
    // A warning is not known to be why the command failed.
    if report.findings.is_empty() || (has_failed && errors == 0) {
        sections.push(nothing_found(&report.scope, has_failed));
    }
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

fn machine(facts: &Facts, is_as_activated: bool) -> String {
    let state = if is_as_activated { ", as activation would leave this shell" } else { "" };
    let stack = facts
        .stack
        .as_ref()
        .map(|stack| format!("{} (version {}, {}) in {}{state}", stack.id, stack.version, stack.origin, stack.root));
    rows(&[
        ("rocmenv", env!("CARGO_PKG_VERSION").to_owned()),
        ("stack", stack.unwrap_or_else(|| "none is in use".to_owned())),
        ("parts", facts.stack.as_ref().map(|stack| stack.parts.join(", ")).unwrap_or_default()),
        ("installed", or_none(facts.installed.join(", "))),
        ("GPUs", facts.gpus.clone()),
        ("driver", facts.driver.clone()),
    ])
}

fn variables(facts: &Facts) -> String {
    facts.variables.iter().map(|(name, value)| ui::plain(format!("{name}={value}\n"))).collect()
}

fn framework(package: &PackageFacts) -> String {
    let mut text = format!("{} {}, for {}", package.name, package.version, package.built_for);
    if !package.targets.is_empty() {
        text += &format!(" ({})", Target::join(&package.targets, ", "));
    }
    text + &package.runtime.as_ref().map(|file| format!(", loads {file}")).unwrap_or_default()
}

fn build(folder: &BuildFacts) -> String {
    rows(&[
        ("build", folder.dir.clone()),
        ("names", if folder.stacks.is_empty() { "no stack".to_owned() } else { folder.stacks.join("; ") }),
        ("builds for", Target::join(&folder.targets, ", ")),
    ])
}

fn run(run: &RunFacts) -> String {
    let ended = match (run.exit_status, run.signal) {
        (_, Some(signal)) => format!("by signal {signal}"),
        (status, None) => format!("with status {}", status.unwrap_or_default()),
    };
    let of_rocm = if run.programs.is_empty() { ", of which none loaded ROCm" } else { "" };
    rows(&[
        ("command", shell_words::join(&run.command)),
        ("ended", ended),
        ("processes", format!("{}{of_rocm}", run.processes)),
    ])
}

fn nothing_found(scope: &Scope, has_failed: bool) -> String {
    let details = rows(&[
        ("examined", listed(&scope.examined)),
        ("left out", scope.not_examined.to_owned()),
        ("try next", scope.next.to_owned()),
    ]);
    format!("{}\n{details}", ui::paint(if has_failed { ui::CAUTION } else { ui::GOOD }, scope.when_none))
}

fn code(binary: &ProgramFacts, was_run: bool) -> String {
    let satisfied_by = (!binary.libraries.is_empty() && !was_run).then(|| or_none(binary.satisfied_by.join(", ")));
    rows(&[
        ("file", binary.file.clone()),
        ("built by", binary.built_by.join(", ")),
        ("built for", or_none(Target::join(&binary.targets, ", "))),
        ("node has", Target::join(&binary.node_targets, ", ")),
        ("site has", Target::join(&binary.site_targets, ", ")),
        ("loads with", satisfied_by.unwrap_or_default()),
    ])
}

fn libraries(binary: &ProgramFacts) -> String {
    let lines = binary.libraries.iter().map(|library| {
        let stack = library.stack.as_ref().map(|id| format!(" (ROCm {id})")).unwrap_or_default();
        let path =
            library.path.as_ref().map_or(ui::paint(ui::BAD, "not found"), |path| ui::plain(format!("{path}{stack}")));
        let needer = library.needed_by.first().map(|file| format!("needed by {file}"));
        let through = library.through.as_ref().map(|rule| format!("found through {rule}"));
        let why = Vec::from_iter(needer.into_iter().chain(through)).join(", ");
        format!("{} => {path}\n    {}\n", ui::plain(&library.name), ui::paint(ui::FAINT, why))
    });
    lines.collect()
}

fn finding(finding: &Finding) -> String {
    let label = ui::paint(ui::STRONG, if finding.fix.is_command() { "run:" } else { "fix:" });
    let evidence = String::from_iter(finding.shown_evidence().iter().map(|line| format!("  - {}\n", ui::plain(line))));
    format!("{}\n{evidence}  {label} {}\n", ui::headline(finding), ui::plain(&finding.fix))
}

/// A row with no value is left out.
fn rows(rows: &[(&str, String)]) -> String {
    let rows = rows.iter().filter(|(_, value)| !value.is_empty());
    rows.map(|(label, value)| format!("{} {}\n", ui::paint(ui::STRONG, format!("{label:11}")), ui::plain(value)))
        .collect()
}

fn or_none(list: String) -> String {
    if list.is_empty() { "none".to_owned() } else { list }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
