//! The externals of a Spack `packages.yaml`.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::Export;
use super::packages::{self, Held};
use crate::modulefile;
use crate::stack::Stack;
use crate::stack::target::Target;
use crate::stack::version::Version;

/// The package that is a compiler from Spack 1.0 on.
const COMPILER: &str = "llvm-amdgpu";

/// `targets` gives those that a stack's libraries are built for. Spack would take the newest in place of `default`.
pub fn externals(stacks: &[Stack], default: Option<&Version>, targets: impl Fn(&Stack) -> Vec<Target>) -> Export {
    let mut export = Export::default();
    let mut externals: BTreeMap<&str, String> = BTreeMap::new();
    let mut first_of_version: HashMap<String, &str> = HashMap::new();
    for stack in stacks {
        if stack.version == Version::UNKNOWN {
            export.refuse_unknown_version(stack);
        } else if let Some(first) = first_of_version.get(&stack.version.to_string()) {
            let id = &stack.id;
            export.warnings.push(format!("ROCm {id} is left out: Spack would mix its packages with those of {first}"));
        } else {
            match entries(stack, &targets(stack)) {
                Ok(entries) => {
                    first_of_version.insert(stack.version.to_string(), &stack.id);
                    entries.into_iter().for_each(|(name, entry)| externals.entry(name).or_default().push_str(&entry));
                }
                Err(cause) => export.refuse(stack, &cause, "move the stack to a plainer path"),
            }
        }
    }
    if !externals.is_empty() {
        export.text = "# Written by `rocmenv export`.\npackages:\n".to_owned();
    }
    for (name, entries) in externals {
        export.text += &format!("  {name}:\n    buildable: false\n");
        // A preference on a library would make Spack choose an old version of what needs it, to do without.
        if let Some(version) = default
            && name == "hip"
            && first_of_version.contains_key(&version.to_string())
        {
            export.text += &format!("    prefer:\n    - \"@={version}\"\n");
        }
        export.text += &format!("    externals:\n{entries}");
    }
    export
}

/// Each package's item for its list of externals. An external has only the dependencies that it states, and a build
/// has one of each package, so stating them keeps a build to one release.
fn entries(stack: &Stack, targets: &[Target]) -> Result<Vec<(&'static str, String)>, String> {
    let (held, version) = (packages::held_by(stack), &stack.version);
    let mut entries = Vec::new();
    for Held { name, package, prefix } in &held {
        let mut entry = format!("    - spec: {name}@{version}");
        if package.has_targets && !targets.is_empty() {
            entry += &format!(" amdgpu_target={}", Target::join(targets, ","));
        }
        // By its spec alone, it could not be told from one that `spack compiler find` has added.
        entry += &format!("\n      id: rocmenv/{name}@{version}\n      prefix: {}\n", quoted(prefix)?);
        let needed = Vec::from_iter(held.iter().filter(|other| package.needs.iter().any(|need| need == other.name)));
        if !needed.is_empty() {
            entry += "      dependencies:\n";
        }
        for Held { name, .. } in needed {
            entry +=
                &format!("      - {{spec: {name}@{version}, id: rocmenv/{name}@{version}, deptypes: [build, link]}}\n");
        }
        if *name == COMPILER {
            entry += "      extra_attributes:\n        compilers:\n";
            for (language, variable) in [("c", "CC"), ("cxx", "CXX"), ("fortran", "FC")] {
                if let Some(program) = modulefile::compiler(variable, stack) {
                    entry += &format!("          {language}: {}\n", quoted(program.as_ref())?);
                }
            }
        }
        entries.push((*name, entry));
    }
    Ok(entries)
}

/// YAML reads a JSON string as JSON does, but for control characters and Unicode's line breaks.
fn quoted(path: &Path) -> Result<String, String> {
    let shown = path.to_string_lossy().escape_debug().to_string();
    let text = path.to_str().ok_or_else(|| format!("`{shown}` is not UTF-8"))?;
    match text.chars().find(|&c| c.is_control() || "$\u{2028}\u{2029}\u{fffe}\u{ffff}".contains(c)) {
        Some(c) => Err(format!("Spack would not take the {c:?} in `{shown}` as text")),
        None => Ok(serde_json::Value::from(text).to_string()),
    }
}
