//! This process and others: asking rocmenv a question, a debugger, and the exit status.

use alloc::string::String;
use alloc::vec::Vec;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr;

const SIGTRAP: c_int = 5;
const SIG_IGN: usize = 1;
const RTLD_DL_LINKMAP: c_int = 2;

/// The start of `struct link_map`.
#[repr(C)]
pub struct LinkMap {
    pub base: u64,
    pub name: *const c_char,
    _dynamic: u64,
    pub next: *const LinkMap,
}

pub type ExitHandler = extern "C" fn(status: c_int, *mut c_void);

unsafe extern "C" {
    fn backtrace(addresses: *mut u64, count: c_int) -> c_int;
    fn dladdr1(address: u64, symbol: *mut [usize; 4], file: *mut *const LinkMap, what: c_int) -> c_int;
    safe fn exit(status: c_int) -> !;
    fn fclose(stream: *mut c_void) -> c_int;
    fn fgetc(stream: *mut c_void) -> c_int;
    fn fopen(path: *const c_char, mode: *const c_char) -> *mut c_void;
    fn on_exit(handler: ExitHandler, argument: *mut c_void) -> c_int;
    fn pclose(stream: *mut c_void) -> c_int;
    fn popen(command: *const c_char, mode: *const c_char) -> *mut c_void;
    safe fn raise(signal: c_int) -> c_int;
    fn sigaction(signal: c_int, new: *const [u64; 32], old: *mut [u64; 32]) -> c_int;
    fn signal(signal: c_int, handler: usize) -> usize;
    safe fn sigrelse(signal: c_int) -> c_int;
}

/// What a shell command prints.
pub fn output_of(command: &CStr) -> Option<String> {
    // SAFETY: both are C strings, and `pclose` is what ends such a stream.
    unsafe { read_to_end(popen(command.as_ptr(), c"re".as_ptr()), pclose) }
}

pub fn read_file(path: &CStr) -> Option<String> {
    // SAFETY: both are C strings, and `fclose` is what ends such a stream.
    unsafe { read_to_end(fopen(path.as_ptr(), c"re".as_ptr()), fclose) }
}

/// # Safety
/// `stream` must be null, or open and fit for `close`.
unsafe fn read_to_end(stream: *mut c_void, close: unsafe extern "C" fn(*mut c_void) -> c_int) -> Option<String> {
    if stream.is_null() {
        return None;
    }
    // SAFETY: the caller vouches for the stream.
    unsafe {
        let bytes: Vec<u8> = core::iter::from_fn(|| u8::try_from(fgetc(stream)).ok()).collect();
        close(stream);
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// Appends a stretch of this process's memory to a file. The kernel refuses addresses that are not mapped.
pub fn dump(path: &CStr, address: u64, length: usize) {
    // SAFETY: `path` is a C string, and only the kernel follows the address.
    unsafe {
        let descriptor = super::open(path.as_ptr(), super::O_WRONLY_CREAT_APPEND, 0o600);
        super::write(descriptor, address as *const c_void, length);
        super::close(descriptor);
    }
}

/// The return addresses of the calls that led into this library, the innermost first.
pub fn callers(count: usize) -> Vec<u64> {
    let mut addresses = [0; 16];
    // SAFETY: the length is the buffer's own.
    let length = unsafe { backtrace(addresses.as_mut_ptr(), addresses.len() as c_int) };
    let ours = file_at(addresses[0]);
    addresses.into_iter().take(length as usize).skip_while(|&address| file_at(address) == ours).take(count).collect()
}

/// The base and the path of the library that holds an address. The program's own path is empty.
pub fn file_at(address: u64) -> Option<(u64, String)> {
    let mut file = ptr::null();
    // SAFETY: `Dl_info` is four words. When the call succeeds, `file` points to the loader's record, with a C string.
    unsafe {
        let is_found = dladdr1(address, &mut [0; 4], &mut file, RTLD_DL_LINKMAP) != 0;
        is_found.then(|| ((*file).base, CStr::from_ptr((*file).name).to_string_lossy().into_owned()))
    }
}

pub fn say(text: &str) {
    // SAFETY: the length is the text's own.
    unsafe { super::write(super::STDERR, text.as_ptr().cast(), text.len()) };
}

/// What the descriptor leads to, as in `pipe:[1234]`.
pub fn name_of_stderr() -> String {
    let mut target = [0; 4096];
    // SAFETY: the length is the buffer's own.
    let length = unsafe { super::readlink(c"/proc/self/fd/2".as_ptr(), target.as_mut_ptr(), target.len()) };
    String::from_utf8_lossy(&target[..length.max(0) as usize]).into_owned()
}

/// A debugger sees even a signal that is ignored. With no debugger, nothing happens.
pub fn stop_in_debugger() {
    // Room for a `struct sigaction`.
    let mut own = [0_u64; 32];
    // SAFETY: the program's own action is saved in a buffer that holds it, and put back.
    unsafe {
        sigaction(SIGTRAP, ptr::null(), &mut own);
        signal(SIGTRAP, SIG_IGN);
        sigrelse(SIGTRAP);
        raise(SIGTRAP);
        sigaction(SIGTRAP, &own, ptr::null_mut());
    }
}

pub fn at_exit(handler: ExitHandler) {
    // SAFETY: the handler ignores its argument, and this library is never unloaded.
    unsafe { on_exit(handler, ptr::null_mut()) };
}

/// From an exit handler. glibc runs the remaining handlers, and then uses this status.
pub fn exit_instead_with(status: c_int) -> ! {
    exit(status)
}
