//! `modulefile`.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::Path;

use crate::base::error::{Error, Result, Status};
use crate::base::host::Host;
use crate::cli::Modulefile;
use crate::discover::select::{self, Selection};
use crate::discover::{Inventory, Skipped};
use crate::modulefile::{
    self, Author, Fitness, Language, Readers, Scope, Style, Styles, Tree, Update, caches, personal,
};
use crate::selftest::{self, Report, Verdict};
use crate::settings::{Settings, profile};
use crate::stack::Stack;
use crate::ui;

pub fn run(args: &Modulefile, host: &Host) -> Result<Status> {
    let is_for_all = args.output.is_some() && !args.personal;
    let settings = if is_for_all { sites_settings(host)? } else { Settings::load(host)? };
    let typed = Style { is_plain: args.plain, options: (&args.options).into() };
    // A wrong profile is one error, and not one for each stack.
    profile::load(&settings, &typed.with_settings(&settings).options.profiles)?;
    match &args.output {
        Some(dir) => write_tree(dir, &typed, args, host, &settings),
        None => print(&typed, args, host, &settings),
    }
}

pub fn sites_settings(host: &Host) -> Result<Settings> {
    if let Some(file) = personal::passed_over(host) {
        ui::hint(&format!("your own {} does not apply; --personal reads it too", file.display()));
    }
    personal::sites_settings(host)
}

/// The named stack, else all that the site has and what was skipped. The author's shell and home lead to none.
pub fn sites_stacks(named: Option<&OsString>, host: &Host, settings: &Settings) -> Result<(Vec<Stack>, Vec<Skipped>)> {
    let site = modulefile::without_author(host);
    if let Some(named) = named {
        let selection = select::choose(Some(named), &site, settings)?;
        ui::warn_all(&selection.inventory.warnings);
        return Ok((vec![selection.stack], Vec::new()));
    }
    let inventory = Inventory::discover(&site, settings);
    let (stacks, skipped) = inventory.stacks();
    ui::warn_all(&inventory.warnings_with(&skipped));
    if stacks.is_empty() { Err(select::explain_nothing_found(&inventory)) } else { Ok((stacks, skipped)) }
}

pub fn name_personal_settings(settings: &Settings, profiles: &[String], host: &Host) {
    let warnings = personal::warnings(settings, profiles, host);
    ui::warn_all(&warnings);
    if !warnings.is_empty() {
        ui::hint(personal::HOW_TO_LEAVE_OUT);
    }
}

fn print(style: &Style, args: &Modulefile, host: &Host, settings: &Settings) -> Result<Status> {
    let language = args.format.expect("clap asks for --format or --output");
    let stack = &sites_stacks(args.stack.as_ref(), host, settings)?.0[0];
    if !args.personal {
        name_personal_settings(settings, &style.options.profiles, host);
    }
    if args.verify || settings.modules.verifies() {
        let readers = Readers::of(Path::new("/"), host, args.personal);
        examine(stack, &readers, Some(style), host, settings).1.map_err(|error| refusal(stack, error))?;
    }
    let support_dir = settings.support_dir.as_deref().filter(|dir| !personal::is_personal(dir, host));
    let rendered = Author { language, settings, env: &host.env }.render_alone(stack, style, support_dir)?;
    modulefile::open_new_folders_to_all();
    rendered.folders.iter().try_for_each(|folder| folder.write())?;
    ui::warn_all(&rendered.warnings);
    ui::data(rendered.text.as_bytes())?;
    Ok(Status::Success)
}

fn write_tree(dir: &Path, typed: &Style, args: &Modulefile, host: &Host, settings: &Settings) -> Result<Status> {
    let tree = Tree::at(dir, settings.modules.name())?;
    let language = args.format.map_or_else(|| Language::remembered_by(&tree), Ok)?;
    let (stacks, skipped) = sites_stacks(args.stack.as_ref(), host, settings)?;
    let styles =
        if args.reset { Styles::all_alike(typed.clone()) } else { Styles::remembered_by(&tree, language, typed)? };
    let verify = args.verify || (tree.remembers_verify() && !args.reset);
    if !args.check {
        name_remembered_options(&stacks, &styles, typed);
    }

    let readers = Readers::of(&tree.root, host, args.personal);
    let (mut sound, mut failures, mut fitness) = (Vec::new(), Vec::new(), HashMap::new());
    for stack in &stacks {
        let style = if verify || settings.modules.verifies() { Some(styles.of(stack)) } else { None };
        let (learnt, outcome) = examine(stack, &readers, style, host, settings);
        fitness.insert(stack.hash.clone(), learnt);
        match outcome {
            Ok(()) => sound.push(stack),
            Err(error) => failures.push(refusal(stack, error)),
        }
    }
    let scope = Scope {
        stacks: &sound,
        styles: &styles,
        fitness: &fitness,
        readers: &readers,
        verify,
        may_drop_variables: args.reset || !typed.options.profiles.is_empty(),
        everything: args.all.then_some((&stacks[..], &skipped[..])),
        prune: args.prune,
        check: args.check,
        force: args.force,
    };
    let lock = if args.check { None } else { Some(tree.lock()?) };
    ui::warn_all(lock.iter().flat_map(|lock| &lock.warning));
    let mut update = modulefile::publish(&tree, &Author { language, settings, env: &host.env }, &scope)?;
    update.problems.splice(..0, failures);
    let status = carry_out(update, args, &tree)?;
    ui::warn_all(&caches::stale(&tree, &host.env));
    Ok(status)
}

fn name_remembered_options(stacks: &[Stack], styles: &Styles, typed: &Style) {
    let kept = stacks.iter().map(|stack| styles.of(stack)).filter(|style| *style != typed);
    for options in BTreeSet::from_iter(kept.map(Style::spelled)) {
        ui::hint(&format!("the tree remembers `{options}`; --reset publishes without"));
    }
}

/// How fit the stack is, and whether it may be published. With a style to verify, a kernel must have run in it.
pub fn examine(
    stack: &Stack,
    readers: &Readers,
    to_verify: Option<&Style>,
    host: &Host,
    settings: &Settings,
) -> (Fitness, Result<()>) {
    let fitness = match readers.judge(stack) {
        Ok(fitness) => fitness,
        Err(error) => return (Fitness::Unfit(error.message.clone()), Err(error)),
    };
    let Some(style) = to_verify else { return (fitness, Ok(())) };
    let selection = Selection::new(stack.clone(), Inventory::discover(host, settings));
    let options = selftest::Options { activation: style.with_settings(settings).options, ..Default::default() };
    let command = format!("`rocmenv selftest {}`", shell_words::quote(&stack.id));
    let (instead_of_fit, error) = match selftest::run(&selection, &options, host, settings, &mut |_| {}, |_| {}) {
        Ok(Report { verdict: Verdict::Passed, summary, .. }) => {
            ui::progress(&ui::plain(format!("ROCm {} {summary}", stack.id)));
            return (fitness, Ok(()));
        }
        Ok(Report { verdict: Verdict::Failed, summary, .. }) => {
            let error = Error::new(format!("the selftest {summary}")).hint(format!("{command} shows more"));
            (Fitness::Unfit("it failed the selftest".to_owned()), error)
        }
        Ok(Report { summary, .. }) => {
            let error = Error::new(format!("the selftest could not test it ({summary})"));
            (Fitness::Unknown, error.hint(format!("publish from a node on which {command} passes")))
        }
        Err(error) => (Fitness::Unknown, error),
    };
    (if fitness == Fitness::Fit { instead_of_fit } else { fitness }, Err(error))
}

fn refusal(stack: &Stack, error: Error) -> Error {
    Error { message: format!("ROCm {} is not published: {}", stack.id, error.message), ..error }
}

fn carry_out(mut update: Update, args: &Modulefile, tree: &Tree) -> Result<Status> {
    ui::warn_all(&update.warnings);
    if !args.check {
        update.apply(tree, |verb, path| ui::report(&ui::plain(format!("{verb} {}\n", path.display()))))?;
    } else if !update.is_empty() {
        ui::report(&update.difference())?;
        let last = if args.prune { "" } else { "; add --prune to remove modules" };
        update.problems.push(
            Error::new(format!("{} differs from what rocmenv would write", tree.root.display()))
                .hint(format!("run the same command without --check{last}")),
        );
    }
    update.problems.iter().for_each(ui::error);
    Ok(if update.problems.is_empty() { Status::Success } else { Status::Failure })
}
