//! `source-lines`, which the emulator runs.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use percent_encoding::percent_decode;

use crate::base::error::{Error, Result, Status};
use crate::cli::SourceLines;
use crate::emulation::lines;
use crate::ui;

pub fn run(args: &SourceLines) -> Result<Status> {
    let given = args.file.as_os_str().as_bytes();
    let path = if args.encoded { percent_decode(given).collect() } else { given.to_vec() };
    let path = Path::new(OsStr::from_bytes(&path));
    let frames = lines::frames(path, args.start, args.size, args.address);
    for frame in frames.map_err(|cause| Error::at("read the DWARF of", path, cause.to_string()))? {
        let doubt = if frame.is_exact { "" } else { " or near it," };
        ui::report(&format!("{}\t{}:{}{doubt}\n", ui::plain(&frame.function), ui::plain(&frame.file), frame.line))?;
    }
    Ok(Status::Success)
}
