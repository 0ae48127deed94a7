//! Installing from the source: `install.sh`, and `cargo install` from git and from the crate.

use std::path::Path;
use std::process::Command;

use crate::support::release::{copy_source, installer, source};
use crate::support::{Run, Sandbox, lab};

#[test(NeedsTheRelease)]
fn the_installer_can_run_twice_and_uninstalls_exactly() {
    lab::tool("man");
    let sandbox = Sandbox::with_release_binary();
    let prefix = sandbox.tree("a prefix", &["bin/other", "etc/rocmenv/config.toml"]);
    let listing = || sandbox.bash("find 'a prefix' | sort").ok().stdout;
    let before = listing();
    installer(&prefix, &[]).ok().says("rocmenv init bash");
    let installed = listing();
    installer(&prefix, &[]).ok();
    assert_eq!(listing(), installed);

    for file in ["bash-completion/completions/rocmenv", "zsh/site-functions/_rocmenv", "completions.d/rocmenv.fish"] {
        assert!(installed.contains(file), "{installed}");
    }
    sandbox.bash("'a prefix/bin/rocmenv' --version").ok().prints(env!("CARGO_PKG_VERSION"));
    sandbox.bash("man -M 'a prefix/share/man' rocmenv-activate").ok().prints("--profile");
    installer(&prefix, &["--uninstall"]).ok();
    assert_eq!(listing(), before);
}

#[test(NeedsTheRelease)]
fn the_installer_names_a_wrong_argument_and_a_missing_rust() {
    let sandbox = Sandbox::new();
    installer(&sandbox.root, &["--prefx"]).exits(2).says("unknown argument '--prefx'");
    installer(&sandbox.root, &["--prefix", "--quiet"]).exits(2).says("--prefix needs a folder");
    installer(&sandbox.path("a:b"), &[]).exits(2).says("has a colon");
    Run::of(sandbox.command(source().join("install.sh")).env("RUSTC", "/nowhere")).exits(1).says("no working Rust");
}

#[test(NeedsTheRelease)]
fn the_readmes_first_command_ends_with_a_pass() {
    let sandbox = Sandbox::with_real_stacks(&[]);
    let mut install = Command::new(source().join("install.sh"));
    install.arg("--with-hip").arg("--prefix").arg(sandbox.path("local"));
    install.env("ROCMENV_CONFIG", sandbox.path("config.toml")).env("ROCMENV_PATH", "/usr").current_dir(&sandbox.root);
    Run::of(&mut install).ok().prints("passed on an emulated gfx90a");
}

#[test(NeedsTheRelease)]
fn the_crate_holds_every_file_that_is_built_into_the_program() {
    lab::tool("git");
    let listing = |script: &str| Run::of(Command::new("sh").args(["-c", script]).current_dir(source())).ok().stdout;
    let packaged = listing("cargo package --locked --list --allow-dirty");
    let needed = listing("git ls-files Cargo.lock build.rs src emulator profiles shells");
    let missing = Vec::from_iter(needed.lines().filter(|file| !packaged.lines().any(|line| line == *file)));
    assert!(!needed.is_empty() && missing.is_empty(), "{missing:?}");
}

/// One test, so that both builds share their dependencies. They are debug builds, to save minutes.
#[test(NeedsTheRelease)]
fn cargo_installs_it_whole_from_git_and_from_a_package() {
    lab::long_run_only("it compiles the program twice");
    let sandbox = Sandbox::with_real_stacks(&[]);
    lab::tool("git");
    let script = r#"git init -q; git add -A; git -c user.name=test -c user.email=test@example.invalid commit -qm test
        cargo install --locked --debug --git "file://$1/repo" --root "$1/from-git"
        cargo package --locked --no-verify; cd "$1"; tar -xf "$CARGO_TARGET_DIR/package/rocmenv-$2.crate"
        cargo install --locked --debug --path "rocmenv-$2" --root "$1/from-package"
        rm -rf repo "rocmenv-$2""#;
    let mut build = Command::new("bash");
    build.args(["-euc", script, "-"]).arg(&sandbox.root).arg(env!("CARGO_PKG_VERSION"));
    build.current_dir(copy_source(&sandbox.path("repo")));
    Run::of(build.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cargo-install"))).ok();
    for root in ["from-git", "from-package"] {
        sandbox.bash(&format!("{root}/bin/rocmenv selftest --arch gfx90a")).ok().prints("passed on an emulated gfx90a");
    }
}
