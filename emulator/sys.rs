//! The little of the C library that the emulator uses. All of it is in glibc 2.28, and the
//! constants are the same on x86-64 and AArch64.

use alloc::boxed::Box;
use alloc::ffi::CString;
use core::alloc::{GlobalAlloc, Layout};
use core::cell::UnsafeCell;
use core::ffi::{CStr, c_char, c_int, c_uint, c_void};
use core::ptr;
use core::sync::atomic::{AtomicBool, Ordering};

use crate::protocol::FOLDER_VARIABLE;

pub const ENOENT: c_int = 2;
pub const ENOMEM: c_int = 12;
pub const EINVAL: c_int = 22;
pub const PROT_READ_WRITE: c_int = 3;
const CLOCK_MONOTONIC: c_int = 1;
const MFD_CLOEXEC: c_uint = 1;
const O_WRONLY_APPEND: c_int = 0o2001;
const RTLD_NEXT: *mut c_void = usize::MAX as *mut c_void;
const STDERR: c_int = 2;

unsafe extern "C" {
    pub safe fn close(descriptor: c_int) -> c_int;
    pub fn mprotect(address: *mut c_void, length: usize, protection: c_int) -> c_int;
    pub safe fn usleep(microseconds: c_uint) -> c_int;
    safe fn __errno_location() -> *mut c_int;
    safe fn _exit(status: c_int) -> !;
    fn clock_gettime(clock: c_int, time: *mut [i64; 2]) -> c_int;
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    fn free(block: *mut u8);
    fn getenv(name: *const c_char) -> *const c_char;
    fn memalign(alignment: usize, size: usize) -> *mut u8;
    fn memfd_create(name: *const c_char, flags: c_uint) -> c_int;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn pthread_create(id: *mut usize, attributes: *const c_void, start: ThreadStart, argument: *mut c_void) -> c_int;
    fn pthread_join(id: usize, result: *mut *mut c_void) -> c_int;
    fn readlink(path: *const c_char, buffer: *mut u8, size: usize) -> isize;
    fn write(descriptor: c_int, bytes: *const c_void, count: usize) -> isize;
}

type ThreadStart = extern "C" fn(*mut c_void) -> *mut c_void;

pub fn set_errno(code: c_int) {
    // SAFETY: the C library gives each thread a valid errno.
    unsafe { *__errno_location() = code }
}

pub fn nanoseconds() -> u64 {
    let mut time = [0; 2];
    // SAFETY: `time` has the layout of a timespec.
    unsafe { clock_gettime(CLOCK_MONOTONIC, &mut time) };
    (time[0] * 1_000_000_000 + time[1]) as u64
}

/// The definition of `name` that ours hides.
pub fn hidden_symbol(name: &CStr) -> *mut c_void {
    // SAFETY: `name` is a C string.
    unsafe { dlsym(RTLD_NEXT, name.as_ptr()) }
}

/// `name`, then `rest`, in the folder where rocmenv installed the emulator.
pub fn installed_path(name: &str, rest: &[u8]) -> Option<CString> {
    let variable = CString::new(FOLDER_VARIABLE).ok()?;
    // SAFETY: getenv takes a C string and gives one or null, which is copied at once.
    let folder = unsafe { CStr::from_ptr(getenv(variable.as_ptr()).as_ref().map(ptr::from_ref)?) };
    CString::new([folder.to_bytes(), b"/", name.as_bytes(), rest].concat()).ok()
}

pub fn anonymous_file(name: &CStr) -> c_int {
    // SAFETY: `name` is a C string.
    unsafe { memfd_create(name.as_ptr(), MFD_CLOEXEC) }
}

/// Asks the kernel each time, because descriptors are duplicated and their numbers reused.
pub fn is_anonymous_file(descriptor: c_int, name: &CStr) -> bool {
    let link = alloc::format!("/proc/thread-self/fd/{descriptor}\0");
    let mut target = [0; 64];
    // SAFETY: `link` ends with a zero, and the length is the buffer's own.
    unsafe { readlink(link.as_ptr().cast(), target.as_mut_ptr(), target.len()) };
    target.strip_prefix(b"/memfd:").is_some_and(|rest| rest.starts_with(name.to_bytes()))
}

pub fn append(path: &CStr, text: &str) {
    // SAFETY: `path` is a C string and the length is the text's own. A failed open only fails the write.
    unsafe { write(open(path.as_ptr(), O_WRONLY_APPEND), text.as_ptr().cast(), text.len()) };
}

/// Skips exit handlers, where the runtime would wait for the GPU.
pub fn exit_saying(status: c_int, text: &str) -> ! {
    // SAFETY: the length is the text's own.
    unsafe { write(STDERR, text.as_ptr().cast(), text.len()) };
    _exit(status)
}

pub struct Thread(usize);

impl Thread {
    pub fn spawn<F: FnOnce() + Send + 'static>(work: F) -> Option<Self> {
        extern "C" fn start<F: FnOnce()>(work: *mut c_void) -> *mut c_void {
            // SAFETY: `spawn` gave this box to this thread alone.
            let work = unsafe { Box::from_raw(work.cast::<F>()) };
            work();
            ptr::null_mut()
        }
        let (mut id, work) = (0, Box::into_raw(Box::new(work)));
        // SAFETY: `start` is given the type that it expects, and null asks for the default attributes.
        let status = unsafe { pthread_create(&mut id, ptr::null(), start::<F>, work.cast()) };
        (status == 0).then_some(Self(id))
    }

    pub fn join(self) {
        // SAFETY: the thread was started by `spawn`, and taking `self` joins it only once.
        unsafe { pthread_join(self.0, ptr::null_mut()) };
    }
}

/// A mutex for short sections.
pub struct Lock<T> {
    held: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: `with` lets one thread at a time reach the value.
unsafe impl<T: Send> Sync for Lock<T> {}

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self { held: AtomicBool::new(false), value: UnsafeCell::new(value) }
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        while self.held.swap(true, Ordering::Acquire) {
            usleep(1);
        }
        // SAFETY: this thread set `held`, so no other reference exists.
        let result = work(unsafe { &mut *self.value.get() });
        self.held.store(false, Ordering::Release);
        result
    }
}

pub struct Malloc;

// SAFETY: memalign gives null or a block of that size and alignment, which free takes back.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: a layout's alignment is a power of two.
        unsafe { memalign(layout.align(), layout.size()) }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the block came from `alloc`.
        unsafe { free(block) }
    }
}
