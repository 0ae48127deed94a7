//! The paths in a log that may lie in a stack. Which ones do is for the checks to say.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;

use aho_corasick::AhoCorasick;

use super::{REACH, line_around};

/// A path is looked at if it holds one of these.
const MARKS: [&str; 9] = ["/comgr-", "rocm", "ROCm", "/hip", "/hsa", "/libamd", "/libhip", "/libhsa", "/libroc"];
const SIGNS_OF_ABSENCE: [&str; 9] = [
    "does not point to",
    "No rule to make",
    "missing and no known rule",
    "no such file",
    "No such file",
    "not found",
    "does not exist",
    "doesn't exist",
    "not a full path",
];
const SIGNS_OF_FAILURE: [&str; 6] = ["error", "Error", "ERROR", "undefined", "annot ", "ailed"];
/// Paths are grouped by what comes up to their mark, so that one stack's many headers crowd out no other stack.
const GROUP_LIMIT: usize = 256;
const PATHS_IN_GROUP: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    pub path: PathBuf,
    pub line: u64,
    pub tone: Tone,
}

/// What the line says besides the path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Neutral,
    Failure,
    /// Something is not there, though not necessarily this path.
    Absence,
}

pub struct Paths {
    marks: AhoCorasick,
    signs: AhoCorasick,
    groups: HashMap<Vec<u8>, Vec<Mention>>,
}

impl Paths {
    pub fn new() -> Self {
        let signs = SIGNS_OF_ABSENCE.iter().chain(&SIGNS_OF_FAILURE);
        let (marks, signs) = (AhoCorasick::new(MARKS), AhoCorasick::new(signs));
        Self { marks: marks.expect("there are few"), signs: signs.expect("there are few"), groups: HashMap::new() }
    }

    /// Takes the paths that are marked within `range` of `text`, whose first line has this `number`.
    pub fn read(&mut self, text: &[u8], range: Range<usize>, mut number: u64) {
        let (mut position, mut counted) = (range.start, 0);
        let (mut line, mut tone) = (0..0, Tone::Neutral);
        while let Some(mark) = text.get(position..range.end).and_then(|rest| self.marks.find(rest)) {
            let (hit, after) = (position + mark.start(), position + mark.end());
            let word = word_around(text, hit);
            position = word.end.max(after);
            let Some(start) = start_of_path(&text[word.clone()]).map(|offset| word.start + offset) else { continue };
            if !line.contains(&hit) {
                line = line_around(text, hit);
                tone = self.tone(&text[line.clone()]);
                number += memchr::memchr_iter(b'\n', &text[counted..hit]).count() as u64;
                counted = hit;
            }
            let group_end =
                text[after..position].iter().position(|&byte| byte == b'/').map_or(position, |at| after + at);
            if start < group_end {
                self.note(&text[start..group_end], &text[start..position], number, tone);
            }
        }
    }

    /// In the order of the log.
    pub fn finish(self) -> Vec<Mention> {
        let mut mentions = Vec::from_iter(self.groups.into_values().flatten());
        mentions.sort_by(|a, b| (a.line, &a.path).cmp(&(b.line, &b.path)));
        mentions
    }

    fn tone(&self, line: &[u8]) -> Tone {
        // Compilers' command lines are no complaints.
        let is_flag = |start: usize| line[..start].ends_with(b"-W") || line[..start].ends_with(b"-");
        let signs = self.signs.find_iter(line).filter(|sign| !is_flag(sign.start()));
        let tone = |index: usize| if index < SIGNS_OF_ABSENCE.len() { Tone::Absence } else { Tone::Failure };
        signs.map(|sign| tone(sign.pattern().as_usize())).max().unwrap_or(Tone::Neutral)
    }

    fn note(&mut self, group: &[u8], path: &[u8], line: u64, tone: Tone) {
        if self.groups.len() < GROUP_LIMIT && !self.groups.contains_key(group) {
            self.groups.insert(group.to_vec(), Vec::new());
        }
        let Some(mentions) = self.groups.get_mut(group) else { return };
        let alike = || mentions.iter().filter(|mention| mention.tone == tone);
        if alike().count() < PATHS_IN_GROUP {
            let path = PathBuf::from(String::from_utf8_lossy(path).trim_end_matches('.'));
            if alike().all(|mention| mention.path.as_os_str() != path.as_os_str()) {
                mentions.push(Mention { path, line, tone });
            }
        }
    }
}

fn word_around(text: &[u8], hit: usize) -> Range<usize> {
    let is_in_path = |byte: &&u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"/._+-@~".contains(byte);
    let before = text[..hit].iter().rev().take(REACH).take_while(is_in_path).count();
    hit - before..hit + text[hit..].iter().take(REACH).take_while(is_in_path).count()
}

/// Where an absolute path starts in a word such as `/opt/rocm` or `-I/opt/rocm`. The `//` of a URL starts none.
fn start_of_path(word: &[u8]) -> Option<usize> {
    let slash = memchr::memchr(b'/', word)?;
    ((slash == 0 || word[0] == b'-') && !word[slash..].starts_with(b"//")).then_some(slash)
}
