//! Takes paths out of flags. An option goes with its argument, and the rest of a list stays.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use super::{LEAD_WORDS, is_path_option, split_mark, split_unquoted};

type IsUnwanted<'a> = &'a dyn Fn(&Path) -> bool;

/// A word of the flags, or two, as the arguments that one tool gets from it.
struct Flag<'a> {
    /// The word that passes this one on, such as `-Xlinker`.
    passed_by: Option<&'a [u8]>,
    /// What precedes the arguments in the word: a mark, and `-Wl,` or the like.
    start: &'a [u8],
    /// Empty for the compiler itself.
    tool: &'a [u8],
    /// `None` once it is taken out.
    arguments: Vec<Option<Vec<u8>>>,
}

/// The words without the unwanted paths. A word that cannot be understood stays, whatever it names.
pub fn without_paths(words: &[&OsStr], is_unwanted: IsUnwanted) -> Vec<OsString> {
    let mut flags = parse(words);
    let mut by_tool: HashMap<&[u8], Vec<&mut Option<Vec<u8>>>> = HashMap::new();
    for flag in &mut flags {
        by_tool.entry(flag.tool).or_default().extend(&mut flag.arguments);
    }
    for arguments in by_tool.values_mut() {
        clean(arguments, is_unwanted);
    }

    let mut kept = Vec::new();
    for flag in flags {
        let arguments: Vec<Vec<u8>> = flag.arguments.into_iter().flatten().collect();
        if !arguments.is_empty() {
            kept.extend(flag.passed_by.map(|word| OsStr::from_bytes(word).to_owned()));
            kept.push(OsString::from_vec([flag.start, &arguments.join(&b',')].concat()));
        }
    }
    if kept.len() < words.len() && kept.iter().all(|word| LEAD_WORDS.iter().any(|lead| word == lead)) {
        kept.clear();
    }
    kept
}

fn parse<'a>(words: &[&'a OsStr]) -> Vec<Flag<'a>> {
    let mut flags = Vec::new();
    let mut words = words.iter().map(|word| word.as_bytes());
    while let Some(word) = words.next() {
        let (mark, text) = split_mark(word);
        let passes_next_on = text.starts_with(b"-X") || text == b"-mllvm";
        if passes_next_on && let Some(next) = words.next() {
            let (start, argument) = split_mark(next);
            flags.push(Flag { passed_by: Some(word), start, tool: text, arguments: vec![Some(argument.into())] });
        } else if let [b'-', b'W', letter @ (b'l' | b'p' | b'a'), b',', list @ ..] = text {
            let tool: &[u8] = match letter {
                b'l' => b"-Xlinker",
                b'p' => b"-Xpreprocessor",
                _ => b"-Xassembler",
            };
            let arguments = split_unquoted(list, |byte| byte == b',').into_iter().map(|one| Some(one.into())).collect();
            flags.push(Flag { passed_by: None, start: &word[..word.len() - list.len()], tool, arguments });
        } else {
            flags.push(Flag { passed_by: None, start: mark, tool: b"", arguments: vec![Some(text.into())] });
        }
    }
    flags
}

/// Edits the arguments of one tool.
fn clean(arguments: &mut [&mut Option<Vec<u8>>], is_unwanted: IsUnwanted) {
    for index in 0..arguments.len() {
        let Some(argument) = arguments[index].as_deref() else { continue };
        let previous = index.checked_sub(1).and_then(|previous| arguments[previous].as_deref()).unwrap_or_default();
        let has_own_option = is_path_option(previous);
        let (option, list) = if has_own_option { (&[][..], argument) } else { split_option(argument) };
        // A bare path may be an unknown option's argument, or a library that the link needs. So may a macro be needed.
        if (option.is_empty() && !has_own_option) || option.starts_with(b"-D") || previous == b"-D" {
            continue;
        }
        let entries = split_unquoted(list, |byte| byte == b':');
        let kept: Vec<&[u8]> = entries.iter().copied().filter(|entry| !is_unwanted_entry(entry, is_unwanted)).collect();
        if kept.is_empty() {
            *arguments[index] = None;
            if has_own_option {
                *arguments[index - 1] = None;
            }
        } else if kept.len() < entries.len() {
            *arguments[index] = Some([option, &kept.join(&b':')].concat());
        }
    }
}

/// `-I/x` and `--anything=/x` into what precedes the paths, and the paths.
fn split_option(argument: &[u8]) -> (&[u8], &[u8]) {
    let end = argument.iter().position(|byte| b"=/\"'$\\".contains(byte)).unwrap_or_default();
    match argument.split_at(end) {
        (_, [b'=', ..]) => argument.split_at(end + 1),
        (option, list) if is_path_option(option) => (option, list),
        _ => (&[], argument),
    }
}

/// An entry that holds more than one path, within quotes or as in `OLD=NEW`, is not understood.
fn is_unwanted_entry(entry: &[u8], is_unwanted: IsUnwanted) -> bool {
    let path = match entry {
        [first @ (b'"' | b'\''), inner @ .., last] if first == last => inner,
        _ => entry,
    };
    !path.iter().any(|byte| b"\"'\\:;=,".contains(byte)) && is_unwanted(Path::new(OsStr::from_bytes(path)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::env::join;
    use crate::base::flags::{paths_in_flag, words};

    #[test]
    fn every_case_gives_its_result() {
        let is_old = |path: &Path| path.starts_with("/old");
        for case in include_str!("cases.txt").lines().filter(|line| line.contains(" => ") || line.ends_with(" =>")) {
            let (before, after) = case.split_once(" =>").unwrap();
            let is_left = after.trim() == "(left)";
            let kept = without_paths(&words(Some(before.as_ref())), &is_old);
            assert_eq!(join(&kept, " "), if is_left { before } else { after.trim() }, "{case}");
            assert_eq!(kept.iter().any(|word| paths_in_flag(word).any(is_old)), is_left, "{case}");
        }
    }
}
