//! `list`.

use std::path::Path;

use serde::Serialize;

use crate::activation::current;
use crate::base::error::{Result, Status};
use crate::base::host::Host;
use crate::base::json;
use crate::cli::List;
use crate::discover::Inventory;
use crate::discover::select;
use crate::settings::Settings;
use crate::stack::request::Request;
use crate::stack::version::Version;
use crate::stack::{Component, Origin, Stack};
use crate::ui;

/// A stack as `list` and `show` describe it.
#[derive(Serialize)]
pub struct Summary<'a> {
    id: &'a str,
    version: &'a Version,
    origin: Origin,
    root: &'a Path,
    missing: Vec<Component>,
    hidden: bool,
    retired: Option<&'a str>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    stack: Summary<'a>,
    active: bool,
    default: bool,
    aliases: Vec<&'a str>,
}

#[derive(Serialize)]
struct Listing<'a> {
    stacks: Vec<Row<'a>>,
    searched: Vec<String>,
    skipped: Vec<Skip>,
}

#[derive(Serialize)]
struct Skip {
    path: String,
    reason: String,
}

pub fn run(args: &List, host: &Host) -> Result<Status> {
    let settings = Settings::load(host)?;
    let inventory = Inventory::discover(host, &settings);
    let (mut stacks, skipped) = inventory.stacks();
    ui::warn_all(&inventory.warnings_with(&skipped));
    if args.json {
        stacks.retain(|stack| {
            json::text("a stack's root", stack.root.as_ref()).inspect_err(|e| ui::warn(&e.message)).is_ok()
        });
    }

    let id_of = |request: &Request| select::find(request, &inventory, &settings).ok().map(|stack| stack.id);
    let default = select::default_request(host, &settings).inspect_err(|error| ui::warn(&error.message));
    let default = default.ok().and_then(|(request, _)| id_of(&request));
    let active = current::stack(&inventory, &host.env).map(|stack| stack.id);
    let aliases: Vec<_> = settings.aliases.iter().map(|(alias, request)| (alias.as_str(), id_of(request))).collect();
    let rows = stacks.iter().map(|stack| Row {
        stack: Summary::of(stack),
        active: active.as_ref() == Some(&stack.id),
        default: default.as_ref() == Some(&stack.id),
        aliases: aliases.iter().filter(|(_, id)| id.as_ref() == Some(&stack.id)).map(|(alias, _)| *alias).collect(),
    });
    let listing = Listing {
        stacks: rows.filter(|row| args.verbose || row.active || !row.stack.hidden).collect(),
        searched: inventory.searched.iter().map(|path| path.display().to_string()).collect(),
        skipped: skipped.into_iter().map(|s| Skip { path: s.path.display().to_string(), reason: s.reason }).collect(),
    };

    if args.json {
        ui::data(&json::document(&listing)?)?;
    } else {
        ui::report(&listing.as_text(args.verbose))?;
    }
    if listing.stacks.is_empty() {
        let nothing = select::explain_nothing_found(&inventory);
        ui::warn(&nothing.message);
        if let Some(hint) = &nothing.hint {
            ui::hint(hint);
        }
    }
    Ok(Status::Success)
}

impl<'a> Summary<'a> {
    pub fn of(stack: &'a Stack) -> Self {
        Self {
            id: &stack.id,
            version: &stack.version,
            origin: stack.origin,
            root: &stack.root,
            missing: stack.missing(),
            hidden: stack.policy.hidden,
            retired: stack.policy.retired.as_deref(),
            notes: &stack.notes,
        }
    }
}

impl Listing<'_> {
    fn as_text(&self, is_verbose: bool) -> String {
        let rows: Vec<Vec<String>> = self.stacks.iter().map(Row::cells).collect();
        let header = ["ID", "VERSION", "ORIGIN", "ROOT", "NOTES"];
        let mut text = if rows.is_empty() { String::new() } else { ui::table(&header, &rows) };
        if is_verbose {
            let mut lines = vec![format!("\nsearched {}", self.searched.join(", "))];
            lines.extend(self.skipped.iter().map(|skip| format!("skipped {}: {}", skip.path, skip.reason)));
            for Row { stack, .. } in &self.stacks {
                lines.extend(stack.notes.iter().map(|note| format!("{}: {note}", stack.id)));
            }
            text.extend(lines.iter().map(|line| ui::plain(line) + "\n"));
        }
        text
    }
}

impl Row<'_> {
    fn cells(&self) -> Vec<String> {
        let stack = &self.stack;
        let missing = Vec::from_iter(stack.missing.iter().map(Component::to_string));
        let marks = [
            (self.active, ui::paint(ui::GOOD, "active")),
            (self.default, "default".to_owned()),
            (!self.aliases.is_empty(), ui::plain(format!("alias {}", self.aliases.join(" ")))),
            (stack.hidden, "hidden".to_owned()),
            (stack.retired.is_some(), ui::paint(ui::CAUTION, "retired")),
            (!missing.is_empty(), format!("lacks {}", missing.join(" "))),
        ];
        let marks: Vec<String> = marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect();
        let root = ui::plain(stack.root.display());
        vec![stack.id.to_owned(), stack.version.to_string(), stack.origin.to_string(), root, marks.join(", ")]
    }
}
