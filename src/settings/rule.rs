//! One `[[rule]]` of a profile: when it applies, what it does to which variables, and why.

use serde::Deserialize;

use crate::base::env::STATE_VARIABLE;
use crate::base::env::VarName;
use crate::stack::version::Version;
use crate::stack::{Component, Layout, Stack, Template};

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Keys")]
pub struct Rule {
    pub variables: Vec<Variable>,
    pub group: Option<Group>,
    pub when: Condition,
    pub effect: Effect,
    pub file: Option<GeneratedFile>,
    pub reason: String,
    /// Whether the user is told, with the reason, when it applies.
    pub warn: bool,
}

/// Variables of the catalogue that a rule can name together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    /// Each outranks what the toolchain would find by itself.
    Overrides,
    Paths,
    Flags,
}

#[derive(Clone, Debug)]
pub enum Effect {
    Set(Template),
    Unset,
    /// Cancels the earlier rules for the variable.
    Leave,
    Prepend {
        entries: Vec<Template>,
        keeps_defaults: bool,
    },
    Append(Vec<Template>),
    LeadingFlags(Vec<Template>),
    Flags(Vec<Template>),
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Condition {
    from: Option<Version>,
    before: Option<Version>,
    layout: Vec<Layout>,
    has: Vec<Component>,
    lacks: Vec<Component>,
    /// The distribution's `libamdhip64.so` is where a linker looks first.
    pub beside_system_hip: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GeneratedFile {
    pub name: Template,
    pub text: Template,
}

/// A variable that a profile may change.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "VarName")]
pub struct Variable(pub VarName);

impl TryFrom<VarName> for Variable {
    type Error = String;

    fn try_from(name: VarName) -> Result<Self, String> {
        match name.as_str() {
            STATE_VARIABLE => Err(format!("{name} is rocmenv's own")),
            text if Self::is_the_schedulers(text) => Err(format!("{name} belongs to the scheduler and the user")),
            _ => Ok(Self(name)),
        }
    }
}

impl Variable {
    /// Whether it chooses or disguises GPUs. Such variables are reported, and never changed.
    pub fn is_the_schedulers(name: &str) -> bool {
        name.ends_with("_VISIBLE_DEVICES") || name.starts_with("HSA_OVERRIDE_GFX_VERSION")
    }
}

impl Condition {
    pub fn holds_for(&self, stack: &Stack) -> bool {
        self.from.iter().all(|release| stack.version.is_at_least(release))
            && self.before.iter().all(|release| !stack.version.is_at_least(release))
            && (self.layout.is_empty() || self.layout.contains(&stack.layout))
            && self.has.iter().all(|component| stack.place(*component).is_some())
            && self.lacks.iter().all(|component| stack.place(*component).is_none())
    }
}

/// A rule as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    variables: Option<Vec<Variable>>,
    group: Option<Group>,
    #[serde(default)]
    when: Condition,
    set: Option<Template>,
    #[serde(default)]
    unset: bool,
    #[serde(default)]
    leave: bool,
    prepend: Option<Vec<Template>>,
    #[serde(default)]
    keep_defaults: bool,
    append: Option<Vec<Template>>,
    leading_flags: Option<Vec<Template>>,
    flags: Option<Vec<Template>>,
    file: Option<GeneratedFile>,
    reason: String,
    #[serde(default)]
    warn: bool,
}

impl TryFrom<Keys> for Rule {
    type Error = &'static str;

    fn try_from(keys: Keys) -> Result<Self, Self::Error> {
        let effects = [
            keys.set.map(Effect::Set),
            keys.unset.then_some(Effect::Unset),
            keys.leave.then_some(Effect::Leave),
            keys.prepend.map(|entries| Effect::Prepend { entries, keeps_defaults: keys.keep_defaults }),
            keys.append.map(Effect::Append),
            keys.leading_flags.map(Effect::LeadingFlags),
            keys.flags.map(Effect::Flags),
        ];
        let mut effects = effects.into_iter().flatten();
        let (Some(effect), None) = (effects.next(), effects.next()) else {
            return Err("a rule has exactly one of set, unset, leave, prepend, append, flags and leading_flags");
        };
        if keys.variables.is_none() && keys.group.is_none() {
            return Err("a rule needs `variables` or a `group`");
        }
        let Keys { variables, group, when, file, reason, warn, .. } = keys;
        Ok(Self { variables: variables.unwrap_or_default(), group, when, effect, file, reason, warn })
    }
}
