//! The wheel, under real pip and uvx.

use super::*;

const PIP_INSTALL: &str = "python3 -m venv ~/'my venv'; ~/'my venv'/bin/pip install --quiet --no-index dist/*.whl";

#[test(NeedsTheRelease)]
fn pip_installs_a_program_that_passes_and_finds_the_settings() {
    let mut sandbox = with_release_files();
    as_user(&sandbox, PIP_INSTALL).ok();
    as_user(&sandbox, "~/'my venv'/bin/rocmenv selftest --arch gfx90a").ok().prints(PASSED);

    sandbox.unset("ROCMENV_CONFIG");
    sandbox.write("etc/rocmenv/config.toml", "aliases.site = 'system'");
    sandbox.write("home/my venv/etc/rocmenv/config.toml", "aliases.project = 'site'");
    sandbox.write("home/.config/rocmenv/config.toml", "aliases.mine = 'project'");
    let with_etc = "mount -t overlay -o lowerdir=etc:/etc overlay /etc; ~/'my venv'/bin/rocmenv show mine --json";
    let shown = Run::of(sandbox.command("unshare").args(["--mount", "bash", "-ec", with_etc])).ok().json();
    assert_eq!(shown["root"], "/usr");

    let files = ["bin/rocmenv", "share/man/man1/rocmenv.1"].map(|file| sandbox.path("home/my venv").join(file));
    assert!(files.iter().all(|file| file.is_file()));
    as_user(&sandbox, "~/'my venv'/bin/pip uninstall --yes rocmenv").ok();
    assert!(!files.iter().any(|file| file.exists()));
}

#[test(NeedsTheRelease)]
fn it_never_calls_on_another_rocmenv_that_is_first_on_path() {
    let sandbox = with_release_files();
    sandbox.script("bin/rocmenv", "#!/bin/sh\necho 'the wrong rocmenv' >&2; exit 9\n");
    let other = lab::part("opt/rocm-5.2.3");
    let script = format!(
        r#"{PIP_INSTALL}; ours=~/'my venv'/bin/rocmenv
        "$ours" selftest --arch gfx90a --launcher env --device emulated
        (eval "$("$ours" init bash)"; rocmenv activate system; echo "wrapper: $(rocmenv current)")
        export ROCM_PATH=/usr HIP_PATH={other:?}
        fix=$("$ours" doctor --json | jq -r '.findings[0].fix' || true)
        eval "$fix"; echo "$fix gave $HIP_PATH""#
    );
    let run = as_user(&sandbox, &script).ok().omits("the wrong rocmenv");
    run.prints(PASSED).prints("wrapper: system").prints("my venv/bin/rocmenv' activate").prints("gave /usr");
}

#[test(NeedsTheRelease)]
fn uvx_runs_it_and_keeps_its_own_python_out_of_the_shell() {
    let sandbox = with_release_files();
    sandbox.link("bin/uvx", lab::tool("uvx").canonicalize().unwrap());
    let stack = lab::part("opt/rocm-5.2.3");
    let fish = lab::tool("fish");
    let script = format!(
        r#"export UV_OFFLINE=1 UV_NO_INDEX=1 UV_FIND_LINKS=$PWD/dist SHELL=/bin/bash; before=$PATH
        uvx rocmenv selftest --arch gfx90a
        uvx rocmenv exec system -- sh -c 'echo "python: $(command -v python3)"'
        {fish:?} -c 'uvx rocmenv activate system | source; echo "fish: $ROCM_PATH"'
        eval "$(uvx rocmenv activate {stack:?})"; test "$PATH" = {stack:?}/bin:"$before"
        eval "$(uvx rocmenv deactivate)"; test "$PATH" = "$before""#
    );
    as_user(&sandbox, &script).ok().prints(PASSED).prints("python: /usr/bin/python3").prints("fish: /usr");
}
