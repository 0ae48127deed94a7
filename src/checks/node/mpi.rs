//! `mpi`: GPU-aware MPI is asked for, and the library that moves GPU memory is not there, or is for another ROCm.

use std::path::PathBuf;

use crate::checks::{Evidence, Finding, Fix, Rule, Subject, choice, gpus, title};
use crate::evidence::binary::loader::Library;
use crate::evidence::node::NodeEvidence;
use crate::evidence::node::cray::{SWITCH, TRANSPORT, Transport};
use crate::evidence::program::Program;

/// Cray MPICH names its library after the compiler.
const CRAY_LIBRARIES: [&str; 6] =
    ["libmpi_cray", "libmpi_gnu", "libmpi_amd", "libmpi_aocc", "libmpi_intel", "libmpi_nvidia"];

const PAIR_THEM: &str = "load a cray-mpich and a ROCm that were made for each other, and build again";

pub fn check(evidence: &Evidence, program: &Program) -> Vec<Finding> {
    [cray(evidence, program), other_hip(program), ucx(evidence, program)].into_iter().flatten().collect()
}

/// The transport library that builds in this shell would link needs a HIP that the stack does not have.
pub fn check_shell(evidence: &Evidence, node: &NodeEvidence) -> Option<Finding> {
    evidence.env.get(SWITCH).filter(|value| *value == "1")?;
    let Transport { path, hip } = node.cray_transport.as_ref()?;
    let stack = evidence.stack.filter(|stack| evidence.library_in(stack, hip).is_none())?;
    let message = format!("Cray MPICH's {} needs {hip}, which {} does not have", path.display(), title(stack));
    let other = choice::alternatives(evidence).into_iter().find(|other| evidence.library_in(other, hip).is_some());
    let fix = other.map_or(Fix::from(PAIR_THEM), |it| choice::switch_to(evidence, it));
    let subjects = [Subject::Path(path.clone()), Subject::Name(hip.clone())];
    Some(Finding::error(Rule::TransportForOtherHip, message, fix).about(subjects))
}

/// The transport library asks for another HIP than the program does.
fn other_hip(program: &Program) -> Option<Finding> {
    let is_hip = |library: &&Library| library.file_name().starts_with("libamdhip64.so");
    let is_transport =
        |file: &PathBuf| file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(TRANSPORT));
    let runtimes = Vec::from_iter(program.loads.libraries.iter().filter(is_hip));
    let (its, transport) =
        runtimes.iter().find_map(|hip| Some((hip, hip.needed_by.iter().find(|file| is_transport(file))?)))?;
    let programs = runtimes.iter().find(|hip| hip.name != its.name)?;
    let (path, file) = (transport.display(), program.file.display());
    let message = format!("Cray MPICH's {path} needs {}, but {file} uses {}", its.name, programs.name);
    Some(Finding::error(Rule::TransportForOtherHip, message, PAIR_THEM).about_files([transport]))
}

fn cray(evidence: &Evidence, program: &Program) -> Option<Finding> {
    evidence.env.get(SWITCH).filter(|value| *value == "1")?;
    let mpi = CRAY_LIBRARIES.iter().find_map(|start| program.loads.library(start)?.path())?;
    if program.loads.library(TRANSPORT).is_some() {
        return None;
    }
    let message = format!(
        "{SWITCH}=1, but {} loads {} without {TRANSPORT}, so MPI_Init will abort",
        program.file.display(),
        mpi.display()
    );
    let gpu = gpus::present(evidence).into_iter().chain(gpus::of_site(evidence)).next();
    let gpu = gpu.as_ref().map_or("gfx90a", |gpu| gpu.processor());
    let mut fix = format!(
        "load the module craype-accel-amd-{gpu} and link again; with hipcc, add $PE_MPICH_GTL_DIR_amd_{gpu} \
         $PE_MPICH_GTL_LIBS_amd_{gpu} to the link line"
    );
    let mut beside = mpi.ancestors().map(|folder| folder.join("gtl/lib").join(TRANSPORT));
    if let Some(transport) = beside.find(|file| evidence.machine.exists(file)) {
        fix += &format!("; or run it as it is with LD_PRELOAD={}", transport.display());
    }
    Some(Finding::error(Rule::NoTransport, message, fix))
}

/// UCX keeps each transport in a module beside its library, and only warns of one that it lacks.
fn ucx(evidence: &Evidence, program: &Program) -> Option<Finding> {
    let transports = evidence.env.get("UCX_TLS")?.to_string_lossy();
    if transports.starts_with('^') || !transports.split(',').any(|name| name.starts_with("rocm")) {
        return None;
    }
    let modules = evidence.machine.real_path(program.loads.library("libuct.so")?.path()?)?.with_file_name("ucx");
    if evidence.machine.names(&modules).iter().any(|name| name.to_string_lossy().starts_with("libuct_rocm.so")) {
        return None;
    }
    let message = format!(
        "UCX_TLS={transports} asks for ROCm's transports, but there is no libuct_rocm.so in {}",
        modules.display()
    );
    Some(Finding::error(Rule::NoTransport, message, "use an MPI whose UCX was configured with --with-rocm"))
}
