//! The environment to examine: the shell as it stands, or as an activation would leave it.

use tempfile::TempDir;

use crate::activation::undo::transition::Transition;
use crate::activation::{Activation, Options};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::host::Host;
use crate::base::private;
use crate::checks::{Finding, Fix, Step};
use crate::cli::Doctor;
use crate::discover::Inventory;
use crate::discover::select::{self, Selection};
use crate::evidence::{Evidence, stack_in_use};
use crate::settings::Settings;
use crate::stack::request::Request;
use crate::stack::{Layout, Stack};

pub struct Subject {
    pub env: Env,
    pub stack: Option<Stack>,
    /// What fixes call the stack, when its id would not select it.
    pub stack_name: Option<String>,
    /// When no stack is in use, the one that `activate` would choose.
    pub default_stack: Option<Stack>,
    pub inventory: Inventory,
    /// Holds the files that an activation writes, so that an imagined one leaves none behind.
    generated: Option<TempDir>,
}

impl Subject {
    pub fn new(args: &Doctor, host: &Host, settings: &Settings) -> Result<Self> {
        if let Some(name) = args.stack.as_deref() {
            let mut subject =
                Self::activated(select::choose(Some(name), host, settings)?, &(&args.options).into(), host, settings)?;
            if let Request::Path(_) = Request::parse(name) {
                subject.stack_name = subject.stack.as_ref().map(|stack| stack.root.display().to_string());
            }
            return Ok(subject);
        }
        Ok(Self::as_it_stands(host, settings))
    }

    /// The shell as `fix` would leave it.
    pub fn after(&self, fix: &Fix, host: &Host, settings: &Settings) -> Result<Self> {
        let (mut host, mut activated) = (Host { env: self.env.clone(), ..host.clone() }, None);
        for step in fix.steps() {
            match step {
                Step::Activate(name, options) => {
                    let subject = Self::activated(
                        select::choose(Some(name.as_ref()), &host, settings)?,
                        options,
                        &host,
                        settings,
                    )?;
                    host.env = subject.env.clone();
                    activated = Some(subject);
                }
                Step::Deactivate => host.env = Transition::new(&host.env)?.base,
                Step::Set(name, value) => host.env.put(name.as_str(), value.clone()),
                Step::Run(_) => {}
            }
        }
        Ok(match activated {
            Some(subject) => Self { env: host.env, ..subject },
            None => Self::as_it_stands(&host, settings),
        })
    }

    fn as_it_stands(host: &Host, settings: &Settings) -> Self {
        let inventory = Inventory::discover(host, settings);
        let (stack, default_stack) = match stack_in_use(&inventory, &host.env) {
            Some(stack) => (Some(stack), None),
            None => {
                let request = select::default_request(host, settings).ok();
                match request.and_then(|(request, _)| select::find(&request, &inventory, settings).ok()) {
                    // With no hipcc, the distribution's stack is only libraries, which every program finds.
                    Some(system) if system.layout == Layout::System && !system.missing().is_empty() => {
                        (Some(system), None)
                    }
                    other => (None, other),
                }
            }
        };
        Self { env: host.env.clone(), stack, stack_name: None, default_stack, inventory, generated: None }
    }

    /// A sound shell that uses no stack is told to activate one, so the shell that this would leave is examined too.
    pub fn next(
        &self,
        evidence: &Evidence,
        found: &[Finding],
        args: &Doctor,
        host: &Host,
        settings: &Settings,
    ) -> Option<Self> {
        let is_sound = evidence.is_about_the_shell() && !found.iter().any(Finding::is_error);
        if !is_sound || self.default_stack.is_none() {
            return None;
        }
        Self::activated(select::choose(None, host, settings).ok()?, &(&args.options).into(), host, settings).ok()
    }

    pub fn is_imagined(&self) -> bool {
        self.generated.is_some()
    }

    fn activated(selection: Selection, options: &Options, host: &Host, settings: &Settings) -> Result<Self> {
        let generated = private::first_of(private::places(host), "rocmenv-doctor-", Ok)?;
        let in_passing = Settings { support_dir: Some(generated.path().to_owned()), ..settings.clone() };
        let env = host.env.with(&Activation::new(&selection, options, host, &in_passing)?.changes);
        // A stack that is named by its path was found without a look at the others.
        let inventory = Inventory::discover(&Host { env: env.clone(), ..host.clone() }, settings);
        let listed = inventory.stacks().0.into_iter().find(|stack| stack.hash == selection.stack.hash);
        let stack = listed.or(Some(selection.stack));
        Ok(Self { env, stack, stack_name: None, default_stack: None, inventory, generated: Some(generated) })
    }
}
