//! Gives a child process, and all that it starts, an emulated GPU. The emulator itself is in `emulator/`.

mod checks;
mod journal;
pub mod lines;
#[path = "../../emulator/protocol.rs"]
mod protocol;
mod topology;

use std::ffi::{OsStr, OsString};
use std::num::NonZero;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io, thread};

use tempfile::TempDir;

use crate::base::env::{Changes, Env, VarName};
use crate::base::error::Result;
use crate::base::private;
use crate::stack::target::Target;
use crate::stack::version::Version;
pub use checks::{Check, Checks};
pub use journal::Note;
use protocol::Settings;
pub use protocol::{Gpu, STATUS_OF_A_FAULT, Stop};

/// A wave of the selftest that runs longer than this never ends.
pub const SELFTEST_LIMIT: u64 = 500_000;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/librocmenv_gpu.so"));

/// These select among the node's real GPUs.
const MASKS: [&str; 4] = ["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"];
/// Eight MI300X, each split in eight.
const MOST_GPUS: u32 = 64;

/// These describe the node's real GPUs, or attach tools that need a real driver.
const HARDWARE_VARIABLES: [&str; 11] = [
    "HSA_OVERRIDE_GFX_VERSION",
    "HSA_OVERRIDE_GFX_VERSION_1",
    "HSA_XNACK",
    "HSA_CU_MASK",
    "ROC_GLOBAL_CU_MASK",
    "HSA_FORCE_ASIC_TYPE",
    "HSA_ENABLE_DEBUG",
    "HSA_ENABLE_DXG_DETECTION",
    "HSA_MODEL_TOPOLOGY",
    "HSA_SVM_PROFILE",
    "HSA_TOOLS_LIB",
];

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub gpu: Gpu,
    /// For each wave.
    pub instruction_limit: Option<u64>,
    pub checks: Checks,
}

impl Gpu {
    /// With its features, as the runtime reports it.
    pub fn target(self) -> Target {
        format!("{}:sramecc+:xnack-", self.name()).parse().expect("an emulated GPU has a target's name")
    }

    /// A runtime crashes on a GPU that it does not know. That of ROCm 5.7 is the oldest that was seen to know gfx942.
    pub fn is_known_to(self, release: &Version) -> bool {
        self == Self::Gfx90a || !matches!(release.numbers(), [5, 0..7, ..])
    }

    /// The emulated GPU that runs code built for `target`.
    pub fn running(target: &Target) -> Option<Self> {
        Self::ALL.into_iter().find(|gpu| target.runs_on(&gpu.target()))
    }
}

/// The GPU for the first of `targets` that is emulated, or else gfx90a.
pub fn gpu_for<'a>(targets: impl IntoIterator<Item = &'a Target>) -> Gpu {
    targets.into_iter().find_map(Gpu::running).unwrap_or_default()
}

/// An installed emulator. Keep it until the child has ended.
#[derive(Debug)]
pub struct Emulator(TempDir);

impl Emulator {
    /// Writes the library and the GPU's description into a new folder, in the first of `places` that will do.
    pub fn install(places: impl IntoIterator<Item = PathBuf>, options: Options) -> Result<Self> {
        let settings = settings_for(&options);
        private::first_of(places, "rocmenv-gpu-", |folder| {
            // The loader only warns about a preload that it cannot use, and the child would go on to the real driver.
            private::allows_programs(folder.path())?;
            if folder.path().as_os_str().as_bytes().iter().any(|byte| b" :$".contains(byte)) {
                return Err(io::Error::other("LD_PRELOAD cannot hold a space, a colon or a dollar sign"));
            }
            let emulator = Self(folder);
            topology::write(&emulator.file(protocol::TREE), &settings, options.checks.hide_device_memory())?;
            options.checks.write(&emulator.file(protocol::CHECKS))?;
            private::write(&emulator.file(protocol::SETTINGS), spell(settings))?;
            let stderr = fs::read_link("/proc/self/fd/2").unwrap_or_default();
            private::write(&emulator.file(protocol::STDERR), stderr.as_os_str().as_bytes())?;
            private::write(&emulator.file(protocol::REPORT), "")?;
            private::write(&emulator.file(protocol::LOADED), "")?;
            private::create_all(&emulator.file(protocol::RUNNING))?;
            private::write(&emulator.file(protocol::LIBRARY), LIBRARY)?;
            Ok(emulator)
        })
    }

    /// Leaves its files for good.
    pub fn keep(self) {
        let _ = self.0.keep();
    }

    /// What gives the GPU to a child that would otherwise have `env`.
    pub fn changes(&self, env: &Env) -> Changes {
        let before = |name, mut ours: OsString| {
            ours.extend(env.path(name).into_iter().flat_map(|inherited| [OsStr::new(":"), inherited.as_os_str()]));
            (name, Some(ours))
        };
        let mut variables = vec![
            before("LD_PRELOAD", self.file(protocol::LIBRARY).into()),
            before("ASAN_OPTIONS", "verify_asan_link_order=0".into()),
            (protocol::FOLDER_VARIABLE, Some(self.0.path().into())),
            ("AMD_COMGR_CACHE_DIR", Some(self.file("comgr-cache").into())),
        ];
        // JAX would time hundreds of kernels to choose one. The user's flags come later and win, or name a file.
        let xla_flags = env.get("XLA_FLAGS").unwrap_or_default();
        if matches!(xla_flags.as_bytes().trim_ascii_start(), [] | [b'-', ..]) {
            variables
                .push(("XLA_FLAGS", Some(OsString::from_iter(["--xla_gpu_autotune_level=0 ".as_ref(), xla_flags]))));
        }
        variables.extend(protocol::RUNTIME_SETTINGS.map(|(name, value)| (name, Some(value.into()))));
        variables.extend(HARDWARE_VARIABLES.into_iter().chain(MASKS).map(|name| (name, None)));
        let named = |name: &str| VarName::try_from(name.to_owned()).expect("these are variables' names");
        variables.into_iter().map(|(name, value)| (named(name), value)).collect()
    }

    /// Whether this is the name under which a child loads the emulator.
    pub fn is_library(&self, path: &Path) -> bool {
        path == self.file(protocol::LIBRARY)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }
}

/// The masks to set again, for a user who has hidden every GPU. One that selects a GPU then selects the emulated one,
/// since it may outrank the one that hides.
pub fn masks_to_keep(env: &Env) -> Vec<(&'static str, &OsStr)> {
    let selects = |mask: &OsStr| {
        let mask = mask.to_string_lossy();
        let first = mask.split(',').next().unwrap_or_default().trim();
        first.starts_with("GPU-") || first.parse().is_ok_and(|index: u32| index < MOST_GPUS)
    };
    let masks = Vec::from_iter(MASKS.into_iter().filter_map(|name| Some((name, env.get(name)?))));
    if masks.iter().all(|(_, mask)| selects(mask)) {
        return Vec::new();
    }
    masks.into_iter().map(|(name, mask)| (name, if selects(mask) { OsStr::new("0") } else { mask })).collect()
}

/// The GPU's memory is the machine's own, and is taken only as it is used. It claims half of it, up to an MI210's.
fn settings_for(options: &Options) -> Settings {
    let machine = rustix::system::sysinfo();
    let half_in_gib = (machine.totalram * u64::from(machine.mem_unit) / 2) >> 30;
    Settings {
        gpu: options.gpu,
        memory_bytes: half_in_gib.clamp(4, 64) << 30,
        threads: thread::available_parallelism().map_or(1, NonZero::get) as u64,
        instruction_limit: options.instruction_limit.unwrap_or(u64::MAX),
    }
}

fn spell(Settings { gpu, memory_bytes, threads, instruction_limit }: Settings) -> String {
    format!("{} {memory_bytes} {threads} {instruction_limit}\n", gpu as u64)
}

#[cfg(test)]
mod tests;
