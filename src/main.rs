use std::process::ExitCode;
use std::thread;

use rocmenv::base::host::Host;
use rocmenv::commands;
use rustix::process::{Resource, getrlimit};

const STACK_SIZE: usize = 1 << 20;

fn main() -> ExitCode {
    let run = || ExitCode::from(commands::run(&Host::capture()) as u8);
    // A thread's stack is not bound by `ulimit -s`, which the selftest must outlive to report it.
    if getrlimit(Resource::Stack).current.is_some_and(|limit| limit < STACK_SIZE as u64)
        && let Ok(thread) = thread::Builder::new().stack_size(STACK_SIZE).spawn(run)
    {
        return thread.join().unwrap_or(ExitCode::FAILURE);
    }
    run()
}
