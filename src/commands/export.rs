//! `export`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::modulefile::{examine, name_personal_settings, sites_settings, sites_stacks};
use crate::base::env::Env;
use crate::base::error::{Error, Result, Status};
use crate::base::files;
use crate::base::host::Host;
use crate::cli::Export;
use crate::discover::select;
use crate::evidence::gpu::tables::{LibraryLayout, Tables};
use crate::evidence::stack::libraries;
use crate::export::{self, Format};
use crate::modulefile::{self, Readers, Style, personal};
use crate::settings::Settings;
use crate::stack::target::Target;
use crate::stack::version::Version;
use crate::stack::{Origin, Stack};
use crate::ui;

pub fn run(args: &Export, host: &Host) -> Result<Status> {
    let is_for_all = args.all && !args.personal;
    let settings = if is_for_all { sites_settings(host)? } else { Settings::load(host)? };
    let (mut stacks, _) = sites_stacks(args.stack.as_ref(), host, &settings)?;
    if !args.all && !args.personal {
        name_personal_settings(&settings, &[], host);
    }
    let mut problems = Vec::new();
    if args.all {
        problems.extend(roots_out_of_reach(host, &settings));
        stacks.retain(|stack| {
            let Some(why) = reason_to_leave_out(stack, args, host, &settings) else { return true };
            ui::warn(&format!("ROCm {} is left out: {why}", stack.id));
            false
        });
        if stacks.is_empty() {
            return Err(Error::new("no stack is left to export")
                .hint("name one stack to export it anyway; another Spack can take a Spack store as an upstream"));
        }
    }
    let export = match args.format {
        Format::Easybuild => export::for_easybuild(&stacks, settings.modules.name()),
        Format::Spack => {
            let layouts = Tables::load(&settings)?.libraries;
            let default = default_version(host, &settings);
            export::for_spack(&stacks, default.as_ref(), |stack| library_targets(stack, &layouts, &settings))
        }
    };
    ui::warn_all(&export.warnings);
    ui::data(export.text.as_bytes())?;
    problems.extend(export.problems);
    problems.iter().for_each(ui::error);
    Ok(if problems.is_empty() { Status::Success } else { Status::Failure })
}

/// What would get no module is not offered to builds either.
fn reason_to_leave_out(stack: &Stack, args: &Export, host: &Host, settings: &Settings) -> Option<String> {
    let why = if !args.personal && personal::is_personal(&stack.root, host) {
        "it is in your home folder; --personal exports it"
    } else if args.format == Format::Spack && stack.origin == Origin::Spack {
        "Spack installed it"
    } else if args.format == Format::Spack && stack.policy.hidden {
        "the settings hide it"
    } else {
        // Those who use the export can reach the site's settings.
        let readers = Readers::of(settings.files.last().map_or(Path::new("/"), |file| file), host, args.personal);
        let to_verify = settings.modules.verifies().then(Style::default);
        return examine(stack, &readers, to_verify.as_ref(), host, settings).1.err().map(|error| error.message);
    };
    Some(why.to_owned())
}

/// A file system that is not mounted leaves an empty folder, or none.
fn roots_out_of_reach(host: &Host, settings: &Settings) -> Vec<Error> {
    let roots = host.env.paths("ROCMENV_PATH").chain(settings.roots.iter().map(PathBuf::as_path));
    let error = |root: &Path| {
        Error::new(format!("{} is empty or out of reach, so the export lacks any stack there", root.display()))
            .hint("mount it, or take it out of the search roots")
    };
    roots.filter(|root| files::names(root).is_empty()).map(error).collect()
}

fn default_version(host: &Host, settings: &Settings) -> Option<Version> {
    Some(select::choose(None, &modulefile::without_author(host), settings).ok()?.stack.version)
}

/// The GPUs that the first library with kernels has them for; else the site's; else all that the stack can build for.
fn library_targets(stack: &Stack, layouts: &[LibraryLayout], settings: &Settings) -> Vec<Target> {
    let kernels = libraries::of_stack(stack, layouts, &Env::default()).into_iter().find_map(|library| library.kernels);
    let (sites, buildable) = (settings.arch_for(stack), stack.buildable_targets());
    let mut targets = if kernels.is_some() || sites.is_empty() { buildable } else { Vec::new() };
    // Spack takes `gfx90a:xnack+` and `gfx90a` for two targets.
    targets.extend(sites.iter().flat_map(|target| [target.as_str(), target.processor()]).flat_map(str::parse));
    if let Some(kernels) = kernels {
        targets.retain(|gpu| kernels.targets.iter().any(|built| built.runs_on(gpu)));
    }
    targets.retain(|target| !target.is_spirv() && !target.as_str().contains("generic"));
    Vec::from_iter(BTreeSet::from_iter(targets))
}
