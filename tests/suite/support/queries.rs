//! Asking rocmenv what it sees and what it would do.

use serde_json::Value;

use super::Sandbox;

/// The environment of a program, with the sandbox's own path cut from the values.
pub struct Variables(super::dialect::Snapshot, String);

impl Sandbox {
    pub fn listed(&self) -> Vec<Value> {
        self.rocmenv("list --json").ok().json()["stacks"].as_array().unwrap().clone()
    }

    /// One field of every listed stack.
    pub fn column(&self, field: &str) -> Vec<String> {
        self.listed().iter().map(|stack| self.shortened(stack[field].as_str().unwrap())).collect()
    }

    /// Why `list` skipped the path.
    #[track_caller]
    pub fn skip_reason(&self, relative: &str) -> String {
        let listing = self.rocmenv("list --json").ok().json();
        let skipped = listing["skipped"].as_array().unwrap().iter().find(|skip| skip["path"] == self.text(relative));
        skipped.unwrap_or_else(|| panic!("{relative} is not skipped: {listing:#}"))["reason"].as_str().unwrap().into()
    }

    /// What a program gets from `rocmenv exec ARGUMENTS`.
    #[track_caller]
    pub fn under(&self, arguments: &str) -> Variables {
        let run = self.rocmenv(&format!("exec {arguments} -- /usr/bin/env -0")).ok();
        Variables(super::dialect::snapshot(&run.raw_stdout), format!("{}/", self.root.display()))
    }

    pub fn shortened(&self, text: &str) -> String {
        text.replace(&format!("{}/", self.root.display()), "")
    }
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<String> {
        self.0.get(name).map(|value| value.to_string_lossy().replace(&self.1, ""))
    }

    #[track_caller]
    pub fn has(&self, name: &str, value: &str) -> &Self {
        assert_eq!(self.get(name).as_deref(), Some(value), "{name}");
        self
    }

    #[track_caller]
    pub fn lacks(&self, name: &str) -> &Self {
        assert_eq!(self.get(name), None, "{name}");
        self
    }
}
