//! Answers the ioctls of `/dev/kfd` and the render node, as the driver of Linux 6.1 would.

mod abi;
mod drm;

use alloc::collections::BTreeMap;
use core::ffi::{c_int, c_void};
use core::sync::atomic::{AtomicU32, Ordering};

use self::abi::*;
use crate::memory::{Memory, PRIVATE_APERTURE, SHARED_APERTURE};
use crate::protocol::GPU_ID;
use crate::queue::{Engine, Queue, Worker};
use crate::stop::Result;
use crate::sys::{self, Lock};
use crate::{field, interrupt, sanitize, settings};

pub const SHARING_MEMORY: &str = "sharing GPU memory with another process or device";
const CLOCK_HERTZ: u64 = 1_000_000_000;
const INTERFACE_VERSION: [u32; 2] = [1, 11];
const GRACE_NANOSECONDS: u64 = 100_000_000;
const DOORBELL_BYTES: u64 = 8;
const APERTURES: Apertures = Apertures {
    lds: [SHARED_APERTURE, SHARED_APERTURE + 0xffff_ffff],
    scratch: [PRIVATE_APERTURE, PRIVATE_APERTURE + 0xffff_ffff],
    global: [0x100_0000, 0x7fff_ffff_ffff],
    gpu_id: GPU_ID,
};

pub static MEMORY: Memory = Memory::new();
static DEVICE_MEMORY: Lock<DeviceMemory> = Lock::new(DeviceMemory { used: 0, sizes: BTreeMap::new() });
static QUEUES: Lock<BTreeMap<u32, Worker>> = Lock::new(BTreeMap::new());
static NEXT_EVENT: AtomicU32 = AtomicU32::new(1);

/// The allocations that count against the GPU's own memory.
struct DeviceMemory {
    used: u64,
    sizes: BTreeMap<u64, u64>,
}

#[derive(Debug, PartialEq)]
pub enum Reply {
    Done,
    Refused(c_int),
}

/// # Safety
/// `argument` must point to the structure of `request`, and the addresses in it must be the program's own.
pub unsafe fn ioctl(request: u32, argument: *mut c_void) -> Result<Reply> {
    let unknown = || unsupported!("the driver call {request:#010x}");
    let (number, kind, size) = (field(request, 0, 8), field(request, 8, 8), field(request, 16, 14));
    if kind != KFD_IOCTL_TYPE {
        // SAFETY: the caller vouches for the argument.
        return Ok(unsafe { drm::ioctl(request, argument) });
    }
    macro_rules! argument {
        ($type:ty) => {{
            // SAFETY: the caller lends `size` bytes, and any bytes are a valid value of these types.
            let argument = (size as usize >= size_of::<$type>()).then(|| unsafe { &mut *argument.cast::<$type>() });
            argument.ok_or_else(unknown)?
        }};
    }

    match number {
        GET_VERSION => *argument!([u32; 2]) = INTERFACE_VERSION,
        AVAILABLE_MEMORY => *argument!(u64) = settings::read()?.memory_bytes - DEVICE_MEMORY.with(|memory| memory.used),
        GET_CLOCK_COUNTERS => {
            *argument!(ClockCounters) =
                ClockCounters { gpu_cpu_and_system: [sys::nanoseconds(); 3], system_hertz: CLOCK_HERTZ };
        }
        GET_TILE_CONFIG => {
            let config = argument!(TileConfig);
            (config.table_lengths, config.address_config_banks_and_ranks) = ([0; 2], [0; 3]);
        }
        GET_PROCESS_APERTURES_NEW => {
            let list = argument!(GetApertures);
            if list.count > 0 {
                // SAFETY: the caller has room for `count` entries.
                unsafe { list.apertures.write(APERTURES) };
            }
            list.count = 1;
        }
        SET_XNACK_MODE => match argument!(i32) {
            1.. => return Ok(Reply::Refused(sys::EINVAL)),
            query_or_off => *query_or_off = 0,
        },
        ALLOC_MEMORY_OF_GPU => {
            let allocation = argument!(Allocate);
            // SAFETY: the caller vouches for the addresses.
            return unsafe { allocate(allocation) };
        }
        FREE_MEMORY_OF_GPU => free(*argument!(u64)),
        MAP_MEMORY_TO_GPU | UNMAP_MEMORY_FROM_GPU => {
            let mapping = argument!(MapMemory);
            mapping.devices_done = mapping.device_count;
        }
        CREATE_QUEUE => create_queue(argument!(CreateQueue))?,
        DESTROY_QUEUE => {
            let id = *argument!(u32);
            let Some(worker) = QUEUES.with(|queues| queues.remove(&id)) else { return Ok(Reply::Refused(sys::EINVAL)) };
            worker.stop();
        }
        CREATE_EVENT => {
            let event = argument!(CreateEvent);
            let id = NEXT_EVENT.fetch_add(1, Ordering::Relaxed);
            (event.id, event.trigger_data, event.slot, event.page_offset) = (id, id, id % EVENT_SLOTS, MMAP_EVENTS);
        }
        WAIT_EVENTS => {
            let wait = argument!(WaitEvents);
            if wait.count > 0 {
                // SAFETY: the caller lists `count` events.
                interrupt::wait_for_event(unsafe { (*wait.events).id }, wait.timeout);
            }
            wait.result = WAIT_COMPLETE;
        }
        SET_EVENT => interrupt::raise(),
        RESET_EVENT | DESTROY_EVENT => {}
        // Caching, scheduling and traps do not matter here. Each launch brings its own scratch memory and barrier.
        ACQUIRE_VM | SET_MEMORY_POLICY | UPDATE_QUEUE | SET_CU_MASK | SET_TRAP_HANDLER => {}
        SET_SCRATCH_BACKING_VA | ALLOC_QUEUE_GWS => {}
        GET_DMABUF_INFO | IMPORT_DMABUF | EXPORT_DMABUF | IPC_IMPORT_HANDLE | IPC_EXPORT_HANDLE => {
            return Err(unsupported!("{SHARING_MEMORY}"));
        }
        // Runtimes probe for these, and do without on a driver that lacks them.
        SVM | RUNTIME_ENABLE | DBG_TRAP | DBG_TRAP_OUT_OF_TREE => return Ok(Reply::Refused(sys::EINVAL)),
        _ => return Err(unknown()),
    }
    Ok(Reply::Done)
}

/// # Safety
/// The program must keep the range reserved, and a user pointer mapped, until it frees the allocation.
unsafe fn allocate(allocation: &mut Allocate) -> Result<Reply> {
    let Allocate { address, size, .. } = *allocation;
    if allocation.flags & ALLOC_VRAM != 0 {
        let capacity = settings::read()?.memory_bytes;
        if !DEVICE_MEMORY.with(|memory| memory.take(address, size, capacity)) {
            return Ok(Reply::Refused(sys::ENOMEM));
        }
    }
    let is_programs_own = allocation.flags & ALLOC_USERPTR != 0;
    // SAFETY: the runtime has reserved the GPU's addresses in this process too, so the memory can live right there.
    unsafe {
        if !is_programs_own && sys::mprotect(address as *mut c_void, size as usize, sys::PROT_READ_WRITE) != 0 {
            free(address);
            return Ok(Reply::Refused(sys::ENOMEM));
        }
        MEMORY.map(address, size, if is_programs_own { allocation.mmap_offset } else { address });
    }
    (allocation.handle, allocation.mmap_offset) = (address, address);
    Ok(Reply::Done)
}

/// The runtime has allocated so many bytes for the program, or for HIP.
pub fn note_exact_size(address: u64, size: u64) {
    MEMORY.trim(address, size);
    if DEVICE_MEMORY.with(|memory| memory.sizes.contains_key(&address)) {
        sanitize::allocated(address, size);
    }
}

/// Whether all work has ended within that time.
pub fn wait_for_work(nanoseconds: u64) -> bool {
    let deadline = sys::nanoseconds() + nanoseconds;
    let is_busy = || QUEUES.with(|queues| queues.values().any(|worker| worker.has_work(&MEMORY)));
    while is_busy() && sys::nanoseconds() < deadline {
        interrupt::wait(interrupt::count(), 1);
    }
    !is_busy()
}

fn free(address: u64) {
    // `hipDeviceReset` frees memory without waiting for work that a real GPU would have finished at once.
    if DEVICE_MEMORY.with(|memory| memory.sizes.contains_key(&address)) {
        wait_for_work(GRACE_NANOSECONDS);
    }
    MEMORY.unmap(address);
    sanitize::freed(address);
    sanitize::allocations::freed(address..=address);
    DEVICE_MEMORY.with(|memory| memory.used -= memory.sizes.remove(&address).unwrap_or(0));
}

impl DeviceMemory {
    fn take(&mut self, address: u64, size: u64, capacity: u64) -> bool {
        let fits = size <= capacity - self.used;
        if fits {
            self.used += size;
            self.sizes.insert(address, size);
        }
        fits
    }
}

fn create_queue(request: &mut CreateQueue) -> Result<()> {
    let engine = match request.kind {
        QUEUE_COMPUTE_AQL => Engine::Compute,
        QUEUE_SDMA => Engine::Copy,
        kind => return Err(unsupported!("a queue of type {kind}")),
    };
    let CreateQueue { ring, read_pointer, write_pointer, .. } = *request;
    let queue = Queue { engine, ring, ring_size: request.ring_size.into(), read_pointer, write_pointer };
    let worker = Worker::start(queue, &MEMORY, settings::read()?)?;
    request.id = QUEUES.with(|queues| {
        let id = (0..).find(|id| !queues.contains_key(id)).unwrap_or_default();
        queues.insert(id, worker);
        id
    });
    request.doorbell_offset = MMAP_DOORBELL + u64::from(request.id) * DOORBELL_BYTES;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::Width;
    use crate::protocol::Stop;

    fn call<T>(request: u32, argument: &mut T) -> Result<Reply> {
        assert!(field(request, 16, 14) as usize <= size_of::<T>());
        // SAFETY: the argument is large enough, and the tests pass only addresses of their own.
        unsafe { ioctl(request, (&raw mut *argument).cast()) }
    }

    #[test]
    fn calls_are_answered_refused_or_unsupported() {
        let mut words = [0_u32; 4];
        assert_eq!(call(0x8008_4b01, &mut words), Ok(Reply::Done));
        assert_eq!(words, [1, 11, 0, 0]);
        assert_eq!(call(0xc010_4b25, &mut words), Ok(Reply::Refused(sys::EINVAL)));
        let (new_number, too_short) = (0xc010_4b70, 0x8004_4b01);
        for request in [new_number, too_short] {
            assert_eq!(call(request, &mut words), Err(unsupported!("the driver call {request:#x}")));
        }
    }

    #[test]
    fn the_render_node_answers_what_runtimes_ask_and_refuses_the_rest() {
        let mut name = [0_u8; 4];
        let mut version = [0, 0, name.len() as u64, name.as_mut_ptr() as u64, 0, 0, 0, 0];
        assert_eq!(call(0xc040_6400, &mut version), Ok(Reply::Done));
        assert_eq!((version[0] as u32, version[2], &name), (3, 6, b"amdg"));
        let mut sync_object = [0_u32; 2];
        assert_eq!(call(0xc008_64bf, &mut sync_object), Ok(Reply::Done));
        assert_ne!(sync_object[0], 0);
        let (new_number, too_short, for_a_terminal) = (0xc008_64f0, 0xc008_6400, 0x5401);
        for request in [new_number, too_short, for_a_terminal] {
            assert_eq!(call(request, &mut sync_object), Ok(Reply::Refused(sys::EINVAL)));
        }
    }

    #[test]
    fn the_gpu_reaches_registered_memory_by_either_address_until_it_is_freed() {
        let host = vec![7_u64; 512];
        let mmap_offset = host.as_ptr() as u64;
        let mut request = Allocate { address: 0x5000, size: 4096, handle: 0, mmap_offset, gpu_id: GPU_ID, flags: 4 };
        assert_eq!(call(0xc028_4b16, &mut request), Ok(Reply::Done));
        assert_eq!(MEMORY.load(0x5ff8, Width::Double), Ok(7));
        assert_eq!(MEMORY.load(mmap_offset + 8, Width::Double), Ok(7));
        assert_eq!(call(0x4008_4b17, &mut request.handle), Ok(Reply::Done));
        assert!(matches!(MEMORY.load(0x5ff8, Width::Double), Err(Stop::Fault(_))));
    }
}
