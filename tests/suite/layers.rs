//! Each layer of `src/` uses only those below it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::release::source;

/// The lowest first. Modules of one layer may use each other.
const LAYERS: [&[&str]; 10] = [
    &["base"],
    &["stack"],
    &["settings", "knowledge"],
    &["discover"],
    &["activation"],
    &["shell", "modulefile", "export"],
    &["evidence"],
    &["checks"],
    &["selftest", "emulation"],
    &["cli", "commands", "ui", "lib", "main"],
];

/// What the checks must leave to `evidence`.
const INPUT_AND_OUTPUT: [&str; 12] = [
    "fs::",
    "files::",
    "File::",
    "rustix::",
    "std::process",
    ".exists()",
    ".is_file()",
    ".is_dir()",
    "metadata()",
    ".canonicalize()",
    ".read_link()",
    ".read_dir()",
];

fn layer(module: &str) -> usize {
    LAYERS.iter().position(|layer| layer.contains(&module)).unwrap_or_else(|| panic!("`{module}` is in no layer"))
}

/// The modules of higher layers that `code` names.
fn higher_imports<'c>(module: &str, code: &'c str) -> Vec<&'c str> {
    assert!(!code.contains("crate::{"), "in {module}: give each import from another module a line of its own");
    let paths = code.split("crate::").skip(1);
    let named = paths.filter_map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_').next());
    named.filter(|name| layer(name) > layer(module)).collect()
}

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|suffix| suffix == "rs").then(|| path.to_owned())),
    }
}

#[test]
fn nothing_imports_from_a_higher_layer() {
    for entry in fs::read_dir(source().join("src")).unwrap() {
        let top = entry.unwrap().path();
        for file in rust_files(&top) {
            let code = fs::read_to_string(&file).unwrap();
            let higher = higher_imports(top.file_stem().unwrap().to_str().unwrap(), &code);
            assert!(higher.is_empty(), "{} imports {higher:?}", file.display());
        }
    }
}

#[test]
fn an_import_from_a_higher_layer_is_seen() {
    let code = "use crate::base::files;\nuse crate::activation::Options;\nfn f() { crate::checks::run() }";
    assert_eq!(higher_imports("activation", code), ["checks"]);
}

#[test]
fn checks_do_no_input_or_output() {
    for file in rust_files(&source().join("src/checks")) {
        let code = fs::read_to_string(&file).unwrap();
        let calls = Vec::from_iter(INPUT_AND_OUTPUT.iter().filter(|call| code.contains(*call)));
        assert!(calls.is_empty(), "{} has {calls:?}", file.display());
    }
}

#[test]
fn no_check_reads_the_words_of_a_finding() {
    let reading = ["contains(", "starts_with(", "ends_with(", "split", "find(", "strip_"];
    for file in rust_files(&source().join("src/checks")).iter().filter(|file| !is_test(file)) {
        let code = String::from_iter(fs::read_to_string(file).unwrap().split_whitespace());
        for words in [".message", ".fix.to_string()", ".cause"] {
            let is_read = reading.iter().any(|call| code.contains(&format!("{words}.{call}")));
            assert!(!is_read && !code.contains(&format!("{words}==")), "{} reads {words}", file.display());
        }
    }
}

fn is_test(file: &Path) -> bool {
    file.iter().any(|part| part == "tests.rs") || file.parent().is_some_and(|folder| folder.ends_with("tests"))
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The first name of each path that follows `start`: `a` and `c` in `start{a::b, c}`.
fn names_after<'c>(code: &'c str, start: &str) -> Vec<&'c str> {
    let mut names = Vec::new();
    for rest in code.split(start).skip(1) {
        let list = rest.strip_prefix('{').and_then(|list| list.split(';').next());
        let mut depth = 0;
        for item in list.map_or(vec![rest], |list| list.split(',').collect()) {
            if depth == 0 {
                names.extend(words(item).next());
            }
            depth += item.matches('{').count() as isize - item.matches('}').count() as isize;
        }
    }
    names
}

/// For each file or subfolder of `folder`, the others that it imports from, even through the folder's `mod.rs`.
fn imports_within(folder: &Path) -> BTreeMap<String, BTreeSet<String>> {
    let name = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let entries = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    let mut home_of = BTreeMap::from_iter(entries.iter().map(|entry| (name(entry), name(entry))));
    let index = fs::read_to_string(folder.join("mod.rs")).unwrap_or_default();
    for import in index.split("use ").skip(1).filter_map(|rest| rest.split(';').next()) {
        let path = Vec::from_iter(words(import));
        if entries.iter().any(|entry| name(entry) == path[0]) {
            path[1..].iter().for_each(|item| _ = home_of.entry(item.to_string()).or_insert(path[0].to_owned()));
        }
    }
    let from_top = folder.strip_prefix(source().join("src")).unwrap().to_str().unwrap().replace('/', "::");
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for entry in entries.iter().filter(|entry| name(entry) != "mod") {
        for file in rust_files(entry).iter().filter(|file| !is_test(file)) {
            let text = fs::read_to_string(file).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let mut names = names_after(code, &format!("crate::{from_top}::"));
            if file == entry || *file == entry.join("mod.rs") {
                names.extend(names_after(code, "super::"));
            }
            let others = names.into_iter().filter_map(|item| home_of.get(item)).filter(|home| **home != name(entry));
            imports.entry(name(entry)).or_default().extend(others.cloned());
        }
    }
    imports
}

/// What is left once all that imports nothing, or that nothing imports, has been taken away again and again.
fn in_circles(mut imports: BTreeMap<String, BTreeSet<String>>) -> Vec<String> {
    loop {
        let before = imports.clone();
        imports.retain(|name, used| {
            used.iter().any(|other| before.contains_key(other)) && before.values().any(|used| used.contains(name))
        });
        if imports.len() == before.len() {
            return imports.into_keys().collect();
        }
    }
}

#[test]
fn the_files_of_a_folder_do_not_import_each_other_in_a_circle() {
    let files = rust_files(&source().join("src"));
    let folders =
        BTreeSet::from_iter(files.iter().filter(|file| file.ends_with("mod.rs")).filter_map(|it| it.parent()));
    let mut circles = BTreeMap::from_iter(folders.into_iter().map(|at| (at, in_circles(imports_within(at)))));
    circles.retain(|_, files| !files.is_empty());
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn a_circle_is_seen() {
    assert_eq!(names_after("use super::{a::{x, y}, B};\nsuper::c::f(x, y)", "super::"), ["a", "B", "c"]);
    let imports = [("a", "b"), ("b", "c"), ("c", "b"), ("d", "e")];
    assert_eq!(in_circles(imports.map(|(from, to)| (from.into(), [to.into()].into())).into()), ["b", "c"]);
    assert!(imports_within(&source().join("src/checks"))["combine"].contains("finding"));
}
