//! `man`.

use std::path::Path;
use std::{fs, io};

use clap::{Command, CommandFactory};
use clap_mangen::Man;

use crate::base::error::{Error, Result, Status};
use crate::cli::Cli;

/// The end of the top page, in roff.
const CLOSING_SECTIONS: &str = r#".SH "EXIT STATUS"
0 on success, 1 on a failure or a fault, and 2 for a wrong command line.
On the emulated GPU, 69 if a program needed something that is not emulated, and 70 for a fault or a finding in a kernel.
77 if a selftest is incomplete. 126 or 127 if \fBexec\fR could not run or find its command.
.SH FILES
Settings are read from \fI/etc/rocmenv/config.toml\fR, \fIPREFIX/etc/rocmenv/config.toml\fR and
\fI~/.config/rocmenv/config.toml\fR, in that order, or only from the file that ROCMENV_CONFIG names.
A \fI.rocm\-version\fR file chooses the stack for the folder that holds it, and for those below.
.SH "SEE ALSO"
The whole manual is in \fIPREFIX/share/doc/rocmenv\fR, or in \fIdocs\fR in the source.
"#;

pub fn run(dir: &Path) -> Result<Status> {
    write_pages(dir)
        .map_err(|error| Error::at("write into", dir, error).hint("name a folder that you may write to"))?;
    Ok(Status::Success)
}

fn write_pages(dir: &Path) -> io::Result<()> {
    fs::create_dir_all(dir)?;
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    for command in cli.get_subcommands().filter(|command| !command.is_hide_set()) {
        write_page(command.clone(), "", dir)?;
    }
    write_page(cli, CLOSING_SECTIONS, dir)
}

fn write_page(mut command: Command, closing: &str, dir: &Path) -> io::Result<()> {
    // clap_mangen's own synopsis leaves out the `--` before a command.
    let usage = command.render_usage().to_string().replace("Usage: ", "");
    let man = Man::new(command.override_usage(usage));
    let mut page = Vec::new();
    man.render(&mut page)?;
    let page = String::from_utf8_lossy(&page).replace("\n.SH EXTRA\n", "\n.SH NOTES\n");
    fs::write(dir.join(man.get_filename()), page + closing)
}
