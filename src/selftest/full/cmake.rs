//! Builds the program in both of CMake's ways, and checks that each took this stack.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::slice;

use super::Tools;
use crate::base::error::Error;
use crate::base::files;
use crate::discover::origins::wheels;
use crate::selftest::build::{Inputs, TRACING_VARIABLE};
use crate::selftest::provenance::Provenance;
use crate::selftest::report::{Outcome, StageResult};
use crate::selftest::{diagnosis, inspect};
use crate::stack::system::LIB_DIRS;
use crate::stack::version::Version;

const CACHE_SIZE_LIMIT: u64 = 4 << 20;

pub fn package(tools: Tools) -> StageResult<Outcome> {
    package_dir(tools, "hip")?;
    let cmake = CMake::find(tools, &[3, 16])?;
    let mut compiler = OsString::from("-DCMAKE_CXX_COMPILER=");
    compiler.push(tools.compiler.path());
    let targets = ["GPU_TARGETS", "AMDGPU_TARGETS"].map(|name| format!("-D{name}={}", tools.target).into());
    cmake.build("hip", "find_package(hip)", [compiler].into_iter().chain(targets))
}

pub fn language(tools: Tools) -> StageResult<Outcome> {
    let dir = package_dir(tools, "hip-lang")?;
    let cmake = CMake::find(tools, &[3, 21])?;
    if !dir.ends_with("lib/cmake/hip-lang") && !cmake.version.is_at_least(&Version::release(&[3, 28])) {
        let (version, dir) = (&cmake.version, dir.display());
        return Err(Outcome::skipped(format!("CMake {version} is too old to find the HIP language in {dir}")));
    }
    let options = ["-DAS_LANGUAGE=ON".into(), format!("-DCMAKE_HIP_ARCHITECTURES={}", tools.target).into()];
    cmake.build("hip-lang", "the HIP language", options)
}

fn package_dir(tools: Tools, package: &str) -> StageResult<PathBuf> {
    // Its CMake files name libraries by links, which a wheel cannot hold.
    if wheels::lacks_devel(tools.setup.stack()) {
        return Err(Outcome::skipped("CMake needs the devel wheel, unpacked by `rocm-sdk init`"));
    }
    let prefixes = tools.setup.stack().prefixes.iter();
    let mut dirs = prefixes.flat_map(|prefix| LIB_DIRS.map(|lib| prefix.path.join(lib).join("cmake").join(package)));
    dirs.find(|dir| dir.join(format!("{package}-config.cmake")).exists())
        .ok_or_else(|| Outcome::skipped(format!("the stack has no {package}-config.cmake")))
}

struct CMake<'a> {
    tools: Tools<'a>,
    path: PathBuf,
    version: Version,
    generator: &'static str,
}

impl<'a> CMake<'a> {
    fn find(tools: Tools<'a>, oldest: &[u32]) -> StageResult<Self> {
        let setup = tools.setup;
        let path = setup.find("cmake").ok_or_else(|| Outcome::skipped("there is no cmake on PATH"))?;
        let generators = [("make", "Unix Makefiles"), ("ninja", "Ninja")];
        let generator = generators.into_iter().find_map(|(program, name)| setup.find(program).map(|_| name));
        let generator = generator.ok_or_else(|| Outcome::skipped("there is no make or ninja on PATH"))?;
        let said = setup.succeed(setup.command(&path).arg("--version"))?.output();
        let version = said.split_whitespace().nth(2).and_then(Version::leading).unwrap_or(Version::UNKNOWN);
        let oldest = Version::release(oldest);
        if !version.is_at_least(&oldest) {
            return Err(Outcome::skipped(format!("CMake {version} is older than {oldest}")));
        }
        Ok(Self { tools, path, version, generator })
    }

    fn build(&self, package: &str, what: &str, options: impl IntoIterator<Item = OsString>) -> StageResult<Outcome> {
        let setup = self.tools.setup;
        let folder = format!("cmake-{package}");
        let cmake = || setup.command(&self.path);
        setup.succeed(cmake().args(["-S", ".", "-B", &folder, "-G", self.generator]).args(options))?;
        let built = setup.succeed(cmake().args(["--build", &folder]).envs([TRACING_VARIABLE]))?;

        let folder = setup.dir.join(folder);
        let program = folder.join("selftest");
        inspect::targets(&program, slice::from_ref(self.tools.target))?;
        let process = inspect::loader(setup).resolve(&program).map_err(Error::from)?;
        let provenance = Provenance::new(setup);
        let found = cached(&folder, &format!("{package}_DIR"));
        Ok(Outcome::passed(format!("CMake {} built the program with {what}", self.version))
            .with(found.and_then(|dir| provenance.of_folder(&format!("CMake found {package} in"), &dir)))
            .with(provenance.of_inputs(&Inputs::of(&built)))
            .with(provenance.of_process(&process))
            .with(diagnosis::of_loading(setup, &[process])))
    }
}

fn cached(build_folder: &Path, name: &str) -> Option<PathBuf> {
    let cache = files::read_text(&build_folder.join("CMakeCache.txt"), CACHE_SIZE_LIMIT).ok()?;
    cache.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(":PATH=")).map(PathBuf::from)
}
