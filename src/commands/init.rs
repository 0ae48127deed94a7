//! `init` and `completions`.

use std::ffi::OsString;

use crate::base::error::{Error, Result, Status};
use crate::base::host::Host;
use crate::cli::InitTarget;
use crate::shell::{Shell, wrapper};
use crate::ui;

pub fn init(target: InitTarget, auto: bool, host: &Host) -> Result<Status> {
    let (mut code, following) = match target {
        InitTarget::Shell(shell) => {
            (wrapper::for_shell(shell, host.program())?, wrapper::following(shell, host.program()))
        }
        InitTarget::Direnv => (wrapper::for_direnv(host.program()), None),
    };
    if auto {
        code.extend(following.ok_or_else(|| {
            Error::usage("--auto works in bash, zsh and fish")
                .hint("elsewhere, a plain `rocmenv activate` takes the pin")
        })?);
    }
    ui::data(&code)?;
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

/// Does for tcsh, which has no functions, what the other wrappers do for themselves.
///
/// The alias in `shells/init.tcsh` is a single `eval`, so that `|` and `&&` apply to all of it. It
/// evaluates this output, then runs `$_rocmenv_program` with the user's arguments and redirections.
pub fn tcsh_dispatch(shell_pid: u32, words: &[OsString], host: &Host) -> Result<Status> {
    let is_redirection = |word: &&OsString| word.to_string_lossy().starts_with(['<', '>']);
    let mut arguments: Vec<OsString> = words.iter().take_while(|word| !is_redirection(word)).cloned().collect();
    let wants_text = |word: &OsString| {
        matches!(word.to_string_lossy().split('=').next(), Some("-h" | "--help" | "--json" | "--format" | "--shell"))
    };
    let changes_shell = arguments.first().is_some_and(|verb| verb == "activate" || verb == "deactivate");
    let program = if changes_shell && !arguments.iter().any(wants_text) {
        arguments.insert(1, "--shell=tcsh".into());
        arguments.insert(0, "rocmenv".into());
        let status = super::run(&Host { arguments, ..host.clone() }) as u8;
        // In the subshell of eval "`rocmenv activate`" the changes would be lost, and are wanted as text.
        let repeat = if host.parent_pid == Some(shell_pid) { "" } else { r#"test -p /dev/stdout && exec "$@"; "# };
        format!("/bin/sh -c '{repeat}exit {status}' sh $_rocmenv_binary:q")
    } else {
        "$_rocmenv_binary:q".to_owned()
    };
    ui::data(format!("set _rocmenv_program = ({program});\n").as_bytes())?;
    Ok(Status::Success)
}
