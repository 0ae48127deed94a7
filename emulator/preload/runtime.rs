//! A few functions of the HSA runtime, for what the driver never hears of.

use alloc::collections::BTreeMap;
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

/// Of host memory, by where they start.
static PINS: Lock<BTreeMap<u64, Pins>> = Lock::new(BTreeMap::new());

enum Pins {
    Alike { size: usize, count: usize },
    Unlike,
}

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
/// tell which pin to release, and aborts if it was built with assertions. Here both stay in place.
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
            match pins.entry(start).or_insert(Pins::Alike { size, count: 0 }) {
                Pins::Alike { size: earlier, count } if *earlier == size => *count += 1,
                unlike => *unlike = Pins::Unlike,
            }
        }
        status
    })
}

#[cfg_attr(preload, unsafe(no_mangle))]
pub unsafe extern "C" fn hsa_amd_memory_unlock(start: u64) -> c_int {
    type Signature = unsafe extern "C" fn(u64) -> c_int;
    static KNOWN: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
    let unlock = original(c"hsa_amd_memory_unlock", &KNOWN);
    PINS.with(|pins| {
        match pins.get_mut(&start) {
            Some(Pins::Unlike) => return 0,
            Some(Pins::Alike { count: count @ 2.., .. }) => *count -= 1,
            _ => _ = pins.remove(&start),
        }
        // SAFETY: the original has this signature, and gets the caller's argument.
        unsafe { mem::transmute::<*mut c_void, Signature>(unlock)(start) }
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
