//! The files in `shells/`, with rocmenv's own path filled in.

use std::path::Path;

use super::{Shell, data, fish, posix, tcsh};
use crate::base::error::Result;

const PATH_MARK: &str = "'@ROCMENV@'";

/// The wrapper, then completion.
pub fn for_shell(shell: Shell, executable: &Path) -> Result<Vec<u8>> {
    let path = executable.as_os_str();
    let (script, quoted) = match shell {
        Shell::Bash | Shell::Zsh | Shell::Sh | Shell::Ksh => (include_str!("../../shells/init.sh"), posix::quote(path)),
        Shell::Fish => (include_str!("../../shells/init.fish"), fish::quote(path)),
        Shell::Tcsh => (include_str!("../../shells/init.tcsh"), tcsh::quote("rocmenv's own path", path)?),
        Shell::Nu => (include_str!("../../shells/init.nu"), data::nu_string(path)?),
    };
    Ok(filled(&(script.replace("@SHELL@", &shell.name()) + completion(shell).unwrap_or_default()), &quoted))
}

/// The hooks that follow `.rocm-version`, for the shells that have hooks.
pub fn following(shell: Shell, executable: &Path) -> Option<Vec<u8>> {
    let path = executable.as_os_str();
    Some(match shell {
        Shell::Bash => filled(include_str!("../../shells/auto.bash"), &posix::quote(path)),
        Shell::Zsh => filled(include_str!("../../shells/auto.zsh"), &posix::quote(path)),
        Shell::Fish => filled(include_str!("../../shells/auto.fish"), &fish::quote(path)),
        Shell::Sh | Shell::Ksh | Shell::Tcsh | Shell::Nu => return None,
    })
}

pub fn for_direnv(executable: &Path) -> Vec<u8> {
    filled(include_str!("../../shells/direnv.sh"), &posix::quote(executable.as_os_str()))
}

pub fn completion(shell: Shell) -> Option<&'static str> {
    match shell {
        Shell::Bash => Some(include_str!("../../shells/complete.bash")),
        Shell::Zsh => Some(include_str!("../../shells/complete.zsh")),
        Shell::Fish => Some(include_str!("../../shells/complete.fish")),
        Shell::Sh | Shell::Ksh | Shell::Tcsh | Shell::Nu => None,
    }
}

fn filled(script: &str, quoted_path: &[u8]) -> Vec<u8> {
    script.split(PATH_MARK).map(str::as_bytes).collect::<Vec<_>>().join(quoted_path)
}
