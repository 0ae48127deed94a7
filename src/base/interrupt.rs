//! Signals that would end rocmenv. They go to the user's command while it runs, and else wait until all is cleaned up.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicU32};

use libc::{
    SIGABRT, SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGPROF, SIGPWR, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU,
    SIGXFSZ, c_int, c_void, siginfo_t,
};
use rustix::process;

use super::sys;

const ENDING: [c_int; 12] =
    [SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM, SIGXCPU, SIGVTALRM, SIGPROF, SIGPWR];

/// The signals that rocmenv's caller left ignored, as `nohup` does.
static IGNORED: OnceLock<Vec<c_int>> = OnceLock::new();
/// How many calls of [`deferred`] are under way.
static DEFERRALS: AtomicU32 = AtomicU32::new(0);
/// The last signal that is still to be obeyed, or 0.
static PENDING: AtomicI32 = AtomicI32::new(0);
/// The process of the user's command, or 0.
static COMMAND: AtomicI32 = AtomicI32::new(0);
/// The last signal that was sent on to it, or 0.
static PASSED_ON: AtomicI32 = AtomicI32::new(0);

/// Runs `work`, which should return soon once [`is_pending`]. The process then dies of the signal, so that a
/// calling script stops too.
pub fn deferred<T>(work: impl FnOnce() -> T) -> T {
    catch();
    DEFERRALS.fetch_add(1, SeqCst);
    let result = work();
    if DEFERRALS.fetch_sub(1, SeqCst) == 1 && is_pending() {
        sys::die_of(PENDING.load(SeqCst));
    }
    result
}

pub fn is_pending() -> bool {
    PENDING.load(SeqCst) != 0
}

/// Ends this process with the same exit status, or by the same signal.
pub fn end_like(status: ExitStatus) -> ! {
    let Some(signal) = status.signal() else { std::process::exit(status.code().unwrap_or(1)) };
    sys::die_of(signal)
}

/// Installs the handlers, once, and returns the signals that were ignored before.
pub(super) fn catch() -> &'static [c_int] {
    IGNORED.get_or_init(|| {
        let real_time = libc::SIGRTMIN()..=libc::SIGRTMAX();
        let mut ignored: Vec<_> = ENDING.into_iter().chain(real_time).filter(|&it| sys::catch(it, on_ending)).collect();
        // With SIGCHLD ignored, no child's status can be read. SIGXFSZ would end rocmenv in place of a failed write.
        ignored.extend([SIGCHLD, SIGXFSZ].into_iter().filter(|&signal| sys::catch(signal, do_nothing)));
        ignored
    })
}

pub(super) fn pass_on_to(command: c_int) {
    COMMAND.store(command, SeqCst);
    if is_pending() {
        sys::send(command, PENDING.load(SeqCst));
    }
}

/// A signal that the command survived is done with. Gives one that was sent on to it, and that it ended by.
pub(super) fn stop_passing_on(status: ExitStatus) -> Option<c_int> {
    COMMAND.store(0, SeqCst);
    if status.signal() != Some(PENDING.load(SeqCst)) {
        PENDING.store(0, SeqCst);
    }
    let signal = PASSED_ON.swap(0, SeqCst);
    (signal != 0 && (status.signal() == Some(signal) || status.code() == Some(128 + signal))).then_some(signal)
}

extern "C" fn on_ending(signal: c_int, origin: &siginfo_t, _: *mut c_void) {
    // The terminal sends its Ctrl-C to the command too, which may take a second one for impatience.
    let has_a_key = matches!(signal, SIGINT | SIGQUIT);
    let was_typed = has_a_key && origin.si_code == libc::SI_KERNEL;
    let command = COMMAND.load(SeqCst);
    if command != 0 && !was_typed {
        // The processes that it leaves behind then become rocmenv's children, and can be sent the signal too.
        let _ = process::set_child_subreaper(Some(process::getpid()));
        PASSED_ON.store(signal, SeqCst);
        sys::send(command, signal);
    }
    // A script's background jobs ignore those two only so that the keys do not reach them.
    if (has_a_key && !was_typed) || IGNORED.get().is_some_and(|ignored| !ignored.contains(&signal)) {
        PENDING.store(signal, SeqCst);
        if DEFERRALS.load(SeqCst) == 0 {
            sys::die_of(signal);
        }
    }
}

extern "C" fn do_nothing(_: c_int, _: &siginfo_t, _: *mut c_void) {}
