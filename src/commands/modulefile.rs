//! `modulefile`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use crate::base::error::{Error, Result, Status};
use crate::base::host::Host;
use crate::cli::Modulefile;
use crate::discover::select::{self, Selection};
use crate::discover::{Inventory, Skipped};
use crate::modulefile::{self, Author, Language, Scope, Style, Styles, Tree, Update, caches, personal};
use crate::selftest::{self, Verdict};
use crate::settings::{Settings, profile};
use crate::stack::Stack;
use crate::ui;

pub fn run(args: &Modulefile, host: &Host) -> Result<Status> {
    let settings = Settings::load(host)?;
    let typed = Style { is_plain: args.plain, options: (&args.options).into() };
    // A wrong profile is one error, and not one for each stack.
    profile::load(&settings, &typed.options.profiles)?;
    match &args.output {
        Some(dir) => write_tree(dir, typed, args, host, &settings),
        None => print(&typed, args, host, &settings),
    }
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
    name_personal_settings(settings, &style.options.profiles, host);
    if args.verify {
        prove(stack, style, host, settings)?;
    }
    let support_dir = settings.support_dir.as_deref().filter(|dir| !personal::is_personal(dir, host));
    let rendered = Author { language, settings, env: &host.env }.render_alone(stack, style, support_dir)?;
    modulefile::open_new_folders_to_all();
    rendered.folders.iter().try_for_each(|folder| folder.write())?;
    ui::warn_all(&rendered.warnings);
    ui::data(rendered.text.as_bytes())?;
    Ok(Status::Success)
}

fn write_tree(dir: &Path, typed: Style, args: &Modulefile, host: &Host, settings: &Settings) -> Result<Status> {
    let tree = Tree::at(dir, settings.modules.name())?;
    let language = args.format.map_or_else(|| Language::remembered_by(&tree), Ok)?;
    let (stacks, skipped) = sites_stacks(args.stack.as_ref(), host, settings)?;
    let is_typed = args.reset || typed != Style::default();
    let styles = if is_typed { Styles::all_alike(typed) } else { Styles::remembered_by(&tree, language)? };
    let profiles: BTreeSet<&String> = stacks.iter().flat_map(|stack| &styles.of(stack).options.profiles).collect();
    name_personal_settings(settings, &Vec::from_iter(profiles.into_iter().cloned()), host);
    if !is_typed && !args.check {
        name_remembered_options(&stacks, &styles);
    }

    let (mut sound, mut failures) = (Vec::new(), Vec::new());
    for stack in &stacks {
        match if args.verify { prove(stack, styles.of(stack), host, settings) } else { Ok(()) } {
            Ok(()) => sound.push(stack),
            Err(error) => failures.push(error),
        }
    }
    let everything = args.all.then_some((&stacks[..], &skipped[..]));
    let scope =
        Scope { stacks: &sound, styles: &styles, everything, prune: args.prune, check: args.check, force: args.force };
    let lock = if args.check { None } else { Some(tree.lock()?) };
    ui::warn_all(lock.iter().flat_map(|lock| &lock.warning));
    let mut update = modulefile::publish(&tree, &Author { language, settings, env: &host.env }, &scope)?;
    update.problems.splice(..0, failures);
    let status = carry_out(update, args, &tree)?;
    ui::warn_all(&caches::stale(&tree, &host.env));
    Ok(status)
}

fn name_remembered_options(stacks: &[Stack], styles: &Styles) {
    let spellings: BTreeSet<String> = stacks.iter().map(|stack| styles.of(stack).spelled()).collect();
    for options in spellings.iter().filter(|options| !options.is_empty()) {
        ui::hint(&format!("the tree remembers `{options}`; --reset publishes without"));
    }
}

fn prove(stack: &Stack, style: &Style, host: &Host, settings: &Settings) -> Result<()> {
    let inventory = Inventory::discover(host, settings);
    let selection = Selection { stack: stack.clone(), inventory, is_as_it_stands: false };
    let options = selftest::Options { activation: style.options.clone(), ..selftest::Options::default() };
    let report = selftest::run(&selection, &options, host, settings, &mut |_| {}, |_| {})?;
    let (id, summary) = (&stack.id, &report.summary);
    match report.verdict {
        Verdict::Passed => ui::progress(&ui::plain(format!("ROCm {id} {summary}"))),
        Verdict::NotRun => ui::warn(&format!("ROCm {id}: the selftest found nothing wrong, but no kernel ran")),
        Verdict::Failed => {
            return Err(Error::new(format!("ROCm {id} is not published: the selftest {summary}"))
                .hint(format!("`rocmenv selftest {}` shows more", shell_words::quote(id))));
        }
    }
    Ok(())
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
