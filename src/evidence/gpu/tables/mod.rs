//! Knowledge that ages. Each table is built in, and a file of the same name beside a `config.toml` outranks it.

use serde::Deserialize;

use crate::base::error::Result;
use crate::settings::{Settings, document};
use crate::stack::target::Target;
use crate::stack::version::Version;

const BUILT_IN: [(&str, &str); 3] = [
    ("drivers.toml", include_str!("drivers.toml")),
    ("libraries.toml", include_str!("libraries.toml")),
    ("gpus.toml", include_str!("gpus.toml")),
];

/// The sum of all the files, the strongest rows first.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    drivers: Vec<DriverRange>,
    pub libraries: Vec<LibraryLayout>,
    pub integrated: Vec<Target>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    source: Option<String>,
    date: Option<String>,
    driver: Vec<DriverRange>,
    library: Vec<LibraryLayout>,
    integrated: Vec<Target>,
}

/// A row of `drivers.toml`, which describes the keys.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DriverRange {
    pub module: Version,
    pub release: Option<String>,
    pub oldest: Option<Version>,
    pub newest: Option<Version>,
    /// Which table says so, as in "AMD's support matrix of 2026-12".
    #[serde(skip)]
    pub authority: String,
}

/// A row of `libraries.toml`, which describes the keys.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LibraryLayout {
    pub name: String,
    pub file: String,
    #[serde(default)]
    pub kernels: Vec<String>,
    pub variable: Option<String>,
    #[serde(default)]
    pub embedded: bool,
    #[serde(default)]
    pub needed: Needed,
}

/// What comes of a library's lack of kernels for the GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Needed {
    /// A program fails even if it only uses the library through another.
    Always,
    /// Other libraries link it and may never call it.
    #[default]
    WhenLinked,
    /// It is made for a few GPUs, so that its lack on the others is no news.
    Rarely,
    Never,
}

impl DriverRange {
    pub fn is_too_old_for(&self, rocm: &Version) -> bool {
        self.newest.as_ref().is_some_and(|newest| rocm > newest && !newest.covers(rocm))
    }

    pub fn supports(&self, rocm: &Version) -> bool {
        self.oldest.as_ref().is_none_or(|oldest| rocm.is_at_least(oldest)) && !self.is_too_old_for(rocm)
    }
}

impl Tables {
    pub fn load(settings: &Settings) -> Result<Self> {
        let mut tables = Self::default();
        for config in settings.files.iter().rev() {
            for (name, _) in BUILT_IN {
                let path = config.with_file_name(name);
                if let Some(file) = document::read(&path)? {
                    tables.add_weaker(file, &path.display().to_string());
                }
            }
        }
        Ok(tables.and_built_in())
    }

    pub fn built_in() -> Self {
        Self::default().and_built_in()
    }

    /// The row for a version of the amdgpu module, if any table has one.
    pub fn driver(&self, module: &str) -> Option<&DriverRange> {
        let module = Version::leading(module)?;
        self.drivers.iter().find(|row| row.module.covers(&module))
    }

    fn and_built_in(mut self) -> Self {
        for (name, text) in BUILT_IN {
            self.add_weaker(toml::from_str(text).expect("a test reads the table"), name);
        }
        self
    }

    fn add_weaker(&mut self, file: File, name: &str) {
        let date = file.date.map(|date| format!(" of {date}")).unwrap_or_default();
        let authority = file.source.unwrap_or_else(|| name.to_owned()) + &date;
        self.drivers.extend(file.driver.into_iter().map(|row| DriverRange { authority: authority.clone(), ..row }));
        for row in file.library {
            if self.libraries.iter().all(|stronger| stronger.file != row.file) {
                self.libraries.push(row);
            }
        }
        self.integrated.extend(file.integrated);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn supports(module: &str, rocm: &str) -> Option<bool> {
        Some(Tables::built_in().driver(module)?.supports(&rocm.parse().unwrap()))
    }

    #[test]
    fn a_range_takes_in_the_patch_releases_of_both_its_ends() {
        // The module 6.3.6 came with ROCm 6.0, not with 6.3.
        for (rocm, suits) in [("5.5.1", false), ("5.6", true), ("5.6.0", true), ("6.2.4", true), ("6.3.0", false)] {
            assert_eq!(supports("6.3.6", rocm), Some(suits), "{rocm}");
        }
    }

    #[test]
    fn nothing_is_claimed_beyond_the_table() {
        assert_eq!(supports("6.16.13", "11.0"), Some(true));
        assert_eq!(supports("6.16.13", "6.2.4"), Some(false));
        for unknown in ["6.3.60", "9.1.0", "", "custom"] {
            assert_eq!(supports(unknown, "3.5"), None, "{unknown}");
        }
    }

    #[test]
    fn every_library_says_where_its_kernels_are_or_that_it_needs_none() {
        for row in Tables::built_in().libraries {
            assert_eq!(row.kernels.is_empty() && !row.embedded, row.needed == Needed::Never, "{}", row.name);
        }
    }
}
