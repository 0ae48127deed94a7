//! `mixed-stacks` and `stale-variable`: CXX or its kin names the compiler of another stack, or of a removed one.

use super::home::Home;
use super::{Evidence, Finding, Kind, Rule, title};
use crate::activation::catalogue::COMPILERS;
use crate::base::flags;

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    COMPILERS.into_iter().filter_map(|name| of_variable(evidence, name)).collect()
}

fn of_variable(evidence: &Evidence, name: &'static str) -> Option<Finding> {
    let compiler = flags::words(evidence.env.get(name)).into_iter().flat_map(flags::paths_in_flag).next()?;
    let home = Home::of(evidence, compiler)?;
    let (kind, root, fault) = match home {
        _ if evidence.is_own(compiler) => return None,
        Home::Absent(root) => (Kind::StaleVariable, root, "which does not exist".to_owned()),
        Home::Installed(other) => {
            (Kind::MixedStacks, &*other.root, format!("of {home}, but the shell uses {}", title(evidence.stack?)))
        }
        Home::Wheel(_) => return None,
    };
    let twin = evidence.stack.zip(compiler.strip_prefix(root).ok()).map(|(own, rest)| own.root.join(rest));
    let fix = evidence.set([(name, twin.filter(|twin| evidence.machine.exists(twin)).map(Into::into))]);
    let finding = Finding::warning(Rule::OtherCompiler, format!("{name} is {}, {fault}", compiler.display()), fix);
    Some(Finding {
        kind,
        ..finding.about(evidence.stack.map(|own| Home::Installed(own).subject())).about([home.subject()])
    })
}
