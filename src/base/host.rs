//! The only reader of the process's arguments, environment, working directory and identity.

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use directories::ProjectDirs;

use crate::base::env::{self, Env};
use crate::base::files;

#[derive(Clone, Debug, Default)]
pub struct Host {
    /// Starting with the program's name.
    pub arguments: Vec<OsString>,
    pub env: Env,
    /// `None` when the directory has been removed.
    pub working_dir: Option<PathBuf>,
    pub executable: Option<PathBuf>,
    pub user: Option<UserDirs>,
    pub parent_pid: Option<u32>,
}

/// The home, and rocmenv's own folders for this user. None of them need exist.
#[derive(Clone, Debug)]
pub struct UserDirs {
    pub home: PathBuf,
    pub config: PathBuf,
    pub cache: PathBuf,
    pub data: PathBuf,
}

impl UserDirs {
    /// With no HOME, `directories` would ask the C library's name service, which crashes a static binary for an
    /// account that is not in /etc/passwd.
    fn of(env: &Env) -> Option<Self> {
        let home = env.path("HOME").filter(|home| home.is_absolute())?.to_owned();
        let own = ProjectDirs::from_path("rocmenv".into())?;
        Some(Self { home, config: own.config_dir().into(), cache: own.cache_dir().into(), data: own.data_dir().into() })
    }

    /// A missing home is not created, and root leaves no files of its own in someone else's.
    pub fn may_be_written(&self) -> bool {
        self.home.metadata().is_ok_and(|home| home.uid() == 0 || !rustix::process::geteuid().is_root())
    }
}

impl Host {
    pub fn capture() -> Self {
        let mut env: Env = std::env::vars_os().collect();
        let parent_pid = std::os::unix::process::parent_id();
        // uvx puts a throw-away Python first on PATH. It is not the user's, and must not reach their shell or command.
        if env.get("UV").is_some() && is_uvx(parent_pid) {
            let callers: Vec<_> = env::entries(env.get("PATH")).into_iter().skip(1).collect();
            env.put("PATH", (!callers.is_empty()).then(|| env::join(&callers, ":")));
        }
        Self {
            user: UserDirs::of(&env),
            arguments: std::env::args_os().collect(),
            working_dir: std::env::current_dir().ok(),
            executable: std::env::current_exe().ok(),
            parent_pid: Some(parent_pid),
            env,
        }
    }

    /// How to start this rocmenv again, wherever PATH goes.
    pub fn program(&self) -> &Path {
        self.executable.as_deref().unwrap_or(Path::new("rocmenv"))
    }

    /// What the user types to start this rocmenv: its name, unless PATH leads to another one or to none.
    pub fn command(&self) -> String {
        let on_path = files::find_program("rocmenv", self.env.get("PATH")).and_then(|path| path.canonicalize().ok());
        match self.program().to_str() {
            Some(path) if on_path != self.executable => shell_words::quote(path).into_owned(),
            _ => "rocmenv".to_owned(),
        }
    }

    pub fn home(&self) -> Option<&Path> {
        self.user.as_ref().map(|user| user.home.as_path())
    }
}

/// Whether the process is `uv tool run`, or `uv tool uvx`, which the `uvx` program turns into.
fn is_uvx(pid: u32) -> bool {
    let command_line = files::read_start(Path::new(&format!("/proc/{pid}/cmdline"))).unwrap_or_default();
    let words: Vec<&str> = command_line.split('\0').collect();
    matches!(words[..], [uv, "tool", "uvx" | "run", ..] if Path::new(uv).ends_with("uv"))
}
