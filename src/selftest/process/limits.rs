//! Tells a failure that comes of a `ulimit` or a cgroup from one that comes of the stack.

use rustix::fs::Mode;
use rustix::process::{Resource, getrlimit, umask};

use super::{cgroup, threads};
use crate::checks::{Finding, Rule};
use crate::selftest::report::{Outcome, StageStatus};

struct Limit {
    resource: Resource,
    what: &'static str,
    option: char,
    /// The bytes in a unit of bash's `ulimit`.
    unit: u64,
    /// What programs print when they meet it, in lower case.
    messages: &'static [&'static str],
    /// Below this, it also explains a crash or a runtime that does not start.
    enough: u64,
}

const OUT_OF_MEMORY: &[&str] = &["failed to map segment", "cannot allocate memory", "out of memory", "bad_alloc"];
const NO_PROCESS: &[&str] =
    &["resource temporarily unavailable", "cannot fork", "can't fork", "pthread_create", "start a thread"];
/// Failures that give no cause.
const UNEXPLAINED: [&str; 5] =
    ["killed", "segmentation fault", "command failed due to signal", "found no device", "outofmemory"];

/// How the end of a process by SIGKILL is told by rocmenv, by clang, and by a shell.
const KILLED: [&str; 4] = ["sigkill", "command: killed", "\nkilled", "exited with 137"];
/// With less, the compiler and the runtime may do little but read their own code again.
const ENOUGH_MEMORY: u64 = 512 << 20;

const LIMITS: [Limit; 6] = [
    // The runtime reserves gigabytes of addresses before it has a use for them.
    Limit {
        resource: Resource::As,
        what: "address space",
        option: 'v',
        unit: 1024,
        messages: OUT_OF_MEMORY,
        enough: 8 << 30,
    },
    Limit {
        resource: Resource::Data,
        what: "data size",
        option: 'd',
        unit: 1024,
        messages: OUT_OF_MEMORY,
        enough: 2 << 30,
    },
    Limit {
        resource: Resource::Nofile,
        what: "open files",
        option: 'n',
        unit: 1,
        messages: &["too many open files", "error 24"],
        enough: 32,
    },
    Limit {
        resource: Resource::Fsize,
        what: "file size",
        option: 'f',
        unit: 1024,
        messages: &["file too large", "sigxfsz", "file size limit"],
        enough: 16 << 20,
    },
    Limit {
        resource: Resource::Cpu,
        what: "CPU time",
        option: 't',
        unit: 1,
        messages: &["sigxcpu", "cpu time limit"],
        enough: 10,
    },
    Limit { resource: Resource::Stack, what: "stack size", option: 's', unit: 1024, messages: &[], enough: 2 << 20 },
];

/// A umask such as 177 would keep the user from running the programs that the selftest builds.
pub fn loosen_umask() {
    let mask = umask(Mode::empty());
    umask(mask - Mode::RWXU);
}

/// Turns a failure that a limit explains into a stage that was not run.
pub fn excuse(outcome: Outcome) -> Outcome {
    if outcome.has_failed() { name_limit(outcome) } else { outcome }
}

/// Lays the outcome to a limit, if its words point to one.
pub fn name_limit(outcome: Outcome) -> Outcome {
    let output = outcome.log.as_ref().map_or("", |log| &log.output);
    let Some(limit) = limit_behind(&format!("{}\n{output}", outcome.detail).to_lowercase()) else { return outcome };
    // What else the failure was laid to no longer holds.
    let detail = format!("{limit} is too low");
    let fix = "raise the limit, or run the selftest in a job; this says nothing against the stack";
    let findings = vec![Finding::warning(Rule::ProcessLimit, &detail, fix)];
    Outcome {
        status: StageStatus::Skipped,
        detail,
        hint: outcome.log.is_none().then_some(outcome.detail),
        log: outcome.log,
        findings,
        cause: None,
    }
}

fn limit_behind(text: &str) -> Option<String> {
    let mentions = |messages: &[&str]| messages.iter().any(|message| text.contains(message));
    let is_unexplained = mentions(&UNEXPLAINED);
    if let Some(memory) = cgroup::Memory::read()
        && ((mentions(&KILLED) && memory.has_killed) || (text.contains("did not end") && memory.limit < ENOUGH_MEMORY))
    {
        return Some(format!("the cgroup's limit on memory ({} MiB)", memory.limit >> 20));
    }
    for limit in &LIMITS {
        let Some(value) = getrlimit(limit.resource).current else { continue };
        if mentions(limit.messages) || (is_unexplained && value < limit.enough) {
            return Some(format!("the limit on {} (`ulimit -{} {}`)", limit.what, limit.option, value / limit.unit));
        }
    }
    // What counts is the room that the user's other processes leave. lld starts a thread for each core.
    let needed = 16 + std::thread::available_parallelism().map_or(1, usize::from);
    if (is_unexplained || mentions(NO_PROCESS)) && !threads::have_room_for(needed) {
        let value = getrlimit(Resource::Nproc).current.map_or("unlimited".to_owned(), |value| value.to_string());
        return Some(format!("the limit on processes (`ulimit -u {value}`, or a cgroup's pids.max)"));
    }
    None
}
