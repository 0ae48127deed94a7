//! The functions of libc, libdrm and the HSA runtime that this library replaces. Each has the contract of its namesake.
//!
//! `ioctl` is variadic in C. Linux passes its last argument as it would a fixed one.

#![allow(clippy::missing_safety_doc)]

/// The C library's own function `$name`, if it has one, which must have the type `$signature`.
/// It is looked up once, since `dlsym` takes the loader's lock and clears the program's `dlerror`.
macro_rules! original {
    ($name:ident: $signature:ty) => {{
        use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
        static KNOWN: AtomicUsize = AtomicUsize::new(usize::MAX);
        if KNOWN.load(Relaxed) == usize::MAX {
            let name = CStr::from_bytes_with_nul_unchecked(concat!(stringify!($name), "\0").as_bytes());
            KNOWN.store(sys::hidden_symbol(name) as usize, Relaxed);
        }
        core::mem::transmute::<usize, Option<$signature>>(KNOWN.load(Relaxed))
    }};
}

pub mod children;
pub mod exit;
pub mod hip;
pub mod paths;
pub mod runtime;

use core::ffi::{CStr, c_char, c_int, c_ulong, c_void};

use crate::protocol::Gpu;
use crate::stop::end_process;
use crate::{driver, settings, sys};

/// The names of the anonymous files that stand for the devices. The first is also the start of the second.
const DEVICE: &CStr = c"rocmenv-emulated-gpu";
const RENDER_NODE: &CStr = c"rocmenv-emulated-gpu-render";

const MAP_FIXED: c_int = 0x10;
const MAP_ANONYMOUS: c_int = 0x20;
const MAP_PRIVATE_NORESERVE: c_int = 0x4002;

fn fail<T>(errno: c_int, failure: T) -> T {
    sys::set_errno(errno);
    failure
}

#[cfg_attr(preload, unsafe(no_mangle))]
pub unsafe extern "C" fn ioctl(descriptor: c_int, request: c_ulong, argument: *mut c_void) -> c_int {
    if !sys::is_anonymous_file(descriptor, DEVICE) {
        // SAFETY: the original has this signature, and gets the caller's arguments.
        return unsafe {
            let original = original!(ioctl: unsafe extern "C" fn(c_int, c_ulong, ...) -> c_int);
            original.expect("libc has ioctl")(descriptor, request, argument)
        };
    }
    // SAFETY: the caller passes the structure that belongs to the request.
    match unsafe { driver::ioctl(request as u32, argument) } {
        Ok(driver::Reply::Done) => 0,
        Ok(driver::Reply::Refused(errno)) => fail(errno, -1),
        Err(stop) => end_process(stop),
    }
}

/// A mapping of the device is plain memory, which both the program and the emulator can use.
#[cfg_attr(preload, unsafe(no_mangle))]
pub unsafe extern "C" fn mmap(
    at: *mut c_void,
    size: usize,
    access: c_int,
    flags: c_int,
    file: c_int,
    offset: i64,
) -> *mut c_void {
    // SAFETY: the original has this signature, and maps the range that the caller asked for.
    unsafe {
        let original =
            original!(mmap: unsafe extern "C" fn(*mut c_void, usize, c_int, c_int, c_int, i64) -> *mut c_void);
        let original = original.expect("libc has mmap");
        if flags & MAP_ANONYMOUS == 0 && sys::is_anonymous_file(file, DEVICE) {
            original(at, size, sys::PROT_READ_WRITE, flags & MAP_FIXED | MAP_ANONYMOUS | MAP_PRIVATE_NORESERVE, -1, 0)
        } else {
            original(at, size, access, flags, file, offset)
        }
    }
}

#[cfg_attr(preload, unsafe(no_mangle))]
pub unsafe extern "C" fn mmap64(
    at: *mut c_void,
    size: usize,
    access: c_int,
    flags: c_int,
    file: c_int,
    offset: i64,
) -> *mut c_void {
    // SAFETY: the two are one function on a 64-bit machine.
    unsafe { mmap(at, size, access, flags, file, offset) }
}

/// libdrm would look up the name of a real card.
#[cfg_attr(preload, unsafe(no_mangle))]
pub extern "C" fn amdgpu_get_marketing_name(_device: *mut c_void) -> *const c_char {
    match settings::read().unwrap_or_else(|stop| end_process(stop)).gpu {
        Gpu::Gfx90a => c"Emulated gfx90a".as_ptr(),
        Gpu::Gfx942 => c"Emulated gfx942".as_ptr(),
    }
}

/// AddressSanitizer would refuse to start behind this library. Its check is for those that replace `malloc`.
/// rocmenv also sets ASAN_OPTIONS, for a program that has this function itself.
#[cfg_attr(preload, unsafe(no_mangle))]
pub extern "C" fn __asan_default_options() -> *const c_char {
    c"verify_asan_link_order=0".as_ptr()
}
