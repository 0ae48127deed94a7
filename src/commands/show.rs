//! `show`.

use std::collections::BTreeMap;
use std::ffi::OsString;

use serde::Serialize;

use super::list::Summary;
use crate::activation::current;
use crate::activation::plan::{Action, Plan};
use crate::activation::{self, Planner};
use crate::base::env::{self, Env, VarName};
use crate::base::error::{Result, Status};
use crate::base::host::Host;
use crate::base::json;
use crate::cli::Show;
use crate::discover::select::{ChosenBy, Selection};
use crate::evidence::gpu::tables::{Needed, Tables};
use crate::evidence::stack::libraries::{self, Library};
use crate::evidence::stack::{damage, versions};
use crate::settings::Settings;
use crate::settings::profile::Variable;
use crate::stack::target::Target;
use crate::stack::{Component, Layout, Place, Stack};
use crate::ui;

const MOST_DAMAGE: usize = 10;

/// One thing that activation does to one variable.
#[derive(Serialize)]
struct Edit<'a, Value> {
    name: &'a VarName,
    action: &'static str,
    value: Option<Value>,
    reason: &'a str,
}

#[derive(Serialize)]
struct Part<'a> {
    #[serde(flatten)]
    place: &'a Place,
    version: Option<String>,
}

#[derive(Serialize)]
struct Details<'a> {
    #[serde(flatten)]
    summary: Summary<'a>,
    chosen_by: &'a str,
    layout: Layout,
    components: BTreeMap<Component, Part<'a>>,
    targets: Vec<Target>,
    libraries: &'a [Library],
    variables: Vec<Edit<'a, &'a str>>,
}

pub fn run(args: &Show, host: &Host) -> Result<Status> {
    let settings = Settings::load(host)?;
    let selection = current::choose_or_current(args.stack.as_deref(), host, &settings)?;
    let options = selection.options(&(&args.options).into());
    let Selection { stack, inventory, chosen_by, .. } = selection;
    ui::warn_all(&inventory.warnings);
    let planner = Planner::for_shell(&stack, &options, &settings, &host.env)?;
    let plan = planner.plan(activation::support_dir(host, &settings).as_deref(), host.env.path("OCL_ICD_VENDORS"));
    ui::warn_all(&activation::about_the_stack(&stack, planner.arch));
    ui::warn_all(&plan.warnings);
    let damage = damage::find(&stack);
    damage.iter().take(MOST_DAMAGE).for_each(|damage| ui::warn(&damage.to_string()));
    if damage.len() > MOST_DAMAGE {
        ui::warn(&format!("{} more files are damaged; `rocmenv doctor` says more", damage.len() - MOST_DAMAGE));
    }

    // These are the stack's own, whatever folders this shell's variables name.
    let libraries = libraries::of_stack(&stack, &Tables::load(&settings)?.libraries, &Env::default());
    let edits = edits(&plan);
    if args.json {
        json::text("the stack's root", stack.root.as_ref())?;
        let variables = edits.iter().map(|edit| {
            let value = edit.value.as_deref().map(|value| json::text(edit.name.as_str(), value)).transpose()?;
            Ok(Edit { name: edit.name, action: edit.action, value, reason: edit.reason })
        });
        ui::data(&json::document(&Details {
            summary: Summary::of(&stack),
            chosen_by: match &chosen_by {
                ChosenBy::Argument => "argument",
                ChosenBy::Pin(file) => json::text("the pin's path", file.as_ref())?,
                ChosenBy::Shell => "shell",
                ChosenBy::Default => "default",
                ChosenBy::Newest => "newest",
            },
            layout: stack.layout,
            components: parts(&stack),
            targets: stack.buildable_targets(),
            libraries: &libraries,
            variables: variables.collect::<Result<_>>()?,
        })?)?;
    } else {
        ui::report(
            &[stack_text(&stack, &chosen_by), libraries_text(&libraries), variables_text(&edits, &host.env)].concat(),
        )?;
    }
    Ok(Status::Success)
}

fn parts(stack: &Stack) -> BTreeMap<Component, Part<'_>> {
    let part = |(&component, place)| (component, Part { place, version: versions::of_component(stack, component) });
    stack.components.iter().map(part).collect()
}

fn edits(plan: &Plan) -> Vec<Edit<'_, OsString>> {
    let mut edits = Vec::new();
    for (name, step) in &plan.steps {
        let ends = |front: &[OsString], back: &[OsString], separator| {
            let ends = [("prepend", front), ("append", back)].into_iter().filter(|(_, items)| !items.is_empty());
            ends.map(|(action, items)| (action, Some(env::join(items, separator)))).collect()
        };
        let actions = match &step.action {
            Action::Set(value) => vec![("set", Some(value.clone()))],
            Action::Unset => vec![("unset", None)],
            list if !list.writes() => vec![("clean", None)],
            Action::Paths(list) => ends(&list.front, &list.back, ":"),
            Action::Flags(list) => ends(&list.front, &list.back, " "),
        };
        edits.extend(actions.into_iter().map(|(action, value)| Edit { name, action, value, reason: &step.reason }));
    }
    edits
}

fn stack_text(stack: &Stack, chosen_by: &ChosenBy) -> String {
    let title = ui::paint(ui::STRONG, format!("ROCm {}", stack.id));
    let mut text = format!(
        "{title} (version {}, origin: {}) in {}\nChosen by {}\n\n",
        stack.version,
        stack.origin,
        ui::plain(stack.root.display()),
        ui::plain(chosen_by)
    );
    let parts = parts(stack);
    let row = |component: Component| match parts.get(&component) {
        Some(Part { place, version }) => {
            vec![component.to_string(), ui::plain(place.path.display()), version.clone().unwrap_or_default()]
        }
        None => vec![component.to_string(), ui::paint(ui::FAINT, "missing")],
    };
    text += &ui::table(&["COMPONENT", "PATH", "VERSION"], &Component::ALL.map(row));
    text + &format!("\n{}\n{}\n", ui::paint(ui::STRONG, "TARGETS"), Target::join(&stack.buildable_targets(), " "))
}

fn libraries_text(libraries: &[Library]) -> String {
    if libraries.is_empty() {
        return String::new();
    }
    let row = |library: &Library| {
        let targets = match &library.kernels {
            Some(kernels) => Target::join(&kernels.targets, " "),
            None if library.needed == Needed::Never => ui::paint(ui::FAINT, "compiled as it runs"),
            None => ui::paint(ui::FAINT, "unknown"),
        };
        vec![ui::plain(&library.name), library.version.clone().unwrap_or_default(), targets]
    };
    format!("\n{}", ui::table(&["LIBRARY", "VERSION", "KERNELS FOR"], &Vec::from_iter(libraries.iter().map(row))))
}

fn variables_text(edits: &[Edit<OsString>], env: &Env) -> String {
    let mut text = format!("\n{}\n", ui::paint(ui::STRONG, "VARIABLES"));
    let (with_value, without): (Vec<_>, Vec<_>) = edits.iter().partition(|edit| edit.value.is_some());
    let because = |reason: &str| format!("    {}\n", ui::paint(ui::FAINT, reason));
    for edit in with_value {
        let value = ui::plain(edit.value.as_deref().unwrap_or_default().display());
        text += &format!("{} {} {value}\n{}", edit.action, edit.name, because(edit.reason));
    }
    let mut groups: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for edit in without {
        groups.entry((edit.action, edit.reason)).or_default().push(edit.name.as_str());
    }
    for ((action, reason), names) in groups.into_iter().rev() {
        text += &format!("{action} {}\n{}", names.join(" "), because(reason));
    }
    for (name, value) in env.iter().filter(|(name, _)| Variable::is_the_schedulers(&name.to_string_lossy())) {
        let setting = ui::plain(format!("{}={}", name.display(), value.display()));
        text += &format!("keep {setting}\n{}", because("it belongs to the scheduler and to you"));
    }
    text
}
