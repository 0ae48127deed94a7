//! Proves a stack: builds a HIP program with it, inspects the program, and runs its kernel.

mod build;
mod cause;
mod device;
mod diagnosis;
mod full;
mod inspect;
mod kernel;
mod nodes;
mod prebuilt;
mod process;
mod provenance;
mod recorder;
mod report;
mod setup;
mod stages;
mod suspects;
mod transcript;
mod workdir;

use std::num::NonZeroUsize;
use std::path::PathBuf;

pub use cause::{Cause, Verdict};
pub use device::Device;
pub use nodes::{ExpectedNodes, serve};
pub use report::{NodeReport, Report, Stage, StageName, StageStatus};

use crate::activation::{self, Activation};
use crate::base::error::Result;
use crate::base::host::Host;
use crate::base::interrupt;
use crate::checks;
use crate::discover::select::Selection;
use crate::settings::Settings;
use crate::settings::selftest::{Launcher, Seconds};
use crate::stack::target::Target;
use nodes::OnWait;
use process::limits;
use recorder::Recorder;
use report::Outcome;
use setup::Setup;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub activation: activation::Options,
    pub device: Device,
    pub launcher: Option<Launcher>,
    pub expect_nodes: Option<ExpectedNodes>,
    pub expect_gpus: Option<NonZeroUsize>,
    pub prebuilt: Option<PathBuf>,
    pub full: bool,
    pub keep: bool,
    pub work_dir: Option<PathBuf>,
    pub timeout: Option<Seconds>,
    pub queue_timeout: Option<Seconds>,
}

/// Calls `on_stage` as each stage ends. `Err` means that the stack could not be activated as asked. A signal that
/// would end the process does so from here, once nothing is left behind.
pub fn run(
    selection: &Selection,
    options: &Options,
    host: &Host,
    settings: &Settings,
    on_stage: &mut dyn FnMut(&Stage),
    on_wait: OnWait,
) -> Result<Report> {
    let stack = &selection.stack;
    let arch = asked_targets(selection, options, host, settings);
    let settings = &Settings { arch: Some(arch.clone()), ..settings.clone() };
    let (env, warnings) = if options.leaves_as_it_stands(selection) {
        (host.env.clone(), activation::about_the_stack(stack, &arch))
    } else {
        let asked = activation::Options { arch: arch.clone(), ..options.activation.clone() };
        let activation = Activation::new(selection, &asked, host, settings)?;
        (host.env.with(&activation.changes), activation.warnings)
    };
    let timeout = settings.selftest.timeout(options.timeout);

    limits::loosen_umask();
    Ok(interrupt::deferred(|| {
        let mut recorder = Recorder::new(options.full, on_stage);
        let mut folder = match workdir::create(options.work_dir.as_deref(), options.launcher.is_some(), host, settings)
        {
            Ok(folder) => folder,
            Err(finding) => {
                recorder.record(StageName::Environment, Ok(Outcome::from(finding).not_set_up()));
                return Report { warnings, ..recorder.finish(stack) };
            }
        };
        let setup = Setup { selection, host, settings, env, dir: folder.path(), timeout };
        stages::perform(&setup, options, &arch, on_wait, &mut recorder);
        let keep = options.keep && !interrupt::is_pending();
        folder.disable_cleanup(keep);
        Report { warnings, kept: keep.then(|| folder.path().to_owned()), ..recorder.finish(stack) }
    }))
}

/// Those of `--arch`, else those of the shell or the pin, else the site's for this stack.
fn asked_targets(selection: &Selection, options: &Options, host: &Host, settings: &Settings) -> Vec<Target> {
    let asked = selection.options(&options.activation).arch;
    let exported = if selection.is_as_it_stands { checks::hipcc_targets(&host.env) } else { Vec::new() };
    let chosen = [asked, exported].into_iter().find(|targets| !targets.is_empty());
    chosen.unwrap_or_else(|| settings.arch_for(&selection.stack).to_vec())
}

impl Options {
    /// A profile or a GCC can take effect only through an activation.
    pub fn leaves_as_it_stands(&self, selection: &Selection) -> bool {
        selection.is_as_it_stands && self.activation.profiles.is_empty() && self.activation.gcc.is_none()
    }
}
