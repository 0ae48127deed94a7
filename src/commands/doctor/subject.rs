//! The environment to examine: the shell as it stands, or as an activation would leave it.

use std::ffi::OsStr;

use tempfile::TempDir;

use crate::activation::undo::transition::Transition;
use crate::activation::{Activation, Options};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::host::Host;
use crate::base::private;
use crate::checks::{Fix, Step};
use crate::cli::Doctor;
use crate::discover::{Inventory, select};
use crate::evidence::gpu::Node;
use crate::evidence::stack_in_use;
use crate::settings::Settings;
use crate::stack::request::Request;
use crate::stack::{Layout, Stack};

/// What is the same for every environment that one call of `doctor` examines.
pub struct Call<'a> {
    pub args: &'a Doctor,
    pub host: &'a Host,
    pub settings: &'a Settings,
    pub node: Node,
}

pub struct Subject {
    pub env: Env,
    pub stack: Option<Stack>,
    /// What fixes call the stack, when its id would not select it.
    pub stack_name: Option<String>,
    /// When no stack is in use, the one that `activate` would choose.
    pub default_stack: Option<Stack>,
    pub inventory: Inventory,
    /// Holds the files that an activation writes, so that an imagined one leaves none behind.
    pub generated: Option<TempDir>,
}

impl Call<'_> {
    pub fn subject(&self) -> Result<Subject> {
        let Some(name) = self.args.stack.as_deref() else { return Ok(self.as_it_stands(self.host.env.clone())) };
        let mut subject = self.activated(Some(name), &(&self.args.options).into(), &self.host.env)?;
        if let Request::Path(_) = Request::parse(name) {
            subject.stack_name = subject.stack.as_ref().map(|stack| stack.root.display().to_string());
        }
        Ok(subject)
    }

    /// The shell as `fix` would leave it.
    pub fn after(&self, fix: &Fix, before: &Env) -> Result<Subject> {
        let (mut env, mut activated) = (before.clone(), None);
        for step in fix.steps() {
            match step {
                Step::Activate(name, options) => {
                    env = activated.insert(self.activated(Some(name.as_ref()), options, &env)?).env.clone();
                }
                Step::Deactivate => env = Transition::new(&env)?.base,
                Step::Set(name, value) => env.put(name.as_str(), value.clone()),
                Step::Run(_) => {}
            }
        }
        Ok(match activated {
            Some(subject) => Subject { env, ..subject },
            None => self.as_it_stands(env),
        })
    }

    fn as_it_stands(&self, env: Env) -> Subject {
        let (host, settings) = (Host { env, ..self.host.clone() }, self.settings);
        let inventory = Inventory::discover(&host, settings);
        let default = || select::find(&select::default_request(&host, settings).ok()?.0, &inventory, settings).ok();
        let (stack, default_stack) = match stack_in_use(&inventory, &host.env) {
            Some(stack) => (Some(stack), None),
            None => match default() {
                // With no hipcc, the distribution's stack is only libraries, which every program finds.
                Some(system) if system.layout == Layout::System && !system.missing().is_empty() => (Some(system), None),
                other => (None, other),
            },
        };
        Subject { env: host.env, stack, stack_name: None, default_stack, inventory, generated: None }
    }

    /// With no `name`, the default stack is activated.
    pub fn activated(&self, name: Option<&OsStr>, options: &Options, before: &Env) -> Result<Subject> {
        let mut host = Host { env: before.clone(), ..self.host.clone() };
        let selection = select::choose(name, &host, self.settings)?;
        let generated = private::first_of(private::places(&host), "rocmenv-doctor-", Ok)?;
        let in_passing = Settings { support_dir: Some(generated.path().to_owned()), ..self.settings.clone() };
        host.env = host.env.with(&Activation::new(&selection, options, &host, &in_passing)?.changes);
        // A stack that is named by its path was found without a look at the others.
        let inventory = Inventory::discover(&host, self.settings);
        let listed = inventory.stacks().0.into_iter().find(|stack| stack.hash == selection.stack.hash);
        let (env, stack) = (host.env, listed.or(Some(selection.stack)));
        Ok(Subject { env, stack, stack_name: None, default_stack: None, inventory, generated: Some(generated) })
    }
}
