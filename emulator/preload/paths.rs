//! The functions of libc that take a path. For one that has to do with GPUs, they look in the tree that rocmenv wrote.

use alloc::ffi::CString;
use core::ffi::{CStr, c_char, c_int, c_uint, c_void};
use core::ptr;

use super::{DEVICE, RENDER_NODE, fail};
use crate::protocol::{KFD, RENDER, RENDER_MINOR, SHADOWED, TREE};
use crate::stop::end_process;
use crate::{journal, sys};

const AT_FDCWD: c_int = -100;
const AT_SYMLINK_NOFOLLOW: c_int = 0x100;
const AT_EMPTY_PATH: c_int = 0x1000;
const PATH_MAX: usize = 4096;
/// A character device that anyone may read and write, as the emulated ones are.
const ANY_DEVICE: &CStr = c"/dev/null";

/// The start of `struct stat`, in words.
type Status = [u32; 14];
/// Where it has its mode and its device number, and its version for glibc before 2.33.
const LAYOUT: (usize, usize, c_int) = if cfg!(target_arch = "x86_64") { (6, 10, 1) } else { (4, 8, 0) };
const SIZE_WORD: usize = 12;
const DRM_MAJOR: u32 = 226;

#[derive(Debug, PartialEq)]
enum Route {
    Unchanged,
    /// With the name of the anonymous file that stands for it.
    Device(&'static CStr),
    Moved(CString),
    /// The tree is gone, and a real GPU must stay out of reach.
    Hidden,
}

/// Allocates nothing for an ordinary path, since allocators and signal handlers come here too.
fn route(path: &[u8]) -> Route {
    let is_below = |top: &&str| path.strip_prefix(top.as_bytes()).is_some_and(|rest| matches!(rest, [] | [b'/', ..]));
    if path == KFD.as_bytes() {
        Route::Device(DEVICE)
    } else if path == RENDER.as_bytes() {
        Route::Device(RENDER_NODE)
    } else if SHADOWED.iter().any(is_below) {
        sys::installed_path(TREE, path).map_or(Route::Hidden, Route::Moved)
    } else {
        Route::Unchanged
    }
}

unsafe fn route_of(path: *const c_char) -> Route {
    // SAFETY: the caller passes null or a C string.
    if path.is_null() { Route::Unchanged } else { route(unsafe { CStr::from_ptr(path) }.to_bytes()) }
}

fn open_device(name: &CStr) -> Option<c_int> {
    let descriptor = sys::anonymous_file(name);
    if !sys::is_anonymous_file(descriptor, name) {
        end_process(unsupported!("a system without /proc or memfd_create"));
    }
    journal::note_loaded_files();
    Some(descriptor)
}

/// For a function that does not open the device, and may as well be given [`ANY_DEVICE`].
fn look_only<T>(_: &CStr) -> Option<T> {
    None
}

macro_rules! route_paths {
    ($($name:ident($($folder:ident)? ; $($rest:ident: $type:ty),*) -> $result:ty, $device:expr, $failure:expr;)*) => {$(
        #[cfg_attr(preload, unsafe(no_mangle))]
        pub unsafe extern "C" fn $name($($folder: c_int,)? path: *const c_char, $($rest: $type),*) -> $result {
            // SAFETY: the original has this signature, and `path` is null or a C string.
            unsafe {
                type Signature = unsafe extern "C" fn($($folder: c_int,)? *const c_char, $($type),*) -> $result;
                let Some(original) = original!($name: Signature) else { return fail(sys::ENOSYS, $failure) };
                match route_of(path) {
                    Route::Unchanged => original($($folder,)? path, $($rest),*),
                    Route::Moved(path) => original($($folder,)? path.as_ptr(), $($rest),*),
                    Route::Device(name) => {
                        $device(name).unwrap_or_else(|| original($($folder,)? ANY_DEVICE.as_ptr(), $($rest),*))
                    }
                    Route::Hidden => fail(sys::ENOENT, $failure),
                }
            }
        }
    )*};
}

type Pointer = *mut c_void;

// `open` is variadic in C. Linux passes its last argument as it would a fixed one.
route_paths! {
    open(; flags: c_int, mode: c_uint) -> c_int, open_device, -1;
    open64(; flags: c_int, mode: c_uint) -> c_int, open_device, -1;
    __open_2(; flags: c_int) -> c_int, open_device, -1;
    __open64_2(; flags: c_int) -> c_int, open_device, -1;
    openat(folder; flags: c_int, mode: c_uint) -> c_int, open_device, -1;
    openat64(folder; flags: c_int, mode: c_uint) -> c_int, open_device, -1;
    __openat_2(folder; flags: c_int) -> c_int, open_device, -1;
    __openat64_2(folder; flags: c_int) -> c_int, open_device, -1;
    fopen(; mode: Pointer) -> Pointer, look_only, ptr::null_mut();
    fopen64(; mode: Pointer) -> Pointer, look_only, ptr::null_mut();
    opendir(;) -> Pointer, look_only, ptr::null_mut();
    scandir(; list: Pointer, filter: Pointer, order: Pointer) -> c_int, look_only, -1;
    scandir64(; list: Pointer, filter: Pointer, order: Pointer) -> c_int, look_only, -1;
    chdir(;) -> c_int, look_only, -1;
    access(; mode: c_int) -> c_int, look_only, -1;
    eaccess(; mode: c_int) -> c_int, look_only, -1;
    euidaccess(; mode: c_int) -> c_int, look_only, -1;
    faccessat(folder; mode: c_int, flags: c_int) -> c_int, look_only, -1;
    statx(folder; flags: c_int, mask: c_uint, status: Pointer) -> c_int, look_only, -1;
    readlink(; buffer: Pointer, size: usize) -> isize, look_only, -1;
    readlinkat(folder; buffer: Pointer, size: usize) -> isize, look_only, -1;
    __readlink_chk(; buffer: Pointer, size: usize, room: usize) -> isize, look_only, -1;
    getxattr(; name: Pointer, value: Pointer, size: usize) -> isize, look_only, -1;
    lgetxattr(; name: Pointer, value: Pointer, size: usize) -> isize, look_only, -1;
    listxattr(; list: Pointer, size: usize) -> isize, look_only, -1;
    llistxattr(; list: Pointer, size: usize) -> isize, look_only, -1;
}

/// Each kind of `stat` comes here, because a glibc offers either the plain names or those with a version, never both.
unsafe fn status_at(folder: c_int, path: *const c_char, status: *mut Status, flags: c_int) -> c_int {
    type Plain = unsafe extern "C" fn(c_int, *const c_char, *mut Status, c_int) -> c_int;
    type Versioned = unsafe extern "C" fn(c_int, c_int, *const c_char, *mut Status, c_int) -> c_int;
    let (mode, device, version) = LAYOUT;
    // SAFETY: the originals have these signatures, and fill `status` when they succeed.
    unsafe {
        let original = |path| match original!(fstatat: Plain) {
            Some(plain) => plain(folder, path, status, flags),
            None => original!(__fxstatat: Versioned).map_or(-1, |old| old(version, folder, path, status, flags)),
        };
        let name = match route_of(path) {
            Route::Moved(path) => return original(path.as_ptr()),
            Route::Hidden => return fail(sys::ENOENT, -1),
            Route::Device(name) => name,
            Route::Unchanged => {
                let result = original(path);
                // An anonymous file is empty, and has all permissions.
                let may_be_ours = result == 0 && (*status)[mode] == 0o100777 && (*status)[SIZE_WORD] == 0;
                let is_of_descriptor = may_be_ours && flags & AT_EMPTY_PATH != 0 && (path.is_null() || *path == 0);
                match [RENDER_NODE, DEVICE]
                    .into_iter()
                    .find(|it| is_of_descriptor && sys::is_anonymous_file(folder, it))
                {
                    Some(name) => name,
                    None => return result,
                }
            }
        };
        let result = original(ANY_DEVICE.as_ptr());
        // libdrm finds the render node's folder in sysfs by this number.
        if result == 0 && name == RENDER_NODE {
            (*status)[device] = DRM_MAJOR << 8 | RENDER_MINOR;
        }
        result
    }
}

macro_rules! stat_functions {
    ($($($name:ident)*: $parameters:tt => $arguments:tt;)*) => {$($(
        #[cfg_attr(preload, unsafe(no_mangle))]
        pub unsafe extern "C" fn $name $parameters -> c_int {
            // SAFETY: the caller passes a C string, and room for a `struct stat`.
            unsafe { status_at $arguments }
        }
    )*)*};
}

stat_functions! {
    stat stat64: (path: *const c_char, out: *mut Status) => (AT_FDCWD, path, out, 0);
    __xstat __xstat64: (_: c_int, path: *const c_char, out: *mut Status) => (AT_FDCWD, path, out, 0);
    lstat lstat64: (path: *const c_char, out: *mut Status) => (AT_FDCWD, path, out, AT_SYMLINK_NOFOLLOW);
    __lxstat __lxstat64: (_: c_int, path: *const c_char, out: *mut Status) => (AT_FDCWD, path, out, AT_SYMLINK_NOFOLLOW);
    fstat fstat64: (file: c_int, out: *mut Status) => (file.max(-1), c"".as_ptr(), out, AT_EMPTY_PATH);
    __fxstat __fxstat64: (_: c_int, file: c_int, out: *mut Status) => (file.max(-1), c"".as_ptr(), out, AT_EMPTY_PATH);
    fstatat fstatat64: (at: c_int, path: *const c_char, out: *mut Status, flags: c_int) => (at, path, out, flags);
    __fxstatat __fxstatat64: (_: c_int, at: c_int, path: *const c_char, out: *mut Status, flags: c_int) => (at, path, out, flags);
}

/// The result may lie in the tree, where it works as well.
#[cfg_attr(preload, unsafe(no_mangle))]
pub unsafe extern "C" fn __realpath_chk(path: *const c_char, buffer: Pointer, room: usize) -> Pointer {
    // SAFETY: the original has this signature, and `path` is null or a C string.
    unsafe {
        let original = original!(__realpath_chk: unsafe extern "C" fn(*const c_char, Pointer, usize) -> Pointer);
        match (original, route_of(path)) {
            (Some(original), Route::Unchanged) => original(path, buffer, room),
            (Some(original), Route::Moved(path)) => original(path.as_ptr(), buffer, room),
            (_, Route::Device(_)) if buffer.is_null() => sys::strdup(path),
            (_, Route::Device(_)) => sys::strcpy(buffer, path),
            _ => fail(sys::ENOENT, ptr::null_mut()),
        }
    }
}

/// Asked for `realpath` itself, an older glibc would give the version that refuses a null buffer.
#[cfg_attr(preload, unsafe(no_mangle))]
pub unsafe extern "C" fn realpath(path: *const c_char, buffer: Pointer) -> Pointer {
    // SAFETY: the caller passes null, or room for the longest path.
    unsafe { __realpath_chk(path, buffer, PATH_MAX) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_path_leads_to_a_real_gpu() {
        assert_eq!(route(b"/dev/kfd"), Route::Device(DEVICE));
        assert_eq!(route(b"/dev/dri/renderD128"), Route::Device(RENDER_NODE));
        for path in ["/dev/dri/renderD129", "/dev/dri", "/sys/class/kfd/kfd/topology/nodes", "/sys/class/drm/card1"] {
            assert_ne!(route(path.as_bytes()), Route::Unchanged, "{path}");
        }
        for path in ["/dev/null", "/dev/drive", "/sys/class", "dev/kfd"] {
            assert_eq!(route(path.as_bytes()), Route::Unchanged, "{path}");
        }
    }

    #[test]
    fn only_our_descriptors_are_the_device() {
        assert!(sys::is_anonymous_file(open_device(RENDER_NODE).unwrap(), DEVICE));
        assert!(!sys::is_anonymous_file(sys::anonymous_file(c"other"), DEVICE));
        assert!(!sys::is_anonymous_file(-1, DEVICE));
    }
}
