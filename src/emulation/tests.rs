use std::fs;
use std::process::Command;

use elf::ElfBytes;
use elf::abi::DT_NEEDED;
use elf::endian::AnyEndian;

use super::*;

/// The suite loads the library with a real glibc 2.28, which shows that each of its symbols is there.
#[test]
fn the_library_needs_no_unwinder_and_no_later_symbol_version() {
    let library = ElfBytes::<AnyEndian>::minimal_parse(LIBRARY).unwrap();
    let (symbols, names) = library.dynamic_symbol_table().unwrap().unwrap();
    let needed = library.dynamic().unwrap().unwrap().iter().filter(|entry| entry.d_tag == DT_NEEDED);
    let needed: Vec<_> = needed.map(|entry| names.get(entry.d_val() as usize).unwrap()).collect();
    assert_eq!(needed, ["libpthread.so.0", "libdl.so.2", "libm.so.6"]);

    let versions = library.symbol_version_table().unwrap();
    for (index, symbol) in symbols.iter().enumerate().filter(|(_, symbol)| symbol.st_name != 0) {
        let name = names.get(symbol.st_name as usize).unwrap();
        assert!(!name.contains("Unwind") && !name.contains("personality"), "{name}");
        // An older glibc keeps threads and dlsym in the needed libraries, so a build there does record versions.
        if let Some(version) = versions.as_ref().and_then(|table| table.get_requirement(index).unwrap()) {
            let minor: u32 = version.name.strip_prefix("GLIBC_2.").unwrap().split('.').next().unwrap().parse().unwrap();
            assert!(minor <= 28, "{name} needs {}", version.name);
        }
    }
}

fn install(places: &[PathBuf]) -> Result<Emulator> {
    Emulator::install(places.to_vec(), Options::default())
}

#[test]
fn a_folder_that_the_loader_cannot_name_is_passed_over() {
    let parent = tempfile::tempdir().unwrap();
    let places = ["a space", "a:colon", "$LIB", "plain"].map(|name| parent.path().join(name));
    places.iter().for_each(|place| fs::create_dir(place).unwrap());
    assert!(install(&places[..3]).unwrap_err().message.contains("a:colon: LD_PRELOAD cannot hold"));
    let (emulator, env) = (install(&places).unwrap(), Env::default());
    let mut cat = Command::new("cat");
    cat.arg("/sys/class/kfd/kfd/topology/nodes/1/gpu_id").envs(env.with(&emulator.changes(&env)).iter());
    assert_eq!(cat.output().unwrap().stdout, b"9010\n");
    assert_eq!(emulator.outcome(), None);
}

#[test]
fn the_first_stop_counts() {
    let folder = tempfile::tempdir().unwrap();
    let emulator = install(&[folder.path().into()]).unwrap();
    let reports = [
        ("fault\t1\tapp\tseen\ta: b\nunsupported\t2\tapp\tseen\tc\n", Stop::Fault("a: b".into())),
        ("unsupported\t1\tapp\tseen\tc\nfault\t2\tapp\tseen\ta\n", Stop::Unsupported("c".into())),
    ];
    for (report, stop) in reports {
        fs::write(emulator.file(protocol::REPORT), report).unwrap();
        assert_eq!(emulator.outcome(), Some(stop));
    }
}

#[test]
fn the_users_preload_follows_ours_and_device_masks_are_unset() {
    let folder = tempfile::tempdir().unwrap();
    let emulator = install(&[folder.path().into()]).unwrap();
    let changes = emulator.changes(&Env::from_iter([("LD_PRELOAD", "libxalt.so")]));
    assert_eq!(changes["LD_PRELOAD"], Some(emulator.file("librocmenv-gpu.so:libxalt.so").into()));
    assert_eq!(changes["ROCR_VISIBLE_DEVICES"], None);
}
