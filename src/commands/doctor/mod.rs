//! `doctor`.

mod facts;
mod program;
mod scope;
mod subject;
mod text;

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;

use crate::base::error::{Result, Status};
use crate::base::host::Host;
use crate::base::{interrupt, json};
use crate::checks::{self, Finding, trial};
use crate::cli::Doctor;
use crate::evidence::Evidence;
use crate::evidence::build::BuildFolder;
use crate::evidence::elsewhere::Elsewhere;
use crate::evidence::gpu::Node;
use crate::evidence::log::Log;
use crate::evidence::node::NodeEvidence;
use crate::evidence::pin::Pin;
use crate::evidence::program::Program;
use crate::evidence::python::Python;
use crate::evidence::run;
use crate::evidence::stack::StackEvidence;
use crate::evidence::toolchain::Toolchain;
use crate::knowledge::messages::Messages;
use crate::settings::Settings;
use crate::ui;
use facts::{BuildFacts, Facts};
use program::{ProgramFacts, RunFacts};
use scope::Scope;
use subject::{Call, Subject};

/// Of those that a command ran, or that a log names.
const PROGRAMS_IN_A_TRIAL: usize = 4;

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    facts: Facts,
    #[serde(skip_serializing_if = "Option::is_none")]
    binary: Option<ProgramFacts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<RunFacts>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    builds: Vec<BuildFacts>,
    findings: Vec<Finding>,
    #[serde(flatten)]
    scope: Scope,
}

pub fn run(args: &Doctor, host: &Host) -> Result<Status> {
    // A signal that ends the command ends rocmenv too, but only after the report.
    if args.run { interrupt::deferred(|| examine(args, host)) } else { examine(args, host) }
}

fn examine(args: &Doctor, host: &Host) -> Result<Status> {
    let settings = Settings::load(host)?;
    let call = Call { args, host, settings: &settings, node: Node::read(Path::new("/")) };
    let subject = call.subject()?;
    ui::warn_all(&subject.inventory.warnings);
    let evidence = gather(&call, &subject, None)?;
    let findings = findings(&call, &subject, &evidence);
    let report = Report {
        facts: Facts::gather(&evidence, &call.node),
        binary: args.binary.as_ref().map(|_| ProgramFacts::of(&evidence, &evidence.programs[0])),
        run: RunFacts::of(&evidence),
        builds: evidence.builds.iter().filter_map(|folder| BuildFacts::of(&evidence, folder)).collect(),
        scope: Scope::of(&evidence),
        findings,
    };
    if args.json {
        ui::data(&json::document(&report)?)?;
    } else {
        ui::report(&text::report(&report, subject.generated.is_some()))?;
    }
    Ok(if report.findings.iter().any(Finding::is_error) { Status::Failure } else { Status::Success })
}

/// The diagnosis, with each fix tried on the shell that it would leave.
fn findings(call: &Call, subject: &Subject, evidence: &Evidence) -> Vec<Finding> {
    let faults = |subject: &Subject| Some(checks::faults(&gather(call, subject, Some(evidence)).ok()?));
    let mut findings = checks::diagnose(evidence);
    if findings.iter().any(trial::can_be_tried) {
        // The programs of a run or a log are compared as their files say that they would load.
        let before = if evidence.log.is_some() { faults(subject) } else { Some(checks::faults(evidence)) };
        if let Some(before) = before {
            trial::try_fixes(&mut findings, &before, |fix| faults(&call.after(fix, &subject.env).ok()?));
        }
    }
    // A sound shell that uses no stack is told to activate one, so the shell that this would leave is examined too.
    let is_sound = evidence.is_about_the_shell() && !findings.iter().any(Finding::is_error);
    if is_sound
        && subject.default_stack.is_some()
        && let Ok(next) = call.activated(None, &(&call.args.options).into(), &subject.env)
        && let Ok(next) = gather(call, &next, Some(evidence))
    {
        findings = checks::and_after_activation(findings, &next);
    }
    checks::with_one_activation(findings)
}

/// What the arguments name comes first, since the later parts read only what bears on it.
/// A log and a run cannot be had twice, so they are taken from the `earlier` evidence, if there is any.
fn gather<'a>(call: &'a Call, subject: &'a Subject, earlier: Option<&Evidence>) -> Result<Evidence<'a>> {
    let &Call { args, host, settings, ref node } = call;
    let mut evidence = Evidence::new(&subject.env, subject.stack.as_ref(), &subject.inventory, host, settings);
    evidence.stack_name.clone_from(&subject.stack_name);
    evidence.default_stack.clone_from(&subject.default_stack);
    evidence.arch = &args.options.arch;

    if let Some(file) = &args.binary {
        evidence.programs.push(Program::read(&evidence, file)?);
    }
    if let Some(earlier) = earlier {
        (evidence.log, evidence.run) = (earlier.log.clone(), earlier.run.clone());
        let ran = earlier.programs.iter().filter(|program| program.was_run && !program.loads_with.is_empty());
        let lines = earlier.log.iter().flat_map(|log| &log.lines);
        let named = lines.filter_map(|line| line.needer(earlier.working_dir));
        let files = BTreeSet::from_iter(ran.map(|it| it.file.clone()).chain(named).take(PROGRAMS_IN_A_TRIAL));
        let programs = Vec::from_iter(files.iter().filter_map(|file| Program::read(&evidence, file).ok()));
        evidence.programs.extend(programs);
    } else if let Some(file) = &args.log {
        evidence.log = Some(Log::read(file, &Messages::load(settings)?)?);
    } else if args.run {
        run::observe(&mut evidence, host, &args.command, &Messages::load(settings)?, ui::relay)?;
    }
    if let Some(dir) = &args.build {
        evidence.builds.push(BuildFolder::read(&std::path::absolute(dir).unwrap_or_else(|_| dir.clone()))?);
    } else if args.binary.is_none() {
        evidence.builds = BuildFolder::nearby(evidence.working_dir);
    }
    if args.stack.is_none() {
        evidence.pin = Pin::nearest(evidence.working_dir, &subject.inventory, settings).transpose();
    }
    evidence.elsewhere = evidence.log.as_ref().map(|log| Elsewhere::gather(log, node)).unwrap_or_default();
    evidence.toolchain = Toolchain::gather(&evidence);
    evidence.python = Python::gather(&evidence);
    evidence.node = (!evidence.is_emulated()).then(|| NodeEvidence::gather(&evidence, node.clone()));
    evidence.stack_files = StackEvidence::gather(&evidence);
    Ok(evidence)
}
