//! `device-mask`: the processor's own small GPU is visible beside the card, and gets in the way.

use super::program;
use crate::checks::gpus::Disguise;
use crate::checks::{Evidence, Finding, Fix, Rule, Severity, Target, gpus, stack};
use crate::evidence::gpu::{Availability, Gpu, masks};
use crate::evidence::node::NodeEvidence;

pub fn check(evidence: &Evidence, node: &NodeEvidence) -> Option<Finding> {
    beside_a_card(evidence, node, |gpu, target, device| match (trouble(evidence, gpu, target), device) {
        (Some(trouble), 0) if !evidence.programs.is_empty() => Some((Severity::Error, trouble)),
        (Some(trouble), _) => Some((Severity::Warning, trouble)),
        (None, 0) => Some((Severity::Warning, "programs take device 0 unless they choose".to_owned())),
        (None, _) => None,
    })
}

/// A finding if `gpu`, which a log complains of, is an integrated one beside a card.
pub fn blamed(evidence: &Evidence, node: &NodeEvidence, gpu: &Target, trouble: &str) -> Option<Finding> {
    beside_a_card(evidence, node, |_, target, _| (target == gpu).then(|| (Severity::Error, trouble.to_owned())))
}

/// `judge` is given the visible integrated GPU, its target and HIP's number for it, and says what harm it does.
fn beside_a_card(
    evidence: &Evidence,
    node: &NodeEvidence,
    judge: impl Fn(&Gpu, &Target, usize) -> Option<(Severity, String)>,
) -> Option<Finding> {
    let visible = gpus::visible(evidence, &node.hardware);
    let device = visible.iter().position(|gpu| node.is_integrated(gpu))?;
    let cards = Vec::from_iter(visible.iter().copied().filter(|gpu| !node.is_integrated(gpu)));
    let (target, card) = (visible[device].target.as_ref()?, cards.first()?.target.as_ref()?);
    let (severity, trouble) = judge(visible[device], target, device)?;
    let message = format!("the integrated {target} is visible as device {device}, beside the {card}, and {trouble}");
    Some(Finding::new(Rule::IntegratedGpu, severity, message, show_only(evidence, node, &cards)?))
}

fn trouble(evidence: &Evidence, gpu: &Gpu, real: &Target) -> Option<String> {
    let target = match Disguise::of(evidence, gpu) {
        Some(disguise) if disguise.is_hopeless() => return Some(disguise.description()),
        Some(disguise) => disguise.claimed,
        None => real.clone(),
    };
    if let Some((library, _)) = stack::libraries::lacking(evidence, &target).first() {
        return Some(format!("{} has no kernels for it", library.name));
    }
    let unserved = evidence.programs.iter().find(|program| !program::runs_on(&program.code, &target))?;
    Some(format!("{} has no code for it", unserved.file.display()))
}

/// ROCR_VISIBLE_DEVICES hides a GPU from every runtime. It renumbers the rest, so HIP's masks are unset.
fn show_only(evidence: &Evidence, node: &NodeEvidence, cards: &[&Gpu]) -> Option<Fix> {
    let Availability::Usable(usable) = node.hardware.availability() else { return None };
    let numbers = cards.iter().filter_map(|card| usable.iter().position(|gpu| gpu.node == card.node));
    let list = Vec::from_iter(numbers.map(|number| number.to_string())).join(",");
    let above = [masks::HIP, masks::CUDA].into_iter().filter(|name| evidence.env.get(name).is_some());
    Some(evidence.set([(masks::ROCR, Some(list.into()))].into_iter().chain(above.map(|name| (name, None)))))
}
