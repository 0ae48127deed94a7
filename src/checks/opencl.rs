//! `opencl`: a platform would be missing, or listed twice.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Component, Evidence, Finding, Rule, Severity, listed};
use crate::activation::opencl::Icd;
use crate::evidence::toolchain::opencl::{FILENAMES, Platform, VENDORS};

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    let vendors = evidence.env.path(VENDORS);
    let has_no_vendor = evidence.toolchain.opencl.iter().all(|platform| platform.icd.file == Path::new(FILENAMES));
    if has_no_vendor && let Some(vendors) = vendors {
        let is_list = vendors.to_string_lossy().contains(':');
        let why = if is_list { "but it takes one folder and no list" } else { "where there is no .icd file" };
        let message = format!("{VENDORS} is {}, {why}, so OpenCL has no platform", vendors.display());
        return vec![Finding::error(Rule::NoOpenclPlatform, message, evidence.set([(VENDORS, None)]))];
    }

    let mut findings = Vec::new();
    let mut platforms: BTreeMap<&PathBuf, Vec<&Icd>> = BTreeMap::new();
    for Platform { icd, library } in &evidence.toolchain.opencl {
        if let Ok(library) = library {
            platforms.entry(library).or_default().push(icd);
        }
    }
    for Platform { icd, library } in &evidence.toolchain.opencl {
        let Err(why) = library else { continue };
        let (file, library) = (icd.file.display(), icd.library.display());
        // Other vendors' files are often there on nodes that lack their hardware.
        let severity = Severity::error_if(icd.is_amd() || (vendors.is_some() && platforms.is_empty()));
        let fix = match evidence.stack.filter(|stack| icd.is_amd() && stack.place(Component::Opencl).is_some()) {
            _ if icd.file == Path::new(FILENAMES) => evidence.remove(&[(FILENAMES, icd.library.as_os_str())]),
            Some(stack) => evidence.activate(stack),
            None => format!("remove {file}, or write the library's full path into it").into(),
        };
        let finding = Finding::new(Rule::BrokenIcd, severity, format!("{file} names {library}, {why}"), fix);
        findings.push(finding.about_files([&icd.library]));
    }
    for (library, icds) in platforms {
        let (files, shown) = (listed(icds.iter().map(|icd| icd.file.display())), library.display());
        if icds.len() > 1 {
            let message = format!("{files} name the same library, {shown}, so its platform is listed more than once");
            findings.push(Finding::warning(Rule::DuplicateIcd, message, "remove all but one of them"));
        } else if let Some(stack) = evidence.stack.filter(|stack| stack.place(Component::Opencl).is_some())
            && icds[0].is_amd()
            && !evidence.is_own(library)
        {
            let message = format!("{files} leads to {shown}, which is not this stack's OpenCL");
            findings.push(Finding::warning(Rule::OtherOpencl, message, evidence.activate(stack)));
        }
    }
    findings
}
