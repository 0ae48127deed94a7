//! `platform`: hipcc would build for NVIDIA, or for a platform that it does not know.

use super::{Component, Evidence, Finding, Layout, Rule, Severity, Version};

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    let is_old = evidence.stack.is_some_and(|stack| !stack.version.is_at_least(&Version::release(&[4, 1])));
    let amd = if is_old { "hcc" } else { "amd" };
    let fault = match evidence.value("HIP_PLATFORM").as_deref() {
        None => guessed(evidence),
        Some(value) if value == amd => None,
        Some("hcc") => Some((Severity::Warning, "HIP_PLATFORM is `hcc`, an old name that CMake refuses".to_owned())),
        Some(value @ ("nvidia" | "nvcc")) => Some(match nvcc(evidence) {
            Some(nvcc) => {
                (Severity::Warning, format!("HIP_PLATFORM is `{value}`, so hipcc builds for NVIDIA GPUs with {nvcc}"))
            }
            None => (Severity::Error, format!("HIP_PLATFORM is `{value}`, so hipcc calls nvcc, which is not there")),
        }),
        Some(value) => Some((Severity::Error, format!("HIP_PLATFORM is `{value}`, which this hipcc does not know"))),
    };
    if let Some((severity, message)) = fault {
        let fix = evidence.set([("HIP_PLATFORM", Some(amd.into()))]);
        return vec![Finding::new(Rule::WrongPlatform, severity, message, fix)];
    }
    let for_nvidia = |(name, value): (&str, &str)| {
        evidence.env.get(name).filter(|own| *own == value)?;
        let message = format!("{name} is `{value}`, which belongs to NVIDIA's platform");
        Some(Finding::warning(Rule::WrongPlatform, message, evidence.set([(name, None)])))
    };
    [("HIP_COMPILER", "nvcc"), ("HIP_RUNTIME", "cuda")].into_iter().filter_map(for_nvidia).collect()
}

/// hipcc takes AMD's platform if it can run a plain `clang++`, and else NVIDIA's if it can run nvcc.
fn guessed(evidence: &Evidence) -> Option<(Severity, String)> {
    let stack = evidence.stack.filter(|stack| stack.place(Component::Hipcc).is_some())?;
    let nvcc = nvcc(evidence)?;
    let has_clang = match evidence.env.path("HIP_CLANG_PATH") {
        Some(folder) => evidence.machine.exists(&folder.join("clang++")),
        // A distribution's Perl hipcc looks in /usr/bin, where clang has a number in its name.
        None if stack.layout == Layout::System && evidence.machine.exists(&stack.root.join("bin/hipvars.pm")) => false,
        None => stack.layout != Layout::Split && stack.place(Component::Clang).is_some(),
    };
    let message = format!("HIP_PLATFORM is unset and there is {nvcc}, so hipcc guesses NVIDIA");
    (!has_clang && evidence.machine.on_path("clang++").is_none()).then_some((Severity::Error, message))
}

fn nvcc(evidence: &Evidence) -> Option<String> {
    let in_cuda = evidence.env.path("CUDA_PATH").unwrap_or("/usr/local/cuda".as_ref()).join("bin/nvcc");
    let found =
        Some(in_cuda).filter(|path| evidence.machine.exists(path)).or_else(|| evidence.machine.on_path("nvcc"))?;
    Some(found.display().to_string())
}
