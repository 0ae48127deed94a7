//! What the hooks of `init --auto` call.

use super::{activate, stale_build};
use crate::activation::direnv;
use crate::activation::project::{self, Entered};
use crate::base::error::{Result, Status};
use crate::base::host::Host;
use crate::settings::Options;
use crate::shell::Shell;
use crate::ui;

/// A pin that cannot be followed is no failure of the prompt, and the last project's stack must still go.
pub fn run(shell: Shell, new_shell: Option<u32>, host: &Host) -> Result<Status> {
    let followed = project::follow(host, new_shell);
    ui::warn_all(&followed.warnings);
    match &followed.entered {
        None => {}
        Some(Err(error)) => ui::error(error),
        Some(Ok(Entered { selection, settings, activation })) => {
            let (id, source) = (&selection.stack.id, &selection.chosen_by);
            let options = selection.options(&Options::default()).arguments();
            let options: String = options.iter().map(|word| format!(" {}", word.display())).collect();
            ui::note_all(&[format!("ROCm {id}{options}, as {source} asks")]);
            ui::note_all(&activation.notes);
            ui::warn_all(&activation.warnings);
            stale_build::warn(selection, &followed.env, host, settings);
        }
    }
    let mut changes = host.env.changes_to(&followed.env);
    direnv::correct(&mut changes, host, |beneath| {
        Some(beneath.env.changes_to(&project::follow(beneath, new_shell).env))
    });
    ui::data(&activate::code(&changes, shell, host)?)?;
    Ok(Status::Success)
}
