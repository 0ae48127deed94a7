//! The system calls that have no safe wrapper. Outside the emulator, all `unsafe` code is here.

#![allow(unsafe_code)]

use std::io::{self, PipeReader};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{mem, ptr};

use libc::{SIG_DFL, SIG_IGN, c_int, c_void, siginfo_t};

/// Linux's, which `libc` lacks.
const F_SETSIG: c_int = 10;

/// It may only use atomics and the functions of this module.
pub type Handler = extern "C" fn(c_int, &siginfo_t, *mut c_void);

/// Returns whether the signal was ignored until now.
pub fn catch(signal: c_int, handler: Handler) -> bool {
    // SAFETY: zeroes are a valid `sigaction`, and the handler has the signature that SA_SIGINFO asks for.
    unsafe {
        let (mut new, mut old): (libc::sigaction, libc::sigaction) = mem::zeroed();
        (new.sa_sigaction, new.sa_flags) = (handler as usize, libc::SA_SIGINFO | libc::SA_RESTART);
        libc::sigaction(signal, &new, &mut old);
        old.sa_sigaction == SIG_IGN
    }
}

/// A negative `process` is a group. One that has just ended needs no signal, so failure is no error.
pub fn send(process: c_int, signal: c_int) {
    // SAFETY: `kill` touches no memory. A handler must leave this thread's errno as it was.
    unsafe {
        let errno = *libc::__errno_location();
        libc::kill(process, signal);
        *libc::__errno_location() = errno;
    }
}

/// Ends this process as the signal would if it were not caught.
pub fn die_of(signal: c_int) -> ! {
    // SAFETY: zeroes are the empty set of signals, and each call is allowed in a handler.
    unsafe {
        // A core dump of rocmenv would overwrite its command's.
        libc::prctl(libc::PR_SET_DUMPABLE, 0 as libc::c_ulong);
        libc::signal(signal, SIG_DFL);
        libc::sigprocmask(libc::SIG_SETMASK, &mem::zeroed(), ptr::null_mut());
        libc::raise(signal);
        // The first process of a container is immune.
        libc::_exit(128 + signal)
    }
}

/// The child starts with the `ignored` signals ignored, and gets `farewell` if the thread that starts it dies.
pub fn tie(command: &mut Command, ignored: Vec<c_int>, farewell: c_int) {
    let parent = std::process::id() as c_int;
    // SAFETY: between fork and exec, the closure makes only system calls, and allocates nothing.
    unsafe {
        command.pre_exec(move || {
            for &signal in &ignored {
                libc::signal(signal, SIG_IGN);
            }
            libc::prctl(libc::PR_SET_PDEATHSIG, farewell as libc::c_ulong);
            if libc::getppid() == parent { Ok(()) } else { Err(io::ErrorKind::Interrupted.into()) }
        });
    }
}

/// The child leads a process group and inherits `pipe`. When the other end closes, as it does however this process
/// ends, the kernel sends `farewell` to the whole group.
pub fn tie_group(command: &mut Command, pipe: PipeReader, farewell: c_int) {
    // SAFETY: between fork and exec, the closure makes only system calls, on a descriptor that it owns.
    unsafe {
        command.process_group(0).pre_exec(move || {
            let owner = (libc::F_SETOWN, -libc::getpid());
            for (setting, value) in [owner, (F_SETSIG, farewell), (libc::F_SETFL, libc::O_ASYNC), (libc::F_SETFD, 0)] {
                libc::fcntl(pipe.as_raw_fd(), setting, value);
            }
            Ok(())
        });
    }
}
