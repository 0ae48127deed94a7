//! What a command line or a pin adds to the settings. An activation records it, so that it can be repeated exactly.

use std::ffi::OsString;
use std::path::{self, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::escaped::Text;
use crate::stack::target::Target;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Recorded", into = "Recorded")]
pub struct Options {
    pub profiles: Vec<String>,
    pub arch: Vec<Target>,
    pub gcc: Option<PathBuf>,
}

/// As the undo state holds them.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Recorded {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    profiles: Vec<Text>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    arch: Vec<Target>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gcc: Option<Text>,
}

impl Options {
    /// Reads what [`Self::arguments`] gives, and the same options as people type them.
    pub fn parse(words: &[String]) -> Result<Self, String> {
        let (mut options, mut words) = (Self::default(), words.iter());
        while let Some(word) = words.next() {
            let (name, value) = word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            if !["--arch", "--gcc", "--profile"].contains(&name) {
                return Err(format!("`{word}` is none of --arch, --gcc and --profile"));
            }
            let value = value.or_else(|| words.next().map(String::as_str));
            let value = value.filter(|value| !value.is_empty() && !value.starts_with('-'));
            let value = value.ok_or_else(|| format!("{name} has no value"))?;
            match name {
                _ if value.ends_with(',') => return Err(format!("the list after {name} may hold no space")),
                "--arch" => options.arch.extend(value.split(',').map(str::parse).collect::<Result<Vec<_>, _>>()?),
                "--profile" => options.profiles.extend(value.split(',').map(str::to_owned)),
                _ if options.gcc.is_some() => return Err("--gcc is given twice".to_owned()),
                _ => options.gcc = Some(value.into()),
            }
        }
        Ok(options)
    }

    /// These options, completed by `weaker` ones. Profiles add up, and the later one wins.
    #[must_use]
    pub fn over(&self, weaker: &Self) -> Self {
        let inherited = weaker.profiles.iter().filter(|profile| !self.profiles.contains(profile));
        Self {
            profiles: inherited.chain(&self.profiles).cloned().collect(),
            arch: if self.arch.is_empty() { &weaker.arch } else { &self.arch }.clone(),
            gcc: self.gcc.as_ref().or(weaker.gcc.as_ref()).cloned(),
        }
    }

    /// The words that give these options to another rocmenv.
    pub fn arguments(&self) -> Vec<OsString> {
        let mut words = Vec::new();
        if !self.arch.is_empty() {
            words.extend(["--arch".into(), Target::join(&self.arch, ",").into()]);
        }
        if !self.profiles.is_empty() {
            words.extend(["--profile".into(), self.profiles.join(",").into()]);
        }
        if let Some(gcc) = &self.gcc {
            words.extend(["--gcc".into(), gcc.into()]);
        }
        words
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The same options, with a meaning that does not depend on the working directory.
    #[must_use]
    pub fn anchored(&self) -> Self {
        let anchor = |gcc: &PathBuf| match path::absolute(gcc) {
            Ok(absolute) if gcc.components().count() > 1 => absolute,
            _ => gcc.clone(),
        };
        Self { gcc: self.gcc.as_ref().map(anchor), ..self.clone() }
    }
}

impl From<Options> for Recorded {
    fn from(Options { profiles, arch, gcc }: Options) -> Self {
        Self { profiles: profiles.iter().map(Text::of).collect(), arch, gcc: gcc.map(Text::of) }
    }
}

impl From<Recorded> for Options {
    fn from(Recorded { profiles, arch, gcc }: Recorded) -> Self {
        let profiles = profiles.iter().map(|name| name.0.display().to_string()).collect();
        Self { profiles, arch, gcc: gcc.map(|gcc| gcc.0.into()) }
    }
}
