//! `mixed-stacks`: a part of another stack would be used in place of this one's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::fix::{Entry, entry_behind, past_rpath};
use super::{
    Component, Evidence, Finding, Fix, Layout, Rule, Severity, Stack, Subject, cmake, listed, title, variables,
};
use crate::activation::catalogue::{self, Content};
use crate::base::env::join;
use crate::base::flags;
use crate::evidence::binary::loader::Library;
use crate::settings::profile::Group;
use crate::stack::SYSTEM;

/// One way in which a file from elsewhere gets in.
struct Intrusion {
    rule: Rule,
    path: PathBuf,
    how: String,
    severity: Severity,
    /// The entry of a search path that lets it in.
    entry: Option<(&'static str, PathBuf)>,
    /// Where no change to the shell would keep it out.
    fix: Option<Fix>,
}

impl Intrusion {
    fn new(path: &Path, how: String, severity: Severity) -> Self {
        Self { rule: Rule::MixedShell, path: path.to_owned(), how, severity, entry: None, fix: None }
    }
}

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    let Some(stack) = evidence.stack else { return Vec::new() };
    let mut intrusions = through_variables(evidence, stack);
    intrusions.extend(through_search_paths(evidence, stack));
    intrusions.extend(through_the_loader(evidence, stack));
    intrusions.extend(system_headers(evidence, stack).into_iter().chain(system_runtime(evidence, stack)));
    if cmake::is_only_named(evidence, stack) {
        // The system's files are used only because the stack is on no search path, which has its own finding.
        intrusions.retain(|intrusion| {
            !evidence.machine.real_path(&intrusion.path).is_some_and(|real| real.starts_with(SYSTEM))
        });
    }

    let mut by_source: BTreeMap<String, Vec<Intrusion>> = BTreeMap::new();
    for intrusion in intrusions {
        let source = evidence.owner(&intrusion.path).map_or_else(|| "files from outside it".to_owned(), title);
        by_source.entry(source).or_default().push(intrusion);
    }
    by_source.iter().map(|(source, intrusions)| finding(evidence, stack, source, intrusions)).collect()
}

/// `intrusions` is never empty.
fn finding(evidence: &Evidence, stack: &Stack, source: &str, intrusions: &[Intrusion]) -> Finding {
    let ways = listed(intrusions.iter().map(|intrusion| &intrusion.how));
    let severity = intrusions.iter().map(|intrusion| intrusion.severity).min().unwrap_or(Severity::Warning);
    let message = format!("{} is mixed with {source}: {ways}", title(stack));
    let rule =
        if intrusions.iter().all(|it| it.rule == Rule::SystemHeaders) { Rule::SystemHeaders } else { Rule::MixedShell };
    let stacks = [stack].into_iter().chain(evidence.owner(&intrusions[0].path)).map(|it| Subject::Stack(it.id.clone()));
    let finding = Finding::new(rule, severity, message, fix(evidence, stack, intrusions));
    finding.about(stacks).about_files(intrusions.iter().map(|it| &it.path))
}

fn fix(evidence: &Evidence, stack: &Stack, intrusions: &[Intrusion]) -> Fix {
    if let Some(fix) = intrusions.iter().find_map(|intrusion| intrusion.fix.clone()) {
        return fix;
    }
    let entries = intrusions.iter().filter_map(|intrusion| intrusion.entry.as_ref());
    let mut entries: Vec<Entry> = entries.map(|(list, entry)| (*list, entry.as_os_str())).collect();
    let is_loader_only = entries.len() == intrusions.len() && entries.iter().all(|(list, _)| list.starts_with("LD_"));
    if is_loader_only && (stack.layout == Layout::System || evidence.is_activated()) {
        return evidence.remove(&entries);
    }
    // Activation puts a stack of its own first on these lists, so there the user's entries can stay.
    let goes_first = stack.layout.is_dedicated();
    entries.retain(|(list, _)| !goes_first || !["PATH", "CMAKE_PREFIX_PATH", "CPLUS_INCLUDE_PATH"].contains(list));
    let is_unset_by_activation = |name| catalogue::find(name).is_some_and(|e| e.group == Some(Group::Overrides));
    let roots =
        variables::steering().filter(|root| root.severity == Severity::Warning && !is_unset_by_activation(root.name));
    let roots = roots.filter_map(|root| Some((root.name, evidence.env.get(root.name)?)));
    entries.extend(roots.filter(|(_, value)| intrusions.iter().any(|intrusion| intrusion.path == Path::new(value))));
    evidence.activate_with(stack, &evidence.options(), &entries)
}

fn through_variables(evidence: &Evidence, stack: &Stack) -> Vec<Intrusion> {
    let mut intrusions = Vec::new();
    // Bitcode has a check of its own.
    for variable in variables::steering().filter(|variable| variable.component != Some(Component::Bitcode)) {
        let Some(path) = evidence.env.path(variable.name).filter(|path| path.is_absolute()) else { continue };
        let (value, path) = (path, &evidence.machine.behind(path));
        let is_wanted = variable.component.is_none_or(|component| stack.place(component).is_some());
        // A variable that builds do not depend on may rightly name a tool in /usr or in a conda environment.
        let is_in_another =
            evidence.machine.is_foreign(path) || variable.severity == Severity::Error && evidence.owner(path).is_some();
        if is_wanted && is_in_another && !evidence.is_own(path) && variables::fault(evidence, &variable).is_none() {
            let how = format!("{} is {}", variable.name, value.display());
            intrusions.push(Intrusion::new(path, how, variable.severity));
        }
    }
    for name in catalogue::VARIABLES.iter().filter(|entry| entry.content == Content::Flags).map(|entry| entry.name) {
        let paths = flags::words(evidence.env.get(name)).into_iter().flat_map(flags::paths_in_flag);
        if let Some(path) =
            paths.into_iter().find(|path| evidence.machine.exists(path) && evidence.machine.is_foreign(path))
        {
            let how = format!("{name} names {}", path.display());
            intrusions.push(Intrusion::new(path, how, Severity::Error));
        }
    }
    intrusions
}

fn through_search_paths(evidence: &Evidence, stack: &Stack) -> Vec<Intrusion> {
    let searches = catalogue::VARIABLES.iter().filter_map(|entry| match entry.content {
        Content::Paths { finds: Some((component, file)) } => Some((entry.name, component, file)),
        _ => None,
    });
    let intrusion = |(list, component, file): (&'static str, Component, &str)| {
        let own = stack.place(component)?;
        let mut ahead = evidence.env.paths(list).take_while(|entry| *entry != own.dir && *entry != own.prefix);
        let entry = ahead.find(|entry| evidence.machine.exists(&entry.join(file)))?;
        let path = entry.join(file);
        // Compilers ignore /usr/include on CPATH. A hipcc in no stack may be a site's wrapper.
        let is_harmless = (list == "CPATH" && entry == Path::new("/usr/include"))
            || (list == "PATH" && evidence.owner(&path).is_none() && !evidence.machine.is_foreign(&path));
        let intrusion = Intrusion::new(&path, format!("{list} leads first to {}", path.display()), Severity::Error);
        (!evidence.is_own(&path) && !is_harmless)
            .then(|| Intrusion { entry: Some((list, entry.to_owned())), ..intrusion })
    };
    searches.filter_map(intrusion).collect()
}

fn through_the_loader(evidence: &Evidence, stack: &Stack) -> Vec<Intrusion> {
    let intrusion = |(component, library): (&Component, &Library)| {
        let (own, soname) = (stack.place(*component)?, library.file_name());
        let (path, source) = library.place().filter(|(path, _)| !evidence.is_own(path))?;
        let entry = entry_behind(library).map(|(list, entry)| (list, PathBuf::from(entry)));
        let (severity, how) = match &entry {
            Some((list, entry)) => (Severity::Error, format!("`{}` in {list} supplies {soname}", entry.display())),
            None if !evidence.machine.exists(&own.dir.join(soname)) => return None,
            // Only a warning, since a program's RUNPATH may lead to the stack's copy.
            None => (Severity::Warning, format!("{soname} would load from {} by {source}", path.display())),
        };
        Some(Intrusion { entry, fix: past_rpath(library), ..Intrusion::new(path, how, severity) })
    };
    evidence.toolchain.libraries.runtimes.iter().filter_map(intrusion).collect()
}

/// clang searches the system's folders before HIP's own, and drops a `-I` or CPATH entry that repeats the latter.
fn system_headers(evidence: &Evidence, stack: &Stack) -> Option<Intrusion> {
    let own = stack.place(Component::HipHeaders)?;
    let path = ["/usr/local/include", "/usr/include"].map(|dir| Path::new(dir).join("hip/hip_runtime.h"));
    let path = path.into_iter().find(|path| evidence.machine.exists(path)).filter(|path| !evidence.is_own(path))?;
    let has_hip = |dir: &Path| evidence.machine.exists(&dir.join("hip/hip_runtime.h"));
    // Joined without spaces, so that `-isystem DIR` and `-isystemDIR` read alike.
    let flags = join(&flags::words(evidence.env.get("HIPCC_COMPILE_FLAGS_APPEND")), "").to_string_lossy().into_owned();
    let is_preceded = evidence.env.paths("CPLUS_INCLUDE_PATH").any(has_hip)
        || flags.contains(&format!("-isystem{}", own.dir.display()));
    let how = format!("clang would take {} before the headers in {}", path.display(), own.dir.display());
    let intrusion = Intrusion { rule: Rule::SystemHeaders, ..Intrusion::new(&path, how, Severity::Warning) };
    (!is_preceded && stack.layout != Layout::Shared).then_some(intrusion)
}

/// From ROCm 6 on, hipcc leaves the link to clang, which gives the linker the system's folders before the stack's.
fn system_runtime(evidence: &Evidence, stack: &Stack) -> Option<Intrusion> {
    let own = &stack.place(Component::HipRuntime)?.dir;
    let mut systems = evidence.others().filter(|other| other.layout == Layout::System);
    let path = systems.find_map(|system| evidence.library_in(system, "libamdhip64.so"))?;
    let has_flag =
        |name: &&str| evidence.value(name).is_some_and(|flags| flags.contains(&format!("-L{}", own.display())));
    let is_preceded =
        evidence.is_activated() || ["CCC_OVERRIDE_OPTIONS", "HIPCC_LINK_FLAGS_APPEND"].iter().any(has_flag);
    if is_preceded
        || stack.layout != Layout::Single
        || stack.version.numbers().first() < Some(&6)
        || evidence.is_own(&path)
    {
        return None;
    }
    let how = format!("the linker would take {} before the one in {}", path.display(), own.display());
    Some(Intrusion { rule: Rule::SystemHeaders, ..Intrusion::new(&path, how, Severity::Warning) })
}
