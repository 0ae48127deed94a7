//! The one list of ROCm's names, for its libraries, programs, header folders and CMake packages.

use std::ffi::OsStr;
use std::path::Path;

/// How they start, in lower case. What merely comes with a stack, such as libdrm and libhsakmt, is not here.
const ROCM: &str = "amd_comgr amd_smi amddevicelibs amdhip64 amdocl hip hsa- migraphx miopen rccl rocalution rocblas \
    rocdecode rocdxg rocfft rocgdb rocjpeg rocm rocprim rocprof rocrand rocsolver rocsparse rocthrust roctracer \
    roctx rocwmma";
/// Those of CUDA, and those that only a CUDA build of PyTorch has.
const CUDA_LIBRARIES: [&str; 6] = ["libcudart", "libcuda.so", "libcublas", "libcudnn", "libc10_cuda", "libtorch_cuda"];

pub fn is_rocms(name: &str) -> bool {
    let starts_with = |start: &str| name.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
    // The emulator's library is rocmenv's own.
    name == "hsa" || (ROCM.split(' ').any(starts_with) && !starts_with("rocmenv"))
}

pub fn is_rocm_library(file_name: &str) -> bool {
    file_name.strip_prefix("lib").is_some_and(is_rocms)
}

/// ROCm's libraries, and the two through which its runtime reaches the driver.
pub fn has_known_symbols(file_name: &str) -> bool {
    is_rocm_library(file_name) || ["libhsakmt", "libdrm_amdgpu"].contains(&stem(file_name))
}

/// The stem of the one of those that has a symbol: `librocblas` for `rocblas_sgemm`.
pub fn library_of(symbol: &str) -> Option<String> {
    const EXCEPTIONS: [(&str, &str); 11] = [
        ("hsaKmt", "libhsakmt"),
        ("amdgpu_", "libdrm_amdgpu"),
        ("hsa_", "libhsa-runtime64"),
        ("amd_comgr_", "libamd_comgr"),
        ("amdsmi_", "libamd_smi"),
        ("rsmi_", "librocm_smi64"),
        ("nccl", "librccl"),
        ("miopen", "libMIOpen"),
        ("hipblasLt", "libhipblaslt"),
        ("hipsparseLt", "libhipsparselt"),
        ("_ZN8hip_impl", "libamdhip64"),
    ];
    if let Some((_, library)) = EXCEPTIONS.iter().find(|(start, _)| symbol.starts_with(start)) {
        return Some((*library).to_owned());
    }
    let name = symbol.trim_start_matches('_');
    match name.split_at(name.find(|c: char| !c.is_ascii_lowercase())?) {
        ("hip", rest) => rest.starts_with(|c: char| c.is_ascii_uppercase()).then(|| "libamdhip64".to_owned()),
        (word, _) => is_rocms(word).then(|| format!("lib{word}")),
    }
}

pub fn is_cuda_library(file_name: &str) -> bool {
    CUDA_LIBRARIES.iter().any(|start| file_name.starts_with(start))
}

/// A library's name without its version, and without the hash that a wheel puts before `.so`.
pub fn stem(file_name: &str) -> &str {
    let stem = file_name.split(".so").next().unwrap_or(file_name);
    match stem.rsplit_once('-') {
        Some((start, hash)) if hash.len() == 8 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()) => start,
        _ => stem,
    }
}

/// Whether `path` lies in a folder of Python packages.
pub fn is_in_wheel(path: &Path) -> bool {
    path.iter().any(is_site)
}

/// `cupy` for `/venv/lib/python3.12/site-packages/cupy/_core/core.so`.
pub fn package_of(path: &Path) -> Option<String> {
    Some(path.iter().skip_while(|folder| !is_site(folder)).nth(1)?.to_string_lossy().into_owned())
}

fn is_site(folder: &OsStr) -> bool {
    folder == "site-packages" || folder == "dist-packages"
}

pub fn is_emulator(library: &Path) -> bool {
    library.ends_with("librocmenv-gpu.so")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn look_alikes_are_not_rocms() {
        assert!(["librocblas.so.4", "libMIOpen.so.1", "libhsa-runtime64.so.1"].into_iter().all(is_rocm_library));
        assert!(!["librocksdb.so.7", "libhsakmt.so.1", "librocmenv-gpu.so"].into_iter().any(is_rocm_library));
        let symbols = ["hipMalloc", "__hipPushCallConfiguration", "hipblasCreate", "hipblasLtMatmul", "rocblas_sgemm"];
        let libraries = ["libamdhip64", "libamdhip64", "libhipblas", "libhipblaslt", "librocblas"];
        assert_eq!(symbols.map(|symbol| library_of(symbol).unwrap()), libraries);
        assert_eq!(["rocksdb_open", "__hip_fatbin", "malloc"].map(library_of), [None, None, None]);
    }
}
