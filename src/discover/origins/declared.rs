//! A `[[stack]]` of the settings, whose components are named by hand.

use std::fs;

use crate::discover::folder::Folder;
use crate::discover::layout;
use crate::discover::parts::Parts;
use crate::discover::reader::Reader;
use crate::settings::DeclaredStack;
use crate::stack::Origin;

pub fn parts(declared: &DeclaredStack) -> Result<Parts, String> {
    let mut parts = Parts::new(Origin::Other("settings"));
    for (&component, path) in &declared.components {
        let absent = || format!("its {component} is not at {}", path.display());
        // A program's own name is kept: clang++ is a link to clang, and the name chooses the language.
        let real = match (path.is_file(), path.parent(), path.file_name()) {
            (true, Some(parent), Some(name)) => fs::canonicalize(parent).map(|parent| parent.join(name)),
            _ => fs::canonicalize(path),
        };
        let real = real.map_err(|error| format!("{}: {error}", absent()))?;
        let in_prefix = || layout::locate(component, &Folder::list(&real).ok()?, &declared.version, None);
        let place = layout::exactly_at(component, &real, &Reader::default()).or_else(in_prefix).ok_or_else(absent)?;
        parts.prefixes.push((place.prefix.clone(), &[]));
        parts.placed.insert(component, place);
    }
    Ok(parts)
}
