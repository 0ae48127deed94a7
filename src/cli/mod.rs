//! The command line. Definitions only.

mod activate;
mod doctor;
mod exec;
mod export;
mod modulefile;
mod selftest;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

pub use activate::{Activate, Format, Output};
pub use doctor::Doctor;
pub use exec::{Exec, SourceLines};
pub use export::Export;
pub use modulefile::Modulefile;
pub use selftest::Selftest;

use crate::activation::Options;
use crate::shell::Shell;
use crate::stack::target::Target;

const ABOUT_STACK: &str = "A version such as 6.2, a range such as '>=6.2', an id from `list`, an alias, `latest`, `system`, `current`, or a path";

/// Find the ROCm stacks on a machine, activate one, and prove that it works
#[derive(Debug, Parser)]
#[command(name = "rocmenv", version, max_term_width = 100)]
#[command(after_help = "Example:\n  eval \"$(rocmenv activate 6.2)\" && rocmenv selftest")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the stacks on this machine
    #[command(after_help = "Example:\n  rocmenv list -v")]
    List(List),
    /// Show a stack's components, and each variable that activating it sets, with the reason
    #[command(after_help = "Example:\n  rocmenv show 6.2 --arch gfx90a")]
    Show(Show),
    /// Print the shell code that activates a stack, in place of any that is active
    #[command(after_help = "Example:\n  eval \"$(rocmenv activate 6.2 --arch gfx90a)\"")]
    Activate(Activate),
    /// Print the shell code that undoes the activation
    #[command(after_help = "Example:\n  eval \"$(rocmenv deactivate)\"")]
    Deactivate(Output),
    /// Write `.rocm-version`, which gives this folder's project its stack and options
    #[command(after_help = "Example:\n  rocmenv pin 6.2 --arch gfx90a --gcc 12")]
    Pin(Pin),
    /// Run one command under a stack, on an emulated GPU if you wish
    Exec(Exec),
    /// Compile, inspect and run a HIP program, on an emulated GPU if the node has none
    Selftest(Selftest),
    /// Write modulefiles for Lmod or Environment Modules: one on stdout, or a whole tree
    #[command(after_help = "Example:\n  rocmenv modulefile --all --format lua --output /sw/modulefiles --verify")]
    Modulefile(Modulefile),
    /// Print stacks as Spack's externals, or as EasyBuild's metadata for external modules
    #[command(after_help = "Example:\n  rocmenv export --all --format spack > packages.yaml")]
    Export(Export),
    /// Name what is wrong with a shell, a program, a running command, a build folder or a log, and the fix
    Doctor(Doctor),
    /// Print the id of the stack that rocmenv has activated; exit with 1 if there is none
    #[command(after_help = "Example:\n  PS1='$(rocmenv current) \\$ '")]
    Current,
    /// Print a wrapper with completion, so that a plain `rocmenv activate 6.2` works
    #[command(after_help = "Example:\n  eval \"$(rocmenv init bash)\"")]
    Init {
        /// bash, zsh, fish, sh, ksh, tcsh or nu; or direnv, for `use rocm`
        #[arg(value_name = "SHELL", value_parser = parse_init)]
        target: InitTarget,
        /// Also activate a project's pinned stack on entering its folder, and undo that on leaving
        #[arg(long)]
        auto: bool,
    },
    /// Print the completion script without the wrapper, to save in a shell's completion folder
    #[command(after_help = "Example:\n  rocmenv completions zsh > ~/.zfunc/_rocmenv")]
    Completions {
        /// bash, zsh or fish
        #[arg(hide_possible_values = true)]
        shell: Shell,
    },
    /// Write the manual pages into a folder
    #[command(after_help = "Example:\n  rocmenv man ~/.local/share/man/man1")]
    Man {
        /// The folder; it is created if need be
        dir: PathBuf,
    },
    /// Print the completions of the last word, for the scripts in shells/
    #[command(hide = true)]
    Complete {
        /// Take the words from COMMAND_LINE, as tcsh gives them
        #[arg(long)]
        line: bool,
        words: Vec<OsString>,
    },
    /// Print the code that gives the shell its folder's stack, for the hooks of `init --auto`
    #[command(hide = true)]
    Follow {
        #[arg(long)]
        shell: Shell,
        /// The process id of the shell, if it has just read its startup file
        #[arg(long)]
        new_shell: Option<u32>,
    },
    /// Print the source lines of an instruction in a code object, for the emulator
    #[command(hide = true)]
    SourceLines(SourceLines),
    /// Print what tcsh's alias should evaluate: tcsh has no functions
    #[command(hide = true)]
    TcshDispatch { shell_pid: u32, words: Vec<OsString> },
}

#[derive(Debug, Args)]
pub struct List {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Add hidden stacks, where rocmenv looked, and what it skipped and why
    #[arg(short, long)]
    pub verbose: bool,
}

#[derive(Debug, Args)]
pub struct Show {
    #[arg(help = format!("{ABOUT_STACK} [default: the shell's, else as `activate` chooses]"))]
    pub stack: Option<OsString>,
    #[command(flatten)]
    pub options: PlanOptions,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, Args)]
pub struct Pin {
    /// A version such as 6.2, a range such as '>=6.2', an id from `list`, or an alias [default: the active stack]
    pub stack: Option<OsString>,
    #[command(flatten)]
    pub options: PlanOptions,
    /// Drop the options that are not given here, which the file would otherwise keep
    #[arg(long)]
    pub reset: bool,
}

#[derive(Debug, Default, Args)]
pub struct PlanOptions {
    /// Apply a profile after the default one; may be repeated
    #[arg(long, value_name = "PROFILE", value_delimiter = ',')]
    pub profile: Vec<String>,
    /// The GPU targets to build for, such as gfx90a,gfx942
    #[arg(long, value_name = "TARGETS", value_delimiter = ',')]
    pub arch: Vec<Target>,
    /// The GCC whose C++ library to use: a version, a g++, its prefix, or its lib/gcc/TRIPLE/VERSION
    #[arg(long)]
    pub gcc: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug)]
pub enum InitTarget {
    Shell(Shell),
    Direnv,
}

impl From<&PlanOptions> for Options {
    fn from(options: &PlanOptions) -> Self {
        Self { profiles: options.profile.clone(), arch: options.arch.clone(), gcc: options.gcc.clone() }
    }
}

fn parse_init(name: &str) -> Result<InitTarget, &'static str> {
    match (name, Shell::from_str(name, false)) {
        (_, Ok(shell)) => Ok(InitTarget::Shell(shell)),
        ("direnv", _) => Ok(InitTarget::Direnv),
        _ => Err("expected bash, zsh, fish, sh, ksh, tcsh, nu or direnv"),
    }
}
