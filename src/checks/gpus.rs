//! Which GPUs matter: those of the node that a program would get, and those that the shell or the site builds for.

use std::collections::BTreeSet;

use super::{Evidence, Fix, Target, listed};
use crate::base::env::Env;
use crate::evidence::gpu::masks::{self, Masks, Visibility};
use crate::evidence::gpu::{Availability, Gpu, Node};

/// The GPUs that a HIP program would see, in its order: those that can be opened and that no mask hides.
pub fn visible<'n>(evidence: &Evidence, node: &'n Node) -> Vec<&'n Gpu> {
    visibility(evidence, node).map(|visibility| visibility.visible).unwrap_or_default()
}

/// The targets that code needs on this node: as an override reports them, unless the GPU cannot run that code.
pub fn present(evidence: &Evidence) -> Vec<Target> {
    let target = |gpu: &Gpu| match Disguise::of(evidence, gpu) {
        Some(disguise) if !disguise.is_hopeless() => Some(disguise.claimed),
        _ => gpu.target.clone(),
    };
    Vec::from_iter(BTreeSet::from_iter(in_use(evidence).into_iter().filter_map(target)))
}

/// The GPUs that programs are meant for: the visible ones, or all when none is, and no integrated one beside a card.
pub fn in_use<'e>(evidence: &'e Evidence) -> Vec<&'e Gpu> {
    let Some(node) = &evidence.node else { return Vec::new() };
    let mut gpus = visible(evidence, &node.hardware);
    if gpus.is_empty() {
        gpus.extend(&node.hardware.gpus);
    }
    if gpus.iter().any(|gpu| !node.is_integrated(gpu)) {
        gpus.retain(|gpu| !node.is_integrated(gpu));
    }
    gpus
}

pub fn visibility<'n>(evidence: &Evidence, node: &'n Node) -> Option<Visibility<'n>> {
    let Availability::Usable(gpus) = node.availability() else { return None };
    let [rocr, hip, cuda] = [masks::ROCR, masks::HIP, masks::CUDA].map(|name| evidence.value(name));
    let version = match evidence.stack.map(|stack| stack.version.numbers()) {
        Some(&[major, minor, ..]) => (major, minor),
        _ => (u32::MAX, 0),
    };
    Some(Masks { rocr: rocr.as_deref(), hip: hip.as_deref(), cuda: cuda.as_deref() }.apply(&gpus, version))
}

/// The APUs that can run gfx900's code. The other gfx90* GPUs have instructions of their own.
const VEGA_APUS: [&str; 3] = ["gfx902", "gfx909", "gfx90c"];

/// What an override makes of one GPU.
pub struct Disguise<'e> {
    variable: String,
    value: String,
    pub real: &'e Target,
    pub claimed: Target,
}

impl<'e> Disguise<'e> {
    /// `None` if no override renames `gpu`. An invalid override is reported by `targets::check`.
    pub fn of(evidence: &Evidence, gpu: &'e Gpu) -> Option<Self> {
        let (variable, value) = masks::override_for(gpu, evidence.env)?;
        let claimed = masks::override_target(&variable, &value).ok()?;
        let real = gpu.target.as_ref().filter(|real| **real != claimed)?;
        Some(Self { variable, value, real, claimed })
    }

    /// Whether the GPU cannot run the claimed target's code. Encodings differ between generations, and between
    /// the families of gfx9.
    pub fn is_hopeless(&self) -> bool {
        let generation = masks::generation(self.real);
        generation != masks::generation(&self.claimed) || (generation == Some(9) && !self.is_within_family())
    }

    pub fn is_within_family(&self) -> bool {
        masks::family(self.real) == masks::family(&self.claimed)
    }

    pub fn description(&self) -> String {
        format!("{}={} passes this node's {} off as {}", self.variable, self.value, self.real, self.claimed)
    }

    /// Unsets the override, and sets a numbered one for each other GPU that needs it.
    pub fn removal(&self, evidence: &Evidence) -> Fix {
        let is_served = |gpu: &&Gpu| {
            Disguise::of(evidence, gpu)
                .is_some_and(|other| other.variable == self.variable && other.real != self.real && !other.is_hopeless())
        };
        let names = own_variables(evidence, in_use(evidence).into_iter().filter(is_served));
        let kept = names.iter().map(|name| (name.as_str(), Some(self.value.clone().into())));
        evidence.set([(self.variable.as_str(), None)].into_iter().chain(kept))
    }
}

/// The disguises of the GPUs that programs will use.
pub fn disguises<'e>(evidence: &'e Evidence) -> Vec<Disguise<'e>> {
    in_use(evidence).into_iter().filter_map(|gpu| Disguise::of(evidence, gpu)).collect()
}

/// Words to append to a fix, if HSA_OVERRIDE_GFX_VERSION would let `gpu` run code for one of the `built` targets.
/// Radeons whose names differ only in the last digit share their instructions, and the nearest below is the safest.
pub fn by_override(evidence: &Evidence, built: &[Target], gpu: &Target) -> Option<String> {
    let is_radeon = masks::generation(gpu)? >= 10;
    let is_kin = |other: &&Target| {
        (is_radeon && masks::family(other) == masks::family(gpu))
            || (VEGA_APUS.contains(&gpu.processor()) && other.processor() == "gfx900")
    };
    let kin = || built.iter().filter(is_kin);
    let twin = kin().filter(|other| *other < gpu).max().or_else(|| kin().min())?;
    let value = masks::override_value(twin)?;
    let (own, others): (Vec<_>, Vec<_>) = in_use(evidence).into_iter().partition(|it| it.target.as_ref() == Some(gpu));
    // The plain variable would disguise every GPU of the node.
    let is_harmed = |other: &&Gpu| other.target.as_ref().is_some_and(|it| masks::family(it) != masks::family(twin));
    let names = if !own.is_empty() && others.iter().any(is_harmed) {
        own_variables(evidence, own)
    } else {
        vec![masks::OVERRIDE.to_owned()]
    };
    let settings = listed(names.iter().map(|name| format!("{name}={value}")));
    (!names.is_empty()).then(|| format!("; or, without AMD's support, set {settings} and build all for {twin}"))
}

/// The override for each of these GPUs alone. The runtime of ROCm 5.7 reads none, and that of 6.3 does.
fn own_variables<'g>(evidence: &Evidence, gpus: impl IntoIterator<Item = &'g Gpu>) -> Vec<String> {
    if evidence.stack.is_some_and(|stack| stack.version.numbers() < &[6, 3][..]) {
        return Vec::new();
    }
    gpus.into_iter().filter_map(|gpu| Some(format!("{}_{}", masks::OVERRIDE, gpu.runtime_node?))).collect()
}

pub const HIPCC_TARGETS: &str = "HCC_AMDGPU_TARGET";

/// The targets that hipcc builds for when its command line names none.
pub fn asked_for(env: &Env) -> Vec<Target> {
    listed_in(env, HIPCC_TARGETS)
}

/// hipcc's targets, or else the site's.
pub fn wanted(evidence: &Evidence) -> Vec<Target> {
    let asked = asked_for(evidence.env);
    if asked.is_empty() { evidence.site_targets().to_vec() } else { asked }
}

/// The site's targets, or else those that hipcc is asked for.
pub fn of_site(evidence: &Evidence) -> Vec<Target> {
    let site = evidence.site_targets();
    if site.is_empty() { asked_for(evidence.env) } else { site.to_vec() }
}

pub fn listed_in(env: &Env, name: &str) -> Vec<Target> {
    let list = env.get(name).unwrap_or_default().to_string_lossy();
    list.split([',', ';', ' ']).filter_map(|word| word.parse().ok()).collect()
}
