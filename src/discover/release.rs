//! Which release a prefix holds, by what its files say. Folder names mean nothing.

use std::path::Path;

use super::folder::Folder;
use super::reader::Reader;
use crate::base::files;
use crate::stack::version::Version;

const MANIFEST: &str = "share/therock/therock_manifest.json";
const MANIFEST_SIZE_LIMIT: u64 = 1 << 20;
const HIP_FILES: [&str; 3] = ["share/hip/version", "bin/.hipVersion", "hip/bin/.hipVersion"];

/// `None` when the prefix shows no sign of ROCm.
pub fn of(prefix: &Folder) -> Option<Version> {
    stated_in(prefix).or_else(|| from_other_files(prefix))
}

/// The release that the nearest folder above `path` states, whether or not a search would find that stack.
pub fn stated_around(path: &Path) -> Option<Version> {
    path.ancestors().find_map(|prefix| version_in(&files::read_start(&prefix.join(".info/version")).ok()?))
}

/// AMD's own version file. Most stacks have it, and reading it is all that choosing among them costs.
pub fn from_info_file(prefix: &Path, reader: &Reader) -> Option<Version> {
    let file = prefix.join(".info/version");
    let Some(release) = version_in(&reader.start(&file)?) else {
        reader.fail(&file, "it holds no version");
        return None;
    };
    // All nightlies and candidates of a release have the same version file.
    let build = if release.is_built_by_therock() { from_manifest(&prefix.join(MANIFEST), reader) } else { None };
    Some(build.filter(|build| build.numbers() == release.numbers()).unwrap_or(release))
}

/// As [`from_info_file`], with no call if the listing shows that there is none.
pub fn stated_in(prefix: &Folder) -> Option<Version> {
    if prefix.has(".info") { from_info_file(&prefix.path, &prefix.reader) } else { None }
}

pub fn from_other_files(prefix: &Folder) -> Option<Version> {
    let reader = &prefix.reader;
    from_meta_package(prefix)
        .or_else(|| from_manifest(&prefix.below(MANIFEST)?, reader))
        .or_else(|| HIP_FILES.into_iter().find_map(|file| from_hip_file(&prefix.below(file)?, reader)))
        .or_else(|| from_libraries(&[prefix.names_in("lib"), prefix.names_in("lib64")].concat()))
}

/// HIP's third number counts builds, not ROCm's patch releases, so it is left out.
pub fn from_hip_file(path: &Path, reader: &Reader) -> Option<Version> {
    let text = reader.start(path)?;
    let number = |key: &str| text.lines().find_map(|line| line.strip_prefix(key)?.trim().parse().ok());
    Some(Version::release(&[number("HIP_VERSION_MAJOR=")?, number("HIP_VERSION_MINOR=")?]))
}

/// From the names of the files in a library folder.
pub fn from_libraries(names: &[String]) -> Option<Version> {
    let newest = names.iter().filter_map(|name| from_runtime_name(name)).max();
    let is_runtime = |name: &String| name.starts_with("libamdhip64.so") || name.starts_with("libamdocl64.so");
    newest.or_else(|| names.iter().any(is_runtime).then_some(Version::UNKNOWN))
}

fn from_runtime_name(name: &str) -> Option<Version> {
    match *Version::leading(name.strip_prefix("libamdhip64.so.")?)?.numbers() {
        // AMD's builds spell the release in the last number: 60204 is 6.2.4.
        [major, minor, last] if last / 10_000 == major && last / 100 % 100 == minor => {
            Some(Version::release(&[major, minor, last % 100]))
        }
        [major, minor, ..] => Some(Version::release(&[major, minor])),
        _ => None,
    }
}

fn version_in(text: &str) -> Option<Version> {
    Version::leading(text.trim_start_matches('\u{feff}'))
}

fn from_meta_package(prefix: &Folder) -> Option<Version> {
    let names = prefix.names_in(".info");
    let mut files = names.iter().filter(|name| name.starts_with("version-"));
    files.find_map(|name| version_in(&prefix.reader.start(&prefix.path.join(".info").join(name))?))
}

fn from_manifest(path: &Path, reader: &Reader) -> Option<Version> {
    let text = reader.text(path, MANIFEST_SIZE_LIMIT)?;
    let manifest: serde_json::Value = reader.checked(path, serde_json::from_str(&text).map_err(Into::into))?;
    ["rocm_package_version", "rocm_version"].iter().find_map(|key| Version::leading(manifest[key].as_str()?))
}
