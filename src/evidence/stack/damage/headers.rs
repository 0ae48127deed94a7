//! The headers that ordinary HIP programs include.

use std::path::Path;

use super::file::{Content, Format, directive};
use super::{Fault, Role, Survey, is_there};
use crate::base::files;
use crate::stack::Component;

const MAIN: &str = "hip/hip_runtime.h";
/// Not every release has each, but one that has `amd_detail/amd_NAME` does.
const OTHERS: [&str; 9] = [
    "hip_bf16.h",
    "hip_bfloat16.h",
    "hip_complex.h",
    "hip_cooperative_groups.h",
    "hip_ext.h",
    "hip_fp16.h",
    "hip_fp8.h",
    "hip_math_constants.h",
    "hiprtc.h",
];

pub fn survey(survey: &mut Survey) {
    let role = Role::always(Component::HipHeaders, Format::Header);
    let dir = match survey.stack.place(Component::HipHeaders) {
        Some(place) => Some(place.dir.clone()),
        None => {
            let mut dirs = survey.usual_dirs(&role, &["include/hip"]).into_iter();
            let remains = dirs.find(|dir| is_there(&dir.join("hip_runtime_api.h")));
            remains.and_then(|dir| Some(dir.parent()?.to_owned()))
        }
    };
    if let Some(dir) = dir {
        // The other platform's headers are often left out.
        let is_own = |name: &str| name.starts_with("hip/") && !name.contains("/nv");
        with_includes(survey, &dir, MAIN, &role, is_own);
        for name in OTHERS {
            if [name, &format!("amd_detail/amd_{name}")].iter().any(|name| is_there(&dir.join("hip").join(name))) {
                with_includes(survey, &dir, &format!("hip/{name}"), &role, is_own);
            }
        }
    }
}

/// Examines the header `first` in `dir`, and those of its family that it includes, however deeply.
pub fn with_includes(survey: &mut Survey, dir: &Path, first: &str, role: &Role, is_own: fn(&str) -> bool) {
    let is_absent = |path: &Path| path.symlink_metadata().is_err_and(|error| files::is_absent(&error));
    let mut pending = vec![dir.join(first)];
    while let Some(path) = pending.pop() {
        let Some(Content::Text(text)) = survey.require(&path, role) else { continue };
        for included in text.lines().filter_map(|line| directive(line)?.strip_prefix("include")) {
            let Some(name) = included.split(['"', '<', '>']).nth(1) else { continue };
            let beside = path.with_file_name(name);
            if included.trim_start().starts_with('"') && is_there(&beside) {
                pending.push(beside);
            } else if is_own(name) && is_absent(&dir.join(name)) {
                survey.report(&dir.join(name), Fault::MissingFor(path.clone()), role);
            } else if is_own(name) {
                pending.push(dir.join(name));
            }
        }
    }
}
