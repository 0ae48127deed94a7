//! `pin`.

use std::path::Path;

use crate::activation::undo::transition::Transition;
use crate::activation::{Activation, current};
use crate::base::error::{Error, Result, Status};
use crate::base::host::Host;
use crate::base::trust;
use crate::cli;
use crate::discover::select::{self, ChosenBy};
use crate::settings::pin::{FILE_NAME, Pin};
use crate::settings::{Options, Settings};
use crate::stack::request::Request;
use crate::ui;

pub fn run(args: &cli::Pin, host: &Host) -> Result<Status> {
    let settings = Settings::load(host)?;
    let folder = host.working_dir.as_deref();
    let folder =
        folder.ok_or_else(|| Error::new("the working directory is gone").hint("enter the project's folder"))?;
    let pin = wanted(args, &folder.join(FILE_NAME), host, &settings)?;

    // A stack that only the activation leads to would not be found in a new shell.
    let host = &Host { env: Transition::new(&host.env)?.base, ..host.clone() };
    let selection = select::choose_as(&pin.request, ChosenBy::Argument, host, &settings)?;
    let activation = Activation::for_user(&selection, &pin.options, host, &settings)?;
    pin.write()?;

    ui::warn_all(&activation.warnings);
    let (file, stack) = (pin.file.display(), &selection.stack);
    let line = format!("{file} pins `{}`, which here is ROCm {} in {}", pin.line(), stack.id, stack.root.display());
    ui::report(&format!("{}\n", ui::plain(line)))?;
    Ok(Status::Success)
}

/// What was typed, completed by the active stack if none is named, and then by the pin that applies here.
fn wanted(args: &cli::Pin, file: &Path, host: &Host, settings: &Settings) -> Result<Pin> {
    trust::look_at(file)
        .map_err(|planted| Error::at("replace", file, planted.reason()).hint("work in a folder of your own"))?;
    let old = match select::nearest_pin(host, &mut Vec::new()) {
        Ok(old) => old,
        Err(_) if args.reset => None,
        Err(error) => return Err(error.hint("correct it, or add --reset to replace its line and options")),
    };
    if let Some(outer) = old.as_ref().filter(|old| old.file != file) {
        ui::note_all(&[format!("in this folder, the new pin takes the place of {}", outer.file.display())]);
    }
    let (request, active) = match (&args.stack, &old) {
        (Some(stack), _) => (Request::parse(stack), Options::default()),
        (None, old) => match (current::as_arguments(host, settings), old) {
            (Ok((stack, options)), _) => (Request::parse(&stack), options),
            (Err(_), Some(old)) => (old.request.clone(), Options::default()),
            (Err(_), None) => {
                return Err(
                    Error::new("no stack is named, and none is active").hint("name one, as in `rocmenv pin 6.2`")
                );
            }
        },
    };
    let mut options = Options::from(&args.options);
    if !args.reset {
        // Profiles would otherwise add up, and could never be replaced.
        for weaker in [active, old.map(|old| old.options).unwrap_or_default()] {
            let profiles = if options.profiles.is_empty() { weaker.profiles.clone() } else { options.profiles.clone() };
            options = Options { profiles, ..options.over(&weaker) };
        }
    }
    Pin::new(file, request, options).map_err(|problem| {
        Error::new(format!("this {problem}: it travels with the project"))
            .hint("give a stack from `rocmenv list`, a GCC's version such as 12, and installed profiles")
    })
}
