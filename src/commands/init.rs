//! `init` and `completions`.

use std::ffi::OsString;
use std::path::Path;

use crate::cli::InitTarget;
use crate::error::{Error, Result, Status};
use crate::host::Host;
use crate::shell::{Shell, wrapper};
use crate::ui;

pub fn init(target: InitTarget, host: &Host) -> Result<Status> {
    // By its full path, so that the wrapper works wherever PATH goes.
    let executable = host.executable.as_deref().unwrap_or(Path::new("rocmenv"));
    ui::data(&match target {
        InitTarget::Shell(shell) => wrapper::for_shell(shell, executable)?,
        InitTarget::Direnv => wrapper::for_direnv(executable),
    })?;
    Ok(Status::Success)
}

pub fn completions(shell: Shell) -> Result<Status> {
    let script = wrapper::completion(shell).ok_or_else(|| {
        Error::usage(format!("there is no completion file for {}", shell.name()))
            .hint("bash, zsh and fish have one; for tcsh and nu, completion comes with `rocmenv init`")
    })?;
    ui::data(script.as_bytes())?;
    Ok(Status::Success)
}

/// Does what the other shells' wrapper functions do: either gives the changes, or has the shell run
/// the command itself, with its own stdout.
pub fn tcsh_dispatch(mut words: Vec<OsString>, host: &Host) -> Result<Status> {
    let wants_text = |word: &OsString| {
        let word = word.to_string_lossy();
        matches!(word.split('=').next(), Some("-h" | "--help" | "--json" | "--format" | "--shell"))
    };
    if words.first().is_some_and(|verb| verb == "activate" || verb == "deactivate") && !words.iter().any(wants_text) {
        words.insert(1, "--shell=tcsh".into());
        words.insert(0, "rocmenv".into());
        return Ok(super::run(&Host { arguments: words, ..host.clone() }));
    }
    ui::data(b"$_rocmenv_binary:q $_rocmenv_words:q\n")?;
    Ok(Status::Success)
}
