//! Companions: small modules, such as `amdclang`, that a `rocm` module brings onto MODULEPATH.
//!
//! Their names have no version. Environment Modules reloads a dependent module by its full name, so only one that is
//! called the same under every ROCm follows a switch.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

use super::module::{Edit, Module, all_carried, prose};
use crate::activation::plan;
use crate::base::error::{Error, Result};
use crate::settings::{Additions, Companion};
use crate::stack::{Stack, Template, system};

static BUILT_IN: LazyLock<BTreeMap<String, Companion>> = LazyLock::new(|| {
    let mut companions: BTreeMap<String, Companion> =
        toml::from_str(include_str!("companions.toml")).expect("the tests load it");
    // Cray's name for the same module.
    companions.insert("amd".to_owned(), companions["amdclang"].clone());
    companions
});

/// The declared companions that `stack` has the parts for. `rocm` is its module, which is called `full_name`.
pub fn of(rocm: &Module, full_name: &str, stack: &Stack, additions: &[&Additions]) -> Result<Vec<Module>> {
    let mut modules = Vec::new();
    for (name, companion) in declared(additions)? {
        if name == rocm.name {
            return Err(Error::new(format!("a companion cannot be called `{name}`, as the ROCm module is"))
                .hint("give the companion another name in the settings"));
        }
        let has_parts = companion.needs.is_empty() || !values(&companion.needs, stack).is_empty();
        if has_parts {
            let description = prose(companion.description.as_deref().unwrap_or(name));
            let mut module = Module {
                name: name.to_owned(),
                family: companion.family().map(str::to_owned),
                whatis: vec![format!("Version: {}", stack.version), format!("Description: {description}")],
                help: vec![format!("{description}, for {full_name}.")],
                // With the version in it, Environment Modules 5.7 would drop the companion on a switch.
                prerequisites: vec![rocm.name.clone()],
                ..Module::default()
            };
            add_variables(&mut module, companion, rocm, stack)?;
            modules.push(module);
        }
    }
    Ok(modules)
}

/// The program that the built-in compiler module puts into CC, CXX or FC.
pub fn compiler(variable: &str, stack: &Stack) -> Option<OsString> {
    let (_, choices) = BUILT_IN["amdclang"].set.iter().find(|(name, _)| name.0.as_str() == variable)?;
    values(choices, stack).into_iter().next()
}

/// By name. A site's own table takes the place of a built-in companion.
fn declared<'a>(additions: &[&'a Additions]) -> Result<BTreeMap<&'a str, &'a Companion>> {
    let mut companions = BTreeMap::new();
    for additions in additions {
        companions.extend(additions.companion.iter().map(|(name, companion)| (name.as_str(), companion)));
    }
    for name in additions.iter().flat_map(|additions| &additions.companions) {
        let Some(companion) = companions.get(name.as_str()).copied().or(BUILT_IN.get(name)) else {
            let known = Vec::from_iter(BUILT_IN.keys().map(String::as_str)).join(", ");
            return Err(Error::new(format!("there is no companion named `{name}`"))
                .hint(format!("the built-in ones are {known}; define your own in [modules.companion.NAME]")));
        };
        companions.insert(name, companion);
    }
    Ok(companions)
}

/// What the `rocm` module gives already is not repeated: unloading the companion would take it away.
fn add_variables(module: &mut Module, companion: &Companion, rocm: &Module, stack: &Stack) -> Result<()> {
    for (variable, choices) in &companion.set {
        let variable = variable.0.as_str();
        let first = all_carried(variable, &values(choices, stack))?.into_iter().next();
        if let Some(value) = first.filter(|value| !rocm.gives(variable, value)) {
            module.push(variable, Edit::Set(value), "");
        }
    }
    for (variable, templates) in &companion.prepend {
        let variable = variable.0.as_str();
        let mut entries = all_carried(variable, &values(templates, stack))?;
        entries.retain(|entry| !rocm.gives(variable, entry) && !system::is_searched_by_default(Path::new(entry)));
        if !entries.is_empty() {
            module.push(variable, Edit::prepend(entries), "");
        }
    }
    Ok(())
}

/// A path counts only if it exists, inside the stack or not.
fn values(templates: &[Template], stack: &Stack) -> Vec<OsString> {
    let mut values: Vec<OsString> = templates.iter().flat_map(|template| plan::expand(template, stack)).collect();
    values.retain(|value| !value.is_empty() && (Path::new(value).is_relative() || Path::new(value).exists()));
    values
}
