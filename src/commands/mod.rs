//! One short file for each verb: wiring, and no rules.

mod activate;
mod complete;
mod current;
mod doctor;
mod exec;
mod export;
mod follow;
mod init;
mod list;
mod man;
mod modulefile;
mod pin;
mod selftest;
mod show;
mod source_lines;
mod stale_build;

use clap::Parser;

use crate::base::error::{Result, Status};
use crate::base::host::Host;
use crate::cli::{Cli, Command};
use crate::ui;

pub fn run(host: &Host) -> Status {
    let status = match Cli::try_parse_from(&host.arguments) {
        Ok(cli) => dispatch(cli.command, host).unwrap_or_else(|error| {
            ui::error(&error);
            error.status
        }),
        Err(message) => {
            ui::usage(&message);
            if message.use_stderr() { Status::Usage } else { Status::Success }
        }
    };
    if status != Status::Success {
        activate::print_failure(host);
    }
    status
}

fn dispatch(mut command: Command, host: &Host) -> Result<Status> {
    current::spell_out(&mut command, host)?;
    match command {
        Command::List(args) => list::run(&args, host),
        Command::Show(args) => show::run(&args, host),
        Command::Activate(args) => activate::activate(&args, host),
        Command::Deactivate(output) => activate::deactivate(&output, host),
        Command::Exec(args) => exec::run(&args, host),
        Command::Selftest(args) => selftest::run(&args, host),
        Command::Modulefile(args) => modulefile::run(&args, host),
        Command::Export(args) => export::run(&args, host),
        Command::Doctor(args) => doctor::run(&args, host),
        Command::Current => current::run(host),
        Command::Pin(args) => pin::run(&args, host),
        Command::Init { target, auto } => init::init(target, auto, host),
        Command::Follow { shell, new_shell } => follow::run(shell, new_shell, host),
        Command::Completions { shell } => init::completions(shell),
        Command::Man { dir } => man::run(&dir),
        Command::Complete { line, words } => complete::run(line, &words, host),
        Command::SourceLines(args) => source_lines::run(&args),
        Command::TcshDispatch { shell_pid, words } => init::tcsh_dispatch(shell_pid, &words, host),
    }
}
