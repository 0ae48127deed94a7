//! The programs and files that a build used, read from what its tools print.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::selftest::process::Finished;

/// clang prints its commands and the headers, and the linker its inputs. `-H` leaves out the headers that clang
/// includes by itself, and so they are taken from a rule for make, on stdout.
pub const TRACING: [&str; 5] = ["-v", "-H", "-MD", "-MF-", "-Wl,--trace"];

/// From clang 23 a wrapper links the device's code through a second clang, which gets no `-v` but obeys this.
pub const TRACING_VARIABLE: (&str, &str) = ("CC_PRINT_OPTIONS", "1");

/// The host's linker and assembler, unless their command is for a GPU.
const HOST_TOOLS: [&str; 7] = ["ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold", "as", "objcopy"];

/// What a file was to the build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Clang,
    /// A program that clang ran, such as lld or the bundler.
    ClangTool,
    ClangHeader,
    HipHeader,
    Bitcode,
    HipRuntime,
    /// The roles from here on may be filled by the system.
    HostTool,
    OtherHeader,
    OtherLibrary,
}

/// Paths as the tools spelled them.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Inputs(pub BTreeMap<PathBuf, Role>);

impl Role {
    pub fn must_be_the_stacks(self) -> bool {
        self < Self::HostTool
    }

    /// What to call `file` in a sentence.
    pub fn describe(self, file: &Path) -> String {
        match self {
            Self::Clang => "clang".into(),
            Self::ClangHeader => "clang's headers".into(),
            Self::HipHeader => "HIP's headers".into(),
            Self::Bitcode => "the device bitcode".into(),
            Self::HipRuntime => "the HIP runtime".into(),
            Self::OtherHeader => "a header".into(),
            Self::OtherLibrary => "a library".into(),
            Self::ClangTool | Self::HostTool => file_name(file),
        }
    }
}

impl Inputs {
    pub fn of(traced: &Finished) -> Self {
        let mut inputs = Self::default();
        for stream in [&traced.stdout, &traced.stderr] {
            inputs.read(stream);
        }
        inputs
    }

    pub fn has(&self, role: Role) -> bool {
        self.0.values().any(|seen| *seen == role)
    }

    fn read(&mut self, output: &[u8]) {
        let mut is_in_rule = false;
        for line in output.split(|&byte| byte == b'\n') {
            if is_in_rule {
                for header in words(line, false) {
                    self.add_header(&header);
                }
            } else if line.starts_with(b" \"") {
                self.add_command(&words(line, true));
            } else if let Some(header) = included_header(line) {
                self.add_header(&header);
            } else if line.starts_with(b"/") {
                let role = if file_name(&path(line)).starts_with("libamdhip64.so") {
                    Role::HipRuntime
                } else {
                    Role::OtherLibrary
                };
                self.0.entry(path(line)).or_insert(role);
            }
            is_in_rule = line.ends_with(b" \\");
        }
    }

    fn add_command(&mut self, words: &[PathBuf]) {
        let Some(program) = words.first() else { return };
        let name = file_name(program);
        // A cross toolchain puts its triple before the name.
        let is_host_tool = HOST_TOOLS.iter().any(|tool| name.rsplit('-').next() == Some(tool));
        let mut options = words.iter().filter_map(|word| word.to_str());
        let is_for_gpu = options.any(|word| word == "elf64_amdgpu" || word.starts_with("-plugin-opt=mcpu=gfx"));
        let role = match words.get(1).and_then(|word| word.to_str()) {
            Some("-cc1" | "-cc1as") => Role::Clang,
            _ if !is_for_gpu && (is_host_tool || name.starts_with("ld.lld")) => Role::HostTool,
            _ => Role::ClangTool,
        };
        // One ld.lld may link for both.
        let known = self.0.entry(program.clone()).or_insert(role);
        *known = role.min(*known);
        // The wrapper is told which program packs the device's code, and prints nothing when it runs it.
        if words.iter().any(|word| word.as_os_str() == "--emit-fatbin-only") {
            let packer = words.iter().find_map(|word| word.as_os_str().as_bytes().strip_prefix(b"--linker-path="));
            self.0.extend(packer.map(|packer| (path(packer), Role::ClangTool)));
        }
        for pair in words.windows(2) {
            if matches!(pair[0].to_str(), Some("-mlink-builtin-bitcode" | "-mlink-bitcode-file")) {
                self.0.insert(pair[1].clone(), Role::Bitcode);
            }
        }
    }

    fn add_header(&mut self, header: &Path) {
        // A stack's prefix may itself be called `hip`, and hold a compiler's headers further down.
        let role = if header.ancestors().skip(1).take(2).any(|folder| folder.ends_with("include/hip")) {
            Role::HipHeader
        } else if file_name(header).starts_with("__clang_") {
            Role::ClangHeader
        } else {
            Role::OtherHeader
        };
        self.0.insert(header.to_owned(), role);
    }
}

/// `-H` prints a dot for each level of inclusion, a space, and the path with backslashes doubled.
fn included_header(line: &[u8]) -> Option<PathBuf> {
    let depth = line.iter().take_while(|&&byte| byte == b'.').count();
    if depth == 0 {
        return None;
    }
    let mut bytes = line[depth..].strip_prefix(b" ")?.iter();
    let mut name = Vec::new();
    while let Some(byte) = bytes.next() {
        name.extend(if *byte == b'\\' { bytes.next() } else { Some(byte) });
    }
    Some(path(&name))
}

/// Splits at the spaces that no backslash hides. A command also has quotes, and a rule for make doubles its dollars.
fn words(line: &[u8], is_command: bool) -> Vec<PathBuf> {
    let (mut words, mut word, mut is_quoted) = (Vec::new(), Vec::new(), false);
    let mut bytes = line.iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' if is_command => is_quoted = !is_quoted,
            b'$' if !is_command => word.extend(bytes.next()),
            b'\\' => word.extend(bytes.next()),
            b' ' if !is_quoted => words.push(std::mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.push(word);
    words.iter().filter(|word| !word.is_empty()).map(|word| path(word)).collect()
}

fn path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_program_and_file_is_read_through_its_quoting() {
        let output = r#" "/a b/clang" -cc1 -mlink-builtin-bitcode "/a \"b\$/ocml.bc" -mlink-builtin-bitcode /c/hip.bc
clang -cc1 version 15.0.6
 /a/search/path
.. /a b\\/include/hip/amd_detail/host_defines.h
. /opt/hip/lib/clang/include/stddef.h
selftest: selftest.hip \
  /a\ b/__clang_hip_math.h /a$$/include/hip/hip_version.h \
  /usr/include/stdio.h
 "/other/lld" -flavor gnu
 "/d/clang-linker-wrapper" "--linker-path=/d/bundler" "--emit-fatbin-only"
 "/d/ld.lld" "-shared" "-plugin-opt=mcpu=gfx90a"
 "/d/ld.lld" "-pie"
 "/usr/bin/x86_64-linux-gnu-ld" -pie
/a b/lib/libamdhip64.so
/lib/libc.so"#;
        let mut inputs = Inputs::default();
        inputs.read(output.as_bytes());
        let expected = [
            ("/a b/clang", Role::Clang),
            ("/a \"b$/ocml.bc", Role::Bitcode),
            ("/c/hip.bc", Role::Bitcode),
            (r"/a b\/include/hip/amd_detail/host_defines.h", Role::HipHeader),
            ("/opt/hip/lib/clang/include/stddef.h", Role::OtherHeader),
            ("/a b/__clang_hip_math.h", Role::ClangHeader),
            ("/a$/include/hip/hip_version.h", Role::HipHeader),
            ("/usr/include/stdio.h", Role::OtherHeader),
            ("/other/lld", Role::ClangTool),
            ("/d/clang-linker-wrapper", Role::ClangTool),
            ("/d/bundler", Role::ClangTool),
            ("/d/ld.lld", Role::ClangTool),
            ("/usr/bin/x86_64-linux-gnu-ld", Role::HostTool),
            ("/a b/lib/libamdhip64.so", Role::HipRuntime),
            ("/lib/libc.so", Role::OtherLibrary),
        ];
        assert_eq!(inputs.0, expected.map(|(path, role)| (path.into(), role)).into());
    }
}
