//! What could not be read, and whether it may hold a better answer than the one that was found.

use std::path::Path;

use crate::stack::Stack;
use crate::stack::ranking::Description;
use crate::stack::request::Request;
use crate::stack::version::Version;

#[derive(Debug)]
pub struct Doubt {
    pub warning: String,
    /// The release that it probably holds. With none, it may hold any.
    pub version: Option<Version>,
    pub search_order: usize,
}

impl Doubt {
    pub fn may_outrank(&self, chosen: &Stack, search_order: usize, request: &Request) -> bool {
        match request {
            Request::System | Request::Build(..) | Request::Name(_) => return false,
            // Little else than that path was read.
            Request::Path(_) => return true,
            // Only another build of that very version fits, and between those the earlier root wins.
            Request::Version(version) if is_exactly(version, chosen) && self.search_order > search_order => {
                return false;
            }
            _ => {}
        }
        let Some(version) = &self.version else { return true };
        let fits = request.covers(Description { version, hash: "", name: None, root: Path::new("") });
        // A folder named 6.2 may hold any 6.2.x.
        version.covers(&chosen.version) || (fits && (*version > chosen.version || chosen.policy.retired.is_some()))
    }
}

fn is_exactly(version: &Version, chosen: &Stack) -> bool {
    *version == chosen.version && version.numbers().len() >= 3 && chosen.policy.retired.is_none()
}
