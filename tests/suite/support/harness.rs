//! Runs the tests. Unlike Rust's own harness, it lets a running test say that it is skipped.

use std::panic;
use std::process::ExitCode;
use std::sync::LazyLock;

use libtest_mimic::{Arguments, Completion, Trial};

/// What `#[test]` registers.
pub struct Test {
    pub module: &'static str,
    pub name: &'static str,
    pub turn: Turn,
    pub run: fn(),
}

inventory::collect!(Test);

struct Skipped(String);

static ARGUMENTS: LazyLock<Arguments> = LazyLock::new(Arguments::from_args);

pub fn run() -> ExitCode {
    let mut tests = Vec::from_iter(inventory::iter::<Test>());
    tests.sort_by_key(|test| (test.turn, test.module));
    libtest_mimic::run(&ARGUMENTS, tests.into_iter().map(trial).collect()).exit_code()
}

/// The release takes minutes to build, mostly on one core. In this order, no other thread sits waiting for it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    BuildsTheRelease,
    Ordinary,
    NeedsTheRelease,
}

pub fn is_full_run() -> bool {
    ARGUMENTS.include_ignored
}

/// Ends the running test, which is reported as ignored.
pub fn skip(reason: &str) -> ! {
    panic::resume_unwind(Box::new(Skipped(reason.to_owned())))
}

fn trial(test: &'static Test) -> Trial {
    let name = format!("{}::{}", test.module, test.name);
    Trial::ignorable_test(name.trim_start_matches("suite::"), || match panic::catch_unwind(test.run) {
        Ok(()) => Ok(Completion::Completed),
        Err(cause) => match cause.downcast::<Skipped>() {
            Ok(skipped) => Ok(Completion::ignored_with(skipped.0)),
            Err(failure) => panic::resume_unwind(failure),
        },
    })
}
