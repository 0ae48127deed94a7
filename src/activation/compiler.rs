//! Generated stand-ins for a stack's compiler, where no path in the stack serves all of a variable's readers.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::generated::Content;
use crate::base::files;
use crate::stack::target::Target;
use crate::stack::{Component, Layout, Place, Stack};

const SCRIPT: &str = include_str!("../../shells/hipcxx.sh");
const SIZE_LIMIT: u64 = 1 << 20;

/// CMake takes the compiler's kind from its name, and refuses a path with `hipcc` in it.
pub const SCRIPT_PATH: &str = "bin/clang++";

/// The script that HIPCXX names where there is no hipcc, in a prefix of its own: HIP's CMake files look for clang's
/// libraries beside its `bin`.
pub fn script(clang: &Place) -> Vec<(PathBuf, Content)> {
    let text = [b"#!/bin/sh\nclang=", &quoted(&clang.path)[..], b"\n", SCRIPT.as_bytes()].concat();
    vec![(SCRIPT_PATH.into(), Content::Program(text)), ("lib".into(), Content::Link(clang.prefix.join("lib")))]
}

/// CMake takes its default targets from a program of this name, and from no variable.
pub fn enumerator(targets: &[Target]) -> Vec<(PathBuf, Content)> {
    let text = format!("#!/bin/sh\nprintf '%s\\n' {}\n", Target::join(targets, " "));
    vec![("rocm_agent_enumerator".into(), Content::Program(text.into()))]
}

/// The clang behind a value of HIPCXX. Any other path stands for itself.
pub fn behind(hipcxx: &Path) -> PathBuf {
    let named = || {
        let text = files::read_start_exactly(hipcxx).ok()?;
        let rest = text.strip_prefix(b"#!/bin/sh\nclang='")?;
        // Build folders still name the scripts of release 0.2, which go on with the path of hipcc.
        let end = rest.windows(8).position(|window| window == b"'\n# shel" || window == b"'\nhipcc=")?;
        let pieces: Vec<&[u8]> = rest[..end].split(|&byte| byte == b'\'').step_by(3).collect();
        Some(PathBuf::from(OsStr::from_bytes(&pieces.join(&b'\''))))
    };
    named().unwrap_or_else(|| hipcxx.to_owned())
}

/// A folder with both `clang++`, which most tools run, and `clang++-17` or the like, which Debian's hipconfig runs.
pub enum BothNames {
    In(PathBuf),
    /// A prefix to generate, whose `bin` has them, and whose [`FRONT`] belongs on PATH.
    Generated(Vec<(PathBuf, Content)>),
}

/// Holds the `hipconfig` that keeps CMake from recording the generated folder.
pub const FRONT: &str = "front";

/// `None` where clang's own folder will do.
pub fn with_both_names(stack: &Stack) -> Option<BothNames> {
    if stack.layout != Layout::System {
        return None;
    }
    let (usr_bin, clang) = (&stack.place(Component::Hipcc)?.dir, stack.place(Component::Clang)?);
    let hipconfig = files::read_text(&usr_bin.join("hipconfig.pl"), SIZE_LIMIT).ok()?;
    let versioned = format!("clang++-{}", stack.clang_major()?);
    if !hipconfig.contains(&versioned) || clang.dir.join(&versioned).exists() {
        return None;
    }
    if usr_bin.join("clang++").canonicalize().ok() == clang.path.canonicalize().ok() {
        return Some(BothNames::In(usr_bin.clone()));
    }
    // Through a link, clang would tell CMake that it is installed in the generated folder.
    let start_clang = [b"#!/bin/sh\nexec ", &quoted(&clang.path)[..], b" \"$@\"\n"].concat();
    let start_hipconfig = [
        b"#!/bin/sh\n# CMake asks this, and records the answer.\n[ \"$*\" != --hipclangpath ] || exec printf %s ",
        &quoted(&clang.dir)[..],
        b"\nexec ",
        &quoted(&usr_bin.join("hipconfig")),
        b" \"$@\"\n",
    ];
    let bin = Path::new("bin");
    let mut entries = vec![
        (bin.join(versioned), Content::Program(start_clang)),
        (Path::new(FRONT).join("hipconfig"), Content::Program(start_hipconfig.concat())),
    ];
    for name in files::names(&clang.dir) {
        entries.push((bin.join(&name), Content::Link(clang.dir.join(name))));
    }
    // hipcc also looks in `$HIP_CLANG_PATH/../lib`.
    entries.extend(["lib", "include"].map(|name| (name.into(), Content::Link(clang.prefix.join(name)))));
    Some(BothNames::Generated(entries))
}

fn quoted(path: &Path) -> Vec<u8> {
    let pieces: Vec<&[u8]> = path.as_os_str().as_bytes().split(|&byte| byte == b'\'').collect();
    [b"'", &pieces.join(&b"'\\''"[..])[..], b"'"].concat()
}
