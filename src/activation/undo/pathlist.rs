//! Reversible edits of colon lists such as PATH.
//!
//! An edit records only the entries that it touched. Whole lists, which run to tens of kilobytes
//! under Spack, would not fit into one variable.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::Displaced;
use super::fingerprint::{self, Fingerprint};
use crate::activation::plan::PathList;
use crate::base::env::{entries, join};
use crate::base::escaped::Text;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PathEdit {
    was: Was,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    added: Vec<Fingerprint>,
    /// From the last to the first, which is the order in which they go back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    removed: Vec<Removed>,
    /// Where the list's last entry goes back, if that was removed. Release 0.1 always put it at the end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    last: Option<Last>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Last {
    /// After the last entry that stayed.
    After(Text),
    /// None stayed.
    Alone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Was {
    Unset,
    Empty,
    Set,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Removed {
    entry: Text,
    /// How many entries followed it. Users mostly prepend, which leaves this number true.
    followers: usize,
    /// The first of them, to find the place when the number has changed.
    next: Option<Text>,
}

impl PathEdit {
    /// Returns the new value and the way back, or `None` when nothing changes.
    pub fn apply(
        old: Option<&OsStr>,
        wanted: &PathList,
        is_foreign: &dyn Fn(&Path) -> bool,
    ) -> Option<(Option<OsString>, Self)> {
        let before = entries(old);
        let added: Vec<&OsStr> = wanted.front.iter().chain(&wanted.back).map(OsString::as_os_str).collect();
        // An entry that is already there moves: zsh's `typeset -U` would drop a second copy for good.
        let mut leaves: Vec<bool> =
            before.iter().map(|entry| added.contains(entry) || is_foreign(Path::new(entry))).collect();
        if added.is_empty() {
            if !leaves.contains(&true) {
                return None;
            }
            // Empty entries alone would mean the working directory, so they go with the last real one.
            if before.iter().zip(&leaves).all(|(entry, &leaves)| leaves || entry.is_empty()) {
                leaves.fill(true);
            }
        }

        let mut after: Vec<&OsStr> = wanted.front.iter().map(OsString::as_os_str).collect();
        after.extend(before.iter().zip(&leaves).filter(|(_, leaves)| !**leaves).map(|(entry, _)| *entry));
        after.extend(wanted.back.iter().map(OsString::as_os_str));
        if wanted.keeps_defaults && before.is_empty() {
            after.push(OsStr::new(""));
        }

        Some(((!after.is_empty()).then(|| join(&after, ":")), Self::new(old, &leaves, &added)))
    }

    /// The way back from one finished value to another.
    pub fn between(old: Option<&OsStr>, new: Option<&OsStr>) -> Self {
        let (before, after) = (entries(old), entries(new));
        let (mut leaves, mut added) = (vec![false; before.len()], Vec::new());
        for step in capture_diff_slices(Algorithm::Myers, &before, &after) {
            if step.tag() != DiffTag::Equal {
                leaves[step.old_range()].fill(true);
                added.extend(&after[step.new_range()]);
            }
        }
        Self::new(old, &leaves, &added)
    }

    /// `leaves` tells of each old entry whether it was taken out.
    fn new(old: Option<&OsStr>, leaves: &[bool], added: &[&OsStr]) -> Self {
        let before = entries(old);
        let removed = (0..before.len()).rev().filter(|&index| leaves[index]).map(|index| Removed {
            entry: Text::of(before[index]),
            followers: before.len() - index - 1,
            next: before.get(index + 1).map(Text::of),
        });
        let was = old.map_or(Was::Unset, |old| if old.is_empty() { Was::Empty } else { Was::Set });
        let stayed = leaves.iter().rposition(|leaves| !leaves);
        let last = stayed.map_or(Last::Alone, |index| Last::After(Text::of(before[index])));
        let last = (leaves.last() == Some(&true)).then_some(last);
        Self { was, last, added: added.iter().map(Fingerprint::of).collect(), removed: removed.collect() }
    }

    pub fn revert(&self, current: Option<&OsStr>, displaced: Displaced) -> Option<OsString> {
        if current.is_none() && (!self.added.is_empty() || displaced == Displaced::StayOut) {
            return None; // The user has unset it since.
        }
        let (mut list, own_place) = fingerprint::without(entries(current), &self.added);
        if displaced == Displaced::Return {
            self.put_back(&mut list, own_place);
        } else if list.is_empty() {
            return None;
        }
        let is_blank = list.iter().all(|entry| entry.is_empty());
        match self.was {
            Was::Unset if is_blank => None,
            Was::Empty if is_blank => Some(OsString::new()),
            _ => Some(join(&list, ":")),
        }
    }

    /// Whether the variable still holds all that was added.
    pub fn is_in(&self, current: Option<&OsStr>) -> bool {
        fingerprint::are_among(&self.added, &entries(current))
    }

    /// `own_place` is where the added entries stood.
    fn put_back<'a>(&'a self, list: &mut Vec<&'a OsStr>, own_place: Option<usize>) {
        let end = match (&self.last, own_place) {
            (Some(Last::After(entry)), _) => list.iter().rposition(|other| *other == entry.0).map(|index| index + 1),
            (Some(Last::Alone), Some(place)) => Some(place),
            // `X=$X:/mine` on the emptied variable has left an empty entry where the old value was.
            (Some(Last::Alone), None) => list.iter().position(|entry| entry.is_empty()).inspect(|&place| {
                list.remove(place);
            }),
            (None, _) => None,
        };
        let remaining = list.clone();
        let appended = list.split_off(end.unwrap_or(list.len()));
        for removed in self.removed.iter().filter(|removed| !remaining.contains(&removed.entry.0.as_os_str())) {
            list.insert(removed.place_in(list), &removed.entry.0);
        }
        list.extend(appended);
    }
}

impl Removed {
    fn place_in(&self, list: &[&OsStr]) -> usize {
        let counted = list.len().saturating_sub(self.followers);
        match &self.next {
            Some(Text(next)) if list.get(counted) != Some(&next.as_os_str()) => {
                list.iter().position(|entry| entry == next).unwrap_or(counted)
            }
            _ => counted,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_edit_gives_what_it_would_have_given_with_no_activation() {
        let edits: [fn(&str) -> String; 3] = [|x| format!("{x}:/z"), |x| format!("/y:{x}"), |x| format!("/y:{x}:/z")];
        for old in ["/old", "/old/a:/old/b", "/a:/old", "/old:/a", "/a:/old/a:/b:/old/b", "/a:/own"] {
            for front in [vec![], vec![OsString::from("/own")]] {
                let wanted = PathList { front, ..PathList::default() };
                let is_old = |path: &Path| path.starts_with("/old");
                let Some((new, record)) = PathEdit::apply(Some(old.as_ref()), &wanted, &is_old) else { continue };
                for edit in edits {
                    let edited = edit(new.as_deref().unwrap_or_default().to_str().unwrap());
                    assert_eq!(
                        record.revert(Some(edited.as_ref()), Displaced::Return).unwrap(),
                        *edit(old),
                        "{wanted:?}"
                    );
                }
            }
        }
    }
}
