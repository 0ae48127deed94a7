//! What a package was built for, from what it links, its `version.py`, and its name.

use std::fmt;

use super::{Distribution, Framework};
use crate::base::files;
use crate::knowledge::names::{is_cuda_library, is_rocm_library};
use crate::stack::version::Version;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Platform {
    /// With the release, to its minor number, if the package names one.
    Rocm(Option<Version>),
    Cuda,
    Cpu,
    Unknown,
}

impl Platform {
    pub fn release(&self) -> Option<&Version> {
        if let Self::Rocm(release) = self { release.as_ref() } else { None }
    }

    pub(super) fn of(framework: &Framework, distribution: &Distribution, needed: &[String]) -> Self {
        let version_py = files::read_start(&distribution.site.join(&framework.name).join("version.py"));
        Self::told_by(framework, distribution, &version_py.unwrap_or_default(), needed)
    }

    /// A package that names no release often keeps the one that it was linked against in its RUNPATH.
    pub(super) fn with_release_in(self, search_path: &str) -> Self {
        if self != Self::Rocm(None) {
            return self;
        }
        let mut numbers = search_path.split(['/', ':']).filter_map(|folder| folder.strip_prefix("rocm-"));
        Self::Rocm(numbers.find_map(|number| release_in(&format!("rocm{number}"))))
    }

    fn told_by(framework: &Framework, distribution: &Distribution, version_py: &str, needed: &[String]) -> Self {
        let version = assigned(version_py, "__version__").unwrap_or(&distribution.version);
        let tag = version.split_once('+').map_or("", |(_, tag)| tag);
        let (name, hip) = (&distribution.name, assigned(version_py, "hip"));
        let release = || release_in(tag).or_else(|| release_in(name)).or_else(|| release_in(&format!("rocm{}", hip?)));
        let links_rocm = needed.iter().any(|name| is_rocm_library(name) || name.ends_with("_hip.so"));

        if links_rocm || hip.is_some() || tag.contains("rocm") || name.contains("rocm") || name.contains("migraphx") {
            Self::Rocm(release())
        } else if needed.iter().any(|name| is_cuda_library(name))
            || assigned(version_py, "cuda").is_some()
            || tag.starts_with("cu")
            || name.contains("cuda")
            || name.ends_with("_gpu")
        {
            Self::Cuda
        } else if tag.starts_with("cpu") || name.ends_with("_cpu") || version_py.contains("\nhip") {
            Self::Cpu
        } else {
            match framework.plain.as_deref() {
                Some("cuda") => Self::Cuda,
                Some("cpu") => Self::Cpu,
                _ => Self::Unknown,
            }
        }
    }
}

/// The quoted value in `name = '...'` or `name: Optional[str] = '...'`.
fn assigned<'t>(python: &'t str, name: &str) -> Option<&'t str> {
    let line = python.lines().find(|line| line.strip_prefix(name).is_some_and(|rest| rest.starts_with([' ', ':'])))?;
    line.split(['\'', '"']).nth(1)
}

/// Packages write ROCm 6.2.4 as `rocm6.2.4`, `rocm_6_2`, `rocm624` or `rocm6`.
fn release_in(text: &str) -> Option<Version> {
    let after = text.split_once("rocm")?.1.trim_start_matches("sdk").trim_start_matches('_');
    let written = after.split(|c: char| !c.is_ascii_digit() && c != '.' && c != '_').next()?;
    let mut numbers: Vec<u32> = written.split(['.', '_']).map_while(|number| number.parse().ok()).collect();
    if let Some(run_together @ 40..) = numbers.first().copied() {
        // A longer number is a date.
        if run_together > 999 {
            return None;
        }
        numbers = run_together.to_string().chars().filter_map(|digit| digit.to_digit(10)).collect();
    }
    numbers.truncate(2);
    (!numbers.is_empty()).then(|| Version::release(&numbers))
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rocm(Some(release)) => write!(f, "ROCm {release}"),
            Self::Rocm(None) => f.write_str("ROCm"),
            Self::Cuda => f.write_str("CUDA"),
            Self::Cpu => f.write_str("the CPU"),
            Self::Unknown => f.write_str("no one platform"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn told(name: &str, version: &str, version_py: &str, needed: &[&str]) -> String {
        let distribution = Distribution { name: name.into(), version: version.into(), site: "/site".into() };
        let needed = Vec::from_iter(needed.iter().map(ToString::to_string));
        Platform::told_by(&Framework::default(), &distribution, version_py, &needed).to_string()
    }

    #[test]
    fn names_and_tags_tell_the_release_however_they_write_it() {
        for (name, version, platform) in [
            ("torch", "2.9.1+rocm7.2.1.lw.git1234", "ROCm 7.2"),
            ("torch", "2.9.1+rocmsdk20251201", "ROCm"),
            ("torch", "2.10.0+rocm7.11.0a20251124", "ROCm 7.11"),
            ("vllm", "0.6.4+rocm624", "ROCm 6.2"),
            ("cupy_rocm_5_0", "13.3.0", "ROCm 5.0"),
            ("jax_rocm7_pjrt", "0.6.0", "ROCm 7"),
            ("onnxruntime_migraphx", "1.23.0", "ROCm"),
            ("cupy_cuda12x", "13.3.0", "CUDA"),
            ("torch", "2.4.0+cpu", "the CPU"),
            ("triton", "3.1.0", "no one platform"),
        ] {
            assert_eq!(told(name, version, "", &[]), platform, "{name} {version}");
        }
    }

    #[test]
    fn the_search_path_tells_the_release_where_nothing_else_does() {
        let with = |platform: Platform, path| platform.with_release_in(path).to_string();
        assert_eq!(with(Platform::Rocm(None), "$ORIGIN/..:/opt/rocm-3.10.0/lib"), "ROCm 3.10");
        assert_eq!(with(Platform::Rocm(None), "/opt/rocm/lib:/src/rocm-libraries/lib"), "ROCm");
        assert_eq!(with(Platform::Cuda, "/opt/rocm-3.10.0/lib"), "CUDA");
    }

    #[test]
    fn a_build_with_no_tag_is_told_by_its_files() {
        let version_py =
            |cuda, hip| format!("__version__ = '2.4.0'\ncuda: Optional[str] = {cuda}\nhip: Optional[str] = {hip}\n");
        assert_eq!(told("torch", "2.4.0", &version_py("None", "'6.1.40091-a8dbc0c19'"), &[]), "ROCm 6.1");
        assert_eq!(told("torch", "2.4.0", &version_py("'12.1'", "None"), &[]), "CUDA");
        assert_eq!(told("torch", "2.4.0", &version_py("None", "None"), &[]), "the CPU");
        assert_eq!(told("vllm", "0.9.0", "", &["libc10.so", "libcudart.so.12"]), "CUDA");
        assert_eq!(told("vllm", "0.9.0", "", &["libc10_hip.so"]), "ROCm");
    }
}
