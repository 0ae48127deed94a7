//! Accounts that /etc/passwd does not list, as on clusters and in containers. A static binary that asks the C
//! library about one crashes.

use crate::support::{Sandbox, lab};

#[test(NeedsTheRelease)]
fn the_static_binary_serves_an_unlisted_account_with_no_home() {
    lab::as_root();
    lab::tool("setpriv");
    let sandbox = Sandbox::with_release_binary();
    sandbox.stack("6.2.4");
    for home in ["-u HOME", "HOME=", "HOME=relative", "-u HOME XDG_CONFIG_HOME=/none"] {
        let start = format!("setpriv --reuid 54321 --regid 54321 --clear-groups env {home} PATH='~/bin:~:/usr/bin'");
        for command in ["list", "show", "activate", "doctor", "selftest --device none"] {
            sandbox.bash(&format!("{start} bin/rocmenv {command} || test $? = 1")).ok().prints("6.2.4");
        }
        for command in ["activate --gcc g++", "activate --gcc '~/g++'", "doctor --run -- '~/none'"] {
            sandbox.bash(&format!("{start} bin/rocmenv {command} || test $? -lt 128")).ok().says("error:");
        }
    }
}

#[test]
fn the_users_folders_follow_only_absolute_paths() {
    let mut sandbox = Sandbox::new();
    sandbox.stack("6.2.4");
    let list = |sandbox: &Sandbox| sandbox.under("--arch gfx90a").get("ROCM_TARGET_LST").unwrap();
    assert!(list(sandbox.var("XDG_DATA_HOME", "data")).starts_with("home/.local/share/rocmenv/"));
    assert!(list(sandbox.var("XDG_DATA_HOME", sandbox.path("data"))).starts_with("data/rocmenv/"));
}
