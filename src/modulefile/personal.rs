//! Keeps the publisher's own settings out of what every user will get.

use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::access;
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::settings::{Settings, document};

/// These steer only the selftest.
const NOT_PUBLISHED: [&str; 2] = ["launchers", "selftest"];

pub const HOW_TO_LEAVE_OUT: &str = "to publish without them, set ROCMENV_CONFIG to the site's config.toml";

/// The site's settings alone. The user's folder of settings is passed over, and a private file in the home that is
/// named in another way is refused.
pub fn sites_settings(host: &Host) -> Result<Settings> {
    let settings = Settings::load(&super::without_author(host))?;
    let is_private = |file: &Path| {
        let is_users = host.user.as_ref().is_some_and(|user| real(file).starts_with(real(&user.config)));
        is_users || (is_personal(file, host) && !access::is_open_to_all(file))
    };
    match settings.files.iter().find(|file| file.exists() && is_private(file)) {
        Some(file) => {
            Err(Error::new(format!("{} holds your own settings, which would reach every user", file.display()))
                .hint("set ROCMENV_CONFIG to the site's config.toml, or give --personal"))
        }
        None => Ok(settings),
    }
}

/// The user's own config.toml, if there is one that `sites_settings` passes over.
pub fn passed_over(host: &Host) -> Option<PathBuf> {
    let file = host.user.as_ref()?.config.join("config.toml");
    if host.env.path("ROCMENV_CONFIG").is_none() && file.exists() { Some(file) } else { None }
}

/// A warning for each value and profile from the home folder. `profiles` are those that the options name.
pub fn warnings(settings: &Settings, profiles: &[String], host: &Host) -> Vec<String> {
    let mut warnings = Vec::new();
    for file in settings.files.iter().filter(|file| is_personal(file, host)) {
        let mut table: Table = document::read(file).ok().flatten().unwrap_or_default();
        table.retain(|key, _| !NOT_PUBLISHED.contains(&key));
        for value in spelled("", &table) {
            warnings.push(format!("`{value}` comes from your own {}, and reaches every user", file.display()));
        }
    }
    let named = settings.profiles.iter().flatten().chain(profiles).map(String::as_str);
    for name in ["default"].into_iter().chain(named) {
        let file = settings.profile_dirs().map(|folder| folder.join(format!("{name}.toml"))).find(|file| file.exists());
        if let Some(file) = file.filter(|file| is_personal(file, host)) {
            warnings.push(format!("the profile `{name}` is your own {}, and reaches every user", file.display()));
        }
    }
    warnings
}

/// Whether it lies in the home, or in the user's folder of settings. A daemon's home may be the root.
pub fn is_personal(path: &Path, host: &Host) -> bool {
    let Some(user) = &host.user else { return false };
    let (path, home) = (real(path), real(&user.home));
    path.starts_with(real(&user.config)) || (home != Path::new("/") && path.starts_with(home))
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}

/// Each value as `key = value`, with dotted keys.
fn spelled(start: &str, table: &Table) -> Vec<String> {
    let mut values = Vec::new();
    for (key, value) in table {
        match value {
            Value::Table(inner) => values.extend(spelled(&format!("{start}{key}."), inner)),
            value => values.push(format!("{start}{key} = {value}")),
        }
    }
    values
}
