//! The files that CMake writes for make and Ninja, which hold the flags where there is no `compile_commands.json`.

use std::io::BufReader;
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::files;

/// CMake writes it when it generates the build, and so only after a configuration that succeeded.
pub const TARGET_FOLDERS: &str = "CMakeFiles/TargetDirectories.txt";

/// Whether the C++ compiler is given flags for GPU code, as it is for a target that links hip::device.
pub fn compiles_gpu_code_as_cxx(dir: &Path) -> Result<bool> {
    let in_make = |folder: &str| {
        any_line(&Path::new(folder).join("flags.make"), |line| Ok(line.starts_with("CXX_FLAGS") && is_for_gpu(line)))
    };
    Ok(any_line(&dir.join(TARGET_FOLDERS), in_make)? || any_line(&dir.join("build.ninja"), in_ninja())?)
}

/// A rule's flags are on a later line than its compiler.
fn in_ninja() -> impl FnMut(&str) -> Result<bool> {
    let mut is_cxx = false;
    move |line| {
        if line.starts_with("build ") {
            is_cxx = line.contains(": CXX_COMPILER_");
        }
        Ok(is_cxx && line.starts_with("  FLAGS = ") && is_for_gpu(line))
    }
}

fn is_for_gpu(flags: &str) -> bool {
    flags.contains(" --offload-arch=") || flags.contains(" -x hip")
}

/// A file that cannot be opened has none.
fn any_line(file: &Path, mut fits: impl FnMut(&str) -> Result<bool>) -> Result<bool> {
    for line in files::open(file).into_iter().flat_map(|file| files::lines(BufReader::new(file))) {
        if fits(&line.map_err(|cause| Error::at("read", file, cause))?)? {
            return Ok(true);
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_flags_of_the_cxx_compiler_count() {
        let with_rule = |rule: &str| {
            let text = format!(
                "build a.o: CXX_COMPILER__a a.cpp\n  FLAGS = -O2\nbuild g.o: {rule}__g g.cpp\n  FLAGS = -x hip"
            );
            text.lines().map(in_ninja()).any(Result::unwrap)
        };
        assert!(with_rule("CXX_COMPILER"));
        assert!(!with_rule("HIP_COMPILER"));
    }
}
