//! Finds known messages and ROCm's paths in a stream. Memory is one block, however long the stream or its lines.

mod paths;
mod unpack;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use memchr::{memchr, memchr2, memmem, memrchr, memrchr2};

use crate::base::error::Result;
use crate::knowledge::messages::{About, Message, Messages};
use paths::Paths;
pub use paths::{Mention, Tone};

const BLOCK: usize = 256 << 10;
/// How much of a line is read on either side of a known text.
const REACH: usize = 400;
/// What an over-long line keeps from one block to the next, so that no message is lost at the cut.
const OVERLAP: usize = 8 * REACH;
/// How many different libraries, targets or paths one message is reported for.
const SUBJECT_LIMIT: usize = 8;
/// The end of `site-packages/` and `dist-packages/`.
const SITE: &str = "-packages/";
const PACKAGE_LIMIT: usize = 1024;
const ESCAPE: u8 = 0x1b;

#[derive(Clone, Debug, Default)]
pub struct Log {
    /// The first appearance of each known message about each subject.
    pub lines: Vec<Line>,
    pub paths: Vec<Mention>,
    /// The Python packages whose files it names, as a traceback does, by their folders.
    pub packages: BTreeSet<String>,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub number: u64,
    pub text: String,
    pub message: Rc<Message>,
    /// The library, header or target that it names.
    pub subject: Option<String>,
}

impl Line {
    /// The file that the loader could not start, or found no symbol or symbol version for.
    pub fn needer(&self, working_dir: &Path) -> Option<PathBuf> {
        let before = |complaint| self.text.split_once(complaint)?.0.rsplit(' ').next();
        let after = || self.text.split_once("(required by ")?.1.split(')').next();
        let name = before(": undefined symbol").or_else(|| before(": error while loading")).or_else(after)?;
        name.contains('/').then(|| working_dir.join(name).components().collect())
    }
}

impl Log {
    /// `-` is standard input, and a pipe is as good as a file.
    pub fn read(file: &Path, messages: &Messages) -> Result<Self> {
        let failed = |cause| unpack::unreadable(file, cause);
        let stream: Box<dyn Read> =
            if file == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(file).map_err(failed)?) };
        Self::scan(unpack::text(stream, file)?, messages).map_err(failed)
    }

    pub fn scan(text: impl Read, messages: &Messages) -> io::Result<Self> {
        scan_in_blocks(messages, text, BLOCK)
    }
}

fn scan_in_blocks(messages: &Messages, mut stream: impl Read, size: usize) -> io::Result<Log> {
    let mut scanner =
        Scanner { messages, lines: Vec::new(), paths: Paths::new(), packages: BTreeSet::new(), number: 1 };
    let mut block = Vec::with_capacity(size);
    // The start of an overlap has been read, with the text before it that is now gone.
    let mut seen = 0;
    loop {
        stream.by_ref().take((size - block.len()) as u64).read_to_end(&mut block)?;
        if block.len() < size {
            scanner.read(&block, seen, 0);
            return Ok(Log { lines: scanner.lines, paths: scanner.paths.finish(), packages: scanner.packages });
        }
        let done;
        (done, seen) = match memrchr(b'\n', &block) {
            Some(end) => {
                scanner.read(&block[..=end], seen, 0);
                (end + 1, 0)
            }
            None => {
                scanner.read(&block, seen, REACH);
                (size - OVERLAP, REACH)
            }
        };
        block.drain(..done);
    }
}

struct Scanner<'t> {
    messages: &'t Messages,
    lines: Vec<Line>,
    paths: Paths,
    packages: BTreeSet<String>,
    number: u64,
}

impl Scanner<'_> {
    /// Messages that start in the last `margin` bytes may be cut, and are left to the next call.
    fn read(&mut self, raw: &[u8], seen: usize, margin: usize) {
        let text = without_colours(raw);
        let (mut position, mut counted) = (seen.min(text.len()), 0);
        self.paths.read(&text, position..text.len().saturating_sub(margin), self.number);
        for start in memmem::find_iter(&text, SITE).map(|at| at + SITE.len()) {
            let name = text[start..].iter().take(64).take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_');
            if self.packages.len() < PACKAGE_LIMIT {
                self.packages.insert(name.copied().map(char::from).collect());
            }
        }
        let mut count_to = |number: &mut u64, end: usize| {
            *number += memchr::memchr_iter(b'\n', &text[counted..end]).count() as u64;
            counted = end;
        };
        while let Some(hit) = self.messages.find(&text[position..]).map(|offset| position + offset) {
            if hit + margin > text.len() {
                break;
            }
            let line = line_around(&text, hit);
            count_to(&mut self.number, hit);
            self.note(&String::from_utf8_lossy(&text[line.clone()]));
            // In a line that goes on, a message may have been cut at the end.
            position = if line.end == hit + REACH { hit + REACH / 2 } else { line.end.max(hit + 1) };
        }
        count_to(&mut self.number, text.len());
    }

    fn note(&mut self, line: &str) {
        let Some(message) = self.messages.in_line(line) else { return };
        let subject = message.subject_in(line);
        let earlier = || self.lines.iter().filter(|earlier| Rc::ptr_eq(&earlier.message, message));
        // A library that lacks one symbol mostly lacks many.
        let limit = if message.about == Some(About::Symbol) { 1 } else { SUBJECT_LIMIT };
        if earlier().count() < limit && earlier().all(|earlier| earlier.subject.as_deref() != subject) {
            let text = line.trim_matches(|c: char| c.is_whitespace() || c.is_control()).to_owned();
            let subject = subject.map(str::to_owned);
            self.lines.push(Line { number: self.number, text, message: message.clone(), subject });
        }
    }
}

fn line_around(text: &[u8], hit: usize) -> Range<usize> {
    let (near, far) = (hit.saturating_sub(REACH), text.len().min(hit + REACH));
    let start = memrchr2(b'\n', b'\r', &text[near..hit]).map_or(near, |index| near + index + 1);
    start..memchr2(b'\n', b'\r', &text[hit..far]).map_or(far, |index| hit + index)
}

/// Each line is stripped by itself, so that an unfinished escape in binary junk swallows no more than its line.
fn without_colours(raw: &[u8]) -> Cow<'_, [u8]> {
    if memchr(ESCAPE, raw).is_none() {
        return Cow::Borrowed(raw);
    }
    let mut text = Vec::with_capacity(raw.len());
    let mut rest = raw;
    while let Some(escape) = memchr(ESCAPE, rest) {
        let end = memchr(b'\n', &rest[escape..]).map_or(rest.len(), |index| escape + index);
        text.extend(&rest[..escape]);
        anstream::adapter::strip_bytes(&rest[escape..end]).for_each(|piece| text.extend(piece));
        rest = &rest[end..];
    }
    text.extend(rest);
    Cow::Owned(text)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const MESSAGE: &str =
        "error while loading shared libraries: \x1b[1mlibamdhip64.so.6\x1b[0m: cannot open shared object file";

    #[test]
    fn a_message_is_found_once_and_on_its_line_wherever_blocks_are_cut() {
        let messages = Messages::built_in();
        let config = ProptestConfig { rng_seed: RngSeed::Fixed(1), max_shrink_iters: 50, ..Default::default() };
        proptest!(config, |(junk in prop::collection::vec(any::<u8>(), 0..6000), before in 0..12_000usize)| {
            let line = format!("\r\n{} {MESSAGE} {}", "x".repeat(before), "y".repeat(5000));
            let log = [&junk, line.as_bytes()].concat();
            let lines = scan_in_blocks(&messages, &log[..], OVERLAP + 300).unwrap().lines;
            let found: Vec<_> = lines.iter().map(|line| (line.number, line.subject.as_deref())).collect();
            let number = 2 + junk.iter().filter(|&&byte| byte == b'\n').count() as u64;
            prop_assert_eq!(found, [(number, Some("libamdhip64.so.6"))]);
        });
    }
}
