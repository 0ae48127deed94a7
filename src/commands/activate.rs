//! `activate` and `deactivate`.

use clap::ValueEnum;

use crate::activation::deactivation::Deactivation;
use crate::activation::{self, Activation, direnv, project, venv};
use crate::base::env::Changes;
use crate::base::error::{Error, Result, Status};
use crate::base::host::Host;
use crate::cli::{Activate, Format, Output};
use crate::discover::select;
use crate::settings::Settings;
use crate::shell::detect::calling_shell;
use crate::shell::{Shell, apptainer, data, make};
use crate::ui;

pub fn activate(args: &Activate, host: &Host) -> Result<Status> {
    let settings = Settings::load(host)?;
    let selection = select::choose(args.stack.as_deref(), host, &settings)?;
    refuse_terminal(&args.output, host)?;
    let typed = (&args.options).into();
    let activation = if args.output.format() == Format::Shell {
        let activate = |host: &Host| project::activate(&selection, &typed, host, &settings);
        let mut activation = activate(host)?;
        direnv::correct(&mut activation.changes, host, |beneath| Some(activate(beneath).ok()?.changes));
        activation
    } else {
        Activation::for_user(&selection, &typed, host, &settings)?
    };
    let text = match args.output.format() {
        // The image has an environment of its own, so this shell's entries are of no use there.
        Format::Apptainer => apptainer::file(&activation.plan)?,
        _ => render(&activation.changes, &args.output, host)?,
    };
    ui::note_all(&activation.notes);
    print(&text, &[activation::about_modules(&host.env, settings.modules.name()), activation.warnings].concat())
}

pub fn deactivate(output: &Output, host: &Host) -> Result<Status> {
    refuse_terminal(output, host)?;
    let mut deactivation = Deactivation::new(&host.env)?;
    if output.format() == Format::Shell {
        direnv::correct(&mut deactivation.changes, host, |beneath| Some(Deactivation::new(&beneath.env).ok()?.changes));
    }
    print(&render(&deactivation.changes, output, host)?, &deactivation.warnings)
}

/// Makes the shell that evaluates a failed command fail too. The arguments may be ones that clap
/// refused, so they are read by hand.
pub fn print_failure(host: &Host) {
    let words: Vec<_> = host.arguments.iter().skip(1).map(|word| word.to_string_lossy()).collect();
    let words: Vec<&str> = words.iter().flat_map(|word| word.splitn(2, '=')).collect();
    let value_of = |option: &str| words.windows(2).find(|pair| pair[0] == option).map(|pair| pair[1]);
    let is_data = words.contains(&"--json") || matches!(value_of("--format"), Some("json" | "env" | "apptainer"));
    let verb = words.iter().find(|word| !word.starts_with('-'));
    if matches!(verb, Some(&"activate" | &"deactivate")) && !is_data && !ui::stdout_is_terminal() {
        if value_of("--format") == Some("make") {
            let _ = ui::data(make::FAILURE.as_bytes());
            return;
        }
        let shell = value_of("--shell").and_then(|name| Shell::from_str(name, false).ok());
        let _ = ui::data(shell.unwrap_or_else(|| calling_shell(host)).failure().as_bytes());
    }
}

/// The code that makes `changes` in the calling shell.
pub fn code(changes: &Changes, shell: Shell, host: &Host) -> Result<Vec<u8>> {
    let saved_path = venv::path_to_return_to(&host.env, changes).map(|path| shell.render_saved_path(&path));
    Ok([saved_path.transpose()?.unwrap_or_default(), shell.render(changes)?].concat())
}

fn render(changes: &Changes, output: &Output, host: &Host) -> Result<Vec<u8>> {
    match output.format() {
        Format::Shell => code(changes, output.shell.unwrap_or_else(|| calling_shell(host)), host),
        Format::Json => data::json(changes),
        Format::Env => {
            let unset: Vec<&str> = changes.iter().filter(|(_, v)| v.is_none()).map(|(name, _)| name.as_str()).collect();
            if !unset.is_empty() {
                ui::warn(&format!("NAME=value lines cannot unset; unset these yourself: {}", unset.join(" ")));
            }
            data::lines(changes)
        }
        Format::Make => make::file(changes),
        Format::Apptainer => {
            Err(Error::usage("an image has no activation to undo").hint("leave `--env-file` out of the next command"))
        }
    }
}

fn print(text: &[u8], warnings: &[String]) -> Result<Status> {
    ui::warn_all(warnings);
    ui::data(text)?;
    Ok(Status::Success)
}

/// Code on a terminal changes nothing, and would look as if it had.
fn refuse_terminal(output: &Output, host: &Host) -> Result<()> {
    if output.format() != Format::Shell || !ui::stdout_is_terminal() {
        return Ok(());
    }
    let shell = output.shell.unwrap_or_else(|| calling_shell(host));
    let words: Vec<_> = host.arguments.iter().skip(1).map(|word| word.to_string_lossy()).collect();
    let rocmenv = host.command();
    let once = shell.evaluation(&format!("{rocmenv} {}", shell_words::join(words)));
    Err(Error::usage("nothing was changed: a program cannot alter the shell that starts it")
        .hint(format!("run  {once}\n      or, to make the plain command work,  {}", shell.setup(&rocmenv))))
}
