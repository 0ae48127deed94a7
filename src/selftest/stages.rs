//! The order of the stages, and which of them a failure rules out.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::path::Path;

use super::build::{Build, Compiler, Inputs, Program, bitcode, holes};
use super::cause::Cause;
use super::device::{self, RunsOn};
use super::kernel::Kernel;
use super::nodes::{self, Launch, NodesRun, OnWait};
use super::prebuilt::Prebuilt;
use super::process::threads;
use super::recorder::Recorder;
use super::report::{Outcome, RanOn, StageName, StageResult};
use super::setup::Setup;
use super::{Device, Options, diagnosis, full, inspect, suspects};
use crate::activation::compiler::behind;
use crate::checks::{Finding, Kind, Rule, Severity};
use crate::evidence::gpu::Node;
use crate::stack::target::Target;

struct Stages<'a> {
    setup: &'a Setup<'a>,
    options: &'a Options,
    /// This node, unless a launcher is to reach others.
    node: Option<&'a Node>,
    runs_on: StageResult<RunsOn>,
    /// The first is for the targets under test, and the last is the one that runs.
    programs: Vec<Program<'a>>,
    prebuilt: Option<Prebuilt<'a>>,
}

/// What the environment stage finds for the later ones.
struct Tools<'a> {
    /// `None` when the programs are built already.
    compiler: Option<Compiler>,
    launch: Option<Launch<'a>>,
    /// Why the folder of `--prebuilt` cannot get the build that it lacks.
    stale_folder: Option<Finding>,
}

#[derive(PartialEq, Eq)]
enum Inspected {
    NoProgram,
    Wrong,
    /// With what the build used, unless it is an earlier run's.
    Sound(Inputs),
}

pub fn perform(setup: &Setup, options: &Options, arch: &[Target], on_wait: OnWait, recorder: &mut Recorder) {
    let node = options.launcher.is_none().then(|| Node::read(Path::new("/")));
    let runs_on = RunsOn::choose(options.device, setup, node.as_ref());
    let targets = device::targets(arch, runs_on.as_ref().ok(), setup.stack());
    recorder.targets.clone_from(&targets);

    let main = Program { source: "selftest.hip", name: "selftest", targets: &targets, libraries: &[] };
    let mut programs = vec![main];
    // A program of its own, since clang refuses gfx90a beside gfx90a:xnack+, and two builds can use two cores.
    let emulated = [device::emulated_target(&targets)];
    if matches!(runs_on, Ok(RunsOn::Emulator)) && !targets.contains(&emulated[0]) {
        programs.push(Program { name: "selftest-emulated", targets: &emulated, ..main });
    }
    let prebuilt = options.prebuilt.as_deref().map(|folder| Prebuilt { folder, setup, options: &options.activation });
    let stages = Stages { setup, options, node: node.as_ref(), runs_on, programs, prebuilt };

    let Some(tools) = stages.environment(on_wait, recorder) else { return };
    let inspected = match &tools.compiler {
        Some(compiler) => stages.build(compiler, tools.stale_folder.is_none(), recorder),
        None => stages.reuse(recorder),
    };
    match &inspected {
        Inspected::Sound(inputs) => stages.run(tools.launch.as_ref(), inputs, recorder),
        Inspected::Wrong => {
            recorder.record(StageName::Run, Ok(Outcome::skipped("the program is already known to be wrong")))
        }
        Inspected::NoProgram => {}
    }
    if options.full {
        let compiler = if inspected == Inspected::NoProgram { None } else { tools.compiler.as_ref() };
        // These stages stay on this node, whose GPUs are not the ones that a launcher reaches.
        let runs_on = if tools.launch.is_some() { Some(&RunsOn::Emulator) } else { stages.runs_on.as_ref().ok() };
        full::perform(setup, compiler, &targets, !arch.is_empty(), runs_on, recorder);
    }
}

impl<'a> Stages<'a> {
    /// `None` if there is no use in going on.
    fn environment(&self, on_wait: OnWait, recorder: &mut Recorder) -> Option<Tools<'a>> {
        let mut findings = diagnosis::of_environment(self.setup, self.node);
        let lacks_cxx = |finding: &Finding| finding.kind == Kind::HostCxx && finding.is_error();
        let no_cxx = findings.iter().find(|finding| lacks_cxx(finding)).cloned();
        let tools = self.tools(on_wait, no_cxx);
        // A compute node need not have a host compiler.
        if self.is_health_check() || matches!(tools, Ok(Tools { compiler: None, .. })) {
            findings.iter_mut().filter(|finding| lacks_cxx(finding)).for_each(|it| it.severity = Severity::Warning);
        }
        // What a compiler makes of a damaged stack only misleads.
        if let Some(damage) = findings.iter().find(|finding| finding.kind == Kind::DamagedStack && finding.is_error()) {
            let damage = Outcome::from(damage.clone());
            let others = findings.into_iter().filter(|finding| finding.kind == Kind::DamagedStack);
            recorder.record(StageName::Environment, Ok(damage.with(others)));
            return None;
        }
        if let Some(outcome) = self.unbuildable(&findings) {
            recorder.record(StageName::Environment, Ok(outcome));
            return None;
        }
        let state =
            if self.options.leaves_as_it_stands(self.setup.selection) { "the shell as it stands" } else { "activated" };
        let outcome = match &tools {
            Ok(Tools { compiler: Some(compiler), .. }) => {
                Outcome::passed(format!("{state}, with {}", behind(compiler.path()).display()))
            }
            Ok(_) => Outcome::passed(state),
            Err(failure) => failure.clone(),
        };
        findings.extend(tools.iter().filter_map(|tools| tools.stale_folder.clone()));
        recorder.record(StageName::Environment, Ok(outcome.with(findings)));
        tools.ok()
    }

    /// Asking for a GPU that the release never had is a slip, unless the question is whether the stack can build.
    fn unbuildable(&self, findings: &[Finding]) -> Option<Outcome> {
        let outcome = Outcome::from(findings.iter().find(|finding| finding.rule == Rule::UnbuildableTarget)?.clone());
        let stack = self.setup.stack();
        let own = stack.buildable_targets();
        let is_lost = |target: &Target| {
            device::is_common(target, stack) && own.iter().all(|own| own.as_str() != target.processor())
        };
        let is_slip = self.options.device != Device::None && !self.programs[0].targets.iter().any(is_lost);
        Some(if is_slip { outcome.not_set_up() } else { outcome.because(Cause::Stack) })
    }

    /// Whether the point is to test a node with a kept build, and not to make one.
    fn is_health_check(&self) -> bool {
        self.prebuilt.is_some() && self.options.device != Device::None
    }

    /// `no_cxx` says why nothing can be compiled here, if that is so.
    fn tools(&self, on_wait: OnWait, no_cxx: Option<Finding>) -> StageResult<Tools<'a>> {
        let Self { setup, options, .. } = *self;
        let (mut is_built, mut stale_folder) = (self.prebuilt.is_some(), None);
        if let Some(prebuilt) = &self.prebuilt {
            for program in self.programs.iter().filter(|program| !prebuilt.fetch(program)) {
                let unwritable = prebuilt.prepare(program).err();
                if let Some(error) = &unwritable
                    && !self.is_health_check()
                {
                    return Err(error.clone().into());
                }
                let obstacle =
                    unwritable.map(|error| Finding::of_error(Rule::UnwritablePrebuilt, error)).or(no_cxx.clone());
                is_built &= self.is_health_check() && obstacle.is_some() && prebuilt.fetch_earlier(program);
                stale_folder = obstacle.map(|finding| Finding { severity: Severity::Warning, ..finding });
            }
        }
        if !is_built
            && self.is_health_check()
            && let Some(no_cxx) = no_cxx
        {
            return Err(Outcome::from(no_cxx).not_set_up());
        }
        let queue_timeout = setup.settings.selftest.queue_timeout(options.queue_timeout);
        let launch = options.launcher.as_ref().map(|launcher| Launch::new(setup, launcher, queue_timeout, on_wait));
        Ok(Tools {
            compiler: if is_built { None } else { Some(Compiler::find(setup)?) },
            launch: launch.transpose()?,
            stale_folder,
        })
    }

    fn build(&self, compiler: &Compiler, may_store: bool, recorder: &mut Recorder) -> Inspected {
        let (setup, targets) = (self.setup, self.programs[0].targets);
        let mut builds: Vec<Build> = Vec::new();
        let build_all = || {
            threads::for_each(&self.programs, |program| compiler.build(setup, program), |_, build| builds.push(build));
        };
        let spoilt = threads::beside(build_all, || {
            bitcode::spoilt(setup, targets)
                .or_else(|| holes::in_runtime(setup.stack()))
                .or_else(|| compiler.hides_failures(setup, &self.programs[0]))
        });
        let failure = match (builds.iter().find_map(|build| build.program.clone().err()), spoilt) {
            (Some(failure), spoilt) => Some(failure.with(spoilt)),
            (None, spoilt) => spoilt.map(Outcome::from),
        };
        // A health check's time is short, and its node may be no place to build.
        let failure = match (failure, &self.prebuilt) {
            (Some(failure), Some(prebuilt))
                if self.is_health_check() && matches!(failure.cause(), Cause::Hung | Cause::Setup) =>
            {
                if self.programs.iter().all(|program| prebuilt.fetch_earlier(program)) {
                    return self.reuse(recorder);
                }
                Some(failure.not_set_up())
            }
            (failure, _) => failure,
        };
        let built = Outcome::passed(format!("built for {}", Target::join(targets, ", ")));
        let inputs = &builds[0].inputs;
        recorder.record(StageName::Compile, suspects::named_in(failure.clone().map_or(Ok(built), Err), setup, inputs));
        if failure.iter().flat_map(|failure| &failure.findings).any(|finding| finding.kind == Kind::DamagedStack) {
            return Inspected::NoProgram;
        }
        recorder.record(StageName::Files, inspect::files(setup, compiler, &builds, targets));
        if failure.is_some() {
            return Inspected::NoProgram;
        }
        let mut inspected = inspect::targets(&setup.dir.join(self.programs[0].name), targets);
        let is_sound = inspected.is_ok() && recorder.has_passed(StageName::Files);
        if is_sound
            && may_store
            && let Some(prebuilt) = &self.prebuilt
            && let Err(error) = self.programs.iter().try_for_each(|program| prebuilt.store(program))
        {
            let unstored = Finding::of_error(Rule::UnwritablePrebuilt, error);
            let severity = if self.is_health_check() { Severity::Warning } else { Severity::Error };
            inspected = inspected.map(|outcome| outcome.with([Finding { severity, ..unstored }]));
        }
        recorder.record(StageName::Targets, suspects::named_in(inspected, setup, inputs));
        if is_sound { Inspected::Sound(builds.swap_remove(0).inputs) } else { Inspected::Wrong }
    }

    /// The stack may have changed since the build, so the libraries are checked again.
    fn reuse(&self, recorder: &mut Recorder) -> Inspected {
        let folder = self.options.prebuilt.as_deref().unwrap_or(Path::new("")).display();
        recorder.record(StageName::Compile, Ok(Outcome::skipped(format!("{folder} holds the build"))));
        let program = self.setup.dir.join(self.programs[0].name);
        let libraries = inspect::libraries(self.setup, &program);
        recorder.record(
            StageName::Files,
            libraries.map(|findings| Outcome::passed("the libraries are the stack's own").with(findings)),
        );
        recorder.record(StageName::Targets, inspect::targets(&program, self.programs[0].targets));
        if recorder.has_passed(StageName::Files) { Inspected::Sound(Inputs::default()) } else { Inspected::Wrong }
    }

    fn run(&self, launch: Option<&Launch>, inputs: &Inputs, recorder: &mut Recorder) {
        let Self { setup, options, .. } = *self;
        let program = self.programs[self.programs.len() - 1];
        let kernel = Kernel {
            program: &setup.dir.join(program.name),
            targets: program.targets,
            salt: RandomState::new().hash_one(()) as u32,
            expect_gpus: options.expect_gpus.map(NonZeroUsize::get),
            is_of_other_release: false,
        };
        let is_emulated = matches!(self.runs_on, Ok(RunsOn::Emulator));
        if options.keep
            && is_emulated
            && let Err(failure) = setup.write_emulate_script(program.targets)
        {
            return recorder.record(StageName::Run, Err(failure));
        }
        let expected = options.expect_nodes.as_ref();
        let run = match (launch, self.node) {
            (Some(launch), _) => launch.run(setup, &kernel, is_emulated, expected).unwrap_or_else(NodesRun::from),
            (None, Some(node)) if options.device != Device::None => {
                nodes::run_here(setup, &kernel, self.runs_on.clone(), node, expected)
            }
            (None, _) => Outcome::skipped("--device none was given").into(),
        };
        recorder.ran_on = run.returned_values.then_some(match launch {
            _ if is_emulated => RanOn::Emulator,
            Some(_) => RanOn::Launcher,
            None => RanOn::Gpu,
        });
        (recorder.nodes, recorder.job) = (run.nodes, run.job);
        // A GPU or a node may fail by itself, and the emulator on this one does not.
        let outcome = Ok(run.outcome);
        let is_the_stacks = is_emulated && launch.is_none();
        recorder
            .record(StageName::Run, if is_the_stacks { suspects::named_in(outcome, setup, inputs) } else { outcome });
    }
}
