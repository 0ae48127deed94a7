//! Reports as people read them.

use anstyle::Style;

use crate::base::error::{Error, Status};
use crate::checks::{Finding, Kind};
use crate::selftest::{Cause, NodeReport, Report, Stage, StageStatus, Verdict};
use crate::ui::{self, BAD, CAUTION, FAINT, GOOD};

const INDENT: &str = "      ";

/// A line, and under it the command that failed, its output, and the causes.
pub fn stage(stage: &Stage) -> String {
    let outcome = &stage.outcome;
    let status = ui::paint(status_style(outcome.status), format!("{:7}", outcome.status));
    let time = if stage.seconds < 0.1 { String::new() } else { ui::paint(FAINT, format!(" ({:.1} s)", stage.seconds)) };
    let mut text = format!("  {status} {:14} {}{time}\n", stage.name, ui::plain(&outcome.detail));
    if let Some(log) = &outcome.log {
        text += &format!("{INDENT}{}\n", ui::paint(ui::STRONG, format!("$ {}", log.command)));
        text.extend(log.output.lines().map(|line| format!("{INDENT}| {}\n", ui::plain(line))));
    }
    text += &causes(&outcome.findings, &outcome.detail);
    text.extend(outcome.hint.iter().map(|hint| format!("{INDENT}hint: {}\n", ui::plain(hint))));
    text
}

pub fn node(node: &NodeReport) -> String {
    let mut text = format!("{} {} ({}): {}\n", node.host, node.verdict, node.cause, ui::plain(&node.detail));
    for (name, value) in [("driver", &node.driver), ("firmware", &node.firmware)] {
        text.extend(value.iter().map(|value| format!("{INDENT}{name}: {}\n", ui::plain(value))));
    }
    text + &causes(&node.findings, &node.detail)
}

/// A finding that `detail` has just given is not said again.
fn causes(findings: &[Finding], detail: &str) -> String {
    let mut text = String::new();
    for with_one_fix in findings.chunk_by(|a, b| a.fix == b.fix) {
        for finding in with_one_fix.iter().filter(|finding| !detail.starts_with(&finding.message)) {
            text += &format!("{INDENT}{}\n", ui::headline(finding));
        }
        text += &format!("{INDENT}fix: {}\n", ui::plain(&with_one_fix[0].fix));
    }
    text
}

pub fn verdict(report: &Report) -> String {
    format!("ROCm {}: {}\n", ui::plain(&report.stack), ui::paint(verdict_style(report.verdict), &report.summary))
}

/// As in `ROCm 6.2.4 failed (gpu): only 7 of 8 GPUs answered`, which can be a node's drain reason.
pub fn brief(report: &Report) -> String {
    let (cause, detail) = report.cause();
    let cause = if cause == Cause::None { String::new() } else { format!(" ({cause})") };
    let damage = report.findings.iter().find(|finding| finding.kind == Kind::DamagedStack && !finding.is_error());
    let warning = damage.map(|damage| format!("; warning: {}", damage.message)).unwrap_or_default();
    one_line(&format!("ROCm {} {}{cause}: {detail}{warning}", report.stack, brief_verdict(report)))
}

/// For a test that could not start.
pub fn brief_error(error: &Error) -> String {
    let cause = if error.status == Status::NotRun { Cause::Setup } else { Cause::Stack };
    one_line(&format!("ROCm {} ({cause}): {}", cause.verdict(), error.message))
}

/// A health check drains its node on a failure, so without a launcher only a cause on that node is one.
pub fn brief_verdict(report: &Report) -> Verdict {
    if report.job.is_some() { report.verdict } else { report.cause().0.verdict() }
}

fn one_line(text: &str) -> String {
    ui::plain(Vec::from_iter(text.split_whitespace()).join(" ")) + "\n"
}

/// Stacks by stages.
pub fn table(reports: &[Report]) -> String {
    let stages = reports.first().map(|report| report.stages.as_slice()).unwrap_or_default();
    let names: Vec<String> = stages.iter().map(|stage| stage.name.to_string().to_uppercase()).collect();
    let header: Vec<&str> =
        ["STACK"].into_iter().chain(names.iter().map(String::as_str)).chain(["VERDICT", "RAN ON"]).collect();
    let row = |report: &Report| {
        let statuses =
            report.stages.iter().map(|stage| ui::paint(status_style(stage.outcome.status), stage.outcome.status));
        let verdict = ui::paint(verdict_style(report.verdict), report.verdict);
        let ran_on = report.ran_on.map_or("-".to_owned(), |ran_on| ran_on.to_string());
        [ui::plain(&report.stack)].into_iter().chain(statuses).chain([verdict, ran_on]).collect()
    };
    ui::table(&header, &reports.iter().map(row).collect::<Vec<_>>())
}

fn status_style(status: StageStatus) -> Style {
    match status {
        StageStatus::Passed => GOOD,
        StageStatus::Failed => BAD,
        StageStatus::Skipped => FAINT,
    }
}

fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Passed => GOOD,
        Verdict::NotRun => CAUTION,
        Verdict::Failed => BAD,
    }
}
