//! Publishing, from stacks of empty files into a temporary tree.

use std::collections::HashMap;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use super::*;
use crate::activation::Options;
use crate::base::env::Env;
use crate::base::files;
use crate::discover::Inventory;
use crate::settings::Settings;
use crate::stack::Stack;

const STACK: [&str; 5] =
    ["bin/hipcc", "bin/rocminfo", "include/hip/hip_runtime.h", "lib/libamdhip64.so", "lib/llvm/bin/clang++"];

struct Site {
    folder: TempDir,
    settings: Settings,
    style: Option<Style>,
    prune: bool,
}

impl Site {
    fn new(versions: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut site = Self { folder, settings: Settings::default(), style: None, prune: false };
        site.configure("");
        versions.iter().for_each(|version| site.install(version, version));
        site
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(relative)
    }

    fn write(&self, relative: &str, text: &str) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    fn names(&self, relative: &str) -> Vec<String> {
        files::names(&self.path(relative)).into_iter().map(|name| name.into_string().unwrap()).collect()
    }

    fn configure(&mut self, toml: &str) {
        self.settings = toml::from_str(&format!("default_roots = false\n{toml}")).unwrap();
        self.settings.roots = vec![self.path("opt")];
    }

    fn install(&self, folder: &str, version: &str) {
        self.write(&format!("opt/{folder}/.info/version"), version);
        STACK.iter().for_each(|file| self.write(&format!("opt/{folder}/{file}"), ""));
    }

    fn build_for(&mut self, target: &str) {
        let options = Options { arch: vec![target.parse().unwrap()], ..Options::default() };
        self.style = Some(Style { is_plain: false, options });
    }

    fn stacks(&self) -> Vec<Stack> {
        Inventory::discover(&Host::default(), &self.settings).stacks().0
    }

    fn publish(&self) -> Update {
        self.publish_these(&self.stacks())
    }

    fn publish_these(&self, stacks: &[Stack]) -> Update {
        let tree = Tree::at(&self.path("tree"), "rocm").unwrap();
        let styles = match self.style.clone() {
            Some(style) => Styles::all_alike(style),
            None => Styles::remembered_by(&tree, Language::Lua, &Style::default()).unwrap(),
        };
        let (all, everything) = (Vec::from_iter(stacks), Some((stacks, &[][..])));
        let scope = Scope {
            stacks: &all,
            styles: &styles,
            fitness: &HashMap::new(),
            readers: &Readers::of(&tree.root, &Host::default(), false),
            verify: false,
            may_drop_variables: true,
            everything,
            prune: self.prune,
            check: false,
            force: false,
        };
        let author = Author { language: Language::Lua, settings: &self.settings, env: &Env::default() };
        let update = publish(&tree, &author, &scope).unwrap();
        update.apply(&tree, |_, _| Ok(())).unwrap();
        update
    }

    /// The lists of targets that are in the tree.
    fn target_lists(&self) -> Vec<String> {
        let folders = files::children(&self.path("tree/.rocmenv/__skipped/.sos"));
        let mut lists: Vec<_> =
            folders.iter().filter_map(|dir| fs::read_to_string(dir.join("target.lst")).ok()).collect();
        lists.sort();
        lists
    }

    fn let_days_pass(&self, days: u32) {
        files::children(&self.path("tree/.rocmenv/__skipped/.sos/unused"))
            .iter()
            .for_each(|mark| make_older(mark, days));
    }
}

fn make_older(path: &Path, days: u32) {
    let then: SystemTime = path.metadata().unwrap().modified().unwrap() - Duration::from_secs(86_400) * days;
    File::open(path).unwrap().set_modified(then).unwrap();
}

fn messages(update: &Update) -> String {
    let problems = update.problems.iter().map(|problem| problem.message.clone());
    Vec::from_iter(update.warnings.iter().cloned().chain(problems)).join("\n")
}

#[test]
fn a_second_run_changes_nothing_and_a_newcomer_moves_no_name() {
    let site = Site::new(&["6.0.0", "6.2.4"]);
    assert!(!site.publish().is_empty());
    assert!(site.publish().is_empty());
    site.install("0-first-in-order", "6.2.4");
    site.install("7.0.0", "7.0.0");
    site.publish();
    assert_eq!(site.names("tree/rocm").len(), 5);
    assert!(site.read("tree/rocm/6.2.4.lua").contains("opt/6.2.4\""));
    let symbols = site.read("tree/rocm/.modulerc");
    for line in ["rocm/6.2.4 default", "rocm/6.2.4 6", "rocm/6.0.0 6.0", "rocm/7.0.0 7"] {
        assert!(symbols.contains(&format!("module-version {line}\n")), "{line}: {symbols}");
    }
}

#[test]
fn an_edited_module_stays_and_gets_no_companions() {
    let mut site = Site::new(&["6.2.4"]);
    site.publish();
    let edited = site.read("tree/rocm/6.2.4.lua") + "-- mine\n";
    site.write("tree/rocm/6.2.4.lua", &edited);
    site.configure("modules.companions = ['amd']");
    assert!(messages(&site.publish()).contains("it was edited"));
    assert_eq!(site.read("tree/rocm/6.2.4.lua"), edited);
    assert!(site.names("tree/.rocmenv/__skipped/.sos/companions").is_empty());
}

#[test]
fn a_hash_that_is_no_word_names_no_file() {
    let site = Site::new(&["6.2.4"]);
    let mut stacks = site.stacks();
    (stacks[0].hash, stacks[0].id) = ("../\nos.exit(3)".into(), "6.2.4/x".into());
    assert!(messages(&site.publish_these(&stacks)).contains("cannot be part of a module's name"));
    assert!(site.names("tree").is_empty());
}

#[test]
fn each_module_remembers_its_options_and_a_newcomer_takes_the_newests() {
    let mut site = Site::new(&["6.0.0", "6.2.4"]);
    site.build_for("gfx908");
    site.publish();
    site.build_for("gfx90a:xnack+");
    site.publish_these(&site.stacks()[..1]);
    site.style = None;
    assert!(site.publish().is_empty());
    site.install("7.0.0", "7.0.0");
    site.publish();
    for (module, target) in [("6.0.0", "gfx908"), ("6.2.4", "gfx90a:xnack+"), ("7.0.0", "gfx90a:xnack+")] {
        assert!(site.read(&format!("tree/rocm/{module}.lua")).contains(&format!("builds for {target} by")));
    }
}

#[test]
fn options_stay_one_comment() {
    let options = Options { profiles: vec!["a b".into()], arch: Vec::new(), gcc: Some("/opt/g\ncc=%41\\".into()) };
    let style = Style { is_plain: true, options };
    let line = style.line(Language::Tcl);
    assert_eq!(line, "# rocmenv-options plain profile=a%20b gcc=/opt/g%0Acc%3D%2541%5C\n");
    assert_eq!(Style::read(&line), style);
}

#[test]
fn generated_files_go_only_after_they_have_been_unused_for_the_stated_time() {
    let mut site = Site::new(&["6.2.4"]);
    site.build_for("gfx908");
    site.publish();
    site.build_for("gfx90a");
    site.prune = true;
    assert!(messages(&site.publish()).contains("after 30 days"));
    site.let_days_pass(29);
    assert!(site.publish().is_empty());
    assert_eq!(site.target_lists(), ["gfx908\n", "gfx90a\n"]);

    // Using them again stops the clock, even in a run that does not prune.
    site.build_for("gfx908");
    site.prune = false;
    site.publish();
    site.let_days_pass(29);
    site.build_for("gfx90a");
    site.prune = true;
    site.publish();
    assert_eq!(site.target_lists(), ["gfx908\n", "gfx90a\n"]);

    site.let_days_pass(30);
    site.publish();
    assert_eq!(site.target_lists(), ["gfx90a\n"]);
    assert!(site.names("tree/.rocmenv/__skipped/.sos/unused").is_empty());
}

#[test]
fn a_replaced_module_is_kept_for_the_stated_time() {
    let mut site = Site::new(&["6.2.4"]);
    site.publish();
    let first = site.read("tree/rocm/6.2.4.lua");
    site.build_for("gfx90a");
    site.prune = true;
    site.publish();
    let [former] = &files::children(&site.path("tree/.rocmenv/__skipped/.sos/former"))[..] else { panic!() };
    make_older(former, 29);
    site.publish();
    assert_eq!(fs::read_to_string(former).unwrap(), first);
    make_older(former, 1);
    site.publish();
    assert!(!former.exists());
}

#[test]
fn companions_come_and_go_with_the_part_the_settings_and_the_stack() {
    let mut site = Site::new(&["6.0.0", "6.2.4"]);
    site.write("opt/6.2.4/include/hipfort/amdgcn/hipfort.mod", "");
    site.configure("modules.companions = ['amd', 'hipfort']");
    site.publish();
    assert_eq!(site.names("tree/.rocmenv/__skipped/.sos/companions/rocm/6.0.0"), ["amd.lua"]);
    assert_eq!(site.names("tree/.rocmenv/__skipped/.sos/companions/rocm/6.2.4"), ["amd.lua", "hipfort.lua"]);

    fs::remove_dir_all(site.path("opt/6.0.0")).unwrap();
    site.configure("modules.companions = ['hipfort']");
    site.prune = true;
    site.publish();
    assert_eq!(site.names("tree/.rocmenv/__skipped/.sos/companions/rocm"), ["6.2.4"]);
    assert_eq!(site.names("tree/.rocmenv/__skipped/.sos/companions/rocm/6.2.4"), ["hipfort.lua"]);

    let mistakes = [
        ("companions = ['aomp']", "no companion named `aomp`"),
        ("companion.rocm = {}", "cannot be called `rocm`"),
        ("module_paths = ['mpi/{version}']", "cannot go on MODULEPATH"),
        ("companion.x.set.A = ['a\"b']", "cannot hold A"),
    ];
    for (key, message) in mistakes {
        site.configure(&format!("modules.{key}"));
        assert!(messages(&site.publish()).contains(message), "{key}");
    }
}

#[test]
fn the_group_may_write_all_of_a_tree_whose_top_it_may_write() {
    for (top, is_shared) in [(0o775, true), (0o2775, true), (0o1777, false)] {
        let mut site = Site::new(&["6.2.4"]);
        site.build_for("gfx90a");
        fs::create_dir(site.path("tree")).unwrap();
        fs::set_permissions(site.path("tree"), Permissions::from_mode(top)).unwrap();
        let _lock = Tree::at(&site.path("tree"), "rocm").unwrap().lock().unwrap();
        site.publish();
        let written = [files::children(&site.path("tree/.rocmenv")), files::children(&site.path("tree/rocm"))];
        for path in written.concat().iter().chain(&files::children(&site.path("tree"))) {
            assert_eq!(path.metadata().unwrap().mode() & 0o022, if is_shared { 0o020 } else { 0 }, "{path:?}");
        }
    }
}

#[test]
fn a_cache_is_stale_only_if_it_is_older_than_the_tree_and_holds_it() {
    let site = Site::new(&["6.2.4"]);
    site.publish();
    let tree = Tree::at(&site.path("tree"), "rocm").unwrap();
    let folders =
        format!("scDescriptT = {{ {{ dir = {:?} }}, {{ dir = {:?} }} }}", site.path("ours"), site.path("other"));
    site.write("lmodrc.lua", &folders);
    let env = Env::from_iter([("LMOD_RC", site.path("lmodrc.lua"))]);
    let files =
        [("tree/.modulecache", ""), ("ours/spiderT.lua", tree.root.to_str().unwrap()), ("other/spiderT.lua", "")];
    files.iter().for_each(|(file, text)| site.write(file, text));
    assert_eq!(caches::stale(&tree, &env), [""; 0]);
    files.iter().for_each(|(file, _)| make_older(&site.path(file), 1));
    let [modules, lmod] = &caches::stale(&tree, &env)[..] else { panic!() };
    assert!(modules.contains("module cachebuild") && lmod.contains("ours/spiderT.lua"));
}
