//! `no-stack`: the project's `.rocm-version` asks for a stack that the shell does not use.

use super::{Evidence, Finding, Rule, choice, title};
use crate::evidence::pin::Pin;

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    Vec::from_iter(evidence.pin.as_ref().and_then(|pin| match pin {
        Ok(pin) => other_than_pinned(evidence, pin),
        Err(error) => Some(Finding::warning(Rule::Pin, &error.message, error.hint.clone().unwrap_or_default())),
    }))
}

fn other_than_pinned(evidence: &Evidence, pin: &Pin) -> Option<Finding> {
    if evidence.stack.is_some_and(|own| pin.fitting.contains(&own.root)) {
        return None;
    }
    let asks = format!("{} asks for {}", pin.file.display(), pin.request);
    Some(match &pin.stack {
        Ok(stack) => {
            let message = format!("{asks}, but the shell uses {}", title(evidence.stack?));
            let fix = if pin.options.is_empty() {
                choice::switch_to(evidence, stack)
            } else {
                evidence.activate_with(stack, &pin.options, &[])
            };
            Finding::warning(Rule::Pin, message, fix)
        }
        Err(error) => {
            let fix = format!("install it, or change the file; {}", error.hint.as_deref().unwrap_or_default());
            Finding::warning(Rule::Pin, format!("{asks}, but {}", error.message), fix)
        }
    })
}
