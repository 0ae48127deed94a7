//! The end of the process, where a finding of the checks turns success into failure.

use core::ffi::{c_int, c_void};

use crate::sanitize;
use crate::sys::{self, process};

#[cfg_attr(preload, unsafe(link_section = ".init_array"))]
#[used]
static ON_LOAD: extern "C" fn() = on_load;

/// Exit handlers run in reverse, so this one follows every destructor that may still launch a kernel or free memory.
extern "C" fn on_load() {
    // Before the program can clear its environment.
    sys::installed_folder();
    process::at_exit(on_exit);
}

extern "C" fn on_exit(status: c_int, _: *mut c_void) {
    sanitize::sum_up();
    if sanitize::status_in_place_of(status) != status {
        process::exit_instead_with(sanitize::status_in_place_of(status));
    }
}

/// Python's worker processes end this way.
#[cfg_attr(preload, unsafe(no_mangle))]
pub extern "C" fn _exit(status: c_int) -> ! {
    sys::exit_at_once(sanitize::status_in_place_of(status))
}
