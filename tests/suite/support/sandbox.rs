//! A user's world: a home, settings, an environment and a `rocmenv` on PATH, none of them the developer's.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{Run, lab};

pub struct Sandbox {
    pub root: PathBuf,
    env: BTreeMap<OsString, OsString>,
    _folder: TempDir,
}

impl Sandbox {
    /// It sees the stacks in its own `opt`, and none of the machine's.
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("suite-").tempdir().unwrap();
        let mut sandbox = Self { root: folder.path().canonicalize().unwrap(), env: BTreeMap::new(), _folder: folder };
        // Some tests run as another user.
        for (open, mode) in [("", 0o1777), ("tmp", 0o1777), ("home", 0o777), ("opt", 0o777), ("bin", 0o777)] {
            fs::set_permissions(sandbox.folder(open), Permissions::from_mode(mode)).unwrap();
        }
        sandbox.install(Path::new(env!("CARGO_BIN_EXE_rocmenv")));
        sandbox.settings("");
        sandbox.var("PATH", format!("{}/bin:/usr/bin:/bin", sandbox.root.display())).var("LANG", "C.UTF-8");
        for (name, path) in
            [("HOME", "home"), ("TMPDIR", "tmp"), ("ROCMENV_PATH", "opt"), ("ROCMENV_CONFIG", "config.toml")]
        {
            sandbox.var(name, sandbox.path(path));
        }
        sandbox
    }

    /// It sees the distribution's stack and the given parts of the lab, such as `opt` and `spack`.
    pub fn with_real_stacks(parts: &[&str]) -> Self {
        lab::part("/usr/bin/hipcc");
        let mut roots = Vec::from_iter(parts.iter().map(|part| lab::part(part)));
        roots.push("/usr".into());
        let mut sandbox = Self::new();
        sandbox.var("ROCMENV_PATH", std::env::join_paths(roots).unwrap());
        sandbox
    }

    /// Makes `binary` the `rocmenv` on PATH.
    pub fn install(&self, binary: &Path) {
        let installed = self.path("bin/rocmenv");
        let _ = fs::remove_file(&installed);
        // A copy made by this process could be inherited, open for writing, by another test's child.
        if fs::hard_link(binary, &installed).is_err() {
            Run::of(Command::new("cp").arg(binary).arg(&installed)).ok();
        }
    }

    /// Replaces the settings. The usual places stay turned off.
    pub fn settings(&self, toml: &str) {
        self.write("config.toml", format!("default_roots = false\n{toml}"));
    }

    pub fn var(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.env.insert(name.into(), value.as_ref().into());
        self
    }

    pub fn unset(&mut self, name: &str) -> &mut Self {
        self.env.remove(OsStr::new(name));
        self
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative).components().collect()
    }

    /// The path as text, for scripts and expectations.
    pub fn text(&self, relative: &str) -> String {
        self.path(relative).display().to_string()
    }

    pub fn folder(&self, relative: impl AsRef<Path>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(&path).unwrap();
        path
    }

    pub fn write(&self, relative: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        self.folder(path.parent().unwrap());
        fs::write(&path, bytes).unwrap();
        path
    }

    /// Writes an executable file.
    pub fn script(&self, relative: impl AsRef<Path>, text: &str) -> PathBuf {
        let (source, path) = (self.write("script.txt", text), self.path(relative));
        Run::of(Command::new("install").arg("-D").arg(source).arg(&path)).ok();
        path
    }

    pub fn link(&self, relative: impl AsRef<Path>, target: impl AsRef<Path>) {
        let path = self.path(relative);
        self.folder(path.parent().unwrap());
        symlink(target, path).unwrap();
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.root);
        command
    }

    /// `arguments` are split as a shell would.
    pub fn rocmenv(&self, arguments: &str) -> Run {
        Run::of(self.command(self.path("bin/rocmenv")).args(shell_words::split(arguments).unwrap()))
    }

    /// Runs a script in a strict bash.
    pub fn bash(&self, script: &str) -> Run {
        Run::of(self.command("/bin/bash").args(STRICT).arg(script))
    }

    /// Nothing is in TMPDIR but each user's empty `rocmenv-UID`, which stays so that no other account can take its name.
    #[track_caller]
    pub fn assert_tmpdir_is_clean(&self) {
        assert_eq!(self.bash("find tmp -mindepth 1 ! -regex 'tmp/rocmenv-[0-9]+'").ok().stdout, "");
    }

    /// Runs a script in a strict bash inside a root of the lab, where it sees /opt and /usr.
    pub fn bash_in(&self, root: &str, user: u32, script: &str) -> Run {
        lab::as_root();
        let mut command = self.command(lab::enter());
        command.env("ROCMENV_PATH", "/opt:/usr").arg(lab::part(root)).arg("--bind").arg(&self.root);
        Run::of(command.args(["--user", &user.to_string(), "--", "/bin/bash"]).args(STRICT).arg(script))
    }
}

const STRICT: [&str; 4] = ["-eu", "-o", "pipefail", "-c"];
