//! The stages that read a program without running it.

use std::path::Path;

use super::build::{Build, Compiler, Role, imposed_fast_maths};
use super::diagnosis;
use super::provenance::Provenance;
use super::report::{Outcome, StageResult};
use super::setup::Setup;
use crate::base::error::Error;
use crate::checks::{Finding, Rule};
use crate::evidence::binary::bundle::GpuCode;
use crate::evidence::binary::loader::Loader;
use crate::stack::Component;
use crate::stack::target::Target;

/// A failed build is examined too: a file from elsewhere is often why it failed.
pub fn files(setup: &Setup, compiler: &Compiler, builds: &[Build], targets: &[Target]) -> StageResult<Outcome> {
    let build = &builds[0];
    let provenance = Provenance::new(setup);
    let mut findings = Vec::new();
    if let Compiler::Hipcc(hipcc) = compiler {
        findings.extend(provenance.of_hipcc(hipcc));
    }
    findings.extend(builds.iter().flat_map(|build| provenance.of_inputs(&build.inputs)));
    findings.extend(imposed_fast_maths(setup.stack(), &build.inputs));
    let runtime = setup.stack().place(Component::HipRuntime).map(|place| &place.path);
    if let Some(file) = build.program.as_ref().ok().or(runtime) {
        findings.extend(libraries(setup, file)?);
    }

    // SPIR-V is linked with bitcode only when it is loaded.
    let bitcode = (!targets.iter().all(Target::is_spirv)).then_some(Role::Bitcode);
    let unseen = [Role::Clang, Role::HipHeader].into_iter().chain(bitcode).find(|role| !build.inputs.has(*role));
    let outcome = match unseen {
        _ if build.program.is_err() => Outcome::skipped("there is no program"),
        Some(role) => {
            Outcome::failed(format!("the compiler did not say where it took {}", role.describe(Path::new(""))))
                .hint("a wrapper around the compiler must pass on -v and -H, and all that they print")
        }
        None => Outcome::passed("clang, its tools, headers, bitcode and libraries are the stack's own"),
    };
    Ok(outcome.with(findings))
}

/// What is wrong with the libraries that `file` would load on this node.
pub fn libraries(setup: &Setup, file: &Path) -> StageResult<Vec<Finding>> {
    let process = loader(setup).resolve_with_comgr(file).map_err(Error::from)?;
    let foreign = Provenance::new(setup).of_process(&process);
    Ok([foreign, diagnosis::of_loading(setup, &[process])].concat())
}

pub fn targets(program: &Path, wanted: &[Target]) -> StageResult<Outcome> {
    let code = GpuCode::read(program).map_err(Error::from)?;
    let wrong = |message: String| {
        let fix = "look for a wrapper, HIPCC_COMPILE_FLAGS_APPEND or CCC_OVERRIDE_OPTIONS that changes the target, or a broken lld or clang-offload-bundler";
        Err(Finding::error(Rule::NoCodeForGpu, message, fix).into())
    };
    let built = code.targets();
    let listed = if built.is_empty() { "no GPU".to_owned() } else { Target::join(&built, ", ") };
    // The compiler sorts a target's features.
    let parts =
        |target: &Target| target.as_str().split(':').map(str::to_owned).collect::<std::collections::BTreeSet<_>>();
    if let Some(absent) = wanted.iter().find(|wanted| built.iter().all(|built| parts(built) != parts(wanted))) {
        return wrong(format!("the program was built for {absent}, but holds code for {listed}"));
    }
    match code.objects.iter().find(|object| object.agrees_with_id() == Some(false)).and_then(|object| object.target()) {
        Some(label) => wrong(format!("the code labelled {label} is not for that GPU")),
        None => Ok(Outcome::passed(format!("the program holds code for {listed}"))),
    }
}

pub fn loader(setup: &Setup) -> Loader {
    Loader::under(&setup.env, setup.dir)
}
