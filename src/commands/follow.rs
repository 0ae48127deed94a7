//! What the hooks of `init --auto` call.

use super::activate;
use crate::activation::project::{self, Entered};
use crate::base::error::{Result, Status};
use crate::base::host::Host;
use crate::settings::Options;
use crate::shell::Shell;
use crate::ui;

/// A pin that cannot be followed is no failure of the prompt, and the last project's stack must still go.
pub fn run(shell: Shell, host: &Host) -> Result<Status> {
    let followed = project::follow(host);
    ui::warn_all(&followed.warnings);
    match &followed.entered {
        None => {}
        Some(Err(error)) => ui::error(error),
        Some(Ok(Entered { selection, activation, .. })) => {
            let (id, source) = (&selection.stack.id, &selection.chosen_by);
            let options = selection.options(&Options::default()).arguments();
            let options: String = options.iter().map(|word| format!(" {}", word.display())).collect();
            ui::note_all(&[format!("ROCm {id}{options}, as {source} asks")]);
            ui::note_all(&activation.notes);
            ui::warn_all(&activation.warnings);
        }
    }
    ui::data(&activate::code(&host.env.changes_to(&followed.env), shell, host)?)?;
    Ok(Status::Success)
}
