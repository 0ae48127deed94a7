//! `modulefile`.

use std::ffi::OsString;
use std::path::Path;

use crate::cli::Modulefile;
use crate::discover::Inventory;
use crate::error::{Error, Result, Status};
use crate::host::Host;
use crate::modulefile::{self, Author, Identity, Scope, Tree, Update, verify};
use crate::request::Request;
use crate::settings::Settings;
use crate::stack::Stack;
use crate::{profile, select, ui};

pub fn run(args: &Modulefile, host: &Host) -> Result<Status> {
    let settings = Settings::load(host)?;
    let options = (&args.options).into();
    let author = Author { language: args.format, options: &options, settings: &settings, env: &host.env };
    // A wrong profile is one error, and not one for each stack.
    profile::load(&settings, &options.profiles)?;

    let site = modulefile::without_author(host);
    let (stacks, skipped) = match &args.stack {
        Some(named) => (vec![select::choose(Some(named), &site, &settings)?.stack], Vec::new()),
        None => {
            let inventory = Inventory::discover(&site, &settings);
            inventory.warnings.iter().for_each(|warning| ui::warn(warning));
            match inventory.stacks() {
                (stacks, _) if stacks.is_empty() => return Err(select::explain_nothing_found(&inventory)),
                found => found,
            }
        }
    };
    let verified = |stack: &Stack| match args.verify {
        true => verify::selftest(stack, &exactly(stack, args, &settings), &options, host),
        false => Ok(()),
    };
    let Some(dir) = &args.output else {
        return verified(&stacks[0]).and_then(|()| print(&stacks[0], &author, host));
    };

    let tree = Tree::at(dir, settings.modules.name())?;
    let mut failures = Vec::new();
    let sound: Vec<&Stack> =
        stacks.iter().filter(|stack| verified(stack).map_err(|e| failures.push(e)).is_ok()).collect();
    let everything = args.all.then_some((&stacks[..], &skipped[..]));
    let scope = Scope { stacks: &sound, everything, prune: args.prune, check: args.check, force: args.force };
    let _lock = (!args.check).then(|| tree.lock()).transpose()?;
    let mut update = modulefile::publish(&tree, &author, &scope)?;
    update.problems.splice(..0, failures);
    carry_out(update, args.check, &tree.root)
}

/// What makes another rocmenv choose this very stack, whatever else its environment shows it.
fn exactly(stack: &Stack, args: &Modulefile, settings: &Settings) -> OsString {
    match args.stack.as_deref().map(Request::parse).as_ref().map(|request| settings.without_alias(request)) {
        Some(Request::Path(path)) => path.into(),
        _ => format!("{}/{}", stack.version, stack.hash).into(),
    }
}

fn print(stack: &Stack, author: &Author, host: &Host) -> Result<Status> {
    let is_in_home = |dir: &Path| host.home().is_some_and(|home| home != Path::new("/") && dir.starts_with(home));
    let support_dir = author.settings.support_dir.as_deref().filter(|dir| !is_in_home(dir));
    let rendered = author.render(stack, &Identity::preferred_name(stack), support_dir)?;
    modulefile::open_new_folders_to_all();
    rendered.folders.iter().try_for_each(|folder| folder.write())?;
    rendered.warnings.iter().for_each(|warning| ui::warn(warning));
    ui::data(rendered.text.as_bytes())?;
    Ok(Status::Success)
}

fn carry_out(mut update: Update, check: bool, root: &Path) -> Result<Status> {
    update.warnings.iter().for_each(|warning| ui::warn(warning));
    if !check {
        update.apply(|verb, path| ui::report(&ui::plain(format!("{verb} {}\n", path.display()))))?;
    } else if !update.is_empty() {
        ui::report(&update.difference())?;
        update.problems.push(
            Error::new(format!("{} differs from what rocmenv would write", root.display()))
                .hint("run the same command without --check; add --prune to remove modules"),
        );
    }
    update.problems.iter().for_each(ui::error);
    Ok(if update.problems.is_empty() { Status::Success } else { Status::Failure })
}
