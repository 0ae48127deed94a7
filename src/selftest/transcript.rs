//! What the selftest's programs say, as `programs/report.h` writes it.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use memchr::memmem;
use serde::{Deserialize, Serialize};

/// Starts what is meant for rocmenv. Other output may come before it on the line.
pub const MARK: &str = "rocmenv: ";

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Transcript {
    pub libraries: BTreeSet<PathBuf>,
    /// `HIP_VERSION` of the headers and of the runtime.
    pub versions: Option<(u32, u32)>,
    /// How many devices the runtime found.
    pub count: Option<usize>,
    /// Those that were tried, in order.
    pub gpus: Vec<FoundGpu>,
    /// By the device's number.
    pub values: Vec<(u32, Vec<u32>)>,
    /// The first HIP call that failed, in a sentence.
    pub error: Option<String>,
    /// The first wrong result of `programs/ordinary.h`, in a sentence.
    pub wrong_maths: Option<String>,
    pub wrong_operation: Option<String>,
    /// A member of `hipDeviceProp_t` that differs from the same attribute, in a sentence.
    pub wrong_layout: Option<String>,
    pub platforms: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FoundGpu {
    /// On the PCI bus.
    pub address: String,
    pub target: String,
}

impl FoundGpu {
    pub fn processor(&self) -> &str {
        self.target.split(':').next().unwrap_or_default()
    }
}

impl Transcript {
    pub fn parse(stdout: &[u8]) -> Self {
        let mut transcript = Self::default();
        for line in stdout.split(|&byte| byte == b'\n') {
            if let Some(start) = memmem::find(line, MARK.as_bytes()) {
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
            "versions" => self.versions = Some((first.parse().ok()?, rest.parse().ok()?)),
            "devices" => self.count = Some(text.parse().ok()?),
            "device" => self.gpus.push(FoundGpu { address: first.to_owned(), target: rest.to_owned() }),
            "values" => {
                let values = rest.split(' ').map(|word| u32::from_str_radix(word, 16).ok());
                self.values.push((first.parse().ok()?, values.collect::<Option<_>>()?));
            }
            "error" => {
                let (call, device) = rest.rsplit_once(' ')?;
                let place = device.parse::<u32>().map(|device| format!(" on device {device}")).unwrap_or_default();
                self.error.get_or_insert(format!("{call} returned {first}{place}"));
            }
            "maths" => _ = self.wrong_maths.get_or_insert(format!("on device {first}, {rest}")),
            "wrong" => _ = self.wrong_operation.get_or_insert(format!("on device {first}, {rest}")),
            "layout" => self.wrong_layout = Some(text.to_owned()),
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
    fn other_output_is_passed_over() {
        let text = b"log\nmore rocmenv: devices 2\r\nrocmenv: values 1 0000000a ff\nrocmenv: library /a b/\xff.so\n";
        let transcript = Transcript::parse(text);
        assert_eq!((transcript.count, transcript.values), (Some(2), vec![(1, vec![10, 255])]));
        assert_eq!(transcript.libraries, [OsStr::from_bytes(b"/a b/\xff.so").into()].into());
    }

    #[test]
    fn garbled_lines_add_nothing() {
        let text = b"rocmenv: values 0 12 zz\nrocmenv: devices -1\nrocmenv: \nrocmenv: versions 1";
        assert_eq!(Transcript::parse(text), Transcript::default());
    }
}
