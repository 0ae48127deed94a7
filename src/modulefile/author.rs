//! From a stack to the text of its module, and of that module's companions.

use std::collections::BTreeMap;
use std::path::Path;

use super::module::{Cleaning, Edit, Module, Statement, all_carried, carried, prose};
use super::stamp::{self, Identity};
use super::{Language, Style, companions, lua, tcl};
use crate::activation::generated::GeneratedFolder;
use crate::activation::plan::{self, Action, Plan};
use crate::activation::{self, Planner};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::settings::{Additions, Settings};
use crate::stack::target::Target;
use crate::stack::version::Version;
use crate::stack::{Contents, Stack};

/// EasyBuild takes an external module's version from here, and its prefix from ROCM_HOME.
const VERSION_VARIABLE: &str = "ROCM_VERSION";

/// What all the modules of one run have in common.
pub struct Author<'a> {
    pub language: Language,
    pub settings: &'a Settings,
    /// Only to find a `--gcc` that is given as a command.
    pub env: &'a Env,
}

/// What a module is called, and where the files that go with it are. Without a folder, those are left out.
pub struct Address<'a> {
    /// The second part of its name.
    pub version: &'a str,
    pub support_dir: Option<&'a Path>,
    pub companions_dir: Option<&'a Path>,
}

pub struct Rendered {
    pub text: String,
    /// The generated files that the text refers to.
    pub folders: Vec<GeneratedFolder>,
    /// The text of each companion, by the name of its file.
    pub companions: BTreeMap<String, String>,
    pub warnings: Vec<String>,
}

impl Author<'_> {
    /// A module that is part of no tree.
    pub fn render_alone(&self, stack: &Stack, style: &Style, support_dir: Option<&Path>) -> Result<Rendered> {
        let version = Identity::preferred_name(stack);
        self.render(stack, style, &Address { version: &version, support_dir, companions_dir: None })
    }

    pub(super) fn render(&self, stack: &Stack, style: &Style, address: &Address) -> Result<Rendered> {
        let planner = Planner::new(stack, &style.options, self.settings, self.env)?;
        let plan = planner.plan(address.support_dir, None);
        let full_name = format!("{}/{}", self.settings.modules.name(), address.version);
        let mut module = self.describe(stack, &full_name, planner.arch)?;
        follow(&mut module, &plan, stack)?;
        let mut warnings = [activation::about_the_stack(stack, planner.arch), plan.warnings].concat();
        if style.is_plain {
            warnings.extend(make_plain(&mut module)?);
        }

        let site = self.settings.modules.additions();
        let mut additions: Vec<&Additions> = planner.profiles.iter().flat_map(|profile| &profile.modules).collect();
        additions.push(&site);
        additions.retain(|additions| plan::holds(&additions.when, stack, &Path::exists));
        for additions in &additions {
            self.add_lines(&mut module, additions, stack)?;
        }

        let mut module_paths = hierarchy(&additions, stack, &mut warnings)?;
        let companions = companions::of(&module, &full_name, stack, &additions)?;
        match address.companions_dir {
            _ if companions.is_empty() => {}
            Some(folder) => module_paths.insert(0, carried("the companions' folder", folder.as_ref())?),
            None => warnings.push("the companion modules are left out: they need a tree (see --output)".to_owned()),
        }
        if !module_paths.is_empty() {
            module.push("MODULEPATH", Edit::prepend(module_paths), "the modules that go with this ROCm");
        }

        let record = Identity::of(stack).line(self.language) + &style.line(self.language);
        let companions = companions.iter().map(|one| (self.language.file_name(&one.name), self.text("", one)));
        Ok(Rendered {
            text: self.text(&record, &module),
            folders: plan.folders,
            companions: companions.collect(),
            warnings,
        })
    }

    fn text(&self, record: &str, module: &Module) -> String {
        let code = match self.language {
            Language::Lua => lua::render(module),
            Language::Tcl => tcl::render(module),
        };
        stamp::stamped(self.language, &format!("{record}{code}"))
    }

    fn describe(&self, stack: &Stack, full_name: &str, arch: &[Target]) -> Result<Module> {
        let name = self.settings.modules.name();
        let root = carried("the stack's root", stack.root.as_ref())?;
        let notice = stack.policy.retired.as_ref().map(|why| prose(&format!("{full_name} is retired: {why}")));
        let mut help = vec![prose(&format!("Makes HIP builds and programs use ROCm {} in {root}.", stack.version))];
        if !arch.is_empty() {
            help.push(format!("It builds for {} by default.", Target::join(arch, ", ")));
        }
        help.push("Where rocmenv is installed, `rocmenv selftest` tests the shell after loading.".to_owned());
        help.extend(notice.clone());
        Ok(Module {
            name: name.to_owned(),
            family: Some(self.settings.modules.family().to_owned()),
            whatis: vec![
                format!("Name: {name}"),
                format!("Version: {}", stack.version),
                "Description: AMD ROCm, with the HIP compiler and runtime".to_owned(),
            ],
            help,
            notice,
            ..Module::default()
        })
    }

    fn add_lines(&self, module: &mut Module, additions: &Additions, stack: &Stack) -> Result<()> {
        for name in &additions.prerequisites {
            module.prerequisites.push(other_module(name, stack)?);
        }
        for name in &additions.conflicts {
            module.conflicts.push(other_module(name, stack)?);
        }
        module.site_lines.extend_from_slice(match self.language {
            Language::Lua => &additions.lua,
            Language::Tcl => &additions.tcl,
        });
        Ok(())
    }
}

fn follow(module: &mut Module, plan: &Plan, stack: &Stack) -> Result<()> {
    let mut cleaning = Cleaning::default();
    for prefix in stack.prefixes.iter().filter(|prefix| prefix.contents != Contents::OtherSoftware) {
        cleaning.own.push(carried("the stack's prefix", prefix.path.as_ref())?);
    }
    for (name, step) in &plan.steps {
        let variable = name.as_str();
        let edit = match &step.action {
            Action::Set(value) => Edit::Set(carried(variable, value)?),
            Action::Unset => Edit::Unset,
            Action::Paths(list) => {
                cleaning.path_variables.push(variable.to_owned());
                let (front, back) = (all_carried(variable, &list.front)?, all_carried(variable, &list.back)?);
                Edit::Paths { front, back, keeps_defaults: list.keeps_defaults }
            }
            Action::Flags(list) => {
                cleaning.flag_variables.push(variable.to_owned());
                let (front, back) = (all_carried(variable, &list.front)?, all_carried(variable, &list.back)?);
                Edit::Flags { front: front.join(" "), back: back.join(" ") }
            }
        };
        if step.action.writes() || edit == Edit::Unset {
            module.push(variable, edit, &step.reason);
        }
    }
    if stack.version != Version::UNKNOWN && module.value_of(VERSION_VARIABLE).is_none() {
        module.statements.retain(|statement| statement.variable != VERSION_VARIABLE);
        module.push(VERSION_VARIABLE, Edit::Set(stack.version.to_string()), "EasyBuild reads it, with ROCM_HOME");
    }
    module.statements.sort_by_key(|statement| match statement.edit {
        Edit::Set(_) => 0,
        Edit::Unset => 1,
        Edit::Paths { .. } => 2,
        Edit::Flags { .. } => 3,
    });
    module.cleaning = Some(cleaning);
    Ok(())
}

/// Leaves only what sets variables and paths. Returns warnings about the variables in which users keep flags too.
fn make_plain(module: &mut Module) -> Result<Vec<String>> {
    module.cleaning = None;
    module.statements.retain(|statement| statement.edit != Edit::Unset);
    module.whatis.retain(|line| !line.starts_with("Name:"));
    module.help.truncate(1);
    let mut warnings = Vec::new();
    for Statement { variable, edit, .. } in &mut module.statements {
        let Edit::Flags { front, back } = edit else { continue };
        (*front, *back) = (as_path_entries(variable, front)?, as_path_entries(variable, back)?);
        if !back.is_empty() {
            warnings.push(format!(
                "a plain module adds to {variable} as to a path, so Lmod drops a user's repeated word there, \
                 such as a second -mllvm; a module without --plain keeps it"
            ));
        }
    }
    Ok(warnings)
}

/// A path holds each entry once. Only the edits of CCC_OVERRIDE_OPTIONS mean the same then.
fn as_path_entries(variable: &str, flags: &str) -> Result<String> {
    let mut words = Vec::new();
    for word in flags.split_whitespace() {
        if !words.contains(&word) {
            words.push(word);
        } else if !word.starts_with(['#', '+']) {
            return Err(Error::new(format!("a plain module cannot put `{word}` into {variable} twice"))
                .hint("publish without --plain, or join each option to its argument with `=`"));
        }
    }
    Ok(words.join(" "))
}

/// The site's folders of modules that were built on this stack.
fn hierarchy(additions: &[&Additions], stack: &Stack, warnings: &mut Vec<String>) -> Result<Vec<String>> {
    let mut folders = Vec::new();
    for template in additions.iter().flat_map(|additions| &additions.module_paths) {
        for folder in all_carried("a folder of `module_paths`", &plan::expand(template, stack))? {
            if !folder.starts_with('/') || folder.contains(':') {
                return Err(Error::new(format!("`{folder}` cannot go on MODULEPATH"))
                    .hint("`module_paths` takes absolute paths without a colon, such as /sw/modules/rocm/{version}"));
            }
            if !Path::new(&folder).is_dir() {
                warnings.push(format!("{folder} is left off MODULEPATH until it exists; publish again then"));
            } else if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
    }
    Ok(folders)
}

fn other_module(name: &str, stack: &Stack) -> Result<String> {
    let name = name.replace("{version}", &stack.version.to_string());
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-+/@:".contains(c);
    if name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(is_allowed) {
        return Ok(name);
    }
    Err(Error::new(format!("`{name}` is not the name of a module"))
        .hint("`prerequisites` and `conflicts` take names such as craype or amd/{version}"))
}
