//! One line about a build folder that another stack configured, since building in it would mix the two.

use crate::base::env::Env;
use crate::base::host::Host;
use crate::checks;
use crate::discover::Inventory;
use crate::discover::select::Selection;
use crate::evidence::Evidence;
use crate::evidence::build::BuildFolder;
use crate::settings::Settings;
use crate::ui;

/// Looks in the working directory, and in the project's top folder. `env` is set up for the selection.
pub fn warn(selection: &Selection, env: &Env, host: &Host, settings: &Settings) {
    let project = selection.pin.as_ref().and_then(|pin| pin.file.parent());
    let mut places = Vec::from_iter(host.working_dir.as_deref().into_iter().chain(project));
    places.dedup();
    let folders = Vec::from_iter(places.into_iter().flat_map(BuildFolder::nearby));
    if folders.is_empty() {
        return;
    }
    // A stack that is named by its path was found without a look at the others.
    let inventory = Inventory::discover(&Host { env: env.clone(), ..host.clone() }, settings);
    let evidence = Evidence::new(env, Some(&selection.stack), &inventory, host, settings);
    if let Some(finding) = folders.iter().find_map(|folder| checks::build::other_stacks(&evidence, folder)) {
        ui::warn(&format!("{}:  {}", finding.message, finding.fix));
    }
}
