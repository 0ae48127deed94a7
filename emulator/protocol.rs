//! What rocmenv and the emulator agree on. Both compile this file.

extern crate alloc;
use alloc::string::String;

/// Names the folder that holds the files below.
pub const FOLDER_VARIABLE: &str = "ROCMENV_EMULATOR";
/// The emulator itself.
pub const LIBRARY: &str = "librocmenv-gpu.so";
/// Stands for `/` in the paths of [`SHADOWED`].
pub const TREE: &str = "tree";
/// One line of numbers: the fields of [`Settings`], in their order.
pub const SETTINGS: &str = "settings";
/// A line for each stop, with tabs between: its kind, the process's id and name, `seen` if that has rocmenv's stderr,
/// and the reason.
pub const REPORT: &str = "stop";
/// A folder with a file for each long kernel that has not ended. Its line is like a stop's, with the kernel's name.
pub const RUNNING: &str = "running";
/// The programs that opened the GPU, and their libraries. Each path ends with a zero.
pub const LOADED: &str = "loaded";
/// Where rocmenv's stderr leads, as in `pipe:[1234]`.
pub const STDERR: &str = "stderr";
/// Lines of `check NAME`, `kernel PART-OF-A-NAME` and `skip PART-OF-A-NAME`.
pub const CHECKS: &str = "checks";
/// A line like a stop's for each finding. Tabs part the lines of its text.
pub const FINDINGS: &str = "findings";
/// It is there once a kernel that the user chose by name has been checked.
pub const CHOSEN: &str = "chosen";
/// A link to the program.
pub const ROCMENV: &str = "rocmenv";
/// `EX_SOFTWARE`.
pub const STATUS_OF_A_FAULT: i32 = 70;
/// The kind of a [`Stop::Fault`].
pub const FAULT: &str = "fault";

/// Variables for the runtimes.
pub const RUNTIME_SETTINGS: [(&str, &str); 7] = [
    // Each allocation gets pages of its own, so that an access past its end is seen.
    ("HSA_DISABLE_FRAGMENT_ALLOCATOR", "1"),
    // `hipMallocAsync` then takes ordinary allocations, and does not map memory by hand.
    ("HIP_MEM_POOL_USE_VM", "0"),
    ("DEBUG_HIP_MEM_POOL_VMHEAP", "0"),
    // The runtime would reserve gigabytes of addresses for private memory, which the emulator keeps itself.
    ("HSA_SCRATCH_MEM", "16"),
    ("HSA_SCRATCH_SINGLE_LIMIT", "0"),
    ("AMD_COMGR_CACHE", "0"),
    // HIP 7.2 would change its way of running a graph with many branches, and then crash on those of JAX.
    ("DEBUG_HIP_GRAPH_SEGMENT_SCHEDULING", "2"),
];

pub const GPU_ID: u32 = 9010;
pub const RENDER_MINOR: u32 = 128;
pub const KFD: &str = "/dev/kfd";
pub const RENDER: &str = "/dev/dri/renderD128";

/// Where programs look for GPUs. The PCI domain is one that hides no real device.
#[allow(dead_code, reason = "only the emulator reads it")]
pub const SHADOWED: [&str; 10] = [
    "/dev/dri",
    "/dev/accel",
    "/proc/modules",
    "/sys/module/amdgpu",
    "/sys/class/kfd",
    "/sys/class/drm",
    "/sys/devices/virtual/kfd",
    "/sys/devices/pci0eee:01",
    "/sys/bus/pci/devices/0eee:01:00.0",
    "/sys/dev/char/226:128",
];

/// The numbers are the driver's `gfx_target_version`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Gpu {
    #[default]
    Gfx90a = 90010,
    Gfx942 = 90402,
}

impl Gpu {
    pub const ALL: [Self; 2] = [Self::Gfx90a, Self::Gfx942];

    #[allow(dead_code, reason = "only rocmenv prints it")]
    pub const fn name(self) -> &'static str {
        match self {
            Self::Gfx90a => "gfx90a",
            Self::Gfx942 => "gfx942",
        }
    }

    /// The PCI id of an MI210 or an MI300X. Older runtimes take the target from it.
    pub const fn device_id(self) -> u32 {
        match self {
            Self::Gfx90a => 0x740f,
            Self::Gfx942 => 0x74a1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    pub gpu: Gpu,
    pub memory_bytes: u64,
    /// How many of the host's threads may work on one kernel.
    pub threads: u64,
    /// For one wave. It is counted, not timed, so that a busy machine cannot change a verdict.
    pub instruction_limit: u64,
}

/// Why the emulator ended the program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The emulator lacks something. This says nothing about the stack.
    Unsupported(String),
    /// The program did what would crash or hang a real GPU.
    Fault(String),
}

impl core::fmt::Display for Stop {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match self {
            Self::Unsupported(reason) => write!(f, "not emulated: {reason}"),
            Self::Fault(reason) => write!(f, "fault on the emulated GPU: {reason}"),
        }
    }
}
