//! Runs the program on this node, and believes only values that it can check.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use super::cause::Cause;
use super::device::{self, RunsOn};
use super::process::{self, End, Finished, child, limits};
use super::provenance::Provenance;
use super::report::{Log, Outcome, StageResult};
use super::setup::Setup;
use super::transcript::{FoundGpu, Transcript};
use super::workdir;
use crate::checks::{Finding, Rule, Severity};
use crate::emulation::{Emulator, Stop};
use crate::stack::Component;
use crate::stack::target::Target;

pub const NOT_TESTED: &str = "the driver and hardware were not tested";

/// As in `programs/selftest.hip`.
const COUNT: u32 = 200;
const BLOCK: u32 = 128;
const MULTIPLIER: u32 = 0x6d2b_79f5;
/// The program's own alarm comes this many seconds after rocmenv's limit.
const ALARM_MARGIN: u64 = 5;
const LAST_LINES: usize = 8;

pub struct Kernel<'a> {
    pub program: &'a Path,
    /// What the program was built for.
    pub targets: &'a [Target],
    /// The values depend on it, so that none can be left from another run.
    pub salt: u32,
    pub expect_gpus: Option<usize>,
    /// This node's stack is another release than the one that built the program.
    pub is_of_other_release: bool,
}

pub struct KernelRun {
    pub outcome: Outcome,
    /// What the runtime found, if it got so far.
    pub gpus: Option<Vec<FoundGpu>>,
    pub returned_values: bool,
}

/// One start of the program.
struct Attempt<'a> {
    setup: &'a Setup<'a>,
    runs_on: &'a RunsOn,
    kernel: &'a Kernel<'a>,
    finished: Finished,
    transcript: Transcript,
}

impl From<Outcome> for KernelRun {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, gpus: None, returned_values: false }
    }
}

impl Kernel<'_> {
    pub fn run(&self, setup: &Setup, runs_on: &RunsOn) -> StageResult<KernelRun> {
        let start = Instant::now();
        let emulator = match runs_on {
            RunsOn::Emulator => Some(setup.emulator(self.targets)?),
            RunsOn::Gpus(_) => None,
        };
        let copy = workdir::copy_without_spaces(self.program, &setup.env);
        let mut command = setup.program(copy.as_ref().map_or(self.program, |copy| &copy.path), emulator.as_ref());
        command.args([self.salt.into(), setup.timeout.as_secs().saturating_add(ALARM_MARGIN)].map(|n| n.to_string()));
        let finished = setup.run(&mut command)?;
        let transcript = Transcript::parse(&finished.stdout);
        let attempt = Attempt { setup, runs_on, kernel: self, finished, transcript };

        let stopped = emulator.as_ref().and_then(|emulator| emulators_verdict(emulator, &attempt.transcript));
        let mut outcome = stopped.clone().unwrap_or_else(|| attempt.judge());
        let Attempt { finished, transcript, .. } = attempt;
        if outcome.has_failed() && stopped.is_none() && matches!(finished.end, End::Exited(status) if !status.success())
        {
            outcome = with_runtimes_log(outcome, setup, &mut command, setup.timeout.saturating_sub(start.elapsed()));
        }
        let outcome = outcome.with(Provenance::new(setup).of_libraries(&transcript.libraries));
        Ok(KernelRun {
            outcome: outcome.with(self.differing_versions(setup, &transcript)),
            returned_values: !transcript.values.is_empty(),
            gpus: transcript.count.map(|_| transcript.gpus),
        })
    }

    /// Older headers are what an upgrade left behind. Newer ones only warn, since old runtimes misstate their version.
    fn differing_versions(&self, setup: &Setup, transcript: &Transcript) -> Option<Finding> {
        // The number after the minor version is a build's, and says nothing.
        let [headers, runtime] = <[u32; 2]>::from(transcript.versions?).map(|number| number / 100_000);
        let severity = if headers < runtime && !self.is_of_other_release { Severity::Error } else { Severity::Warning };
        let file = setup.stack().place(Component::HipHeaders).map(|place| place.dir.join("hip/hip_version.h"));
        let file = file.map(|file| format!(" (see {})", file.display())).unwrap_or_default();
        let [headers, runtime] = [headers, runtime].map(|number| format!("{}.{}", number / 100, number % 100));
        let message = format!("the headers say HIP {headers}, but the runtime says {runtime}{file}");
        (headers != runtime)
            .then(|| Finding::new(Rule::UnlikeReleases, severity, message, "install both from one release"))
    }
}

/// The emulator's word outranks the program's status and output.
pub fn emulators_verdict(emulator: &Emulator, transcript: &Transcript) -> Option<Outcome> {
    let libraries = &transcript.libraries;
    match emulator.outcome() {
        Some(Stop::Unsupported(reason)) => Some(limits::name_limit(
            Outcome::skipped(format!("the emulator cannot run this program: {reason}"))
                .hint("that says nothing against the stack; use a GPU, or --launcher")
                .because(Cause::NotEmulated),
        )),
        Some(Stop::Fault(reason)) => Some(Outcome::failed(format!("the emulated GPU faulted: {reason}"))),
        None if !libraries.is_empty() && !libraries.iter().any(|path| emulator.is_library(path)) => Some(
            Outcome::skipped("the program did not load the emulator")
                .hint("use a work directory without spaces, colons or dollar signs in its path"),
        ),
        None => None,
    }
}

/// The runtime says why it fails only when it is asked to, so the program is run once more.
fn with_runtimes_log(mut outcome: Outcome, setup: &Setup, command: &mut Command, time_left: Duration) -> Outcome {
    if time_left.is_zero() {
        return outcome;
    }
    let Ok(again) = child::run(command.env("AMD_LOG_LEVEL", "3"), time_left) else {
        return outcome;
    };
    if again.succeeded() {
        return outcome.hint("a second run passed, so the fault comes and goes");
    }
    // Level 3 also traces every call, of which only the last few matter.
    let output = anstream::adapter::strip_str(&again.output()).to_string();
    let last_calls = output.lines().count().saturating_sub(LAST_LINES);
    let mut shown = String::new();
    for (index, line) in output.lines().enumerate() {
        if !line.starts_with(":3:") || line.contains("hipError") || index >= last_calls {
            shown.extend([line, "\n"]);
        }
    }
    if let Some(complaint) = shown.lines().find_map(runtimes_error) {
        outcome.detail += &format!("; the runtime says: {complaint:.200}");
    }
    let log = Log { command: format!("AMD_LOG_LEVEL=3 {}", again.log().command), output: process::shortened(&shown) };
    let causes = if outcome.findings.is_empty() { setup.causes_in(&shown) } else { Vec::new() };
    Outcome { log: Some(Box::new(log)), ..outcome }.with(causes)
}

/// From `:1:rocdevice.cpp :432 : 1234 us: [pid:7 tid:0x7f] hsa_init failed`, the part that is the same on every node.
fn runtimes_error(line: &str) -> Option<&str> {
    let after_time = line.strip_prefix(":1:").or(line.strip_prefix(":0:"))?.split_once(" us: ")?.1;
    let after_thread = after_time.split_once(']').filter(|(thread, _)| thread.contains("tid:"));
    Some(after_thread.map_or(after_time, |(_, text)| text).trim())
}

impl Attempt<'_> {
    fn judge(&self) -> Outcome {
        let Self { finished, transcript, .. } = self;
        let because = |detail: String| Outcome { detail, ..self.setup.failure(finished) };
        let with_log = |finding: Finding| Outcome { log: Some(finished.log()), ..finding.into() };
        let found = transcript.count.unwrap_or_default();
        if let Some(cause) = self.wrong_values() {
            because(cause)
                .hint("the compiler, the runtime or the device corrupts code or data")
                .because(Cause::WrongValues)
        } else if !matches!(finished.end, End::Exited(_)) {
            self.setup.failure(finished)
        } else if let Some(finding) = self.wrong_layout() {
            with_log(finding)
        } else if transcript.count == Some(0) {
            with_log(self.why_no_device())
        } else if !finished.succeeded()
            && let Some(finding) = self.wrong_target()
        {
            with_log(finding).not_set_up()
        } else if let Some(error) = &transcript.error {
            because(error.clone())
        } else if finished.has_crashed() && !transcript.libraries.is_empty() && transcript.versions.is_none() {
            // HIP 5.2 frees a stray pointer while giving up on a comgr that lacks a symbol.
            let cause = "its comgr or HSA runtime may not fit it";
            because(format!("the HIP runtime crashed as it started: {cause} ({})", finished.describe()))
        } else if !finished.succeeded() {
            self.setup.failure(finished)
        } else if found == 0 || transcript.values.len() != found {
            because(format!("the program returned values from {} of {found} devices", transcript.values.len()))
        } else if let Some(failure) = self.too_few_gpus(found) {
            failure
        } else if let RunsOn::Emulator = self.runs_on {
            Outcome::passed(format!("on an emulated {}; {NOT_TESTED}", device::emulated_target(self.kernel.targets)))
        } else {
            Outcome::passed(format!("on {}", describe_gpus(found, transcript.gpus.iter().map(FoundGpu::processor))))
        }
    }

    fn wrong_values(&self) -> Option<String> {
        for (device, values) in &self.transcript.values {
            let is_wrong = |&i: &u32| values.get(i as usize) != Some(&expected_value(i, *device, self.kernel.salt));
            let wrong = (0..COUNT).filter(is_wrong).count();
            if wrong > 0 {
                return Some(format!("the kernel computed wrong values on device {device}: {wrong} of {COUNT}"));
            }
        }
        let Transcript { wrong_maths, wrong_operation, .. } = &self.transcript;
        let (what, component, files) = match (wrong_maths, wrong_operation) {
            (Some(what), _) => (what, Component::Bitcode, "ocml.bc and the oclc_*.bc"),
            (_, what) => (what.as_ref()?, Component::HipHeaders, "hip/amd_detail"),
        };
        let dir = self.setup.stack().place(component).map_or(Path::new(""), |place| &place.dir).display();
        Some(format!("the kernel computed wrong values {what}; that code comes from {files} in {dir}"))
    }

    fn wrong_layout(&self) -> Option<Finding> {
        let member = self.transcript.wrong_layout.as_ref()?;
        let header = self.setup.stack().place(Component::HipHeaders)?.dir.join("hip/hip_runtime_api.h");
        let message = format!("{} does not fit the runtime: in hipDeviceProp_t, {member}", header.display());
        Some(Finding::error(Rule::DamagedFile, message, "install the headers and the runtime from one release"))
    }

    fn too_few_gpus(&self, found: usize) -> Option<Outcome> {
        // That mask is left to the runtime.
        if let RunsOn::Gpus(offered) = self.runs_on
            && found < offered.len()
            && self.setup.env.get("GPU_DEVICE_ORDINAL").is_none()
        {
            let message = format!("the driver offers {} GPUs, but the runtime found {found}", offered.len());
            return Some(
                Finding::error(
                    Rule::TooFewGpus,
                    message,
                    "check that this ROCm supports each of them, and read `dmesg`",
                )
                .into(),
            );
        }
        let expected = self.kernel.expect_gpus.filter(|&expected| found < expected)?;
        let fix = "check that the job was given all the node's GPUs, and look for a lost one in `dmesg` and `lspci`";
        Some(Finding::error(Rule::TooFewGpus, format!("only {found} of {expected} GPUs answered"), fix).into())
    }

    fn why_no_device(&self) -> Finding {
        if let RunsOn::Gpus(_) = self.runs_on {
            let fix = "check that the job has a GPU which this ROCm supports, and that comgr loads";
            return Finding::error(Rule::NoGpu, "HIP found no device, although the driver may be used", fix);
        }
        let cause = match self.transcript.libraries.iter().find(|path| path.to_string_lossy().contains("libamd_comgr"))
        {
            Some(comgr) => format!("it loaded comgr from {}, which may not fit this runtime", comgr.display()),
            None => "either the HSA runtime did not start, or comgr did not load".to_owned(),
        };
        let fix = "check both libraries with `ldd -r`, and that /dev/shm is writable";
        Finding::error(Rule::NotOpened, format!("HIP found no device although one is there: {cause}"), fix)
    }

    /// Older runtimes abort before they name a device, so the driver's word counts too.
    fn wrong_target(&self) -> Option<Finding> {
        let built = self.kernel.targets;
        let mut gpus: Vec<Target> = self.transcript.gpus.iter().filter_map(|gpu| gpu.target.parse().ok()).collect();
        if let RunsOn::Gpus(listed) = self.runs_on {
            gpus.extend(listed.iter().flatten().cloned());
        }
        let gpu = gpus.iter().find(|gpu| !built.iter().any(|code| code.runs_on(gpu)))?;
        let message = format!("the GPU is a {gpu}, but the program was built for {}", Target::join(built, ", "));
        Some(Finding::error(Rule::NoCodeForGpu, message, format!("use --arch {}", gpu.processor())))
    }
}

/// As in `8 GPUs (gfx90a)`.
pub fn describe_gpus<'a>(count: usize, processors: impl Iterator<Item = &'a str>) -> String {
    let kinds = Vec::from_iter(BTreeSet::from_iter(processors));
    format!("{count} {} ({})", if count == 1 { "GPU" } else { "GPUs" }, kinds.join(", "))
}

fn expected_value(i: u32, device: u32, salt: u32) -> u32 {
    let salted = |i: u32| if i < COUNT { (i * i).wrapping_add(device) } else { 0 }.wrapping_add(salt);
    let other = salted(i / BLOCK * BLOCK + BLOCK - 1 - i % BLOCK);
    let narrow = ((other >> 8) as f32 * 1.1).to_bits();
    let wide = (f64::from(other) * 1.1).to_bits();
    salted(i).wrapping_mul(MULTIPLIER) ^ narrow ^ wide as u32 ^ (wide >> 32) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_runtimes_error_loses_what_differs_between_runs() {
        for line in [
            ":1:rocdevice.cpp            :432 : 1234 us: 77   : [tid:0x7f] hsa_init failed",
            ":1:rocdevice.cpp            :456 : 1234 us: [pid:77 tid:0x7f] hsa_init failed",
            ":1:rocdevice.cpp            :456 : 1234 us:  hsa_init failed",
        ] {
            assert_eq!(runtimes_error(line), Some("hsa_init failed"));
        }
        assert_eq!(runtimes_error(":3:rocdevice.cpp :416 : 1234 us: Initializing HSA stack."), None);
    }
}
