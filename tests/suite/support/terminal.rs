//! A real interactive shell on a terminal of its own, with its prompts and hooks.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use super::dialect::{Dialect, Snapshot, snapshot};
use super::{Sandbox, lab};

pub struct Terminal<'s> {
    sandbox: &'s Sandbox,
    child: Child,
    screen: BufReader<ChildStdout>,
}

/// What a line left behind once the next prompt had come.
pub struct Typed {
    pub printed: String,
    pub env: Snapshot,
}

impl<'s> Terminal<'s> {
    pub fn open(shell: Dialect, sandbox: &'s Sandbox) -> Self {
        let (program, options) = match shell {
            Dialect::Bash => ("bash", "--norc --noediting"),
            Dialect::Zsh => ("zsh", "-f +Z"),
            Dialect::Fish => ("fish", "--no-config"),
            other => panic!("{other:?} has no hooks"),
        };
        let start = format!("exec {} {options} -i", lab::tool(program).display());
        sandbox.script("bin/snap", &format!("#!/bin/sh\nenv -0 >{}; echo; echo @snapped@", sandbox.text("snapshot")));
        let mut command = sandbox.command("timeout");
        command.arg("300").arg(lab::tool("script")).args(["-qfec", &start, "/dev/null"]).env("TERM", "dumb");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let screen = BufReader::new(child.stdout.take().unwrap());
        Self { sandbox, child, screen }
    }

    pub fn types(&mut self, line: &str) -> Typed {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}\n{}", self.sandbox.text("bin/snap")).unwrap();
        let mut printed = Vec::new();
        while !printed.trim_ascii_end().ends_with(b"@snapped@") {
            let length = self.screen.read_until(b'\n', &mut printed).unwrap();
            assert!(length > 0, "the shell ended after `{line}`: {}", String::from_utf8_lossy(&printed));
        }
        let mut env = snapshot(&fs::read(self.sandbox.path("snapshot")).unwrap());
        env.remove("PWD");
        Typed { printed: String::from_utf8_lossy(&printed).into_owned(), env }
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        let _ = self.child.stdin.take().unwrap().write_all(b"exit\nexit\n");
        let _ = self.child.wait();
    }
}
