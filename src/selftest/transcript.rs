//! What the selftest's programs say, as `programs/report.h` writes it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use memchr::memmem;

/// It may follow a launcher's label for the task.
const MARK: &[u8] = b"rocmenv: ";

/// A launcher may start several tasks. Their lines add up.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Transcript {
    pub nodes: BTreeSet<String>,
    /// The error number from a failed check of `/dev/kfd`.
    pub kfd_error: Option<i32>,
    /// As `NAME=value`.
    pub masks: BTreeSet<String>,
    pub libraries: BTreeSet<PathBuf>,
    /// `HIP_VERSION` of the headers and of the runtime.
    pub versions: Option<(u32, u32)>,
    /// How many devices each task found.
    pub counts: Vec<usize>,
    /// The target of each device that was tried, by its number.
    pub devices: BTreeMap<u32, String>,
    pub values: Vec<(u32, Vec<u32>)>,
    /// The first HIP call that failed, in a sentence.
    pub error: Option<String>,
    pub platforms: Vec<String>,
}

pub fn has_begun(output: &[u8]) -> bool {
    memmem::find(output, MARK).is_some()
}

impl Transcript {
    pub fn parse(stdout: &[u8]) -> Self {
        let mut transcript = Self::default();
        for line in stdout.split(|&byte| byte == b'\n') {
            if let Some(start) = memmem::find(line, MARK) {
                transcript.take(line[start + MARK.len()..].trim_ascii_end());
            }
        }
        transcript
    }

    /// A line that makes no sense adds nothing, and so cannot count towards a pass.
    fn take(&mut self, line: &[u8]) -> Option<()> {
        if let Some(path) = line.strip_prefix(b"library ") {
            self.libraries.insert(OsStr::from_bytes(path).into());
            return Some(());
        }
        let line = String::from_utf8_lossy(line);
        let (fact, text) = line.split_once(' ')?;
        let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
        match fact {
            "node" => {
                self.nodes.insert(text.to_owned());
            }
            "kfd" => self.kfd_error = self.kfd_error.or(text.parse().ok().filter(|&errno| errno != 0)),
            "mask" => {
                self.masks.insert(text.to_owned());
            }
            "versions" => self.versions = Some((first.parse().ok()?, rest.parse().ok()?)),
            "devices" => self.counts.push(text.parse().ok()?),
            "device" => {
                self.devices.insert(first.parse().ok()?, rest.to_owned());
            }
            "values" => {
                let values = rest.split(' ').map(|word| u32::from_str_radix(word, 16).ok());
                self.values.push((first.parse().ok()?, values.collect::<Option<_>>()?));
            }
            "error" => {
                let device = self.devices.keys().last().map(|device| format!(" on device {device}"));
                self.error.get_or_insert(format!("{rest} returned {first}{}", device.unwrap_or_default()));
            }
            "platform" => self.platforms.push(text.to_owned()),
            _ => {}
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_and_other_output_are_passed_over() {
        let text = b"motd\n0: rocmenv: devices 2\r\n1: rocmenv: values 1 0000000a ff\nrocmenv: library /a b/\xff.so\n";
        let transcript = Transcript::parse(text);
        assert_eq!((transcript.counts, transcript.values), (vec![2], vec![(1, vec![10, 255])]));
        assert_eq!(transcript.libraries, [OsStr::from_bytes(b"/a b/\xff.so").into()].into());
    }

    #[test]
    fn garbled_lines_add_nothing() {
        let text = b"rocmenv: values 0 12 zz\nrocmenv: devices -1\nrocmenv: \nrocmenv: versions 1";
        assert_eq!(Transcript::parse(text), Transcript::default());
    }
}
