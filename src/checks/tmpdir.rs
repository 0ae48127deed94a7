//! `tmpdir`: clang and comgr could not make their temporary files, or MIOpen could not keep its kernels.

use super::{Evidence, Finding, Fix, Rule, listed};
use crate::evidence::toolchain::tmpdir::Unusable;

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    temporary_files(evidence).into_iter().chain(caches(evidence)).collect()
}

fn caches(evidence: &Evidence) -> Option<Finding> {
    let caches = &evidence.toolchain.unwritable_caches;
    let Unusable { path, fault, .. } = caches.first()?;
    let message = format!("MIOpen keeps its kernels in {}, which {fault}", path.display());
    let names = listed(caches.iter().filter_map(|cache| cache.variable));
    let fix = format!("set {names} to a folder of your own on the node's disk");
    Some(Finding::warning(Rule::UnwritableCache, message, fix))
}

fn temporary_files(evidence: &Evidence) -> Option<Finding> {
    let unusable = &evidence.toolchain.unusable_tmpdirs;
    let Unusable { variable, path, fault } = unusable.first()?;
    let (cause, fix): (_, Fix) = match variable {
        Some(name) => (
            format!("{name} is {}, which {fault}", path.display()),
            evidence.set(unusable.iter().filter_map(|folder| Some((folder.variable?, None)))),
        ),
        None => (format!("TMPDIR is unset and /tmp {fault}"), "set TMPDIR to a folder that you can write to".into()),
    };
    Some(Finding::error(Rule::UnusableTmpdir, format!("{cause}, so clang cannot make temporary files"), fix))
}
