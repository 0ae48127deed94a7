//! HIP's functions that allocate and free. Only here can the program's memory be told from the runtime's own.

use core::ffi::{CStr, c_int, c_uint, c_void};
use core::mem;
use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use crate::{sanitize, sys};

/// `hipErrorSharedObjectSymbolNotFound`.
const NOT_FOUND: c_int = 302;

type Handle = *mut c_void;

/// `hipExtent`: the bytes in a row, the rows, and the slices.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Extent([usize; 3]);

/// A tracer that is preloaded after this library keeps its turn.
fn original(name: &str, known: &AtomicPtr<c_void>) -> *mut c_void {
    if let (true, Ok(name)) = (known.load(Relaxed).is_null(), CStr::from_bytes_with_nul(name.as_bytes())) {
        let next = sys::hidden_symbol(name);
        known.store(if next.is_null() { sys::symbol_in(b"libamdhip64", name) } else { next }, Relaxed);
    }
    known.load(Relaxed)
}

macro_rules! hip_functions {
    ($($name:ident($($argument:ident: $type:ty),*) $(frees $freed:expr)? $(, gives $start:ident of $bytes:expr)?;)*) => {$(
        #[cfg_attr(preload, unsafe(no_mangle))]
        #[allow(non_snake_case)]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> c_int {
            static KNOWN: AtomicPtr<c_void> = AtomicPtr::new(core::ptr::null_mut());
            type Signature = unsafe extern "C" fn($($type),*) -> c_int;
            // Before another thread can be given the address.
            $(sanitize::allocations::freed($freed);)?
            // SAFETY: the original has this signature, and fills in its results when it succeeds.
            unsafe {
                let original = original(concat!(stringify!($name), "\0"), &KNOWN);
                let Some(original) = mem::transmute::<*mut c_void, Option<Signature>>(original) else { return NOT_FOUND };
                let status = original($($argument),*);
                $(if status == 0 && *$start != 0 {
                    sanitize::allocations::allocated(*$start, $bytes as u64);
                })?
                status
            }
        }
    )*};
}

hip_functions! {
    hipMalloc(start: *mut u64, bytes: usize), gives start of bytes;
    hipExtMallocWithFlags(start: *mut u64, bytes: usize, flags: c_uint), gives start of bytes;
    hipMallocManaged(start: *mut u64, bytes: usize, flags: c_uint), gives start of bytes;
    hipMallocAsync(start: *mut u64, bytes: usize, stream: Handle), gives start of bytes;
    hipMallocFromPoolAsync(start: *mut u64, bytes: usize, pool: Handle, stream: Handle), gives start of bytes;
    hipMallocPitch(start: *mut u64, pitch: *mut usize, width: usize, rows: usize), gives start of width * rows;
    hipMalloc3D(start: *mut u64, extent: Extent), gives start of extent.0.iter().product::<usize>();
    hipFree(start: u64) frees start..=start;
    hipFreeAsync(start: u64, stream: Handle) frees start..=start;
    hipDeviceReset() frees 0..=u64::MAX;
}
