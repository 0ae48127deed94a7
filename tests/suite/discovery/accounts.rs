//! Accounts that /etc/passwd does not list, as on clusters and in containers. A static binary that asks the C
//! library about one crashes.

use std::fs;

use elf::ElfBytes;
use elf::endian::AnyEndian;

use crate::support::{Sandbox, lab};

/// How the names of the functions start that load the name service's modules.
const NAME_SERVICE: [&str; 9] =
    ["getpw", "getgr", "getsp", "getlogin", "initgroups", "getaddrinfo", "getnameinfo", "gethostby", "wordexp"];

#[test(NeedsTheRelease)]
fn no_code_can_reach_the_name_service() {
    let bytes = fs::read(env!("CARGO_BIN_EXE_rocmenv")).unwrap();
    let program = ElfBytes::<AnyEndian>::minimal_parse(&bytes).unwrap();
    let (symbols, names) = program.dynamic_symbol_table().unwrap().unwrap();
    let imports: Vec<&str> = symbols.iter().map(|symbol| names.get(symbol.st_name as usize).unwrap()).collect();
    assert!(imports.contains(&"getenv"), "the C library's functions are not imported: {imports:?}");
    // It asks the kernel, and not the name service.
    let mut suspects = imports.into_iter().filter(|name| *name != "getgroups");
    assert_eq!(suspects.find(|name| NAME_SERVICE.iter().any(|start| name.starts_with(start))), None);
}

#[test(NeedsTheRelease)]
fn the_static_binary_serves_an_unlisted_account_with_no_home() {
    lab::as_root();
    lab::tool("setpriv");
    let sandbox = Sandbox::with_release_binary();
    sandbox.stack("6.2.4");
    for home in ["-u HOME", "HOME="] {
        let start = format!("setpriv --reuid 54321 --regid 54321 --clear-groups env {home} PATH='~/bin:/usr/bin'");
        for command in ["list", "show", "activate --gcc g++", "doctor"] {
            sandbox.bash(&format!("{start} bin/rocmenv {command} || test $? = 1")).ok().prints("6.2.4");
        }
    }
}
