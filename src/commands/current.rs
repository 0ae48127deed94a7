//! `current`, as a command and as a STACK.

use crate::activation::current;
use crate::activation::undo::State;
use crate::base::error::{Result, Status};
use crate::base::host::Host;
use crate::base::text::listed;
use crate::cli::{Command, PlanOptions};
use crate::settings::{Options, Settings};
use crate::shell::detect::calling_shell;
use crate::ui;

/// It runs at every prompt, so it reads no file while all is well.
pub fn run(host: &Host) -> Result<Status> {
    let Some(undo) = State::of(&host.env).active() else { return Ok(Status::Failure) };
    let broken = undo.broken_in(&host.env);
    if !broken.is_empty() {
        let again = calling_shell(host).evaluation("rocmenv activate current");
        ui::warn(&format!("{} lost what the activation gave; to mend that, run  {again}", listed(broken)));
    }
    ui::data(format!("{}\n", ui::plain(&undo.stack)).as_bytes())?;
    Ok(Status::Success)
}

/// Replaces the STACK `current` by the active stack, and adds its options to those that were typed.
pub fn spell_out(command: &mut Command, host: &Host) -> Result<()> {
    let (stack, options) = match command {
        Command::Show(args) => (&mut args.stack, &mut args.options),
        Command::Activate(args) => (&mut args.stack, &mut args.options),
        Command::Exec(args) => (&mut args.stack, &mut args.options),
        Command::Pin(args) => (&mut args.stack, &mut args.options),
        Command::Selftest(args) => (&mut args.stack, &mut args.options),
        Command::Modulefile(args) => (&mut args.stack, &mut args.options),
        Command::Doctor(args) => (&mut args.stack, &mut args.options),
        Command::Export(args) => (&mut args.stack, &mut PlanOptions::default()),
        _ => return Ok(()),
    };
    if stack.as_ref().is_none_or(|name| name != current::NAME) {
        return Ok(());
    }
    let settings = Settings::load(host)?;
    if settings.defines(current::NAME) {
        return Ok(());
    }
    let (name, active) = current::as_arguments(host, &settings)?;
    *stack = Some(name);
    let Options { profiles, arch, gcc } = Options::from(&*options).over(&active);
    *options = PlanOptions { profile: profiles, arch, gcc };
    Ok(())
}
