//! The runtime's shared libraries, their links, and what they load from beside themselves.

use std::path::{Path, PathBuf};

use super::file::{self, Content, Format};
use super::{Fault, Role, Survey, is_there};
use crate::base::files;
use crate::evidence::binary::elf::Elf;
use crate::evidence::binary::folders_beside;
use crate::stack::{Component, HSA_SONAME, Layout, Origin, system};

pub fn survey(survey: &mut Survey) {
    // Those that HIP loads come first, so that their files are laid to their own names.
    for component in [Component::Hsa, Component::Comgr, Component::HipRuntime, Component::Opencl, Component::Roctx] {
        let role = if component.is_essential() { Role::always } else { Role::sometimes }(component, Format::Library);
        match survey.stack.place(component) {
            Some(place) => library(survey, &place.path, &role),
            None if component.is_essential() => remains(survey, &role),
            None => {}
        }
    }
    // hipRTC lies beside the runtime, and frameworks build their kernels with it.
    let beside = survey.stack.place(Component::HipRuntime).map(|place| files::children(&place.dir));
    for path in beside.unwrap_or_default() {
        if path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("libhiprtc"))
            && path.extension() != Some("a".as_ref())
        {
            survey.require(&path, &Role::sometimes(Component::HipRuntime, Format::Library));
        }
    }
}

/// Programs ask for a library by its soname, and the linker by its unnumbered name.
fn library(survey: &mut Survey, path: &Path, role: &Role) {
    let others = Component::ALL.into_iter().filter(|other| *other != role.component);
    let is_anothers = |name: &str| others.clone().flat_map(Component::libraries).any(|stem| name.starts_with(stem));
    if file::end_of_links(path).file_name().is_some_and(|name| is_anothers(&name.to_string_lossy())) {
        return survey.report(path, Fault::Garbled, role);
    }
    let Some(Content::Elf(elf)) = survey.require(path, role) else { return };
    if elf.soname.as_deref().is_some_and(is_anothers) {
        return survey.report(path, Fault::Garbled, role);
    }
    let mut names = Vec::from_iter(elf.soname);
    if role.component == Component::HipRuntime && is_linked_against(survey) {
        names.push("libamdhip64.so".to_owned());
        if elf.is_library && !elf.has_sections {
            survey.report(&file::end_of_links(path), Fault::NoSections, role);
        }
    }
    for link in names.iter().map(|name| path.with_file_name(name)) {
        if link.exists() {
            survey.require(&link, role);
        } else {
            survey.report(&link, Fault::LostLink { to: file::end_of_links(path) }, role);
        }
    }
}

/// Wheels cannot hold links, and their compiler does without.
fn is_linked_against(survey: &Survey) -> bool {
    survey.stack.place(Component::HipHeaders).is_some() && survey.stack.origin != Origin::Wheel
}

/// Discovery passes over a library whose first name leads nowhere.
fn remains(survey: &mut Survey, role: &Role) {
    let unnumbered = format!("{}.so", role.component.libraries()[0]);
    let mut names = Vec::new();
    for dir in survey.usual_dirs(role, &system::LIB_DIRS) {
        let is_its = |name: &std::ffi::OsString| name.to_string_lossy().starts_with(&unnumbered);
        names.extend(files::names(&dir).into_iter().filter(is_its).map(|name| dir.join(name)));
    }
    if let Some(whole) = names.iter().find(|name| name.exists()) {
        library(survey, whole, role);
    } else if let Some(link) = names.last() {
        survey.require(link, role);
    } else if let Some(path) = expected(survey, role.component, &unnumbered) {
        survey.report(&path, Fault::Missing, role);
    }
}

/// Where a library that left no trace should be, if another part cannot work without it.
fn expected(survey: &Survey, component: Component, unnumbered: &str) -> Option<PathBuf> {
    let stack = survey.stack;
    let (needer, name) = match component {
        // The library may be under a prefix that is not known.
        _ if stack.layout == Layout::Split => return None,
        Component::HipRuntime => (stack.place(Component::HipHeaders).and(stack.place(Component::Hsa))?, unnumbered),
        Component::Hsa => (stack.place(Component::HipRuntime)?, HSA_SONAME),
        _ => (stack.place(Component::HipRuntime)?, unnumbered),
    };
    Some(needer.dir.join(name))
}

/// Examines the libraries that the ELF file at `path` brings along, such as clang's libLLVM.
/// Whether the others can be found is a question for the loader.
pub fn survey_needed(survey: &mut Survey, path: &Path, elf: &Elf, role: &Role) {
    let Some(origin) = path.parent() else { return };
    let dirs = folders_beside(elf, origin);
    let role = Role { format: Format::Library, ..role.clone() };
    for name in &elf.needed {
        let found = dirs.iter().map(|dir| dir.join(name)).find(|library| is_there(library));
        if let Some(library) = found {
            survey.require(&library, &role);
        }
    }
}
