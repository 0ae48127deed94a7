//! Compiler flags as variables such as CXXFLAGS hold them.

mod clean;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::files;
pub use clean::without_paths;

/// Options whose argument is a path, or a colon list of paths. It may be joined to them, or come next.
const PATH_OPTIONS: &str = "-I -L -B -F -R -T -isystem -idirafter -iquote -include -imacros -isysroot -cxx-isystem \
    -internal-isystem -internal-externc-isystem -resource-dir -gcc-toolchain -mlink-bitcode-file \
    -mlink-builtin-bitcode -load -plugin -rpath -rpath-link --rpath --rpath-link --library-path --library-directory \
    --include-directory --sysroot --config --rocm-path --hip-path --rocm-device-lib-path --hip-device-lib-path";

/// They go with rocmenv's flags in CCC_OVERRIDE_OPTIONS, and are pointless alone.
pub const LEAD_WORDS: [&str; 5] =
    ["#", "+-Qunused-arguments", "^-Qunused-arguments", "^--start-no-unused-arguments", "^--end-no-unused-arguments"];

/// Splits at unquoted white space. Unlike shell-words it keeps each word's quotes and takes any
/// bytes, so the words that stay are written back as the user typed them.
pub fn words(value: Option<&OsStr>) -> Vec<&OsStr> {
    let pieces = split_unquoted(value.unwrap_or_default().as_bytes(), |byte| byte.is_ascii_whitespace());
    pieces.into_iter().filter(|word| !word.is_empty()).map(OsStr::from_bytes).collect()
}

/// The absolute paths in `-I/x`, `--rocm-path=/x`, `-Wl,-rpath,/x:/y`, CMake's `-DA=/x;/y` and the like.
pub fn paths_in_flag(word: &OsStr) -> impl Iterator<Item = &Path> {
    word.as_bytes().split(|byte| b",=:;\"'".contains(byte)).filter_map(|piece| {
        let (before, path) = piece.split_at(piece.iter().position(|&byte| byte == b'/')?);
        let option = split_mark(before).1;
        let path = Path::new(OsStr::from_bytes(path));
        ((option.is_empty() || is_path_option(option)) && files::is_within_path_limits(path)).then_some(path)
    })
}

fn is_path_option(text: &[u8]) -> bool {
    PATH_OPTIONS.split(' ').any(|option| option.as_bytes() == text)
}

/// CCC_OVERRIDE_OPTIONS marks its flags with `+` or `^`.
fn split_mark(word: &[u8]) -> (&[u8], &[u8]) {
    word.split_at(usize::from(matches!(word.first(), Some(b'+' | b'^'))))
}

fn split_unquoted(text: &[u8], is_separator: impl Fn(u8) -> bool) -> Vec<&[u8]> {
    let (mut quote, mut is_escaped) = (None, false);
    let separates = |&byte: &u8| {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' if quote != Some(b'\'') => is_escaped = true,
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ => return quote.is_none() && is_separator(byte),
        }
        false
    };
    text.split(separates).collect()
}
