//! Completion for every shell. The scripts only pass the words here, so they cannot fall out of date.

use std::ffi::OsString;

use clap::{Arg, CommandFactory, ValueEnum};

use crate::activation::current;
use crate::activation::undo::State;
use crate::base::error::{Result, Status};
use crate::base::host::Host;
use crate::cli::Cli;
use crate::discover::Inventory;
use crate::emulation::Gpu;
use crate::settings::Settings;
use crate::settings::profile;
use crate::shell::Shell;
use crate::ui;

pub fn run(from_line: bool, words: &[OsString], host: &Host) -> Result<Status> {
    let line = host.env.get("COMMAND_LINE").unwrap_or_default().to_string_lossy();
    let words: Vec<String> = if from_line {
        line.trim_start().split(' ').skip(1).map(str::to_owned).collect()
    } else {
        words.iter().map(|word| word.to_string_lossy().into_owned()).collect()
    };
    let (word, before) = words.split_last().map_or(("", &[][..]), |(word, before)| (word, before));
    let matches = candidates(before, word, host).into_iter().filter(|candidate| candidate.starts_with(word));
    ui::data(matches.map(|candidate| candidate + "\n").collect::<String>().as_bytes())?;
    Ok(Status::Success)
}

/// Empty where a file name belongs: the shell then offers its own.
fn candidates(before: &[String], word: &str, host: &Host) -> Vec<String> {
    let mut cli = Cli::command();
    cli.build();
    let Some(verb) = before.first() else {
        return cli.get_subcommands().filter(|verb| !verb.is_hide_set()).map(|verb| verb.get_name().into()).collect();
    };
    let Some(verb) = cli.find_subcommand(verb) else { return Vec::new() };
    if before.iter().any(|word| word == "--") {
        return Vec::new();
    }
    let taking_value = |flag: &str| {
        let name = flag.strip_prefix("--")?;
        verb.get_arguments().find(|arg| arg.get_long() == Some(name) && arg.get_action().takes_values())
    };
    let option = before.last().and_then(|flag| taking_value(flag)).filter(|option| !option.is_require_equals_set());
    let (arg, value) = match (word.split_once('='), option) {
        (_, Some(option)) => (Some(option), word),
        (Some((flag, value)), None) => (taking_value(flag), value),
        _ if word.starts_with('-') => {
            return verb.get_arguments().filter_map(Arg::get_long).map(|name| format!("--{name}")).collect();
        }
        _ => (verb.get_positionals().next(), word),
    };
    // Only what follows the last `=` or `,` is completed.
    let kept = &word[..word.len() - value.rsplit(',').next().unwrap_or(value).len()];
    arg.map(|arg| values(arg, host)).unwrap_or_default().iter().map(|value| format!("{kept}{value}")).collect()
}

fn values(arg: &Arg, host: &Host) -> Vec<String> {
    let settings = || Settings::load(host).unwrap_or_default();
    let stacks = || Inventory::discover(host, &settings()).listed().into_iter();
    match arg.get_id().as_str() {
        "stack" => {
            let active = State::of(&host.env).active().map(|_| current::NAME.to_owned());
            let names = settings().aliases.into_keys().chain(["latest".into()]).chain(active);
            stacks().map(|stack| stack.id).chain(names).collect()
        }
        "emulate" => Gpu::ALL.iter().map(|gpu| gpu.name().to_owned()).collect(),
        "launcher" => settings().launchers.into_keys().collect(),
        "profile" => profile::names(&settings()).into_iter().collect(),
        "arch" => {
            let targets = stacks().flat_map(|stack| stack.buildable_targets()).map(|target| target.to_string());
            targets.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
        }
        "target" => Shell::value_variants().iter().map(|shell| shell.name()).chain(["direnv".into()]).collect(),
        _ => arg.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect(),
    }
}
