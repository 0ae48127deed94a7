//! Builds a program as a user would, and learns from the same run which files the compiler used.

pub mod bitcode;
pub mod holes;
mod inputs;

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use inputs::{Inputs, Role, TRACING_VARIABLE};

use super::process::{End, Finished};
use super::report::{Outcome, StageResult};
use super::setup::Setup;
use crate::checks::{Finding, Rule};
use crate::evidence::toolchain::scripts::Scripts;
use crate::stack::target::Target;
use crate::stack::{Component, Stack};

/// What clang says of targets that no stack can build, such as `gfx1030:xnack+`, or `gfx90a` beside `gfx90a:xnack+`.
const BAD_TARGETS: [&str; 2] = ["error: invalid target ID", "error: invalid offload arch combinations"];
const FAST_MATHS: [&str; 5] =
    ["-ffast-math", "-ffinite-math-only", "-Ofast", "-funsafe-math-optimizations", "-fgpu-flush-denormals-to-zero"];
const FAST_BITCODE: [&str; 3] = ["oclc_finite_only_on.bc", "oclc_unsafe_math_on.bc", "oclc_daz_opt_on.bc"];

#[derive(Clone, Debug)]
pub enum Compiler {
    Hipcc(PathBuf),
    Clang(PathBuf),
}

/// A program to build in the work directory.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub source: &'a str,
    pub name: &'a str,
    pub targets: &'a [Target],
    /// Each as `-l` takes it.
    pub libraries: &'a [&'a str],
}

pub struct Build {
    pub program: StageResult<PathBuf>,
    /// A build that fails has still used some.
    pub inputs: Inputs,
}

impl Compiler {
    pub fn find(setup: &Setup) -> StageResult<Self> {
        let stack = setup.stack();
        let needed = [Component::HipHeaders, Component::HipRuntime, Component::Clang, Component::Bitcode];
        let lacking: Vec<_> = needed.iter().filter(|c| stack.place(**c).is_none()).map(|c| c.description()).collect();
        if !lacking.is_empty() {
            let detail = format!("the stack cannot build a HIP program: it lacks {}", lacking.join(", "));
            let hint = format!("install what is missing; `rocmenv show {}` lists what was found", stack.id);
            return Err(Outcome::failed(detail).hint(hint));
        }
        let not_found =
            |detail| Outcome::failed(detail).hint(format!("run  eval \"$(rocmenv activate {})\"", stack.id));
        if stack.place(Component::Hipcc).is_some() {
            return setup.find("hipcc").map(Self::Hipcc).ok_or_else(|| not_found("there is no hipcc on PATH"));
        }
        // Activation leaves HIPCXX out for a user with nowhere to write its script, such as a health check.
        let clang = setup.env.path("HIPCXX").or(stack.place(Component::Clang).map(|clang| clang.path.as_path()));
        let clang = clang.and_then(|clang| setup.find(clang));
        clang.map(Self::Clang).ok_or_else(|| not_found("the stack has no hipcc, and HIPCXX names no program"))
    }

    pub fn path(&self) -> &Path {
        let (Self::Hipcc(path) | Self::Clang(path)) = self;
        path
    }

    pub fn build(&self, setup: &Setup, program: &Program) -> Build {
        let traced = match setup.run(self.command(setup, program).args(inputs::TRACING).envs([TRACING_VARIABLE])) {
            Ok(traced) => traced,
            Err(outcome) => return Build { program: Err(outcome), inputs: Inputs::default() },
        };
        let (path, inputs) = (setup.dir.join(program.name), Inputs::of(&traced));
        let built = match traced.end {
            _ if traced.succeeded() && path.is_file() => Ok(path),
            _ if traced.succeeded() => {
                let detail = format!("{} succeeded, but wrote no program", self.path().display());
                Err(Outcome { detail, ..setup.failure(&traced) })
            }
            // The tracing buries the error, so show a plain run if that fails too.
            End::Exited(_) => match setup.succeed(&mut self.command(setup, program)) {
                Ok(_) => Err(setup.failure(&traced)),
                Err(plain) if BAD_TARGETS.iter().any(|words| traced.output().contains(words)) => {
                    Err(plain.not_set_up())
                }
                Err(plain) => match space_in_path(setup.stack())
                    .or_else(|| missing_tool(setup, &inputs))
                    .or_else(|| empty_header(setup.stack(), &inputs))
                {
                    Some(cause) => Err(Outcome { log: plain.log, ..cause.into() }),
                    None => Err(plain),
                },
            },
            _ => Err(setup.failure(&traced)),
        };
        Build { program: built, inputs }
    }

    /// A script that ends in a pipe makes `make` go on after an error.
    pub fn hides_failures(&self, setup: &Setup, program: &Program) -> Option<Finding> {
        let absent = Program { source: "absent.hip", name: "absent", ..*program };
        setup.ask(&mut self.command(setup, &absent)).filter(Finished::succeeded)?;
        let message = format!("{} exits with 0 when a build fails", self.path().display());
        Some(Finding::error(
            Rule::DamagedFile,
            message,
            "make it, and each script that it runs, pass clang's status on",
        ))
    }

    /// Names are relative, since hipcc passes its arguments through a shell.
    fn command(&self, setup: &Setup, program: &Program) -> Command {
        let mut command = setup.command(self.path());
        command.args(program.targets.iter().map(|target| format!("--offload-arch={target}")));
        command.args(["-O2", program.source, "-o", program.name]);
        if let (Self::Clang(_), Some(runtime)) = (self, setup.stack().place(Component::HipRuntime)) {
            command.arg(format!("-l{}", link_name(&runtime.path)));
        }
        command.args(program.libraries.iter().map(|library| format!("-l{library}")));
        command
    }
}

/// What follows `-l` for this library. Without the development link, only its whole name finds it.
pub fn link_name(library: &Path) -> String {
    let file = library.file_name().unwrap_or_default().to_string_lossy();
    match file.strip_prefix("lib").and_then(|name| name.strip_suffix(".so")) {
        Some(name) => name.to_owned(),
        None => format!(":{file}"),
    }
}

/// hipcc and clang's variables split paths at spaces, and the errors that follow point everywhere else.
fn space_in_path(stack: &Stack) -> Option<Finding> {
    let has_space = |path: &&PathBuf| path.as_os_str().as_bytes().iter().any(u8::is_ascii_whitespace);
    let prefix = stack.prefixes.iter().map(|prefix| &prefix.path).find(has_space)?;
    let message = format!("the stack's path, {}, has a space, at which ROCm's tools split it", prefix.display());
    Some(Finding::error(Rule::SpaceInPath, message, "move the stack to a path without spaces, or mount it at one"))
}

/// clang says that it cannot execute a command, but not which.
fn missing_tool(setup: &Setup, inputs: &Inputs) -> Option<Finding> {
    let mut tools = inputs.0.iter().filter(|(_, role)| matches!(role, Role::ClangTool | Role::HostTool));
    let (tool, role) = tools.find(|(tool, _)| setup.find(tool).is_none())?;
    let message = format!("clang needs {} for this build, and finds no such program", tool.display());
    let rule = if role.must_be_the_stacks() { Rule::DamagedFile } else { Rule::NoHostTool };
    Some(Finding::error(rule, message, "install the package that has it"))
}

/// The compiler complains only of what the header should have declared.
fn empty_header(stack: &Stack, inputs: &Inputs) -> Option<Finding> {
    let is_empty = |file: &&PathBuf| stack.contains(file) && file.metadata().is_ok_and(|found| found.len() == 0);
    let message = format!("{} is empty", inputs.0.keys().find(is_empty)?.display());
    Some(Finding::error(Rule::DamagedFile, message, "restore the file, or install its package again"))
}

/// Where the flag comes from a file of the stack, no user has asked for it. A script may merely know the flag, so there
/// the build has to show it.
pub fn imposed_fast_maths(stack: &Stack, inputs: &Inputs) -> Option<Finding> {
    let was_fast = inputs.0.keys().any(|file| FAST_BITCODE.iter().any(|name| file.ends_with(name)));
    let scripts = Scripts::of(stack);
    let (file, _) = scripts.find(|word| FAST_MATHS.contains(&word))?;
    let message = format!("{} makes every build use fast maths, which changes results", file.display());
    (was_fast || file.extension() == Some("cfg".as_ref()))
        .then(|| Finding::error(Rule::DamagedFile, message, "take the flag for fast maths out of that file"))
}
