//! Says where in the source an instruction comes from. rocmenv reads the DWARF, so that this library need not.

use alloc::ffi::CString;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ffi::{CStr, c_int};

use crate::protocol::{FOLDER_VARIABLE, ROCMENV};
use crate::sys;
use crate::sys::process::{self, LinkMap};

pub const HOW_TO_GET_LINES: &str = "build with -g or -gline-tables-only to get the line";

pub const INLINED_AT: &str = ", inlined at ";

/// The start of `struct r_debug`, by which the runtime tells debuggers of its code objects.
#[repr(C)]
struct CodeObjects {
    _version: c_int,
    first: *const LinkMap,
}

#[derive(Clone)]
pub struct Place {
    /// As in "a.hip:3 in f, inlined at a.hip:9 in kernel", or else an offset.
    pub text: String,
    pub has_line: bool,
}

/// Nothing if the address is in no code object.
pub fn place_of(pc: u64) -> Option<Place> {
    let (base, uri) = code_object_before(pc)?;
    Some(place_in(&uri, pc - base, "the code object"))
}

/// Of the host's call that returns to this address.
pub fn place_of_call(return_address: u64) -> Option<Place> {
    let (base, path) = process::file_at(return_address)?;
    let (name, path) = if path.is_empty() {
        (sys::program_name(), format!("/proc/{}/exe", sys::getpid()))
    } else {
        (path.clone(), path)
    };
    Some(place_in(
        &format!("file://{}", path.replace('%', "%25").replace('#', "%23")),
        return_address - 1 - base,
        &name,
    ))
}

fn place_in(uri: &str, offset: u64, name: &str) -> Place {
    let frames = ask_rocmenv(uri, offset).unwrap_or_default();
    let frames = Vec::from_iter(frames.lines().filter_map(|line| line.split_once('\t')).map(|(function, line)| {
        if function.is_empty() { line.into() } else { format!("{line} in {}", short_name(function)) }
    }));
    let text = if frames.is_empty() { format!("offset {offset:#x} of {name}") } else { frames.join(INLINED_AT) };
    Place { text, has_line: !frames.is_empty() }
}

fn code_object_before(pc: u64) -> Option<(u64, String)> {
    // SAFETY: the symbol has this layout, and the runtime changes the list only to load or unload code.
    unsafe {
        let list = sys::runtime_symbol(c"_amdgpu_r_debug").cast::<CodeObjects>().as_ref()?;
        let all = core::iter::successors(list.first.as_ref(), |object| object.next.as_ref());
        let object =
            all.filter(|object| object.base <= pc && !object.name.is_null()).max_by_key(|object| object.base)?;
        Some((object.base, CStr::from_ptr(object.name).to_string_lossy().into_owned()))
    }
}

/// A code object that is only in memory, as hipRTC's is, reaches rocmenv through a file.
fn ask_rocmenv(uri: &str, offset: u64) -> Option<String> {
    let number = |name: &str| {
        let digits = uri.rsplit_once('#')?.1.split('&').find_map(|setting| setting.strip_prefix(name))?;
        digits.strip_prefix("0x").map_or(digits.parse(), |digits| u64::from_str_radix(digits, 16)).ok()
    };
    let ask = |file: &str, start: u64, size: Option<u64>| {
        let size = size.map(|size| format!("--size {size}")).unwrap_or_default();
        let rocmenv = format!("LD_PRELOAD= \"${FOLDER_VARIABLE}/{ROCMENV}\"");
        process::output_of(
            &CString::new(format!("{rocmenv} source-lines {file} {start} {offset} {size} 2>/dev/null")).ok()?,
        )
    };
    if let Some(path) = uri.split('#').next()?.strip_prefix("file://") {
        return ask(
            &format!("--encoded '{}'", path.replace('\'', "%27")),
            number("offset=").unwrap_or(0),
            number("size="),
        );
    }
    let name = format!("code-{}-{}", sys::getpid(), sys::nanoseconds());
    let copy = sys::installed_path(&name, b"")?;
    process::dump(&copy, number("offset=")?, number("size=")? as usize);
    let frames = ask(&format!("\"${FOLDER_VARIABLE}/{name}\""), 0, None);
    sys::remove(&copy);
    frames
}

/// Without its result, template arguments and parameters.
pub fn short_name(symbol: &str) -> String {
    let demangled = CString::new(symbol).ok().and_then(|symbol| sys::demangle(&symbol));
    let whole = if symbol.starts_with("_Z") { demangled.as_deref().unwrap_or(symbol) } else { symbol };
    let whole = whole.replace("(anonymous namespace)::", "").replace(" const", "");
    let (mut name, mut depth, mut rest) = (String::new(), 0, whole.as_str());
    while let Some(letter) = rest.chars().next() {
        // The brackets in an operator's name open and close nothing.
        let length = match rest.strip_prefix("operator") {
            Some(after) if after.starts_with("()") => "operator()".len(),
            Some(after) => rest.len() - after.trim_start_matches(['<', '>', '=', '-']).len(),
            None => letter.len_utf8(),
        };
        let was_outside = depth == 0;
        depth += i32::from(matches!(letter, '<' | '(')) - i32::from(matches!(letter, '>' | ')'));
        if was_outside && depth == 0 {
            name += &rest[..length];
        }
        rest = &rest[length..];
    }
    let name = name.trim_end().replace("operator ", "operator\t");
    name.rsplit(' ').next().unwrap_or("").replace('\t', " ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_functions_name_is_shortened() {
        let names = [
            ("add", "add"),
            ("void a::B<int, C<2> >::f<float>(int (*)(int)) const", "a::B::f"),
            ("(anonymous namespace)::g(int)", "g"),
            ("operator<(A, A)", "operator<"),
            ("bool operator< <int>(A, A)", "operator<"),
            ("auto a::f<B>(int)::{lambda(auto:1)#1}::operator()<C>(C) const", "a::f::{lambda#1}::operator()"),
            ("A<int>::operator float() const", "A::operator float"),
        ];
        for (whole, short) in names {
            assert_eq!(super::short_name(whole), short);
        }
    }
}
