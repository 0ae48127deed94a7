//! The folder in which everything is built and run.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use crate::base::env::Env;
use crate::base::host::Host;
use crate::base::private;
use crate::checks::{Finding, Rule};
use crate::settings::Settings;

const PREFIX: &str = "rocmenv-selftest-";

/// The children's TMPDIR, so that what a killed compiler leaves goes with the rest.
pub const TEMPORARY: &str = "tmp";

pub const SOURCES: [(&str, &str); 9] = [
    ("report.h", include_str!("programs/report.h")),
    ("ordinary.h", include_str!("programs/ordinary.h")),
    ("selftest.hip", include_str!("programs/selftest.hip")),
    ("hiprtc.hip", include_str!("programs/hiprtc.hip")),
    ("printf.hip", include_str!("programs/printf.hip")),
    ("rocblas.hip", include_str!("programs/rocblas.hip")),
    ("roctx.hip", include_str!("programs/roctx.hip")),
    ("opencl.hip", include_str!("programs/opencl.hip")),
    ("CMakeLists.txt", include_str!("programs/CMakeLists.txt")),
];

/// A new private folder with the sources in it. `asked` is `--work-dir`, and `is_shared` if other nodes must see it.
pub fn create(asked: Option<&Path>, is_shared: bool, host: &Host, settings: &Settings) -> Result<TempDir, Finding> {
    let (parent, chosen_by) = parent(asked, is_shared, host, settings);
    create_in(&parent, chosen_by, &SOURCES)
}

/// A node's own folder. It lies in the shared one where it can, so that it goes with that if the node dies.
pub fn create_for_node(shared: &Path, env: &Env) -> Result<TempDir, Finding> {
    let local = tmpdir(env).unwrap_or(Path::new("/tmp"));
    create_in(shared, "the shared one", &[]).or_else(|_| create_in(local, "the node's own", &[]))
}

/// A program that lasts as long as this value.
pub struct ProgramCopy {
    pub path: PathBuf,
    _folder: TempDir,
}

/// HIP 6 finds a program's kernels by its path in /proc/self/maps, which it cuts at a space.
/// `None` if the path has none, or if there is no better place.
pub fn copy_without_spaces(program: &Path, env: &Env) -> Option<ProgramCopy> {
    let has_space =
        |path: &Path| path.canonicalize().is_ok_and(|real| real.to_string_lossy().contains(char::is_whitespace));
    if !has_space(program) {
        return None;
    }
    let parents = env.path("TMPDIR").into_iter().chain(["/tmp", "/var/tmp", "/dev/shm"].map(Path::new));
    let folder = parents.filter(|parent| !has_space(parent)).find_map(|parent| create_in(parent, "", &[]).ok())?;
    let path = folder.path().join(program.file_name()?);
    fs::copy(program, &path).ok()?;
    Some(ProgramCopy { path, _folder: folder })
}

fn create_in(parent: &Path, chosen_by: &str, files: &[(&str, &str)]) -> Result<TempDir, Finding> {
    let unusable = |cause: &dyn std::fmt::Display| {
        Finding::error(
            Rule::UnusableTmpdir,
            format!("cannot use the work directory {} ({chosen_by}): {cause}", parent.display()),
            "give --work-dir a folder that exists, that you may write to, and from which programs may run",
        )
    };
    fill(parent, files).map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound => unusable(&"it does not exist"),
        _ => unusable(&cause),
    })
}

fn parent(asked: Option<&Path>, is_shared: bool, host: &Host, settings: &Settings) -> (PathBuf, &'static str) {
    // Compute nodes have a /tmp of their own.
    let shared = |folder: Option<&Path>| {
        let folder = folder?;
        (is_shared && private::folder_in(folder, PREFIX).is_ok()).then(|| folder.to_owned())
    };
    let choices = [
        (asked.map(Path::to_owned), "from --work-dir"),
        (settings.selftest.work_dir.clone(), "from the settings"),
        (shared(host.working_dir.as_deref()), "the current directory"),
        (shared(host.home()), "the home directory"),
        (tmpdir(&host.env).map(Path::to_owned), "from TMPDIR"),
    ];
    choices.into_iter().find_map(|(folder, why)| Some((folder?, why))).unwrap_or(("/tmp".into(), "the default"))
}

fn tmpdir(env: &Env) -> Option<&Path> {
    env.path("TMPDIR").filter(|folder| private::open_to_all(folder).is_none())
}

fn fill(parent: &Path, files: &[(&str, &str)]) -> io::Result<TempDir> {
    let folder = private::folder_in(parent, PREFIX)?;
    private::allows_programs(folder.path())?;
    private::create_all(&folder.path().join(TEMPORARY))?;
    files.iter().try_for_each(|(name, text)| private::write(&folder.path().join(name), text))?;
    Ok(folder)
}
