//! What this shell, this node and these stacks add to each known message.

use super::{elsewhere, may_explain, sources};
use crate::checks::{
    Evidence, Finding, Fix, Kind, Rule, Severity, Subject, bitcode, choice, combine, gpus, libraries, listed, node,
    python, symbols, title, wanted,
};
use crate::evidence::gpu::Availability;
use crate::evidence::log::{Line, Log};
use crate::knowledge::messages::About;

/// The findings, and whether a fault of the shell accounts for one of them.
pub fn explain(evidence: &Evidence, log: &Log, in_shell: &[Finding]) -> (Vec<Finding>, bool) {
    let is_hidden = |kind| log.lines.iter().any(|other| other.message.hides.contains(&kind));
    let (mut findings, mut is_explained) = (Vec::<Finding>::new(), false);
    for line in log.lines.iter().filter(|line| !is_hidden(line.message.kind) && concerns_rocm(evidence, line)) {
        let quote = format!("line {}, \"{}\"", line.number, line.text);
        let severity = line.message.severity.unwrap_or(Severity::Error);
        let finding = if let Some(cause) = on_this_node(evidence, line).or_else(|| in_a_wheel(evidence, line)) {
            Finding { severity, ..cause }
        } else if let Some(cause) = in_shell.iter().find(|finding| is_cause_of(line, finding)) {
            is_explained = true;
            let finding = Finding { severity: severity.min(cause.severity), ..cause.clone().after("in this shell, ") };
            finding.with(&line.message.cause)
        } else if let Some(cause) = by_its_own_words(evidence, log, line) {
            is_explained |= cause.rule != Rule::RanElsewhere;
            Finding { severity, ..cause }
        } else if line.message.about == Some(About::Library) && evidence.has_sound_run() {
            // The command did without the library.
            from_the_table(evidence, line, Severity::Warning)
        } else {
            from_the_table(evidence, line, severity)
        };
        // A second symptom of one cause adds nothing.
        if !findings.iter().any(|earlier| combine::have_one_cause(earlier, &finding)) {
            findings.push(Finding { evidence: [vec![quote], finding.evidence].concat(), ..finding });
        }
    }
    (findings, is_explained)
}

/// Traces the symbol or the path that the line names. Failing that, asks whether the process ran somewhere else.
fn by_its_own_words(evidence: &Evidence, log: &Log, line: &Line) -> Option<Finding> {
    if line.message.about == Some(About::Symbol) {
        return symbols::behind(evidence, line).or_else(|| missing_version(evidence, line));
    }
    let mut mentions = log.paths.iter().filter(|mention| mention.line == line.number);
    mentions.find_map(|mention| sources::trace(evidence, mention)).or_else(|| elsewhere::behind(evidence, line))
}

fn missing_version(evidence: &Evidence, line: &Line) -> Option<Finding> {
    let mut loads = evidence.machine.loads(&line.needer(evidence.working_dir)?);
    loads.missing_versions.retain(|missing| line.text.contains(&missing.version));
    loads.libraries.retain(|library| library.path().is_some());
    libraries::of_processes(evidence, &[loads]).into_iter().next()
}

fn concerns_rocm(evidence: &Evidence, line: &Line) -> bool {
    // The distribution's stack and conda's share their folders with everything else.
    let is_in_a_stack = |name: &str| evidence.providers(name).iter().any(|(stack, _)| stack.layout.is_dedicated());
    !line.message.if_rocms || line.subject.as_deref().is_some_and(is_in_a_stack) || in_a_wheel(evidence, line).is_some()
}

fn in_a_wheel(evidence: &Evidence, line: &Line) -> Option<Finding> {
    if line.message.if_rocms { python::needing(evidence, line.subject.as_deref()?) } else { None }
}

fn is_cause_of(line: &Line, finding: &Finding) -> bool {
    let known = &line.message;
    let fits = match (known.about, &line.subject) {
        (Some(About::Library), Some(name)) => finding.is_error() && finding.is_about_library(name),
        (Some(About::Symbol), Some(name)) if finding.is_about_library(name) => return true,
        (Some(About::Symbol), _) | (_, None) => may_explain(finding),
        (_, Some(_)) => finding.is_error(),
    };
    fits && (known.rules.contains(&finding.rule) || (known.shell.contains(&finding.kind) && !finding.rule.is_narrow()))
}

fn on_this_node(evidence: &Evidence, line: &Line) -> Option<Finding> {
    let (state, fix) = match evidence.node.as_ref()?.hardware.availability() {
        Availability::NoGpu if line.message.no_gpu => (
            "this node has none",
            "run it on a node with a GPU, as in a job that asks for one; if it ran on one, run `rocmenv doctor` there",
        ),
        Availability::Withheld if line.message.no_gpu => {
            ("this job or container is given none", "ask the scheduler for a GPU, as with `--gpus 1`")
        }
        _ => return node::explain(evidence, line.message.kind, &line.text),
    };
    Some(Finding::error(Rule::NoGpu, format!("HIP did not find the GPU, and {state}"), fix))
}

fn from_the_table(evidence: &Evidence, line: &Line, severity: Severity) -> Finding {
    let known = &line.message;
    let (here, fix) = match (known.about, line.subject.as_deref(), known.needs.zip(evidence.stack)) {
        (.., Some((component, stack))) if stack.place(component).is_none() => {
            let lack = format!("{} lacks {}", title(stack), component.description());
            let install = || format!("install {} for ROCm {}", component.description(), stack.version).into();
            (Some(lack), Some(if component.is_essential() { libraries::complete_stack(evidence) } else { install() }))
        }
        (Some(About::Target), Some(target), _) => for_target(evidence, target),
        (Some(about), Some(name), _) if about != About::Symbol => {
            let (here, fix) = wanted::look_up(evidence, about, name);
            (Some(here), fix)
        }
        _ => {
            let gpus = Some(gpus::present(evidence)).filter(|gpus| known.kind == Kind::GpuTarget && !gpus.is_empty());
            let fix = if known.activate { choice::activation(evidence) } else { None };
            (gpus.map(|gpus| format!("the GPU is {}", listed(gpus))), fix)
        }
    };
    let is_for_want_of_a_stack = evidence.stack.is_none() && known.about == Some(About::Program);
    let kind = if is_for_want_of_a_stack { Kind::NoStack } else { known.kind };
    let message = format!("{}{}", known.cause, here.map(|here| format!(". Here, {here}")).unwrap_or_default());
    let finding = Finding::new(Rule::KnownMessage, severity, message, fix.unwrap_or(known.fix.as_str().into()));
    let subject = line.subject.clone().map_or(Subject::Line(line.number), Subject::Name);
    Finding { kind, ..finding.about([subject]) }
}

/// If the shell's own stack knows the target, the build used another compiler or wrote the target wrongly.
fn for_target(evidence: &Evidence, target: &str) -> (Option<String>, Option<Fix>) {
    let (here, fix) = bitcode::other_builders(evidence, target);
    let own_knows_it = evidence.builders(target).iter().any(|able| evidence.uses(able));
    (Some(here), if own_knows_it { choice::activation(evidence) } else { Some(fix) })
}
