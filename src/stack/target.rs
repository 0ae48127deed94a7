//! GPU targets as compilers name them: `gfx90a`, or with features, `gfx90a:xnack+`; and `amdgcnspirv`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Code for no GPU in particular, which the runtime compiles as it loads it.
const SPIRV: &str = "amdgcnspirv";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Target(String);

impl Target {
    /// The GPU that a file such as `oclc_isa_version_9_4_generic.bc` is for.
    pub fn of_bitcode(file_name: &str) -> Option<Self> {
        let number = file_name.strip_prefix("oclc_isa_version_")?.split('.').next()?;
        format!("gfx{}", number.replace('_', "-")).parse().ok()
    }

    pub fn is_spirv(&self) -> bool {
        self.0 == SPIRV
    }

    /// The name without its features.
    pub fn processor(&self) -> &str {
        self.0.split(':').next().unwrap_or_default()
    }

    /// Whether `name` is demanded on or off; `None` when the code runs either way.
    pub fn feature(&self, name: &str) -> Option<bool> {
        let sign = self.0.split(':').skip(1).find_map(|feature| feature.strip_prefix(name))?;
        Some(sign == "+")
    }

    /// Whether code built for this target runs on `gpu`. A feature counts only where both name it.
    pub fn runs_on(&self, gpu: &Self) -> bool {
        let members: &[&str] = match self.processor() {
            "gfx9-generic" => &["gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"],
            "gfx9-4-generic" => &["gfx94", "gfx950"],
            "gfx10-1-generic" => &["gfx101"],
            "gfx10-3-generic" => &["gfx103"],
            "gfx11-generic" => &["gfx110", "gfx115"],
            "gfx11-7-generic" => &["gfx117"],
            "gfx12-generic" => &["gfx120"],
            "gfx12-5-generic" => &["gfx125"],
            "gfx13-generic" => &["gfx13"],
            _ => &[],
        };
        let agree = |feature| self.feature(feature).zip(gpu.feature(feature)).is_none_or(|(built, has)| built == has);
        let is_member = members.iter().any(|start| gpu.processor().starts_with(start));
        let fits_processor = self.is_spirv() || self.processor() == gpu.processor() || is_member;
        fits_processor && agree("xnack") && agree("sramecc")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn join(targets: &[Self], separator: &str) -> String {
        targets.iter().map(Self::as_str).collect::<Vec<_>>().join(separator)
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts = text.trim().split(':');
        let number = parts.next().and_then(|processor| processor.strip_prefix("gfx"));
        let is_processor = number.is_some_and(|number| {
            number.starts_with(|c: char| c.is_ascii_digit())
                && number.bytes().all(|b| b.is_ascii_digit() || b.is_ascii_lowercase() || b == b'-')
        });
        let is_feature = |feature: &str| matches!(feature.strip_suffix(['+', '-']), Some("xnack" | "sramecc"));
        if text.trim() == SPIRV || (is_processor && parts.all(is_feature)) {
            Ok(Self(text.trim().to_owned()))
        } else {
            Err(format!("`{text}` is not a GPU target such as gfx90a or gfx942:xnack+"))
        }
    }
}

impl TryFrom<String> for Target {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn features_are_told_apart_from_the_processor() {
        let target: Target = "gfx90a:sramecc-:xnack+".parse().unwrap();
        assert_eq!(target.processor(), "gfx90a");
        assert_eq!(target.feature("xnack"), Some(true));
        assert_eq!(target.feature("sramecc"), Some(false));
        assert_eq!("gfx9-4-generic".parse::<Target>().unwrap().feature("xnack"), None);
    }

    #[test]
    fn other_words_are_refused() {
        for text in ["", "gfx", "sm_80", "native", "gfx90a:xnack", "gfx90a;id", "GFX90A", "amdgcnspirv:xnack+"] {
            assert!(text.parse::<Target>().is_err(), "{text}");
        }
    }

    #[test]
    fn code_runs_on_its_own_processor_or_family_with_features_that_agree() {
        let runs = |code: &str, gpu: &str| code.parse::<Target>().unwrap().runs_on(&gpu.parse().unwrap());
        assert!(runs("gfx11-generic", "gfx1100"));
        assert!(runs("amdgcnspirv", "gfx90a:xnack-"));
        assert!(!runs("gfx11-generic", "gfx90a"));
        for (family, member) in [("11-7", "1171"), ("12-5", "1250"), ("13", "1310")] {
            let member = format!("gfx{member}");
            assert!(runs(&format!("gfx{family}-generic"), &member));
            assert!(!runs("gfx11-generic", &member) && !runs("gfx12-generic", &member));
        }
        assert!(!runs("gfx9-generic", "gfx90a"));
        assert!(runs("gfx90a", "gfx90a:xnack-"));
        assert!(!runs("gfx90a:xnack+", "gfx90a:xnack-"));
    }
}
