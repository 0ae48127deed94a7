//! What is built into the loader itself, and what it learns from the CPU.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use elf::abi;

use crate::base::files;

const SIZE_LIMIT: u64 = 8 << 20;

pub struct LdSo {
    pub default_folders: Vec<PathBuf>,
    /// True from glibc 2.33.
    pub knows_hwcaps: bool,
}

impl LdSo {
    /// Each distribution compiles in its own folders, and the file is the only place that lists them.
    pub fn read(path: Option<&Path>) -> Self {
        Self::parse(&path.and_then(|path| files::read(path, SIZE_LIMIT).ok()).unwrap_or_default())
    }

    fn parse(bytes: &[u8]) -> Self {
        let strings = || bytes.split(|&byte| byte == 0).map(|text| str::from_utf8(text).unwrap_or_default());
        let is_folder = |text: &&str| text.starts_with('/') && text.ends_with('/') && text.contains("/lib");
        let mut default_folders: Vec<_> =
            strings().skip_while(|text| !is_folder(text)).take_while(is_folder).map(PathBuf::from).collect();
        if default_folders.is_empty() {
            default_folders = ["/lib64", "/usr/lib64", "/lib", "/usr/lib"].map(PathBuf::from).into();
        }
        Self { default_folders, knows_hwcaps: strings().any(|text| text.contains("glibc-hwcaps")) }
    }

    /// The value of `$LIB`: `lib64`, or on Debian `lib/x86_64-linux-gnu`.
    pub fn lib(&self) -> String {
        let first = self.default_folders.first().map(|folder| folder.to_string_lossy()).unwrap_or_default();
        first.rfind("/lib").map_or("lib", |start| first[start..].trim_matches('/')).to_owned()
    }
}

/// A library names no loader, so it gets the one that programs of its kind use.
pub fn usual_path(machine: u16) -> Option<&'static Path> {
    Some(Path::new(match machine {
        abi::EM_X86_64 => "/lib64/ld-linux-x86-64.so.2",
        abi::EM_AARCH64 => "/lib/ld-linux-aarch64.so.1",
        abi::EM_PPC64 => "/lib64/ld64.so.2",
        abi::EM_386 => "/lib/ld-linux.so.2",
        _ => return None,
    }))
}

/// The folders under `glibc-hwcaps` that this CPU may use, best first.
#[cfg(target_arch = "x86_64")]
pub fn cpu_levels() -> Vec<String> {
    macro_rules! has {
        ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    let v2 = has!("cmpxchg16b", "popcnt", "sse3", "ssse3", "sse4.1", "sse4.2");
    let v3 = v2 && has!("avx", "avx2", "bmi1", "bmi2", "f16c", "fma", "lzcnt", "movbe");
    let v4 = v3 && has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl");
    [(v4, 4), (v3, 3), (v2, 2)].iter().filter(|(has, _)| *has).map(|(_, level)| format!("x86-64-v{level}")).collect()
}

#[cfg(not(target_arch = "x86_64"))]
pub fn cpu_levels() -> Vec<String> {
    Vec::new()
}

/// The value of `$PLATFORM`. glibc has a name of its own for Intel's CPUs with AVX2.
pub static PLATFORM: LazyLock<&str> = LazyLock::new(|| {
    let is_intel = || files::read_start(Path::new("/proc/cpuinfo")).is_ok_and(|text| text.contains("GenuineIntel"));
    if cpu_levels().iter().any(|level| level == "x86-64-v3") && is_intel() { "haswell" } else { std::env::consts::ARCH }
});

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_folders_are_found_among_other_bytes(noise: Vec<u8>, lib in "lib|lib64|lib/x86_64-linux-gnu") {
            let list = format!("\0/proc/\0/{lib}/\0/usr/{lib}/\0\0/other/lib/\0");
            let loader = LdSo::parse(&[&noise, list.as_bytes(), &noise].concat());
            prop_assert_eq!(&loader.default_folders, &[Path::new("/").join(&lib), Path::new("/usr").join(&lib)]);
            prop_assert_eq!(loader.lib(), lib);
        }
    }
}
