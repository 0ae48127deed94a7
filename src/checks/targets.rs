//! `gpu-target`: a variable names no GPU, or asks for code that would not run.

use super::gpus::{HIPCC_TARGETS, asked_for};
use super::{Evidence, Finding, Rule, Severity, Target};
use crate::evidence::gpu::masks;

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    let mut findings = bad_overrides(evidence);
    let list = evidence.value(HIPCC_TARGETS).unwrap_or_default();
    if let Some(why) =
        list.split_terminator(',').filter(|word| *word != "native").find_map(|word| word.parse::<Target>().err())
    {
        let fix = evidence.set([(HIPCC_TARGETS, None)]);
        findings.push(Finding::error(Rule::BadTarget, format!("in {HIPCC_TARGETS}, {why}"), fix));
    }
    findings.extend(xnack(evidence, &asked_for(evidence.env), &format!("{HIPCC_TARGETS} asks for"), Severity::Warning));
    findings
}

/// Each override that names no target.
fn bad_overrides(evidence: &Evidence) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (name, value) in evidence.env.iter() {
        if let Some(name) = name.to_str().filter(|name| name.starts_with(masks::OVERRIDE))
            && let Err(error) = masks::override_target(name, &value.to_string_lossy())
        {
            findings.push(Finding::error(Rule::BadTarget, error.message, evidence.set([(name, None)])));
        }
    }
    findings
}

/// A finding if, for some processor, all of `targets` demand the XNACK mode that HSA_XNACK rules out.
pub fn xnack(evidence: &Evidence, targets: &[Target], lead: &str, severity: Severity) -> Option<Finding> {
    let value = evidence.value("HSA_XNACK");
    let is_on = value.as_deref() == Some("1");
    let is_ruled_out = |target: &Target| target.feature("xnack") == Some(!is_on);
    let has_no_twin =
        |target: &&Target| targets.iter().filter(|t| t.processor() == target.processor()).all(is_ruled_out);
    let target = targets.iter().find(has_no_twin)?;
    // Unset, the mode is the kernel's default, which is off unless a boot option says otherwise.
    let (severity, state) = match value {
        Some(value) => (severity, format!("HSA_XNACK={value}")),
        None if severity == Severity::Error => {
            (Severity::Warning, "HSA_XNACK unset, which mostly means off".to_owned())
        }
        None => return None,
    };
    let fix = evidence.set([("HSA_XNACK", Some(if is_on { "0" } else { "1" }.into()))]);
    Some(Finding::new(Rule::Xnack, severity, format!("{lead} {target}, which does not run with {state}"), fix))
}
