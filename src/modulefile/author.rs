//! From a stack to the text of its module, and of that module's companions.

use std::collections::BTreeMap;
use std::path::Path;

use super::module::{Cleaning, Edit, Edition, Hierarchy, Module, all_carried, carried, prose};
use super::stamp::{self, Identity};
use super::{Language, Style, Tree, companions, editions, lua, tcl};
use crate::activation::generated::GeneratedFolder;
use crate::activation::plan::{self, Action, Plan};
use crate::activation::{self, Options, Planner, catalogue};
use crate::base::digest;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::settings::{Additions, Settings};
use crate::stack::target::Target;
use crate::stack::version::Version;
use crate::stack::{Contents, Stack};

/// EasyBuild takes an external module's version from here, and its prefix from ROCM_HOME.
const VERSION_VARIABLE: &str = "ROCM_VERSION";

/// Tells `rocmenv exec` which options the loaded module stands for.
const OPTIONS_VARIABLE: &str = "__ROCMENV_OPTIONS";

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
    pub tree: Option<&'a Tree>,
    /// The text that it replaces.
    pub old: &'a str,
}

pub struct Rendered {
    pub text: String,
    /// Those that the profiles say anything about.
    pub planned: Vec<String>,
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
        self.render(stack, style, &Address { version: &version, support_dir, tree: None, old: "" })
    }

    pub(super) fn render(&self, stack: &Stack, style: &Style, address: &Address) -> Result<Rendered> {
        let style_in_force = style.with_settings(self.settings);
        let planner = Planner::new(stack, &style_in_force.options, self.settings, self.env)?;
        let plan = planner.plan(address.support_dir, None);
        let full_name = format!("{}/{}", self.settings.modules.name(), address.version);
        let mut module = self.describe(stack, &full_name, planner.arch)?;
        follow(&mut module, &plan, stack)?;
        record_options(&mut module, &Options { arch: planner.arch.to_vec(), ..plan.options.clone() })?;
        let mut warnings = [activation::about_the_stack(stack, planner.arch), plan.warnings].concat();
        if style_in_force.is_plain {
            make_plain(&mut module);
        }

        let site = self.settings.modules.additions();
        let mut additions: Vec<&Additions> = planner.profiles.iter().flat_map(|profile| &profile.modules).collect();
        additions.push(&site);
        additions.retain(|additions| plan::holds(&additions.when, stack, &Path::exists));
        for additions in &additions {
            self.add_lines(&mut module, additions, stack)?;
        }

        let mut hierarchy = hierarchy(&additions, stack, &mut warnings)?;
        let mut companions = companions::of(&module, &full_name, stack, &additions)?;
        match address.tree {
            _ if companions.is_empty() => {}
            Some(tree) => {
                let folder = tree.companions_dir.join(address.version);
                hierarchy.folders.insert(0, carried("the companions' folder", folder.as_ref())?);
                hierarchy.of_any_stack.push(format!("{}/*", tree.companions_dir.display()));
            }
            None => warnings.push("the companion modules are left out: they need a tree (see --output)".to_owned()),
        }
        let for_collections = editions::collection_paths(address.old, &module.site_lines);
        let record = [
            Identity::of(stack).line(self.language),
            style.line(self.language),
            editions::collections_line(self.language, &for_collections),
        ];
        module.hierarchy = Hierarchy { for_collections, ..hierarchy };

        let mut companion_texts = BTreeMap::new();
        for companion in &mut companions {
            companion_texts.insert(self.language.file_name(&companion.name), self.text("", companion, address)?);
        }
        Ok(Rendered {
            text: self.text(&record.concat(), &mut module, address)?,
            planned: plan.steps.keys().map(|name| name.as_str().to_owned()).collect(),
            folders: plan.folders,
            companions: companion_texts,
            warnings,
        })
    }

    fn text(&self, record: &str, module: &mut Module, address: &Address) -> Result<String> {
        let mut record = record.to_owned();
        if let Some(tree) = address.tree {
            let digest = digest::of(self.code(module).as_bytes());
            let edition = Edition::new(tree, &module.name, &self.language.file_name(address.version), digest)?;
            record += &edition.line(self.language);
            module.edition = Some(edition);
        }
        Ok(stamp::stamped(self.language, &(record + &self.code(module))))
    }

    fn code(&self, module: &Module) -> String {
        let mut code = match self.language {
            Language::Lua => lua::render(module),
            Language::Tcl => tcl::render(module),
        };
        code.extend(module.site_lines.iter().map(|line| format!("{line}\n")));
        code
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
                cleaning.search_paths.push(variable.to_owned());
                let (front, back) = (all_carried(variable, &list.front)?, all_carried(variable, &list.back)?);
                Edit::Paths { front, back, keeps_defaults: list.keeps_defaults }
            }
            Action::Flags(list) => {
                let (front, back) = (all_carried(variable, &list.front)?, all_carried(variable, &list.back)?);
                // In a swap, the flags that the last module added are still there while this one loads.
                let is_per_stack = |word: &String| cleaning.own.iter().any(|prefix| word.contains(prefix));
                if variable != "CCC_OVERRIDE_OPTIONS" && !front.iter().chain(&back).any(is_per_stack) {
                    cleaning.flags_and_compilers.push(variable.to_owned());
                }
                Edit::Flags { front: front.join(" "), back: back.join(" ") }
            }
        };
        if step.action.writes() || edit == Edit::Unset {
            module.push(variable, edit, &step.reason);
        }
    }
    let compilers = catalogue::compilers().filter(|name| module.value_of(name).is_none());
    cleaning.flags_and_compilers.extend(compilers.map(str::to_owned));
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

fn record_options(module: &mut Module, options: &Options) -> Result<()> {
    if !options.is_empty() {
        let words = shell_words::join(all_carried("an option", &options.arguments())?);
        module.push(OPTIONS_VARIABLE, Edit::Set(words), "`rocmenv exec` keeps these");
    }
    Ok(())
}

/// Leaves only what sets variables and paths.
fn make_plain(module: &mut Module) {
    module.cleaning = None;
    module.statements.retain(|statement| statement.edit != Edit::Unset);
    module.whatis.retain(|line| !line.starts_with("Name:"));
    module.help.truncate(1);
}

/// The site's folders of modules that were built on this stack.
fn hierarchy(additions: &[&Additions], stack: &Stack, warnings: &mut Vec<String>) -> Result<Hierarchy> {
    let (mut folders, mut of_any_stack) = (Vec::new(), Vec::new());
    for template in additions.iter().flat_map(|additions| &additions.module_paths) {
        for folder in all_carried("a folder of `module_paths`", &plan::expand(template, stack))? {
            if !folder.starts_with('/') || folder.contains(':') {
                return Err(Error::new(format!("`{folder}` cannot go on MODULEPATH"))
                    .hint("`module_paths` takes absolute paths without a colon, such as /sw/modules/rocm/{version}"));
            }
            of_any_stack.push(folder.replace(&stack.version.to_string(), "[0-9]*"));
            if !Path::new(&folder).is_dir() {
                warnings.push(format!("{folder} is left off MODULEPATH until it exists; publish again then"));
            } else if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
    }
    Ok(Hierarchy { folders, of_any_stack, ..Hierarchy::default() })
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
