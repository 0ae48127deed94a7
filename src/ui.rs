//! The only writer to the terminal. Data goes to stdout, and all else to stderr.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};

use crate::base::error::{Error, Result};
pub use crate::base::text::plain;
use crate::checks::Finding;

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
const HINT: Style = AnsiColor::Cyan.on_default().bold();

/// Writes bytes to stdout exactly: shell code, JSON, a modulefile.
pub fn data(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    written(stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

/// Writes text for people to stdout. Its colours are dropped unless the terminal and NO_COLOR allow them.
pub fn report(text: &str) -> Result<()> {
    written(anstream::stdout().write_all(text.as_bytes()))
}

/// Writes a line for people to stderr, coloured likewise.
pub fn progress(line: &str) {
    // With stderr closed there is no one left to tell.
    let _ = anstream::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Passes on what another program wrote, byte for byte, to stderr.
pub fn relay(bytes: &[u8]) {
    let _ = io::stderr().write_all(bytes);
}

pub fn warn(message: &str) {
    progress(&format!("{} {}", paint(CAUTION, "warning:"), plain(message)));
}

pub fn warn_all<'a>(messages: impl IntoIterator<Item = &'a String>) {
    for message in messages {
        warn(message);
    }
}

/// Says what rocmenv has done that the user might not expect.
pub fn note_all(messages: &[String]) {
    for message in messages {
        progress(&format!("rocmenv: {}", plain(message)));
    }
}

pub fn hint(message: &str) {
    progress(&format!("{} {}", paint(HINT, "hint:"), plain(message)));
}

pub fn error(error: &Error) {
    progress(&format!("{} {}", paint(BAD, "error:"), plain(&error.message)));
    if let Some(message) = &error.hint {
        hint(message);
    }
}

/// Prints clap's help, version or complaint to the stream that it belongs on.
pub fn usage(message: &clap::Error) {
    let _ = message.print();
}

pub fn stdout_is_terminal() -> bool {
    io::stdout().is_terminal()
}

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", plain(text))
}

/// Aligned columns under a header.
pub fn table(header: &[&str], rows: &[Vec<String>]) -> String {
    let header: Vec<String> = header.iter().map(|title| paint(STRONG, title)).collect();
    let width = |cell: &str| anstream::adapter::strip_str(cell).map(|text| text.chars().count()).sum::<usize>();
    let lines = || [&header].into_iter().chain(rows);
    let widest = |column: usize| lines().filter_map(|row| row.get(column)).map(|cell| width(cell)).max().unwrap_or(0);
    let widths: Vec<usize> = (0..header.len()).map(widest).collect();
    let line = |row: &Vec<String>| {
        let cells =
            row.iter().zip(&widths).map(|(cell, widest)| format!("{cell}{}", " ".repeat(widest + 2 - width(cell))));
        format!("{}\n", cells.collect::<String>().trim_end())
    };
    lines().map(line).collect()
}

/// A reader that has seen enough, such as `head`, is no error.
fn written(result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write to stdout: {error}")).hint("check the disk or the redirection"))
        }
        _ => Ok(()),
    }
}

/// `error[kind]: message`, painted.
pub fn headline(finding: &Finding) -> String {
    let style = if finding.is_error() { BAD } else { CAUTION };
    format!("{} {}", paint(style, format!("{}[{}]:", finding.severity, finding.kind)), plain(&finding.message))
}
