//! The checks that need a container, a Cray or a driver which cannot be had, on a machine in memory.

use super::check;
use crate::checks::{Finding, Kind, diagnose};
use crate::evidence::Evidence;
use crate::evidence::binary::code_object::{CodeObject, Contents};
use crate::evidence::binary::loader::{Library, MissingVersion, Outcome, Source};
use crate::evidence::gpu::tables::Tables;
use crate::evidence::gpu::{Access, Device, Driver, Gpu, Group, Node, PciGpu};
use crate::evidence::log::Log;
use crate::evidence::made_up::MadeUp;
use crate::evidence::node::container::{Container, FromHost};
use crate::evidence::node::cray::Transport;
use crate::evidence::node::{Limits, NodeEvidence, Obstacle};
use crate::evidence::program::Program;
use crate::knowledge::messages::Messages;

const MPI: &str = "/cray/mpich/8.1/ofi/gnu/lib/libmpi_gnu_123.so.12";
const GTL: &str = "/cray/mpich/8.1/gtl/lib/libmpi_gtl_hsa.so.0";

fn machine() -> MadeUp {
    MadeUp::with(&["7.0.0", "6.2.4"]).activated("6.2.4")
}

/// With that many MI210s, under the kernel's own driver.
fn node(gpus: u32) -> NodeEvidence {
    let device = |path: &str| Device { path: path.into(), access: Access::Granted };
    let gpu = |node| Gpu {
        node,
        runtime_node: Some(node),
        target: "gfx90a".parse().ok(),
        device_id: 0,
        unique_id: None,
        firmware: None,
        sdma_firmware: None,
        render: device("/dev/dri/renderD128"),
    };
    let (driver, gpus) = (Driver::Live { version: None }, (0..gpus).map(gpu).collect());
    NodeEvidence {
        hardware: Node { driver, kfd: device("/dev/kfd"), gpus, withheld: 0, on_bus: Vec::new(), wsl: false },
        obstacle: None,
        cray_transport: None,
        container: None,
        limits: Limits::default(),
        tables: Tables::built_in(),
        bad_table: None,
    }
}

/// Each library is given by its path and by the file that needs it.
fn program(libraries: &[(&str, &str)]) -> Program {
    let mut program = Program { file: "/app".into(), ..Program::default() };
    for (path, needer) in libraries {
        program.loads.libraries.push(Library {
            name: path.rsplit('/').next().unwrap().to_owned(),
            needed_by: vec![needer.into()],
            preloaded: false,
            outcome: Outcome::Found { path: path.into(), source: Source::Cache },
        });
    }
    program
}

fn findings(machine: &MadeUp, node: NodeEvidence, program: Option<Program>) -> Vec<Finding> {
    check(&Evidence { node: Some(node), programs: Vec::from_iter(program), ..machine.evidence() })
}

/// The one finding must be of this kind, and hold each of `words` in its message or its fix.
#[track_caller]
fn only(findings: Vec<Finding>, kind: Kind, words: &[&str]) {
    let [finding] = &findings[..] else { panic!("{findings:#?}") };
    let text = format!("{} {}", finding.message, finding.fix);
    assert!(finding.kind == kind && words.iter().all(|word| text.contains(word)), "{finding:#?}");
}

#[test]
fn crays_mpi_needs_its_transport_only_when_gpu_support_is_asked_for() {
    let asked = machine().set("MPICH_GPU_SUPPORT_ENABLED", "1").file("/cray/mpich/8.1/gtl/lib/libmpi_gtl_hsa.so");
    let bare = || Some(program(&[(MPI, "/app")]));
    only(findings(&asked, node(1), bare()), Kind::Mpi, &["craype-accel-amd-gfx90a", "LD_PRELOAD=/cray/mpich/8.1/gtl"]);
    assert_eq!(findings(&machine().set("MPICH_GPU_SUPPORT_ENABLED", "0"), node(1), bare()), []);
    assert_eq!(findings(&asked, node(1), Some(program(&[(MPI, "/app"), (GTL, "/app")]))), []);
    assert_eq!(findings(&asked, node(1), Some(program(&[("/usr/lib/libmpi.so.40", "/app")]))), []);
}

#[test]
fn crays_transport_needs_the_hip_that_it_was_built_against() {
    let two = program(&[("/a/libamdhip64.so.7", "/app"), ("/b/libamdhip64.so.6", GTL)]);
    only(findings(&machine(), node(1), Some(two)), Kind::Mpi, &["needs libamdhip64.so.6", "uses libamdhip64.so.7"]);
    assert_eq!(findings(&machine(), node(1), Some(program(&[("/b/libamdhip64.so.6", GTL)]))), []);

    let shell = machine().set("MPICH_GPU_SUPPORT_ENABLED", "1");
    let shell = shell.file("/opt/rocm-6.2.4/lib/libamdhip64.so.6").file("/opt/rocm-7.0.0/lib/libamdhip64.so.7");
    let needing =
        |hip: &str| NodeEvidence { cray_transport: Some(Transport { path: GTL.into(), hip: hip.into() }), ..node(1) };
    only(findings(&shell, needing("libamdhip64.so.7"), None), Kind::Mpi, &["activate 7.0.0"]);
    assert_eq!(findings(&shell, needing("libamdhip64.so.6"), None), []);
}

#[test]
fn ucx_needs_the_module_of_a_transport_that_is_asked_for() {
    let ucx = |transports| machine().set("UCX_TLS", transports).file("/ucx/lib/libuct.so.0");
    let app = || Some(program(&[("/ucx/lib/libuct.so.0", "/app")]));
    only(findings(&ucx("sm,rocm_copy"), node(1), app()), Kind::Mpi, &["libuct_rocm.so in /ucx/lib/ucx"]);
    assert_eq!(findings(&ucx("sm,rocm_copy").file("/ucx/lib/ucx/libuct_rocm.so.0"), node(1), app()), []);
    assert_eq!(findings(&ucx("^cuda,rocm"), node(1), app()), []);
}

#[test]
fn a_hosts_library_harms_an_image_when_it_comes_first_or_needs_a_newer_system() {
    let image = |search_path| machine().file("/opt/rocm-6.2.4/lib/librocblas.so.4").set("LD_LIBRARY_PATH", search_path);
    let from_host = FromHost { libraries: vec!["librocblas.so.4".into()], ..FromHost::default() };
    let inside = || NodeEvidence { container: Some(Container::Apptainer(from_host.clone())), ..node(1) };
    only(findings(&image("/.singularity.d/libs"), inside(), None), Kind::Container, &["librocblas.so.4", "`--rocm`"]);
    let own_first = image("/opt/rocm-6.2.4/lib:/.singularity.d/libs");
    assert_eq!(findings(&own_first, inside(), None), []);

    let mut app = program(&[]);
    let (library, needed_by) = ("/lib/libc.so.6".into(), "/.singularity.d/libs/libdrm.so.2".into());
    app.loads.missing_versions.push(MissingVersion { library, version: "GLIBC_2.38".into(), needed_by });
    only(findings(&own_first, inside(), Some(app)), Kind::Container, &["libdrm.so.2", "GLIBC_2.38"]);
}

#[test]
fn a_refused_device_is_cured_in_the_way_of_its_container() {
    let denied = Access::Denied { group: Group { id: 109, name: "kvm".into(), is_mapped: true }, group_may_use: true };
    let apptainer = Some(Container::Apptainer(FromHost::default()));
    let cases = [
        (Some(Container::Docker), &denied, Kind::DeviceAccess, "--group-add 109"),
        (apptainer.clone(), &denied, Kind::DeviceAccess, "add you to the group kvm"),
        (None, &denied, Kind::DeviceAccess, "add you to the group kvm"),
        (apptainer, &Access::Missing, Kind::DeviceAccess, "--contain"),
    ];
    for (container, access, kind, advice) in cases {
        let mut node = NodeEvidence { container, ..node(1) };
        node.hardware.kfd.access = access.clone();
        only(findings(&machine(), node, None), kind, &[advice]);
    }
}

#[test]
fn a_flatpak_needs_a_stack_of_its_own() {
    let flatpak = || NodeEvidence { container: Some(Container::Flatpak), ..node(1) };
    only(findings(&MadeUp::with(&[]), flatpak(), None), Kind::Container, &["Flatpak"]);
    assert_eq!(findings(&machine(), flatpak(), None), []);
}

#[test]
fn a_containers_small_shared_memory_matters_only_to_several_gpus() {
    let docker = |gpus, size: u64| {
        let limits = Limits { shared_memory: Some(size << 20), ..Limits::default() };
        NodeEvidence { container: Some(Container::Docker), limits, ..node(gpus) }
    };
    only(findings(&machine(), docker(2, 64), None), Kind::Limit, &["64 MiB", "--shm-size"]);
    assert_eq!(findings(&machine(), docker(1, 64), None), []);
    assert_eq!(findings(&machine(), docker(2, 1024), None), []);
}

#[test]
fn a_driver_that_is_held_back_is_not_cured_by_modprobe_alone() {
    let driverless = |obstacle| {
        let mut node = NodeEvidence { obstacle, ..node(0) };
        node.hardware.driver = Driver::NotLoaded;
        node.hardware.on_bus.push(PciGpu { address: "0000:03:00.0".into(), device_id: 0x744c, driver: None });
        node
    };
    only(findings(&machine(), driverless(Some(Obstacle::SecureBoot)), None), Kind::Driver, &["mokutil"]);
    only(findings(&machine(), driverless(None), None), Kind::DeviceAccess, &["modprobe"]);
}

#[test]
fn the_older_way_of_sharing_memory_needs_amds_driver() {
    let shell = machine().set("HSA_ENABLE_IPC_MODE_LEGACY", "1");
    only(findings(&shell, node(2), None), Kind::Driver, &["HSA_ENABLE_IPC_MODE_LEGACY='0'"]);
    let mut amds = node(2);
    amds.hardware.driver = Driver::Live { version: Some("6.8.5".into()) };
    assert_eq!(findings(&shell, amds, None), []);
}

#[test]
fn opencls_mask_has_to_agree_with_hips_from_rocm_7() {
    let masked = |version, ordinal| {
        MadeUp::with(&[version]).activated(version).set("HIP_VISIBLE_DEVICES", "0").set("GPU_DEVICE_ORDINAL", ordinal)
    };
    only(findings(&masked("7.0.0", "1"), node(2), None), Kind::DeviceMask, &["GPU_DEVICE_ORDINAL=1"]);
    assert_eq!(findings(&masked("7.0.0", "0"), node(2), None), []);
    assert_eq!(findings(&masked("6.2.4", "1"), node(2), None), []);
}

/// With one code object, and running on `stack`.
fn built_for(target: &str, version: u8, stack: &str) -> Option<Program> {
    let mut app = program(&[(&format!("/opt/rocm-{stack}/lib/libhsa-runtime64.so.1"), "/app")]);
    let contents = Contents::MachineCode { target: target.parse().ok(), version };
    app.code.objects.push(CodeObject { bundle: 0, id: None, offset: None, size: 0, contents });
    Some(app)
}

#[test]
fn an_old_runtime_refuses_new_code_objects() {
    only(findings(&machine(), node(1), built_for("gfx90a", 6, "6.2.4")), Kind::GpuTarget, &["version 6", "6.2.4"]);
    assert_eq!(findings(&machine(), node(1), built_for("gfx90a", 5, "6.2.4")), []);
    assert_eq!(findings(&machine(), node(1), built_for("gfx90a", 6, "7.0.0")), []);
}

#[test]
fn a_program_that_is_right_for_the_gpu_is_never_rebuilt_for_an_override() {
    for value in ["9.0.8", "12.0.1"] {
        let found =
            findings(&machine().set("HSA_OVERRIDE_GFX_VERSION", value), node(1), built_for("gfx90a", 5, "6.2.4"));
        only(found, Kind::GpuTarget, &["unset -v HSA_OVERRIDE_GFX_VERSION"]);
    }
}

#[test]
fn rocminfo_is_not_believed_against_a_live_driver() {
    let machine = machine();
    let explained = |node| {
        let evidence = Evidence { node: Some(node), ..machine.evidence() };
        Vec::from_iter(super::explain(&evidence, Kind::DeviceAccess, "ROCk module is NOT loaded, possibly no GPU"))
    };
    only(explained(node(1)), Kind::DeviceAccess, &["amdgpu is running", "lsmod"]);
    let mut without_driver = node(0);
    without_driver.hardware.driver = Driver::NotLoaded;
    assert_eq!(explained(without_driver), []);
}

#[test]
fn of_the_ninth_generation_only_an_apu_is_offered_an_override() {
    let machine = machine();
    let offer = |built: &str, gpu: &str| {
        crate::checks::gpus::by_override(&machine.evidence(), &[built.parse().unwrap()], &gpu.parse().unwrap())
    };
    assert!(offer("gfx900", "gfx90c").unwrap().contains("without AMD's support, set HSA_OVERRIDE_GFX_VERSION=9.0.0"));
    assert_eq!([offer("gfx90a", "gfx90c"), offer("gfx900", "gfx90a")], [None, None]);
}

#[test]
fn a_library_that_was_copied_without_its_kernels_is_told_from_one_for_other_gpus() {
    use crate::evidence::stack::{Loaded, libraries};
    let path = "/app/lib/libhipblaslt.so.1";
    let examined = |machine: MadeUp| {
        let mut evidence = Evidence { node: Some(node(1)), programs: vec![program(&[])], ..machine.evidence() };
        let library = libraries::Library::at(path.as_ref(), &Tables::built_in().libraries, &machine.env).unwrap();
        evidence.stack_files.loaded.push(Loaded { library, is_linked: true });
        crate::checks::stack::libraries::check(&evidence)
    };
    only(examined(machine().file(path)), Kind::LibraryTarget, &["no hipblaslt/library", "HIPBLASLT_TENSILE_LIBPATH"]);
    assert_eq!(examined(machine().file(path).file("/app/lib/hipblaslt/1.0/library/x")), []);

    let machine = machine();
    let evidence = Evidence { node: Some(node(1)), ..machine.evidence() };
    for (folder, words) in [("", "names no folder"), ("/app/lib/hipblaslt/library/", "no kernels for gfx90a")] {
        let line = format!("rocblaslt error: Cannot read \"{folder}TensileLibrary_lazy_gfx90a.dat\"");
        only(Vec::from_iter(super::explain(&evidence, Kind::LibraryTarget, &line)), Kind::LibraryTarget, &[words]);
    }
}

#[test]
fn xnack_is_turned_on_only_where_the_gpu_has_it_and_it_is_off() {
    let fix = |machine: &MadeUp, target: &str| {
        let mut node = node(1);
        node.hardware.gpus[0].target = target.parse().ok();
        let evidence = Evidence { node: Some(node), ..machine.evidence() };
        super::explain(&evidence, Kind::GpuTarget, "Running a program that requires XNACK").unwrap().fix.to_string()
    };
    assert_eq!(fix(&machine(), "gfx90a"), "export HSA_XNACK='1'");
    assert!(fix(&machine(), "gfx1151").contains("map clauses"));
    assert!(fix(&machine().set("HSA_XNACK", "1"), "gfx90a").contains("launcher"));
}

#[test]
fn a_mask_that_leaves_a_gpu_explains_a_bad_ordinal_and_not_the_lack_of_any() {
    let machine = machine().set("HIP_VISIBLE_DEVICES", "0,5");
    for (line, is_blamed) in [("invalid device ordinal", true), ("No HIP GPUs are available", false)] {
        let log = Log::scan(line.as_bytes(), &Messages::built_in()).ok();
        let findings = diagnose(&Evidence { node: Some(node(2)), log, ..machine.evidence() });
        assert_eq!(findings[0].message.contains("cut short"), is_blamed, "{findings:#?}");
    }
}
