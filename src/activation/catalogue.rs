//! Every variable that rocmenv knows: what it holds, who reads it, and when.
//!
//! Profiles say what a variable becomes. Activation, modulefiles and `doctor` learn what it is from here.

use std::fmt;

use crate::base::env::VarName;
use crate::settings::profile::{Group, Rule, Variable};
use crate::stack::Component;

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub name: &'static str,
    pub content: Content,
    /// The variables that profiles treat alike, and name together.
    pub group: Option<Group>,
    pub readers: &'static str,
    pub time: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// One path into a stack: to a component, or with `None` to the whole. A wrong vital one breaks builds.
    Place {
        component: Option<Component>,
        is_vital: bool,
    },
    /// A colon list. With `finds`, its readers take that component from the first entry that holds that file.
    Paths {
        finds: Option<(Component, &'static str)>,
    },
    Flags,
    /// GPU targets, joined by this.
    Targets(&'static str),
    Word,
}

/// When a variable is read. One that is read at run time reaches programs that bring a ROCm of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Time {
    Build,
    Run,
    Both,
}

pub const VARIABLES: &[Entry] = {
    use Component::*;
    use Content::{Flags, Targets, Word};
    use Time::*;
    const HEADER: &str = "hip/hip_runtime.h";
    const RUNTIME: &str = "libamdhip64.so";
    const PACKAGE: &str = "lib/cmake/hip/hip-config.cmake";
    &[
        entry("ROCM_PATH", vital(None), Both, "hipcc, clang, comgr, CMake, Kokkos, Triton, JAX, Julia"),
        entry("ROCM_HOME", vital(None), Both, "PyTorch, CuPy"),
        entry("ROCM_ROOT", lesser(None), Build, "Some build scripts").among(Group::Paths),
        entry("ROCM_DIR", lesser(None), Build, "Some build scripts").among(Group::Paths),
        entry("CRAY_ROCM_DIR", lesser(None), Build, "Cray's compiler wrappers"),
        entry("HIP_PATH", vital(Some(HipHeaders)), Both, "hipcc, clang, comgr, FindHIP").among(Group::Overrides),
        entry("HIP_ROCCLR_HOME", vital(Some(HipRuntime)), Build, "hipcc").among(Group::Overrides),
        entry("HIP_LIB_PATH", vital(Some(HipRuntime)), Build, "hipcc").among(Group::Overrides),
        entry("HIP_CLANG_PATH", vital(Some(Clang)), Build, "hipcc, hipconfig, FindHIP").among(Group::Overrides),
        entry("HIPCXX", vital(Some(Clang)), Build, "CMake's HIP language, Makefiles").among(Group::Overrides),
        entry("HIP_DEVICE_LIB_PATH", vital(Some(Bitcode)), Both, "clang, comgr, JAX, Julia").among(Group::Overrides),
        entry("DEVICE_LIB_PATH", vital(Some(Bitcode)), Both, "hipcc, Julia").among(Group::Overrides),
        entry("HSA_PATH", lesser(Some(Hsa)), Build, "hipcc").among(Group::Overrides),
        entry("LLVM_PATH", lesser(Some(Clang)), Both, "comgr, JAX, and builds that have nothing to do with ROCm")
            .among(Group::Paths),
        entry("ROCMINFO_PATH", lesser(Some(Rocminfo)), Build, "Spack's hipcc").among(Group::Overrides),
        entry("COMGR_PATH", lesser(Some(Comgr)), Build, "Spack's packages").among(Group::Paths),
        entry("HIPIFY_CLANG_PATH", lesser(None), Build, "Spack's packages").among(Group::Paths),
        entry("ROCM_TARGET_LST", lesser(Some(Rocminfo)), Both, "rocm_agent_enumerator").among(Group::Paths),
        entry("HIP_INCLUDE_PATH", lesser(Some(HipHeaders)), Build, "hipcc").among(Group::Paths),
        entry("HIP_ROOT_DIR", lesser(Some(HipHeaders)), Build, "Some CMake projects").among(Group::Paths),
        entry("hip_ROOT", lesser(Some(HipHeaders)), Build, "CMake").among(Group::Paths),
        entry("hip_DIR", lesser(Some(HipHeaders)), Build, "CMake").among(Group::Paths),
        entry("TRITON_LIBHIP_PATH", lesser(Some(HipRuntime)), Run, "Triton").among(Group::Paths),
        entry("TRITON_HIP_LLD_PATH", lesser(Some(Clang)), Run, "Triton").among(Group::Paths),
        entry("ROCBLAS_TENSILE_LIBPATH", lesser(None), Run, "rocBLAS").among(Group::Paths),
        entry("HIPBLASLT_TENSILE_LIBPATH", lesser(None), Run, "hipBLASLt").among(Group::Paths),
        entry("ROCM_VERSION", Word, Build, "EasyBuild, some build scripts"),
        entry("HIP_PLATFORM", Word, Build, "hipcc, hipconfig, CMake"),
        entry("HIP_COMPILER", Word, Build, "hipcc, hipconfig").among(Group::Overrides),
        entry("HIP_RUNTIME", Word, Build, "hipcc, hipconfig").among(Group::Overrides),
        search_path("PATH", Some((Hipcc, "hipcc")), Both, "Shells, CMake"),
        search_path("LD_LIBRARY_PATH", None, Run, "The loader"),
        search_path("LD_PRELOAD", None, Run, "The loader"),
        search_path("CPATH", Some((HipHeaders, HEADER)), Build, "Compilers"),
        search_path("CPLUS_INCLUDE_PATH", Some((HipHeaders, HEADER)), Build, "C++ and HIP compilers"),
        search_path("C_INCLUDE_PATH", Some((HipHeaders, HEADER)), Build, "C compilers"),
        search_path("LIBRARY_PATH", Some((HipRuntime, RUNTIME)), Build, "Compilers, as they link"),
        search_path("LD_RUN_PATH", Some((HipRuntime, RUNTIME)), Build, "GNU ld"),
        search_path("COMPILER_PATH", Some((Clang, "lld")), Build, "Compilers, for their linker and other tools"),
        search_path("CMAKE_PREFIX_PATH", Some((HipHeaders, PACKAGE)), Build, "CMake"),
        search_path("CMAKE_MODULE_PATH", None, Build, "CMake projects that look for FindHIP"),
        search_path("CMAKE_INCLUDE_PATH", None, Build, "CMake"),
        search_path("CMAKE_LIBRARY_PATH", None, Build, "CMake"),
        search_path("CMAKE_PROGRAM_PATH", None, Build, "CMake"),
        search_path("PYTHONPATH", None, Run, "Python"),
        search_path("PKG_CONFIG_PATH", None, Build, "pkg-config"),
        search_path("MANPATH", None, Run, "man"),
        search_path("OCL_ICD_VENDORS", None, Run, "OpenCL's loaders"),
        search_path("OCL_ICD_FILENAMES", None, Run, "Khronos's OpenCL loader"),
        entry("HIPCC_COMPILE_FLAGS_APPEND", Flags, Build, "hipcc").among(Group::Flags),
        entry("HIPCC_LINK_FLAGS_APPEND", Flags, Build, "hipcc").among(Group::Flags),
        entry("HIPFLAGS", Flags, Build, "CMake's HIP language, Makefiles").among(Group::Flags),
        entry("CCC_OVERRIDE_OPTIONS", Flags, Build, "Every clang").among(Group::Flags),
        entry("CPPFLAGS", Flags, Build, "Build systems").among(Group::Flags),
        entry("CFLAGS", Flags, Build, "Build systems").among(Group::Flags),
        entry("CXXFLAGS", Flags, Build, "Build systems").among(Group::Flags),
        entry("FFLAGS", Flags, Build, "Build systems").among(Group::Flags),
        entry("FCFLAGS", Flags, Build, "Build systems").among(Group::Flags),
        entry("F90FLAGS", Flags, Build, "Build systems").among(Group::Flags),
        entry("LDFLAGS", Flags, Build, "Build systems").among(Group::Flags),
        entry("LDLIBS", Flags, Build, "make").among(Group::Flags),
        entry("LIBS", Flags, Build, "Autoconf").among(Group::Flags),
        entry("OMPI_CPPFLAGS", Flags, Build, "Open MPI's wrappers").among(Group::Flags),
        entry("OMPI_CFLAGS", Flags, Build, "Open MPI's wrappers").among(Group::Flags),
        entry("OMPI_CXXFLAGS", Flags, Build, "Open MPI's wrappers").among(Group::Flags),
        entry("OMPI_FCFLAGS", Flags, Build, "Open MPI's wrappers").among(Group::Flags),
        entry("OMPI_LDFLAGS", Flags, Build, "Open MPI's wrappers").among(Group::Flags),
        entry("CMAKE_ARGS", Flags, Build, "scikit-build, conda").among(Group::Flags),
        entry("HCC_AMDGPU_TARGET", Targets(","), Build, "hipcc, CuPy"),
        entry("PYTORCH_ROCM_ARCH", Targets(";"), Build, "PyTorch and its extensions"),
    ]
};

/// The flags that reach the clang that hipcc starts, the weakest first.
pub const CLANG_FLAGS: [&str; 2] = ["HIPCC_COMPILE_FLAGS_APPEND", "CCC_OVERRIDE_OPTIONS"];

/// The compilers and their tools that build systems and MPI's wrappers take. Activation changes one only if it is
/// another stack's.
pub const COMPILERS: [&str; 25] = [
    "CC",
    "CXX",
    "FC",
    "F77",
    "F90",
    "HIPCC",
    "HIPFC",
    "AR",
    "RANLIB",
    "LD",
    "CPP",
    "MPICC",
    "MPICXX",
    "MPIFC",
    "OMPI_CC",
    "OMPI_CXX",
    "OMPI_FC",
    "MPICH_CC",
    "MPICH_CXX",
    "MPICH_FC",
    "MPICH_F77",
    "MPICH_F90",
    "I_MPI_CC",
    "I_MPI_CXX",
    "I_MPI_FC",
];

/// Where clang and comgr make temporary files. LLVM takes the first that is set.
pub const TEMPORARY_FOLDERS: [&str; 4] = ["TMPDIR", "TMP", "TEMP", "TEMPDIR"];

/// Where MIOpen keeps the kernels that it builds and tunes, each with its default below the home.
pub const MIOPEN_FOLDERS: [(&str, &str); 2] =
    [("MIOPEN_USER_DB_PATH", ".config/miopen"), ("MIOPEN_CUSTOM_CACHE_DIR", ".cache/miopen")];

/// How the variables start in which modules describe their stack.
pub const DESCRIPTIONS: [&str; 3] = ["ROCM_VERSION", "CRAY_ROCM_", "CRAY_AMD_COMPILER_"];

/// The colon lists of names in which Cray's modules enter a stack.
pub const CRAY_PRODUCT_LISTS: [&str; 2] = ["PE_PRODUCT_LIST", "PE_PKGCONFIG_LIBS"];

/// The runtimes have many more variables than the catalogue, all named like this.
const RUNTIME_PREFIXES: [&str; 7] = ["HIP_", "HIPCC_", "HSA_", "ROCR_", "OCL_ICD_", "AMD_COMGR_", "GPU_DEVICE_"];

pub fn find(name: &str) -> Option<&'static Entry> {
    VARIABLES.iter().find(|entry| entry.name == name)
}

/// The variables that a rule applies to: those that it names, and those of its group.
pub fn variables_of(rule: &Rule) -> Vec<VarName> {
    let members = VARIABLES.iter().filter(|entry| entry.group.is_some() && entry.group == rule.group);
    let members = members.map(|entry| entry.name.to_owned().try_into().expect("a test checks the names"));
    rule.variables.iter().map(|variable| variable.0.clone()).chain(members).collect()
}

/// Whether the whole of a variable is about ROCm, and so belongs in a report. PATH and CFLAGS are not.
pub fn is_about_rocm(name: &str) -> bool {
    let is_listed = find(name).is_some_and(|entry| match entry.content {
        Content::Paths { .. } => false,
        Content::Flags => ["HIPFLAGS", "CCC_OVERRIDE_OPTIONS"].contains(&name),
        Content::Place { .. } | Content::Targets(_) | Content::Word => true,
    });
    is_listed || Variable::is_the_schedulers(name) || RUNTIME_PREFIXES.iter().any(|start| name.starts_with(start))
}

const fn entry(name: &'static str, content: Content, time: Time, readers: &'static str) -> Entry {
    Entry { name, content, group: None, readers, time }
}

const fn search_path(
    name: &'static str,
    finds: Option<(Component, &'static str)>,
    time: Time,
    readers: &'static str,
) -> Entry {
    entry(name, Content::Paths { finds }, time, readers).among(Group::Paths)
}

const fn vital(component: Option<Component>) -> Content {
    Content::Place { component, is_vital: true }
}

const fn lesser(component: Option<Component>) -> Content {
    Content::Place { component, is_vital: false }
}

impl Entry {
    const fn among(self, group: Group) -> Self {
        Self { group: Some(group), ..self }
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Build => "build",
            Self::Run => "run",
            Self::Both => "build and run",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::{Settings, profile};

    fn columns(entry: &Entry) -> String {
        let content = match entry.content {
            Content::Place { component: Some(component), .. } => format!("A path to {}", component.description()),
            Content::Place { component: None, .. } => "A stack's root".to_owned(),
            Content::Paths { .. } => "A search path".to_owned(),
            Content::Flags => "Flags".to_owned(),
            Content::Targets(_) => "GPU targets".to_owned(),
            Content::Word => "A word".to_owned(),
        };
        let group = entry.group.map(|group| format!("{group:?} ").to_lowercase()).unwrap_or_default();
        format!("{content} | {} | {} | {group}|", entry.readers, entry.time)
    }

    #[test]
    fn the_manual_lists_exactly_the_catalogue() {
        let (_, section) = include_str!("../../docs/variables.md").split_once("## Who reads what").unwrap();
        let table = section.lines().skip_while(|line| !line.starts_with("|---")).skip(1);
        let rows: Vec<&str> = table.take_while(|line| line.starts_with('|')).collect();
        let alike = |entry: &Entry| {
            Vec::from_iter(VARIABLES.iter().filter(|other| columns(other) == columns(entry)).map(|other| other.name))
        };
        let first_of_each = VARIABLES.iter().filter(|entry| alike(entry)[0] == entry.name);
        let wanted =
            Vec::from_iter(first_of_each.map(|entry| format!("| {} | {}", alike(entry).join(", "), columns(entry))));
        assert!(rows == wanted, "docs/variables.md should hold:\n{}", wanted.join("\n"));
    }

    #[test]
    fn the_default_profile_changes_only_what_the_catalogue_knows() {
        let profiles = profile::load(&Settings::default(), &[]).unwrap();
        for name in profiles[0].rules.iter().flat_map(variables_of) {
            assert!(find(name.as_str()).is_some(), "{name} is not in the catalogue");
        }
    }

    #[test]
    fn each_name_is_a_name_and_stands_once() {
        for entry in VARIABLES {
            assert!(VarName::try_from(entry.name.to_owned()).is_ok(), "{}", entry.name);
            assert_eq!(VARIABLES.iter().filter(|other| other.name == entry.name).count(), 1, "{}", entry.name);
        }
    }
}
