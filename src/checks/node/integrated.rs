//! `device-mask`: the processor's own small GPU is visible beside the card, and gets in the way.

use super::program;
use crate::checks::gpus::Disguise;
use crate::checks::{Evidence, Finding, Fix, Rule, Severity, Target, gpus, stack};
use crate::evidence::gpu::{Availability, Gpu, masks};
use crate::evidence::node::NodeEvidence;

/// An integrated GPU that is visible together with at least one card.
struct Spare<'n> {
    gpu: &'n Gpu,
    target: &'n Target,
    /// HIP's number for it.
    device: usize,
    cards: Vec<&'n Gpu>,
}

impl<'n> Spare<'n> {
    fn find(evidence: &Evidence, node: &'n NodeEvidence) -> Option<Self> {
        let visible = gpus::visible(evidence, &node.hardware);
        let device = visible.iter().position(|gpu| node.is_integrated(gpu))?;
        let cards = Vec::from_iter(visible.iter().copied().filter(|gpu| !node.is_integrated(gpu)));
        let gpu = visible[device];
        Some(Self { gpu, target: gpu.target.as_ref()?, device, cards }).filter(|spare| !spare.cards.is_empty())
    }

    fn finding(&self, evidence: &Evidence, node: &NodeEvidence, severity: Severity, trouble: &str) -> Option<Finding> {
        let (Self { target, device, .. }, card) = (self, self.cards[0].target.as_ref()?);
        let message =
            format!("the integrated {target} is visible as device {device}, beside the {card}, and {trouble}");
        Some(Finding::new(Rule::IntegratedGpu, severity, message, show_only(evidence, node, &self.cards)?))
    }
}

pub fn check(evidence: &Evidence, node: &NodeEvidence) -> Option<Finding> {
    let spare = Spare::find(evidence, node)?;
    let (severity, trouble) = match (trouble(evidence, spare.gpu, spare.target), spare.device) {
        (Some(trouble), 0) if !evidence.programs.is_empty() => (Severity::Error, trouble),
        (Some(trouble), _) => (Severity::Warning, trouble),
        (None, 0) => (Severity::Warning, "programs take device 0 unless they choose".to_owned()),
        (None, _) => return None,
    };
    spare.finding(evidence, node, severity, &trouble)
}

/// A finding if `gpu`, which a log complains of, is an integrated one beside a card.
pub fn blamed(evidence: &Evidence, node: &NodeEvidence, gpu: &Target, trouble: &str) -> Option<Finding> {
    Spare::find(evidence, node).filter(|spare| spare.target == gpu)?.finding(evidence, node, Severity::Error, trouble)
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
