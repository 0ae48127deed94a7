//! A verdict, and its cause in a word that a script can switch on.

use serde::{Deserialize, Serialize};

use crate::base::error::Status;
use crate::base::json::display_as_in_json;
use crate::checks::{Finding, Kind};

/// Ordered so that the verdict on several stacks or nodes is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Passed,
    /// Nothing was wrong, but no kernel ran.
    NotRun,
    Failed,
}

/// Ordered so that the cause of a node with several tasks is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    None,

    /// The job ended, or was suspended, before the node could finish.
    JobEnded,
    /// It did not report, and nothing shows that this was its own doing.
    NoAnswer,
    NotEmulated,
    Limit,
    /// The test was asked for wrongly, or had nowhere to work.
    Setup,

    /// The launcher lost it, or could not start the test on it.
    Unreachable,
    Died,
    Hung,
    /// The test program crashed, or a HIP call failed.
    Runtime,
    /// The stack, as this node sees it, is absent, damaged or mixed with another.
    Stack,
    /// A GPU is missing, or cannot be used.
    Gpu,
    WrongValues,
}

impl Cause {
    /// Sites drain the nodes that fail, so only evidence against the node itself fails it.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::None => Verdict::Passed,
            Self::JobEnded | Self::NoAnswer | Self::NotEmulated | Self::Limit | Self::Setup => Verdict::NotRun,
            _ => Verdict::Failed,
        }
    }

    pub(super) fn of_error(error: &Finding) -> Self {
        match error.kind {
            Kind::DamagedStack | Kind::MixedStacks | Kind::MissingLibrary | Kind::NoStack => Self::Stack,
            Kind::Driver | Kind::DeviceAccess => Self::Gpu,
            Kind::DeviceMask | Kind::GpuTarget | Kind::Tmpdir | Kind::HostCxx => Self::Setup,
            _ => Self::Runtime,
        }
    }
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Passed => Self::Success,
            Verdict::NotRun => Self::NotRun,
            Verdict::Failed => Self::Failure,
        }
    }
}

display_as_in_json!(Verdict, Cause);
