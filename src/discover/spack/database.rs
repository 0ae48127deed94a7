//! `.spack-db/index.json`, read as a stream: a site's runs to tens of megabytes, nearly all of it
//! about other software.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{BufReader, Read};
use std::path::PathBuf;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::packages;
use crate::stack::request::is_hash;
use crate::stack::version::Version;

const OLDEST_FORMAT: u32 = 5;
pub const NEWEST_FORMAT: u32 = 9;

#[derive(Debug, Serialize, Deserialize)]
pub struct Database {
    pub format: u32,
    /// ROCm's installed packages, by hash.
    pub installs: BTreeMap<String, Install>,
    /// ROCm's packages whose records hold something else in place of a hash, as `NAME@VERSION`.
    pub damaged: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Install {
    pub name: String,
    pub version: Option<Version>,
    /// An external may name only a module.
    pub path: Option<PathBuf>,
    pub is_external: bool,
    pub is_for_cuda: bool,
    /// Only those that are part of ROCm.
    pub dependencies: Vec<Dependency>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Dependency {
    #[serde(default)]
    pub name: String,
    pub hash: String,
}

impl Install {
    /// As Spack's users write it.
    pub fn spec(&self) -> String {
        match &self.version {
            Some(version) => format!("{}@{version}", self.name),
            None => self.name.clone(),
        }
    }
}

/// An error goes on from the database's name.
pub fn parse(index: impl Read) -> Result<Database, String> {
    #[derive(Deserialize)]
    struct Index {
        database: Body,
    }
    #[derive(Deserialize)]
    struct Body {
        version: String,
        #[serde(deserialize_with = "rocm_installs")]
        installs: BTreeMap<String, Install>,
    }

    let reader = BufReader::with_capacity(1 << 20, index);
    let Index { database } = serde_json::from_reader(reader).map_err(|error| match error.is_eof() {
        true => "ends early; Spack may still be writing it".to_owned(),
        false => format!("is not as Spack writes it: {error}"),
    })?;
    let Some(format) = database.version.parse().ok().filter(|format| *format >= OLDEST_FORMAT) else {
        return Err(format!("is in format {}; `spack reindex` updates it", database.version.escape_debug()));
    };
    // A hash becomes part of ids, of file names and of modulefiles.
    let (installs, damaged): (BTreeMap<_, _>, BTreeMap<_, _>) =
        database.installs.into_iter().partition(has_sound_hashes);
    Ok(Database { format, installs, damaged: damaged.values().map(Install::spec).collect() })
}

fn has_sound_hashes((hash, install): &(String, Install)) -> bool {
    is_hash(hash) && install.dependencies.iter().all(|dependency| is_hash(&dependency.hash))
}

#[derive(Deserialize)]
struct Record {
    spec: Spec,
    path: Option<PathBuf>,
    #[serde(default)]
    installed: bool,
}

/// A package's name and details if it is ROCm's.
struct Spec(Option<(String, Node)>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    version: String,
    dependencies: Dependencies,
    external: Option<External>,
    parameters: Parameters,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Dependencies {
    Listed(Vec<Dependency>),
    /// Format 5.
    ByName(BTreeMap<String, Dependency>),
}

#[derive(Deserialize)]
struct External {
    path: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
struct Parameters {
    cuda: Option<serde_json::Value>,
}

impl Default for Dependencies {
    fn default() -> Self {
        Self::Listed(Vec::new())
    }
}

impl Record {
    fn into_install(self) -> Option<Install> {
        if !self.installed {
            return None;
        }
        let (name, node) = self.spec.0?;
        let is_external = node.external.is_some();
        // An absent path is sometimes the text `None`.
        let path = node.external.and_then(|external| external.path).or(self.path).filter(|path| path.is_absolute());
        let mut dependencies = match node.dependencies {
            Dependencies::Listed(listed) => listed,
            Dependencies::ByName(map) => map.into_iter().map(|(name, edge)| Dependency { name, ..edge }).collect(),
        };
        dependencies.retain(|dependency| packages::is_rocm(&dependency.name));
        let is_for_cuda = node.parameters.cuda == Some(true.into());
        Some(Install { name, version: Version::leading(&node.version), path, is_external, is_for_cuda, dependencies })
    }
}

fn rocm_installs<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, Install>, D::Error> {
    struct Installs;

    impl<'de> Visitor<'de> for Installs {
        type Value = BTreeMap<String, Install>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("installs by hash")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut installs = BTreeMap::new();
            while let Some((hash, record)) = map.next_entry::<String, Record>()? {
                installs.extend(record.into_install().map(|install| (hash, install)));
            }
            Ok(installs)
        }
    }

    deserializer.deserialize_map(Installs)
}

impl<'de> Deserialize<'de> for Spec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields;

        impl<'de> Visitor<'de> for Fields {
            type Value = Spec;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a spec")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Spec, A::Error> {
                let (mut name, mut node) = (None, Node::default());
                while let Some(key) = map.next_key::<String>()? {
                    match key.as_str() {
                        "name" => name = Some(map.next_value::<String>()?).filter(|name| packages::is_rocm(name)),
                        "version" => node.version = map.next_value()?,
                        "dependencies" => node.dependencies = map.next_value()?,
                        "external" => node.external = map.next_value()?,
                        "parameters" => node.parameters = map.next_value()?,
                        // In format 5 a spec's only key is the package's name.
                        _ if packages::is_rocm(&key) => (node, name) = (map.next_value()?, Some(key.clone())),
                        _ => _ = map.next_value::<IgnoredAny>()?,
                    }
                    if key == "name" && name.is_none() {
                        while map.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
                        break;
                    }
                }
                Ok(Spec(name.map(|name| (name, node))))
            }
        }

        deserializer.deserialize_map(Fields)
    }
}
