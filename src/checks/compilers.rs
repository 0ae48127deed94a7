//! `mixed-stacks` and `stale-variable`: CXX or its kin names the compiler of another stack, or one that is gone.

use super::home::Home;
use super::{Evidence, Finding, Kind, Rule, title};
use crate::activation::catalogue;
use crate::base::flags;

pub fn check(evidence: &Evidence) -> Vec<Finding> {
    catalogue::compilers().filter_map(|name| of_variable(evidence, name)).collect()
}

fn of_variable(evidence: &Evidence, name: &'static str) -> Option<Finding> {
    let words = flags::words(evidence.env.get(name));
    let compiler = words.iter().copied().flat_map(flags::paths_in_flag).next()?;
    let home = Home::of(evidence, compiler);
    // The path may also be a flag's, as in `gcc -I/gone`.
    let is_program =
        words.iter().take_while(|word| !word.to_string_lossy().starts_with('-')).any(|word| compiler == *word);
    let (kind, root, fault) = match home {
        Some(Home::Absent(root)) => (Kind::StaleVariable, Some(root), "which does not exist".to_owned()),
        Some(home @ Home::Installed(other)) if !evidence.is_own(compiler) => {
            (Kind::MixedStacks, Some(&*other.root), format!("of {home}, but the shell uses {}", title(evidence.stack?)))
        }
        _ if is_program && evidence.machine.is_gone(compiler) => (
            Kind::StaleVariable,
            compiler.ancestors().find(|it| it.ends_with("rocm")),
            "which does not exist".to_owned(),
        ),
        _ => return None,
    };
    let twin = evidence.stack.zip(root).and_then(|(own, root)| Some(own.root.join(compiler.strip_prefix(root).ok()?)));
    let fix = evidence.set([(name, twin.filter(|twin| evidence.machine.exists(twin)).map(Into::into))]);
    let finding = Finding::warning(Rule::OtherCompiler, format!("{name} is {}, {fault}", compiler.display()), fix);
    let homes = evidence.stack.map(Home::Installed).into_iter().chain(home);
    Some(Finding { kind, ..finding.about(homes.map(Home::subject)) })
}
