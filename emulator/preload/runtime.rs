//! A few functions of the HSA runtime, for what the driver never hears of.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ffi::{CStr, c_int, c_void};
use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use core::{mem, ptr};

use crate::queue::condition_holds;
use crate::stop::end_process;
use crate::sys::Lock;
use crate::{driver, interrupt, sys};

const WAIT_BY_SPINNING: u32 = 1;
/// The program itself may change a signal, with no interrupt.
const LONGEST_SLEEP_MILLISECONDS: u32 = 1;

/// The sizes with which host memory is pinned, by its start.
static PINS: Lock<BTreeMap<u64, Vec<usize>>> = Lock::new(BTreeMap::new());

fn original(name: &CStr, known: &AtomicPtr<c_void>) -> *mut c_void {
    if known.load(Relaxed).is_null() {
        known.store(sys::runtime_symbol(name), Relaxed);
    }
    match known.load(Relaxed) {
        missing if missing.is_null() => end_process(unsupported!("an HSA runtime that is not named libhsa-runtime64")),
        function => function,
    }
}

/// The driver is asked for whole pages. This is where `hipMalloc` says how many bytes it wants.
#[cfg_attr(preload, unsafe(no_mangle))]
pub unsafe extern "C" fn hsa_amd_memory_pool_allocate(pool: u64, size: usize, flags: u32, start: *mut u64) -> c_int {
    type Signature = unsafe extern "C" fn(u64, usize, u32, *mut u64) -> c_int;
    static KNOWN: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
    // SAFETY: the original has this signature, and writes to `start` when it succeeds.
    unsafe {
        let allocate = mem::transmute::<*mut c_void, Signature>(original(c"hsa_amd_memory_pool_allocate", &KNOWN));
        let status = allocate(pool, size, flags, start);
        if status == 0 {
            driver::note_exact_size(*start, size as u64);
        }
        status
    }
}

/// HIP 7.2 may pin a page for one copy while it still holds it, with another size, for the last. The runtime then cannot
/// tell which pin to release, and Debian's build aborts. AMD's leaves both in place, and so does this.
#[cfg_attr(preload, unsafe(no_mangle))]
pub unsafe extern "C" fn hsa_amd_memory_lock_to_pool(
    start: u64,
    size: usize,
    agents: *mut c_void,
    count: c_int,
    pool: u64,
    flags: u32,
    on_device: *mut u64,
) -> c_int {
    type Signature = unsafe extern "C" fn(u64, usize, *mut c_void, c_int, u64, u32, *mut u64) -> c_int;
    static KNOWN: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
    let lock = original(c"hsa_amd_memory_lock_to_pool", &KNOWN);
    PINS.with(|pins| {
        // SAFETY: the original has this signature, and gets the caller's arguments.
        let status = unsafe {
            mem::transmute::<*mut c_void, Signature>(lock)(start, size, agents, count, pool, flags, on_device)
        };
        if status == 0 {
            pins.entry(start).or_default().push(size);
        }
        status
    })
}

#[cfg_attr(preload, unsafe(no_mangle))]
pub unsafe extern "C" fn hsa_amd_memory_unlock(start: u64) -> c_int {
    static KNOWN: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
    let unlock = original(c"hsa_amd_memory_unlock", &KNOWN);
    PINS.with(|pins| {
        let mut sizes = pins.remove(&start).unwrap_or_default();
        let is_ambiguous = sizes.iter().any(|size| *size != sizes[0]);
        if is_ambiguous {
            sizes.sort_unstable();
            sizes.dedup();
        } else {
            sizes.pop();
        }
        pins.extend((!sizes.is_empty()).then_some((start, sizes)));
        // SAFETY: the original has this signature, and gets the caller's argument.
        if is_ambiguous {
            0
        } else {
            unsafe { mem::transmute::<*mut c_void, unsafe extern "C" fn(u64) -> c_int>(unlock)(start) }
        }
    })
}

/// The runtime's own would fail an assertion before it asked the driver.
#[cfg_attr(preload, unsafe(no_mangle))]
pub extern "C" fn hsa_amd_ipc_memory_create() -> ! {
    end_process(unsupported!("{}", driver::SHARING_MEMORY))
}

/// HIP spins while it waits for the GPU, which would take a core away from the emulator. This sleeps instead.
#[cfg_attr(preload, unsafe(no_mangle))]
pub unsafe extern "C" fn hsa_signal_wait_scacquire(
    signal: u64,
    condition: u32,
    reference: i64,
    timeout: u64,
    manner: u32,
) -> i64 {
    type Signature = unsafe extern "C" fn(u64, u32, i64, u64, u32) -> i64;
    static KNOWN: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
    // SAFETY: the original has this signature, and gets the caller's signal.
    let wait = |timeout| unsafe {
        let wait = mem::transmute::<*mut c_void, Signature>(original(c"hsa_signal_wait_scacquire", &KNOWN));
        wait(signal, condition, reference, timeout, manner)
    };
    if manner != WAIT_BY_SPINNING {
        return wait(timeout);
    }
    // The timeout is in ticks of the driver's clock, which are nanoseconds.
    let deadline = sys::nanoseconds().saturating_add(timeout);
    loop {
        let (seen, value) = (interrupt::count(), wait(0));
        if condition_holds(condition, value, reference) != Some(false) || sys::nanoseconds() >= deadline {
            return value;
        }
        interrupt::wait(seen, LONGEST_SLEEP_MILLISECONDS);
    }
}
