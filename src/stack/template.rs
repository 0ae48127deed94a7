//! Values with placeholders, such as `{clang.dir}` or `{prefixes}/share/man`.

use std::ffi::OsString;

use serde::Deserialize;

use crate::stack::Component;

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Template(Vec<Piece>);

#[derive(Clone, Debug)]
enum Piece {
    Text(String),
    Placeholder(Placeholder),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placeholder {
    Root,
    Version,
    Prefix(Component),
    Dir(Component),
    Path(Component),
    Prefixes,
    RocmPrefixes,
    LibraryDirs,
    /// One value for each target.
    Arch,
    /// All targets, joined by this character.
    ArchList(char),
    HipCompiler,
    ClangWithVersion,
    HipconfigDir,
    EnumeratorDir,
    GccFlag,
    GccToolchain,
    OpenclVendors,
    /// The rule's own generated file, and the folder that holds it.
    File,
    FileDir,
}

const NAMED: [(&str, Placeholder); 18] = [
    ("root", Placeholder::Root),
    ("version", Placeholder::Version),
    ("prefixes", Placeholder::Prefixes),
    ("rocm-prefixes", Placeholder::RocmPrefixes),
    ("library-dirs", Placeholder::LibraryDirs),
    ("arch", Placeholder::Arch),
    ("arch.commas", Placeholder::ArchList(',')),
    ("arch.semicolons", Placeholder::ArchList(';')),
    ("arch.lines", Placeholder::ArchList('\n')),
    ("hip-compiler", Placeholder::HipCompiler),
    ("clang-with-version", Placeholder::ClangWithVersion),
    ("hipconfig-dir", Placeholder::HipconfigDir),
    ("enumerator-dir", Placeholder::EnumeratorDir),
    ("gcc.flag", Placeholder::GccFlag),
    ("gcc.toolchain", Placeholder::GccToolchain),
    ("opencl-vendors", Placeholder::OpenclVendors),
    ("file.path", Placeholder::File),
    ("file.dir", Placeholder::FileDir),
];

impl Placeholder {
    fn named(name: &str) -> Option<Self> {
        if let Some((_, placeholder)) = NAMED.iter().find(|(known, _)| *known == name) {
            return Some(*placeholder);
        }
        let (component, field) = name.split_once('.')?;
        let component = Component::ALL.into_iter().find(|known| known.to_string() == component)?;
        match field {
            "prefix" => Some(Self::Prefix(component)),
            "dir" => Some(Self::Dir(component)),
            "path" => Some(Self::Path(component)),
            _ => None,
        }
    }

    fn is_stack_folder(self) -> bool {
        use Placeholder::*;
        matches!(self, Root | Prefix(_) | Dir(_) | Prefixes | RocmPrefixes | LibraryDirs)
    }
}

impl Template {
    /// One value for each combination of the placeholders' values, so none when one has none.
    pub fn expand(&self, mut values_of: impl FnMut(Placeholder) -> Vec<OsString>) -> Vec<OsString> {
        let mut results = vec![OsString::new()];
        for piece in &self.0 {
            let values = match piece {
                Piece::Text(text) => vec![text.into()],
                Piece::Placeholder(placeholder) => values_of(*placeholder),
            };
            let extended = |start: &OsString, value: &OsString| OsString::from_iter([start.as_os_str(), value]);
            results = results.iter().flat_map(|start| values.iter().map(|value| extended(start, value))).collect();
        }
        results
    }

    pub fn names_targets(&self) -> bool {
        self.0.iter().any(|piece| matches!(piece, Piece::Placeholder(Placeholder::Arch | Placeholder::ArchList(_))))
    }

    /// Whether it names something inside the stack that discovery has not looked at.
    pub fn is_unseen_path(&self) -> bool {
        let is_subpath = |text: &str| text.starts_with('/') && !text.contains([' ', ':', ';']);
        matches!(&self.0[..], [Piece::Placeholder(folder), Piece::Text(rest)] if folder.is_stack_folder() && is_subpath(rest))
    }
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.contains('\0') {
            return Err("a value cannot hold a NUL character".into());
        }
        let mut pieces = Vec::new();
        let mut rest = text.as_str();
        while let Some((before, after)) = rest.split_once('{') {
            if !before.is_empty() {
                pieces.push(Piece::Text(before.replace("}}", "}")));
            }
            if let Some(after) = after.strip_prefix('{') {
                pieces.push(Piece::Text("{".into()));
                rest = after;
                continue;
            }
            let (name, after) = after.split_once('}').ok_or("a `{` is not closed; write `{{` for a plain one")?;
            pieces.push(Piece::Placeholder(Placeholder::named(name).ok_or_else(|| unknown(name))?));
            rest = after;
        }
        if !rest.is_empty() {
            pieces.push(Piece::Text(rest.replace("}}", "}")));
        }
        let lists = pieces.iter().filter(|piece| {
            use Placeholder::*;
            matches!(piece, Piece::Placeholder(Prefixes | RocmPrefixes | LibraryDirs | Arch))
        });
        if lists.count() > 1 {
            return Err("a value may hold only one placeholder that stands for a list".into());
        }
        Ok(Self(pieces))
    }
}

fn unknown(name: &str) -> String {
    let named = NAMED.map(|(name, _)| name).join(", ");
    let components = Component::ALL.map(|component| component.to_string()).join(", ");
    format!("unknown placeholder `{{{name}}}`, expected one of {named}, or the .prefix, .dir or .path of {components}")
}
