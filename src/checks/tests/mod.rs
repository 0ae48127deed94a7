//! The checks on a machine in memory.

mod builds;
mod logs;
mod programs;
mod python;
mod shell;

use super::finding::Worded;
use super::{Finding, Kind, Severity, diagnose};
use crate::evidence::Evidence;
use crate::evidence::made_up::MadeUp;

const NEW: &str = "6.2.4";
const OLD: &str = "5.7.1";

/// Two stacks, of which the newer is active.
fn active() -> MadeUp {
    MadeUp::with(&[NEW, OLD]).activated(NEW)
}

fn activation(id: &str) -> String {
    format!("eval \"$(rocmenv activate {id} --shell sh)\"")
}

/// The one finding, which must be of this kind and hold each of `words`.
#[track_caller]
fn only(evidence: &Evidence, kind: Kind, words: &[&str]) -> Worded {
    let findings = diagnose(evidence);
    let [finding] = &findings[..] else { panic!("{findings:#?}") };
    let finding = Worded::from(finding.clone());
    assert!(finding.kind == kind && words.iter().all(|word| finding.message.contains(word)), "{finding:#?}");
    finding
}

impl Worded {
    fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

#[track_caller]
fn none(evidence: &Evidence) {
    assert_eq!(diagnose(evidence), []);
}
