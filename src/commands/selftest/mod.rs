//! `selftest`.

mod junit;
mod text;

use std::fs::{self, File};
use std::io;
use std::path::Path;

use serde::Serialize;

use crate::activation::current;
use crate::base::error::{Error, Result, Status};
use crate::base::host::Host;
use crate::base::json;
use crate::cli::Selftest;
use crate::discover::Inventory;
use crate::discover::select::{self, Selection};
use crate::selftest::{self, Device, Options, Report, Verdict};
use crate::settings::Settings;
use crate::ui;

#[derive(Serialize)]
struct Document<'a> {
    results: &'a [Report],
}

pub fn run(args: &Selftest, host: &Host) -> Result<Status> {
    if let Some(dir) = &args.as_node {
        selftest::serve(dir, host, |line| drop(ui::data(line.as_bytes())));
        // The verdict is in the report. A status would have `srun --kill-on-bad-exit` end the other nodes.
        return Ok(Status::Success);
    }
    // Emptied first, so that no earlier run's report outlives this one. It stays open, or a pipe's reader would leave.
    let _junit =
        args.junit.as_deref().map(|file| File::create(file).map_err(|cause| unwritable(file, cause))).transpose()?;
    let reports = match test_stacks(args, host) {
        Ok(reports) => reports,
        Err(error) => {
            write_junit(args, || junit::of_error(&error)).unwrap_or_else(|unwritten| ui::error(&unwritten));
            if args.brief && error.status != Status::Usage {
                ui::report(&text::brief_error(&error))?;
                return Ok(error.status);
            }
            return Err(error);
        }
    };

    let verdicts: String = reports.iter().map(text::verdict).collect();
    let printed = match (args.json, args.all) {
        (true, _) => json::document(&Document { results: &reports }).and_then(|document| ui::data(&document)),
        (false, _) if args.brief => ui::report(&reports.iter().map(text::brief).collect::<String>()),
        (false, true) => ui::report(&format!("{}\n{verdicts}", text::table(&reports))),
        (false, false) => ui::report(&verdicts),
    };
    // The file is written even when stdout cannot be.
    write_junit(args, || junit::of_reports(&reports, args.launcher.is_some()))?;
    printed?;
    let verdict = |report: &Report| if args.brief { text::brief_verdict(report) } else { report.verdict };
    Ok(reports.iter().map(verdict).max().unwrap_or(Verdict::NotRun).into())
}

fn test_stacks(args: &Selftest, host: &Host) -> Result<Vec<Report>> {
    // One slip in a shared file must not fail every node.
    let settings = Settings::load(host).map_err(|error| Error { status: Status::NotRun, ..error })?;
    let options = options(args, &settings)?;
    // The stages are the data, unless a table or JSON is.
    let show = |text: &str| {
        if args.brief {
            return;
        }
        if args.json || args.all {
            ui::progress(text.trim_end());
        } else {
            // A stdout that cannot be written fails the command at the verdict.
            let _ = ui::report(text);
        }
    };
    let test = |selection: &Selection| -> Result<Report> {
        let stack = &selection.stack;
        show(&format!(
            "{} in {}\n",
            ui::paint(ui::STRONG, format!("ROCm {}", stack.id)),
            ui::plain(stack.root.display())
        ));
        let on_wait = |line: &str| ui::progress(&format!("  {}", ui::plain(line)));
        let report =
            selftest::run(selection, &options, host, &settings, &mut |stage| show(&text::stage(stage)), on_wait);
        // Options that cannot take effect are a slip in the command, and no fault of the stack or the node.
        let report = report.map_err(|error| Error { status: Status::NotRun, ..error })?;
        if !args.brief {
            ui::warn_all(&report.warnings);
        }
        if let Some(dir) = &report.kept {
            ui::progress(&format!("kept {}", ui::plain(dir.display())));
        }
        Ok(report)
    };
    if args.all {
        test_all(test, host, &settings)
    } else {
        Ok(vec![test(&current::choose_to_test(args.stack.as_deref(), host, &settings)?)?])
    }
}

fn options(args: &Selftest, settings: &Settings) -> Result<Options> {
    let about_the_run = [
        ("--launcher", args.launcher.is_some()),
        ("--expect-nodes", args.expect_nodes.is_some()),
        ("--expect-gpus", args.expect_gpus.is_some()),
    ];
    if let Some((option, _)) = about_the_run.iter().find(|(_, is_given)| *is_given && args.device == Device::None) {
        let message = format!("--device none runs nothing, so {option} has no use");
        return Err(Error::usage(message).hint("leave one of them out"));
    }
    let launcher = args.launcher.as_ref().map(|given| match settings.launchers.get(&given.program) {
        Some(named) if given.arguments.is_empty() => named.clone(),
        _ => given.clone(),
    });
    Ok(Options {
        activation: (&args.options).into(),
        // A node that has lost all its GPUs must not pass on the emulator's.
        device: if args.device == Device::Auto && args.expect_gpus.is_some() { Device::Gpu } else { args.device },
        launcher,
        expect_nodes: args.expect_nodes.clone(),
        expect_gpus: args.expect_gpus,
        prebuilt: args.prebuilt.clone(),
        full: args.full,
        keep: args.keep,
        work_dir: args.work_dir.clone(),
        timeout: args.timeout,
        queue_timeout: args.queue_timeout,
    })
}

fn test_all(test: impl Fn(&Selection) -> Result<Report>, host: &Host, settings: &Settings) -> Result<Vec<Report>> {
    let mut inventory = Inventory::discover(host, settings);
    let mut reports = Vec::new();
    for stack in inventory.listed() {
        let selection = Selection::new(stack, inventory);
        reports.push(test(&selection)?);
        inventory = selection.inventory;
    }
    if reports.is_empty() { Err(select::explain_nothing_found(&inventory)) } else { Ok(reports) }
}

/// Written in place, since the file may be a pipe or /dev/stdout.
fn write_junit(args: &Selftest, document: impl FnOnce() -> io::Result<Vec<u8>>) -> Result<()> {
    let Some(file) = &args.junit else { return Ok(()) };
    document().and_then(|xml| fs::write(file, xml)).map_err(|cause| unwritable(file, cause))
}

fn unwritable(file: &Path, cause: io::Error) -> Error {
    Error::at("write", file, cause).hint("give --junit a file in a folder that you may write to")
}
