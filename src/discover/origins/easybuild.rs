//! EasyBuild trees: `software/NAME/VERSION-TOOLCHAIN`, with HIP's dependencies named in its module.

use std::path::Path;

use super::installer::{Installer, Leads};
use crate::discover::folder::Folder;
use crate::discover::parts::Parts;
use crate::discover::release;
use crate::stack::version::Version;
use crate::stack::{Component, Origin};

const MODULE_SIZE_LIMIT: u64 = 1 << 20;

const PACKAGES: [(&str, &[Component]); 9] = [
    ("ROCm-LLVM", &[Component::Clang, Component::Bitcode, Component::Comgr, Component::Hsa, Component::Hipcc]),
    ("Clang-AOMP", &[Component::Clang, Component::Bitcode]),
    ("ROCR-Runtime", &[Component::Hsa]),
    ("ROCm-CompilerSupport", &[Component::Comgr]),
    ("ROCm-comgr", &[Component::Comgr]),
    ("rocminfo", &[Component::Rocminfo]),
    ("rocprofiler-sdk", &[Component::Roctx]),
    ("roctracer", &[Component::Roctx]),
    ("rocm-core", &[]),
];

pub struct EasyBuild;

impl Installer for EasyBuild {
    fn made(&self, folder: &Folder) -> bool {
        folder.has("easybuild") && folder.path.parent().is_some_and(|parent| parent.ends_with("HIP"))
    }

    fn parts(&self, hip: &Folder) -> Parts {
        let mut parts = Parts::new(Origin::EasyBuild);
        let (Some(software), Some(build)) = (hip.path.ancestors().nth(2), hip.path.file_name()) else { return parts };
        let build = build.to_string_lossy();
        let text = module_text(hip, software, &build);
        let words: Vec<&str> = text.split(['"', '(', ')', ' ', '\n', '{', '}']).collect();
        for (package, gives) in PACKAGES {
            let builds = hip.reader.names(&software.join(package));
            let is_named = |other: &&String| words.contains(&format!("{package}/{other}").as_str());
            let mut chosen: Vec<&String> = builds.iter().filter(is_named).collect();
            if chosen.is_empty() {
                chosen = builds.iter().filter(|other| is_of_same_release(&build, other)).collect();
            }
            match chosen[..] {
                [] => {}
                [only] => parts.prefixes.push((software.join(package).join(only), gives)),
                _ => parts.note_tie(package, chosen.iter().map(|build| format!("{package}/{build}"))),
            }
        }
        parts
    }

    fn release(&self, hip: &Folder) -> Option<Version> {
        release::stated_in(hip).or_else(|| of_recipe(hip)).or_else(|| release::from_other_files(hip))
    }

    /// Each installed HIP, given an installation's top or its `software` folder.
    fn leads(&self, tree: &Folder) -> Option<Leads> {
        let mut places = Vec::new();
        for builds in ["HIP", "software/HIP"].into_iter().filter_map(|dir| tree.subfolder(dir)) {
            places.extend(builds.children().map(|build| build.path));
        }
        (!places.is_empty()).then(|| Leads { places, ..Leads::default() })
    }

    fn variables(&self) -> &'static [&'static str] {
        &["EBROOTHIP"]
    }
}

/// EasyBuild keeps a copy of the recipe, named after the full release; HIP's own files lack the patch level.
fn of_recipe(hip: &Folder) -> Option<Version> {
    let records = hip.names_in("easybuild");
    records.iter().find_map(|name| Version::leading(name.strip_prefix("HIP-")?.strip_suffix(".eb")?))
}

fn module_text(hip: &Folder, software: &Path, build: &str) -> String {
    let modules = software.with_file_name("modules/all/HIP");
    let mut files = vec![modules.join(format!("{build}.lua")), modules.join(build)];
    for name in hip.names_in("easybuild").iter().filter(|name| name.contains("easybuild-devel")) {
        files.push(hip.path.join("easybuild").join(name));
    }
    files.iter().filter_map(|file| hip.reader.text(file, MODULE_SIZE_LIMIT)).collect()
}

/// `6.4.1-GCCcore-14.2.0` goes with `6.4.0-GCCcore-14.2.0` and `19.0.0-GCCcore-14.2.0-ROCm-6.4.1`.
fn is_of_same_release(hip: &str, other: &str) -> bool {
    let (version, toolchain) = hip.split_once('-').unwrap_or((hip, ""));
    let toolchain: Vec<&str> = toolchain.split('-').take(2).collect();
    let series = Version::leading(version).and_then(|version| Some(Version::release(version.numbers().get(..2)?)));
    let (other_version, other_rest) = other.split_once('-').unwrap_or((other, ""));
    let release = other.split_once("-ROCm-").map_or(other_version, |(_, release)| release);
    other_rest.split('-').take(2).eq(toolchain)
        && series.zip(Version::leading(release)).is_some_and(|(series, release)| series.covers(&release))
}
