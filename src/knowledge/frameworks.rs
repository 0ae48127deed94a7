//! The Python frameworks that `doctor` looks for.

use std::sync::LazyLock;

use serde::Deserialize;

pub static FRAMEWORKS: LazyLock<Vec<Framework>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        framework: Vec<Framework>,
    }
    toml::from_str::<File>(include_str!("frameworks.toml")).expect("tests read the table").framework
});

/// One entry of `frameworks.toml`, which describes the keys.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Framework {
    pub name: String,
    pub dists: Vec<String>,
    pub rivals: bool,
    pub in_step: bool,
    pub libraries: Vec<String>,
    pub extensions: Vec<String>,
    pub bundles: Vec<String>,
    pub plain: Option<String>,
    pub with: Option<String>,
    pub needs: Option<String>,
    pub install: String,
}
