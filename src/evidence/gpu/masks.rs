//! What the runtime makes of the variables that hide GPUs or rename their target.

use super::{Gpu, topology};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::stack::target::Target;

pub const ROCR: &str = "ROCR_VISIBLE_DEVICES";
pub const HIP: &str = "HIP_VISIBLE_DEVICES";
pub const CUDA: &str = "CUDA_VISIBLE_DEVICES";
/// OpenCL's mask.
pub const ORDINAL: &str = "GPU_DEVICE_ORDINAL";
pub const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";

/// The variables' values. `None` is unset, which is not the same as empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Masks<'a> {
    pub rocr: Option<&'a str>,
    pub hip: Option<&'a str>,
    pub cuda: Option<&'a str>,
}

/// HIP's major and minor version, on which the reading of its own mask depends.
pub type HipVersion = (u32, u32);

// Between the versions named here, the reading that hides fewer GPUs is assumed.
/// HIP 5.2 takes an empty mask as unset. In 5.7 it hides every GPU.
const EMPTY_HIDES_SINCE: HipVersion = (5, 7);
/// HIP 5.7 knows only indices. 6.3 knows UUIDs too.
const UUIDS_SINCE: HipVersion = (6, 0);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Visibility<'a> {
    /// In the order of HIP's device numbers.
    pub visible: Vec<&'a Gpu>,
    /// The masks that took effect, in the order in which they did.
    pub steps: Vec<Mask<'a>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mask<'a> {
    pub variable: &'static str,
    /// How many GPUs this mask had to choose from.
    pub offered: usize,
    pub hidden: Vec<&'a Gpu>,
    /// The entry that ended the list early.
    pub bad_entry: Option<String>,
}

impl Masks<'_> {
    /// `gpus` are the usable ones. HIP's mask counts within what the HSA runtime's mask leaves.
    pub fn apply<'a>(&self, gpus: &[&'a Gpu], version: HipVersion) -> Visibility<'a> {
        let mut visibility = Visibility { visible: gpus.to_vec(), steps: Vec::new() };
        if let Some(list) = self.rocr {
            visibility.narrow(ROCR, list, |entry, gpus, chosen| {
                rocr_index(entry, gpus).filter(|index| !chosen.contains(index))
            });
        }
        let counts = |list: &&str| version >= EMPTY_HIDES_SINCE || !list.is_empty();
        let set = |(variable, list): (_, Option<_>)| Some((variable, list.filter(counts)?));
        if let Some((variable, list)) = [(HIP, self.hip), (CUDA, self.cuda)].into_iter().find_map(set) {
            visibility.narrow(variable, list, |entry, gpus, _| hip_index(entry, gpus, version));
        }
        visibility
    }
}

impl<'a> Visibility<'a> {
    /// The mask that hid the last GPU, if none is left.
    pub fn emptied_by(&self) -> Option<&Mask<'a>> {
        self.steps.iter().find(|step| step.offered > 0 && step.hidden.len() == step.offered)
    }

    fn narrow(&mut self, variable: &'static str, list: &str, find: impl Fn(&str, &[&Gpu], &[usize]) -> Option<usize>) {
        let offered = std::mem::take(&mut self.visible);
        let (mut chosen, mut bad_entry) = (Vec::new(), None);
        for entry in list.split_terminator(',') {
            match find(entry, &offered, &chosen).filter(|&index| index < offered.len()) {
                Some(index) if chosen.contains(&index) => {}
                Some(index) => chosen.push(index),
                None => {
                    bad_entry = Some(entry.to_owned());
                    break;
                }
            }
        }
        self.visible = chosen.iter().map(|&index| offered[index]).collect();
        let hidden = (0..offered.len()).filter(|index| !chosen.contains(index)).map(|index| offered[index]).collect();
        self.steps.push(Mask { variable, offered: offered.len(), hidden, bad_entry });
    }
}

/// A number as C writes them, or a prefix of exactly one GPU's UUID in either case.
fn rocr_index(entry: &str, gpus: &[&Gpu]) -> Option<usize> {
    let entry = entry.trim().to_ascii_lowercase();
    if let Some(digits) = entry.strip_prefix("gpu-") {
        let mut matches = with_uuid(digits, gpus);
        return if let (Some(only), None, false) = (matches.next(), matches.next(), digits.is_empty()) {
            Some(only)
        } else {
            None
        };
    }
    match entry.strip_prefix("0x") {
        Some(digits) => usize::from_str_radix(digits, 16).ok(),
        None => usize::from_str_radix(&entry, if entry.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

/// A number in its plainest form, or a prefix of a UUID, of which the first match is taken.
fn hip_index(entry: &str, gpus: &[&Gpu], version: HipVersion) -> Option<usize> {
    match entry.strip_prefix("GPU-") {
        Some(_) if version < UUIDS_SINCE => None,
        Some(digits) => with_uuid(digits, gpus).next(),
        None => entry.parse().ok().filter(|index: &usize| index.to_string() == entry),
    }
}

fn with_uuid(digits: &str, gpus: &[&Gpu]) -> impl Iterator<Item = usize> {
    let prefix = format!("GPU-{digits}");
    (0..gpus.len()).filter(move |&index| gpus[index].uuid().is_some_and(|uuid| uuid.starts_with(&prefix)))
}

/// What the runtime takes `gpu` for.
pub fn reported_target(gpu: &Gpu, env: &Env) -> Result<Option<Target>> {
    match override_for(gpu, env) {
        Some((name, value)) => override_target(&name, &value).map(Some),
        None => Ok(gpu.target.clone()),
    }
}

/// The variable that renames `gpu`, and its value. [`OVERRIDE`] with `_` and a [`Gpu::runtime_node`] outranks the plain one.
pub fn override_for(gpu: &Gpu, env: &Env) -> Option<(String, String)> {
    let with_value = |name: String| env.get(&name).map(|value| (name, value.to_string_lossy().into_owned()));
    gpu.runtime_node
        .and_then(|node| with_value(format!("{OVERRIDE}_{node}")))
        .or_else(|| with_value(OVERRIDE.to_owned()))
}

/// The value of [`OVERRIDE`] that names `target`: `9.0.10` for gfx90a.
pub fn override_value(target: &Target) -> Option<String> {
    let mut last_first = target.processor().chars().rev().map(|digit| digit.to_digit(16));
    let (stepping, minor) = (last_first.next()??, last_first.next()??);
    Some(format!("{}.{minor}.{stepping}", generation(target)?))
}

/// 9 for gfx90a, and 11 for gfx1151.
pub fn generation(target: &Target) -> Option<u32> {
    let family = family(target);
    family.get("gfx".len()..family.len() - 1)?.parse().ok()
}

/// `gfx103` for gfx1031.
pub fn family(target: &Target) -> &str {
    &target.processor()[..target.processor().len() - 1]
}

/// The target that `value` names. `variable` is only for the message.
pub fn override_target(variable: &str, value: &str) -> Result<Target> {
    let parts: Option<Vec<u8>> = value.split('.').map(|part| part.trim_start().parse().ok()).collect();
    let target = match parts.as_deref() {
        Some(&[major @ ..=63, minor, stepping]) => topology::target(major.into(), minor.into(), stepping.into()),
        _ => None,
    };
    target.ok_or_else(|| {
        Error::new(format!("{variable}=`{}` names no GPU target, so the runtime finds no GPU", value.escape_debug()))
            .hint("unset it, or give three decimal numbers: gfx90a is 9.0.10 and gfx1030 is 10.3.0")
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::evidence::gpu::tests::Tree;

    /// Four GPUs, on nodes 0 to 3, with the UUIDs GPU-a0… to GPU-a3….
    fn gpus() -> Vec<Gpu> {
        let tree = Tree::new();
        (0..4).for_each(|node| tree.gpu(node, &format!("unique_id {}", (0xa0 + u64::from(node)) << 56)));
        tree.read().gpus
    }

    fn visible(masks: Masks, version: HipVersion) -> Vec<u32> {
        masks.apply(&gpus().iter().collect::<Vec<_>>(), version).visible.iter().map(|gpu| gpu.node).collect()
    }

    #[test]
    fn each_layer_reads_its_list_in_its_own_way() {
        let cases: [(_, &[u32], &[u32]); 12] = [
            ("", &[], &[]),
            ("2,0,", &[2, 0], &[2, 0]),
            ("1,4,2", &[1], &[1]),
            ("-1", &[], &[]),
            ("1,,2", &[1], &[1]),
            ("1,1,2", &[1], &[1, 2]),
            ("0, 1", &[0, 1], &[0]),
            ("00,0x1", &[0, 1], &[]),
            ("GPU-a300000000000000,0", &[3, 0], &[3, 0]),
            ("gpu-A2", &[2], &[]),
            ("GPU-a", &[], &[0]),
            ("GPU-b,0", &[], &[]),
        ];
        for (list, rocr, hip) in cases {
            assert_eq!(visible(Masks { rocr: Some(list), ..Masks::default() }, (6, 3)), rocr, "{list}");
            assert_eq!(visible(Masks { hip: Some(list), ..Masks::default() }, (6, 3)), hip, "{list}");
            assert_eq!(visible(Masks { cuda: Some(list), ..Masks::default() }, (6, 3)), hip, "{list}");
        }
    }

    #[test]
    fn hips_mask_outranks_cudas_unless_an_old_hip_finds_it_empty() {
        let masks = |hip| Masks { rocr: None, hip: Some(hip), cuda: Some("2") };
        assert_eq!(visible(masks("1"), (5, 2)), [1]);
        assert_eq!(visible(masks(""), (5, 2)), [2]);
        assert!(visible(masks(""), (5, 7)).is_empty());
        assert!(visible(masks("GPU-a1"), (5, 7)).is_empty());
    }

    #[test]
    fn the_second_mask_counts_within_the_first() {
        let masks = |hip| Masks { rocr: Some("1"), hip: Some(hip), cuda: None };
        assert_eq!(visible(masks("0"), (6, 3)), [1]);
        let gpus = gpus();
        let visibility = masks("1").apply(&gpus.iter().collect::<Vec<_>>(), (6, 3));
        let expected = Mask { variable: HIP, offered: 1, hidden: vec![&gpus[1]], bad_entry: Some("1".into()) };
        assert_eq!(visibility.emptied_by(), Some(&expected));
    }

    #[test]
    fn an_override_is_three_decimal_numbers() {
        for (value, target) in [("9.0.10", "gfx90a"), ("10.3.0", "gfx1030"), (" 9.4.02", "gfx942")] {
            assert_eq!(override_target(OVERRIDE, value).unwrap().as_str(), target);
        }
        for (target, value) in [("gfx90a:xnack+", Some("9.0.10")), ("gfx1151", Some("11.5.1")), ("gfx11-generic", None)]
        {
            assert_eq!(override_value(&target.parse().unwrap()).as_deref(), value);
        }
        for value in ["", "9.0.a", "10.3", "10.3.0.0", "10.3.0 ", "gfx1030", "64.0.0", "9.0.16", "0.0.0", "-9.0.0"] {
            assert!(override_target(OVERRIDE, value).unwrap_err().message.starts_with(OVERRIDE), "{value}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_gpu_is_visible_or_hidden_by_one_mask(lists in prop::array::uniform3(prop::option::of("(([0-4]|GPU-a[0-4]?|.),){0,5}"))) {
            let [rocr, hip, cuda] = lists.each_ref().map(Option::as_deref);
            let gpus = gpus();
            let Visibility { visible, steps } = Masks { rocr, hip, cuda }.apply(&gpus.iter().collect::<Vec<_>>(), (6, 3));
            let mut nodes: Vec<_> = steps.iter().flat_map(|step| &step.hidden).chain(&visible).map(|gpu| gpu.node).collect();
            nodes.sort_unstable();
            prop_assert_eq!(nodes, [0, 1, 2, 3]);
        }

        #[test]
        fn an_override_and_the_driver_agree_on_names(major in 1..64u32, minor in 0..20u32, stepping in 0..20u32) {
            let tree = Tree::new();
            tree.gpu(1, &format!("gfx_target_version {major}{minor:02}{stepping:02}"));
            let target = override_target(OVERRIDE, &format!("{major}.{minor}.{stepping}")).ok();
            prop_assert_eq!(&target, &tree.read().gpus[0].target);
        }
    }
}
