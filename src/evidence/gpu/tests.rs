use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use proptest::prelude::*;
use rustix::process::{Uid, geteuid};

use super::*;
use crate::base::error::Error;

const NODES: &str = "sys/class/kfd/kfd/topology/nodes";

pub struct Tree(tempfile::TempDir);

impl Tree {
    pub fn new() -> Self {
        let tree = Self(tempfile::tempdir().unwrap());
        tree.chmod("", 0o755);
        tree
    }

    /// An MI210 that everyone may use, unless `properties` say otherwise.
    pub fn gpu(&self, node: u32, properties: &str) {
        let minor = 128 + node;
        let usual = "simd_count 416\nsimd_per_cu 4\ngfx_target_version 90010\nvendor_id 4098\ndevice_id 29711";
        self.write(
            &format!("{NODES}/{node}/properties"),
            &format!("{properties}\n{usual}\ndrm_render_minor {minor}\n"),
        );
        self.write(&format!("dev/dri/renderD{minor}"), "");
        self.write("dev/kfd", "");
    }

    fn pci(&self, address: &str, vendor: &str, class: &str, device: &str) {
        for (name, value) in [("vendor", vendor), ("class", class), ("device", device)] {
            self.write(&format!("sys/bus/pci/devices/{address}/{name}"), &format!("0x{value}\n"));
        }
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self.chmod(name, 0o666);
        Path::new(name).ancestors().skip(1).for_each(|folder| self.chmod(folder, 0o755));
    }

    fn chmod(&self, name: impl AsRef<Path>, mode: u32) {
        fs::set_permissions(self.0.path().join(name), Permissions::from_mode(mode)).unwrap();
    }

    fn remove(&self, name: &str) {
        fs::remove_file(self.0.path().join(name)).unwrap();
    }

    /// Root passes every check of permissions, so the reading thread stops being root.
    pub fn read(&self) -> Node {
        let read = || {
            if geteuid().is_root() {
                rustix::thread::set_thread_groups(&[]).unwrap();
                rustix::thread::set_thread_gid(rustix::process::Gid::from_raw(65534)).unwrap();
                rustix::thread::set_thread_uid(Uid::from_raw(65534)).unwrap();
            }
            Node::read(self.0.path())
        };
        std::thread::scope(|scope| scope.spawn(read).join().unwrap())
    }

    fn usable(&self) -> Vec<u32> {
        match self.read().availability() {
            Availability::Usable(gpus) => gpus.iter().map(|gpu| gpu.node).collect(),
            other => panic!("{other:?}"),
        }
    }

    #[track_caller]
    fn assert_unusable(&self, expected: &str) {
        let node = self.read();
        let Availability::Unusable(cause) = node.availability() else { panic!("{node:?}") };
        let error = Error::from(cause);
        assert!(error.message.contains(expected) && error.hint.is_some(), "{error}");
    }
}

#[test]
fn an_override_counts_the_cpus_and_only_the_gpus_that_can_be_opened() {
    let tree = Tree::new();
    tree.write(&format!("{NODES}/0/properties"), "cpu_cores_count 64\nsimd_count 0\n");
    (1..=4).for_each(|node| tree.gpu(node, ""));
    tree.chmod(format!("{NODES}/1/properties"), 0);
    tree.remove("dev/dri/renderD130");
    let mut env = crate::base::env::Env::default();
    env.put("HSA_OVERRIDE_GFX_VERSION_2", Some("10.3.0".into()));
    let target = |gpu| masks::reported_target(gpu, &env).unwrap().unwrap().to_string();
    assert_eq!(Vec::from_iter(tree.read().gpus.iter().map(target)), ["gfx90a", "gfx90a", "gfx1030"]);
}

#[test]
fn other_devices_are_no_gpu() {
    let tree = Tree::new();
    tree.write(&format!("{NODES}/0/properties"), "cpu_cores_count 64\nsimd_count 0\n");
    tree.pci("nvidia", "10de", "030200", "20b0");
    tree.pci("sound", "1002", "040300", "ab28");
    tree.pci("console", "1002", "030000", "515e");
    assert_eq!(tree.read().availability(), Availability::NoGpu);
    tree.write("dev/dxg", "");
    assert_eq!(tree.read().availability(), Availability::Wsl);
}

#[test]
fn a_gpu_that_is_only_on_the_bus_blames_the_driver() {
    for class in ["038000", "120000"] {
        let tree = Tree::new();
        tree.pci("0000:c1:00.0", "1002", class, "74a1");
        tree.assert_unusable("1002:74a1 at 0000:c1:00.0, but the amdgpu driver is not running");
        tree.write("sys/module/amdgpu/initstate", "coming\n");
        tree.assert_unusable("not running");
        tree.write("sys/module/amdgpu/initstate", "live\n");
        tree.write("sys/module/amdgpu/version", "6.10.5\n");
        assert_eq!(tree.read().driver, Driver::Live { version: Some("6.10.5".into()) });
        tree.assert_unusable("does not offer");
        symlink("../drivers/vfio-pci", tree.0.path().join("sys/bus/pci/devices/0000:c1:00.0/driver")).unwrap();
        tree.assert_unusable("bound to vfio-pci");
    }
}

#[test]
fn partitions_are_in_numeric_order_and_keep_their_ids() {
    let tree = Tree::new();
    for (node, location) in [(10, 1281), (9, 1280), (2, 9728)] {
        tree.gpu(node, &format!("num_xcc 1\nlocation_id {location}\nunique_id {}", u64::MAX));
    }
    assert_eq!(tree.usable(), [2, 9, 10]);
    let node = tree.read();
    assert_eq!(node.gpus[0].uuid().unwrap(), "GPU-ffffffffffffffff");
}

#[test]
fn an_old_kernel_gives_the_target_by_device_id() {
    let tree = Tree::new();
    tree.write(&format!("{NODES}/1/properties"), "simd_count 480\ndevice_id 29580\n");
    tree.write(&format!("{NODES}/2/properties"), "simd_count 480\ndevice_id 1\n");
    let targets: Vec<_> = tree.read().gpus.into_iter().map(|gpu| gpu.target).collect();
    assert_eq!(targets, ["gfx908".parse().ok(), None]);
}

#[test]
fn nodes_that_cannot_be_read_are_withheld() {
    let tree = Tree::new();
    (1..=2).for_each(|node| tree.gpu(node, ""));
    tree.chmod(format!("{NODES}/1/properties"), 0);
    assert_eq!((tree.usable(), tree.read().withheld), (vec![2], 1));
    let mut node = tree.read();
    node.gpus[0].render.access = Access::Withheld;
    assert_eq!(node.availability(), Availability::Withheld);
    tree.chmod(format!("{NODES}/2/properties"), 0);
    assert_eq!(tree.read().availability(), Availability::Withheld);
    tree.remove("dev/kfd");
    tree.assert_unusable("/dev/kfd: the node has an AMD GPU");
}

#[test]
fn a_missing_render_node_costs_one_gpu_and_a_forbidden_one_costs_all() {
    let tree = Tree::new();
    (1..=2).for_each(|node| tree.gpu(node, ""));
    tree.chmod("dev/dri/renderD129", 0);
    tree.assert_unusable("/dev/dri/renderD129: not even its group");
    tree.remove("dev/dri/renderD129");
    assert_eq!(tree.usable(), [2]);
    tree.remove("dev/dri/renderD130");
    tree.assert_unusable("does not exist");
}

#[test]
fn a_forbidden_device_names_its_own_group() {
    let tree = Tree::new();
    tree.gpu(1, "");
    tree.chmod("dev/kfd", 0o060);
    let id = tree.0.path().join("dev/kfd").metadata().unwrap().gid();
    tree.assert_unusable(&format!("/dev/kfd: it is for members of the group {id}"));
    tree.write("etc/group", &format!("render:x:1{id}:\nbroken\ngpu-users:x:{id}:a,b\n"));
    tree.assert_unusable("group gpu-users");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn odd_properties_do_not_lose_the_gpu(
        lines in "((simd_per_cu|gfx_target_version|device_id|unique_id|num_xcc|location_id|simd_count_x) (0|[0-9]{1,21}|.{0,3})\n){0,6}",
    ) {
        let tree = Tree::new();
        tree.gpu(1, &lines);
        prop_assert_eq!(tree.usable(), [1]);
    }
}
