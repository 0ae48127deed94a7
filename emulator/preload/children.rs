//! The functions of libc that start a program. One that gets its own environment, as from `env -i`, keeps the GPU.

use alloc::ffi::CString;
use alloc::vec::Vec;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr;

use super::fail;
use crate::protocol::{FOLDER_VARIABLE, LIBRARY, RUNTIME_SETTINGS, SETTINGS};
use crate::sys;

const PRELOAD: &str = "LD_PRELOAD";

/// Null, or C strings up to a null.
type Strings = *const *const c_char;
type Pointer = *mut c_void;

unsafe extern "C" {
    static mut environ: Strings;
    fn putenv(entry: *mut c_char) -> c_int;
}

unsafe fn entries<'a>(env: Strings) -> impl Iterator<Item = &'a CStr> + Clone {
    // SAFETY: the caller passes `Strings`, and this stops at their null.
    (0..).map_while(move |index| unsafe {
        (!env.is_null() && !(*env.add(index)).is_null()).then(|| CStr::from_ptr(*env.add(index)))
    })
}

fn value_in<'a>(entry: &'a CStr, name: &str) -> Option<&'a [u8]> {
    entry.to_bytes().strip_prefix(name.as_bytes())?.strip_prefix(b"=")
}

/// The entries that give the GPU back. If none is needed, this allocates nothing, since signal handlers come here too.
fn repairs<'a>(entries: impl Iterator<Item = &'a CStr> + Clone) -> Vec<CString> {
    let Some(folder) = sys::installed_folder() else { return Vec::new() };
    // The loader takes the last.
    let value = |name| entries.clone().filter_map(|entry| value_in(entry, name)).last();
    let preload = value(PRELOAD).unwrap_or_default();
    let is_preloaded = preload.split(|byte| b": ".contains(byte)).any(|path| path.ends_with(LIBRARY.as_bytes()));
    // The files are gone once rocmenv has ended, and out of sight in a container.
    let has_files = || sys::installed_path(SETTINGS, b"").and_then(|path| sys::read_line(&path)).is_some();
    if is_preloaded && value(FOLDER_VARIABLE).is_some() || !has_files() {
        return Vec::new();
    }
    let entry = |name: &str, value: &[u8]| CString::new([name.as_bytes(), b"=", value].concat()).ok();
    let colon: &[u8] = if preload.is_empty() { b"" } else { b":" };
    let ours = (!is_preloaded).then(|| entry(PRELOAD, &[folder, b"/", LIBRARY.as_bytes(), colon, preload].concat()));
    let settings = RUNTIME_SETTINGS.map(|(name, value)| (name, value.as_bytes())).into_iter();
    let unset = settings.chain([(FOLDER_VARIABLE, folder)]).filter(|(name, _)| value(name).is_none());
    unset.map(|(name, value)| entry(name, value)).chain(ours).flatten().collect()
}

unsafe fn with_gpu(env: Strings, start: impl FnOnce(Strings) -> c_int) -> c_int {
    // SAFETY: the caller passes `Strings`.
    let entries = unsafe { entries(env) };
    let repairs = repairs(entries.clone());
    if repairs.is_empty() {
        return start(env);
    }
    let replaces_preload = repairs.iter().any(|entry| value_in(entry, PRELOAD).is_some());
    let kept = entries.filter(|entry| !replaces_preload || value_in(entry, PRELOAD).is_none()).map(CStr::as_ptr);
    start(Vec::from_iter(kept.chain(repairs.iter().map(|entry| entry.as_ptr())).chain([ptr::null()])).as_ptr())
}

macro_rules! with_an_environment {
    ($($($name:ident)*: $parameters:tt;)*) => {$($(with_an_environment!($name $parameters);)*)*};
    ($name:ident($($before:ident: $type:ty),*)) => {
        #[cfg_attr(preload, unsafe(no_mangle))]
        pub unsafe extern "C" fn $name($($before: $type,)* env: Strings) -> c_int {
            // SAFETY: the original has this signature, and gets the caller's arguments or a like list.
            unsafe {
                let original = original!($name: unsafe extern "C" fn($($type,)* Strings) -> c_int);
                original.map_or_else(|| fail(sys::ENOSYS, -1), |start| with_gpu(env, |env| start($($before,)* env)))
            }
        }
    };
}

with_an_environment! {
    execve execvpe: (path: *const c_char, words: Strings);
    fexecve: (file: c_int, words: Strings);
    posix_spawn posix_spawnp: (id: Pointer, path: *const c_char, actions: Pointer, options: Pointer, words: Strings);
}

#[cfg_attr(preload, unsafe(no_mangle))]
pub unsafe extern "C" fn execv(path: *const c_char, words: Strings) -> c_int {
    // SAFETY: this is how POSIX defines it.
    unsafe { execve(path, words, environ) }
}

#[cfg_attr(preload, unsafe(no_mangle))]
pub unsafe extern "C" fn execvp(name: *const c_char, words: Strings) -> c_int {
    // SAFETY: this is how glibc defines it.
    unsafe { execvpe(name, words, environ) }
}

/// A shell can be given no environment but this process's own.
#[cfg_attr(preload, unsafe(no_mangle))]
pub unsafe extern "C" fn system(command: *const c_char) -> c_int {
    // SAFETY: `putenv` keeps each string for good, and the original has this signature.
    unsafe {
        repairs(entries(environ)).into_iter().for_each(|entry| _ = putenv(entry.into_raw()));
        original!(system: unsafe extern "C" fn(*const c_char) -> c_int).map_or(-1, |original| original(command))
    }
}
