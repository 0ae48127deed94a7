//! `doctor --log`. The table's own test covers each wording, and `faults` the logs of real tools.

use super::Machine;
use crate::support::lab;

#[test]
fn colours_and_crlf_are_read_through_and_a_repeat_is_one_finding() {
    let machine = Machine::fake(&[]);
    let error = "\x1b[1mc++: \x1b[31merror: \x1b[munrecognized command-line option '\x1b[01m\x1b[K--offload\x1b[m-arch=gfx90a'\r\n";
    machine.sandbox.write("log", format!("[ 10%] Building\r\n{}", error.repeat(500)));
    for arguments in ["--log log", "--log - <log", "--log <(cat log)"] {
        machine
            .doctor("", arguments)
            .only("error cmake", &["line 2, \"c++: error: unrecognized", "--offload-arch=gfx90a'\""]);
    }
}

#[test]
fn real_colours_are_read_through() {
    let machine = Machine::real(&[]);
    machine.run("hipcc -fcolor-diagnostics --offload-arch=gfx942 -c hello.hip 2>log || cat -v log").prints("^[[");
    machine.doctor("", "--log log").only("error gpu-target", &["gfx942", "no installed stack can build"]);
}

#[test]
fn a_target_is_looked_up_in_this_machines_stacks() {
    let machine = Machine::fake(&["6.2.4"]);
    machine.sandbox.write("log", "clang: error: cannot find ROCm device library for gfx942; provide its path\n");
    let fix = machine.doctor("", "--log log").only("error bitcode", &["rocm-6.2.4 can build for gfx942"]).command();
    machine.run(&format!("{fix}; ls $HIP_DEVICE_LIB_PATH")).prints("oclc_isa_version_942.bc");
}

#[test]
fn a_misleading_message_gives_way_to_its_cause() {
    let machine = Machine::fake(&[]);
    machine.sandbox.write("log", "sh: 1: /usr/local/cuda/bin/nvcc: not found\nsh: 1: /gone/bin/clang++: not found\n");
    machine.doctor("", "--log log").only("error stale-variable", &["line 2"]);
}

#[test]
fn nothing_known_is_said_so() {
    let machine = Machine::fake(&[]);
    machine.sandbox.write("log", "libfoo.so.1: cannot open shared object file\nerror: expected ';'\n");
    for file in ["log", "/dev/null", "/bin/bash"] {
        machine.sandbox.rocmenv(&format!("doctor --log {file}")).ok().prints("No known message was found");
    }
    for file in ["absent", "tmp"] {
        machine.sandbox.rocmenv(&format!("doctor --log {file}")).exits(1).says(file).says("hint:");
    }
}

#[test]
fn one_endless_line_takes_less_memory_than_its_length() {
    let machine = Machine::fake(&[]);
    let stream = "{ head -c 48M /dev/zero; echo No HIP GPUs are available; }";
    let run = machine.run(&format!("{stream} | (ulimit -d 16000; rocmenv doctor --log -)")).exits(1);
    assert!(run.prints("error[device-access]: ").prints("- line 1, \"No HIP GPUs").stdout.len() < 4000);
}

#[test]
fn packed_logs_are_read_or_refused_by_name() {
    let machine = Machine::fake(&[]);
    for tool in ["gzip", "zstd", "xz", "iconv"] {
        lab::tool(tool);
    }
    machine.sandbox.write("first", "all is well\n");
    machine.sandbox.write("second", "Number of platforms 0\n");
    for packer in ["gzip", "zstd"] {
        machine.run(&format!("{packer} -c first >log; {packer} -c second >>log")).ok();
        for arguments in ["--log log", "--log - <log"] {
            machine.doctor("", arguments).only("error opencl", &["line 2"]);
        }
    }
    machine.run("gzip -c second | head -c 20 >cut").ok();
    machine.sandbox.rocmenv("doctor --log cut").exits(1).says("cannot read cut");
    for (converter, name) in [("xz -c", "xzcat"), ("iconv -t UTF-16", "UTF-16")] {
        machine.run(&format!("{converter} second >log; rocmenv doctor --log log")).exits(1).says(name);
    }
}

#[test]
fn on_a_node_with_no_gpu_no_mask_is_blamed() {
    let machine = Machine::fake(&[]);
    machine.sandbox.write("log", "hipGetDeviceCount: no ROCm-capable device is detected\n");
    machine.doctor("", "--log log").only("error device-access", &["this node has none"]);
    let machine = super::nodes::node(machine, &[90010], ":");
    machine.doctor("export HIP_VISIBLE_DEVICES=3", "--log log").only("error device-mask", &["HIP_VISIBLE_DEVICES=3"]);
}

#[test]
fn a_site_adds_its_own_messages() {
    let machine = Machine::fake(&[]);
    machine.sandbox.write("site/config.toml", "");
    machine.sandbox.write("log", "Number of platforms 0\n");
    let setup = "export ROCMENV_CONFIG=$PWD/site/config.toml";
    let table =
        "[[message]]\ntext = ['platforms 0']\nkind = 'limit'\ncause = 'the quota is spent'\nfix = 'ask for more'";
    machine.sandbox.write("site/messages.toml", table);
    let findings = machine.run(&format!("{setup}; rocmenv doctor --log log")).exits(1);
    findings.prints("error[limit]").prints("ask for more").omits("opencl");
    machine.sandbox.write("site/messages.toml", table.replace("limit", "other"));
    machine.run(&format!("{setup}; rocmenv doctor --log log")).exits(1).says("messages.toml");
}

#[test]
fn a_sites_message_names_rules_under_either_key() {
    for key in ["narrow", "rules"] {
        let machine = Machine::fake(&["6.2.4"]);
        let entry =
            format!("[[message]]\ntext = ['odd']\nkind = 'cmake'\ncause = 'c'\nfix = 'f'\n{key} = ['hardening']");
        machine.sandbox.write("messages.toml", entry);
        let setup = "use 6.2; export HIPFLAGS=-fcf-protection; echo odd >log";
        machine.doctor(setup, "--log log").only("error cmake", &["HIPFLAGS"]).by_rule("hardening");
    }
}
