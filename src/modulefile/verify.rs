//! `--verify`: the selftest, run as users run it.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::activation::Options;
use crate::error::{Error, Result, Status};
use crate::host::Host;
use crate::stack::Stack;
use crate::ui;

/// Fails unless the selftest found nothing wrong. `request` selects `stack`.
pub fn selftest(stack: &Stack, request: &OsStr, options: &Options, host: &Host) -> Result<()> {
    let program = host.executable.as_deref().unwrap_or(Path::new("rocmenv"));
    let mut command = Command::new(program);
    command.arg("selftest").arg(request).arg("--json").stdin(Stdio::null());
    command.args(options.profiles.iter().flat_map(|profile| ["--profile", profile]));
    command.args(options.arch.iter().flat_map(|target| ["--arch", target.as_str()]));
    command.args(options.gcc.iter().flat_map(|gcc| [OsStr::new("--gcc"), gcc.as_os_str()]));
    let output = command.output().map_err(|error| Error::at("run", program, error))?;

    let id = &stack.id;
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let result = &report["results"][0];
    if output.status.success() {
        ui::progress(&ui::plain(format!("ROCm {id} passed the selftest on: {}", text(&result["ran_on"]))));
    } else if output.status.code() == Some(Status::NotRun as i32) {
        ui::warn(&format!("ROCm {id}: the selftest found nothing wrong, but no kernel ran"));
    } else {
        let failed = result["stages"].as_array().into_iter().flatten().find(|stage| stage["status"] == "failed");
        let cause = match failed {
            Some(stage) => format!("{}: {}", text(&stage["name"]), text(&stage["detail"])),
            None => format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr).trim()),
        };
        return Err(Error::new(format!("ROCm {id} is not published: it failed the selftest ({cause})"))
            .hint(format!("`rocmenv selftest {}` shows more", shell_words::quote(&request.to_string_lossy()))));
    }
    Ok(())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
