use std::process::ExitCode;

use rocmenv::commands;
use rocmenv::host::Host;

fn main() -> ExitCode {
    ExitCode::from(commands::run(&Host::capture()) as u8)
}
