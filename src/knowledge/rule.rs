//! The rules by which faults are found, and their kinds. JSON and `messages.toml` hold these names, so keep them.

use serde::{Deserialize, Serialize};

use crate::base::json::display_as_in_json;

macro_rules! rules {
    ($($kind:ident: $($rule:ident),+;)+) => {
        /// A fault of one kind can cause those of later kinds, so this is the order of a report.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Kind { $($kind),+ }

        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Rule { $($($rule),+),+ }

        impl Rule {
            /// The usual kind of its findings. That of a known message is in its entry.
            pub fn kind(self) -> Kind {
                match self { $($(Self::$rule)|+ => Kind::$kind),+ }
            }
        }
    };
}

rules! {
    DamagedStack: DamagedFile, PartlyUpgraded, SpaceInPath;
    Container: HostLibraries, HostVariables, Flatpak, UnmappedGroup;
    StaleVariable: StaleVariable, PathFromSetting;
    NoStack: NoStack, NoRocmPath, Pin, AbsentPath;
    MixedStacks: MixedShell, SystemHeaders, OtherCompiler, DisplacedWheel, MixedProcess, MixedObjects, MixedBuild,
        MixedLog, OlderRuntime, MissingVersion, MissingSymbol, TwoRuntimes, ForeignFile, UnlikeReleases;
    StaleBuild: StaleBuild, UnwritablePrebuilt;
    Python: NotForRocm, UnlikePackages, Amdsmi, OtherRelease, OtherMajorRelease, WslRuntime;
    Cmake: PackageNotFound, StackOnlyNamed, HipccInHipcxx, Hardening, GccForGpuCode, UnfinishedConfiguration;
    Platform: WrongPlatform, BuiltForCuda;
    Tmpdir: UnusableTmpdir, UnwritableCache;
    Limit: LockedMemory, SharedMemory, ProcessLimit;
    HostCxx: IncompleteGcc, OldGcc, SystemIncludeFirst, OldCxxLibrary, NoHostTool;
    Bitcode: WrongBitcode, BitcodeNotFound, UnbuildableTarget;
    MissingLibrary: MissingLibrary, NotOpened, PartialStack, OffLoaderPath, ExecutableStack, OldGlibc, KnownMessage;
    Mpi: NoTransport, TransportForOtherHip;
    Driver: DriverRange, DriverHeldBack, LegacyIpc, BadTable, UnlikeDrivers;
    DeviceAccess: UnusableDevice, NoGpu, TooFewGpus, OverlookedDriver, RanElsewhere;
    DeviceMask: HiddenGpus, FewerGpus, IntegratedGpu;
    GpuTarget: NoCodeForGpu, BadTarget, Xnack, Disguise, CodeTooNew, FallbackTarget, OtherTargets;
    LibraryTarget: NoKernels, NoKernelFolder, MissingPack;
    Opencl: NoOpenclPlatform, BrokenIcd, DuplicateIcd, OtherOpencl;
}

impl Rule {
    /// Many working shells have these faults, so they explain only the known messages that name them.
    pub fn is_narrow(self) -> bool {
        use Rule::*;
        matches!(self, SystemHeaders | PartialStack | Hardening | OtherCompiler | FewerGpus | LegacyIpc)
            || matches!(self, Amdsmi | UnlikePackages | OtherRelease | DisplacedWheel)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

impl Severity {
    pub fn error_if(is_grave: bool) -> Self {
        if is_grave { Self::Error } else { Self::Warning }
    }
}

display_as_in_json!(Severity, Kind, Rule);
