//! What the paths in a log tell with no known message: whose files were used, and which were looked for in vain.

use std::cmp::Reverse;

use crate::checks::home::{Home, homes, versioned_root};
use crate::checks::{Evidence, Finding, Fix, Kind, Layout, Rule, Severity, choice, listed, title};
use crate::evidence::log::{Log, Mention, Tone};

/// `mixed-stacks`: files of two stacks, or of one that is not the shell's.
pub fn stacks(evidence: &Evidence, log: &Log, in_shell: &[Finding]) -> Option<Finding> {
    // A path that was looked for in vain was not used. For each stack, a path in an error is the one to quote.
    let was_used = |mention: &&Mention| mention.tone != Tone::Absence || evidence.machine.exists(&mention.path);
    let mut used = Vec::from_iter(log.paths.iter().filter(was_used));
    used.sort_by_key(|mention| Reverse(mention.tone));
    let mut found = homes(evidence, used.into_iter().map(|mention| (mention.path.as_path(), mention)));
    found.sort_by_key(|(_, mention)| mention.line);
    let describe =
        |(home, mention): &(Home, &Mention)| format!("{home} (line {}, {})", mention.line, mention.path.display());
    let is_complaint = found.iter().any(|(_, mention)| mention.tone != Tone::Neutral);

    let (message, severity) = match (&found[..], evidence.stack) {
        ([], _) | ([(Home::Wheel(_), _)], _) | ([_], None) => return None,
        ([(Home::Installed(stack), _)], _) if evidence.uses(stack) => return None,
        ([one], Some(own)) => {
            (format!("the log has files of {}, but the shell uses {}", describe(one), title(own)), Severity::Warning)
        }
        (many, _) => (
            format!("the log has files of more than one ROCm: {}", listed(many.iter().map(describe))),
            Severity::error_if(is_complaint),
        ),
    };
    let lets_it_in = |finding: &&Finding| {
        finding.kind == Kind::MixedStacks && found.iter().all(|(home, _)| finding.subjects.contains(&home.subject()))
    };
    Some(match in_shell.iter().find(lets_it_in) {
        Some(cause) => {
            let severity = if is_complaint { Severity::Error } else { severity };
            Finding { rule: Rule::MixedLog, severity, ..cause.clone().after(&format!("{message}. In this shell, ")) }
        }
        None => Finding::new(Rule::MixedLog, severity, message, one_stack(evidence, &found)),
    })
}

fn one_stack(evidence: &Evidence, found: &[(Home, &Mention)]) -> Fix {
    if found.iter().any(|(home, _)| matches!(home, Home::Wheel(_))) {
        return "let the program use the wheel's ROCm alone, with ROCM_PATH and LD_LIBRARY_PATH naming no other, \
                or use a build of the package that bundles none"
            .into();
    }
    let stacks = Vec::from_iter(found.iter().filter_map(|(home, _)| home.stack()));
    let is_active = evidence.is_wholly_activated() && stacks.iter().any(|stack| evidence.uses(stack));
    match choice::best_of(evidence, &stacks) {
        Some(stack) if !is_active => choice::switch_to(evidence, stack),
        _ => "a script, a build folder or a program's own search path names the other ROCm: correct that and build \
              afresh. `rocmenv doctor --build` and `--binary` show which"
            .into(),
    }
}

/// A tool looked for a part of ROCm at a place where there is no stack, and a stack has that part.
pub fn absent(evidence: &Evidence, log: &Log) -> Option<Finding> {
    let stack = evidence.stack.or(evidence.default_stack.as_ref())?;
    for Mention { path, line, .. } in log.paths.iter().filter(|mention| mention.tone == Tone::Absence) {
        let root = versioned_root(path).or_else(|| path.ancestors().find(|folder| folder.ends_with("rocm")));
        let Some(root) = root.filter(|root| evidence.machine.release_at(root).is_none()) else { continue };
        let own = stack.root.join(path.strip_prefix(root).unwrap_or(path));
        if !evidence.machine.is_gone(path) || !evidence.machine.exists(&own) {
            continue;
        }
        let (path, own, root) = (path.display(), own.display(), root.display());
        let message = format!("line {line} names {path}, but there is no stack in {root}; {} has {own}", title(stack));
        let is_named = evidence.env.path("ROCM_PATH").is_some_and(|named| evidence.is_own(named));
        let fix = match choice::activation(evidence) {
            Some(activation) if !is_named && stack.layout != Layout::System => activation,
            _ => format!(
                "the tool does not follow ROCM_PATH: give it the stack's path by its own option, configure it afresh, \
                 or have {root} made a link to {}",
                stack.root.display()
            )
            .into(),
        };
        return Some(Finding::error(Rule::AbsentPath, message, fix));
    }
    None
}
