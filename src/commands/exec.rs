//! `exec`.

mod command;

use std::ffi::OsStr;

use super::stale_build;
use crate::activation::{Activation, current, wheels};
use crate::base::error::{Error, Result, Status};
use crate::base::host::Host;
use crate::cli::Exec;
use crate::emulation;
use crate::settings::{Options, Settings};
use crate::ui;

pub fn run(args: &Exec, host: &Host) -> Result<Status> {
    let settings = Settings::load(host)?;
    let mut notes = Vec::new();
    let selection =
        current::choose_for_command(args.stack.as_deref(), host, &settings, &mut notes).map_err(|error| {
            // `--emulate gfx942` reads as a stack's name.
            match args.stack.as_deref().and_then(OsStr::to_str).filter(|name| name.starts_with("gfx")) {
                Some(target) if args.emulate.is_some() => error.hint(format!("write --emulate={target}, with the `=`")),
                _ => error,
            }
        })?;
    ui::note_all(&notes);
    let mut typed = Options::from(&args.options);
    let bundle = wheels::bundled_with(&args.command, &selection.stack, &host.env);
    if bundle.is_some() {
        typed.profiles.insert(0, wheels::NO_LIBRARY_PATH.to_owned());
    }
    let (stack, options) = (&selection.stack, selection.options(&typed));
    let is_the_shells = selection.is_as_it_stands && options == selection.inherited;
    // A module has files and profiles of the site's, which an activation could not repeat.
    let env = if is_the_shells && current::has_our_module(&host.env) {
        host.env.clone()
    } else {
        let mut activation = Activation::for_user(&selection, &typed, host, &settings)?;
        if is_the_shells {
            current::keep_users_edits(&mut activation.changes, &host.env);
        }
        bundle.iter().for_each(|bundle| activation.note_bundle(bundle));
        ui::note_all(&activation.notes);
        ui::warn_all(&activation.warnings);
        host.env.with(&activation.changes)
    };
    stale_build::warn(&selection, &env, host, &settings);

    let Some(named) = args.emulate else {
        return Err(command::replace_rocmenv(&args.command, stack, &env));
    };
    let activated = current::options(&host.env, &settings).arch;
    let targets = options.arch.iter().chain(&activated).chain(settings.arch_for(stack));
    let gpu = named.unwrap_or_else(|| emulation::gpu_for(targets));
    if !gpu.is_known_to(&stack.version) {
        return Err(Error::new(format!("ROCm {} is older than {}, so cannot run on it", stack.id, gpu.name()))
            .hint("use --emulate=gfx90a, or a newer stack"));
    }
    let checks = emulation::Checks {
        checks: args.sanitize.clone(),
        kernels: args.sanitize_kernel.clone(),
        skipped: args.sanitize_skip.clone(),
    };
    Err(command::run_emulated(&args.command, stack, gpu, checks, &Host { env, ..host.clone() }))
}
