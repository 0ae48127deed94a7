//! The selftest's side on a launcher's node: it announces itself, tests the node, and reports.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::path::Path;
use std::thread;

use signal_hook::consts::SIGTSTP;
use signal_hook::low_level::pipe;

use super::hostlist;
use super::job::Job;
use super::protocol::{Answer, Message, Rank};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::interrupt;
use crate::checks::{Finding, Rule};
use crate::discover::select::{self, Selection};
use crate::evidence::gpu::Node;
use crate::evidence::node::Summary;
use crate::selftest::cause::Cause;
use crate::selftest::device::RunsOn;
use crate::selftest::kernel::{Kernel, KernelRun};
use crate::selftest::process::limits;
use crate::selftest::report::{Outcome, StageResult};
use crate::selftest::setup::Setup;
use crate::selftest::{diagnosis, inspect, workdir};
use crate::settings::Settings;

/// Slurm or mpirun sets these for each task. The launcher is started without them, so that none is an outer job's.
pub const SLURM_NODE: &str = "SLURMD_NODENAME";
pub const SLURM_STEP: &str = "SLURM_STEP_NODELIST";
pub const MPI_RANK: &str = "OMPI_COMM_WORLD_RANK";
const MPI_SIZE: &str = "OMPI_COMM_WORLD_SIZE";
/// Only so many nodes send the step's list, which grows with their number.
const NODES_THAT_SEND_THE_STEP: u32 = 8;

/// `dir` is the work directory of the rocmenv that launched this one. `print` must write each line at once.
pub fn serve(dir: &Path, host: &Host, print: fn(&str)) {
    let text = |name| host.env.get(name).and_then(|value| value.to_str());
    let (name, task) = (host_name(&host.env), format!("{:08x}", RandomState::new().hash_one(()) as u32));
    let send = move |message: Message| message.lines(&name, &task).iter().for_each(|line| print(line));

    // The node's start-up files may have left a line unfinished.
    print("\n");
    send(Message::Started);
    let position = text("SLURM_NODEID").and_then(|id| id.parse().ok()).unwrap_or(0);
    if let Some(list) = text(SLURM_STEP)
        && position < NODES_THAT_SEND_THE_STEP
    {
        send(Message::Step(list.to_owned()));
    }
    if let (Some(Ok(number)), Some(Ok(of))) = (text(MPI_RANK).map(str::parse), text(MPI_SIZE).map(str::parse)) {
        send(Message::Rank(Rank { number, of }));
    }
    on_suspension(send.clone());
    let node = Node::read(Path::new("/"));
    send(Message::Hardware(Summary::of(&node)));

    limits::loosen_umask();
    let job = Job::read(dir);
    let salt = job.as_ref().map_or(0, |job| job.salt);
    let run = interrupt::deferred(|| {
        let run = job
            .map_err(|error| Outcome::from(error).because(Cause::Unreachable))
            .and_then(|job| test(dir, &job, host, &node));
        if interrupt::is_pending() {
            send(Message::ToldToStop);
        }
        run
    });
    let mut run = run.unwrap_or_else(KernelRun::from);
    run.outcome = limits::excuse(run.outcome);
    send(Message::Finished(Box::new(Answer::new(salt, run))));
}

/// Without this, a job that the scheduler has suspended would look like nodes that hang.
fn on_suspension(send: impl Fn(Message) + Send + 'static) {
    let Ok((mut signals, handler)) = io::pipe() else { return };
    let _ = pipe::register(SIGTSTP, handler);
    // A limit on processes that leaves no room for this thread is named by the test itself.
    let _ = thread::Builder::new().spawn(move || signals.read_exact(&mut [0]).map(|()| send(Message::Suspended)));
}

/// The name under which an administrator would drain this node.
pub fn host_name(env: &Env) -> String {
    let uname = rustix::system::uname();
    let names = [env.get(SLURM_NODE).and_then(|name| name.to_str()), uname.nodename().to_str().ok()];
    names.into_iter().flatten().find(|name| hostlist::is_name(name)).unwrap_or("localhost").to_owned()
}

fn test(dir: &Path, job: &Job, host: &Host, node: &Node) -> StageResult<KernelRun> {
    let host = &Host { env: job.environment(&host.env), ..host.clone() };
    // The launching side has read the settings, which a node need not see.
    let settings = &Settings::load(host).unwrap_or_default();
    let selection = &find_stack(job, host, settings).map_err(|error| Outcome::from(error).because(Cause::Stack))?;
    let folder = workdir::create_for_node(dir, &host.env).map_err(|finding| Outcome::from(finding).not_set_up())?;
    let setup = &Setup { selection, host, settings, env: host.env.clone(), dir: folder.path(), timeout: job.timeout };

    let program = &dir.join(&job.program);
    let other_version = other_version(job, selection);
    let is_of_other_release = other_version.is_some();
    let mut files = Outcome::passed("").with(diagnosis::of_stack_on_node(setup, node)).with(other_version);
    if !files.has_failed() {
        files = files.with(inspect::libraries(setup, program)?);
    }
    if files.has_failed() {
        return Err(files.because(Cause::Stack));
    }
    let kernel =
        Kernel { program, targets: &job.targets, salt: job.salt, expect_gpus: job.expect_gpus, is_of_other_release };
    let run = match RunsOn::choose_when_launched(job.is_emulated, setup, node) {
        Ok(runs_on) => super::run_on(setup, &kernel, &runs_on, node)?,
        // The launcher may itself be an emulator, whose GPUs only the runtime sees.
        Err(no_gpu) => {
            let run = kernel.run(setup, &RunsOn::UNLISTED_GPUS)?;
            match run.gpus.as_deref() {
                Some([]) => KernelRun { outcome: no_gpu, ..run },
                Some(_) => run,
                None => KernelRun { outcome: run.outcome.with(no_gpu.findings), ..run },
            }
        }
    };
    Ok(KernelRun { outcome: run.outcome.with(files.findings), ..run })
}

/// The id alone could mean another stack here, and the root alone does not find one that Spack split.
fn find_stack(job: &Job, host: &Host, settings: &Settings) -> Result<Selection> {
    match select::choose(Some(job.stack.as_ref()), host, settings) {
        Ok(selection) if selection.stack.root == job.root => Ok(selection),
        _ => select::choose(Some(&job.root), host, settings)
            .map_err(|error| Error::new(error.message).hint("mount or install the stack on that node")),
    }
}

fn other_version(job: &Job, selection: &Selection) -> Option<Finding> {
    let (root, version) = (selection.stack.root.display(), selection.stack.version.to_string());
    let message = format!("{root} holds ROCm {version}, but the program was built with {}", job.version);
    (version != job.version)
        .then(|| Finding::warning(Rule::UnlikeReleases, message, "install one release on every node"))
}
