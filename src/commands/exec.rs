//! `exec`.

mod command;

use std::ffi::OsStr;

use crate::activation::undo::State;
use crate::activation::{Activation, current};
use crate::base::error::{Error, Result, Status};
use crate::base::host::Host;
use crate::cli::Exec;
use crate::emulation;
use crate::settings::Settings;
use crate::ui;

pub fn run(args: &Exec, host: &Host) -> Result<Status> {
    let settings = Settings::load(host)?;
    let selection = current::choose_for_command(args.stack.as_deref(), host, &settings).map_err(|error| {
        // `--emulate gfx942` reads as a stack's name.
        match args.stack.as_deref().and_then(OsStr::to_str).filter(|name| name.starts_with("gfx")) {
            Some(target) if args.emulate.is_some() => error.hint(format!("write --emulate={target}, with the `=`")),
            _ => error,
        }
    })?;
    let options = (&args.options).into();
    let activation = Activation::new(&selection, &options, host, &settings)?;
    ui::warn_all(&activation.warnings);

    let (stack, env) = (&selection.stack, host.env.with(&activation.changes));
    let Some(named) = args.emulate else {
        return Err(command::replace_rocmenv(&args.command, stack, &env));
    };
    let activated = State::of(&host.env).active().map(|undo| undo.options.arch).unwrap_or_default();
    let targets = options.arch.iter().chain(&activated).chain(settings.arch_for(stack));
    let gpu = named.unwrap_or_else(|| emulation::gpu_for(targets));
    if !gpu.is_known_to(&stack.version) {
        return Err(Error::new(format!("ROCm {} is older than {}, so cannot run on it", stack.id, gpu.name()))
            .hint("use --emulate=gfx90a, or a newer stack"));
    }
    Err(command::run_emulated(&args.command, stack, gpu, &Host { env, ..host.clone() }))
}
