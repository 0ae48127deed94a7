//! Reversible edits of compiler flags, such as HIPCC_COMPILE_FLAGS_APPEND.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::Displaced;
use super::fingerprint::{self, Fingerprint};
use crate::activation::plan::FlagList;
use crate::base::env::join;
use crate::base::escaped::Text;
use crate::base::flags::{without_paths, words};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FlagEdit {
    old: Option<Text>,
    new: Option<Fingerprint>,
    added: Vec<Fingerprint>,
    /// The old value without the other stacks, if that differs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cleaned: Option<Text>,
    /// Release 0.1 took out only whole words, and recorded those instead.
    #[serde(default)]
    removed: Vec<Text>,
}

impl FlagEdit {
    /// Returns the new value and the way back, or `None` when nothing changes.
    pub fn apply(
        old: Option<&OsStr>,
        wanted: &FlagList,
        moved: &BTreeMap<OsString, OsString>,
        is_foreign: &dyn Fn(&Path) -> bool,
    ) -> Option<(Option<OsString>, Self)> {
        let before = words(old);
        let redirected = Vec::from_iter(before.iter().map(|&word| moved.get(word).map_or(word, OsString::as_os_str)));
        let kept = without_paths(&redirected, is_foreign).into_iter();
        // A list such as `-Wl,...` may have lost a part.
        let kept = Vec::from_iter(kept.map(|word| moved.get(&word).cloned().unwrap_or(word)));
        let cleaned = (kept != before).then(|| Text(join(&kept, " ")));
        let added: Vec<Fingerprint> = wanted.front.iter().chain(&wanted.back).map(Fingerprint::of).collect();
        if added.is_empty() && cleaned.is_none() {
            return None;
        }
        let after = [&wanted.front[..], &kept, &wanted.back].concat();
        let new = (!after.is_empty()).then(|| join(&after, " "));
        let edit = Self {
            old: old.map(Text::of),
            new: new.as_ref().map(Fingerprint::of),
            added,
            cleaned,
            removed: Vec::new(),
        };
        Some((new, edit))
    }

    /// The way back from one finished value to another.
    pub fn between(old: Option<&OsStr>, new: Option<&OsStr>) -> Self {
        let before = words(old);
        let (kept, added): (Vec<_>, Vec<_>) = words(new).into_iter().partition(|word| before.contains(word));
        Self {
            old: old.map(Text::of),
            new: new.map(Fingerprint::of),
            added: added.iter().map(Fingerprint::of).collect(),
            cleaned: (kept != before).then(|| Text(join(&kept, " "))),
            removed: Vec::new(),
        }
    }

    pub fn revert(&self, current: Option<&OsStr>, displaced: Displaced) -> Option<OsString> {
        let old = self.old.as_ref().map(|old| old.0.as_os_str());
        let (before, kept) = (words(old), self.kept());
        if current.map(Fingerprint::of) == self.new && (displaced == Displaced::Return || kept == before) {
            return old.map(Into::into);
        }
        let current = current?;
        let (mut list, own_place) = fingerprint::without(words(Some(current)), &self.added);
        if displaced == Displaced::Return && kept != before {
            if !kept.is_empty() {
                restore(&mut list, &kept, &before);
            } else if let Some(place) = own_place.or_else(|| gap(current, list.len())) {
                list.splice(place..place, before);
            }
        }
        let was_set = self.old.is_some() && displaced == Displaced::Return;
        (!list.is_empty() || was_set).then(|| join(&list, " "))
    }

    /// Whether the variable still holds all that was added.
    pub fn is_in(&self, current: Option<&OsStr>) -> bool {
        fingerprint::are_among(&self.added, &words(current))
    }

    /// The words of the old value that the activation kept.
    fn kept(&self) -> Vec<&OsStr> {
        let mut kept = words(self.cleaned.as_ref().or(self.old.as_ref()).map(|text| text.0.as_os_str()));
        // Backwards, so that an option is the one nearest to its path.
        let mut end = kept.len();
        for removed in self.removed.iter().rev() {
            if let Some(index) = kept[..end].iter().rposition(|word| *word == removed.0) {
                kept.remove(index);
                end = index;
            }
        }
        kept
    }
}

/// `X="$X -g"` on an emptied variable leaves a space where the old value was. With none, the user has replaced it.
fn gap(value: &OsStr, words: usize) -> Option<usize> {
    match value.as_encoded_bytes() {
        [b' ', ..] => Some(0),
        [.., b' '] => Some(words),
        _ => None,
    }
}

/// Turns the words `kept`, which the user may have added to or edited within `list`, back into `before`.
fn restore<'a>(list: &mut Vec<&'a OsStr>, kept: &[&'a OsStr], before: &[&'a OsStr]) {
    if let Some(start) = list.windows(kept.len()).position(|run| run == kept) {
        list.splice(start..start + kept.len(), before.iter().copied());
        return;
    }
    let mut places = vec![None; kept.len()];
    for step in capture_diff_slices(Algorithm::Myers, kept, list).iter().filter(|step| step.tag() == DiffTag::Equal) {
        for (index, place) in step.old_range().zip(step.new_range()) {
            places[index] = Some(place);
        }
    }
    // From the end, so that the places before stay true. What lost its neighbours went with them.
    for step in capture_diff_slices(Algorithm::Myers, kept, before).iter().rev() {
        let (tag, ours, theirs) = step.as_tag_tuple();
        let place_of = |index: usize| *places.get(index)?;
        let after_previous = || Some(place_of(ours.start.checked_sub(1)?)? + 1);
        let start = if ours.is_empty() { place_of(ours.start).or_else(after_previous) } else { place_of(ours.start) };
        if let Some(start) =
            start.filter(|&start| tag != DiffTag::Equal && list[start..].starts_with(&kept[ours.clone()]))
        {
            list.splice(start..start + ours.len(), before[theirs].iter().copied());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What `old` becomes after an activation that adds `added`, the user's edit of `$X`, and the undo.
    fn undone(old: &str, added: &[&str], edit: impl Fn(&str) -> String) -> String {
        let wanted = FlagList { back: added.iter().map(Into::into).collect(), ..FlagList::default() };
        let (new, record) =
            FlagEdit::apply(Some(old.as_ref()), &wanted, &BTreeMap::new(), &|path| path.starts_with("/old")).unwrap();
        let edited = edit(new.unwrap_or_default().to_str().unwrap());
        record.revert(Some(edited.as_ref()), Displaced::Return).unwrap().into_string().unwrap()
    }

    #[test]
    fn the_users_edit_gives_what_it_would_have_given_with_no_activation() {
        let edits: [fn(&str) -> String; 2] = [|x| format!("{x} -g"), |x| format!("-isystem /new {x}")];
        for old in ["-I/old -I/mine", "-I/old", "-isystem /mine -isystem /old", "-Wl,-rpath,/old:/mine -lm"] {
            for added in [&[][..], &["-L/own"]] {
                for edit in edits {
                    assert_eq!(undone(old, added, edit), edit(old), "{old} {added:?}");
                }
            }
        }
    }

    #[test]
    fn an_edit_in_the_middle_keeps_the_order_too() {
        let edit = |x: &str| x.replace("-O2", "-O3");
        for old in ["-I/old -I/mine -O2 -g -L/old", "-Wl,-rpath,/old:/mine -O2 -lm"] {
            assert_eq!(undone(old, &[], edit), edit(old));
        }
    }

    #[test]
    fn a_value_that_the_user_has_replaced_stays() {
        for old in ["-I/old -I/mine", "-I/old"] {
            assert_eq!(undone(old, &[], |_| "-O3".into()), "-O3");
        }
    }
}
