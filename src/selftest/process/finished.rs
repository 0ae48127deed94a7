//! A command that has ended, and how to tell a person about it.

use std::collections::HashMap;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use crate::selftest::report::Log;
use crate::selftest::transcript::MARK;

const LOG_LINES: usize = 60;
const ERROR_WORDS: [&str; 8] =
    ["error", "Error", "Assertion", "undefined reference", "cannot find", ": not found", "No such file", "Can't "];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Exited(ExitStatus),
    TimedOut(Duration),
    /// A launcher's job stayed in the queue.
    NeverStarted(Duration),
    /// It printed more than this many bytes.
    Flooded(u64),
    Interrupted,
}

#[derive(Debug)]
pub struct Finished {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    words: Vec<String>,
}

impl Finished {
    pub fn new(command: &Command, end: End, stdout: Vec<u8>, stderr: Vec<u8>) -> Self {
        let words = [command.get_program()].into_iter().chain(command.get_args());
        Self { end, stdout, stderr, words: words.map(|word| word.to_string_lossy().into_owned()).collect() }
    }

    pub fn succeeded(&self) -> bool {
        self.code() == Some(0)
    }

    pub fn code(&self) -> Option<i32> {
        if let End::Exited(status) = self.end { status.code() } else { None }
    }

    pub fn has_crashed(&self) -> bool {
        matches!(self.end, End::Exited(status) if status.signal().is_some())
    }

    /// Both streams, without the lines that are meant for rocmenv.
    pub fn output(&self) -> String {
        let mut output = String::new();
        for stream in [&self.stdout, &self.stderr] {
            for line in String::from_utf8_lossy(stream).lines().filter(|line| !line.contains(MARK)) {
                output.extend([line, "\n"]);
            }
        }
        output
    }

    /// As in "exited with 1".
    pub fn how_it_ended(&self) -> String {
        match self.end {
            End::Exited(status) => match status.code() {
                Some(code) => format!("exited with {code}"),
                None => {
                    let signal = status.signal().and_then(signal_hook::low_level::signal_name);
                    format!("was killed by {}", signal.unwrap_or("a signal"))
                }
            },
            End::TimedOut(limit) => format!("did not end within {} s", limit.as_secs()),
            End::NeverStarted(limit) => format!("did not start the program within {} s", limit.as_secs()),
            End::Flooded(limit) => format!("printed more than {} MiB", limit >> 20),
            End::Interrupted => "was interrupted".to_owned(),
        }
    }

    /// The program and how it ended, with the first line that reads as an error, and where it crashed.
    pub fn describe(&self) -> String {
        let name = self.words[0].rsplit('/').next().unwrap_or_default();
        let (output, mut text) = (self.output(), format!("{name} {}", self.how_it_ended()));
        if let (End::Exited(_), Some(line)) = (self.end, first_error(&output)) {
            text += &format!(": {}", both_ends(line));
        }
        if let Some(file) = crashed_in(&output) {
            text += &format!("; it crashed in {file}");
        }
        text
    }

    pub fn log(&self) -> Box<Log> {
        let words: Vec<String> = self.words.iter().map(|word| quoted(word)).collect();
        Box::new(Log { command: words.join(" "), output: shortened(&self.output()) })
    }
}

pub fn first_error(output: &str) -> Option<&str> {
    let is_error = |line: &&str| ERROR_WORDS.iter().any(|word| line.contains(word)) && !line.contains("warning:");
    output.lines().find(is_error).map(str::trim)
}

/// A compiler names the file at the start of its line, and Perl at the end.
fn both_ends(line: &str) -> String {
    match (line.char_indices().nth(200), line.char_indices().nth_back(150)) {
        (Some((start, _)), Some((end, _))) if start < end => format!("{} ... {}", &line[..start], &line[end..]),
        _ => line.to_owned(),
    }
}

/// LLVM and `programs/report.h` print the calls that led to a crash. The C library's first is the return from the
/// signal's handler, and the next one is where the signal came. If that is the C library's too, the program gave up.
fn crashed_in(output: &str) -> Option<&str> {
    let is_in_libc = |line: &&str| line.contains("libc.so.") && line.contains("0x");
    let frame = output.lines().skip_while(|line| !is_in_libc(line)).nth(1).filter(|line| !is_in_libc(line))?;
    let file = frame.split([' ', '(']).find(|word| word.starts_with('/') || word.contains(".so"))?;
    frame.contains("0x").then(|| file.split("+0x").next())?
}

fn quoted(word: &str) -> String {
    let is_plain = word.bytes().all(|b| b.is_ascii_alphanumeric() || b"-=_+,./:".contains(&b));
    if is_plain { word.to_owned() } else { shell_words::quote(word).into() }
}

/// A repeated line is shown once, with its count. Long output keeps its start and its end.
pub fn shortened(output: &str) -> String {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for line in output.lines() {
        *counts.entry(line).or_default() += 1;
    }
    let mut lines = Vec::new();
    for line in output.lines() {
        // A compiler's carets and rules belong to the line above them.
        let has_words = line.contains(char::is_alphabetic) || line.len() > 200;
        match if has_words { counts.remove(line) } else { Some(1) } {
            None => {}
            Some(1) => lines.push(format!("{line:.1000}\n")),
            Some(count) => lines.push(format!("{line:.1000} [{count} times]\n")),
        }
    }
    if lines.len() > LOG_LINES + 1 {
        let excess = lines.len() - LOG_LINES;
        lines.splice(LOG_LINES / 2..LOG_LINES / 2 + excess, [format!("[{excess} lines left out]\n")]);
    }
    lines.concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_line_is_shown_once_and_carets_stay() {
        let shown = shortened("error: a\n  ^\nerror: b\n  ^\nerror: a\nerror: a\n");
        assert_eq!(shown, "error: a [3 times]\n  ^\nerror: b\n  ^\n");
    }

    #[test]
    fn the_place_of_a_crash_is_the_call_after_the_signals_handler() {
        let handler = " #2 0x7f01 (/lib/libc.so.6+0x3c050)";
        for (frame, file) in [
            (" #3 0x7f02 clang::f(int) (/a/libclang++.so.19+0x12)", Some("/a/libclang++.so.19")),
            ("3  libLLVM.so.19 0x7f02 f + 12", Some("libLLVM.so.19")),
            ("/a/libamdhip64.so.6(+0x12)[0x7f02]", Some("/a/libamdhip64.so.6")),
            (" #3 0x7f02 raise (/lib/libc.so.6+0x12)", None),
            ("see /a/report", None),
        ] {
            assert_eq!(crashed_in(&format!(" #1 0x7f00 (/a/libLLVM.so+0x1)\n{handler}\n{frame}\n")), file);
        }
    }

    #[test]
    fn long_output_keeps_both_ends() {
        let shown = shortened(&(1..=100).map(|n| format!("line {n}\n")).collect::<String>());
        assert!(shown.contains("line 30\n[40 lines left out]\nline 71\n") && shown.ends_with("line 100\n"), "{shown}");
    }
}
