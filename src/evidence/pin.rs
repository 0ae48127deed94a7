//! The stack that the nearest `.rocm-version` asks for.

use std::path::{Path, PathBuf};

use crate::activation::Options;
use crate::base::error::{Error, Result};
use crate::discover::{Inventory, select};
use crate::settings::{Settings, pin};
use crate::stack::Stack;
use crate::stack::request::Request;

#[derive(Clone, Debug)]
pub struct Pin {
    pub file: PathBuf,
    pub request: Request,
    pub options: Options,
    /// The one that `activate` would choose.
    pub stack: std::result::Result<Stack, Error>,
    /// The roots of all that fit.
    pub fitting: Vec<PathBuf>,
}

impl Pin {
    pub fn nearest(working_dir: &Path, inventory: &Inventory, settings: &Settings) -> Result<Option<Self>> {
        let Some(pin::Pin { request, file, options }) = pin::nearest(working_dir, &mut Vec::new())? else {
            return Ok(None);
        };
        Ok(Some(Self {
            file,
            stack: select::find(&request, inventory, settings),
            fitting: select::fitting(&request, inventory, settings),
            request,
            options,
        }))
    }
}
