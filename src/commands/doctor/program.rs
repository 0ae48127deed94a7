//! What the report says of a program or a run besides the findings.

use std::os::unix::process::ExitStatusExt;

use serde::Serialize;

use crate::checks;
use crate::evidence::Evidence;
use crate::evidence::binary::loader::Library;
use crate::evidence::program::{Program, rocm_libraries};
use crate::stack::target::Target;

#[derive(Clone, Debug, Serialize)]
pub struct ProgramFacts {
    pub file: String,
    pub built_by: Vec<String>,
    pub targets: Vec<Target>,
    pub node_targets: Vec<Target>,
    pub site_targets: Vec<Target>,
    pub libraries: Vec<RocmLibrary>,
    /// The ids of the stacks under which it would start with no ROCm library from elsewhere.
    pub satisfied_by: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct RocmLibrary {
    pub name: String,
    pub needed_by: Vec<String>,
    /// Where it would load from; `None` when it is not found.
    pub path: Option<String>,
    /// The rule of the loader that leads there.
    pub through: Option<String>,
    /// The id of the stack that the file belongs to.
    pub stack: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct RunFacts {
    pub command: Vec<String>,
    /// `None` when a signal ended it.
    pub exit_status: Option<i32>,
    pub signal: Option<i32>,
    pub processes: usize,
    /// Those that loaded a library of ROCm's, or have GPU code.
    pub programs: Vec<ProgramFacts>,
}

impl RunFacts {
    pub fn of(evidence: &Evidence) -> Option<Self> {
        let run = evidence.run.as_ref()?;
        let programs = evidence.programs.iter().filter(|program| program.uses_hip());
        Some(Self {
            command: run.command.iter().map(|word| word.display().to_string()).collect(),
            exit_status: run.status.code(),
            signal: run.status.signal(),
            processes: run.processes,
            programs: programs.map(|program| ProgramFacts::of(evidence, program)).collect(),
        })
    }
}

impl ProgramFacts {
    pub fn of(evidence: &Evidence, program: &Program) -> Self {
        let describe = |library: &Library| RocmLibrary {
            name: library.name.clone(),
            needed_by: library.needed_by.iter().map(|path| path.display().to_string()).collect(),
            path: library.place().map(|(path, _)| path.display().to_string()),
            through: library.place().map(|(_, source)| source.to_string()),
            stack: library.path().and_then(|path| evidence.owner(path)).map(|stack| stack.id.clone()),
        };
        Self {
            file: program.file.display().to_string(),
            built_by: checks::built_by::compilers(evidence, program),
            targets: program.code.targets(),
            node_targets: checks::gpus::present(evidence),
            site_targets: checks::gpus::of_site(evidence),
            libraries: rocm_libraries(&program.loads).map(describe).collect(),
            satisfied_by: checks::satisfying(evidence, program).iter().map(|stack| stack.id.clone()).collect(),
        }
    }
}
