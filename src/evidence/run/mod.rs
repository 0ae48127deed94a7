//! Runs a command, and records what it and its children load and print. Nothing else in this layer runs anything.

mod child;
mod trace;

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use tempfile::TempDir;

use super::Evidence;
use super::binary::loader::Library;
use super::log::Log;
use super::program::{Program, rocm_libraries};
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::{files, private};
use crate::knowledge::messages::Messages;
use crate::knowledge::names::{is_cuda_library, is_emulator, is_rocm_library, package_of};
use crate::stack::Layout;
use child::Child;
use trace::Process;

/// How many different programs are examined. A build starts the same few many times.
const PROGRAM_LIMIT: usize = 64;
/// These start processes on other nodes, which see the working directory and not this node's TMPDIR.
const LAUNCHERS: [&str; 8] = ["srun", "mpirun", "mpiexec", "aprun", "jsrun", "flux", "torchrun", "ssh"];

#[derive(Clone, Debug)]
pub struct Run {
    pub command: Vec<OsString>,
    pub status: ExitStatus,
    /// How many processes the loader told of. It tells nothing of a static or set-user-ID program.
    pub processes: usize,
    /// The Python packages whose libraries they loaded, by their folders.
    pub packages: BTreeSet<String>,
    /// Whether one of them loaded the emulator.
    pub was_emulated: bool,
}

/// Adds the run, its output, and each of its programs that has to do with ROCm. `relay` is given the output as it comes.
pub fn observe(
    evidence: &mut Evidence,
    host: &Host,
    command: &[OsString],
    messages: &Messages,
    relay: fn(&[u8]),
) -> Result<()> {
    let (program, arguments) = command.split_first().ok_or_else(|| Error::usage("there is no command to run"))?;
    let traces = trace_folder(evidence, host, Path::new(program))?;
    let mut process = Command::new(program);
    process.args(arguments).env_clear().envs(evidence.env.iter());
    process.env("LD_DEBUG", "files,libs").env("LD_DEBUG_OUTPUT", traces.path().join("trace"));

    let failed = |cause| Error::at("run", Path::new(program), cause).hint("name a program on PATH, or give its path");
    let mut child = Child::start(process, relay).map_err(failed)?;
    evidence.log = Some(Log::scan(&mut child, messages).map_err(failed)?);
    let status = child.process.wait().map_err(failed)?;
    let mut run =
        Run { command: command.to_vec(), status, processes: 0, packages: BTreeSet::new(), was_emulated: false };
    evidence.programs = programs_in(evidence, traces.path(), &mut run);
    evidence.run = Some(run);
    Ok(())
}

impl Run {
    /// The Python that the command starts with, as it names it.
    pub fn python(&self) -> Option<&Path> {
        let program = Path::new(self.command.first()?);
        program.file_name()?.to_string_lossy().starts_with("python").then_some(program)
    }
}

/// A loader that cannot open its file in there writes to the program's standard output instead.
fn trace_folder(evidence: &Evidence, host: &Host, program: &Path) -> Result<TempDir> {
    let is_launcher = LAUNCHERS.iter().any(|name| program.ends_with(name));
    let is_in_job =
        ["SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_URI"].iter().any(|id| evidence.env.path(id).is_some());
    let shared = (is_launcher || is_in_job).then(|| evidence.working_dir.to_owned());
    private::first_of(shared.into_iter().chain(private::places(host)), ".rocmenv-run-", Ok)
}

/// The programs that are worth examining. All are counted in `run`.
fn programs_in(evidence: &Evidence, traces: &Path, run: &mut Run) -> Vec<Program> {
    let (mut programs, mut seen) = (Vec::new(), HashSet::new());
    for trace in files::children(traces).iter().filter_map(|path| files::open(path).ok()) {
        for process in trace::processes(BufReader::new(trace), evidence.working_dir) {
            run.processes += 1;
            for path in process.loads.libraries.iter().filter_map(Library::path) {
                run.packages.extend(package_of(path));
                run.was_emulated |= is_emulator(path);
            }
            let file = file_of(evidence, &process);
            if programs.len() < PROGRAM_LIMIT && is_about_gpus(evidence, &file, &process) && seen.insert(gist(&process))
            {
                programs.extend(Program::as_run(evidence, file, process.loads, process.not_opened));
            }
        }
    }
    programs
}

/// The loader knows a program only by the name that it was started under.
fn file_of(evidence: &Evidence, process: &Process) -> PathBuf {
    let on_path = if process.name.contains('/') { None } else { evidence.machine.on_path(&process.name) };
    PathBuf::from_iter(evidence.working_dir.join(on_path.unwrap_or(process.name.clone().into())).components())
}

fn is_about_gpus(evidence: &Evidence, file: &Path, process: &Process) -> bool {
    let is_mpi = |library: &Library| library.file_name().starts_with("libmpi");
    rocm_libraries(&process.loads).next().is_some()
        || process.loads.libraries.iter().any(|library| is_cuda_library(library.file_name()) || is_mpi(library))
        || process.not_opened.iter().any(|library| is_rocm_library(library.file_name()))
        || evidence.owner(file).is_some_and(|stack| stack.layout != Layout::System && stack.layout != Layout::Shared)
}

/// Two processes with the same program and the same ROCm libraries need be examined only once.
fn gist(process: &Process) -> (String, Vec<(String, Option<PathBuf>)>) {
    let libraries = rocm_libraries(&process.loads).chain(process.loads.failures());
    let libraries = libraries.map(|library| (library.name.clone(), library.path().map(Path::to_owned)));
    (process.name.clone(), libraries.collect())
}
