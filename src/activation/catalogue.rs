//! Every variable that rocmenv knows, and what it holds. `docs/variables.md` says who reads each.
//!
//! Profiles say what a variable becomes. Activation, modulefiles and `doctor` learn what it is from here.

use std::sync::LazyLock;

use crate::base::env::VarName;
use crate::settings::profile::{Group, Rule, Variable};
use crate::stack::Component;

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub name: &'static str,
    pub content: Content,
    /// The variables that profiles treat alike, and name together.
    pub group: Option<Group>,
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

pub static VARIABLES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    use Component::*;
    use Content::{Flags, Targets, Word};
    let (overrides, paths, flags) = (Some(Group::Overrides), Some(Group::Paths), Some(Group::Flags));
    let vital = |component| Content::Place { component, is_vital: true };
    let lesser = |component| Content::Place { component, is_vital: false };
    let finding = |component, file| Content::Paths { finds: Some((component, file)) };
    let list = Content::Paths { finds: None };
    let rows = [
        ("ROCM_PATH ROCM_HOME", vital(None), None),
        ("ROCM_ROOT ROCM_DIR", lesser(None), paths),
        ("CRAY_ROCM_DIR", lesser(None), None),
        ("HIP_PATH", vital(Some(HipHeaders)), overrides),
        ("HIP_ROCCLR_HOME HIP_LIB_PATH", vital(Some(HipRuntime)), overrides),
        ("HIP_CLANG_PATH HIPCXX", vital(Some(Clang)), overrides),
        ("HIP_DEVICE_LIB_PATH DEVICE_LIB_PATH", vital(Some(Bitcode)), overrides),
        ("HSA_PATH", lesser(Some(Hsa)), overrides),
        ("LLVM_PATH TRITON_HIP_LLD_PATH", lesser(Some(Clang)), paths),
        ("ROCMINFO_PATH", lesser(Some(Rocminfo)), overrides),
        ("COMGR_PATH", lesser(Some(Comgr)), paths),
        ("ROCM_TARGET_LST", lesser(Some(Rocminfo)), paths),
        ("HIP_INCLUDE_PATH HIP_ROOT_DIR hip_ROOT hip_DIR", lesser(Some(HipHeaders)), paths),
        ("TRITON_LIBHIP_PATH", lesser(Some(HipRuntime)), paths),
        ("HIPIFY_CLANG_PATH ROCBLAS_TENSILE_LIBPATH HIPBLASLT_TENSILE_LIBPATH", lesser(None), paths),
        ("ROCM_VERSION HIP_PLATFORM", Word, None),
        ("HIP_COMPILER HIP_RUNTIME", Word, overrides),
        ("PATH", finding(Hipcc, "hipcc"), paths),
        ("LD_LIBRARY_PATH LD_PRELOAD", list, paths),
        ("CPATH CPLUS_INCLUDE_PATH C_INCLUDE_PATH", finding(HipHeaders, "hip/hip_runtime.h"), paths),
        ("LIBRARY_PATH LD_RUN_PATH", finding(HipRuntime, "libamdhip64.so"), paths),
        ("COMPILER_PATH", finding(Clang, "lld"), paths),
        ("CMAKE_PREFIX_PATH", finding(HipHeaders, "lib/cmake/hip/hip-config.cmake"), paths),
        ("CMAKE_MODULE_PATH CMAKE_INCLUDE_PATH CMAKE_LIBRARY_PATH CMAKE_PROGRAM_PATH", list, paths),
        ("PYTHONPATH PKG_CONFIG_PATH MANPATH OCL_ICD_VENDORS OCL_ICD_FILENAMES", list, paths),
        ("HIPCC_COMPILE_FLAGS_APPEND HIPCC_LINK_FLAGS_APPEND HIPFLAGS CCC_OVERRIDE_OPTIONS", Flags, flags),
        ("CPPFLAGS CFLAGS CXXFLAGS FFLAGS FCFLAGS F90FLAGS LDFLAGS LDLIBS LIBS", Flags, flags),
        ("OMPI_CPPFLAGS OMPI_CFLAGS OMPI_CXXFLAGS OMPI_FCFLAGS OMPI_LDFLAGS CMAKE_ARGS", Flags, flags),
        ("HCC_AMDGPU_TARGET", Targets(","), None),
        ("PYTORCH_ROCM_ARCH", Targets(";"), None),
    ];
    let entries = |(names, content, group): (&'static str, _, _)| {
        names.split(' ').map(move |name| Entry { name, content, group })
    };
    rows.into_iter().flat_map(entries).collect()
});

/// The one path to bitcode that comgr reads, as a program runs.
pub const BITCODE_OF_COMGR: &str = "HIP_DEVICE_LIB_PATH";

/// The flags that reach the clang that hipcc starts, the weakest first.
pub const CLANG_FLAGS: [&str; 2] = ["HIPCC_COMPILE_FLAGS_APPEND", "CCC_OVERRIDE_OPTIONS"];

/// The compilers and their tools that build systems and MPI's wrappers take. Activation changes one only if it is
/// another stack's.
pub fn compilers() -> impl Iterator<Item = &'static str> {
    let of_builds = "CC CXX FC F77 F90 HIPCC HIPFC AR RANLIB LD CPP MPICC MPICXX MPIFC";
    let of_mpi = "OMPI_CC OMPI_CXX OMPI_FC MPICH_CC MPICH_CXX MPICH_FC MPICH_F77 MPICH_F90 I_MPI_CC I_MPI_CXX I_MPI_FC";
    of_builds.split(' ').chain(of_mpi.split(' '))
}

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

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::settings::{Settings, profile};

    fn described(entry: &Entry) -> String {
        let content = match entry.content {
            Content::Place { component: Some(component), .. } => format!("A path to {}", component.description()),
            Content::Place { component: None, .. } => "A stack's root".to_owned(),
            Content::Paths { .. } => "A search path".to_owned(),
            Content::Flags => "Flags".to_owned(),
            Content::Targets(_) => "GPU targets".to_owned(),
            Content::Word => "A word".to_owned(),
        };
        let group = entry.group.map(|group| format!("{group:?}").to_lowercase()).unwrap_or_default();
        format!("{} | {content} | {group}", entry.name)
    }

    #[test]
    fn the_manual_lists_exactly_the_catalogue() {
        let (_, table) = include_str!("../../docs/variables.md").rsplit_once("---|\n").unwrap();
        let rows = table.lines().map(|row| Vec::from_iter(row.split('|').map(str::trim)));
        let listed =
            rows.flat_map(|row| row[1].split(", ").map(move |name| format!("{name} | {} | {}", row[2], row[5])));
        assert_eq!(BTreeSet::from_iter(listed), VARIABLES.iter().map(described).collect());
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
        for entry in VARIABLES.iter() {
            assert!(VarName::try_from(entry.name.to_owned()).is_ok(), "{}", entry.name);
            assert_eq!(VARIABLES.iter().filter(|other| other.name == entry.name).count(), 1, "{}", entry.name);
        }
    }
}
