//! What a tree remembers of how it was published. It is apart from the modules, since a run in which every stack fails
//! writes none.

use std::path::PathBuf;

use super::tree::{Found, Tree};
use super::{Author, Language, Update, access, stamp};
use crate::base::error::{Error, Result};

const SETTINGS: &str = "rocmenv-settings";

pub fn remember_verify(tree: &Tree, verify: bool, update: &mut Update) {
    let (path, found) = (tree.verify_mark.clone(), Found::at(&tree.verify_mark));
    if verify {
        let text = stamp::stamped(Language::Lua, "-- Every run verifies, until one is given --reset.\n");
        update.write(path, found.as_ref(), &text);
    } else if let Some(found) = found {
        update.remove(path, &found);
    }
}

/// Cron does not have the admin's ROCMENV_CONFIG, and a run without it would take conflicts, companions and aliases
/// from live modules.
pub fn remember_settings(tree: &Tree, author: &Author, force: bool, update: &mut Update) -> Result<()> {
    let (path, found) = (tree.settings_mark.clone(), Found::at(&tree.settings_mark));
    if let Some(named) = author.env.path("ROCMENV_CONFIG") {
        if let Some(file) = named.canonicalize().ok().filter(|file| file.is_file() && access::is_open_to_all(file)) {
            let text = stamp::stamped(Language::Lua, &format!("-- {SETTINGS} {}\n", stamp::encoded(file)));
            update.write(path, found.as_ref(), &text);
        }
        return Ok(());
    }
    let Some(found) = found else { return Ok(()) };
    let file = PathBuf::from(stamp::decoded(&stamp::words_of(&found.text, SETTINGS).unwrap_or_default().concat()));
    if author.settings.files.iter().any(|read| read.canonicalize().is_ok_and(|real| real == file)) {
        return Ok(());
    }
    if file.exists() && !force {
        let message = format!("the tree was published with the settings in {}, which this run lacks", file.display());
        return Err(Error::new(message).hint("set ROCMENV_CONFIG to that file; --force publishes without it"));
    }
    update.remove(path, &found);
    Ok(())
}
