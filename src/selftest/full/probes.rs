//! Small programs that use one library of the stack each. A library that crashes takes only its probe with it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Command;
use std::slice;

use super::Tools;
use crate::base::files;
use crate::checks::{Finding, Rule};
use crate::selftest::build::{Program, link_name};
use crate::selftest::inspect;
use crate::selftest::process::Finished;
use crate::selftest::provenance::Provenance;
use crate::selftest::report::{Outcome, StageResult};
use crate::selftest::transcript::Transcript;
use crate::stack::{Component, Place};

const AMD_PLATFORM: &str = "AMD Accelerated Parallel Processing";
/// As in `programs/opencl.hip`.
const NO_LOADER: i32 = 77;

pub fn hiprtc(tools: Tools) -> StageResult<Outcome> {
    let setup = tools.setup;
    let headers = tools.place(Component::HipHeaders)?;
    if !headers.dir.join("hip/hiprtc.h").exists() {
        return Err(Outcome::skipped("the stack has no hip/hiprtc.h"));
    }
    // Up to 5.x it may be part of the runtime.
    let is_hiprtc = |file: &PathBuf| file.file_name().is_some_and(|name| name.as_bytes().starts_with(b"libhiprtc.so"));
    let library = files::children(&tools.place(Component::HipRuntime)?.dir).into_iter().find(is_hiprtc);
    let library = library.as_deref().map(link_name);
    let include = setup.env.path("ROCM_PATH").map_or_else(|| headers.dir.clone(), |root| root.join("include"));
    let mut search = OsString::from("-I");
    search.push(&include);

    let mut probe = tools.probe("hiprtc", library.as_deref().as_slice())?;
    let finished = setup.succeed(probe.arg(format!("--gpu-architecture={}", tools.target)).arg(search))?;
    inspect::targets(&setup.dir.join("hiprtc.co"), slice::from_ref(tools.target))?;
    let detail = format!("compiled a kernel for {} with a header from {}", tools.target, include.display());
    Ok(tools.judge_libraries(Outcome::passed(detail), &finished))
}

pub fn roctx(tools: Tools) -> StageResult<Outcome> {
    let library = &tools.place(Component::Roctx)?.path;
    let finished = tools.setup.succeed(&mut tools.probe("roctx", &[&link_name(library)])?)?;
    let file = library.file_name().unwrap_or_default().display();
    Ok(tools.judge_libraries(Outcome::passed(format!("linked and called {file}")), &finished))
}

pub fn opencl(tools: Tools) -> StageResult<Outcome> {
    let library = tools.place(Component::Opencl)?.path.display();
    let finished = tools.setup.run(&mut tools.probe("opencl", &["dl"])?)?;
    match finished.code() {
        Some(0) => {}
        Some(NO_LOADER) => return Err(Outcome::skipped(format!("no OpenCL loader: {}", finished.output().trim()))),
        _ => return Err(tools.setup.failure(&finished)),
    }
    let platforms = Transcript::parse(&finished.stdout).platforms;
    if !platforms.iter().any(|name| name == AMD_PLATFORM) {
        let listed = if platforms.is_empty() { "none".to_owned() } else { platforms.join(", ") };
        let fix = format!("check that {library} loads, and that OCL_ICD_VENDORS or /etc/OpenCL/vendors names it");
        return Err(Finding::error(
            Rule::NoOpenclPlatform,
            format!("AMD's is not among OpenCL's platforms ({listed})"),
            fix,
        )
        .into());
    }
    Ok(tools.judge_libraries(Outcome::passed(format!("{AMD_PLATFORM} is listed")), &finished))
}

impl<'a> Tools<'a> {
    /// Skips the stage if the stack lacks the component.
    fn place(self, component: Component) -> StageResult<&'a Place> {
        let absent = || Outcome::skipped(format!("the stack has no {}", component.description()));
        self.setup.stack().place(component).ok_or_else(absent)
    }

    fn probe(self, name: &str, libraries: &[&str]) -> StageResult<Command> {
        let program =
            Program { source: &format!("{name}.hip"), name, targets: slice::from_ref(self.target), libraries };
        Ok(self.setup.program(&self.compiler.build(self.setup, &program).program?, None))
    }

    fn judge_libraries(self, outcome: Outcome, finished: &Finished) -> Outcome {
        outcome.with(self.foreign_libraries(finished))
    }

    pub(super) fn foreign_libraries(self, finished: &Finished) -> Vec<Finding> {
        Provenance::new(self.setup).of_libraries(Transcript::parse(&finished.stdout).libraries)
    }
}
