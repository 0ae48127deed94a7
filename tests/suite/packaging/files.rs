//! The tarball, the .deb and the .rpm, and what holds for all release files.

use super::*;
use crate::support::release::copy_source;

#[test(NeedsTheRelease)]
fn the_tarball_installs_with_no_rust_root_or_network() {
    lab::tool("man");
    let sandbox = with_release_files();
    let install = "cd; tar -xf ../dist/*.tar.gz; mv rocmenv-* 'un packed'; 'un packed/install.sh'; rm -r 'un packed'";
    as_user(&sandbox, install).ok().says("/.local/bin/rocmenv");
    as_user(&sandbox, "~/.local/bin/rocmenv selftest --arch gfx90a").ok().prints(PASSED);
    as_user(&sandbox, "man -M ~/.local/share/man rocmenv-doctor").ok().prints("--run");
    for file in ["bash-completion/completions/rocmenv", "zsh/site-functions/_rocmenv", "doc/rocmenv/docs/install.md"] {
        assert!(sandbox.path("home/.local/share").join(file).is_file(), "{file}");
    }
    let uninstall = "cd; tar -xf ../dist/*.tar.gz; rocmenv-*/install.sh --uninstall; echo .local/* .local/share/*";
    // What stays is the user's: the files that the selftest's activation generated.
    assert_eq!(as_user(&sandbox, uninstall).ok().stdout, ".local/share .local/share/rocmenv\n");
}

#[test(NeedsTheRelease)]
fn what_root_installs_is_not_left_to_the_user_who_unpacked_it() {
    let sandbox = with_release_files();
    as_user(&sandbox, "cd; umask 077; tar -xf ../dist/*.tar.gz").ok();
    let odd_files =
        sandbox.bash("umask 077; home/rocmenv-*/install.sh --prefix site; find site ! -user root -o ! -perm -o=r");
    assert_eq!(odd_files.ok().stdout, "");
    as_user(&sandbox, "site/bin/rocmenv --version").ok().prints(VERSION);
}

#[test(NeedsTheRelease)]
fn another_installers_link_is_replaced_aloud_and_its_program_stays() {
    let sandbox = with_release_files();
    sandbox.link("home/.local/bin/rocmenv", sandbox.write("uv/rocmenv", "theirs"));
    sandbox.bash("tar -xf dist/*.tar.gz; rocmenv-*/install.sh").ok().says("which was a link to").says("uv/rocmenv");
    assert_eq!(fs::read_to_string(sandbox.path("uv/rocmenv")).unwrap(), "theirs");
}

#[test(NeedsTheRelease)]
fn the_manual_that_is_installed_has_no_broken_link() {
    let sandbox = with_release_files();
    let script = r#"tar -xf dist/*.tar.gz; cd rocmenv-*/share/doc/rocmenv
        grep -roE --include='*.md' '\]\([^#)]+' | while IFS=: read -r page link; do
            test -e "$(dirname "$page")/${link#??}" && echo found || echo "$page: $link"
        done | sort -u"#;
    assert_eq!(sandbox.bash(script).ok().stdout, "found\n");
}

#[test(NeedsTheRelease)]
fn a_program_that_cannot_run_is_not_installed() {
    let sandbox = with_release_files();
    sandbox.bash("tar -xf dist/*.tar.gz; truncate -s 1000 rocmenv-*/bin/rocmenv").ok();
    sandbox.bash("rocmenv-*/install.sh").exits(1).says("bin/rocmenv does not run here");
    sandbox.bash("cp rocmenv-*/install.sh .; ./install.sh").exits(1).says("neither rocmenv's source nor its program");
    assert!(!sandbox.path("home/.local").exists());
}

#[test(NeedsTheRelease)]
fn dpkg_installs_and_removes_the_deb() {
    lab::as_root();
    let sandbox = with_release_files();
    let dpkg = "PATH=$PATH:/usr/sbin dpkg --root=\"$PWD/system\" --log=dpkg.log";
    sandbox.folder("system/var/lib/dpkg");
    assert_eq!(sandbox.bash(&format!("{dpkg} --install dist/*.deb >&2; {dpkg} --verify rocmenv")).ok().stdout, "");
    as_user(&sandbox, "system/usr/bin/rocmenv selftest --arch gfx90a").ok().prints(PASSED);
    for file in ["man/man1/rocmenv.1.gz", "zsh/vendor-completions/_rocmenv", "doc/rocmenv/copyright"] {
        assert!(sandbox.path("system/usr/share").join(file).is_file(), "{file}");
    }
    sandbox.bash(&format!("{dpkg} --remove rocmenv")).ok();
    assert!(!sandbox.path("system/usr").exists());
}

#[test(NeedsTheRelease)]
fn rpm_lists_and_unpacks_the_rpm() {
    lab::as_root();
    let sandbox = with_release_files();
    sandbox.bash("rpm -qp dist/*.rpm").ok().prints(format!("rocmenv-{VERSION}-1."));
    sandbox.bash("rpm -qlp dist/*.rpm").ok().prints("/usr/bin/rocmenv\n").prints("/usr/share/man/man1/rocmenv.1.gz");
    sandbox.bash("rpm -qLp dist/*.rpm").ok().prints("THIRD-PARTY-NOTICES");
    // An empty system has nothing to meet a requirement with.
    sandbox.bash(r#"rpm --root "$PWD/system" --install dist/*.rpm; rpm --root "$PWD/system" --verify rocmenv"#).ok();
    as_user(&sandbox, "system/usr/bin/rocmenv selftest --arch gfx90a").ok().prints(PASSED);
}

#[test(BuildsTheRelease)]
fn all_four_hold_the_same_static_program_and_the_notices() {
    let sandbox = with_release_files();
    let sums = sandbox.bash("cd dist; sha256sum --check --strict SHA256SUMS").ok().stdout;
    assert_eq!((sums.lines().count(), fs::read_dir(release()).unwrap().count()), (4, 5));

    let unpack = "mkdir tar rpm; tar -xf dist/*.tar.gz -C tar; python3 -m zipfile -e dist/*.whl wheel
        dpkg-deb -x dist/*.deb deb; rpm2archive - < dist/*.rpm | tar -xz -C rpm";
    sandbox.bash(unpack).ok();
    let copies = |test: &str| {
        let found = sandbox.bash(&format!("find tar wheel deb rpm -type f {test}")).ok().stdout;
        let copies: Vec<_> = found.lines().map(|file| fs::read(sandbox.path(file)).unwrap()).collect();
        assert!(copies.len() == 4 && copies.iter().all(|copy| *copy == copies[0]), "{found}");
        String::from_utf8_lossy(&copies[0]).into_owned()
    };
    copies("-name rocmenv -size +100k");
    sandbox.bash("file deb/usr/bin/rocmenv").ok().prints("static-pie linked");

    let notices = copies("-name THIRD-PARTY-NOTICES");
    let manifest: toml::Table = include_str!("../../../Cargo.toml").parse().unwrap();
    for name in manifest["dependencies"].as_table().unwrap().keys() {
        assert!(notices.contains(&format!("\n{name} ")), "{name}");
    }
    for text in ["The Rust standard library", "GNU LESSER GENERAL PUBLIC LICENSE", "Boost Software License"] {
        assert!(notices.contains(text), "{text}");
    }
    assert!(!notices.contains("\nproptest "));
}

#[test(NeedsTheRelease)]
fn the_files_do_not_depend_on_the_builders_settings_or_name_its_folders() {
    let sandbox = with_release_files();
    let mut build = Command::new("bash");
    build.args(["-c", r#"umask 077; RUSTFLAGS=-Ctarget-cpu=native TZ=Asia/Tokyo packaging/build "$0""#]);
    let sums = Run::of(build.arg(sandbox.path("again")).current_dir(source())).ok().stdout;
    assert_eq!(sums, fs::read_to_string(release().join("SHA256SUMS")).unwrap());

    sandbox.bash("tar -xf dist/*.tar.gz; mv rocmenv-*/bin/rocmenv program").ok();
    let program = fs::read(sandbox.path("program")).unwrap();
    let program = String::from_utf8_lossy(&program);
    for folder in [concat!(env!("CARGO_MANIFEST_DIR"), "/src"), "/.cargo/", "/.rustup/"] {
        assert!(!program.contains(folder), "{folder}");
    }
}

#[test(NeedsTheRelease)]
fn a_second_build_elsewhere_gives_the_same_files() {
    lab::long_run_only("it compiles a second release");
    lab::tool("git");
    let (sandbox, first) = (Sandbox::new(), release());
    let copy = copy_source(&sandbox.path("another checkout"));
    let script = r#"export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)}
        ln -s "${CARGO_HOME:-$HOME/.cargo}" "$1/../another cargo"; umask 077
        CARGO_HOME="${1%/*}/another cargo" RUSTFLAGS=-Ctarget-cpu=native TZ=Asia/Tokyo "$1/packaging/build" "$1/dist""#;
    let mut build = Command::new("bash");
    build.args(["-euc", script, "-"]).arg(&copy).current_dir(source()).env_remove("CARGO_TARGET_DIR");
    assert_eq!(Run::of(&mut build).ok().stdout, fs::read_to_string(first.join("SHA256SUMS")).unwrap());
}

#[test(NeedsTheRelease)]
fn wrong_usage_and_a_tag_of_another_version_are_refused() {
    let sandbox = Sandbox::new();
    let build = || sandbox.command(source().join("packaging/build"));
    Run::of(&mut build()).exits(2).says("packaging/build DIR");
    let tag = [("GITHUB_REF_TYPE", "tag"), ("GITHUB_REF_NAME", "v0.0.1")];
    Run::of(build().arg("dist").envs(tag)).exits(1).says(format!("v0.0.1, but Cargo.toml says {VERSION}"));
    assert!(!sandbox.path("dist").exists());
}

#[test(NeedsTheRelease)]
fn a_file_that_changed_after_the_build_is_not_published() {
    let sandbox = with_release_files();
    sandbox.script("bin/gh", "#!/bin/sh\necho gh \"$@\"\n");
    let publish = || Run::of(sandbox.command(source().join("packaging/publish")).args(["v1", "dist"]));
    publish().ok().prints("gh release create v1 --draft").prints(format!(" rocmenv_{VERSION}-1_"));
    sandbox.bash("echo >> dist/*.deb").ok();
    publish().exits(1).omits("gh release");
}
