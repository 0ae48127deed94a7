//! The little of the C library that the emulator uses. All of it is in glibc 2.28, and the
//! constants are the same on x86-64 and AArch64.

mod cpu;
pub mod maths;
pub mod process;
mod thread;

use alloc::ffi::CString;
use alloc::string::String;
use alloc::vec::Vec;
use core::alloc::{GlobalAlloc, Layout};
use core::ffi::{CStr, c_char, c_int, c_uint, c_void};
use core::sync::atomic::{AtomicPtr, Ordering::SeqCst};
use core::{mem, ptr};

pub use self::cpu::{Cpu, Quad};
pub use self::thread::{Lock, Thread, in_parallel, wait_for_change, wake_all};
use crate::protocol::FOLDER_VARIABLE;

pub const ENOENT: c_int = 2;
pub const ENOMEM: c_int = 12;
pub const EINVAL: c_int = 22;
pub const ENOSYS: c_int = 38;
pub const PROT_READ_WRITE: c_int = 3;
const CLOCK_MONOTONIC: c_int = 1;
const MFD_CLOEXEC: c_uint = 1;
const O_WRONLY_CREAT_APPEND: c_int = 0o2101;
const O_RDONLY_CLOEXEC: c_int = 0o2000000;
const RTLD_LAZY_NOLOAD: c_int = 5;
const RTLD_NEXT: *mut c_void = usize::MAX as *mut c_void;
const STDERR: c_int = 2;

unsafe extern "C" {
    pub safe fn close(descriptor: c_int) -> c_int;
    pub safe fn getpid() -> c_int;
    pub fn mprotect(address: *mut c_void, length: usize, protection: c_int) -> c_int;
    pub fn strcpy(to: *mut c_void, from: *const c_char) -> *mut c_void;
    pub fn strdup(text: *const c_char) -> *mut c_void;
    pub safe fn usleep(microseconds: c_uint) -> c_int;
    safe fn __errno_location() -> *mut c_int;
    #[link_name = "_Exit"]
    pub safe fn exit_at_once(status: c_int) -> !;
    fn clock_gettime(clock: c_int, time: *mut [i64; 2]) -> c_int;
    fn dl_iterate_phdr(visit: VisitLibrary, argument: *mut c_void) -> c_int;
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    fn fflush(stream: *mut c_void) -> c_int;
    fn free(block: *mut u8);
    fn getenv(name: *const c_char) -> *const c_char;
    fn memalign(alignment: usize, size: usize) -> *mut u8;
    fn memfd_create(name: *const c_char, flags: c_uint) -> c_int;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn read(descriptor: c_int, buffer: *mut u8, size: usize) -> isize;
    fn readlink(path: *const c_char, buffer: *mut u8, size: usize) -> isize;
    fn unlink(path: *const c_char) -> c_int;
    fn write(descriptor: c_int, bytes: *const c_void, count: usize) -> isize;
    static program_invocation_short_name: *const c_char;
    static stdout: *mut c_void;
}

/// The start of `struct dl_phdr_info`.
#[repr(C)]
struct Library {
    _base: usize,
    path: *const c_char,
}

type VisitLibrary = unsafe extern "C" fn(&Library, usize, *mut c_void) -> c_int;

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

/// The HSA runtime's own `name`.
pub fn runtime_symbol(name: &CStr) -> *mut c_void {
    symbol_in(b"libhsa-runtime64", name)
}

/// In the library whose file's name starts so. Unlike [`hidden_symbol`], this finds one that Python loaded privately.
pub fn symbol_in(library: &[u8], name: &CStr) -> *mut c_void {
    let files = loaded_files();
    let is_it = |path: &&[u8]| path.rsplit(|&byte| byte == b'/').next().is_some_and(|file| file.starts_with(library));
    let path = files.split_inclusive(|&byte| byte == 0).find(is_it);
    // SAFETY: each path ends with a zero. The handle is kept, so the symbol stays valid.
    unsafe {
        let handle = path.map_or(ptr::null_mut(), |path| dlopen(path.as_ptr().cast(), RTLD_LAZY_NOLOAD));
        if handle.is_null() { hidden_symbol(name) } else { dlsym(handle, name.as_ptr()) }
    }
}

pub fn program_name() -> String {
    // SAFETY: the C library points it at a C string before any other code runs.
    unsafe { CStr::from_ptr(program_invocation_short_name) }.to_string_lossy().into_owned()
}

/// The paths of the program and its libraries, each with a zero after it.
pub fn loaded_files() -> Vec<u8> {
    unsafe extern "C" fn visit(library: &Library, _: usize, list: *mut c_void) -> c_int {
        // SAFETY: the loader gives a C string, and `list` is the variable below.
        unsafe { (*list.cast::<Vec<u8>>()).extend(CStr::from_ptr(library.path).to_bytes_with_nul()) };
        0
    }
    let mut list = alloc::vec![0; 4096];
    // SAFETY: the length is the buffer's own. The loader gives the program an empty name, which ends its path here.
    unsafe {
        let length = readlink(c"/proc/self/exe".as_ptr(), list.as_mut_ptr(), list.len());
        list.truncate(length.max(0) as usize);
        dl_iterate_phdr(visit, (&raw mut list).cast());
    }
    list
}

/// A C++ name as it was written, if the program has the C++ library and the name is mangled.
pub fn demangle(name: &CStr) -> Option<String> {
    type Demangle = unsafe extern "C" fn(*const c_char, *mut c_char, *mut usize, *mut c_int) -> *mut c_char;
    // SAFETY: the function has this signature, and gives null or a C string from malloc.
    unsafe {
        let demangle = mem::transmute::<*mut c_void, Option<Demangle>>(hidden_symbol(c"__cxa_demangle"))?;
        let text = ptr::NonNull::new(demangle(name.as_ptr(), ptr::null_mut(), ptr::null_mut(), &mut 0))?.as_ptr();
        let plain = CStr::from_ptr(text).to_string_lossy().into_owned();
        free(text.cast());
        Some(plain)
    }
}

/// Where rocmenv installed the emulator. It is kept, since a program may clear or overwrite its environment.
pub fn installed_folder() -> Option<&'static [u8]> {
    static KNOWN: AtomicPtr<c_char> = AtomicPtr::new(ptr::null_mut());
    // SAFETY: getenv takes a C string and gives one or null. Its copy is never freed.
    unsafe {
        if KNOWN.load(SeqCst).is_null() {
            let variable = CString::new(FOLDER_VARIABLE).ok()?;
            KNOWN.store(strdup(getenv(variable.as_ptr()).as_ref().map(ptr::from_ref)?).cast(), SeqCst);
        }
        Some(CStr::from_ptr(ptr::NonNull::new(KNOWN.load(SeqCst))?.as_ptr()).to_bytes())
    }
}

/// `name`, then `rest`, in that folder.
pub fn installed_path(name: &str, rest: &[u8]) -> Option<CString> {
    CString::new([installed_folder()?, b"/", name.as_bytes(), rest].concat()).ok()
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

/// The start of a short file.
pub fn read_line(path: &CStr) -> Option<String> {
    let mut buffer = [0; 256];
    // SAFETY: `path` is a C string and the length is the buffer's own. A failed open only fails the read.
    let length = unsafe {
        let descriptor = open(path.as_ptr(), O_RDONLY_CLOEXEC);
        let length = read(descriptor, buffer.as_mut_ptr(), buffer.len());
        close(descriptor);
        length
    };
    str::from_utf8(&buffer[..length.try_into().ok()?]).ok().map(String::from)
}

pub fn append(path: &CStr, bytes: &[u8]) {
    // SAFETY: `path` is a C string and the length is that of the bytes. A failed open only fails the write.
    unsafe {
        let descriptor = open(path.as_ptr(), O_WRONLY_CREAT_APPEND, 0o600);
        write(descriptor, bytes.as_ptr().cast(), bytes.len());
        close(descriptor);
    }
}

pub fn remove(path: &CStr) {
    // SAFETY: `path` is a C string.
    unsafe { unlink(path.as_ptr()) };
}

/// Gives a debugger its turn first. Skips exit handlers, where the runtime would wait for the GPU, but loses nothing that was printed.
pub fn exit_saying(status: c_int, text: &str) -> ! {
    // SAFETY: `stdout` is the C library's stream, and the length is the text's own.
    unsafe {
        fflush(stdout);
        write(STDERR, text.as_ptr().cast(), text.len());
    }
    process::stop_in_debugger();
    exit_at_once(status)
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
